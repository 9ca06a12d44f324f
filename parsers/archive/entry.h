/* One member of an archive, as every container describes it. */
#pragma once

#include "parsers/archive/form.h"
#include "parsers/core/source.h"
#include "worker/wire/families/archive.h"

typedef enum {
    GB_ENTRY_FILE,
    GB_ENTRY_DIR,
    GB_ENTRY_SYMLINK,
    GB_ENTRY_HARDLINK,
    GB_ENTRY_DEVICE,
    GB_ENTRY_PIPE, /* or a socket */
} gb_entry_type;

typedef struct {
    gb_bytes path;       /* as stored: any bytes */
    gb_bytes other_path; /* what some readers take for the path; usually empty */
    gb_bytes target;     /* of a link */
    uint64_t size;       /* of the content, holes included */
    int64_t mtime;       /* 0 if unknown */
    uint16_t mode;       /* permission bits */
    uint16_t forms;      /* GB_FORM_ bits */
    gb_entry_type type : 8;
    bool uses_backslash : 1; /* it was written where a backslash separates folders */
    bool is_transcoded : 1;  /* `other_path` is the name as stored, in code page 437 */
    bool has_idle_size : 1;  /* a tar header that has no content gives a size, which a few readers skip */
    bool may_be_reparse_point : 1; /* as Windows calls a link, whose content then says where it leads */
    bool has_frail_target : 1;     /* a reader may cut it short, as cut_links.h describes */
    bool has_frail_name : 1;       /* its format has a reader that spells this path or target otherwise */
    bool has_frail_content : 1;    /* a reader may write other bytes for it, so it counts as unread */
    bool has_list : 1;             /* a folder with the names in it, which Python writes as a file */
    bool may_be_cut : 1;           /* a reader may end the path at its first character outside ASCII */
    bool has_joined_accent : 1; /* libarchive may have made that character of an ASCII letter and an accent */
    bool has_joined_target : 1; /* it has joined letters and accents in the target */
    bool is_passed_over : 1;    /* nobody needs its content, so the walks leave it out */
} gb_entry;

typedef struct {
    gb_entry entry;
    /* A file's bytes, of which any number may be read. NULL if there are none, or they cannot be decoded. */
    gb_source *content;
    uint64_t rewind_cost; /* bytes of earlier members that rewinding `content` would decode again */
    uint64_t offset;      /* of the content in the archive, if it is stored there as it is; else 0 */
} gb_visit;

/* A second opinion on the headers that libarchive has read, gravest last. */
typedef enum {
    GB_HEADER_AGREES,
    GB_HEADER_IS_COMPRESSED, /* decoders differ on forged data, and one CRC can fit both results */
    GB_HEADER_HAS_MORE,      /* a stream or a version of a file, which the listing does not show as such */
    GB_HEADER_HAS_NO_SUM,    /* so nothing shows whether other programs decode the member alike */
    GB_HEADER_HAS_OTHER_TARGET,
    GB_HEADER_DIFFERS,
    GB_HEADER_IS_SPLIT, /* the rest of the archive is in another file */
} gb_header_doubt;

/* Goes through the members of an archive, in order. What `visit` is given lasts for that call. */
typedef struct gb_walk {
    gb_parse *parse;
    bool (*visit)(struct gb_walk *walk, const gb_visit *member);
    void *context;
    bool is_repeat;         /* an earlier walk has made the findings and charged the budgets */
    bool stop;              /* set by `visit` to end the walk early, with success */
    unsigned closing_forms; /* GB_FORM_ bits of the headers that no member follows */
} gb_walk;
