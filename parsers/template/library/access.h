/* Attributes and subscripts. An attribute is only ever a row of a table here, or an entry of a dict. */
#pragma once

#include "parsers/template/values/run.h"

/* `value.name` tries the attribute and then the item, and `value[key]` the reverse. Both give an undefined
 * value if there is neither, and fail if `value` is itself undefined. */
tpl_value tpl_get_attribute(tpl_run *run, tpl_value value, tpl_value name);
tpl_value tpl_get_item(tpl_run *run, tpl_value value, tpl_value key);
/* The attribute alone, or TPL_MISSING. */
tpl_value tpl_own_attribute(tpl_run *run, tpl_value value, tpl_value name);
/* Whether a list or dict would be changed by a method of this name. Such a method is undefined. */
bool tpl_is_changing_method(gb_bytes name);

/* The keys in a filter's `attribute`, such as "author.names.0", as a list. None has none. */
tpl_value tpl_read_path(tpl_run *run, tpl_value attribute);
/* `fallback`, if it is given, stands in for each undefined value on the way. */
tpl_value tpl_follow_path(tpl_run *run, tpl_value value, tpl_value path, tpl_value fallback);
/* Text in lower case, for comparing without regard to case; anything else as it is. */
tpl_value tpl_without_case(tpl_run *run, tpl_value value);
