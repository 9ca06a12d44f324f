/* The `for` tag and its `loop` variable. */
#pragma once

#include "parsers/template/render/execute.h"

/* What `loop(items)` does in a recursive loop. */
extern const tpl_builtin tpl_loop_recursion;

tpl_flow tpl_execute_for(tpl_run *run, const tpl_node *node);
/* TPL_MISSING if it has none of that name. */
tpl_value tpl_loop_attribute(tpl_run *run, tpl_value loop, gb_bytes name);
/* Takes the items that are left, each paired with the loop. */
tpl_value tpl_iterate_loop(tpl_run *run, tpl_value loop);
size_t tpl_loop_length(tpl_run *run, tpl_value loop);
