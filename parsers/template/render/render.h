/* Renders a parsed template, and sends the text. */
#pragma once

#include <time.h>

#include "parsers/core/parse.h"
#include "parsers/template/syntax/tree.h"

typedef struct {
    tpl_dialect dialect;
    struct tm now;
    gb_value context;  /* a map */
    gb_value defaults; /* a map of what the context may override; or absent */
} tpl_setting;

/* On failure the fault is left in tree->fault, for the caller to report. */
GB_MUST_USE bool tpl_render(gb_parse *parse, tpl_tree *tree, const tpl_setting *setting);
