#include "parsers/template/render/macro.h"

#include "parsers/template/values/dict.h"

typedef struct {
    tpl_value frame;
    const tpl_node *node;
} closure;

tpl_value tpl_new_macro(tpl_run *run, const tpl_node *node)
{
    tpl_value macro = tpl_new_record(run, TPL_MACRO, sizeof(closure), 1);
    *(closure *)macro.object->data = (closure){run->frame, node};
    return macro;
}

static gb_bytes name_of(const tpl_node *macro)
{
    return macro->left ? tpl_bytes(macro->left->symbol->text) : GB_LITERAL("caller");
}

static void bind_positional(tpl_run *run, const tpl_node *macro, tpl_arguments arguments)
{
    size_t used = 0;
    for (const tpl_node *parameter = macro->items; parameter && used < arguments.count;
         parameter = parameter->next)
        *tpl_slot(run, parameter->binding, 0) = arguments.items[used++];
    size_t left = arguments.count - used;
    if (macro->scopes->varargs)
        *tpl_slot(run, macro->scopes->varargs, 0) =
            tpl_array(run, TPL_TUPLE, left > 0 ? arguments.items + used : NULL, left);
    else if (left > 0)
        tpl_fail(run, "the macro '%.*s' takes at most %zu arguments, not %zu", TPL_SHOWN(name_of(macro)),
                 used, arguments.count);
}

/* The parameter of this name, if it has no value yet. */
static const tpl_binding *open_parameter(tpl_run *run, const tpl_node *macro, gb_bytes name)
{
    for (const tpl_node *parameter = macro->items; parameter; parameter = parameter->next) {
        tpl_spend(run, TPL_SCAN_COST + name.size, 1);
        if (gb_bytes_equal(tpl_bytes(parameter->symbol->text), name))
            return tpl_slot(run, parameter->binding, 0)->kind == TPL_MISSING ? parameter->binding : NULL;
    }
    return gb_bytes_is(name, "caller") ? macro->scopes->caller : NULL;
}

static void bind_keywords(tpl_run *run, const tpl_node *macro, tpl_arguments arguments)
{
    const tpl_binding *kwargs = macro->scopes->kwargs;
    if (kwargs)
        *tpl_slot(run, kwargs, 0) = tpl_new(run, TPL_DICT, 0);
    for (size_t i = 0; i < tpl_keyword_count(arguments); i++) {
        tpl_value name = tpl_key_at(arguments.keywords, i);
        const tpl_binding *parameter = open_parameter(run, macro, tpl_bytes(name));
        if (parameter)
            *tpl_slot(run, parameter, 0) = tpl_value_at(arguments.keywords, i);
        else if (kwargs)
            tpl_dict_set(run, *tpl_slot(run, kwargs, 0), name, tpl_value_at(arguments.keywords, i));
        else
            tpl_fail(run, "the macro '%.*s' takes no further keyword '%.*s'", TPL_SHOWN(name_of(macro)),
                     TPL_SHOWN(tpl_bytes(name)));
    }
}

static void fill_defaults(tpl_run *run, const tpl_node *macro)
{
    for (const tpl_node *parameter = macro->items; parameter; parameter = parameter->next) {
        if (parameter->right && tpl_slot(run, parameter->binding, 0)->kind == TPL_MISSING)
            tpl_assign(run, parameter, tpl_evaluate(run, parameter->right));
    }
}

tpl_value tpl_call_macro(tpl_run *run, tpl_value macro, tpl_arguments arguments)
{
    const closure *called = macro.object->data;
    const tpl_node *node = called->node;
    tpl_suspension suspended = tpl_enter_frame(run, node->scopes, called->frame);
    tpl_enter_scope(run, node->scopes);
    bind_positional(run, node, arguments);
    bind_keywords(run, node, arguments);
    fill_defaults(run, node);
    tpl_execute(run, node->body);
    return tpl_as(run->autoescape ? TPL_MARKUP : TPL_TEXT, tpl_leave_frame(run, suspended));
}

tpl_value tpl_macro_attribute(tpl_run *run, tpl_value macro, gb_bytes name)
{
    const tpl_node *node = ((const closure *)macro.object->data)->node;
    if (gb_bytes_is(name, "name"))
        return node->left ? node->left->symbol->text : tpl_none();
    if (gb_bytes_is(name, "catch_kwargs"))
        return tpl_bool(node->scopes->kwargs != NULL);
    if (gb_bytes_is(name, "catch_varargs"))
        return tpl_bool(node->scopes->varargs != NULL);
    if (gb_bytes_is(name, "caller"))
        return tpl_bool(node->scopes->caller != NULL);
    if (!gb_bytes_is(name, "arguments"))
        return tpl_missing();
    tpl_value names = tpl_new(run, TPL_TUPLE, 0);
    for (const tpl_node *parameter = node->items; parameter; parameter = parameter->next)
        tpl_push(run, names, parameter->symbol->text);
    return names;
}
