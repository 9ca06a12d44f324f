/* The methods of strings. */
#include "parsers/template/library/builtin.h"
#include "parsers/template/library/html.h"
#include "parsers/template/values/compare.h"
#include "parsers/template/values/dict.h"
#include "parsers/template/values/layout.h"
#include "parsers/template/values/number.h"
#include "parsers/template/values/operators.h"
#include "parsers/template/values/text.h"

enum {
    IS_ALNUM,
    IS_ALPHA,
    IS_DECIMAL,
    IS_DIGIT,
    IS_NUMERIC,
    IS_SPACE,
    IS_ASCII,
    IS_PRINTABLE
};

/* Joined with a side: the search fails instead of giving -1. */
#define MUST_FIND 4

static tpl_value change_case(tpl_run *run, const tpl_call *call)
{
    return tpl_change_case(run, call->self, (tpl_casing)call->variant);
}

static tpl_value has_casing(tpl_run *run, const tpl_call *call)
{
    return tpl_bool(tpl_has_casing(run, call->self, (tpl_casing)call->variant));
}

static bool is_ascii(uint32_t c)
{
    return c < 0x80;
}

static tpl_value has_class(tpl_run *run, const tpl_call *call)
{
    static const tpl_char_test tests[] = {
        [IS_ALNUM] = tpl_is_alnum, [IS_ALPHA] = tpl_is_alpha,         [IS_DECIMAL] = tpl_is_decimal,
        [IS_DIGIT] = tpl_is_digit, [IS_NUMERIC] = tpl_is_numeric,     [IS_SPACE] = tpl_is_space,
        [IS_ASCII] = is_ascii,     [IS_PRINTABLE] = tpl_is_printable,
    };
    gb_bytes text = tpl_scan(run, call->self);
    return tpl_bool(text.size > 0 ? tpl_all(text, tests[call->variant]) : call->variant >= IS_ASCII);
}

static tpl_value is_identifier(tpl_run *run, const tpl_call *call)
{
    return tpl_bool(tpl_is_name(tpl_scan(run, call->self)));
}

static tpl_value strip(tpl_run *run, const tpl_call *call)
{
    return tpl_strip(run, call->self, call->at[0], (tpl_sides)call->variant);
}

static tpl_value split(tpl_run *run, const tpl_call *call)
{
    return tpl_split(run, call->self, call->at[0], tpl_int_or(run, call->at[1], -1),
                     (tpl_sides)call->variant);
}

static tpl_value split_lines(tpl_run *run, const tpl_call *call)
{
    return tpl_split_lines(run, call->self, tpl_is_true(run, call->at[0]));
}

static tpl_value replace(tpl_run *run, const tpl_call *call)
{
    return tpl_replace(run, call->self, call->at[0], call->at[1], tpl_int_or(run, call->at[2], -1));
}

static tpl_value join(tpl_run *run, const tpl_call *call)
{
    return tpl_join(run, call->self, call->at[0]);
}

/* The part between the optional start and end. Returns false if the start lies past the end. */
static bool bounded(tpl_run *run, const tpl_call *call, gb_bytes *ret_part, int64_t *ret_start)
{
    *ret_part = tpl_bytes(call->self);
    *ret_start = 0;
    if (call->all.count < 2)
        return true;
    size_t length = tpl_text_length(run, call->self);
    int64_t end = tpl_slice_bound(run, call->at[2], length, INT64_MAX);
    *ret_start = tpl_slice_bound(run, call->at[1], length, 0);
    if (*ret_start > GB_MIN(end, (int64_t)length))
        return false;
    *ret_part = tpl_between(*ret_part, tpl_text_offset(run, call->self, (size_t)*ret_start),
                            tpl_text_offset(run, call->self, (size_t)end));
    return true;
}

static bool has_affix(tpl_run *run, gb_bytes text, tpl_value affix, tpl_sides side)
{
    gb_bytes bytes = tpl_bytes(tpl_need_text(run, affix));
    tpl_spend(run, TPL_SCAN_COST + bytes.size, 1);
    return side == TPL_LEFT ? gb_bytes_starts(text, bytes) : gb_bytes_ends(text, bytes);
}

static tpl_value starts_or_ends(tpl_run *run, const tpl_call *call)
{
    gb_bytes text;
    int64_t start;
    bool in_range = bounded(run, call, &text, &start);
    bool has_many = tpl_is_tuple(call->at[0]);
    for (size_t i = 0; i < (has_many ? tpl_count(call->at[0]) : 1); i++) {
        if (has_affix(run, text, has_many ? tpl_at(call->at[0], i) : call->at[0], (tpl_sides)call->variant) &&
            in_range)
            return tpl_bool(true);
    }
    return tpl_bool(false);
}

static tpl_value remove_affix(tpl_run *run, const tpl_call *call)
{
    gb_bytes text = tpl_bytes(call->self);
    if (!has_affix(run, text, call->at[0], (tpl_sides)call->variant))
        return call->self;
    size_t size = call->at[0].object->size;
    return call->variant == TPL_LEFT ? tpl_substring(run, call->self, size, text.size)
                                     : tpl_substring(run, call->self, 0, text.size - size);
}

static size_t search(tpl_run *run, gb_bytes text, gb_bytes part, int side)
{
    return side & TPL_LEFT ? tpl_find(run, text, part, 0) : tpl_find_last(run, text, part);
}

static tpl_value find(tpl_run *run, const tpl_call *call)
{
    gb_bytes part = tpl_bytes(tpl_need_text(run, call->at[0]));
    gb_bytes text;
    int64_t start;
    size_t at = bounded(run, call, &text, &start) ? search(run, text, part, call->variant) : TPL_NOT_FOUND;
    if (at != TPL_NOT_FOUND)
        return tpl_int(start +
                       (int64_t)tpl_text_length(run, tpl_borrowed_text(run, gb_bytes_slice(text, 0, at))));
    if (call->variant & MUST_FIND)
        tpl_fail(run, "'%.*s' is not in the string", TPL_SHOWN(part));
    return tpl_int(-1);
}

static tpl_value count(tpl_run *run, const tpl_call *call)
{
    gb_bytes part = tpl_bytes(tpl_need_text(run, call->at[0]));
    gb_bytes text;
    int64_t start;
    return tpl_int(bounded(run, call, &text, &start) ? (int64_t)tpl_occurrences(run, text, part) : 0);
}

static tpl_value partition(tpl_run *run, const tpl_call *call)
{
    gb_bytes text = tpl_bytes(call->self);
    gb_bytes separator = tpl_bytes(tpl_need_text(run, call->at[0]));
    if (separator.size == 0)
        tpl_fail(run, "the separator is empty");
    size_t start = search(run, text, separator, call->variant);
    size_t end = start + separator.size;
    if (start == TPL_NOT_FOUND) {
        start = call->variant == TPL_LEFT ? text.size : 0;
        end = start;
    }
    tpl_value parts[] = {
        tpl_substring(run, call->self, 0, start),
        tpl_substring(run, call->self, start, end),
        tpl_substring(run, call->self, end, text.size),
    };
    return tpl_array(run, TPL_TUPLE, parts, GB_COUNT(parts));
}

static tpl_value pad(tpl_run *run, const tpl_call *call)
{
    tpl_value fill = tpl_need_text(run, tpl_fit(run, call->self, tpl_or(call->at[1], tpl_string(run, " "))));
    if (tpl_text_length(run, fill) != 1)
        tpl_fail(run, "the fill must be one character");
    return tpl_pad(run, call->self, tpl_need_int(run, call->at[0]), tpl_bytes(fill),
                   (tpl_sides)call->variant);
}

static tpl_value zero_fill(tpl_run *run, const tpl_call *call)
{
    gb_bytes text = tpl_bytes(call->self);
    int64_t width = tpl_need_int(run, call->at[0]);
    size_t sign = tpl_is_one_of(tpl_byte_at(text, 0), "+-");
    tpl_value out = tpl_text(run, gb_bytes_slice(text, 0, sign));
    tpl_add_repeated(run, out, GB_LITERAL("0"), GB_MAX(width, 0) - (int64_t)tpl_text_length(run, call->self));
    tpl_add(run, out, tpl_from(text, sign));
    return tpl_as(call->self.kind, out);
}

static tpl_value expand_tabs(tpl_run *run, const tpl_call *call)
{
    gb_bytes text = tpl_scan(run, call->self);
    int64_t tab = tpl_int_or(run, call->at[0], 8);
    tpl_value out = tpl_new_text(run);
    int64_t column = 0; /* since the last tab stop */
    for (size_t at = 0; at < text.size;) {
        uint32_t c = tpl_next_char(text, &at);
        if (c != '\t')
            tpl_add_char(run, out, c);
        else if (tab > 0)
            tpl_add_repeated(run, out, GB_LITERAL(" "), tab - column % tab);
        column = tpl_is_one_of(c, "\t\n\r") ? 0 : column + 1;
    }
    return tpl_as(call->self.kind, out);
}

static tpl_value format(tpl_run *run, const tpl_call *call)
{
    return tpl_format_fields(run, call->self, tpl_array(run, TPL_TUPLE, call->all.items, call->all.count),
                             call->all.keywords);
}

static tpl_value format_map(tpl_run *run, const tpl_call *call)
{
    tpl_value named = call->at[0].kind == TPL_DICT ? call->at[0] : tpl_missing();
    return tpl_format_fields(run, call->self, tpl_new(run, TPL_TUPLE, 0), named);
}

static tpl_value translate(tpl_run *run, const tpl_call *call)
{
    gb_bytes text = tpl_bytes(call->self);
    if (call->at[0].kind != TPL_DICT)
        tpl_unsupported(run, "translate with a table that is not a dict");
    tpl_value out = tpl_new_text(run);
    for (size_t at = 0; at < text.size;) {
        tpl_value code = tpl_int(tpl_next_char(text, &at));
        tpl_value mapped = tpl_or(tpl_dict_get(run, call->at[0], code), code);
        if (mapped.kind != TPL_NONE)
            tpl_add(run, out, tpl_bytes(tpl_is_text(mapped) ? mapped : tpl_char_of_code(run, mapped)));
    }
    return tpl_as(call->self.kind, out);
}

const tpl_builtin tpl_text_methods[] = {
    {"startswith", starts_or_ends, "prefix start? end? /", TPL_LEFT},
    {"endswith", starts_or_ends, "suffix start? end? /", TPL_RIGHT},
    {"strip", strip, "chars? /", TPL_BOTH},
    {"lstrip", strip, "chars? /", TPL_LEFT},
    {"rstrip", strip, "chars? /", TPL_RIGHT},
    {"split", split, "sep? maxsplit?", TPL_LEFT},
    {"rsplit", split, "sep? maxsplit?", TPL_RIGHT},
    {"splitlines", split_lines, "keepends?"},
    {"replace", replace, "old new count? /"},
    {"join", join, "iterable /"},
    {"format", format, "*"},
    {"format_map", format_map, "mapping /"},
    {"lower", change_case, "", TPL_LOWER},
    {"upper", change_case, "", TPL_UPPER},
    {"title", change_case, "", TPL_TITLE},
    {"capitalize", change_case, "", TPL_CAPITALIZE},
    {"casefold", change_case, "", TPL_CASEFOLD},
    {"swapcase", change_case, "", TPL_SWAPCASE},
    {"find", find, "sub start? end? /", TPL_LEFT},
    {"rfind", find, "sub start? end? /", TPL_RIGHT},
    {"index", find, "sub start? end? /", TPL_LEFT | MUST_FIND},
    {"rindex", find, "sub start? end? /", TPL_RIGHT | MUST_FIND},
    {"count", count, "sub start? end? /"},
    {"partition", partition, "sep /", TPL_LEFT},
    {"rpartition", partition, "sep /", TPL_RIGHT},
    {"removeprefix", remove_affix, "prefix /", TPL_LEFT},
    {"removesuffix", remove_affix, "suffix /", TPL_RIGHT},
    {"center", pad, "width fillchar? /", TPL_BOTH},
    {"ljust", pad, "width fillchar? /", TPL_RIGHT},
    {"rjust", pad, "width fillchar? /", TPL_LEFT},
    {"zfill", zero_fill, "width /"},
    {"expandtabs", expand_tabs, "tabsize?"},
    {"translate", translate, "table /"},
    {"islower", has_casing, "", TPL_LOWER},
    {"isupper", has_casing, "", TPL_UPPER},
    {"istitle", has_casing, "", TPL_TITLE},
    {"isalnum", has_class, "", IS_ALNUM},
    {"isalpha", has_class, "", IS_ALPHA},
    {"isdecimal", has_class, "", IS_DECIMAL},
    {"isdigit", has_class, "", IS_DIGIT},
    {"isnumeric", has_class, "", IS_NUMERIC},
    {"isspace", has_class, "", IS_SPACE},
    {"isascii", has_class, "", IS_ASCII},
    {"isprintable", has_class, "", IS_PRINTABLE},
    {"isidentifier", is_identifier, ""},
    {"encode"},
    {"maketrans"},
    {0},
};

static tpl_value unescape(tpl_run *run, const tpl_call *call)
{
    return tpl_unescape(run, call->self);
}

static tpl_value strip_tags(tpl_run *run, const tpl_call *call)
{
    return tpl_strip_tags(run, call->self);
}

static tpl_value escape(tpl_run *run, const tpl_call *call)
{
    return tpl_escape(run, call->at[0]);
}

const tpl_builtin tpl_markup_methods[] = {
    {"unescape", unescape, ""},
    {"striptags", strip_tags, ""},
    {"escape", escape, "text /"},
    {0},
};
