/* The methods of dicts, lists, numbers and cyclers. None changes a list or dict. */
#include <math.h>

#include "parsers/template/library/builtin.h"
#include "parsers/template/values/compare.h"
#include "parsers/template/values/dict.h"
#include "parsers/template/values/iterate.h"
#include "parsers/template/values/operators.h"

static tpl_value dict_get(tpl_run *run, const tpl_call *call)
{
    return tpl_or(tpl_dict_get(run, call->self, call->at[0]), tpl_or(call->at[1], tpl_none()));
}

static tpl_value dict_view(tpl_run *run, const tpl_call *call)
{
    (void)run;
    return tpl_as((tpl_kind)call->variant, call->self);
}

static tpl_value dict_copy(tpl_run *run, const tpl_call *call)
{
    tpl_value copy = tpl_new(run, TPL_DICT, tpl_count(call->self));
    tpl_dict_update(run, copy, call->self);
    return copy;
}

static tpl_value dict_from_keys(tpl_run *run, const tpl_call *call)
{
    tpl_value dict = tpl_new(run, TPL_DICT, 0);
    tpl_value keys = tpl_to_array(run, call->at[0]);
    for (size_t i = 0; i < tpl_count(keys); i++)
        tpl_dict_set(run, dict, tpl_at(keys, i), tpl_or(call->at[1], tpl_none()));
    return dict;
}

const tpl_builtin tpl_dict_methods[] = {
    {"get", dict_get, "key default? /"},
    {"items", dict_view, "", TPL_ITEMS},
    {"keys", dict_view, "", TPL_KEYS},
    {"values", dict_view, "", TPL_VALUES},
    {"copy", dict_copy, ""},
    {"fromkeys", dict_from_keys, "iterable value? /"},
    {0},
};

static tpl_value sequence_count(tpl_run *run, const tpl_call *call)
{
    int64_t count = 0;
    size_t length = tpl_length(run, call->self);
    for (size_t i = 0; i < length; i++)
        count += tpl_same_item(run, tpl_nth(run, call->self, i), call->at[0]);
    return tpl_int(count);
}

static tpl_value sequence_index(tpl_run *run, const tpl_call *call)
{
    size_t length = tpl_length(run, call->self);
    if (call->at[1].kind == TPL_NONE || call->at[2].kind == TPL_NONE)
        tpl_wrong_type(run, "an integer", tpl_none());
    int64_t stop = tpl_slice_bound(run, call->at[2], length, INT64_MAX);
    for (int64_t i = tpl_slice_bound(run, call->at[1], length, 0); i < GB_MIN(stop, (int64_t)length); i++) {
        if (tpl_same_item(run, tpl_nth(run, call->self, (size_t)i), call->at[0]))
            return tpl_int(i);
    }
    tpl_fail(run, "the value is not in the %s", tpl_type_name(call->self));
}

const tpl_builtin tpl_sequence_methods[] = {
    {"count", sequence_count, "value /"},
    {"index", sequence_index, "value start? stop? /"},
    {0},
};

static tpl_value list_copy(tpl_run *run, const tpl_call *call)
{
    return tpl_to_list(run, call->self);
}

const tpl_builtin tpl_list_methods[] = {{"copy", list_copy, ""}, {0}};

static tpl_value is_integer(tpl_run *run, const tpl_call *call)
{
    (void)run;
    tpl_value number = call->self;
    return tpl_bool(number.kind != TPL_FLOAT || (isfinite(number.real) && number.real == trunc(number.real)));
}

const tpl_builtin tpl_integer_methods[] = {
    {"is_integer", is_integer, ""},
    {"as_integer_ratio"},
    {"bit_count"},
    {"bit_length"},
    {"conjugate"},
    {"from_bytes"},
    {"to_bytes"},
    {0},
};

const tpl_builtin tpl_float_methods[] = {
    {"is_integer", is_integer, ""}, {"as_integer_ratio"}, {"conjugate"}, {"fromhex"}, {"hex"}, {0},
};

static tpl_value cycler_next(tpl_run *run, const tpl_call *call)
{
    (void)run;
    tpl_value items = tpl_at(call->self, 0);
    size_t position = (size_t)tpl_at(call->self, 1).integer;
    call->self.object->items[1] = tpl_int((int64_t)((position + 1) % tpl_count(items)));
    return tpl_at(items, position);
}

static tpl_value cycler_reset(tpl_run *run, const tpl_call *call)
{
    (void)run;
    call->self.object->items[1] = tpl_int(0);
    return tpl_none();
}

const tpl_builtin tpl_cycler_methods[] = {{"next", cycler_next, ""}, {"reset", cycler_reset, ""}, {0}};
