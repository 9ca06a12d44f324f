/* Parquet's two ways of packing integers into bits. Both are read a piece at a time, and give false if the
 * bytes run out or are damaged. */
#pragma once

#include "worker/base/cursor.h"

/* The most values that one call decodes, so that callers can keep them on the stack. */
#define GB_PARQUET_STEP 1024

/* The bits that every number up to `largest` fits in. */
static inline unsigned gb_bits_for(uint32_t largest)
{
    return largest == 0 ? 0 : 32 - (unsigned)__builtin_clz(largest);
}

/* One of the values of up to 64 bits that `packed` holds side by side, the lowest bit first. */
uint64_t gb_unpack_one(gb_bytes packed, unsigned width, size_t index);

/* The RLE encoding: runs of one repeated value, and runs of values packed side by side. */
typedef struct {
    gb_cursor in;
    unsigned width; /* in bits, up to 32 */
    size_t left;    /* in the current run */
    bool is_packed;
    bool high_bit_first;
    uint32_t value;  /* of a repeated run */
    gb_bytes packed; /* from the start of a packed run to the end of the input */
    size_t index;    /* in the packed run */
} gb_runs;

gb_runs gb_runs_over(gb_bytes bytes, unsigned width);
/* The deprecated BIT_PACKED encoding, as one run. `bytes` hold `count` values. */
gb_runs gb_runs_bit_packed(gb_bytes bytes, unsigned width, size_t count);
/* Whether such a run has other values if it is read from the lowest bit, as pyarrow reads it. */
bool gb_runs_depend_on_order(const gb_runs *runs);
GB_MUST_USE bool gb_runs_read(gb_runs *runs, size_t count, uint32_t *out);
/* For values of up to 8 bits. False too for one above `largest`. */
GB_MUST_USE bool gb_runs_read_small(gb_runs *runs, size_t count, uint8_t largest, uint8_t *out);
/* How many of the next values one run says are `value`. */
size_t gb_runs_repeats(const gb_runs *runs, uint32_t value);
/* Passes the next `count` values if one run says that they are all `value`. */
bool gb_runs_accept(gb_runs *runs, size_t count, uint32_t value);

/* The DELTA_BINARY_PACKED encoding. Sums wrap, so the low half of each is right for 32-bit values. */
typedef struct {
    gb_cursor in;
    size_t miniblock_values;
    size_t miniblocks;
    uint64_t left; /* in all */
    bool at_first;
    uint64_t last;
    uint64_t least_delta; /* of the current block */
    gb_cursor widths;     /* of the block's further miniblocks */
    unsigned width;
    gb_bytes packed; /* from the start of the miniblock to the end of the input */
    size_t index;
    size_t packed_left;
} gb_deltas;

GB_MUST_USE bool gb_deltas_start(gb_deltas *deltas, gb_bytes bytes);
GB_MUST_USE bool gb_deltas_read(gb_deltas *deltas, size_t count, uint64_t *out);
/* The bytes that follow the last value. */
GB_MUST_USE bool gb_deltas_rest(gb_deltas deltas, gb_bytes *ret_rest);
