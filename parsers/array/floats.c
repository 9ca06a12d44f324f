#include "parsers/array/floats.h"

#include <math.h>

typedef unsigned __int128 uint128;

const gb_float_format gb_float16 = {"float16", 2, 5, 10, 15};
const gb_float_format gb_float32 = {"float32", 4, 8, 23, 127};
const gb_float_format gb_float64 = {"float64", 8, 11, 52, 1023};
const gb_float_format gb_float80 = {"float80", 16, 15, 64, 16383, .leading_bit_stored = true};
const gb_float_format gb_float128 = {"float128", 16, 15, 112, 16383};
const gb_float_format gb_bfloat16 = {"bfloat16", 2, 8, 7, 127};
const gb_float_format gb_float8_e5m2 = {"float8_e5m2", 1, 5, 2, 15};
const gb_float_format gb_float8_e5m2fnuz = {
    "float8_e5m2fnuz", 1, 5, 2, 16, .specials = GB_SPECIALS_NEGATIVE_ZERO};
const gb_float_format gb_float8_e4m3fn = {"float8_e4m3fn", 1, 4, 3, 7, .specials = GB_SPECIALS_ALL_ONES};
const gb_float_format gb_float8_e4m3fnuz = {
    "float8_e4m3fnuz", 1, 4, 3, 8, .specials = GB_SPECIALS_NEGATIVE_ZERO};
const gb_float_format gb_float8_e8m0 = {"float8_e8m0", 1, 8, 0, 127, .specials = GB_SPECIALS_ALL_ONES};

static uint128 ones(unsigned count)
{
    return ((uint128)1 << count) - 1;
}

static double finite_value(const gb_float_format *format, unsigned exponent, uint128 mantissa, bool *inexact)
{
    int fraction_bits = (int)format->mantissa_bits - format->leading_bit_stored;
    bool subnormal = exponent == 0 && format->mantissa_bits > 0;
    if (!subnormal && !format->leading_bit_stored)
        mantissa |= (uint128)1 << fraction_bits;
    int scale = (int)exponent + subnormal - format->bias - fraction_bits;
    double value = ldexp((double)mantissa, scale);
    if (format->size > sizeof value && (isinf(value) || (uint128)ldexp(value, -scale) != mantissa))
        *inexact = true;
    return value;
}

double gb_float_decode(const gb_float_format *format, const uint8_t *value, bool *inexact)
{
    uint128 bits = 0;
    memcpy(&bits, value, format->size);
    unsigned sign_at = format->exponent_bits + format->mantissa_bits;
    double sign = (bits >> sign_at) & 1 ? -1.0 : 1.0;
    bits &= ones(sign_at);
    unsigned exponent = (unsigned)(bits >> format->mantissa_bits);
    if (format->specials == GB_SPECIALS_IEEE && exponent == ones(format->exponent_bits))
        return bits & ones(format->mantissa_bits - format->leading_bit_stored) ? NAN : sign * INFINITY;
    if (format->specials == GB_SPECIALS_ALL_ONES && bits == ones(sign_at))
        return NAN;
    if (format->specials == GB_SPECIALS_NEGATIVE_ZERO && bits == 0 && sign < 0)
        return NAN;
    return sign * finite_value(format, exponent, bits & ones(format->mantissa_bits), inexact);
}
