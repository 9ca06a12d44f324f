/* The binary operators and slices, on values of any kind. */
#pragma once

#include "parsers/template/values/run.h"

/* `op` is up to TPL_POWER. */
tpl_value tpl_operate(tpl_run *run, tpl_operator op, tpl_value a, tpl_value b);
/* Each bound is an integer, None or TPL_MISSING. */
tpl_value tpl_slice(tpl_run *run, tpl_value sequence, tpl_value start, tpl_value stop, tpl_value step);
/* The position that a slice's bound stands for. One that is negative counts from the end, down to 0; one past
 * the end is left so. */
int64_t tpl_slice_bound(tpl_run *run, tpl_value bound, size_t length, int64_t if_missing);
