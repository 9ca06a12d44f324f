#include "parsers/template/values/value.h"

const char *const tpl_operator_names[] = {
    [TPL_ADD] = "+",
    [TPL_SUBTRACT] = "-",
    [TPL_MULTIPLY] = "*",
    [TPL_DIVIDE] = "/",
    [TPL_FLOOR_DIVIDE] = "//",
    [TPL_MODULO] = "%",
    [TPL_POWER] = "**",
    [TPL_EQUAL] = "==",
    [TPL_NOT_EQUAL] = "!=",
    [TPL_LESS] = "<",
    [TPL_LESS_EQUAL] = "<=",
    [TPL_GREATER] = ">",
    [TPL_GREATER_EQUAL] = ">=",
    [TPL_IN] = "in",
    [TPL_NOT_IN] = "not in",
};

const char *tpl_type_name(tpl_value value)
{
    static const char *const names[] = {
        [TPL_MISSING] = "missing",
        [TPL_NONE] = "NoneType",
        [TPL_BOOL] = "bool",
        [TPL_INT] = "int",
        [TPL_FLOAT] = "float",
        [TPL_UNDEFINED] = "Undefined",
        [TPL_BIG] = "int",
        [TPL_TEXT] = "str",
        [TPL_MARKUP] = "Markup",
        [TPL_LIST] = "list",
        [TPL_TUPLE] = "tuple",
        [TPL_GROUP] = "tuple",
        [TPL_DICT] = "dict",
        [TPL_KEYS] = "dict_keys",
        [TPL_VALUES] = "dict_values",
        [TPL_ITEMS] = "dict_items",
        [TPL_NAMESPACE] = "Namespace",
        [TPL_RANGE] = "range",
        [TPL_ITERATOR] = "generator",
        [TPL_LOOP] = "LoopContext",
        [TPL_MACRO] = "Macro",
        [TPL_FUNCTION] = "function",
        [TPL_CYCLER] = "Cycler",
        [TPL_JOINER] = "Joiner",
    };
    return names[value.kind];
}
