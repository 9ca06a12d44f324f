/* Breaks a paragraph into lines, where Python's textwrap does. */
#pragma once

#include "parsers/template/values/run.h"

typedef struct {
    int64_t width;
    bool breaks_words; /* those that are longer than a line */
    bool breaks_at_hyphens;
} tpl_wrapping;

/* Gives a list of lines. */
tpl_value tpl_wrap(tpl_run *run, tpl_value paragraph, const tpl_wrapping *wrapping);
