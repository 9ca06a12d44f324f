#include "parsers/template/values/iterate.h"

#include "parsers/template/render/loop.h"
#include "parsers/template/values/number.h"
#include "parsers/template/values/text.h"

tpl_value tpl_new_iterator(tpl_run *run, tpl_iterator initial)
{
    tpl_value iterator = tpl_new_record(run, TPL_ITERATOR, sizeof initial, 1 + GB_COUNT(initial.state));
    *(tpl_iterator *)iterator.object->data = initial;
    return iterator;
}

int64_t tpl_need_range_bound(tpl_run *run, tpl_value value)
{
    if (value.kind == TPL_BIG)
        tpl_unsupported(run, "a range beyond 64 bits");
    return tpl_need_int(run, value);
}

tpl_value tpl_new_range(tpl_run *run, int64_t start, int64_t stop, int64_t step)
{
    if (tpl_steps_between(start, stop, step) > INT64_MAX)
        tpl_fail(run, "the range is too long");
    return tpl_array(run, TPL_RANGE, (tpl_value[]){tpl_int(start), tpl_int(stop), tpl_int(step)}, 3);
}

uint64_t tpl_steps_between(int64_t start, int64_t stop, int64_t step)
{
    if (step > 0)
        return start < stop ? ((uint64_t)stop - (uint64_t)start - 1) / (uint64_t)step + 1 : 0;
    return start > stop ? ((uint64_t)start - (uint64_t)stop - 1) / -(uint64_t)step + 1 : 0;
}

bool tpl_is_sized(tpl_value value)
{
    return tpl_is_iterable(value) && value.kind != TPL_ITERATOR;
}

bool tpl_is_iterable(tpl_value value)
{
    return tpl_is_text(value) || tpl_is_array(value) || tpl_is_view(value) || value.kind == TPL_DICT ||
           value.kind == TPL_RANGE || value.kind == TPL_UNDEFINED || value.kind == TPL_ITERATOR ||
           value.kind == TPL_LOOP;
}

size_t tpl_length(tpl_run *run, tpl_value value)
{
    if (tpl_is_array(value))
        return tpl_count(value);
    if (tpl_is_text(value))
        return tpl_text_length(run, value);
    if (value.kind == TPL_DICT || tpl_is_view(value))
        return tpl_entry_count(value);
    if (value.kind == TPL_RANGE)
        return tpl_steps_between(tpl_at(value, 0).integer, tpl_at(value, 1).integer,
                                 tpl_at(value, 2).integer);
    if (value.kind == TPL_LOOP)
        return tpl_loop_length(run, value);
    if (value.kind != TPL_UNDEFINED)
        tpl_wrong_type(run, "a value with a length", value);
    return 0;
}

tpl_value tpl_nth(tpl_run *run, tpl_value sized, size_t position)
{
    switch (sized.kind) {
    case TPL_TEXT:
    case TPL_MARKUP:
        return tpl_substring(run, sized, tpl_text_offset(run, sized, position),
                             tpl_text_offset(run, sized, position + 1));
    case TPL_RANGE:
        return tpl_int(
            (int64_t)((uint64_t)tpl_at(sized, 0).integer + position * (uint64_t)tpl_at(sized, 2).integer));
    case TPL_DICT:
    case TPL_KEYS:
        return tpl_key_at(sized, position);
    case TPL_VALUES:
        return tpl_value_at(sized, position);
    case TPL_ITEMS:
        return tpl_pair(run, tpl_key_at(sized, position), tpl_value_at(sized, position));
    default:
        return tpl_at(sized, position);
    }
}

static bool next_char(tpl_run *run, tpl_iterator *iterator, tpl_value *ret_item)
{
    gb_bytes text = tpl_bytes(iterator->source);
    size_t start = iterator->position;
    if (start == text.size)
        return false;
    tpl_next_char(text, &iterator->position);
    *ret_item = tpl_text(run, tpl_between(text, start, iterator->position));
    return true;
}

static bool previous_char(tpl_run *run, tpl_iterator *iterator, tpl_value *ret_item)
{
    size_t end = iterator->position;
    if (end == 0)
        return false;
    tpl_previous_char(tpl_bytes(iterator->source), &iterator->position);
    *ret_item = tpl_substring(run, iterator->source, iterator->position, end);
    return true;
}

static bool next_item(tpl_run *run, tpl_iterator *iterator, tpl_value *ret_item)
{
    if (iterator->position == tpl_length(run, iterator->source))
        return false;
    *ret_item = tpl_nth(run, iterator->source, iterator->position++);
    return true;
}

static bool previous_item(tpl_run *run, tpl_iterator *iterator, tpl_value *ret_item)
{
    if (iterator->position == 0)
        return false;
    *ret_item = tpl_nth(run, iterator->source, --iterator->position);
    return true;
}

tpl_value tpl_iterate(tpl_run *run, tpl_value iterable)
{
    if (iterable.kind == TPL_ITERATOR)
        return iterable;
    if (iterable.kind == TPL_LOOP)
        return tpl_iterate_loop(run, iterable);
    if (!tpl_is_iterable(iterable))
        tpl_wrong_type(run, "a value with items", iterable);
    return tpl_new_iterator(
        run, (tpl_iterator){iterable, .advance = tpl_is_text(iterable) ? next_char : next_item});
}

tpl_value tpl_iterate_back(tpl_run *run, tpl_value iterable)
{
    if (!tpl_is_sized(iterable) || iterable.kind == TPL_LOOP)
        tpl_wrong_type(run, "a value that can be reversed", iterable);
    if (tpl_is_text(iterable))
        return tpl_new_iterator(
            run, (tpl_iterator){iterable, .advance = previous_char, .position = iterable.object->size});
    return tpl_new_iterator(
        run, (tpl_iterator){iterable, .advance = previous_item, .position = tpl_length(run, iterable)});
}

bool tpl_next(tpl_run *run, tpl_value iterator, tpl_value *ret_item)
{
    tpl_iterator *state = iterator.object->data;
    if (state->has_ended)
        return false;
    if (state->is_running)
        tpl_fail(run, "a generator needs its own items");
    size_t mark = tpl_mark(run);
    tpl_descend(run);
    state->is_running = true;
    state->has_ended = !state->advance(run, state, ret_item);
    state->is_running = false;
    tpl_ascend(run);
    if (state->has_ended)
        return false;
    tpl_release_but(run, mark, *ret_item);
    return true;
}

tpl_value tpl_to_list(tpl_run *run, tpl_value iterable)
{
    if (tpl_is_array(iterable))
        return tpl_array(run, TPL_LIST, iterable.object->items, tpl_count(iterable));
    tpl_value iterator = tpl_iterate(run, iterable);
    tpl_value list = tpl_new(run, TPL_LIST, tpl_is_sized(iterable) ? tpl_length(run, iterable) : 4);
    size_t mark = tpl_mark(run);
    for (tpl_value item; tpl_next(run, iterator, &item); tpl_release(run, mark))
        tpl_push(run, list, item);
    return list;
}

tpl_value tpl_to_array(tpl_run *run, tpl_value iterable)
{
    return tpl_is_array(iterable) ? iterable : tpl_to_list(run, iterable);
}

tpl_value tpl_unpack(tpl_run *run, tpl_value iterable, size_t count)
{
    tpl_value items = tpl_to_array(run, iterable);
    if (tpl_count(items) != count)
        tpl_fail(run, "expected %zu values to unpack, not %zu", count, tpl_count(items));
    return items;
}

void tpl_reverse_in_place(tpl_value list)
{
    tpl_value *items = list.object->items;
    for (size_t low = 0, high = tpl_count(list); low + 1 < high; low++, high--) {
        tpl_value moved = items[low];
        items[low] = items[high - 1];
        items[high - 1] = moved;
    }
}
