/* A chunk is cut into blocks, each a multiple of eight elements. A block has a row for each bit of an
 * element, lowest first, and is compressed by itself. The last few elements, short of eight, follow as they
 * are. */
#include "parsers/array/hdf5/bitshuffle.h"

#include <lz4.h>
#include <zstd.h>

#include "parsers/array/hdf5/zstd_watch.h"
#include "worker/base/buffer.h"
#include "worker/base/cursor.h"

enum {
    ELEMENT_BYTES = 2,
    BLOCK_ELEMENTS,
    COMPRESSION
};
enum {
    WITH_NONE = 0,
    WITH_LZ4 = 2,
    WITH_ZSTD = 3
};

#define USUAL_BLOCK_BYTES 8192
#define SMALLEST_USUAL_BLOCK 128

bool gb_bitshuffle_is_known(const gb_hdf5_filter *filter)
{
    unsigned compression = filter->parameters[COMPRESSION];
    return compression == WITH_NONE || compression == WITH_LZ4 || compression == WITH_ZSTD;
}

/* Mirrors a square of eight by eight bits in its diagonal, by swapping ever larger corners. */
static uint64_t transpose(uint64_t bits)
{
    uint64_t moved = (bits ^ bits >> 7) & UINT64_C(0x00AA00AA00AA00AA);
    bits ^= moved ^ moved << 7;
    moved = (bits ^ bits >> 14) & UINT64_C(0x0000CCCC0000CCCC);
    bits ^= moved ^ moved << 14;
    moved = (bits ^ bits >> 28) & UINT64_C(0x00000000F0F0F0F0);
    return bits ^ moved ^ moved << 28;
}

static void gather_bits(const uint8_t *rows, size_t count, size_t width, uint8_t *to)
{
    size_t row_bytes = count / 8;
    for (size_t byte = 0; byte < width; byte++, rows += count) {
        for (size_t group = 0; group < row_bytes; group++) {
            uint64_t square = 0;
#pragma GCC unroll 8
            for (size_t bit = 0; bit < 8; bit++)
                square |= (uint64_t)rows[bit * row_bytes + group] << (8 * bit);
            square = transpose(square);
#pragma GCC unroll 8
            for (size_t i = 0; i < 8; i++)
                to[(group * 8 + i) * width + byte] = (uint8_t)(square >> (8 * i));
        }
    }
}

/* Gives the `size` bytes of the next block, which may lie in `storage`; NULL if it is damaged. */
static const uint8_t *take_block(gb_cursor *cursor, unsigned compression, size_t size, gb_buffer *storage)
{
    uint32_t packed_size = (uint32_t)size;
    gb_bytes block;
    if ((compression != WITH_NONE && !gb_cursor_be32(cursor, &packed_size)) ||
        !gb_cursor_take(cursor, packed_size, &block))
        return NULL;
    if (compression == WITH_NONE)
        return block.data;
    gb_buffer_reserve(storage, size);
    size_t made = compression == WITH_ZSTD
                      ? ZSTD_decompress(storage->data, size, block.data, block.size)
                      : (size_t)LZ4_decompress_safe((const char *)block.data, (char *)storage->data,
                                                    (int)block.size, (int)size);
    if (made != size)
        return NULL;
    if (compression == WITH_ZSTD)
        gb_hdf5_watch_zstd(block);
    return storage->data;
}

size_t gb_bitshuffle_undo(const gb_hdf5_filter *filter, gb_bytes packed, uint8_t *to, size_t capacity)
{
    GB_AUTO(gb_buffer) storage = {0};
    gb_cursor cursor = gb_cursor_over(packed);
    size_t width = filter->parameters[ELEMENT_BYTES];
    unsigned compression = filter->parameters[COMPRESSION];
    uint64_t size = packed.size;
    uint32_t block_bytes = 0;
    if (width == 0 || !gb_bitshuffle_is_known(filter) ||
        (compression != WITH_NONE &&
         (!gb_cursor_be64(&cursor, &size) || !gb_cursor_be32(&cursor, &block_bytes))))
        return GB_CHUNK_DAMAGED;
    size_t block = compression == WITH_NONE ? filter->parameters[BLOCK_ELEMENTS] : block_bytes / width;
    if (block == 0)
        block = GB_MAX(USUAL_BLOCK_BYTES / width / 8 * 8, SMALLEST_USUAL_BLOCK);
    if (block % 8 != 0 || size % width != 0 || size > INT32_MAX)
        return GB_CHUNK_DAMAGED;
    if (size > capacity)
        return GB_CHUNK_NO_ROOM;
    size_t left = size / width;
    while (left >= 8) {
        size_t count = GB_MIN(block, left / 8 * 8);
        const uint8_t *rows = take_block(&cursor, compression, count * width, &storage);
        if (!rows)
            return GB_CHUNK_DAMAGED;
        gather_bits(rows, count, width, to);
        to += count * width;
        left -= count;
    }
    return gb_cursor_copy(&cursor, to, left * width) ? size : GB_CHUNK_DAMAGED;
}
