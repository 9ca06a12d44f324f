#include "parsers/template/library/access.h"

#include "parsers/template/library/builtin.h"
#include "parsers/template/render/loop.h"
#include "parsers/template/render/macro.h"
#include "parsers/template/values/dict.h"
#include "parsers/template/values/iterate.h"
#include "parsers/template/values/number.h"
#include "parsers/template/values/text.h"

static const char *const list_changers[] = {"append", "clear",   "extend", "insert", "pop",
                                            "remove", "reverse", "sort",   NULL};
static const char *const dict_changers[] = {"clear", "pop", "popitem", "setdefault", "update", NULL};

bool tpl_is_changing_method(gb_bytes name)
{
    return gb_word_index(list_changers, name) >= 0 || gb_word_index(dict_changers, name) >= 0;
}

static const tpl_builtin *find_method(tpl_value value, gb_bytes name)
{
    const tpl_builtin *own = NULL;
    if (value.kind == TPL_MARKUP || value.kind == TPL_LIST)
        own = tpl_find_builtin(value.kind == TPL_LIST ? tpl_list_methods : tpl_markup_methods, name);
    if (own)
        return own;
    if (value.kind == TPL_DICT)
        return tpl_find_builtin(tpl_dict_methods, name);
    if (tpl_is_text(value))
        return tpl_find_builtin(tpl_text_methods, name);
    if (tpl_is_array(value) || value.kind == TPL_RANGE)
        return tpl_find_builtin(tpl_sequence_methods, name);
    if (tpl_is_number(value))
        return tpl_find_builtin(value.kind == TPL_FLOAT ? tpl_float_methods : tpl_integer_methods, name);
    return value.kind == TPL_CYCLER ? tpl_find_builtin(tpl_cycler_methods, name) : NULL;
}

/* An item of a value whose items have names. */
static tpl_value named_item(tpl_value value, const char *const *names, gb_bytes name)
{
    int position = gb_word_index(names, name);
    return position < 0 ? tpl_missing() : tpl_at(value, (size_t)position);
}

static tpl_value number_part(tpl_run *run, tpl_value number, gb_bytes name)
{
    bool is_float = number.kind == TPL_FLOAT;
    if (gb_bytes_is(name, "real") || (!is_float && gb_bytes_is(name, "numerator")))
        return tpl_apply_sign(run, TPL_ADD, number);
    if (gb_bytes_is(name, "imag"))
        return is_float ? tpl_float(0) : tpl_int(0);
    return !is_float && gb_bytes_is(name, "denominator") ? tpl_int(1) : tpl_missing();
}

static tpl_value property(tpl_run *run, tpl_value value, tpl_value name)
{
    gb_bytes text = tpl_bytes(name);
    switch (value.kind) {
    case TPL_DICT:
        return gb_word_index(dict_changers, text) >= 0 ? tpl_undefined(name) : tpl_missing();
    case TPL_NAMESPACE:
        /* Jinja2's sandbox hides what starts with an underscore. */
        return tpl_byte_at(text, 0) == '_' ? tpl_missing() : tpl_hold(run, tpl_dict_get(run, value, name));
    case TPL_LOOP:
        return tpl_loop_attribute(run, value, text);
    case TPL_MACRO:
        return tpl_macro_attribute(run, value, text);
    case TPL_GROUP:
        return named_item(value, TPL_NAMES("grouper", "list"), text);
    case TPL_RANGE:
        return named_item(value, TPL_NAMES("start", "stop", "step"), text);
    case TPL_JOINER:
        return named_item(value, TPL_NAMES("sep", "used"), text);
    case TPL_CYCLER:
        if (gb_bytes_is(text, "current"))
            return tpl_at(tpl_at(value, 0), (size_t)tpl_at(value, 1).integer);
        return named_item(value, TPL_NAMES("items", "pos"), text);
    default:
        return tpl_is_number(value) ? number_part(run, value, text) : tpl_missing();
    }
}

tpl_value tpl_own_attribute(tpl_run *run, tpl_value value, tpl_value name)
{
    tpl_require_defined(run, value);
    tpl_step(run);
    const tpl_builtin *method = find_method(value, tpl_bytes(name));
    return method ? tpl_new_function(run, method, value) : property(run, value, name);
}

static tpl_value own_item(tpl_run *run, tpl_value value, tpl_value key)
{
    if (value.kind == TPL_DICT)
        return tpl_is_hashable(run, key) ? tpl_dict_get(run, value, key) : tpl_missing();
    if (!tpl_is_small_int(key) || !(tpl_is_text(value) || tpl_is_array(value) || value.kind == TPL_RANGE))
        return tpl_missing();
    int64_t length = (int64_t)tpl_length(run, value);
    int64_t position = key.integer < 0 ? key.integer + length : key.integer;
    return position >= 0 && position < length ? tpl_nth(run, value, (size_t)position) : tpl_missing();
}

tpl_value tpl_get_attribute(tpl_run *run, tpl_value value, tpl_value name)
{
    tpl_value found = tpl_own_attribute(run, value, name);
    return found.kind != TPL_MISSING ? found : tpl_or(own_item(run, value, name), tpl_undefined(name));
}

tpl_value tpl_get_item(tpl_run *run, tpl_value value, tpl_value key)
{
    tpl_require_defined(run, value);
    tpl_value found = own_item(run, value, key);
    if (found.kind == TPL_MISSING && tpl_is_text(key))
        found = tpl_own_attribute(run, value, key);
    return tpl_or(found, tpl_undefined(key));
}

tpl_value tpl_read_path(tpl_run *run, tpl_value attribute)
{
    if (!tpl_is_text(attribute))
        return tpl_array(run, TPL_LIST, &attribute, tpl_is_given(attribute));
    tpl_value path = tpl_split(run, attribute, tpl_string(run, "."), -1, TPL_LEFT);
    for (size_t i = 0; i < tpl_count(path); i++) {
        tpl_value part = tpl_at(path, i);
        if (part.object->size > 0 && tpl_all(tpl_scan(run, part), tpl_is_decimal))
            path.object->items[i] = tpl_read_integer(run, part, 10);
    }
    return path;
}

tpl_value tpl_follow_path(tpl_run *run, tpl_value value, tpl_value path, tpl_value fallback)
{
    for (size_t i = 0; i < tpl_count(path); i++) {
        tpl_step(run);
        value = tpl_get_item(run, value, tpl_at(path, i));
        if (value.kind == TPL_UNDEFINED && tpl_is_given(fallback))
            value = fallback;
    }
    return value;
}

tpl_value tpl_without_case(tpl_run *run, tpl_value value)
{
    return tpl_is_text(value) ? tpl_change_case(run, value, TPL_LOWER) : value;
}
