/* The filters that take any value. */
#include "parsers/template/library/access.h"
#include "parsers/template/library/builtin.h"
#include "parsers/template/values/compare.h"
#include "parsers/template/values/iterate.h"
#include "parsers/template/values/print.h"
#include "parsers/template/values/text.h"

static tpl_value filter_default(tpl_run *run, const tpl_call *call)
{
    if (call->self.kind == TPL_UNDEFINED || (tpl_is_true(run, call->at[1]) && !tpl_is_true(run, call->self)))
        return tpl_or(call->at[0], tpl_string(run, ""));
    return call->self;
}

static tpl_value filter_string(tpl_run *run, const tpl_call *call)
{
    return tpl_to_text(run, call->self);
}

static tpl_value filter_attr(tpl_run *run, const tpl_call *call)
{
    return tpl_or(tpl_own_attribute(run, call->self, tpl_need_text(run, call->at[0])),
                  tpl_undefined(call->at[0]));
}

static tpl_value filter_pprint(tpl_run *run, const tpl_call *call)
{
    tpl_value out = tpl_new_text(run);
    tpl_add_pretty(run, out, call->self);
    return out;
}

static tpl_json_style style_with_indent(tpl_run *run, tpl_value indent)
{
    tpl_json_style style = {.item_separator = GB_LITERAL(", "), .key_separator = GB_LITERAL(": ")};
    if (tpl_is_given(indent)) {
        style.indent = tpl_indentation(run, indent);
        style.item_separator = GB_LITERAL(",");
    }
    return style;
}

static tpl_value chat_json(tpl_run *run, tpl_call call)
{
    tpl_bind_arguments(run, "tojson", "ensure_ascii? indent? separators? sort_keys?", &call);
    /* json.dumps does not look at the indent when it writes a lone string. */
    tpl_json_style style = style_with_indent(run, tpl_is_text(call.self) ? tpl_none() : call.at[1]);
    style.ensure_ascii = tpl_is_true(run, call.at[0]);
    style.sort_keys = tpl_is_true(run, call.at[3]);
    if (tpl_is_given(call.at[2])) {
        tpl_value separators = tpl_unpack(run, call.at[2], 2);
        style.item_separator = tpl_bytes(tpl_need_text(run, tpl_at(separators, 0)));
        style.key_separator = tpl_bytes(tpl_need_text(run, tpl_at(separators, 1)));
    }
    tpl_value out = tpl_new_text(run);
    tpl_add_json(run, out, call.self, &style);
    return out;
}

/* Jinja2's own is sorted, in ASCII, and safe within HTML. */
static tpl_value html_json(tpl_run *run, tpl_call call)
{
    static const char *const escapes[][2] = {
        {"<", "\\u003c"}, {">", "\\u003e"}, {"&", "\\u0026"}, {"'", "\\u0027"}};
    tpl_bind_arguments(run, "tojson", "indent?", &call);
    tpl_json_style style = style_with_indent(run, tpl_is_text(call.self) ? tpl_none() : call.at[0]);
    style.ensure_ascii = true;
    style.sort_keys = true;
    tpl_value out = tpl_new_text(run);
    tpl_add_json(run, out, call.self, &style);
    for (size_t i = 0; i < GB_COUNT(escapes); i++)
        out = tpl_replace(run, out, tpl_string(run, escapes[i][0]), tpl_string(run, escapes[i][1]), -1);
    return tpl_as(TPL_MARKUP, out);
}

static tpl_value filter_tojson(tpl_run *run, const tpl_call *call)
{
    return run->is_chat ? chat_json(run, *call) : html_json(run, *call);
}

const tpl_builtin tpl_value_filters[] = {
    {"tojson", filter_tojson, "*"},
    {"default", filter_default, "default_value? boolean?"},
    {"d", filter_default, "default_value? boolean?"},
    {"string", filter_string, ""},
    {"attr", filter_attr, "name"},
    {"pprint", filter_pprint, ""},
    {0},
};
