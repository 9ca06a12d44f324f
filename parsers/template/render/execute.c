#include "parsers/template/render/execute.h"

#include "parsers/template/render/loop.h"
#include "parsers/template/render/macro.h"
#include "parsers/template/values/dict.h"
#include "parsers/template/values/iterate.h"
#include "parsers/template/values/print.h"
#include "parsers/template/values/text.h"

#define FLUSH_BYTES (64 * GB_KIB)
/* A byte that is sent is copied several times more before it reaches the caller. */
#define SEND_COST (TPL_SCAN_COST / 2)

void tpl_flush(tpl_run *run)
{
    gb_bytes text = tpl_bytes(run->stream);
    tpl_spend(run, text.size, SEND_COST);
    run->sent_bytes += text.size;
    if (run->sent_bytes > run->parse->limits->max_output_bytes)
        tpl_exceed(run, GB_LIMIT_OUTPUT);
    gb_send_bytes(run->parse->session, text);
    run->stream.object->size = 0;
}

tpl_value tpl_new_frame(tpl_run *run, const tpl_scope *owner, tpl_value outer)
{
    tpl_value frame =
        tpl_new_record(run, TPL_LIST, owner->frame_slots * sizeof(tpl_value), owner->frame_slots);
    frame.object->items[0] = outer;
    return frame;
}

tpl_suspension tpl_enter_frame(tpl_run *run, const tpl_scope *owner, tpl_value outer)
{
    tpl_suspension suspended = {run->frame, run->out, run->offset, tpl_mark(run)};
    tpl_descend(run);
    run->frame = tpl_new_frame(run, owner, outer);
    run->out = tpl_new_text(run);
    return suspended;
}

tpl_value tpl_leave_frame(tpl_run *run, tpl_suspension suspended)
{
    tpl_value text = run->out;
    tpl_ascend(run);
    run->frame = suspended.frame;
    run->out = suspended.out;
    run->offset = suspended.offset;
    return tpl_release_but(run, suspended.mark, text);
}

static tpl_value from_context(tpl_run *run, gb_bytes name)
{
    tpl_value value = tpl_dict_find(run, run->context, name);
    if (value.kind != TPL_MISSING)
        return value;
    if (gb_bytes_is(name, "self"))
        tpl_unsupported(run, "'self'");
    const tpl_builtin *global = tpl_find_global(name, run->is_chat);
    return global ? tpl_new_function(run, global, tpl_none()) : value;
}

void tpl_enter_scope(tpl_run *run, const tpl_scope *scope)
{
    for (const tpl_binding *binding = scope->bindings; binding; binding = binding->next) {
        tpl_value value = tpl_missing();
        uint32_t hops = binding->outer ? binding->frame_level - binding->outer->frame_level : 0;
        tpl_spend(run, 1 + hops, TPL_SCAN_COST);
        if (binding->outer)
            value = *tpl_slot(run, binding->outer, hops);
        if (value.kind == TPL_MISSING && binding->start >= TPL_START_CONTEXT)
            value = from_context(run, tpl_bytes(binding->symbol->text));
        *tpl_slot(run, binding, 0) = value;
    }
}

void tpl_assign(tpl_run *run, const tpl_node *target, tpl_value value)
{
    run->offset = target->offset;
    tpl_step_in(run);
    if (target->kind == TPL_NODE_NAME) {
        *tpl_slot(run, target->binding, target->hops) = value;
    } else if (target->kind == TPL_NODE_ATTRIBUTE) {
        tpl_value owner = tpl_evaluate(run, target->left);
        if (owner.kind != TPL_NAMESPACE)
            tpl_wrong_type(run, "a namespace to set an attribute of", owner);
        tpl_dict_set(run, owner, target->symbol->text, value);
    } else {
        size_t count = 0;
        for (const tpl_node *item = target->items; item; item = item->next)
            count++;
        const tpl_value *values = tpl_unpack(run, value, count).object->items;
        for (const tpl_node *item = target->items; item; item = item->next)
            tpl_assign(run, item, *values++);
    }
}

static void execute_print(tpl_run *run, const tpl_node *node)
{
    for (const tpl_node *item = node->items; item; item = item->next) {
        tpl_value value = tpl_evaluate(run, item);
        if (tpl_escapes(run, node))
            tpl_add_escaped(run, run->out, value);
        else
            tpl_add_str(run, run->out, value);
    }
}

static tpl_flow execute_if(tpl_run *run, const tpl_node *node)
{
    for (const tpl_node *branch = node->items; branch; branch = branch->next) {
        if (tpl_holds(run, branch->test))
            return tpl_execute(run, branch->body);
    }
    return tpl_execute(run, node->otherwise);
}

/* A set block or a filter block. */
static tpl_flow execute_capture(tpl_run *run, const tpl_node *node)
{
    tpl_value out = run->out;
    tpl_value body = tpl_new_text(run);
    tpl_enter_scope(run, node->scopes);
    run->out = body;
    tpl_flow flow = tpl_execute(run, node->body);
    run->out = out;
    if (flow != TPL_FLOW_ON)
        return flow;
    run->captured = tpl_as(tpl_escapes(run, node) && node->right->left ? TPL_MARKUP : TPL_TEXT, body);
    tpl_value value = tpl_evaluate(run, node->right);
    if (node->kind == TPL_NODE_FILTER_BLOCK)
        tpl_add(run, out, tpl_bytes(tpl_need_text(run, value)));
    else
        tpl_assign(run, node->left, run->autoescape ? tpl_as(TPL_MARKUP, tpl_to_text(run, value)) : value);
    return TPL_FLOW_ON;
}

static void execute_call_block(tpl_run *run, const tpl_node *node)
{
    tpl_value text = tpl_evaluate_call(run, node->right, tpl_new_macro(run, node));
    tpl_add(run, run->out, tpl_bytes(tpl_need_text(run, text)));
}

/* A with, generation, block or autoescape tag. */
static tpl_flow execute_scope(tpl_run *run, const tpl_node *node)
{
    bool autoescape = run->autoescape;
    if (node->is_required)
        tpl_fail(run, "the block '%.*s' is required, and no template gives it",
                 TPL_SHOWN(tpl_bytes(node->symbol->text)));
    tpl_enter_scope(run, node->scopes);
    for (const tpl_node *item = node->items; item; item = item->next)
        tpl_assign(run, item->left, tpl_evaluate(run, item->right));
    if (node->test)
        run->autoescape = tpl_holds(run, node->test);
    tpl_flow flow = tpl_execute(run, node->body);
    run->autoescape = autoescape;
    return flow;
}

static tpl_flow execute_statement(tpl_run *run, const tpl_node *node)
{
    switch (node->kind) {
    case TPL_NODE_TEXT:
        tpl_add(run, run->out, tpl_bytes(node->value));
        return TPL_FLOW_ON;
    case TPL_NODE_PRINT:
        execute_print(run, node);
        return TPL_FLOW_ON;
    case TPL_NODE_IF:
        return execute_if(run, node);
    case TPL_NODE_FOR:
        return tpl_execute_for(run, node);
    case TPL_NODE_SET:
        tpl_assign(run, node->left, tpl_evaluate(run, node->right));
        return TPL_FLOW_ON;
    case TPL_NODE_SET_BLOCK:
    case TPL_NODE_FILTER_BLOCK:
        return execute_capture(run, node);
    case TPL_NODE_MACRO:
        tpl_assign(run, node->left, tpl_new_macro(run, node));
        return TPL_FLOW_ON;
    case TPL_NODE_CALL_BLOCK:
        execute_call_block(run, node);
        return TPL_FLOW_ON;
    case TPL_NODE_BREAK:
        return TPL_FLOW_BREAK;
    case TPL_NODE_CONTINUE:
        return TPL_FLOW_CONTINUE;
    case TPL_NODE_REFERENCE:
        tpl_raise(&run->fault, GB_EXTERNAL_REF_TEMPLATE, node->offset, "rendering cannot go on without it");
    default:
        return execute_scope(run, node);
    }
}

tpl_flow tpl_execute(tpl_run *run, const tpl_node *statements)
{
    size_t mark = tpl_mark(run);
    tpl_flow flow = TPL_FLOW_ON;
    for (const tpl_node *node = statements; node && flow == TPL_FLOW_ON; node = node->next) {
        run->offset = node->offset;
        tpl_step_in(run);
        flow = execute_statement(run, node);
        if (run->stream.object->size >= FLUSH_BYTES)
            tpl_flush(run);
        tpl_release(run, mark);
    }
    return flow;
}
