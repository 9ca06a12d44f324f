#include "parsers/template/values/compare.h"

#include "parsers/template/values/dict.h"
#include "parsers/template/values/iterate.h"
#include "parsers/template/values/number.h"
#include "parsers/template/values/text.h"

bool tpl_is_true(tpl_run *run, tpl_value value)
{
    if (tpl_is_small_int(value))
        return value.integer != 0;
    if (value.kind == TPL_FLOAT)
        return value.real != 0;
    if (tpl_is_text(value))
        return value.object->size > 0;
    return tpl_is_sized(value) ? tpl_length(run, value) > 0 : tpl_is_given(value);
}

bool tpl_identical(tpl_value a, tpl_value b)
{
    if (a.kind != b.kind || a.kind == TPL_UNDEFINED)
        return false;
    return a.kind == TPL_NONE || (a.kind < TPL_UNDEFINED ? a.integer == b.integer : a.object == b.object);
}

bool tpl_same_item(tpl_run *run, tpl_value a, tpl_value b)
{
    tpl_spend(run, 1, TPL_SCAN_COST);
    return tpl_identical(a, b) || tpl_equal(run, a, b);
}

static bool are_like_arrays(tpl_value a, tpl_value b)
{
    return tpl_is_array(a) && tpl_is_array(b) && tpl_is_tuple(a) == tpl_is_tuple(b);
}

static bool is_set_like(tpl_value value)
{
    return value.kind == TPL_KEYS || value.kind == TPL_ITEMS;
}

static size_t common_prefix(tpl_run *run, tpl_value a, tpl_value b)
{
    size_t count = 0;
    tpl_descend(run);
    while (count < GB_MIN(tpl_count(a), tpl_count(b)) &&
           tpl_same_item(run, tpl_at(a, count), tpl_at(b, count)))
        count++;
    tpl_ascend(run);
    return count;
}

static bool has_entry(tpl_run *run, tpl_value dict, tpl_value key, tpl_value value)
{
    tpl_value found = tpl_dict_get(run, dict, key);
    return found.kind != TPL_MISSING && tpl_same_item(run, found, value);
}

static bool range_has(tpl_run *run, tpl_value range, int64_t number)
{
    uint64_t before = tpl_steps_between(tpl_at(range, 0).integer, number, tpl_at(range, 2).integer);
    return before < tpl_length(run, range) && tpl_nth(run, range, before).integer == number;
}

static bool contains(tpl_run *run, tpl_value container, tpl_value item)
{
    if (tpl_is_text(container))
        return tpl_find(run, tpl_bytes(container), tpl_bytes(tpl_need_text(run, item)), 0) != TPL_NOT_FOUND;
    if (container.kind == TPL_DICT || container.kind == TPL_KEYS)
        return tpl_dict_get(run, container, item).kind != TPL_MISSING;
    if (container.kind == TPL_ITEMS)
        return tpl_is_tuple(item) && tpl_count(item) == 2 &&
               has_entry(run, container, tpl_at(item, 0), tpl_at(item, 1));
    if (container.kind == TPL_RANGE && tpl_is_small_int(item))
        return range_has(run, container, item.integer);
    tpl_value iterator = tpl_iterate(run, container);
    size_t mark = tpl_mark(run);
    for (tpl_value candidate; tpl_next(run, iterator, &candidate); tpl_release(run, mark)) {
        if (tpl_same_item(run, candidate, item))
            return true;
    }
    return false;
}

/* Both are dicts, or both are views of keys or items. */
static bool is_subset(tpl_run *run, tpl_value part, tpl_value whole)
{
    bool holds = tpl_entry_count(part) <= tpl_entry_count(whole);
    tpl_descend(run);
    for (size_t i = 0; holds && i < tpl_entry_count(part); i++) {
        holds = part.kind == TPL_DICT ? has_entry(run, whole, tpl_key_at(part, i), tpl_value_at(part, i))
                                      : contains(run, whole, tpl_nth(run, part, i));
    }
    tpl_ascend(run);
    return holds;
}

static bool equal_ranges(tpl_run *run, tpl_value a, tpl_value b)
{
    size_t length = tpl_length(run, a);
    return length == tpl_length(run, b) && (length < 1 || tpl_at(a, 0).integer == tpl_at(b, 0).integer) &&
           (length < 2 || tpl_at(a, 2).integer == tpl_at(b, 2).integer);
}

static int order_of_texts(tpl_run *run, tpl_value a, tpl_value b)
{
    tpl_spend(run, GB_MIN(a.object->size, b.object->size), 1);
    return tpl_compare_bytes(tpl_bytes(a), tpl_bytes(b));
}

bool tpl_equal(tpl_run *run, tpl_value a, tpl_value b)
{
    int order;
    if (tpl_is_text(a) && tpl_is_text(b))
        return a.object->size == b.object->size && order_of_texts(run, a, b) == 0;
    if (tpl_is_number(a) && tpl_is_number(b))
        return tpl_order_numbers(run, a, b, &order) && order == 0;
    if (are_like_arrays(a, b))
        return tpl_count(a) == tpl_count(b) && common_prefix(run, a, b) == tpl_count(a);
    if ((a.kind == TPL_DICT && b.kind == TPL_DICT) || (is_set_like(a) && is_set_like(b)))
        return tpl_entry_count(a) == tpl_entry_count(b) && is_subset(run, a, b);
    if (a.kind != b.kind)
        return false;
    if (a.kind == TPL_RANGE)
        return equal_ranges(run, a, b);
    return a.kind == TPL_UNDEFINED || tpl_identical(a, b);
}

static bool order_fits(tpl_operator op, int order)
{
    if (order == 0)
        return op == TPL_LESS_EQUAL || op == TPL_GREATER_EQUAL;
    return (order < 0) == (op == TPL_LESS || op == TPL_LESS_EQUAL);
}

static bool is_ordered(tpl_run *run, tpl_operator op, tpl_value a, tpl_value b)
{
    int order;
    if (tpl_is_number(a) && tpl_is_number(b))
        return tpl_order_numbers(run, a, b, &order) && order_fits(op, order);
    if (tpl_is_text(a) && tpl_is_text(b))
        return order_fits(op, order_of_texts(run, a, b));
    if (is_set_like(a) && is_set_like(b)) {
        order = TPL_ORDER(tpl_entry_count(a), tpl_entry_count(b));
        return order_fits(op, order) && (order < 0 ? is_subset(run, a, b) : is_subset(run, b, a));
    }
    if (!are_like_arrays(a, b))
        tpl_wrong_operands(run, op, a, b);
    size_t same = common_prefix(run, a, b);
    if (same == tpl_count(a) || same == tpl_count(b))
        return order_fits(op, TPL_ORDER(tpl_count(a), tpl_count(b)));
    tpl_descend(run);
    bool holds = is_ordered(run, op, tpl_at(a, same), tpl_at(b, same));
    tpl_ascend(run);
    return holds;
}

bool tpl_compare(tpl_run *run, tpl_operator op, tpl_value a, tpl_value b)
{
    if (op == TPL_EQUAL || op == TPL_NOT_EQUAL)
        return tpl_equal(run, a, b) == (op == TPL_EQUAL);
    if (op == TPL_IN || op == TPL_NOT_IN)
        return contains(run, b, a) == (op == TPL_IN);
    return is_ordered(run, op, a, b);
}

typedef struct {
    tpl_run *run;
    tpl_value keys;
    tpl_operator precedes;
    size_t *positions;
    size_t *spare;
} sorter;

static void merge_sort(const sorter *sort, size_t start, size_t end)
{
    size_t middle = start + (end - start) / 2;
    if (middle == start)
        return;
    merge_sort(sort, start, middle);
    merge_sort(sort, middle, end);
    tpl_spend(sort->run, end - start, 2 * TPL_SCAN_COST);
    memcpy(sort->spare + start, sort->positions + start, (middle - start) * sizeof(size_t));
    for (size_t left = start, right = middle, to = start; left < middle; to++) {
        bool takes_right =
            right < end && is_ordered(sort->run, sort->precedes, tpl_at(sort->keys, sort->positions[right]),
                                      tpl_at(sort->keys, sort->spare[left]));
        sort->positions[to] = takes_right ? sort->positions[right++] : sort->spare[left++];
    }
}

tpl_value tpl_sort(tpl_run *run, tpl_value items, tpl_value keys, bool reverse)
{
    size_t count = tpl_count(items);
    size_t *positions = tpl_scratch(run, count, 2 * sizeof *positions);
    for (size_t i = 0; i < count; i++)
        positions[i] = i;
    merge_sort(&(sorter){run, keys, reverse ? TPL_GREATER : TPL_LESS, positions, positions + count}, 0,
               count);
    tpl_value sorted = tpl_new(run, TPL_LIST, count);
    for (size_t i = 0; i < count; i++)
        tpl_push(run, sorted, tpl_at(items, positions[i]));
    return sorted;
}

tpl_value tpl_sorted_entries(tpl_run *run, tpl_value dict)
{
    tpl_value pairs = tpl_to_list(run, tpl_as(TPL_ITEMS, dict));
    return tpl_sort(run, pairs, tpl_to_list(run, dict), false);
}
