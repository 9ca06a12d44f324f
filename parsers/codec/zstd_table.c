#include "parsers/codec/zstd_table.h"

#include <stdlib.h>

#define LEAST_LOG 5

bool gb_zstd_start_backwards(gb_bytes bytes, gb_zstd_bits *ret_reader)
{
    if (bytes.size == 0 || bytes.data[bytes.size - 1] == 0)
        return false;
    *ret_reader = (gb_zstd_bits){bytes, 8 * (int64_t)(bytes.size - 1) +
                                            gb_zstd_highest_bit(bytes.data[bytes.size - 1])};
    return true;
}

/* A number up to `most`. The lowest ones take a bit less. */
static uint32_t take_bounded(gb_zstd_bits *reader, uint32_t most)
{
    unsigned bits = gb_zstd_highest_bit(most);
    uint32_t short_ones = (2U << bits) - 1 - most;
    uint32_t value = gb_zstd_take_forwards(reader, bits);
    if (value >= short_ones && gb_zstd_take_forwards(reader, 1))
        value += (1U << bits) - short_ones;
    return value;
}

/* A code that has no share is followed by the number of further ones. */
static unsigned take_unused_codes(gb_zstd_bits *reader)
{
    unsigned count = 0;
    unsigned more;
    do {
        more = gb_zstd_take_forwards(reader, 2);
        count += more;
    } while (more == 3);
    return count;
}

bool gb_zstd_read_shares(gb_cursor *block, unsigned most_log, unsigned most_codes, gb_zstd_shares *ret_codes)
{
    gb_zstd_bits reader = {gb_cursor_rest(block)};
    gb_zstd_shares codes = {.log = gb_zstd_take_forwards(&reader, 4) + LEAST_LOG};
    if (codes.log > most_log)
        return false;
    for (uint32_t left = 1U << codes.log; left > 0;) {
        if (codes.size >= most_codes)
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
        state->bits = (uint8_t)(codes->log - gb_zstd_highest_bit(rank));
        state->next = (uint16_t)((rank << state->bits) - size);
    }
    table->is_built = true;
}

const gb_zstd_state *gb_zstd_first_state(gb_zstd_table *table, gb_zstd_bits *reader)
{
    build_table(table);
    return &table->states[gb_zstd_take_backwards(reader, table->codes.log)];
}
