#include "parsers/codec/zstd_literals.h"

#include <zstd.h>

#include "parsers/codec/decoder.h"
#include "parsers/codec/zstd_frame.h"
#include "parsers/codec/zstd_table.h"

enum {
    RAW,
    REPEATED_BYTE,
    NEW_CODE,
    SAME_CODE,
};

enum {
    LONGEST = GB_ZSTD_LONGEST_CODE_BITS,
    MOST_WEIGHTS = 255,
    MOST_WEIGHT_LOG = 6,
    HAS_PLAIN_WEIGHTS = 128,
    STREAMS = 4,
    CODES_IN_WORD = 5,
};

/* ---- The code ---- */

/* Only the lengths matter here, and not which byte has which. */
typedef struct {
    unsigned count;
    unsigned having[16];
} weights;

static void add_weight(weights *all, unsigned weight)
{
    all->count++;
    all->having[weight]++;
}

static bool read_plain_weights(gb_cursor *cursor, unsigned count, weights *all)
{
    gb_bytes pairs;
    if (!gb_cursor_take(cursor, (count + 1) / 2, &pairs))
        return false;
    for (unsigned i = 0; i < count; i++)
        add_weight(all, i % 2 == 0 ? pairs.data[i / 2] >> 4 : pairs.data[i / 2] & 15);
    return true;
}

/* Two states take turns. When the bits run out for one, the other gives the last weight. */
static bool read_packed_weights(gb_cursor *cursor, unsigned size, weights *all)
{
    gb_cursor packed;
    gb_zstd_table table;
    gb_zstd_bits reader;
    table.is_built = false;
    if (!gb_cursor_split(cursor, size, &packed) ||
        !gb_zstd_read_shares(&packed, MOST_WEIGHT_LOG, LONGEST + 1, &table.codes) ||
        !gb_zstd_start_backwards(gb_cursor_rest(&packed), &reader))
        return false;
    const gb_zstd_state *state = gb_zstd_first_state(&table, &reader);
    const gb_zstd_state *other = gb_zstd_first_state(&table, &reader);
    if (reader.at < 0)
        return false;
    while (reader.at >= 0 && all->count < MOST_WEIGHTS) {
        const gb_zstd_state *next = gb_zstd_next_state(&table, state, &reader);
        add_weight(all, state->code);
        state = other;
        other = next;
    }
    add_weight(all, state->code);
    return all->count <= MOST_WEIGHTS;
}

/* One more weight is implied, which brings the sum to a power of two. The longest codes come first. */
static bool build_code(weights *all, gb_zstd_huffman *huffman)
{
    uint32_t sum = 0;
    for (unsigned weight = 1; weight < GB_COUNT(all->having); weight++)
        sum += all->having[weight] << (weight - 1);
    if (sum == 0 || sum >= 1U << LONGEST)
        return false;
    unsigned log = gb_zstd_highest_bit(sum) + 1;
    uint32_t rest = (1U << log) - sum;
    if (rest & (rest - 1))
        return false;
    add_weight(all, gb_zstd_highest_bit(rest) + 1);
    uint8_t *at = huffman->lengths;
    for (unsigned length = log; length > 0; length--) {
        size_t size = (size_t)all->having[log + 1 - length] << (LONGEST - length);
        memset(at, (int)length, size);
        at += size;
    }
    huffman->is_known = true;
    return true;
}

static bool read_code(gb_cursor *cursor, gb_zstd_huffman *huffman)
{
    weights all = {0};
    uint8_t first;
    if (!gb_cursor_u8(cursor, &first))
        return false;
    bool is_read = first >= HAS_PLAIN_WEIGHTS
                       ? read_plain_weights(cursor, first - HAS_PLAIN_WEIGHTS + 1, &all)
                       : read_packed_weights(cursor, first, &all);
    return is_read && build_code(&all, huffman);
}

/* ---- The streams ---- */

/* Gives at least 57 bits, the next one highest. The reader must have some left. */
static inline uint64_t next_word(const gb_zstd_bits *reader)
{
    uint64_t word = 0;
    size_t end = (size_t)(reader->at + 7) / 8;
    if (end >= sizeof word)
        memcpy(&word, reader->bytes.data + end - sizeof word, sizeof word);
    else
        memcpy((uint8_t *)&word + sizeof word - end, reader->bytes.data, end);
    return word << (-reader->at & 7);
}

static inline bool skip_codes(const gb_zstd_huffman *huffman, gb_zstd_bits *reader, unsigned count)
{
    if (reader->at <= 0)
        return false;
    uint64_t word = next_word(reader);
    unsigned used = 0;
    for (unsigned i = 0; i < count; i++) {
        unsigned length = huffman->lengths[word >> (64 - LONGEST)];
        word <<= length;
        used += length;
    }
    reader->at -= used;
    return true;
}

static bool ends_after(const gb_zstd_huffman *huffman, gb_zstd_bits *reader, uint32_t count)
{
    while (count > 0 && skip_codes(huffman, reader, 1))
        count--;
    return count == 0 && reader->at == 0;
}

/* The sizes of all but the last come first. */
static bool open_streams(gb_cursor packed, gb_zstd_bits readers[STREAMS])
{
    gb_cursor sizes;
    if (!gb_cursor_split(&packed, (STREAMS - 1) * sizeof(uint16_t), &sizes))
        return false;
    for (uint16_t size; gb_cursor_le16(&sizes, &size); readers++) {
        gb_bytes bytes;
        if (!gb_cursor_take(&packed, size, &bytes) || !gb_zstd_start_backwards(bytes, readers))
            return false;
    }
    return gb_zstd_start_backwards(gb_cursor_rest(&packed), readers);
}

/* The last may have fewer codes. They take turns, so that the processor works on all at once. */
static bool four_streams_fit(const gb_zstd_huffman *huffman, gb_cursor packed, uint32_t count)
{
    gb_zstd_bits readers[STREAMS];
    uint32_t share = (count + STREAMS - 1) / STREAMS;
    if (count < (STREAMS - 1) * share || !open_streams(packed, readers))
        return false;
    uint32_t last_share = count - (STREAMS - 1) * share;
    uint32_t done = 0;
    for (; done + CODES_IN_WORD <= last_share; done += CODES_IN_WORD) {
        for (size_t i = 0; i < STREAMS; i++) {
            if (!skip_codes(huffman, &readers[i], CODES_IN_WORD))
                return false;
        }
    }
    for (size_t i = 0; i < STREAMS; i++) {
        if (!ends_after(huffman, &readers[i], (i == STREAMS - 1 ? last_share : share) - done))
            return false;
    }
    return true;
}

/* The header has a type, the form of its sizes, the plain size and, for Huffman's codes, the packed one. */
bool gb_zstd_take_literals(gb_zstd_huffman *huffman, gb_cursor *block)
{
    static const unsigned plain_size_bits[] = {5, 12, 5, 20};
    static const unsigned packed_size_bits[] = {10, 10, 14, 18};
    gb_zstd_bits header = {gb_cursor_rest(block)};
    uint32_t type = gb_zstd_take_forwards(&header, 2);
    uint32_t form = gb_zstd_take_forwards(&header, 2);
    if (type == RAW || type == REPEATED_BYTE) {
        /* The shortest form is told by one bit. */
        header.at -= form % 2 == 0;
        uint32_t size = gb_zstd_take_forwards(&header, plain_size_bits[form]);
        return gb_cursor_skip(block, (uint64_t)header.at / 8 + (type == RAW ? size : 1));
    }
    uint32_t count = gb_zstd_take_forwards(&header, packed_size_bits[form]);
    uint32_t size = gb_zstd_take_forwards(&header, packed_size_bits[form]);
    gb_cursor packed;
    if (!gb_cursor_skip(block, (uint64_t)header.at / 8) || !gb_cursor_split(block, size, &packed) ||
        !(type == SAME_CODE ? huffman->is_known : read_code(&packed, huffman)))
        return false;
    /* The first form has one stream, which every version holds to its bits. */
    return form == 0 || four_streams_fit(huffman, packed, count);
}

/* ---- Whole frames ---- */

/* The library may also know the formats from before 0.8, which do not pass. */
static bool frame_fits(gb_bytes frame)
{
    gb_zstd_huffman huffman = {0};
    gb_cursor cursor = gb_cursor_over(frame);
    if (!gb_bytes_starts(frame, GB_ZSTD_FRAME_MAGIC) ||
        !gb_cursor_skip(&cursor, gb_zstd_header_bytes(frame.data[GB_ZSTD_FRAME_MAGIC.size])))
        return false;
    for (gb_zstd_block block = {0}; !block.is_last;) {
        uint32_t header = 0;
        gb_cursor content;
        if (!gb_cursor_copy(&cursor, &header, GB_ZSTD_BLOCK_HEADER_BYTES))
            return false;
        block = gb_zstd_block_of(header);
        if (!gb_cursor_split(&cursor, block.size, &content) ||
            (block.is_compressed && !gb_zstd_take_literals(&huffman, &content)))
            return false;
    }
    return true;
}

bool gb_zstd_literals_fit(gb_bytes frames)
{
    while (frames.size > 0) {
        size_t size = ZSTD_findFrameCompressedSize(frames.data, frames.size);
        if (ZSTD_isError(size))
            return false;
        if (!gb_is_skippable_frame(frames) && !frame_fits(gb_bytes_slice(frames, 0, size)))
            return false;
        frames = gb_bytes_slice(frames, size, SIZE_MAX);
    }
    return true;
}
