/* The quick ways to read UTF-8 and floats, against the plain ones. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#include <cmocka.h>

#include "parsers/table/number.h"
#include "worker/wire/utf8.h"

static size_t prefix_by_characters(gb_bytes text)
{
    size_t at = 0;
    uint32_t code_point;
    for (size_t size; (size = gb_utf8_decode(gb_bytes_slice(text, at, SIZE_MAX), &code_point)) > 0;)
        at += size;
    return at;
}

static void utf8_in_lanes_agrees_at_every_edge(void **state)
{
    (void)state;
    static const uint8_t edges[] = {0x41, 0x7F, 0x80, 0x8F, 0x90, 0x9F, 0xA0, 0xBF, 0xC0, 0xC1,
                                    0xC2, 0xDF, 0xE0, 0xE1, 0xED, 0xEF, 0xF0, 0xF1, 0xF4, 0xF5};
    const size_t count = GB_COUNT(edges);
    for (size_t place = 16; place <= 21; place++) {
        for (size_t choice = 0; choice < count * count * count * count; choice++) {
            uint8_t text[64];
            memset(text, 'a', sizeof text);
            memcpy(text, "\xF0\x9F\x98\x80\xC3\xA9", 6);
            for (size_t i = 0, rest = choice; i < 4; i++, rest /= count)
                text[place + i] = edges[rest % count];
            gb_bytes bytes = gb_bytes_at(text, choice % 3 ? sizeof text : 20);
            assert_int_equal(gb_utf8_prefix(bytes), prefix_by_characters(bytes));
        }
    }
}

static uint64_t next_random(uint64_t *seed)
{
    *seed = *seed * 6364136223846793005U + 1442695040888963407U;
    return *seed ^ *seed >> 29;
}

static void floats_are_those_of_strtod(void **state)
{
    (void)state;
    GB_AUTO(gb_buffer) marks = {0};
    uint64_t seed = 1;
    for (int round = 0; round < 300000; round++) {
        char text[2 * GB_TEXT_PADDING] = {0};
        double source =
            (double)(int64_t)next_random(&seed) / (double)gb_powers_of_ten[next_random(&seed) % 20];
        int digits = 1 + (int)(next_random(&seed) % 18);
        if (round % 2)
            snprintf(text, GB_TEXT_PADDING, "%.*e", digits, source * (round % 3 ? 1e-12 : 1e12));
        else
            snprintf(text, GB_TEXT_PADDING, "%.*f", digits + 1, source / 1e19);
        gb_bytes bytes = gb_bytes_of(text);
        uint64_t digit_marks = *gb_mark(bytes, GB_BYTE_RANGE('0', '9'), &marks);
        double expected = strtod(text, NULL);
        double value = 0;
        gb_plain_number plain;
        if (gb_plain_number_is(bytes, digit_marks, &plain))
            value = gb_plain_double(&plain);
        else
            assert_int_equal(gb_float_at(bytes.data, digit_marks, &value), bytes.size);
        assert_memory_equal(&value, &expected, sizeof value);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(utf8_in_lanes_agrees_at_every_edge),
        cmocka_unit_test(floats_are_those_of_strtod),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
