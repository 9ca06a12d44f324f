/* The filters for HTML and URLs. */
#include "parsers/template/library/builtin.h"
#include "parsers/template/library/html.h"
#include "parsers/template/values/compare.h"
#include "parsers/template/values/dict.h"
#include "parsers/template/values/iterate.h"
#include "parsers/template/values/print.h"
#include "parsers/template/values/text.h"

static tpl_value filter_safe(tpl_run *run, const tpl_call *call)
{
    return tpl_as(TPL_MARKUP, tpl_to_text(run, call->self));
}

static tpl_value filter_escape(tpl_run *run, const tpl_call *call)
{
    return tpl_escape(run, call->self);
}

static tpl_value filter_forceescape(tpl_run *run, const tpl_call *call)
{
    return tpl_escape(run, tpl_convert(run, call->self, 's'));
}

static tpl_value filter_striptags(tpl_run *run, const tpl_call *call)
{
    return tpl_strip_tags(run, tpl_to_text(run, call->self));
}

static tpl_value safe_if_escaping(const tpl_run *run, tpl_value text)
{
    return tpl_as(run->autoescape ? TPL_MARKUP : TPL_TEXT, text);
}

static void add_attribute(tpl_run *run, tpl_value out, tpl_value name, tpl_value value)
{
    tpl_add_char(run, out, ' ');
    tpl_add_escaped(run, out, name);
    tpl_add_string(run, out, "=\"");
    tpl_add_escaped(run, out, value);
    tpl_add_char(run, out, '"');
}

static bool fits_attribute_name(uint32_t c)
{
    return !tpl_is_one_of(c, " \t\n\v\f\r/>=");
}

static tpl_value filter_xmlattr(tpl_run *run, const tpl_call *call)
{
    if (call->self.kind != TPL_DICT)
        tpl_wrong_type(run, "a dict", call->self);
    tpl_value out = tpl_new_text(run);
    for (size_t i = 0; i < tpl_entry_count(call->self); i++) {
        tpl_value name = tpl_key_at(call->self, i);
        tpl_value value = tpl_value_at(call->self, i);
        tpl_step(run);
        if (value.kind == TPL_NONE || value.kind == TPL_UNDEFINED)
            continue;
        if (!tpl_all(tpl_bytes(tpl_need_text(run, name)), fits_attribute_name))
            tpl_fail(run, "'%.*s' cannot be the name of an attribute", TPL_SHOWN(tpl_bytes(name)));
        add_attribute(run, out, name, value);
    }
    if (out.object->size > 0 && !tpl_is_true(run, tpl_or(call->at[0], tpl_bool(true))))
        out = tpl_substring(run, out, 1, out.object->size);
    return safe_if_escaping(run, out);
}

static void add_url_part(tpl_run *run, tpl_value out, tpl_value value, bool in_query)
{
    gb_bytes text = tpl_scan(run, tpl_to_text(run, value));
    for (size_t i = 0; i < text.size; i++) {
        uint8_t byte = text.data[i];
        if (tpl_digit_value(byte) < 36 || tpl_is_one_of(byte, in_query ? "_.-~" : "_.-~/"))
            tpl_add_char(run, out, byte);
        else if (byte == ' ' && in_query)
            tpl_add_char(run, out, '+');
        else
            tpl_add_printf(run, out, "%%%02X", byte);
    }
}

static tpl_value filter_urlencode(tpl_run *run, const tpl_call *call)
{
    tpl_value out = tpl_new_text(run);
    if (tpl_is_text(call->self) || !tpl_is_iterable(call->self)) {
        add_url_part(run, out, call->self, false);
        return out;
    }
    tpl_value pairs =
        tpl_to_array(run, call->self.kind == TPL_DICT ? tpl_as(TPL_ITEMS, call->self) : call->self);
    for (size_t i = 0; i < tpl_count(pairs); i++) {
        tpl_value pair = tpl_unpack(run, tpl_at(pairs, i), 2);
        tpl_add_string(run, out, i > 0 ? "&" : "");
        add_url_part(run, out, tpl_at(pair, 0), true);
        tpl_add_char(run, out, '=');
        add_url_part(run, out, tpl_at(pair, 1), true);
    }
    return out;
}

/* The distinct words of `rel`, with noopener, in order. */
static tpl_value link_relations(tpl_run *run, tpl_value rel, bool nofollow)
{
    tpl_value all = tpl_text(run, gb_bytes_of(nofollow ? "nofollow noopener " : "noopener "));
    if (tpl_is_true(run, rel))
        tpl_add_str(run, all, tpl_need_text(run, rel));
    tpl_value words = tpl_split(run, all, tpl_none(), -1, TPL_LEFT);
    words = tpl_sort(run, words, words, false);
    tpl_value distinct = tpl_new(run, TPL_DICT, 0);
    for (size_t i = 0; i < tpl_count(words); i++)
        tpl_dict_set(run, distinct, tpl_at(words, i), tpl_none());
    return tpl_join(run, tpl_string(run, " "), distinct);
}

static bool is_scheme_char(uint32_t c)
{
    return tpl_is_word(c) || tpl_is_one_of(c, ".+-");
}

static void check_scheme(tpl_run *run, tpl_value scheme)
{
    static const char *const endings[] = {":", ":/", "://", NULL};
    gb_bytes text = tpl_scan(run, tpl_need_text(run, scheme));
    size_t end = tpl_skip(text, 0, is_scheme_char);
    if (tpl_char_count(gb_bytes_slice(text, 0, end)) < 2 || gb_word_index(endings, tpl_from(text, end)) < 0)
        tpl_fail(run, "'%.*s' is not the start of a URI", TPL_SHOWN(text));
}

static tpl_value filter_urlize(tpl_run *run, const tpl_call *call)
{
    tpl_value attributes = tpl_new_text(run);
    add_attribute(run, attributes, tpl_string(run, "rel"),
                  link_relations(run, call->at[3], tpl_is_true(run, call->at[1])));
    if (tpl_is_true(run, call->at[2]))
        add_attribute(run, attributes, tpl_string(run, "target"), call->at[2]);
    tpl_value schemes =
        tpl_is_given(call->at[4]) ? tpl_to_array(run, call->at[4]) : tpl_new(run, TPL_LIST, 0);
    for (size_t i = 0; i < tpl_count(schemes); i++)
        check_scheme(run, tpl_at(schemes, i));
    tpl_linking linking = {tpl_bytes(attributes), call->at[0], schemes};
    return safe_if_escaping(run, tpl_add_links(run, tpl_escape(run, call->self), &linking));
}

const tpl_builtin tpl_web_filters[] = {
    {"safe", filter_safe, ""},
    {"escape", filter_escape, ""},
    {"e", filter_escape, ""},
    {"forceescape", filter_forceescape, ""},
    {"striptags", filter_striptags, ""},
    {"xmlattr", filter_xmlattr, "autospace?"},
    {"urlencode", filter_urlencode, ""},
    {"urlize", filter_urlize, "trim_url_limit? nofollow? target? rel? extra_schemes?"},
    {0},
};
