/* The filters for text. */
#include "parsers/template/library/builtin.h"
#include "parsers/template/library/wrap.h"
#include "parsers/template/values/compare.h"
#include "parsers/template/values/iterate.h"
#include "parsers/template/values/layout.h"
#include "parsers/template/values/number.h"
#include "parsers/template/values/operators.h"
#include "parsers/template/values/print.h"
#include "parsers/template/values/text.h"

static tpl_value filter_case(tpl_run *run, const tpl_call *call)
{
    return tpl_change_case(run, tpl_to_text(run, call->self), (tpl_casing)call->variant);
}

static bool precedes_word(uint32_t c)
{
    return tpl_is_space(c) || tpl_is_one_of(c, "-({[<");
}

static bool is_within_word(uint32_t c)
{
    return !precedes_word(c);
}

/* Unlike str.title, this leaves a letter after an apostrophe or a digit small. */
static tpl_value filter_title(tpl_run *run, const tpl_call *call)
{
    tpl_value text = tpl_to_text(run, call->self);
    gb_bytes bytes = tpl_scan(run, text);
    tpl_value out = tpl_new_text(run);
    size_t mark = tpl_mark(run);
    for (size_t start = 0, end; start < bytes.size; start = end) {
        size_t rest = start;
        end = tpl_skip(bytes, start,
                       precedes_word(tpl_next_char(bytes, &rest)) ? precedes_word : is_within_word);
        tpl_add_str(run, out, tpl_change_case(run, tpl_substring(run, text, start, rest), TPL_UPPER));
        tpl_add_str(run, out, tpl_change_case(run, tpl_substring(run, text, rest, end), TPL_LOWER));
        tpl_release(run, mark);
    }
    return out;
}

static tpl_value filter_trim(tpl_run *run, const tpl_call *call)
{
    return tpl_strip(run, tpl_to_text(run, call->self), call->at[0], TPL_BOTH);
}

static tpl_value filter_center(tpl_run *run, const tpl_call *call)
{
    return tpl_pad(run, tpl_to_text(run, call->self), tpl_int_or(run, call->at[0], 80), GB_LITERAL(" "),
                   TPL_BOTH);
}

static tpl_value filter_replace(tpl_run *run, const tpl_call *call)
{
    tpl_value text = tpl_to_text(run, call->self);
    tpl_value old = tpl_to_text(run, call->at[0]);
    tpl_value replacement = tpl_to_text(run, call->at[1]);
    if (!run->autoescape)
        text = tpl_as(TPL_TEXT, text);
    else if (old.kind == TPL_MARKUP || replacement.kind == TPL_MARKUP)
        text = tpl_escape(run, text);
    return tpl_replace(run, text, old, replacement,
                       tpl_is_given(call->at[2]) ? tpl_need_int(run, call->at[2]) : -1);
}

static tpl_value filter_format(tpl_run *run, const tpl_call *call)
{
    bool has_keywords = tpl_keyword_count(call->all) > 0;
    if (has_keywords && call->all.count > 0)
        tpl_fail(run, "format takes values or keywords, not both");
    tpl_value values =
        has_keywords ? call->all.keywords : tpl_array(run, TPL_TUPLE, call->all.items, call->all.count);
    return tpl_format_percent(run, tpl_to_text(run, call->self), values);
}

static tpl_value filter_indent(tpl_run *run, const tpl_call *call)
{
    tpl_value text = tpl_need_text(run, call->self);
    gb_bytes indentation = tpl_bytes(tpl_indentation(run, tpl_or(call->at[0], tpl_int(4))));
    bool indents_first = tpl_is_true(run, call->at[1]);
    bool indents_blank = tpl_is_true(run, call->at[2]);
    tpl_value lines = tpl_split_lines(run, tpl_operate(run, TPL_ADD, text, tpl_string(run, "\n")), false);
    tpl_value out = tpl_new_text(run);
    for (size_t i = 0; i < tpl_count(lines); i++) {
        gb_bytes line = tpl_bytes(tpl_at(lines, i));
        if (i > 0)
            tpl_add_char(run, out, '\n');
        if (i == 0 ? indents_first : indents_blank || line.size > 0)
            tpl_add(run, out, indentation);
        tpl_add(run, out, line);
    }
    return tpl_as(text.kind, out);
}

static tpl_value filter_truncate(tpl_run *run, const tpl_call *call)
{
    tpl_value length = tpl_or(call->at[0], tpl_int(255));
    tpl_value end = tpl_or(call->at[2], tpl_string(run, "..."));
    tpl_value leeway = tpl_is_given(call->at[3]) ? call->at[3] : tpl_int(5);
    tpl_value kept = tpl_operate(run, TPL_SUBTRACT, length, tpl_int((int64_t)tpl_length(run, end)));
    if (tpl_compare(run, TPL_LESS, kept, tpl_int(0)) || tpl_compare(run, TPL_LESS, leeway, tpl_int(0)))
        tpl_fail(run, "truncate needs room for its end, and a leeway that is not negative");
    tpl_value most = tpl_operate(run, TPL_ADD, length, leeway);
    if (tpl_compare(run, TPL_LESS_EQUAL, tpl_int((int64_t)tpl_length(run, call->self)), most))
        return call->self;
    tpl_value start = tpl_slice(run, call->self, tpl_none(), kept, tpl_none());
    if (!tpl_is_true(run, call->at[1]))
        start = tpl_at(tpl_split(run, tpl_need_text(run, start), tpl_string(run, " "), 1, TPL_RIGHT), 0);
    return tpl_operate(run, TPL_ADD, start, end);
}

static tpl_value filter_wordcount(tpl_run *run, const tpl_call *call)
{
    gb_bytes text = tpl_scan(run, tpl_to_text(run, call->self));
    int64_t count = 0;
    bool in_word = false;
    for (size_t at = 0; at < text.size;) {
        bool is_word = tpl_is_word(tpl_next_char(text, &at));
        count += is_word && !in_word;
        in_word = is_word;
    }
    return tpl_int(count);
}

static tpl_value filter_wordwrap(tpl_run *run, const tpl_call *call)
{
    tpl_value paragraphs = tpl_split_lines(run, tpl_need_text(run, call->self), false);
    tpl_value separator = tpl_is_given(call->at[2]) ? tpl_need_text(run, call->at[2]) : tpl_string(run, "\n");
    for (size_t i = 0; i < tpl_count(paragraphs); i++) {
        tpl_wrapping wrapping = {
            .width = tpl_int_or(run, call->at[0], 79),
            .breaks_words = tpl_is_true(run, tpl_or(call->at[1], tpl_bool(true))),
            .breaks_at_hyphens = tpl_is_true(run, tpl_or(call->at[3], tpl_bool(true))),
        };
        paragraphs.object->items[i] =
            tpl_join(run, separator, tpl_wrap(run, tpl_at(paragraphs, i), &wrapping));
    }
    return tpl_join(run, separator, paragraphs);
}

const tpl_builtin tpl_text_filters[] = {
    {"trim", filter_trim, "chars?"},
    {"lower", filter_case, "", TPL_LOWER},
    {"upper", filter_case, "", TPL_UPPER},
    {"capitalize", filter_case, "", TPL_CAPITALIZE},
    {"title", filter_title, ""},
    {"center", filter_center, "width?"},
    {"replace", filter_replace, "old new count?"},
    {"format", filter_format, "*"},
    {"indent", filter_indent, "width? first? blank?"},
    {"truncate", filter_truncate, "length? killwords? end? leeway?"},
    {"wordcount", filter_wordcount, ""},
    {"wordwrap", filter_wordwrap, "width? break_long_words? wrapstring? break_on_hyphens?"},
    {0},
};
