#include "parsers/codec/zstd_reach.h"

#include <stdlib.h>

#include "worker/base/cursor.h"

/* The kinds of code in a sequence, in the order of their tables. */
enum {
    LITERAL_LENGTH,
    OFFSET,
    MATCH_LENGTH,
};

enum {
    PREDEFINED,
    ONE_CODE,
    DESCRIBED,
    REPEATED,
};

enum {
    RAW_LITERALS = 0,
    REPEATED_LITERAL = 1,
    LEAST_LOG = 5,
    RECENT_OFFSETS = 3, /* the lowest values name one of these, which have been checked */
    FIRST_LONG_LITERAL_CODE = 16,
    FIRST_LONG_MATCH_CODE = 32,
};

static const struct {
    unsigned most_log;
    unsigned most_codes;
    gb_zstd_shares predefined;
} kinds[GB_ZSTD_CODE_KINDS] = {
    {9, 36, {6, 36, {4, 3, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 1, 1,  1,  2,  2,
                     2, 2, 2, 2, 2, 2, 2, 3, 2, 1, 1, 1, 1, 1, -1, -1, -1, -1}}},
    {8, 32, {5, 29, {1, 1, 1, 1, 1, 1, 2, 2, 2, 1,  1,  1,  1,  1, 1,
                     1, 1, 1, 1, 1, 1, 1, 1, 1, -1, -1, -1, -1, -1}}},
    {9, 53, {6, 53, {1, 4, 3, 2, 2, 2, 2, 2, 2, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1,  1,  1,  1,  1,  1,  1, 1,
                     1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, -1, -1, -1, -1, -1, -1, -1}}},
};

/* Tables are read forwards, and sequences backwards. Bits outside the bytes are zero. */
typedef struct {
    gb_bytes bytes;
    int64_t at;
} bit_reader;

static unsigned highest_bit(uint32_t number)
{
    return 31 - (unsigned)__builtin_clz(number);
}

static uint32_t peek(const bit_reader *reader, unsigned count)
{
    uint64_t word = 0;
    gb_bytes rest = gb_bytes_slice(reader->bytes, (uint64_t)reader->at / 8, SIZE_MAX);
    if (rest.size >= sizeof word)
        memcpy(&word, rest.data, sizeof word);
    else if (rest.size > 0)
        memcpy(&word, rest.data, rest.size);
    return (uint32_t)(word >> (reader->at & 7) & ((UINT64_C(1) << count) - 1));
}

static uint32_t take_forwards(bit_reader *reader, unsigned count)
{
    uint32_t value = peek(reader, count);
    reader->at += count;
    return value;
}

static uint32_t take_backwards(bit_reader *reader, unsigned count)
{
    reader->at -= count;
    return peek(reader, count);
}

/* ---- Tables ---- */

/* A number up to `most`. The lowest ones take a bit less. */
static uint32_t take_bounded(bit_reader *reader, uint32_t most)
{
    unsigned bits = highest_bit(most);
    uint32_t short_ones = (2U << bits) - 1 - most;
    uint32_t value = take_forwards(reader, bits);
    if (value >= short_ones && take_forwards(reader, 1))
        value += (1U << bits) - short_ones;
    return value;
}

/* A code that has no share is followed by the number of further ones. */
static unsigned take_unused_codes(bit_reader *reader)
{
    unsigned count = 0;
    unsigned more;
    do {
        more = take_forwards(reader, 2);
        count += more;
    } while (more == 3);
    return count;
}

static bool read_shares(gb_cursor *block, size_t kind, gb_zstd_shares *ret_codes)
{
    bit_reader reader = {gb_cursor_rest(block)};
    gb_zstd_shares codes = {.log = take_forwards(&reader, 4) + LEAST_LOG};
    if (codes.log > kinds[kind].most_log)
        return false;
    for (uint32_t left = 1U << codes.log; left > 0;) {
        if (codes.size >= kinds[kind].most_codes)
            return false;
        int share = (int)take_bounded(&reader, left + 1) - 1;
        codes.shares[codes.size++] = (int16_t)share;
        left -= (uint32_t)abs(share);
        if (share == 0)
            codes.size += take_unused_codes(&reader);
    }
    *ret_codes = codes;
    return gb_cursor_skip(block, (uint64_t)(reader.at + 7) / 8);
}

static bool read_table(gb_cursor *block, size_t kind, unsigned mode, gb_zstd_table *table)
{
    uint8_t code;
    if (mode == REPEATED)
        return table->codes.size > 0;
    table->is_built = false;
    if (mode == DESCRIBED)
        return read_shares(block, kind, &table->codes);
    if (mode == PREDEFINED) {
        table->codes = kinds[kind].predefined;
        return true;
    }
    if (!gb_cursor_u8(block, &code) || code >= kinds[kind].most_codes)
        return false;
    table->codes = (gb_zstd_shares){.size = code + 1U};
    table->codes.shares[code] = 1;
    return true;
}

/* Rare codes get the last states, and the others are strewn over the rest. */
static void spread_codes(gb_zstd_table *table)
{
    const gb_zstd_shares *codes = &table->codes;
    unsigned size = 1U << codes->log;
    unsigned end = size;
    unsigned at = 0;
    for (unsigned code = 0; code < codes->size; code++) {
        if (codes->shares[code] < 0)
            table->states[--end].code = (uint8_t)code;
    }
    for (unsigned code = 0; code < codes->size; code++) {
        for (int i = 0; i < codes->shares[code]; i++) {
            table->states[at].code = (uint8_t)code;
            do
                at = (at + size / 2 + size / 8 + 3) & (size - 1);
            while (at >= end);
        }
    }
}

static void build_table(gb_zstd_table *table)
{
    const gb_zstd_shares *codes = &table->codes;
    unsigned size = 1U << codes->log;
    uint16_t seen[GB_ZSTD_MOST_CODES] = {0};
    if (table->is_built)
        return;
    spread_codes(table);
    for (gb_zstd_state *state = table->states; state < table->states + size; state++) {
        uint32_t rank = (uint32_t)abs(codes->shares[state->code]) + seen[state->code]++;
        state->bits = (uint8_t)(codes->log - highest_bit(rank));
        state->next = (uint16_t)((rank << state->bits) - size);
    }
    table->is_built = true;
}

/* ---- Sequences ---- */

static unsigned length_bits(unsigned literal_code, unsigned match_code)
{
    static const uint8_t of_literals[] = {1, 1, 1, 1, 2, 2, 3, 3, 4, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16};
    static const uint8_t of_match[] = {1, 1, 1, 1, 2, 2, 3, 3, 4, 4, 5, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16};
    unsigned bits = 0;
    if (literal_code >= FIRST_LONG_LITERAL_CODE)
        bits += of_literals[literal_code - FIRST_LONG_LITERAL_CODE];
    if (match_code >= FIRST_LONG_MATCH_CODE)
        bits += of_match[match_code - FIRST_LONG_MATCH_CODE];
    return bits;
}

static const gb_zstd_state *first_state(gb_zstd_table *table, bit_reader *reader)
{
    build_table(table);
    return &table->states[take_backwards(reader, table->codes.log)];
}

static const gb_zstd_state *next_state(const gb_zstd_table *table, const gb_zstd_state *state,
                                       bit_reader *reader)
{
    return &table->states[state->next + take_backwards(reader, state->bits)];
}

/* The highest bit of the last byte marks where the bits start. */
static bool sequences_stay_within(gb_zstd_reach *reach, gb_bytes bytes, uint32_t count)
{
    gb_zstd_table *tables = reach->tables;
    if (bytes.size == 0 || bytes.data[bytes.size - 1] == 0)
        return false;
    bit_reader reader = {bytes, 8 * (int64_t)(bytes.size - 1) + highest_bit(bytes.data[bytes.size - 1])};
    const gb_zstd_state *literals = first_state(&tables[LITERAL_LENGTH], &reader);
    const gb_zstd_state *offset = first_state(&tables[OFFSET], &reader);
    const gb_zstd_state *match = first_state(&tables[MATCH_LENGTH], &reader);
    for (;;) {
        uint64_t value = (UINT64_C(1) << offset->code) + take_backwards(&reader, offset->code);
        if (value > reach->window + RECENT_OFFSETS)
            return false;
        reader.at -= length_bits(literals->code, match->code);
        if (--count == 0)
            return reader.at == 0;
        literals = next_state(&tables[LITERAL_LENGTH], literals, &reader);
        match = next_state(&tables[MATCH_LENGTH], match, &reader);
        offset = next_state(&tables[OFFSET], offset, &reader);
    }
}

/* ---- A block ---- */

/* The header has a type, the form of its sizes, the plain size and, for Huffman's codes, the packed one. */
static bool skip_literals(gb_cursor *block)
{
    static const unsigned plain_size_bits[] = {5, 12, 5, 20};
    static const unsigned packed_size_bits[] = {10, 10, 14, 18};
    bit_reader reader = {gb_cursor_rest(block)};
    uint32_t type = take_forwards(&reader, 2);
    uint32_t form = take_forwards(&reader, 2);
    uint32_t size;
    if (type == RAW_LITERALS || type == REPEATED_LITERAL) {
        /* The shortest form is told by one bit. */
        reader.at -= form % 2 == 0;
        size = take_forwards(&reader, plain_size_bits[form]);
    } else {
        reader.at += packed_size_bits[form];
        size = take_forwards(&reader, packed_size_bits[form]);
    }
    return gb_cursor_skip(block, (uint64_t)reader.at / 8 + (type == REPEATED_LITERAL ? 1 : size));
}

/* Versions differ on whether tables follow a zero that takes two bytes. */
static bool read_sequence_count(gb_cursor *block, uint32_t *ret_count)
{
    uint8_t first;
    uint8_t second;
    uint16_t rest;
    if (!gb_cursor_u8(block, &first))
        return false;
    *ret_count = first;
    if (first < 0x80)
        return true;
    if (first < 0xFF && gb_cursor_u8(block, &second)) {
        *ret_count = (first - 0x80U) << 8 | second;
        return *ret_count > 0;
    }
    if (!gb_cursor_le16(block, &rest))
        return false;
    *ret_count = rest + 0x7F00U;
    return true;
}

bool gb_zstd_stays_in_window(gb_zstd_reach *reach, gb_bytes block)
{
    gb_cursor cursor = gb_cursor_over(block);
    uint32_t count;
    uint8_t modes;
    if (!skip_literals(&cursor) || !read_sequence_count(&cursor, &count))
        return false;
    if (count == 0)
        return true;
    if (!gb_cursor_u8(&cursor, &modes))
        return false;
    for (size_t kind = 0; kind < GB_ZSTD_CODE_KINDS; kind++) {
        if (!read_table(&cursor, kind, modes >> (6 - 2 * kind) & 3, &reach->tables[kind]))
            return false;
    }
    /* Most blocks have no code for so large an offset, which spares us their sequences. */
    bool is_bounded = UINT64_C(1) << reach->tables[OFFSET].codes.size <= reach->window;
    return is_bounded || sequences_stay_within(reach, gb_cursor_rest(&cursor), count);
}
