/* Prints values as Python's pprint does: dicts sorted, and what does not fit a line broken up. */
#include "parsers/template/values/compare.h"
#include "parsers/template/values/dict.h"
#include "parsers/template/values/iterate.h"
#include "parsers/template/values/print.h"
#include "parsers/template/values/text.h"

#define LINE_WIDTH 80

/* Where a value starts in its line, and how much must fit after it. */
typedef struct {
    int64_t indent;
    int64_t allowance;
} margins;

/* Keys that cannot be compared go by the names of their types. */
static tpl_value sorted_dict(tpl_run *run, tpl_value dict)
{
    tpl_value pairs = tpl_to_list(run, tpl_as(TPL_ITEMS, dict));
    tpl_value keys = tpl_new(run, TPL_LIST, tpl_count(pairs));
    for (size_t i = 0; i < tpl_count(pairs); i++) {
        tpl_value key = tpl_key_at(dict, i);
        const char *type = tpl_is_number(key) ? "int" : tpl_is_text(key) ? "str" : tpl_type_name(key);
        tpl_push(run, keys, tpl_pair(run, tpl_string(run, type), key));
    }
    tpl_value sorted = tpl_new(run, TPL_DICT, tpl_count(dict));
    tpl_dict_update(run, sorted, tpl_sort(run, pairs, keys, false));
    return sorted;
}

static bool is_container(tpl_value value)
{
    return value.kind == TPL_LIST || value.kind == TPL_TUPLE || value.kind == TPL_DICT;
}

static tpl_value with_sorted_dicts(tpl_run *run, tpl_value value)
{
    if (!is_container(value))
        return value;
    tpl_value copy =
        value.kind == TPL_DICT ? sorted_dict(run, value) : tpl_as(value.kind, tpl_to_list(run, value));
    tpl_descend(run);
    for (size_t i = 0; i < tpl_count(copy); i++)
        copy.object->items[i] = with_sorted_dicts(run, tpl_at(copy, i));
    tpl_ascend(run);
    return copy;
}

static int64_t repr_width(tpl_run *run, tpl_value value)
{
    size_t mark = tpl_mark(run);
    int64_t width = (int64_t)tpl_text_length(run, tpl_convert(run, value, 'r'));
    tpl_release(run, mark);
    return width;
}

static void start_line(tpl_run *run, tpl_value out, int64_t indent)
{
    tpl_add_string(run, out, "\n");
    tpl_add_repeated(run, out, GB_LITERAL(" "), indent);
}

/* Cuts a line after white space into pieces that fit. The last must also leave room for the allowance. */
static void cut_line(tpl_run *run, tpl_value pieces, tpl_value line, margins at)
{
    gb_bytes text = tpl_bytes(line);
    size_t start = 0;
    bool fits = repr_width(run, line) <= LINE_WIDTH - at.indent - at.allowance;
    for (size_t end = 0; !fits && end < text.size;) {
        size_t next = tpl_skip(text, tpl_skip(text, end, tpl_is_not_space), tpl_is_space);
        int64_t room = LINE_WIDTH - at.indent - (next == text.size ? at.allowance : 0);
        if (end > start && repr_width(run, tpl_substring(run, line, start, next)) > room) {
            tpl_push(run, pieces, tpl_substring(run, line, start, end));
            start = end;
        }
        end = next;
    }
    tpl_push(run, pieces, tpl_substring(run, line, start, text.size));
}

/* A string on its own gets parentheses around its pieces. */
static void add_long_text(tpl_run *run, tpl_value out, tpl_value text, margins at)
{
    bool is_alone = at.indent == 0;
    tpl_value lines = tpl_split_lines(run, text, true);
    tpl_value pieces = tpl_new(run, TPL_LIST, tpl_count(lines));
    for (size_t i = 0; i < tpl_count(lines); i++) {
        int64_t allowance = i + 1 == tpl_count(lines) ? at.allowance + is_alone : 0;
        cut_line(run, pieces, tpl_at(lines, i), (margins){at.indent + is_alone, allowance});
    }
    if (tpl_count(pieces) < 2) {
        tpl_add_repr(run, out, text);
        return;
    }
    tpl_add_string(run, out, is_alone ? "(" : "");
    for (size_t i = 0; i < tpl_count(pieces); i++) {
        if (i > 0)
            start_line(run, out, at.indent + is_alone);
        tpl_add_repr(run, out, tpl_at(pieces, i));
    }
    tpl_add_string(run, out, is_alone ? ")" : "");
}

static void add_value(tpl_run *run, tpl_value out, tpl_value value, margins at);

static void add_long_container(tpl_run *run, tpl_value out, tpl_value value, margins at)
{
    bool is_dict = value.kind == TPL_DICT;
    const char *closing = is_dict ? "}" : value.kind == TPL_LIST ? "]" : tpl_count(value) == 1 ? ",)" : ")";
    tpl_descend(run);
    tpl_add_string(run, out, is_dict ? "{" : value.kind == TPL_LIST ? "[" : "(");
    for (size_t i = 0; i < tpl_count(value); i++) {
        margins inner = {at.indent + 1, 1};
        if (i > 0) {
            tpl_add_string(run, out, ",");
            start_line(run, out, inner.indent);
        }
        if (is_dict) {
            inner.indent += repr_width(run, tpl_at(value, i)) + 2;
            tpl_add_repr(run, out, tpl_at(value, i++));
            tpl_add_string(run, out, ": ");
        }
        if (i + 1 == tpl_count(value))
            inner.allowance = at.allowance + (int64_t)strlen(closing);
        add_value(run, out, tpl_at(value, i), inner);
    }
    tpl_add_string(run, out, closing);
    tpl_ascend(run);
}

static void add_value(tpl_run *run, tpl_value out, tpl_value value, margins at)
{
    bool can_break = is_container(value) || value.kind == TPL_TEXT;
    if (!can_break || repr_width(run, value) <= LINE_WIDTH - at.indent - at.allowance)
        tpl_add_repr(run, out, value);
    else if (value.kind == TPL_TEXT)
        add_long_text(run, out, value, at);
    else
        add_long_container(run, out, value, at);
}

void tpl_add_pretty(tpl_run *run, tpl_value out, tpl_value value)
{
    add_value(run, out, with_sorted_dicts(run, value), (margins){0});
}
