/* One template, wherever it came from: its syntax tree, and the findings that point into it. */
#pragma once

#include "parsers/core/parse.h"
#include "parsers/template/syntax/tree.h"

typedef struct {
    gb_parse *parse;
    gb_bytes object; /* its place in a document; empty for a file */
    tpl_tree tree;
} tpl_template;

void tpl_template_clear(tpl_template *template);
/* Parses valid UTF-8 and reports what the static rule finds. Returns false if it did not parse: that fault is
 * in the tree, and is not yet reported. */
GB_MUST_USE bool tpl_template_check(tpl_template *template, gb_bytes source, tpl_dialect dialect);
/* Reports the fault in the tree as the one that stops the parse, and returns false. */
bool tpl_template_fail(const tpl_template *template);
gb_where tpl_template_place(const tpl_template *template, size_t offset);

/* Does the parse's action, a scan or a render, and writes its result. `dialect` holds unless an option names
 * another. `context` is a map, and so is `defaults` unless it is absent; a scan needs neither. */
GB_MUST_USE bool tpl_template_run(tpl_template *template, gb_bytes source, tpl_dialect dialect,
                                  gb_value context, gb_value defaults);
/* The context that came with the task, as a map. */
GB_MUST_USE bool tpl_read_context(gb_parse *parse, gb_tape *out);
