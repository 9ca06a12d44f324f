#include "parsers/array/array.h"

uint64_t gb_array_span(const gb_array *array, unsigned axis)
{
    uint64_t count = !array->is_null;
    for (; axis < array->rank; axis++)
        count = gb_times(count, array->shape[axis]);
    return count;
}

uint64_t gb_array_weight(const gb_array *array, unsigned axis)
{
    uint64_t weight = gb_element_weight(&array->element);
    for (unsigned inner = array->rank; inner-- > axis;)
        weight = array->shape[inner] > 0 ? gb_times(weight, array->shape[inner]) : 1;
    return weight;
}

uint64_t gb_array_rows(const gb_array *array)
{
    return array->rank > 0 ? array->shape[0] : !array->is_null;
}

bool gb_array_fetch(gb_array *array, uint64_t first, uint64_t stop, gb_run *ret_run)
{
    if (array->element.size == 0)
        *ret_run = (gb_run){(const uint8_t *)"", 0, SIZE_MAX};
    else if (!array->fetch(array, first, ret_run))
        return false;
    ret_run->count = GB_MIN(ret_run->count, stop - first);
    return true;
}

bool gb_array_fetch_in_place(gb_array *array, uint64_t first, gb_run *ret_run)
{
    size_t size = array->element.size;
    *ret_run = (gb_run){(const uint8_t *)array->state + first * size, size, gb_array_span(array, 0) - first};
    return true;
}

bool gb_array_admit(const gb_array *array, uint64_t rows)
{
    gb_parse *parse = array->parse;
    const gb_where *where = GB_AT(.object = array->path);
    if (array->refusal)
        return gb_fail(parse, array->refusal, where, "%s", array->reason);
    uint64_t weight = gb_times(rows, gb_array_weight(array, 1));
    if (array->is_stored)
        weight -= GB_MIN(weight, gb_times(gb_array_span(array, 0), array->element.size));
    /* The check comes first only to name the array. */
    if (weight > parse->limits->max_expanded_bytes - parse->session->expanded_bytes ||
        gb_array_span(array, 0) == UINT64_MAX)
        return gb_fail(parse, GB_LIMIT_EXPANDED, where, NULL);
    return gb_charge_expanded(parse, weight);
}

bool gb_array_survey(gb_array *array)
{
    uint64_t stop = gb_array_span(array, 0);
    gb_run run;
    for (uint64_t at = 0; at < stop; at += run.count) {
        if (!gb_array_fetch(array, at, stop, &run))
            return false;
        gb_element_survey(&array->element, run);
    }
    return !array->parse->failed;
}

void gb_put_dtype(gb_tape *out, const gb_element *element)
{
    GB_AUTO(gb_buffer) spelling = {0};
    gb_element_spell(element, &spelling);
    gb_put_text(out, "dtype", gb_buffer_bytes(&spelling));
}

void gb_array_describe(const gb_array *array, gb_tape *out)
{
    gb_put_dtype(out, &array->element);
    if (array->is_null) {
        gb_put_null(out, "shape");
    } else {
        gb_put_list(out, "shape");
        for (unsigned axis = 0; axis < array->rank; axis++)
            gb_tape_uint(out, array->shape[axis]);
        gb_tape_end(out);
    }
    gb_put_string(out, "layout", array->layout);
    gb_put_bool(out, "readable", !array->refusal);
}
