/* Which anomalies reject an archive, and which are only noted. All zero is a plain archive. */
#pragma once

#include "parsers/archive/listing.h"

typedef struct {
    bool is_package;
    bool keeps_header_rules;  /* those of a package, though its paths are judged as in a plain archive */
    bool is_system;           /* its root is /, so absolute paths, links and devices are its daily business */
    bool notes_outside_links; /* real packages have strays */
    bool drops_hard_links;    /* its installer makes none */
    bool allows_twin_links;   /* links may differ only in case, as terminfo's do */
    bool follows_links;       /* its installer writes through links and resolves "..", as the system does */
    unsigned forms;           /* the GB_FORM_ bits that its packers write */
    bool needs_utf8;
    bool forbids_twins;
    bool forbids_prefix;                     /* and bytes between a zip's records */
    bool skips_folder_size;                  /* its installer believes the size in a folder's tar header */
    bool (*allows_duplicate)(gb_bytes name); /* may be NULL */
} gb_archive_rules;

/* The same rules, but with nothing allowed that a plain archive may not have. */
gb_archive_rules gb_rules_without_leniency(const gb_archive_rules *rules);
/* Makes the findings for the anomalies that the tree has marked, and for those that need no tree. */
void gb_rules_apply(const gb_archive_rules *rules, gb_listing *listing);
/* Whether the member may be extracted or read, even if the policy lets the archive pass. */
bool gb_rules_allow_output(const gb_archive_rules *rules, const gb_record *record);
