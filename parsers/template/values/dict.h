/* Dicts, which keep their entries in the order in which the keys first came. */
#pragma once

#include "parsers/template/values/run.h"

/* Whether Python could use the value as a key. */
bool tpl_is_hashable(tpl_run *run, tpl_value value);
/* TPL_MISSING if the key is not there. Fails on a key that is not hashable. */
tpl_value tpl_dict_get(tpl_run *run, tpl_value dict, tpl_value key);
/* The same for a text key. A dict that is TPL_MISSING has none. */
tpl_value tpl_dict_find(tpl_run *run, tpl_value dict, gb_bytes key);
/* Only for a namespace, or a dict that no template has seen yet. Returns whether the key is new. */
bool tpl_dict_set(tpl_run *run, tpl_value dict, tpl_value key, tpl_value value);
/* Sets the entries of a dict, or of an iterable of pairs. */
void tpl_dict_update(tpl_run *run, tpl_value dict, tpl_value source);
