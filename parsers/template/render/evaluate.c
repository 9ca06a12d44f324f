#include "parsers/template/render/evaluate.h"

#include "parsers/template/library/access.h"
#include "parsers/template/values/compare.h"
#include "parsers/template/values/dict.h"
#include "parsers/template/values/iterate.h"
#include "parsers/template/values/number.h"
#include "parsers/template/values/operators.h"
#include "parsers/template/values/print.h"
#include "parsers/template/values/text.h"

tpl_value *tpl_slot(const tpl_run *run, const tpl_binding *binding, uint32_t hops)
{
    tpl_value frame = run->frame;
    for (; hops > 0; hops--)
        frame = tpl_at(frame, 0);
    return &frame.object->items[binding->slot];
}

bool tpl_holds(tpl_run *run, const tpl_node *test)
{
    return tpl_is_true(run, tpl_evaluate(run, test));
}

/* Evaluates an operand, and leaves faults pointing at the node that uses it. */
static tpl_value operand_of(tpl_run *run, const tpl_node *user, const tpl_node *operand)
{
    tpl_value value = tpl_evaluate(run, operand);
    run->offset = user->offset;
    return value;
}

static tpl_value evaluate_name(tpl_run *run, const tpl_node *node)
{
    tpl_spend(run, node->hops, TPL_SCAN_COST);
    return tpl_hold(run,
                    tpl_or(*tpl_slot(run, node->binding, node->hops), tpl_undefined(node->symbol->text)));
}

static tpl_value evaluate_items(tpl_run *run, const tpl_node *node, tpl_kind kind)
{
    size_t count = 0;
    for (const tpl_node *item = node->items; item; item = item->next)
        count++;
    tpl_value items = tpl_new(run, kind, count);
    for (const tpl_node *item = node->items; item; item = item->next)
        tpl_push(run, items, operand_of(run, node, item));
    return items;
}

static tpl_value evaluate_dict(tpl_run *run, const tpl_node *node)
{
    tpl_value parts = evaluate_items(run, node, TPL_LIST);
    tpl_value dict = tpl_new(run, TPL_DICT, tpl_count(parts));
    for (size_t i = 0; i < tpl_count(parts); i += 2)
        tpl_dict_set(run, dict, tpl_at(parts, i), tpl_at(parts, i + 1));
    return dict;
}

static void add_keyword(tpl_run *run, tpl_arguments *arguments, tpl_value name, tpl_value value)
{
    if (arguments->keywords.kind == TPL_MISSING)
        arguments->keywords = tpl_new(run, TPL_DICT, 4);
    if (!tpl_dict_set(run, arguments->keywords, tpl_need_text(run, name), value))
        tpl_fail(run, "the keyword '%.*s' is given twice", TPL_SHOWN(tpl_bytes(name)));
}

static void spread_dict(tpl_run *run, tpl_arguments *arguments, tpl_value dict)
{
    if (dict.kind != TPL_DICT)
        tpl_wrong_type(run, "a dict after **", dict);
    for (size_t i = 0; i < tpl_entry_count(dict); i++)
        add_keyword(run, arguments, tpl_key_at(dict, i), tpl_value_at(dict, i));
}

static tpl_arguments evaluate_arguments(tpl_run *run, const tpl_node *node)
{
    tpl_arguments arguments = {0};
    if (!node->items)
        return arguments;
    tpl_value positional = tpl_new(run, TPL_LIST, 3);
    for (const tpl_node *item = node->items; item; item = item->next) {
        if (item->kind == TPL_NODE_KEYWORD) {
            add_keyword(run, &arguments, item->symbol->text, operand_of(run, node, item->left));
        } else if (item->kind == TPL_NODE_SPREAD_DICT) {
            spread_dict(run, &arguments, operand_of(run, node, item->left));
        } else if (item->kind == TPL_NODE_SPREAD) {
            tpl_value more = tpl_to_array(run, operand_of(run, node, item->left));
            tpl_extend(run, positional, more.object->items, tpl_count(more));
        } else {
            tpl_push(run, positional, operand_of(run, node, item));
        }
    }
    arguments.items = positional.object->items;
    arguments.count = tpl_count(positional);
    return arguments;
}

tpl_value tpl_evaluate_call(tpl_run *run, const tpl_node *node, tpl_value caller)
{
    tpl_value callee = operand_of(run, node, node->left);
    tpl_arguments arguments = evaluate_arguments(run, node);
    if (caller.kind != TPL_MISSING)
        add_keyword(run, &arguments, tpl_string(run, "caller"), caller);
    return tpl_call_value(run, callee, arguments);
}

static tpl_value evaluate_builtin(tpl_run *run, const tpl_node *node)
{
    tpl_value subject = operand_of(run, node, node->left);
    tpl_arguments arguments = evaluate_arguments(run, node);
    const tpl_builtin *builtin = node->builtin;
    if (!builtin)
        builtin = tpl_need_builtin(run, node->symbol->text, node->kind == TPL_NODE_FILTER);
    return tpl_apply(run, builtin, subject, arguments);
}

static tpl_value evaluate_pair(tpl_run *run, const tpl_node *node)
{
    tpl_value left = tpl_evaluate(run, node->left);
    tpl_value right = operand_of(run, node, node->right);
    return node->kind == TPL_NODE_ITEM ? tpl_get_item(run, left, right)
                                       : tpl_operate(run, node->op, left, right);
}

static tpl_value evaluate_slice(tpl_run *run, const tpl_node *node)
{
    tpl_value subject = tpl_evaluate(run, node->left);
    tpl_value bounds = evaluate_items(run, node, TPL_LIST);
    return tpl_slice(run, subject, tpl_at(bounds, 0), tpl_at(bounds, 1), tpl_at(bounds, 2));
}

static tpl_value evaluate_logic(tpl_run *run, const tpl_node *node)
{
    tpl_value left = tpl_evaluate(run, node->left);
    return tpl_is_true(run, left) == (node->kind == TPL_NODE_OR) ? left : tpl_evaluate(run, node->right);
}

static tpl_value evaluate_concat(tpl_run *run, const tpl_node *node)
{
    tpl_value parts = evaluate_items(run, node, TPL_LIST);
    return tpl_concat(run, parts, tpl_string(run, ""), node->escaping == TPL_ESCAPE_ALWAYS);
}

static tpl_value evaluate_comparison(tpl_run *run, const tpl_node *node)
{
    tpl_value left = tpl_evaluate(run, node->left);
    for (const tpl_node *operand = node->items; operand; operand = operand->next) {
        tpl_value right = operand_of(run, operand, operand->left);
        if (!tpl_compare(run, operand->op, left, right))
            return tpl_bool(false);
        left = right;
    }
    return tpl_bool(true);
}

static tpl_value evaluate_choice(tpl_run *run, const tpl_node *node)
{
    const tpl_node *chosen = tpl_holds(run, node->test) ? node->left : node->right;
    return chosen ? tpl_evaluate(run, chosen) : tpl_undefined(tpl_none());
}

tpl_value tpl_evaluate(tpl_run *run, const tpl_node *node)
{
    run->offset = node->offset;
    tpl_step_in(run);
    switch (node->kind) {
    case TPL_NODE_CONSTANT:
        return node->value;
    case TPL_NODE_NAME:
        return evaluate_name(run, node);
    case TPL_NODE_CAPTURED:
        return run->captured;
    case TPL_NODE_LIST:
        return evaluate_items(run, node, TPL_LIST);
    case TPL_NODE_TUPLE:
        return evaluate_items(run, node, TPL_TUPLE);
    case TPL_NODE_DICT:
        return evaluate_dict(run, node);
    case TPL_NODE_ATTRIBUTE:
        return tpl_get_attribute(run, operand_of(run, node, node->left), node->symbol->text);
    case TPL_NODE_ITEM:
    case TPL_NODE_BINARY:
        return evaluate_pair(run, node);
    case TPL_NODE_SLICE:
        return evaluate_slice(run, node);
    case TPL_NODE_CALL:
        return tpl_evaluate_call(run, node, tpl_missing());
    case TPL_NODE_FILTER:
    case TPL_NODE_TEST:
        return evaluate_builtin(run, node);
    case TPL_NODE_NOT:
        return tpl_bool(!tpl_holds(run, node->left));
    case TPL_NODE_SIGN:
        return tpl_apply_sign(run, node->op, operand_of(run, node, node->left));
    case TPL_NODE_AND:
    case TPL_NODE_OR:
        return evaluate_logic(run, node);
    case TPL_NODE_CONCAT:
        return evaluate_concat(run, node);
    case TPL_NODE_COMPARE:
        return evaluate_comparison(run, node);
    case TPL_NODE_CHOICE:
        return evaluate_choice(run, node);
    default:
        tpl_unsupported(run, "%.*s", TPL_SHOWN(tpl_bytes(node->value)));
    }
}
