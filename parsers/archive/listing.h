/* An archive with all its members listed and hashed.
 *
 * What a member means depends on the finished list: whether the archive is a package, where its links lead,
 * which of two members wins. So the first walk only lists. A second one, made only if there is work for it,
 * opens members and sends data.
 */
#pragma once

#include "parsers/archive/rpm.h"
#include "parsers/archive/zip.h"
#include "parsers/codec/sha256.h"

typedef enum {
    GB_IN_TAR = 1,
    GB_IN_ZIP = 2,
    GB_IN_AR = 4,
    GB_IN_RPM = 8,
    GB_IN_OTHER = 16,
} gb_container;

typedef struct gb_record {
    gb_entry entry;
    gb_bytes name;  /* the path without "." and "..", and then as the package's installer sees it */
    gb_bytes kept;  /* the content, if an ecosystem may need it; else its data is NULL */
    gb_bytes alias; /* the name of a link to it, if that promises a format and its own does not */
    const struct gb_other_name *other_names; /* all that lead to it, but for the one it is read by */
    gb_sha256 digest;
    gb_value nested;
    struct gb_node *node;     /* its place in the tree; NULL if it has none */
    struct gb_record *origin; /* of a hard link: the member whose content it shares, if there is one */
    uint32_t anomalies;
    uint32_t reported; /* anomalies that were judged in another listing */
    bool has_digest;
    bool is_known; /* gb_open_member has something to do with it */
    bool is_manifest;
    bool leads_to_link;    /* of a symlink: its target meets another */
    bool climbs_from_link; /* and has a ".." after that */
    bool leaves_top;       /* its target climbs out of a folder that pip may drop */
} gb_record;

typedef struct gb_listing {
    gb_parse *parse;
    gb_container container;
    bool (*walk)(gb_walk *walk, const struct gb_listing *listing);
    gb_source *source;  /* NULL in an outline */
    const void *format; /* for `walk` */
    const gb_zip *zip;  /* NULL unless it is one */
    const gb_rpm *rpm;
    gb_record *records;
    size_t count;
    size_t capacity;
    struct gb_node *root;   /* of the tree that `node` points into */
    unsigned closing_forms; /* as the walk gave them */
} gb_listing;

#define GB_EACH_RECORD(record, listing)          \
    for (gb_record *record = (listing)->records; \
         (record) && (record) < (listing)->records + (listing)->count; (record)++)

typedef struct {
    bool detects; /* set `is_known` */
    bool (*keeps)(const void *context, gb_bytes name);
    const void *context;
} gb_listing_options;

void gb_listing_clear(gb_listing *listing);
GB_MUST_USE bool gb_listing_fill(gb_listing *listing, const gb_listing_options *options);
/* False if a member of this size would never have `kept` content. */
bool gb_listing_could_keep(const gb_parse *parse, uint64_t size);
/* The `walk` of a zip. */
GB_MUST_USE bool gb_listing_walk_zip(gb_walk *walk, const gb_listing *listing);
/* Adds copies of the members of `part`, which has been judged, without their content. */
void gb_listing_append(gb_listing *listing, const gb_listing *part);
/* Writes the "members" of a result. False, with no finding, if that passes max_report_bytes. */
GB_MUST_USE bool gb_listing_write(const gb_listing *listing, gb_tape *out);
/* The last member of that name that is not a folder, or NULL. */
gb_record *gb_listing_find(const gb_listing *listing, gb_bytes name);
