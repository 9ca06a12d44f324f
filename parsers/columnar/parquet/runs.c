#include "parsers/columnar/parquet/runs.h"

#ifdef __x86_64__
#include <immintrin.h>
#endif

#include "parsers/columnar/bits.h"
#include "parsers/columnar/parquet/thrift.h"

/* Unpacking reads this far past the last group. */
#define SLACK_BYTES 16

uint64_t gb_unpack_one(gb_bytes packed, unsigned width, size_t index)
{
    size_t bit = index * width;
    unsigned __int128 bits = 0;
    if (width == 0)
        return 0;
    if (packed.size - bit / 8 >= sizeof bits)
        memcpy(&bits, packed.data + bit / 8, sizeof bits);
    else
        memcpy(&bits, packed.data + bit / 8, packed.size - bit / 8);
    return (uint64_t)(bits >> (bit % 8)) & (UINT64_MAX >> (64 - width));
}

/* Eight values take `width` bytes. */
GB_SPECIALISED void unpack_groups_of(const uint8_t *in, unsigned width, size_t groups, uint32_t *out)
{
    const uint64_t mask = ((uint64_t)1 << width) - 1;
    for (size_t group = 0; group < groups; group++, in += width, out += 8) {
#pragma GCC unroll 8
        for (unsigned i = 0; i < 8; i++)
            out[i] = (uint32_t)((gb_load_u64(in + i * width / 8) >> (i * width % 8)) & mask);
    }
}

#define UNPACK_CASE(bits)                        \
    case bits:                                   \
        unpack_groups_of(in, bits, groups, out); \
        break;
#define UNPACK_CASES(bits) UNPACK_CASE(bits) UNPACK_CASE(bits + 1) UNPACK_CASE(bits + 2) UNPACK_CASE(bits + 3)

#ifdef __x86_64__
/* A value and the bits before it in its first byte must fit a lane. */
#define WIDEST_IN_LANES 25

typedef uint32_t eight_lanes __attribute__((vector_size(32), aligned(4)));

/* Each half of the vector loads the bytes of four values, and each lane picks the four that hold its own. */
__attribute__((target("avx2"))) static void unpack_groups_avx2(const uint8_t *in, unsigned width,
                                                               size_t groups, uint32_t *out)
{
    const unsigned half = width / 2;
    const eight_lanes first_bits =
        (eight_lanes){0, 1, 2, 3, 4, 5, 6, 7} * width - (eight_lanes){0, 0, 0, 0, 8, 8, 8, 8} * half;
    const eight_lanes picks = first_bits / 8 * 0x01010101 + 0x03020100;
    for (size_t group = 0; group < groups; group++, in += width, out += 8) {
        __m256i bytes = _mm256_loadu2_m128i((const void *)(in + half), (const void *)in);
        eight_lanes words = (eight_lanes)_mm256_shuffle_epi8(bytes, (__m256i)picks);
        *(eight_lanes *)out = (words >> (first_bits % 8)) & ((1U << width) - 1);
    }
}
#endif

static void unpack_groups(const uint8_t *in, unsigned width, size_t groups, uint32_t *out)
{
#ifdef __x86_64__
    if (width <= WIDEST_IN_LANES && __builtin_cpu_supports("avx2")) {
        unpack_groups_avx2(in, width, groups, out);
        return;
    }
#endif
    switch (width) {
        UNPACK_CASES(1)
        UNPACK_CASES(5)
        UNPACK_CASES(9)
        UNPACK_CASES(13)
        UNPACK_CASES(17)
    default:
        unpack_groups_of(in, width, groups, out);
    }
}

/* Values of up to 32 bits, the lowest bit first. `packed` holds them all. */
static void unpack(gb_bytes packed, unsigned width, size_t first, size_t count, uint32_t *out)
{
    size_t done = 0;
    if (width == 0) {
        memset(out, 0, count * sizeof *out);
        return;
    }
    for (; done < count && (first + done) % 8 != 0; done++)
        out[done] = (uint32_t)gb_unpack_one(packed, width, first + done);
    size_t start = (first + done) / 8 * width;
    size_t readable = packed.size - GB_MIN(packed.size, start + SLACK_BYTES);
    size_t groups = (count - done) / 8;
    if (groups * width > readable)
        groups = readable / width;
    unpack_groups(packed.data + start, width, groups, out + done);
    for (done += groups * 8; done < count; done++)
        out[done] = (uint32_t)gb_unpack_one(packed, width, first + done);
}

static void unpack_high_bit_first(gb_bytes packed, unsigned width, size_t first, size_t count, uint32_t *out)
{
    for (size_t i = 0; i < count; i++) {
        out[i] = 0;
        for (size_t bit = (first + i) * width; bit < (first + i + 1) * width; bit++)
            out[i] = out[i] << 1 | gb_bit(packed.data, bit ^ 7);
    }
}

/* Steps over `count` packed values, and gives how many are there: writers cut the padding of the last run. */
static size_t pass_packed(gb_cursor *in, unsigned width, size_t count)
{
    if (gb_cursor_skip(in, count / 8 * width))
        return count;
    count = in->left * 8 / width;
    return gb_cursor_skip(in, in->left) ? count : 0;
}

gb_runs gb_runs_over(gb_bytes bytes, unsigned width)
{
    return (gb_runs){.in = gb_cursor_over(bytes), .width = width};
}

gb_runs gb_runs_bit_packed(gb_bytes bytes, unsigned width, size_t count)
{
    return (gb_runs){
        .width = width, .left = count, .is_packed = true, .high_bit_first = true, .packed = bytes};
}

bool gb_runs_depend_on_order(const gb_runs *runs)
{
    for (size_t i = 0; runs->high_bit_first && i < runs->left; i++) {
        uint32_t value;
        unpack_high_bit_first(runs->packed, runs->width, i, 1, &value);
        if (value != gb_unpack_one(runs->packed, runs->width, i))
            return true;
    }
    return false;
}

static bool have_run(gb_runs *runs)
{
    while (runs->left == 0) {
        uint64_t header;
        if (!gb_cursor_varint(&runs->in, &header) || header > UINT32_MAX)
            return false;
        runs->is_packed = header & 1;
        runs->value = 0;
        runs->index = 0;
        runs->packed = gb_cursor_rest(&runs->in);
        if (!runs->is_packed && !gb_cursor_copy(&runs->in, &runs->value, (runs->width + 7) / 8))
            return false;
        runs->left = runs->is_packed ? pass_packed(&runs->in, runs->width, header / 2 * 8) : header / 2;
    }
    return true;
}

static void advance(gb_runs *runs, size_t count)
{
    runs->index += count;
    runs->left -= count;
}

bool gb_runs_read(gb_runs *runs, size_t count, uint32_t *out)
{
    while (count > 0) {
        if (!have_run(runs))
            return false;
        size_t step = GB_MIN(count, runs->left);
        if (!runs->is_packed) {
            const uint32_t value = runs->value;
            for (size_t i = 0; i < step; i++)
                out[i] = value;
        } else if (runs->high_bit_first) {
            unpack_high_bit_first(runs->packed, runs->width, runs->index, step, out);
        } else {
            unpack(runs->packed, runs->width, runs->index, step, out);
        }
        advance(runs, step);
        out += step;
        count -= step;
    }
    return true;
}

static bool read_narrowed(gb_runs *runs, size_t count, uint8_t largest, uint8_t *out)
{
    uint32_t wide[GB_PARQUET_STEP];
    bool too_large = false;
    if (!gb_runs_read(runs, count, wide))
        return false;
    for (size_t i = 0; i < count; i++) {
        too_large |= wide[i] > largest;
        out[i] = (uint8_t)wide[i];
    }
    return !too_large;
}

bool gb_runs_read_small(gb_runs *runs, size_t count, uint8_t largest, uint8_t *out)
{
    while (count > 0) {
        if (!have_run(runs) || runs->value > largest)
            return false;
        size_t step = GB_MIN(count, runs->left);
        if (!runs->is_packed) {
            memset(out, (int)runs->value, step);
            advance(runs, step);
        } else if (runs->width == 1 && !runs->high_bit_first) {
            gb_flags_from_bits(out, runs->packed.data, runs->index, step);
            advance(runs, step);
        } else if (!read_narrowed(runs, step, largest, out)) {
            return false;
        }
        out += step;
        count -= step;
    }
    return true;
}

size_t gb_runs_repeats(const gb_runs *runs, uint32_t value)
{
    gb_runs ahead = *runs;
    return have_run(&ahead) && !ahead.is_packed && ahead.value == value ? ahead.left : 0;
}

bool gb_runs_accept(gb_runs *runs, size_t count, uint32_t value)
{
    if (gb_runs_repeats(runs, value) < count || !have_run(runs))
        return false;
    advance(runs, count);
    return true;
}

bool gb_deltas_start(gb_deltas *deltas, gb_bytes bytes)
{
    uint64_t block_values;
    int64_t first;
    *deltas = (gb_deltas){.in = gb_cursor_over(bytes)};
    if (!gb_cursor_varint(&deltas->in, &block_values) ||
        !gb_cursor_varint(&deltas->in, &deltas->miniblocks) ||
        !gb_cursor_varint(&deltas->in, &deltas->left) || !gb_cursor_zigzag(&deltas->in, &first) ||
        block_values > UINT32_MAX || deltas->miniblocks == 0)
        return false;
    deltas->miniblock_values = block_values / deltas->miniblocks;
    deltas->at_first = deltas->left > 0;
    deltas->last = (uint64_t)first;
    return deltas->miniblock_values > 0 && deltas->miniblock_values % 8 == 0;
}

static bool next_miniblock(gb_deltas *deltas)
{
    uint8_t width;
    if (deltas->widths.left == 0) {
        int64_t least;
        if (!gb_cursor_zigzag(&deltas->in, &least) ||
            !gb_cursor_split(&deltas->in, deltas->miniblocks, &deltas->widths))
            return false;
        deltas->least_delta = (uint64_t)least;
    }
    if (!gb_cursor_u8(&deltas->widths, &width) || width > 64)
        return false;
    deltas->width = width;
    deltas->packed = gb_cursor_rest(&deltas->in);
    deltas->index = 0;
    deltas->packed_left = pass_packed(&deltas->in, width, deltas->miniblock_values);
    return deltas->packed_left >= GB_MIN(deltas->left, deltas->miniblock_values);
}

static void add_up(gb_deltas *deltas, size_t count, uint64_t *out)
{
    uint32_t narrow[GB_PARQUET_STEP];
    const uint64_t least = deltas->least_delta;
    uint64_t sum = deltas->last;
    if (deltas->width <= 32) {
        unpack(deltas->packed, deltas->width, deltas->index, count, narrow);
        for (size_t i = 0; i < count; i++)
            out[i] = sum += least + narrow[i];
    } else {
        for (size_t i = 0; i < count; i++)
            out[i] = sum += least + gb_unpack_one(deltas->packed, deltas->width, deltas->index + i);
    }
    deltas->last = sum;
    deltas->index += count;
    deltas->packed_left -= count;
}

bool gb_deltas_read(gb_deltas *deltas, size_t count, uint64_t *out)
{
    if (count > deltas->left)
        return false;
    for (size_t done = 0, step = 1; done < count; done += step, deltas->left -= step) {
        if (deltas->at_first) {
            deltas->at_first = false;
            out[0] = deltas->last;
            continue;
        }
        if (deltas->packed_left == 0 && !next_miniblock(deltas))
            return false;
        step = GB_MIN(count - done, deltas->packed_left);
        add_up(deltas, step, out + done);
    }
    return true;
}

bool gb_deltas_rest(gb_deltas deltas, gb_bytes *ret_rest)
{
    deltas.left -= deltas.at_first;
    deltas.left -= GB_MIN(deltas.left, deltas.packed_left);
    while (deltas.left > 0) {
        if (!next_miniblock(&deltas))
            return false;
        deltas.left -= GB_MIN(deltas.left, deltas.packed_left);
    }
    *ret_rest = gb_cursor_rest(&deltas.in);
    return true;
}
