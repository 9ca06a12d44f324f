/* Arithmetic, and conversion between numbers and text. */
#pragma once

#include "parsers/template/values/run.h"

/* Python refuses to print or read a longer integer. */
#define TPL_MAX_DIGITS 4300

/* Both are numbers, and `op` is up to TPL_POWER. */
tpl_value tpl_calculate(tpl_run *run, tpl_operator op, tpl_value a, tpl_value b);
/* `op` is TPL_ADD or TPL_SUBTRACT. It fails on what is no number. */
tpl_value tpl_apply_sign(tpl_run *run, tpl_operator op, tpl_value value);
tpl_value tpl_absolute(tpl_run *run, tpl_value value);
/* For a float, by its sign bit. */
bool tpl_is_negative(tpl_value number);
/* Exact, whatever their kinds. Returns false if either is NaN. */
bool tpl_order_numbers(tpl_run *run, tpl_value a, tpl_value b, int *ret_order);
/* As Python's round. With no `digits` it gives an integer. */
tpl_value tpl_round(tpl_run *run, tpl_value number, tpl_value digits);

/* A count or position. It fails unless the value is an integer within 64 bits. */
int64_t tpl_need_int(tpl_run *run, tpl_value value);
int64_t tpl_int_or(tpl_run *run, tpl_value value, int64_t if_missing);
/* Fails unless the value is a number that a float can hold. */
double tpl_need_float(tpl_run *run, tpl_value value);
/* Infinity for an integer that is too large. */
double tpl_nearest_float(tpl_run *run, tpl_value number);
/* Drops a fraction. It fails on what is no number, or is not finite. */
tpl_value tpl_truncate(tpl_run *run, tpl_value number);

/* As int(text, base) and float(text). They give TPL_MISSING where Python raises ValueError. */
tpl_value tpl_read_integer(tpl_run *run, tpl_value text, int64_t base);
tpl_value tpl_read_float(tpl_run *run, tpl_value text);

/* ---- Integers of any size, for when 64 bits overflow. Each takes any integers. ---- */

/* `digits` are decimal, and may start with zeros. */
tpl_value tpl_integer_of_digits(tpl_run *run, bool negative, gb_bytes digits);
/* The decimal digits, with no sign. */
gb_bytes tpl_digits_of(tpl_run *run, tpl_value integer);
/* Add, subtract, multiply, floor-divide or modulo; the divisor is not zero. */
tpl_value tpl_big_calculate(tpl_run *run, tpl_operator op, tpl_value a, tpl_value b);
int tpl_big_order(tpl_run *run, tpl_value a, tpl_value b);
/* The divisor is not zero. Infinity if the quotient is too large. */
double tpl_big_ratio(tpl_run *run, tpl_value a, tpl_value b);
