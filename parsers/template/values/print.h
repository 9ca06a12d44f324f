/* Values as text. Each tpl_add_* appends to the text `out`. */
#pragma once

#include "parsers/template/values/run.h"

/* As Python's str, repr and ascii. Where Python would print an address, these leave it out. */
void tpl_add_str(tpl_run *run, tpl_value out, tpl_value value);
void tpl_add_repr(tpl_run *run, tpl_value out, tpl_value value);
/* `conversion` is 's', 'r' or 'a'. The result is never markup. */
tpl_value tpl_convert(tpl_run *run, tpl_value value, char conversion);
/* As str, but markup stays markup. */
tpl_value tpl_to_text(tpl_run *run, tpl_value value);

/* As pprint.pformat. */
void tpl_add_pretty(tpl_run *run, tpl_value out, tpl_value value);

/* The arguments of json.dumps. */
typedef struct {
    tpl_value indent; /* text, or TPL_MISSING for one line */
    gb_bytes item_separator;
    gb_bytes key_separator;
    bool ensure_ascii;
    bool sort_keys;
} tpl_json_style;

void tpl_add_json(tpl_run *run, tpl_value out, tpl_value value, const tpl_json_style *style);
