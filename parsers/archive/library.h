/* The containers that libarchive reads for us. */
#pragma once

#include "parsers/archive/ar.h"
#include "parsers/archive/entry.h"
#include "parsers/codec/codec.h"
#include "worker/base/cursor.h"

struct archive;
struct archive_entry;

typedef struct {
    int (*enable)(struct archive *reader); /* one of archive_read_support_format_* */
    bool seeks;                            /* so a stream must be held in memory */
    bool compresses;                       /* so its content counts against max_expanded_bytes */
    bool drops_last_zeros;                 /* as libarchive does for zisofs */
    bool tells_offsets; /* though it may compress, a header leaves libarchive where the content is stored */
    bool hides_reparse_points; /* libarchive gives a link made on Windows as a file */
    bool sizes_folders;        /* a size is then no sign of a file */
    bool may_lack_names;       /* as a 7z does that was made from a pipe */
    bool fills_empty_members;  /* as 7-Zip does in a cpio, by their inodes */
    bool has_frail_content;    /* in every member that is not empty */
    bool skips_wrongly;        /* in a cab, libarchive takes skipped bytes off the next folder that is read */
    gb_ar_table ar_table;
    /* Is asked once libarchive has failed, and fails the parse if it knows the cause better. May be NULL. */
    bool (*explain)(gb_parse *parse, gb_bytes whole);
    bool has_cut_names; /* outside a UTF-8 locale, unrar ends a path at the first character that it cannot
                           write */
    /* Whether some reader spells the member's path or target otherwise. May be NULL. */
    bool (*respells)(const gb_entry *entry);
    /* NULL if libarchive checks the content. It is called for each header, with a cursor over the whole file.
     */
    bool (*next_crc)(gb_cursor *file, uint32_t *ret_crc);
    /* Is called in the same way, and at the end with no entry. libarchive has read as far as `offset`. May be
     * NULL. */
    gb_header_doubt (*check_next)(gb_cursor *file, gb_bytes whole, gb_entry *entry, size_t offset);
} gb_library_format;

/* Walks from the start of `source`. Unless it is a repeat, all content is read to its end and checked. */
GB_MUST_USE bool gb_library_walk(gb_walk *walk, const gb_library_format *format, gb_source *source);
/* It borrows from `header`. */
gb_entry gb_library_describe(struct archive_entry *header);

/* zip's method 98, for which libarchive has the only decoder at hand. */
extern const gb_codec gb_zip_ppmd_codec;
