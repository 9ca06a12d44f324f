/* Python's two kinds of format string, and the laying out of one field that they share. */
#pragma once

#include "parsers/template/values/run.h"

typedef struct {
    gb_bytes fill;
    uint8_t align; /* one of <>^= */
    uint8_t sign;  /* '+' or ' ' to mark a number that is not negative */
    uint8_t grouping;
    uint8_t type; /* 0 if none was given */
    bool alternate;
    bool no_negative_zero;
    int64_t width;
    int64_t precision; /* -1 if none was given */
} tpl_layout;

/* Reads the digits at `*at`, as a width or a precision. Gives -1 if there are none. */
int64_t tpl_read_count(tpl_run *run, gb_bytes text, size_t *at);
/* The precision is the most characters to show. */
void tpl_lay_out_text(tpl_run *run, tpl_value out, tpl_value text, const tpl_layout *layout);
/* The precision is the fewest digits to show. */
void tpl_lay_out_integer(tpl_run *run, tpl_value out, tpl_value integer, const tpl_layout *layout);
void tpl_lay_out_float(tpl_run *run, tpl_value out, double real, const tpl_layout *layout);
tpl_value tpl_char_of_code(tpl_run *run, tpl_value code);

/* `format % values` */
tpl_value tpl_format_percent(tpl_run *run, tpl_value format, tpl_value values);
/* As str.format. `positional` is an array; `named` is a dict, or TPL_MISSING. */
tpl_value tpl_format_fields(tpl_run *run, tpl_value format, tpl_value positional, tpl_value named);
