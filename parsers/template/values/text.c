#include "parsers/template/values/text.h"

#include "parsers/template/values/iterate.h"
#include "parsers/template/values/number.h"
#include "parsers/template/values/print.h"

enum {
    CAPITAL_SIGMA = 0x3A3,
    FINAL_SIGMA = 0x3C2
};

/* Counting and searching go through many bytes at a time. */
#define SWEEP_COST (TPL_SCAN_COST / 8)

tpl_value tpl_need_text(tpl_run *run, tpl_value value)
{
    if (!tpl_is_text(value))
        tpl_wrong_type(run, "a string", value);
    return value;
}

size_t tpl_text_length(tpl_run *run, tpl_value text)
{
    if (text.object->length == 0) {
        tpl_spend(run, text.object->size, SWEEP_COST);
        text.object->length = tpl_char_count(tpl_bytes(text));
    }
    return text.object->length;
}

size_t tpl_text_offset(tpl_run *run, tpl_value text, size_t position)
{
    size_t length = tpl_text_length(run, text);
    if (position >= length)
        return text.object->size;
    if (length == text.object->size)
        return position;
    size_t offset = tpl_char_offset(tpl_bytes(text), position);
    tpl_spend(run, offset, SWEEP_COST);
    return offset;
}

tpl_value tpl_substring(tpl_run *run, tpl_value text, size_t start, size_t end)
{
    if (start == 0 && end == text.object->size)
        return text;
    return tpl_as(text.kind, tpl_text(run, tpl_between(tpl_bytes(text), start, end)));
}

size_t tpl_find(tpl_run *run, gb_bytes text, gb_bytes part, size_t from)
{
    gb_bytes rest = tpl_from(text, from);
    if (part.size > rest.size)
        return TPL_NOT_FOUND;
    const uint8_t *found = part.size > 0 ? memmem(rest.data, rest.size, part.data, part.size) : rest.data;
    tpl_spend(run, part.size + 1, TPL_SCAN_COST);
    tpl_spend(run, found ? (size_t)(found - rest.data) : rest.size, 2 * SWEEP_COST);
    return found ? (size_t)(found - text.data) : TPL_NOT_FOUND;
}

size_t tpl_find_last(tpl_run *run, gb_bytes text, gb_bytes part)
{
    if (part.size == 0)
        return text.size;
    for (size_t end = text.size; end >= part.size; end--) {
        const uint8_t *start = text.data + end - part.size;
        bool may_match = start[0] == part.data[0];
        tpl_spend(run, may_match ? TPL_SCAN_COST + part.size : 2 * SWEEP_COST, 1);
        if (may_match && memcmp(start, part.data, part.size) == 0)
            return end - part.size;
    }
    return TPL_NOT_FOUND;
}

size_t tpl_occurrences(tpl_run *run, gb_bytes text, gb_bytes part)
{
    if (part.size == 0) {
        tpl_spend(run, text.size, SWEEP_COST);
        return tpl_char_count(text) + 1;
    }
    size_t count = 0;
    for (size_t at = 0; (at = tpl_find(run, text, part, at)) != TPL_NOT_FOUND; at += part.size)
        count++;
    return count;
}

/* The sigma between `start` and `end` is the last letter of a word, and not its only one. */
static bool ends_word(gb_bytes text, size_t start, size_t end)
{
    size_t before = tpl_skip_back(text, start, tpl_is_case_ignorable);
    size_t after = tpl_skip(text, end, tpl_is_case_ignorable);
    return before > 0 && tpl_is_cased(tpl_previous_char(text, &before)) &&
           !(after < text.size && tpl_is_cased(tpl_next_char(text, &after)));
}

static tpl_case case_for(tpl_casing casing, uint32_t c, bool is_first, uint32_t previous)
{
    switch (casing) {
    case TPL_UPPER:
        return TPL_TO_UPPER;
    case TPL_CASEFOLD:
        return TPL_TO_FOLDED;
    case TPL_CAPITALIZE:
        return is_first ? TPL_TO_TITLE : TPL_TO_LOWER;
    case TPL_TITLE:
        return tpl_is_cased(previous) ? TPL_TO_LOWER : TPL_TO_TITLE;
    case TPL_SWAPCASE:
        return tpl_is_upper(c) ? TPL_TO_LOWER : tpl_is_lower(c) ? TPL_TO_UPPER : TPL_TO_SAME;
    default:
        return TPL_TO_LOWER;
    }
}

tpl_value tpl_change_case(tpl_run *run, tpl_value text, tpl_casing casing)
{
    gb_bytes bytes = tpl_scan(run, text);
    tpl_value out = tpl_new_text(run);
    uint32_t previous = 0;
    for (size_t at = 0; at < bytes.size;) {
        size_t start = at;
        uint32_t c = tpl_next_char(bytes, &at);
        tpl_case to = case_for(casing, c, start == 0, previous);
        uint32_t mapped[TPL_MAX_CASE_CHARS];
        size_t count = tpl_map_case(c, to, mapped);
        if (c == CAPITAL_SIGMA && to == TPL_TO_LOWER && ends_word(bytes, start, at))
            mapped[0] = FINAL_SIGMA;
        for (size_t i = 0; i < count; i++)
            tpl_add_char(run, out, mapped[i]);
        previous = c;
    }
    return tpl_as(text.kind, out);
}

bool tpl_has_casing(tpl_run *run, tpl_value text, tpl_casing casing)
{
    gb_bytes bytes = tpl_scan(run, text);
    bool any = false;
    bool follows_cased = false;
    for (size_t at = 0; at < bytes.size;) {
        uint32_t c = tpl_next_char(bytes, &at);
        bool wants_lower = casing == TPL_LOWER || (casing == TPL_TITLE && follows_cased);
        follows_cased = tpl_is_cased(c);
        any |= follows_cased;
        if (follows_cased && (tpl_is_lower(c) != wants_lower || (casing == TPL_UPPER && tpl_is_title(c))))
            return false;
    }
    return any;
}

static bool is_stripped(tpl_run *run, tpl_value chars, uint32_t c, gb_bytes encoded)
{
    tpl_spend(run, 1, TPL_SCAN_COST);
    return tpl_is_given(chars) ? tpl_find(run, tpl_bytes(chars), encoded, 0) != TPL_NOT_FOUND
                               : tpl_is_space(c);
}

tpl_value tpl_strip(tpl_run *run, tpl_value text, tpl_value chars, tpl_sides sides)
{
    gb_bytes bytes = tpl_bytes(text);
    size_t start = 0;
    size_t end = bytes.size;
    if (tpl_is_given(chars))
        tpl_need_text(run, chars);
    for (size_t next = start; (sides & TPL_LEFT) && start < end; start = next) {
        uint32_t c = tpl_next_char(bytes, &next);
        if (!is_stripped(run, chars, c, tpl_between(bytes, start, next)))
            break;
    }
    for (size_t next = end; (sides & TPL_RIGHT) && start < end; end = next) {
        uint32_t c = tpl_previous_char(bytes, &next);
        if (!is_stripped(run, chars, c, tpl_between(bytes, next, end)))
            break;
    }
    return tpl_substring(run, text, start, end);
}

tpl_value tpl_pad(tpl_run *run, tpl_value text, int64_t width, gb_bytes fill, tpl_sides sides)
{
    int64_t length = (int64_t)tpl_text_length(run, text);
    if (width <= length)
        return text;
    int64_t margin = width - length;
    int64_t left = sides == TPL_LEFT ? margin : sides == TPL_RIGHT ? 0 : margin / 2 + (margin & width & 1);
    tpl_value out = tpl_new_text(run);
    tpl_add_repeated(run, out, fill, left);
    tpl_add(run, out, tpl_bytes(text));
    tpl_add_repeated(run, out, fill, margin - left);
    return tpl_as(text.kind, out);
}

tpl_value tpl_replace(tpl_run *run, tpl_value text, tpl_value old, tpl_value replacement, int64_t count)
{
    gb_bytes bytes = tpl_bytes(text);
    gb_bytes part = tpl_bytes(tpl_need_text(run, old));
    gb_bytes added = tpl_bytes(tpl_need_text(run, tpl_fit(run, text, replacement)));
    tpl_value out = tpl_new_text(run);
    size_t done = 0;
    size_t at = 0;
    for (uint64_t left = (uint64_t)count; left > 0 && (at = tpl_find(run, bytes, part, at)) != TPL_NOT_FOUND;
         left--) {
        tpl_add(run, out, tpl_between(bytes, done, at));
        tpl_add(run, out, added);
        at += part.size;
        done = at;
        if (at == bytes.size)
            break;
        if (part.size == 0)
            tpl_next_char(bytes, &at);
    }
    tpl_add(run, out, tpl_from(bytes, done));
    return tpl_as(text.kind, out);
}

/* Takes the next piece off one side of `rest`. Returns false if that was all of it. */
static bool cut_at_separator(tpl_run *run, gb_bytes *rest, gb_bytes separator, tpl_sides from,
                             gb_bytes *ret_piece)
{
    size_t at = from == TPL_LEFT ? tpl_find(run, *rest, separator, 0) : tpl_find_last(run, *rest, separator);
    if (at == TPL_NOT_FOUND)
        return false;
    gb_bytes before = gb_bytes_slice(*rest, 0, at);
    gb_bytes after = tpl_from(*rest, at + separator.size);
    *ret_piece = from == TPL_LEFT ? before : after;
    *rest = from == TPL_LEFT ? after : before;
    return true;
}

/* Takes a run of such characters off one side of `rest`. */
static gb_bytes cut_run(gb_bytes *rest, tpl_char_test test, tpl_sides from)
{
    size_t at = from == TPL_LEFT ? tpl_skip(*rest, 0, test) : tpl_skip_back(*rest, rest->size, test);
    gb_bytes before = gb_bytes_slice(*rest, 0, at);
    gb_bytes after = tpl_from(*rest, at);
    *rest = from == TPL_LEFT ? after : before;
    return from == TPL_LEFT ? before : after;
}

tpl_value tpl_split(tpl_run *run, tpl_value text, tpl_value separator, int64_t count, tpl_sides from)
{
    bool at_space = !tpl_is_given(separator);
    if (!at_space && tpl_need_text(run, separator).object->size == 0)
        tpl_fail(run, "the separator is empty");
    gb_bytes rest = at_space ? tpl_scan(run, text) : tpl_bytes(text);
    tpl_value pieces = tpl_new(run, TPL_LIST, 4);
    if (at_space)
        cut_run(&rest, tpl_is_space, from);
    for (uint64_t left = (uint64_t)count; left > 0 && rest.size > 0; left--) {
        gb_bytes piece;
        if (at_space) {
            piece = cut_run(&rest, tpl_is_not_space, from);
            cut_run(&rest, tpl_is_space, from);
        } else if (!cut_at_separator(run, &rest, tpl_bytes(separator), from, &piece)) {
            break;
        }
        tpl_push(run, pieces, tpl_as(text.kind, tpl_text(run, piece)));
    }
    if (!at_space || rest.size > 0)
        tpl_push(run, pieces, tpl_as(text.kind, tpl_text(run, rest)));
    if (from == TPL_RIGHT)
        tpl_reverse_in_place(pieces);
    return pieces;
}

static bool is_within_line(uint32_t c)
{
    return !tpl_is_line_break(c);
}

tpl_value tpl_split_lines(tpl_run *run, tpl_value text, bool keep_ends)
{
    gb_bytes bytes = tpl_scan(run, text);
    tpl_value lines = tpl_new(run, TPL_LIST, 4);
    for (size_t at = 0; at < bytes.size;) {
        size_t start = at;
        size_t end = tpl_skip(bytes, at, is_within_line);
        at = end;
        if (at < bytes.size && tpl_next_char(bytes, &at) == '\r' && tpl_byte_at(bytes, at) == '\n')
            at++;
        tpl_push(run, lines, tpl_substring(run, text, start, keep_ends ? at : end));
    }
    return lines;
}

tpl_value tpl_concat(tpl_run *run, tpl_value array, tpl_value separator, bool keeps_markup)
{
    bool escapes = keeps_markup && separator.kind == TPL_MARKUP;
    for (size_t i = 0; keeps_markup && i < tpl_count(array); i++)
        escapes |= tpl_at(array, i).kind == TPL_MARKUP;
    gb_bytes between = tpl_bytes(escapes ? tpl_escape(run, separator) : tpl_to_text(run, separator));
    tpl_value out = tpl_new_text(run);
    for (size_t i = 0; i < tpl_count(array); i++) {
        tpl_spend(run, 1, TPL_SCAN_COST);
        if (i > 0)
            tpl_add(run, out, between);
        if (escapes)
            tpl_add_escaped(run, out, tpl_at(array, i));
        else
            tpl_add_str(run, out, tpl_at(array, i));
    }
    return tpl_as(escapes ? TPL_MARKUP : TPL_TEXT, out);
}

tpl_value tpl_join(tpl_run *run, tpl_value separator, tpl_value iterable)
{
    tpl_value items = tpl_to_array(run, iterable);
    for (size_t i = 0; separator.kind != TPL_MARKUP && i < tpl_count(items); i++)
        tpl_need_text(run, tpl_at(items, i));
    return tpl_concat(run, items, separator, separator.kind == TPL_MARKUP);
}

void tpl_add_escaped(tpl_run *run, tpl_value out, tpl_value value)
{
    static const char special[] = "&<>'\"";
    static const char *const entities[] = {"&amp;", "&lt;", "&gt;", "&#39;", "&#34;"};
    gb_bytes bytes = tpl_scan(run, tpl_to_text(run, value));
    size_t done = 0;
    for (size_t i = 0; i < bytes.size && value.kind != TPL_MARKUP; i++) {
        if (bytes.data[i] > '>' || !tpl_is_one_of(bytes.data[i], special))
            continue;
        tpl_add(run, out, tpl_between(bytes, done, i));
        tpl_add_string(run, out, entities[strchr(special, bytes.data[i]) - special]);
        done = i + 1;
    }
    tpl_add(run, out, tpl_from(bytes, done));
}

tpl_value tpl_escape(tpl_run *run, tpl_value value)
{
    if (value.kind == TPL_MARKUP)
        return value;
    tpl_value out = tpl_new_text(run);
    tpl_add_escaped(run, out, value);
    return tpl_as(TPL_MARKUP, out);
}

tpl_value tpl_fit(tpl_run *run, tpl_value text, tpl_value value)
{
    return text.kind == TPL_MARKUP ? tpl_escape(run, value) : value;
}

tpl_value tpl_indentation(tpl_run *run, tpl_value width)
{
    if (tpl_is_text(width))
        return width;
    tpl_value spaces = tpl_new_text(run);
    tpl_add_repeated(run, spaces, GB_LITERAL(" "), tpl_need_int(run, width));
    return spaces;
}
