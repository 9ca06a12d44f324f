/* What can be said of a template without rendering it. */
#pragma once

#include "parsers/template/template.h"

/* Reports each way in which the template could reach Python's internals under Jinja2, or load another
 * template. It works on the pieces of one that did not parse, too. No such rule can find every way. */
void tpl_apply_rule(const tpl_template *template);
/* Writes a gb_template_rule map for a tree that parsed. */
void tpl_write_result(const tpl_tree *tree, gb_tape *out);
