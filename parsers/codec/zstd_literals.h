/* Whether the literals of a zstd block take exactly the bits that it has for them, after RFC 8878.
 *
 * libzstd's fast decoder does not ask. Where a stream runs out, each version goes on with other bits.
 */
#pragma once

#include "worker/base/cursor.h"

#define GB_ZSTD_LONGEST_CODE_BITS 11

/* A block may use the Huffman code of the one before it. */
typedef struct {
    bool is_known;
    uint8_t lengths[1 << GB_ZSTD_LONGEST_CODE_BITS]; /* of the code that these bits start with */
} gb_zstd_huffman;

/* Takes the start of each compressed block in turn. Also false if that is not well formed. */
bool gb_zstd_take_literals(gb_zstd_huffman *huffman, gb_cursor *block);
/* The same for each block of whole frames, which libzstd has decoded in one call. */
bool gb_zstd_literals_fit(gb_bytes frames);
