/* The filters for numbers. */
#include <math.h>

#include "parsers/template/library/builtin.h"
#include "parsers/template/values/compare.h"
#include "parsers/template/values/number.h"
#include "parsers/template/values/operators.h"
#include "parsers/template/values/print.h"

/* As Python's float, with TPL_MISSING for a value that it refuses. */
static tpl_value to_float(tpl_run *run, tpl_value value)
{
    tpl_require_defined(run, value);
    if (tpl_is_text(value))
        return tpl_read_float(run, value);
    return tpl_is_number(value) ? tpl_float(tpl_need_float(run, value)) : tpl_missing();
}

static tpl_value filter_abs(tpl_run *run, const tpl_call *call)
{
    return tpl_absolute(run, call->self);
}

static tpl_value filter_float(tpl_run *run, const tpl_call *call)
{
    return tpl_or(to_float(run, call->self), tpl_or(call->at[0], tpl_float(0)));
}

static tpl_value filter_int(tpl_run *run, const tpl_call *call)
{
    tpl_value value = call->self;
    tpl_value base = tpl_or(call->at[1], tpl_int(10));
    if (tpl_is_text(value) && tpl_is_small_int(base))
        value = tpl_or(tpl_read_integer(run, value, base.integer), value);
    if (!tpl_is_integer(value))
        value = to_float(run, value);
    bool is_odd_float =
        value.kind == TPL_FLOAT && (tpl_is_text(call->self) ? !isfinite(value.real) : isnan(value.real));
    return value.kind == TPL_MISSING || is_odd_float ? tpl_or(call->at[0], tpl_int(0))
                                                     : tpl_truncate(run, value);
}

static tpl_value filter_round(tpl_run *run, const tpl_call *call)
{
    tpl_value precision = tpl_or(call->at[0], tpl_int(0));
    tpl_value method = call->at[1];
    if (!tpl_is_number(call->self))
        tpl_wrong_type(run, "a number", call->self);
    if (method.kind == TPL_MISSING || tpl_text_is(method, "common"))
        return tpl_round(run, call->self, precision);
    if (!tpl_text_is(method, "ceil") && !tpl_text_is(method, "floor"))
        tpl_fail(run, "the method of round must be common, ceil or floor");
    tpl_value scale = tpl_operate(run, TPL_POWER, tpl_int(10), precision);
    tpl_value scaled = tpl_calculate(run, TPL_MULTIPLY, call->self, scale);
    if (scaled.kind == TPL_FLOAT)
        scaled = tpl_float(tpl_text_is(method, "ceil") ? ceil(scaled.real) : floor(scaled.real));
    return tpl_calculate(run, TPL_DIVIDE, tpl_truncate(run, scaled), scale);
}

static tpl_value filter_filesizeformat(tpl_run *run, const tpl_call *call)
{
    bool binary = tpl_is_true(run, call->at[0]);
    const char *prefix = binary ? "KMGTPEZY" : "kMGTPEZY";
    tpl_value base = tpl_int(binary ? 1024 : 1000);
    tpl_value size = to_float(run, call->self);
    if (size.kind == TPL_MISSING)
        tpl_wrong_type(run, "a number", call->self);
    tpl_value out = tpl_new_text(run);
    if (tpl_compare(run, TPL_LESS, size, base)) {
        tpl_add_str(run, out, tpl_truncate(run, size));
        tpl_add_string(run, out, size.real == 1 ? " Byte" : " Bytes");
        return out;
    }
    tpl_value unit = tpl_calculate(run, TPL_MULTIPLY, base, base);
    for (; prefix[1] && !tpl_compare(run, TPL_LESS, size, unit); prefix++)
        unit = tpl_calculate(run, TPL_MULTIPLY, unit, base);
    double scaled = fabs((double)base.integer * size.real / tpl_need_float(run, unit));
    tpl_add_printf(run, out, "%.1f %c%s", scaled, *prefix, binary ? "iB" : "B");
    return out;
}

const tpl_builtin tpl_number_filters[] = {
    {"int", filter_int, "default? base?"},
    {"float", filter_float, "default?"},
    {"round", filter_round, "precision? method?"},
    {"abs", filter_abs, ""},
    {"filesizeformat", filter_filesizeformat, "binary?"},
    {0},
};
