/* Truth, equality, order and membership. */
#pragma once

#include "parsers/template/values/run.h"

/* TPL_MISSING is false, so a flag that was left out needs no check of its own. */
bool tpl_is_true(tpl_run *run, tpl_value value);
/* As Python's `is`, where that does not depend on how Python shares its objects. */
bool tpl_identical(tpl_value a, tpl_value b);
bool tpl_equal(tpl_run *run, tpl_value a, tpl_value b);
/* Identical or equal, as containers compare their items. */
bool tpl_same_item(tpl_run *run, tpl_value a, tpl_value b);
/* `op` is from TPL_EQUAL on. */
bool tpl_compare(tpl_run *run, tpl_operator op, tpl_value a, tpl_value b);
/* A new list of `items` in the order of their `keys`. Equal ones stay as they were, also in reverse. */
tpl_value tpl_sort(tpl_run *run, tpl_value items, tpl_value keys, bool reverse);
/* A dict's pairs in the order of their keys. */
tpl_value tpl_sorted_entries(tpl_run *run, tpl_value dict);
