/* The filters that go through a value's items at once. */
#include <math.h>

#include "parsers/template/library/access.h"
#include "parsers/template/library/builtin.h"
#include "parsers/template/values/compare.h"
#include "parsers/template/values/iterate.h"
#include "parsers/template/values/operators.h"
#include "parsers/template/values/text.h"

/* The `attribute` of each item, as a new list. */
static tpl_value keys_of(tpl_run *run, tpl_value items, tpl_value attribute, tpl_value fallback,
                         bool keeps_case)
{
    tpl_value path = tpl_read_path(run, attribute);
    tpl_value keys = tpl_new(run, TPL_LIST, tpl_count(items));
    for (size_t i = 0; i < tpl_count(items); i++) {
        tpl_value key = tpl_follow_path(run, tpl_at(items, i), path, fallback);
        tpl_push(run, keys, keeps_case ? key : tpl_without_case(run, key));
    }
    return keys;
}

static tpl_value attributes_of(tpl_run *run, tpl_value iterable, tpl_value attribute)
{
    tpl_value items = tpl_to_array(run, iterable);
    return tpl_is_given(attribute) ? keys_of(run, items, attribute, tpl_none(), true) : items;
}

static tpl_value filter_length(tpl_run *run, const tpl_call *call)
{
    return tpl_int((int64_t)tpl_length(run, call->self));
}

static tpl_value filter_list(tpl_run *run, const tpl_call *call)
{
    return tpl_to_list(run, call->self);
}

static tpl_value filter_end(tpl_run *run, const tpl_call *call)
{
    tpl_value items =
        call->variant == TPL_LEFT ? tpl_iterate(run, call->self) : tpl_iterate_back(run, call->self);
    tpl_value item;
    return tpl_next(run, items, &item) ? item : tpl_undefined(tpl_none());
}

static tpl_value filter_reverse(tpl_run *run, const tpl_call *call)
{
    if (tpl_is_text(call->self))
        return tpl_slice(run, call->self, tpl_none(), tpl_none(), tpl_int(-1));
    if (tpl_is_sized(call->self) && call->self.kind != TPL_LOOP)
        return tpl_iterate_back(run, call->self);
    tpl_value list = tpl_to_list(run, call->self);
    tpl_reverse_in_place(list);
    return list;
}

static tpl_value filter_join(tpl_run *run, const tpl_call *call)
{
    tpl_value items = attributes_of(run, call->self, call->at[1]);
    return tpl_concat(run, items, tpl_or(call->at[0], tpl_string(run, "")), run->autoescape);
}

/* What adding two floats lost. Python carries this along, since 3.12. */
static double rounding_error(double a, double b, double sum)
{
    return fabs(a) >= fabs(b) ? (a - sum) + b : (b - sum) + a;
}

static tpl_value filter_sum(tpl_run *run, const tpl_call *call)
{
    tpl_value items = attributes_of(run, call->self, call->at[0]);
    tpl_value total = tpl_or(call->at[1], tpl_int(0));
    double lost = 0;
    if (tpl_is_text(total))
        tpl_fail(run, "sum cannot add strings; use join");
    size_t mark = tpl_mark(run);
    for (size_t i = 0; i < tpl_count(items); i++) {
        tpl_value item = tpl_at(items, i);
        tpl_step(run);
        tpl_value sum = tpl_operate(run, TPL_ADD, total, item);
        if (total.kind == TPL_FLOAT && item.kind == TPL_FLOAT)
            lost += rounding_error(total.real, item.real, sum.real);
        total = tpl_release_but(run, mark, sum);
    }
    return lost != 0 && isfinite(lost) ? tpl_float(total.real + lost) : total;
}

static tpl_value filter_extreme(tpl_run *run, const tpl_call *call)
{
    tpl_value items = tpl_to_array(run, call->self);
    if (tpl_count(items) == 0)
        return tpl_undefined(tpl_none());
    tpl_value keys = keys_of(run, items, call->at[1], tpl_none(), tpl_is_true(run, call->at[0]));
    size_t best = 0;
    for (size_t i = 1; i < tpl_count(keys); i++) {
        if (tpl_compare(run, (tpl_operator)call->variant, tpl_at(keys, i), tpl_at(keys, best)))
            best = i;
    }
    return tpl_at(items, best);
}

/* Each key is a list, with a part for each attribute between commas. So items that have no order, such as
 * dicts, can be sorted as long as they are equal. */
static tpl_value filter_sort(tpl_run *run, const tpl_call *call)
{
    tpl_value items = tpl_to_array(run, call->self);
    tpl_value attribute = tpl_or(call->at[2], tpl_none());
    tpl_value attributes = tpl_is_text(attribute)
                               ? tpl_split(run, attribute, tpl_string(run, ","), -1, TPL_LEFT)
                               : tpl_array(run, TPL_LIST, &attribute, 1);
    tpl_value keys = tpl_new(run, TPL_LIST, tpl_count(items));
    while (tpl_count(keys) < tpl_count(items))
        tpl_push(run, keys, tpl_new(run, TPL_LIST, tpl_count(attributes)));
    for (size_t i = 0; i < tpl_count(attributes); i++) {
        tpl_value parts =
            keys_of(run, items, tpl_at(attributes, i), tpl_none(), tpl_is_true(run, call->at[1]));
        for (size_t j = 0; j < tpl_count(items); j++)
            tpl_push(run, tpl_at(keys, j), tpl_at(parts, j));
    }
    return tpl_sort(run, items, keys, tpl_is_true(run, call->at[0]));
}

static tpl_value filter_dictsort(tpl_run *run, const tpl_call *call)
{
    bool by_value = tpl_text_is(call->at[1], "value");
    if (!by_value && call->at[1].kind != TPL_MISSING && !tpl_text_is(call->at[1], "key"))
        tpl_fail(run, "dictsort sorts by key or by value");
    if (call->self.kind != TPL_DICT)
        tpl_wrong_type(run, "a dict", call->self);
    tpl_value pairs = tpl_to_list(run, tpl_as(TPL_ITEMS, call->self));
    tpl_value keys = keys_of(run, pairs, tpl_int(by_value), tpl_none(), tpl_is_true(run, call->at[0]));
    return tpl_sort(run, pairs, keys, tpl_is_true(run, call->at[2]));
}

static tpl_value filter_groupby(tpl_run *run, const tpl_call *call)
{
    tpl_value items = tpl_to_array(run, call->self);
    bool keeps_case = tpl_is_true(run, call->at[2]);
    items = tpl_sort(run, items, keys_of(run, items, call->at[0], call->at[1], keeps_case), false);
    tpl_value keys = keys_of(run, items, call->at[0], call->at[1], keeps_case);
    tpl_value names = keys_of(run, items, call->at[0], call->at[1], true);
    tpl_value groups = tpl_new(run, TPL_LIST, 0);
    for (size_t start = 0, end = 1; start < tpl_count(items); end++) {
        if (end < tpl_count(items) && tpl_same_item(run, tpl_at(keys, start), tpl_at(keys, end)))
            continue;
        tpl_value members = tpl_array(run, TPL_LIST, items.object->items + start, end - start);
        tpl_push(run, groups, tpl_as(TPL_GROUP, tpl_pair(run, tpl_at(names, start), members)));
        start = end;
    }
    return groups;
}

const tpl_builtin tpl_sequence_filters[] = {
    {"length", filter_length, ""},
    {"count", filter_length, ""},
    {"list", filter_list, ""},
    {"first", filter_end, "", TPL_LEFT},
    {"last", filter_end, "", TPL_RIGHT},
    {"reverse", filter_reverse, ""},
    {"join", filter_join, "d? attribute?"},
    {"sum", filter_sum, "attribute? start?"},
    {"min", filter_extreme, "case_sensitive? attribute?", TPL_LESS},
    {"max", filter_extreme, "case_sensitive? attribute?", TPL_GREATER},
    {"sort", filter_sort, "reverse? case_sensitive? attribute?"},
    {"dictsort", filter_dictsort, "case_sensitive? by? reverse?"},
    {"groupby", filter_groupby, "attribute default? case_sensitive?"},
    {"random"},
    {0},
};
