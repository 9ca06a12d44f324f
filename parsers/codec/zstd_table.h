/* The bits of a zstd block and its tables of states, after RFC 8878. */
#pragma once

#include "worker/base/cursor.h"

#define GB_ZSTD_MOST_CODES 53
#define GB_ZSTD_MOST_STATES 512

/* How many of the 2^log states each code has. -1 stands for a rare code, which has one. */
typedef struct {
    unsigned log;
    unsigned size;
    int16_t shares[GB_ZSTD_MOST_CODES];
} gb_zstd_shares;

typedef struct {
    uint8_t code;
    uint8_t bits; /* to be read and added to `next` */
    uint16_t next;
} gb_zstd_state;

typedef struct {
    gb_zstd_shares codes;
    bool is_built;
    gb_zstd_state states[GB_ZSTD_MOST_STATES];
} gb_zstd_table;

/* Tables are read forwards, and sequences backwards. Bits outside the bytes are zero. */
typedef struct {
    gb_bytes bytes;
    int64_t at;
} gb_zstd_bits;

static inline unsigned gb_zstd_highest_bit(uint32_t number)
{
    return 31 - (unsigned)__builtin_clz(number);
}

static inline uint32_t gb_zstd_peek(const gb_zstd_bits *reader, unsigned count)
{
    uint64_t word = 0;
    gb_bytes rest = gb_bytes_slice(reader->bytes, (uint64_t)reader->at / 8, SIZE_MAX);
    if (rest.size >= sizeof word)
        memcpy(&word, rest.data, sizeof word);
    else if (rest.size > 0)
        memcpy(&word, rest.data, rest.size);
    return (uint32_t)(word >> (reader->at & 7) & ((UINT64_C(1) << count) - 1));
}

static inline uint32_t gb_zstd_take_forwards(gb_zstd_bits *reader, unsigned count)
{
    uint32_t value = gb_zstd_peek(reader, count);
    reader->at += count;
    return value;
}

static inline uint32_t gb_zstd_take_backwards(gb_zstd_bits *reader, unsigned count)
{
    reader->at -= count;
    return gb_zstd_peek(reader, count);
}

static inline const gb_zstd_state *gb_zstd_next_state(const gb_zstd_table *table, const gb_zstd_state *state,
                                                      gb_zstd_bits *reader)
{
    return &table->states[state->next + gb_zstd_take_backwards(reader, state->bits)];
}

/* The highest bit of the last byte marks where the bits start. */
bool gb_zstd_start_backwards(gb_bytes bytes, gb_zstd_bits *ret_reader);
bool gb_zstd_read_shares(gb_cursor *block, unsigned most_log, unsigned most_codes, gb_zstd_shares *ret_codes);
const gb_zstd_state *gb_zstd_first_state(gb_zstd_table *table, gb_zstd_bits *reader);
