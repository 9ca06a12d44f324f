/* Going through a value's items. Like Python's generators, an iterator works only when asked, and only once.
 */
#pragma once

#include "parsers/template/values/run.h"

typedef struct tpl_iterator tpl_iterator;
/* Returns false at the end. */
typedef bool (*tpl_advance_function)(tpl_run *run, tpl_iterator *iterator, tpl_value *ret_item);

/* What the fields hold is up to `advance`. */
struct tpl_iterator {
    tpl_value source;
    tpl_value state[3];
    tpl_advance_function advance;
    const void *context;
    size_t position;
    bool is_running;
    bool has_ended;
};

tpl_value tpl_new_iterator(tpl_run *run, tpl_iterator initial);
bool tpl_is_iterable(tpl_value value);
tpl_value tpl_iterate(tpl_run *run, tpl_value iterable);
/* As Python's reversed. */
tpl_value tpl_iterate_back(tpl_run *run, tpl_value iterable);
bool tpl_next(tpl_run *run, tpl_value iterator, tpl_value *ret_item);

/* Whether it knows its length before it is gone through. */
bool tpl_is_sized(tpl_value value);
size_t tpl_length(tpl_run *run, tpl_value value);
/* `position` is less than the length of a text, array, range, dict or view. */
tpl_value tpl_nth(tpl_run *run, tpl_value sized, size_t position);
/* A list of the items, which is new and so may be changed. */
tpl_value tpl_to_list(tpl_run *run, tpl_value iterable);
/* The same, but a list or tuple is not copied. */
tpl_value tpl_to_array(tpl_run *run, tpl_value iterable);
/* An array of exactly `count` items. */
tpl_value tpl_unpack(tpl_run *run, tpl_value iterable, size_t count);
void tpl_reverse_in_place(tpl_value list);

int64_t tpl_need_range_bound(tpl_run *run, tpl_value value);
tpl_value tpl_new_range(tpl_run *run, int64_t start, int64_t stop, int64_t step);
/* How many of start, start + step and so on lie before `stop`. */
uint64_t tpl_steps_between(int64_t start, int64_t stop, int64_t step);
