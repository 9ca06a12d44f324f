/* The registry. A format is a gb_format in a file of its own, and a row in its family's list. */
#pragma once

#include "parsers/core/source.h"

/* How sure a format is of a sample. The surest wins, and of equals the first in the registry. */
typedef enum {
    GB_MATCH_NONE,
    GB_MATCH_FALLBACK,   /* any text will do; a member is not opened for this */
    GB_MATCH_GUESS,      /* text that looks like it; a member is not opened for this */
    GB_MATCH_NAME,       /* text with its suffix */
    GB_MATCH_REFINED,    /* as GB_MATCH_NAME, and the content or the full name says which kind */
    GB_MATCH_WEAK_MAGIC, /* a signature that is short, or not at the start */
    GB_MATCH_MAGIC,
    GB_MATCH_SPECIFIC, /* a particular use of a container that has GB_MATCH_MAGIC, as npz is of zip */
} gb_match;

#define GB_SAMPLE_BYTES (64 * GB_KIB)

typedef struct {
    const gb_parse *parse; /* for its name, action and options */
    gb_bytes head;         /* at least GB_SAMPLE_BYTES, unless the source is shorter */
    bool is_whole;         /* `head` is all of the source, as it always is for a view */
    bool is_text;          /* it starts with a byte order mark, or has no NUL and few control characters */
} gb_sample;

enum {
    GB_CAN_READ = 1 << GB_TASK_READ,
    GB_CAN_EXTRACT = 1 << GB_TASK_EXTRACT,
    GB_CAN_RENDER = 1 << GB_TASK_RENDER,
};

typedef struct {
    const char *name;
    unsigned abilities; /* beyond scanning */
    bool detected_only; /* --format passes it over, for another of the same name */
    bool internal;      /* a step of the supervisor's own, which no report names */
    /* NULL if it is only ever chosen by name. It must be quick: it is asked about every member. */
    gb_match (*detect)(const gb_sample *sample);
    /* Does parse->action on the source, from its start, and writes parse->result. */
    bool (*parse)(gb_parse *parse, gb_source *source);
} gb_format;

typedef struct {
    const gb_format *const *formats; /* ends in NULL */
    /* Runs once before any seal, and does whatever a library would need a system call for later. */
    void (*warm)(void);
    /* Appends "name version" lines for its libraries. Either function may be NULL. */
    void (*versions)(gb_buffer *out);
} gb_family;

extern const gb_family gb_archive_family;
extern const gb_family gb_array_family;
extern const gb_family gb_columnar_family;
extern const gb_family gb_document_family;
extern const gb_family gb_policy_family;
extern const gb_family gb_table_family;
extern const gb_family gb_template_family;
extern const gb_family gb_upload_family;

void gb_formats_warm(void);
void gb_formats_versions(gb_buffer *out);
const gb_format *gb_format_find(const char *name);
/* Fills a sample from the start of the source, and consumes nothing. */
GB_MUST_USE bool gb_sample_take(gb_parse *parse, gb_source *source, gb_sample *ret_sample);
bool gb_sample_is_lfs_pointer(const gb_sample *sample);
const gb_format *gb_format_detect(const gb_sample *sample, gb_match *ret_match);
/* Whether `name` ends in one of the suffixes, in any case. They are separated by spaces: ".yaml .yml". */
bool gb_name_has_suffix(gb_bytes name, const char *suffixes);
