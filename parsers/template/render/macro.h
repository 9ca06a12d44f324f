/* Macros, and the callers that call blocks pass to them. */
#pragma once

#include "parsers/template/render/execute.h"

/* The macro keeps the current frame, and sees later changes to it. */
tpl_value tpl_new_macro(tpl_run *run, const tpl_node *node);
tpl_value tpl_call_macro(tpl_run *run, tpl_value macro, tpl_arguments arguments);
/* TPL_MISSING if it has none of that name. */
tpl_value tpl_macro_attribute(tpl_run *run, tpl_value macro, gb_bytes name);
