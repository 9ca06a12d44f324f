/* Jinja's built-in tests. */
#include "parsers/template/library/builtin.h"
#include "parsers/template/values/compare.h"
#include "parsers/template/values/dict.h"
#include "parsers/template/values/iterate.h"
#include "parsers/template/values/operators.h"
#include "parsers/template/values/print.h"
#include "parsers/template/values/text.h"

#define KIND(name) (1 << TPL_##name)
#define TEXTS (KIND(TEXT) | KIND(MARKUP))
#define INTEGERS (KIND(INT) | KIND(BIG))
#define SEQUENCES \
    (TEXTS | KIND(LIST) | KIND(TUPLE) | KIND(GROUP) | KIND(DICT) | KIND(RANGE) | KIND(UNDEFINED))

static tpl_value test_kind(tpl_run *run, const tpl_call *call)
{
    (void)run;
    return tpl_bool(call->variant & (1 << call->self.kind));
}

static tpl_value test_bool(tpl_run *run, const tpl_call *call)
{
    (void)run;
    return tpl_bool(tpl_identical(call->self, tpl_bool(call->variant)));
}

static tpl_value test_iterable(tpl_run *run, const tpl_call *call)
{
    (void)run;
    return tpl_bool(tpl_is_iterable(call->self));
}

static tpl_value test_callable(tpl_run *run, const tpl_call *call)
{
    (void)run;
    return tpl_bool(tpl_is_callable(call->self));
}

static tpl_value test_sameas(tpl_run *run, const tpl_call *call)
{
    (void)run;
    return tpl_bool(tpl_identical(call->self, call->at[0]));
}

static tpl_value test_remainder(tpl_run *run, const tpl_call *call)
{
    tpl_value remainder = tpl_operate(run, TPL_MODULO, call->self, tpl_or(call->at[0], tpl_int(2)));
    return tpl_bool(tpl_equal(run, remainder, tpl_int(call->variant)));
}

static tpl_value test_casing(tpl_run *run, const tpl_call *call)
{
    return tpl_bool(tpl_has_casing(run, tpl_to_text(run, call->self), (tpl_casing)call->variant));
}

static tpl_value test_comparison(tpl_run *run, const tpl_call *call)
{
    return tpl_bool(tpl_compare(run, (tpl_operator)call->variant, call->self, call->at[0]));
}

/* The variant says whether it asks for a filter. */
static tpl_value test_exists(tpl_run *run, const tpl_call *call)
{
    if (!tpl_is_hashable(run, call->self))
        tpl_wrong_type(run, "a name", call->self);
    return tpl_bool(tpl_is_text(call->self) &&
                    (call->variant ? tpl_find_filter : tpl_find_test)(tpl_bytes(call->self)));
}

const tpl_builtin tpl_tests[] = {
    {"defined", test_kind, "", ~KIND(UNDEFINED)},
    {"undefined", test_kind, "", KIND(UNDEFINED)},
    {"none", test_kind, "", KIND(NONE)},
    {"string", test_kind, "", TEXTS},
    {"mapping", test_kind, "", KIND(DICT)},
    {"boolean", test_kind, "", KIND(BOOL)},
    {"integer", test_kind, "", INTEGERS},
    {"float", test_kind, "", KIND(FLOAT)},
    {"number", test_kind, "", INTEGERS | KIND(BOOL) | KIND(FLOAT)},
    {"sequence", test_kind, "", SEQUENCES},
    {"escaped", test_kind, "", KIND(MARKUP)},
    {"true", test_bool, "", true},
    {"false", test_bool, "", false},
    {"iterable", test_iterable, ""},
    {"callable", test_callable, ""},
    {"sameas", test_sameas, "other"},
    {"odd", test_remainder, "", 1},
    {"even", test_remainder, "", 0},
    {"divisibleby", test_remainder, "num", 0},
    {"lower", test_casing, "", TPL_LOWER},
    {"upper", test_casing, "", TPL_UPPER},
    {"filter", test_exists, "", true},
    {"test", test_exists, "", false},
    {"in", test_comparison, "seq", TPL_IN},
    {"==", test_comparison, "other /", TPL_EQUAL},
    {"eq", test_comparison, "other /", TPL_EQUAL},
    {"equalto", test_comparison, "other /", TPL_EQUAL},
    {"!=", test_comparison, "other /", TPL_NOT_EQUAL},
    {"ne", test_comparison, "other /", TPL_NOT_EQUAL},
    {">", test_comparison, "other /", TPL_GREATER},
    {"gt", test_comparison, "other /", TPL_GREATER},
    {"greaterthan", test_comparison, "other /", TPL_GREATER},
    {">=", test_comparison, "other /", TPL_GREATER_EQUAL},
    {"ge", test_comparison, "other /", TPL_GREATER_EQUAL},
    {"<", test_comparison, "other /", TPL_LESS},
    {"lt", test_comparison, "other /", TPL_LESS},
    {"lessthan", test_comparison, "other /", TPL_LESS},
    {"<=", test_comparison, "other /", TPL_LESS_EQUAL},
    {"le", test_comparison, "other /", TPL_LESS_EQUAL},
    {0},
};
