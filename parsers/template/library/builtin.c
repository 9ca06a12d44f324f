#include "parsers/template/library/builtin.h"

#include "parsers/template/library/access.h"
#include "parsers/template/render/loop.h"
#include "parsers/template/render/macro.h"
#include "parsers/template/values/text.h"

/* Searching the tables by name takes about as long as this many steps. */
#define SEARCH_STEPS 2

typedef struct {
    tpl_value self;
    const tpl_builtin *builtin;
} function;

const tpl_builtin *const tpl_filter_tables[] = {
    tpl_value_filters,
    tpl_text_filters,
    tpl_sequence_filters,
    tpl_generator_filters,
    tpl_number_filters,
    tpl_web_filters,
    NULL,
};

const tpl_builtin *tpl_find_builtin(const tpl_builtin *table, gb_bytes name)
{
    for (const tpl_builtin *row = table; row->name; row++) {
        if ((uint8_t)row->name[0] == tpl_byte_at(name, 0) && gb_bytes_is(name, row->name))
            return row;
    }
    return NULL;
}

const tpl_builtin *tpl_find_filter(gb_bytes name)
{
    const tpl_builtin *found = NULL;
    for (size_t i = 0; !found && tpl_filter_tables[i]; i++)
        found = tpl_find_builtin(tpl_filter_tables[i], name);
    return found;
}

const tpl_builtin *tpl_find_test(gb_bytes name)
{
    return tpl_find_builtin(tpl_tests, name);
}

const tpl_builtin *tpl_find_global(gb_bytes name, bool is_chat)
{
    const tpl_builtin *found = tpl_find_builtin(tpl_globals, name);
    return found || !is_chat ? found : tpl_find_builtin(tpl_chat_globals, name);
}

const tpl_builtin *tpl_need_builtin(tpl_run *run, tpl_value name, bool is_filter)
{
    gb_bytes text = tpl_bytes(tpl_need_text(run, name));
    tpl_spend(run, SEARCH_STEPS, TPL_STEP_COST);
    const tpl_builtin *found = is_filter ? tpl_find_filter(text) : tpl_find_test(text);
    if (!found)
        tpl_unsupported(run, "the %s '%.*s', which is not built into Jinja", is_filter ? "filter" : "test",
                        TPL_SHOWN(text));
    return found;
}

/* Takes the first name off a list of parameters. It is empty at the end. */
static gb_bytes next_parameter(const char **parameters, bool *ret_optional)
{
    const char *start = *parameters;
    const char *end = start;
    while (*end >= '_')
        end++;
    *ret_optional = *end == '?';
    *parameters = end + *ret_optional + (end[*ret_optional] == ' ');
    return gb_bytes_at(start, (size_t)(end - start));
}

int tpl_parameter_position(const char *parameters, gb_bytes name)
{
    bool optional;
    gb_bytes parameter;
    for (int position = 0; (parameter = next_parameter(&parameters, &optional)).size > 0; position++) {
        if (gb_bytes_equal(parameter, name))
            return position;
    }
    return -1;
}

static void bind_keywords(tpl_run *run, const char *name, const char *parameters, tpl_call *call)
{
    for (size_t i = 0; i < tpl_keyword_count(call->all); i++) {
        gb_bytes keyword = tpl_bytes(tpl_key_at(call->all.keywords, i));
        int position = strchr(parameters, '/') ? -1 : tpl_parameter_position(parameters, keyword);
        if (position < 0)
            tpl_fail(run, "%s takes no keyword '%.*s'", name, TPL_SHOWN(keyword));
        if ((size_t)position < call->all.count)
            tpl_fail(run, "%s got two values for '%.*s'", name, TPL_SHOWN(keyword));
        call->at[position] = tpl_value_at(call->all.keywords, i);
    }
}

void tpl_bind_arguments(tpl_run *run, const char *name, const char *parameters, tpl_call *call)
{
    bind_keywords(run, name, parameters, call);
    for (size_t i = 0;; i++) {
        bool optional;
        gb_bytes parameter = next_parameter(&parameters, &optional);
        if (parameter.size == 0 && i < call->all.count)
            tpl_fail(run, "%s takes at most %zu arguments, not %zu", name, i, call->all.count);
        if (parameter.size == 0)
            return;
        if (i < call->all.count)
            call->at[i] = call->all.items[i];
        else if (!optional && call->at[i].kind == TPL_MISSING)
            tpl_fail(run, "%s needs its argument '%.*s'", name, TPL_SHOWN(parameter));
    }
}

tpl_value tpl_apply(tpl_run *run, const tpl_builtin *builtin, tpl_value self, tpl_arguments arguments)
{
    tpl_call call = {.self = self, .all = arguments, .variant = builtin->variant};
    tpl_step_in(run);
    if (!builtin->apply)
        tpl_unsupported(run, "'%s'", builtin->name);
    if (builtin->parameters[0] != '*')
        tpl_bind_arguments(run, builtin->name, builtin->parameters, &call);
    return builtin->apply(run, &call);
}

tpl_value tpl_new_function(tpl_run *run, const tpl_builtin *builtin, tpl_value self)
{
    tpl_value value = tpl_new_record(run, TPL_FUNCTION, sizeof(function), 1);
    *(function *)value.object->data = (function){self, builtin};
    return value;
}

bool tpl_is_callable(tpl_value value)
{
    return value.kind == TPL_FUNCTION || value.kind == TPL_MACRO || value.kind == TPL_LOOP ||
           value.kind == TPL_JOINER || value.kind == TPL_UNDEFINED;
}

static tpl_value call_joiner(tpl_run *run, const tpl_call *call)
{
    bool was_called = tpl_at(call->self, 1).integer;
    call->self.object->items[1] = tpl_bool(true);
    return was_called ? tpl_at(call->self, 0) : tpl_string(run, "");
}

tpl_value tpl_call_value(tpl_run *run, tpl_value callee, tpl_arguments arguments)
{
    static const tpl_builtin joiner = {"a joiner", call_joiner, ""};
    if (callee.kind == TPL_FUNCTION) {
        const function *bound = callee.object->data;
        return tpl_apply(run, bound->builtin, bound->self, arguments);
    }
    if (callee.kind == TPL_MACRO)
        return tpl_call_macro(run, callee, arguments);
    if (callee.kind == TPL_LOOP || callee.kind == TPL_JOINER)
        return tpl_apply(run, callee.kind == TPL_LOOP ? &tpl_loop_recursion : &joiner, callee, arguments);
    if (callee.kind == TPL_UNDEFINED && callee.object && tpl_is_changing_method(tpl_bytes(callee)))
        tpl_fail(run, "'%.*s' is undefined: a template cannot change a list or dict",
                 TPL_SHOWN(tpl_bytes(callee)));
    tpl_wrong_type(run, "a macro or function", callee);
}
