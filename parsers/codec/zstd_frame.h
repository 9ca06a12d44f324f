/* The headers of a zstd frame and of its blocks, after RFC 8878. */
#pragma once

#include "worker/base/cursor.h"

#define GB_ZSTD_FRAME_MAGIC GB_LITERAL("\x28\xB5\x2F\xFD")

enum {
    GB_ZSTD_SHORTEST_HEADER_BYTES = 6,
    GB_ZSTD_BLOCK_HEADER_BYTES = 3,
    GB_ZSTD_IS_ONE_SEGMENT = 0x20,
};

typedef struct {
    size_t size; /* of what follows its header */
    bool is_compressed;
    bool is_last;
} gb_zstd_block;

/* `flags` is the byte after the magic. A frame of one segment has no window, but a size of at least a byte.
 */
static inline size_t gb_zstd_header_bytes(uint8_t flags)
{
    static const uint8_t dictionary_bytes[] = {0, 1, 2, 4};
    static const uint8_t size_bytes[] = {0, 2, 4, 8};
    size_t size = GB_ZSTD_SHORTEST_HEADER_BYTES + dictionary_bytes[flags & 3] + size_bytes[flags >> 6];
    return size - (flags & GB_ZSTD_IS_ONE_SEGMENT && size_bytes[flags >> 6] > 0);
}

static inline gb_zstd_block gb_zstd_block_of(uint32_t header)
{
    const unsigned repeated_byte = 1;
    const unsigned compressed = 2;
    unsigned type = header >> 1 & 3;
    return (gb_zstd_block){type == repeated_byte ? 1 : header >> 3, type == compressed, header & 1};
}
