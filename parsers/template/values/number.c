#include "parsers/template/values/number.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

#include "parsers/template/values/text.h"

/* Every integer up to this is exact as a float. */
#define MAX_EXACT_INT ((int64_t)1 << DBL_MANT_DIG)
/* Rounding to more places than this changes no float. */
#define MAX_ROUNDED_PLACES 323

bool tpl_is_negative(tpl_value number)
{
    if (number.kind == TPL_BIG)
        return number.object->bytes[0] == '-';
    return number.kind == TPL_FLOAT ? signbit(number.real) && !isnan(number.real) : number.integer < 0;
}

int64_t tpl_need_int(tpl_run *run, tpl_value value)
{
    if (!tpl_is_small_int(value))
        tpl_wrong_type(run, value.kind == TPL_BIG ? "a smaller integer" : "an integer", value);
    return value.integer;
}

int64_t tpl_int_or(tpl_run *run, tpl_value value, int64_t if_missing)
{
    return tpl_need_int(run, tpl_or(value, tpl_int(if_missing)));
}

double tpl_nearest_float(tpl_run *run, tpl_value number)
{
    if (number.kind == TPL_BIG)
        return strtod(tpl_c_string(run, tpl_scan(run, number)), NULL);
    return number.kind == TPL_FLOAT ? number.real : (double)number.integer;
}

double tpl_need_float(tpl_run *run, tpl_value value)
{
    if (!tpl_is_number(value))
        tpl_wrong_type(run, "a number", value);
    double real = tpl_nearest_float(run, value);
    if (value.kind == TPL_BIG && isinf(real))
        tpl_fail(run, "the integer is too large for a float");
    return real;
}

tpl_value tpl_truncate(tpl_run *run, tpl_value number)
{
    if (tpl_is_integer(number))
        return number.kind == TPL_BOOL ? tpl_int(number.integer) : number;
    double real = tpl_need_float(run, number);
    if (!isfinite(real))
        tpl_fail(run, "%s cannot be made an integer", isnan(real) ? "NaN" : "infinity");
    if (fabs(real) < 0x1p63)
        return tpl_int((int64_t)real);
    tpl_value digits = tpl_new_text(run);
    tpl_add_printf(run, digits, "%.0f", fabs(real));
    return tpl_integer_of_digits(run, real < 0, tpl_bytes(digits));
}

static int order_with_float(tpl_run *run, tpl_value integer, double real)
{
    int order = isinf(real) ? TPL_ORDER(0, real) : 0;
    if (order == 0)
        tpl_order_numbers(run, integer, tpl_truncate(run, tpl_float(real)), &order);
    return order != 0 ? order : TPL_ORDER(trunc(real), real);
}

bool tpl_order_numbers(tpl_run *run, tpl_value a, tpl_value b, int *ret_order)
{
    if ((a.kind == TPL_FLOAT && isnan(a.real)) || (b.kind == TPL_FLOAT && isnan(b.real)))
        return false;
    if (tpl_is_small_int(a) && tpl_is_small_int(b))
        *ret_order = TPL_ORDER(a.integer, b.integer);
    else if (a.kind == TPL_FLOAT && b.kind == TPL_FLOAT)
        *ret_order = TPL_ORDER(a.real, b.real);
    else if (a.kind == TPL_FLOAT)
        *ret_order = -order_with_float(run, b, a.real);
    else
        *ret_order = b.kind == TPL_FLOAT ? order_with_float(run, a, b.real) : tpl_big_order(run, a, b);
    return true;
}

/* The remainder takes the divisor's sign, and the quotient is rounded to agree with it. */
static double float_floor_divide(tpl_operator op, double a, double b)
{
    double remainder = fmod(a, b);
    double quotient = (a - remainder) / b;
    if (remainder != 0 && (b < 0) != (remainder < 0)) {
        remainder += b;
        quotient -= 1;
    }
    if (op == TPL_MODULO)
        return remainder != 0 ? remainder : copysign(0, b);
    if (quotient == 0)
        return copysign(0, a / b);
    return floor(quotient) + (quotient - floor(quotient) > 0.5);
}

static double float_power(tpl_run *run, double a, double b)
{
    double result = pow(a, b);
    if (!isfinite(a) || !isfinite(b) || isfinite(result))
        return result;
    if (isnan(result))
        tpl_unsupported(run, "a complex number");
    tpl_fail(run, a == 0 ? "division by zero" : "the power is too large");
}

static double float_calculate(tpl_run *run, tpl_operator op, double a, double b)
{
    switch (op) {
    case TPL_ADD:
        return a + b;
    case TPL_SUBTRACT:
        return a - b;
    case TPL_MULTIPLY:
        return a * b;
    case TPL_DIVIDE:
        return a / b;
    case TPL_POWER:
        return float_power(run, a, b);
    default:
        return float_floor_divide(op, a, b);
    }
}

/* Returns false on overflow. */
static bool small_calculate(tpl_operator op, int64_t a, int64_t b, int64_t *ret_result)
{
    if (op == TPL_ADD)
        return !__builtin_add_overflow(a, b, ret_result);
    if (op == TPL_SUBTRACT)
        return !__builtin_sub_overflow(a, b, ret_result);
    if (op == TPL_MULTIPLY)
        return !__builtin_mul_overflow(a, b, ret_result);
    if (b == 0 || (a == INT64_MIN && b == -1))
        return false;
    bool rounds_down = a % b != 0 && (a < 0) != (b < 0);
    *ret_result = op == TPL_MODULO ? a % b + (rounds_down ? b : 0) : a / b - rounds_down;
    return true;
}

static tpl_value integer_power(tpl_run *run, tpl_value base, tpl_value exponent)
{
    tpl_value result = tpl_int(1);
    for (int64_t left = tpl_need_int(run, exponent); left > 0; left /= 2) {
        tpl_step(run);
        if (left % 2)
            result = tpl_calculate(run, TPL_MULTIPLY, result, base);
        if (left > 1)
            base = tpl_calculate(run, TPL_MULTIPLY, base, base);
    }
    return result;
}

static bool is_exact_as_float(tpl_value integer)
{
    return tpl_is_small_int(integer) && integer.integer >= -MAX_EXACT_INT && integer.integer <= MAX_EXACT_INT;
}

static tpl_value integer_ratio(tpl_run *run, tpl_value a, tpl_value b)
{
    if (is_exact_as_float(a) && is_exact_as_float(b))
        return tpl_float((double)a.integer / (double)b.integer);
    double ratio = tpl_big_ratio(run, a, b);
    if (isinf(ratio))
        tpl_fail(run, "the quotient is too large for a float");
    return tpl_float(ratio);
}

tpl_value tpl_calculate(tpl_run *run, tpl_operator op, tpl_value a, tpl_value b)
{
    int64_t small;
    if (op >= TPL_DIVIDE && op <= TPL_MODULO && b.kind != TPL_BIG && tpl_nearest_float(run, b) == 0)
        tpl_fail(run, "division by zero");
    if (a.kind == TPL_FLOAT || b.kind == TPL_FLOAT || (op == TPL_POWER && tpl_is_negative(b)))
        return tpl_float(float_calculate(run, op, tpl_need_float(run, a), tpl_need_float(run, b)));
    if (op == TPL_POWER)
        return integer_power(run, a, b);
    if (op == TPL_DIVIDE)
        return integer_ratio(run, a, b);
    if (a.kind != TPL_BIG && b.kind != TPL_BIG && small_calculate(op, a.integer, b.integer, &small))
        return tpl_int(small);
    return tpl_big_calculate(run, op, a, b);
}

tpl_value tpl_apply_sign(tpl_run *run, tpl_operator op, tpl_value value)
{
    if (!tpl_is_number(value))
        tpl_wrong_type(run, "a number", value);
    if (value.kind == TPL_FLOAT)
        return op == TPL_ADD ? value : tpl_float(-value.real);
    return tpl_calculate(run, op, tpl_int(0), value);
}

tpl_value tpl_absolute(tpl_run *run, tpl_value value)
{
    return tpl_apply_sign(run, tpl_is_number(value) && tpl_is_negative(value) ? TPL_SUBTRACT : TPL_ADD,
                          value);
}

/* Rounds the integer `whole` to a multiple of ten to the power `places`. A tie goes to the even one, unless
 * a fraction that was cut from the number breaks it. */
static tpl_value round_whole(tpl_run *run, tpl_value whole, int64_t places, bool had_fraction)
{
    tpl_value unit = integer_power(run, tpl_int(10), tpl_int(places));
    tpl_value size = tpl_absolute(run, whole);
    tpl_value units = tpl_calculate(run, TPL_FLOOR_DIVIDE, size, unit);
    tpl_value rest = tpl_calculate(run, TPL_MODULO, size, unit);
    int order = tpl_big_order(run, tpl_calculate(run, TPL_ADD, rest, rest), unit);
    if (order > 0 ||
        (order == 0 && (had_fraction || tpl_calculate(run, TPL_MODULO, units, tpl_int(2)).integer)))
        units = tpl_calculate(run, TPL_ADD, units, tpl_int(1));
    return tpl_apply_sign(run, tpl_is_negative(whole) ? TPL_SUBTRACT : TPL_ADD,
                          tpl_calculate(run, TPL_MULTIPLY, units, unit));
}

tpl_value tpl_round(tpl_run *run, tpl_value number, tpl_value digits)
{
    if (!tpl_is_given(digits))
        return tpl_truncate(run, number.kind == TPL_FLOAT ? tpl_float(nearbyint(number.real)) : number);
    int64_t places = tpl_need_int(run, digits);
    places = GB_MAX(places, -TPL_MAX_DIGITS);
    if (number.kind != TPL_FLOAT) {
        tpl_value whole = tpl_truncate(run, number);
        return places < 0 ? round_whole(run, whole, -places, false) : whole;
    }
    double real = number.real;
    if (!isfinite(real) || places > MAX_ROUNDED_PLACES)
        return number;
    if (places < 0) {
        tpl_value whole = round_whole(run, tpl_truncate(run, number), GB_MIN(-places, MAX_ROUNDED_PLACES),
                                      real != trunc(real));
        return tpl_float(copysign(tpl_need_float(run, whole), real));
    }
    tpl_value text = tpl_new_text(run);
    tpl_add_printf(run, text, "%.*f", (int)places, real);
    return tpl_float(strtod(tpl_c_string(run, tpl_bytes(text)), NULL));
}
