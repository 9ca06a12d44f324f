/* A second decoding of what a 7z holds behind a filter for machine code.
 *
 * Unless the method is LZMA2, libarchive undoes such a filter past the end of the content. Its own filter for
 * x86 also loses its place between two buffers. A CRC settles nothing: it may be left out, or made to fit two
 * contents.
 */
#pragma once

#include "parsers/archive/listing.h"
#include "parsers/codec/codec.h"

typedef struct {
    uint64_t filter;          /* one of LZMA_FILTER_* */
    const gb_codec *codec;    /* NULL if it is stored, or in LZMA */
    gb_bytes lzma_properties; /* none unless it is in LZMA */
    gb_bytes packed;
    uint64_t size;
} gb_filtered_stream;

/* Whether it decodes to the content of those members, which fill it. If it is damaged, this may also fail the
 * parse and set `*has_failed`. */
bool gb_filtered_stream_holds(gb_parse *parse, const gb_filtered_stream *filtered, const gb_record *members,
                              size_t count, bool *has_failed);
