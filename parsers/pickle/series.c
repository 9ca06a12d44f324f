#include "parsers/pickle/series.h"

#include "parsers/text/text.h"

#define MAX_KEYS 8

/* Another key could replace a method, or name a type whose time zone is a path. */
static bool has_only(gb_py dict, const char *const *keys)
{
    if (!gb_py_is_plain_dict(dict) || dict.object->count > 2 * MAX_KEYS)
        return false;
    for (size_t i = 0; i < dict.object->count; i += 2) {
        gb_py key = dict.object->items[i];
        if (key.kind != GB_PY_TEXT || gb_word_index(keys, gb_py_bytes(key)) < 0)
            return false;
    }
    return true;
}

static bool is_part(gb_py value, gb_py_part part)
{
    return value.kind == GB_PY_NAMESPACE && value.object->part == part;
}

static gb_py only_item(gb_py list)
{
    return gb_py_is_plain_list(list) && list.object->count == 1 ? list.object->items[0] : (gb_py){0};
}

static bool is_array(gb_py value)
{
    return value.kind == GB_PY_NDARRAY && value.object->is_built;
}

static bool make_part(gb_pickle *machine, gb_py_part part, gb_py *ret_value)
{
    *ret_value = gb_py_new(gb_pickle_region(machine), GB_PY_NAMESPACE);
    ret_value->object->part = part;
    return true;
}

bool gb_series_make(gb_pickle *machine, const gb_py *arguments, size_t count, gb_py *ret_value)
{
    (void)arguments;
    return count == 0 && make_part(machine, GB_PART_SERIES, ret_value);
}

bool gb_series_make_manager(gb_pickle *machine, const gb_py *arguments, size_t count, gb_py *ret_value)
{
    (void)arguments;
    return count == 0 && make_part(machine, GB_PART_MANAGER, ret_value);
}

/* pandas writes _new_Index(class, keywords), and adds to that dict. The dict of a type's fields must not be
 * changed, but holds neither a number nor an array. */
bool gb_series_make_index(gb_pickle *machine, const gb_py *arguments, size_t count, gb_py *ret_value)
{
    static const char *const of_range[] = {"name", "start", "stop", "step", NULL};
    static const char *const of_array[] = {"name", "data", NULL};
    if (count == 2 && gb_py_may_be_class(arguments[0], "RangeIndex"))
        return has_only(arguments[1], of_range) && gb_py_get(arguments[1], "start").kind == GB_PY_INT &&
               make_part(machine, GB_PART_NUMBERS, ret_value);
    if (count != 2 || !gb_py_may_be_class(arguments[0], "Index") || !has_only(arguments[1], of_array))
        return false;
    gb_py data = gb_py_get(arguments[1], "data");
    if (!is_array(data))
        return false;
    bool are_numbers = data.object->array && strchr("biuf", data.object->array->dtype->spelling[1]);
    return make_part(machine, are_numbers ? GB_PART_NUMBERS : GB_PART_LABELS, ret_value);
}

/* A Series answers a label as an attribute, so labels that may be text must not lead to objects. */
static bool is_manager_state(gb_py state)
{
    static const char *const keys[] = {"0.14.1", "axes", "blocks", "values", "mgr_locs", NULL};
    const gb_py *items = gb_py_tuple(state, 4);
    gb_py layout = items && has_only(items[3], keys) ? gb_py_get(items[3], "0.14.1") : (gb_py){0};
    gb_py block = has_only(layout, keys) ? only_item(gb_py_get(layout, "blocks")) : (gb_py){0};
    if (!has_only(block, keys))
        return false;
    /* It is a slice, unless the Series is empty. */
    gb_py places = gb_py_get(block, "mgr_locs");
    if (places.kind != GB_PY_OTHER && !(is_array(places) && places.object->array))
        return false;
    gb_py index = only_item(gb_py_get(layout, "axes"));
    gb_py values = gb_py_get(block, "values");
    return is_array(values) &&
           (is_part(index, GB_PART_NUMBERS) || (is_part(index, GB_PART_LABELS) && values.object->array));
}

bool gb_series_takes_state(gb_py target, gb_py state)
{
    static const char *const keys[] = {"_mgr", "_typ", "_metadata", "attrs", "_flags", "_name", "name", NULL};
    if (is_part(target, GB_PART_MANAGER))
        return is_manager_state(state);
    return is_part(target, GB_PART_SERIES) && has_only(state, keys) &&
           is_part(gb_py_get(state, "_mgr"), GB_PART_MANAGER) && gb_py_is(gb_py_get(state, "_typ"), "series");
}
