/* Operations on text that several filters and methods share. Given markup, those that make text make markup.
 */
#pragma once

#include "parsers/template/values/run.h"
#include "parsers/template/values/unicode.h"

#define TPL_NOT_FOUND SIZE_MAX

/* Fails unless the value is text. */
tpl_value tpl_need_text(tpl_run *run, tpl_value value);
/* In characters. */
size_t tpl_text_length(tpl_run *run, tpl_value text);
/* The offset of the character at `position`, or the text's size. */
size_t tpl_text_offset(tpl_run *run, tpl_value text, size_t position);
/* Of the same kind as `text`. The bounds are offsets. */
tpl_value tpl_substring(tpl_run *run, tpl_value text, size_t start, size_t end);
/* An offset, or TPL_NOT_FOUND. */
size_t tpl_find(tpl_run *run, gb_bytes text, gb_bytes part, size_t from);
size_t tpl_find_last(tpl_run *run, gb_bytes text, gb_bytes part);
/* How many times `part` occurs, without overlap. */
size_t tpl_occurrences(tpl_run *run, gb_bytes text, gb_bytes part);

typedef enum {
    TPL_LOWER,
    TPL_UPPER,
    TPL_CASEFOLD,
    TPL_CAPITALIZE,
    TPL_TITLE,
    TPL_SWAPCASE,
} tpl_casing;

tpl_value tpl_change_case(tpl_run *run, tpl_value text, tpl_casing casing);
/* As islower, isupper or istitle. */
bool tpl_has_casing(tpl_run *run, tpl_value text, tpl_casing casing);

typedef enum {
    TPL_LEFT = 1,
    TPL_RIGHT = 2,
    TPL_BOTH = TPL_LEFT | TPL_RIGHT,
} tpl_sides;

/* With no `chars`, it strips white space. */
tpl_value tpl_strip(tpl_run *run, tpl_value text, tpl_value chars, tpl_sides sides);
/* Adds `fill` on those sides, as str.center does for both. */
tpl_value tpl_pad(tpl_run *run, tpl_value text, int64_t width, gb_bytes fill, tpl_sides sides);
/* A negative `count` has no bound, here and in tpl_split. */
tpl_value tpl_replace(tpl_run *run, tpl_value text, tpl_value old, tpl_value replacement, int64_t count);
/* With no `separator`, it splits at runs of white space. */
tpl_value tpl_split(tpl_run *run, tpl_value text, tpl_value separator, int64_t count, tpl_sides from);
tpl_value tpl_split_lines(tpl_run *run, tpl_value text, bool keep_ends);
/* As str.join: the items must be text, unless the separator is markup, which escapes them. */
tpl_value tpl_join(tpl_run *run, tpl_value separator, tpl_value iterable);
/* Joins any values as text. With `keeps_markup`, any markup among them makes the whole markup. */
tpl_value tpl_concat(tpl_run *run, tpl_value array, tpl_value separator, bool keeps_markup);

void tpl_add_escaped(tpl_run *run, tpl_value out, tpl_value value);
/* Markup, which is the value itself if it is markup already. */
tpl_value tpl_escape(tpl_run *run, tpl_value value);
/* `value` escaped if `text` is markup; otherwise as it is. */
tpl_value tpl_fit(tpl_run *run, tpl_value text, tpl_value value);
/* `width` itself if it is text, and otherwise that many spaces. */
tpl_value tpl_indentation(tpl_run *run, tpl_value width);
