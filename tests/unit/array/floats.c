#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "parsers/array/floats.h"

static void bfloat16_is_the_top_of_a_float(void **state)
{
    (void)state;
    for (uint32_t bits = 0; bits <= UINT16_MAX; bits++) {
        uint32_t wide = bits << 16;
        float expected;
        bool inexact = false;
        memcpy(&expected, &wide, sizeof expected);
        double value = gb_float_decode(&gb_bfloat16, (const uint8_t *)&bits, &inexact);
        assert_true(isnan(expected) ? isnan(value)
                                    : value == expected && !signbit(value) == !signbit(expected));
        assert_false(inexact);
    }
}

static void long_floats_say_when_they_are_rounded(void **state)
{
    (void)state;
    static const struct {
        const gb_float_format *format;
        uint64_t words[2];
        double value;
        bool inexact;
    } cases[] = {
        {&gb_float80, {0xC000000000000000, 0xBFFF}, -1.5, false},
        {&gb_float80, {0x8000000000000001, 0x3FFF}, 1.0, true},
        {&gb_float80, {0x8000000000000000, 0xABCD00003FFF}, 1.0, false}, /* its padding holds anything */
        {&gb_float80, {0x8000000000000000, 0x7FFF}, INFINITY, false},
        {&gb_float80, {0x8000000000000000, 0x7FFE}, INFINITY, true},
        {&gb_float128, {0, 0x4000400000000000}, 2.5, false},
        {&gb_float128, {1, 0}, 0.0, true},
    };
    for (size_t i = 0; i < GB_COUNT(cases); i++) {
        bool inexact = false;
        assert_true(gb_float_decode(cases[i].format, (const uint8_t *)cases[i].words, &inexact) ==
                    cases[i].value);
        assert_int_equal(inexact, cases[i].inexact);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(bfloat16_is_the_top_of_a_float),
        cmocka_unit_test(long_floats_say_when_they_are_rounded),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
