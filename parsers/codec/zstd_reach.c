#include "parsers/codec/zstd_reach.h"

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

/* ---- Tables ---- */

static bool read_table(gb_cursor *block, size_t kind, unsigned mode, gb_zstd_table *table)
{
    uint8_t code;
    if (mode == REPEATED)
        return table->codes.size > 0;
    table->is_built = false;
    if (mode == DESCRIBED)
        return gb_zstd_read_shares(block, kinds[kind].most_log, kinds[kind].most_codes, &table->codes);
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

static bool sequences_stay_within(gb_zstd_reach *reach, gb_bytes bytes, uint32_t count)
{
    gb_zstd_table *tables = reach->tables;
    gb_zstd_bits reader;
    if (!gb_zstd_start_backwards(bytes, &reader))
        return false;
    const gb_zstd_state *literals = gb_zstd_first_state(&tables[LITERAL_LENGTH], &reader);
    const gb_zstd_state *offset = gb_zstd_first_state(&tables[OFFSET], &reader);
    const gb_zstd_state *match = gb_zstd_first_state(&tables[MATCH_LENGTH], &reader);
    for (;;) {
        uint64_t value = (UINT64_C(1) << offset->code) + gb_zstd_take_backwards(&reader, offset->code);
        if (value > reach->window + RECENT_OFFSETS)
            return false;
        reader.at -= length_bits(literals->code, match->code);
        if (--count == 0)
            return reader.at == 0;
        literals = gb_zstd_next_state(&tables[LITERAL_LENGTH], literals, &reader);
        match = gb_zstd_next_state(&tables[MATCH_LENGTH], match, &reader);
        offset = gb_zstd_next_state(&tables[OFFSET], offset, &reader);
    }
}

/* ---- A block ---- */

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

bool gb_zstd_stays_in_window(gb_zstd_reach *reach, gb_bytes sequences)
{
    gb_cursor cursor = gb_cursor_over(sequences);
    uint32_t count;
    uint8_t modes;
    if (!read_sequence_count(&cursor, &count))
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
