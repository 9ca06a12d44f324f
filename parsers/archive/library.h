/* The containers that libarchive reads for us. */
#pragma once

#include "parsers/archive/entry.h"
#include "parsers/codec/codec.h"
#include "worker/wire/cursor.h"

struct archive;
struct archive_entry;

typedef struct {
    int (*enable)(struct archive *reader); /* one of archive_read_support_format_* */
    bool seeks;                            /* so a stream must be held in memory */
    bool compresses;                       /* so its content counts against max_expanded_bytes */
    bool drops_last_zeros;                 /* as libarchive does for zisofs */
    /* NULL if libarchive checks the content. It is called for each header, with a cursor over the whole file.
     */
    bool (*next_crc)(gb_cursor *file, uint32_t *ret_crc);
} gb_library_format;

/* Walks from the start of `source`. Unless it is a repeat, all content is read to its end and checked. */
GB_MUST_USE bool gb_library_walk(gb_walk *walk, const gb_library_format *format, gb_source *source);
/* It borrows from `header`. */
gb_entry gb_library_describe(struct archive_entry *header);

/* zip's method 98, for which libarchive has the only decoder at hand. */
extern const gb_codec gb_zip_ppmd_codec;
