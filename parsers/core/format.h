/* A format is a gb_format in a file of its own, and a row in its family's list. parsers/registry holds the
 * families, and answers the look-ups that are declared here. */
#pragma once

#include "parsers/core/source.h"
#include "worker/base/suffix.h"

/* How sure a format is of a sample. The surest wins, and of equals the first in the registry. */
typedef enum {
    GB_MATCH_NONE,
    GB_MATCH_UNDECIDED,  /* the sample ends too soon to tell, so the format's `probe` must */
    GB_MATCH_CHANCE,     /* its reader would act, but text may look so too; the file counts as unread */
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
    uint64_t size;         /* of the source, or UINT64_MAX if that is not known yet */
    bool is_whole;         /* `head` is all of the source, as it always is for a view */
    bool is_text;          /* it starts with a byte order mark, or has no NUL and few control characters */
} gb_sample;

enum {
    GB_CAN_READ = 1 << GB_TASK_READ,
    GB_CAN_EXTRACT = 1 << GB_TASK_EXTRACT,
    GB_CAN_RENDER = 1 << GB_TASK_RENDER,
};

/* What a program gets out of a format. */
enum {
    GB_GIVES_TABLE = 1 << 0,
    GB_GIVES_DOCUMENT = 1 << 1,
    GB_GIVES_ARRAYS = 1 << 2,
    GB_GIVES_MEMBERS = 1 << 3,
    GB_GIVES_IMAGE = 1 << 4,
    GB_GIVES_AUDIO = 1 << 5,
    GB_GIVES_VIDEO = 1 << 6,
    GB_GIVES_PAGES = 1 << 7,
    GB_GIVES_MEDIA = GB_GIVES_IMAGE | GB_GIVES_AUDIO | GB_GIVES_VIDEO,
};

/* Where a format's readers look for it, besides the start of a file. */
typedef enum {
    GB_LIES_AT_START,
    GB_LIES_AT_END,    /* within the last GB_TAIL_BYTES */
    GB_LIES_AT_POWERS, /* at 512, 1024, 2048 and so on */
    GB_LIES_AT_BLOCKS, /* at any multiple of 512 */
} gb_place;

#define GB_MAX_FORMATS 128
#define GB_PLACE_BYTES 512
#define GB_TAIL_BYTES (66 * GB_KIB)

typedef struct {
    const char *name;
    const char *suffixes; /* those that promise it, as gb_name_has_suffix takes them; may be NULL */
    const char *built_on; /* the format that it is a use of, as npz is of "zip"; may be NULL */
    const char *advice;   /* if we do not read it: what a user can do; may be NULL */
    unsigned gives;
    unsigned abilities; /* beyond scanning */
    gb_place lies;
    bool is_text;       /* it has no structure in which another file could be stored */
    bool is_sidecar;    /* it describes another file, whose suffix it bears */
    bool detected_only; /* --format passes it over, for another of the same name */
    bool internal;      /* a step of the supervisor's own, which no report names */
    /* NULL if it is only ever chosen by name. It must be quick: it is asked about every member. */
    gb_match (*detect)(const gb_sample *sample);
    /* Settles GB_MATCH_UNDECIDED by reading on from the start of the source. It makes no finding. */
    bool (*probe)(gb_source *source, gb_match *ret_match);
    /* Unless it lies only at the start: where it starts in `place`, or where it stops if it lies at the end;
     * else SIZE_MAX. `place` is at `offset`, and is GB_PLACE_BYTES or at least the tail, if there are so
     * many. */
    size_t (*find)(gb_bytes place, uint64_t offset);
    /* Does parse->action on the source, from its start, and writes parse->result. NULL for a format that we
     * know and do not read. */
    bool (*parse)(gb_parse *parse, gb_source *source);
} gb_format;

typedef struct {
    const gb_format *const *formats; /* ends in NULL */
    /* Runs once before any seal, and does whatever a library would need a system call for later. */
    void (*warm)(void);
    /* Appends "name version" lines for its libraries. Either function may be NULL. */
    void (*versions)(gb_buffer *out);
} gb_family;

void gb_formats_warm(void);
void gb_formats_versions(gb_buffer *out);
/* Every format, in the registry's order. The list ends in NULL. */
const gb_format *const *gb_formats(void);
const gb_format *gb_format_find(const char *name);
/* The first format that a file's name promises, or NULL. */
const gb_format *gb_format_promised(gb_bytes name);
bool gb_format_is_promised(const gb_format *format, gb_bytes name);
/* Programs tell pictures and sound by their content, so any of those formats does for another. */
bool gb_formats_are_alike(const gb_format *one, const gb_format *other);
/* Fills a sample from the start of the source, and consumes nothing. */
GB_MUST_USE bool gb_sample_take(gb_parse *parse, gb_source *source, gb_sample *ret_sample);
bool gb_sample_is_lfs_pointer(const gb_sample *sample);
const gb_format *gb_format_detect(const gb_sample *sample, gb_match *ret_match);
