/* Evaluates expressions, in the variables of run->frame. */
#pragma once

#include "parsers/template/library/builtin.h"
#include "parsers/template/syntax/tree.h"

/* Whether what the node prints is escaped. Jinja2 settles that as it compiles, where it can. */
static inline bool tpl_escapes(const tpl_run *run, const tpl_node *node)
{
    return node->escaping == TPL_ESCAPE_AS_SET ? run->autoescape : node->escaping == TPL_ESCAPE_ALWAYS;
}

tpl_value tpl_evaluate(tpl_run *run, const tpl_node *node);
bool tpl_holds(tpl_run *run, const tpl_node *test);
/* A call with `caller` as one more keyword, unless that is TPL_MISSING. */
tpl_value tpl_evaluate_call(tpl_run *run, const tpl_node *node, tpl_value caller);
/* The variable that lies `hops` frames out. */
tpl_value *tpl_slot(const tpl_run *run, const tpl_binding *binding, uint32_t hops);
