#include "parsers/template/values/operators.h"

#include "parsers/template/values/iterate.h"
#include "parsers/template/values/layout.h"
#include "parsers/template/values/number.h"
#include "parsers/template/values/text.h"

static tpl_kind array_kind(tpl_value array)
{
    return tpl_is_tuple(array) ? TPL_TUPLE : TPL_LIST;
}

static tpl_value add_texts(tpl_run *run, tpl_value a, tpl_value b)
{
    a = tpl_fit(run, b, a);
    b = tpl_fit(run, a, b);
    tpl_value sum = tpl_new_text_for(run, a.object->size + b.object->size);
    tpl_add(run, sum, tpl_bytes(a));
    tpl_add(run, sum, tpl_bytes(b));
    return tpl_as(a.kind, sum);
}

static tpl_value add_arrays(tpl_run *run, tpl_value a, tpl_value b)
{
    tpl_value sum = tpl_new(run, array_kind(a), tpl_count(a) + tpl_count(b));
    tpl_extend(run, sum, a.object->items, tpl_count(a));
    tpl_extend(run, sum, b.object->items, tpl_count(b));
    return sum;
}

static tpl_value repeat(tpl_run *run, tpl_value sequence, int64_t count)
{
    if (tpl_is_text(sequence)) {
        tpl_value text = tpl_new_text(run);
        tpl_add_repeated(run, text, tpl_bytes(sequence), count);
        return tpl_as(sequence.kind, text);
    }
    size_t size;
    if (__builtin_mul_overflow(GB_MAX(count, 0), tpl_count(sequence), &size))
        tpl_exceed(run, GB_LIMIT_MEMORY);
    tpl_value array = tpl_new(run, array_kind(sequence), size);
    while (tpl_count(array) < size)
        tpl_extend(run, array, sequence.object->items, tpl_count(sequence));
    return array;
}

static bool can_repeat(tpl_value sequence, tpl_value count)
{
    return (tpl_is_text(sequence) || tpl_is_array(sequence)) && tpl_is_integer(count);
}

tpl_value tpl_operate(tpl_run *run, tpl_operator op, tpl_value a, tpl_value b)
{
    if (tpl_is_number(a) && tpl_is_number(b))
        return tpl_calculate(run, op, a, b);
    if (op == TPL_ADD && tpl_is_text(a) && tpl_is_text(b))
        return add_texts(run, a, b);
    if (op == TPL_ADD && tpl_is_array(a) && tpl_is_array(b) && array_kind(a) == array_kind(b))
        return add_arrays(run, a, b);
    if (op == TPL_MULTIPLY && can_repeat(a, b))
        return repeat(run, a, tpl_need_int(run, b));
    if (op == TPL_MULTIPLY && can_repeat(b, a))
        return repeat(run, b, tpl_need_int(run, a));
    if (op == TPL_MODULO && tpl_is_text(a))
        return tpl_format_percent(run, a, b);
    if (op == TPL_SUBTRACT &&
        (a.kind == TPL_KEYS || a.kind == TPL_ITEMS || b.kind == TPL_KEYS || b.kind == TPL_ITEMS))
        tpl_unsupported(run, "the set that subtracting with a dict's keys or items gives");
    tpl_wrong_operands(run, op, a, b);
}

static int64_t clamped(tpl_run *run, tpl_value integer)
{
    if (integer.kind == TPL_BIG)
        return tpl_is_negative(integer) ? -INT64_MAX : INT64_MAX;
    return GB_MAX(tpl_need_int(run, integer), -INT64_MAX);
}

int64_t tpl_slice_bound(tpl_run *run, tpl_value bound, size_t length, int64_t if_missing)
{
    if (!tpl_is_given(bound))
        return if_missing;
    int64_t position = clamped(run, bound);
    return position < 0 ? GB_MAX(position + (int64_t)length, 0) : position;
}

/* A slice that goes backwards runs from the last item to one before the first. */
static int64_t end_of_slice(tpl_run *run, tpl_value bound, int64_t length, int64_t step, bool is_start)
{
    int64_t lowest = step < 0 ? -1 : 0;
    int64_t highest = length + lowest;
    if (!tpl_is_given(bound))
        return is_start == (step < 0) ? highest : lowest;
    int64_t position = clamped(run, bound);
    return position < 0 ? GB_MAX(position + length, lowest) : GB_MIN(position, highest);
}

static tpl_value slice_text(tpl_run *run, tpl_value text, int64_t first, size_t count, int64_t step)
{
    size_t at = count > 0 ? tpl_text_offset(run, text, (size_t)first) : 0;
    if (step == 1 || count == 0)
        return tpl_substring(run, text, at,
                             count > 0 ? tpl_text_offset(run, text, (size_t)first + count) : 0);
    gb_bytes bytes = tpl_scan(run, text);
    tpl_value out = tpl_new_text(run);
    for (;;) {
        size_t end = at;
        tpl_add_char(run, out, tpl_next_char(bytes, &end));
        if (--count == 0)
            return tpl_as(text.kind, out);
        for (int64_t moved = 0; moved < step; moved++)
            tpl_next_char(bytes, &at);
        for (int64_t moved = 0; moved > step; moved--)
            tpl_previous_char(bytes, &at);
    }
}

static int64_t along_range(tpl_run *run, tpl_value range, int64_t origin, int64_t position)
{
    tpl_value distance = tpl_calculate(run, TPL_MULTIPLY, tpl_at(range, 2), tpl_int(position));
    return tpl_need_range_bound(run, tpl_calculate(run, TPL_ADD, tpl_int(origin), distance));
}

tpl_value tpl_slice(tpl_run *run, tpl_value sequence, tpl_value start, tpl_value stop, tpl_value step)
{
    if (!tpl_is_text(sequence) && !tpl_is_array(sequence) && sequence.kind != TPL_RANGE)
        tpl_wrong_type(run, "a value that can be sliced", sequence);
    int64_t stride = tpl_is_given(step) ? clamped(run, step) : 1;
    if (stride == 0)
        tpl_fail(run, "a slice's step cannot be zero");
    int64_t length = (int64_t)tpl_length(run, sequence);
    int64_t first = end_of_slice(run, start, length, stride, true);
    int64_t end = end_of_slice(run, stop, length, stride, false);
    size_t count = tpl_steps_between(first, end, stride);
    if (tpl_is_text(sequence))
        return slice_text(run, sequence, first, count, stride);
    if (sequence.kind == TPL_RANGE) {
        int64_t origin = tpl_at(sequence, 0).integer;
        return tpl_new_range(run, along_range(run, sequence, origin, first),
                             along_range(run, sequence, origin, end), along_range(run, sequence, 0, stride));
    }
    tpl_value array = tpl_new(run, array_kind(sequence), count);
    for (size_t i = 0; i < count; i++)
        tpl_push(run, array, tpl_at(sequence, (size_t)(first + (int64_t)i * stride)));
    return array;
}
