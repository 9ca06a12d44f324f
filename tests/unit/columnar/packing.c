/* Bit packing against a reference that goes bit by bit. Inputs are exactly as long as they need to be, so
 * that a sanitizer sees any read past their end. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "parsers/columnar/bits.h"
#include "parsers/columnar/parquet/runs.h"
#include "parsers/core/memory.h"

#define COUNT 128

static uint64_t scrambled(size_t index, unsigned width)
{
    return width == 0 ? 0 : ((index + 1) * 0x9E3779B97F4A7C15U) >> (64 - width);
}

/* `header`, then COUNT scrambled values. The caller frees it. */
static gb_bytes packed_after(gb_bytes header, unsigned width)
{
    size_t size = header.size + COUNT * width / 8;
    uint8_t *bytes = memcpy(gb_alloc(size, 1), header.data, header.size);
    for (size_t bit = 0; bit < COUNT * width; bit++)
        bytes[header.size + bit / 8] |= ((scrambled(bit / width, width) >> (bit % width)) & 1) << (bit % 8);
    return gb_bytes_at(bytes, size);
}

static void packed_runs_of_every_width_split_anywhere(void **state)
{
    (void)state;
    const uint8_t header[] = {COUNT / 8 * 2 + 1};
    for (unsigned width = 0; width <= 32; width++) {
        gb_bytes bytes = packed_after(gb_bytes_at(header, sizeof header), width);
        for (size_t first = 0; first <= COUNT; first++) {
            uint32_t values[COUNT];
            gb_runs runs = gb_runs_over(bytes, width);
            assert_true(gb_runs_read(&runs, first, values));
            assert_true(gb_runs_read(&runs, COUNT - first, values + first));
            for (size_t i = 0; i < COUNT; i++)
                assert_int_equal(values[i], scrambled(i, width));
            assert_false(gb_runs_read(&runs, 1, values));
        }
        free((void *)bytes.data);
    }
}

static void deltas_of_every_width_wrap(void **state)
{
    (void)state;
    for (uint8_t width = 0; width <= 64; width++) {
        /* Blocks of 128 in one miniblock; 129 values from 7; a least delta of -3. */
        const uint8_t header[] = {0x80, 1, 1, 0x81, 1, 14, 5, width};
        gb_bytes bytes = packed_after(gb_bytes_at(header, sizeof header), width);
        uint64_t values[COUNT + 1];
        gb_deltas deltas;
        gb_bytes rest;
        assert_true(gb_deltas_start(&deltas, bytes));
        assert_true(gb_deltas_rest(deltas, &rest));
        assert_int_equal(rest.size, 0);
        assert_true(gb_deltas_read(&deltas, width, values));
        assert_true(gb_deltas_read(&deltas, COUNT + 1 - width, values + width));
        assert_int_equal(values[0], 7);
        for (size_t i = 0; i < COUNT; i++)
            assert_int_equal(values[i + 1], values[i] - 3 + scrambled(i, width));
        assert_false(gb_deltas_read(&deltas, 1, values));
        free((void *)bytes.data);
    }
}

static void both_bit_orders_of_the_specification(void **state)
{
    (void)state;
    const uint8_t expected[] = {0, 1, 2, 3, 4, 5, 6, 7};
    gb_runs forms[] = {
        gb_runs_over(GB_LITERAL("\x03\x88\xC6\xFA"), 3),
        gb_runs_bit_packed(GB_LITERAL("\x05\x39\x77"), 3, 8),
    };
    for (size_t i = 0; i < GB_COUNT(forms); i++) {
        uint8_t values[8];
        gb_runs again = forms[i];
        assert_true(gb_runs_read_small(&forms[i], 8, 7, values));
        assert_memory_equal(values, expected, sizeof expected);
        assert_false(gb_runs_read_small(&again, 8, 6, values));
    }
}

static void flags_become_bits_and_back_at_any_position(void **state)
{
    (void)state;
    const gb_field field = {.type = GB_TYPE_BOOL};
    uint8_t flags[COUNT];
    size_t set = 0;
    for (size_t i = 0; i < COUNT; i++)
        set += flags[i] = i >= 40 && (uint8_t)scrambled(i, 1);
    assert_int_equal(gb_count_flags(flags, COUNT), set);
    for (size_t at = 0; at < 20; at++) {
        GB_AUTO(gb_builder) builder;
        uint8_t back[COUNT];
        gb_builder_init(&builder, &field);
        gb_put_bools(&builder, at, flags, COUNT);
        gb_put_validity(&builder, at, flags, COUNT);
        gb_flags_from_bits(back, builder.data.data, at, COUNT);
        assert_memory_equal(back, flags, COUNT);
        assert_int_equal(gb_count_bits(builder.data.data, 0, at + COUNT), set);
        assert_int_equal(gb_count_bits(builder.validity.data, 0, at + COUNT), at + set);
        assert_int_equal(gb_bit_run(builder.validity.data, at, COUNT),
                         (uint8_t *)memchr(flags, 1, COUNT) - flags);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(packed_runs_of_every_width_split_anywhere),
        cmocka_unit_test(deltas_of_every_width_wrap),
        cmocka_unit_test(both_bit_orders_of_the_specification),
        cmocka_unit_test(flags_become_bits_and_back_at_any_position),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
