/* A loop takes an item only when it needs one, since its `if` may depend on what the body has set. */
#include "parsers/template/render/loop.h"

#include "parsers/template/values/compare.h"
#include "parsers/template/values/iterate.h"

typedef struct {
    tpl_value items; /* an iterator */
    tpl_value previous;
    tpl_value current;
    tpl_value following; /* TPL_MISSING unless it was looked at */
    tpl_value last_changed;
    tpl_value outer_frame;
    const tpl_node *node;
    int64_t taken;
    int64_t length; /* -1 until it is known */
    int64_t depth;
} loop_state;

#define LOOP_VALUE_COUNT (offsetof(loop_state, node) / sizeof(tpl_value))

/* The context is the loop's node, and the state holds the frame in which it runs. */
static bool next_passing(tpl_run *run, tpl_iterator *iterator, tpl_value *ret_item)
{
    const tpl_node *node = iterator->context;
    tpl_value frame = run->frame;
    size_t mark = tpl_mark(run);
    bool found = false;
    run->frame = iterator->state[0];
    for (tpl_value item; !found && tpl_next(run, iterator->source, &item); tpl_release(run, mark)) {
        tpl_enter_scope(run, &node->scopes[TPL_SCOPE_TEST]);
        tpl_assign(run, node->items, item);
        found = tpl_holds(run, node->test);
    }
    if (found)
        *ret_item = tpl_evaluate(run, node->items);
    run->frame = frame;
    return found;
}

static tpl_value new_loop(tpl_run *run, const tpl_node *node, tpl_value iterable, int64_t depth)
{
    tpl_value items = tpl_iterate(run, iterable);
    if (node->test)
        items = tpl_new_iterator(run, (tpl_iterator){items, {run->frame}, next_passing, node});
    tpl_value loop = tpl_new_record(run, TPL_LOOP, sizeof(loop_state), LOOP_VALUE_COUNT);
    *(loop_state *)loop.object->data = (loop_state){
        .items = items,
        .outer_frame = tpl_at(run->frame, 0),
        .node = node,
        .length = !node->test && tpl_is_sized(iterable) ? (int64_t)tpl_length(run, iterable) : -1,
        .depth = depth,
    };
    return loop;
}

static tpl_value peek(tpl_run *run, loop_state *state)
{
    tpl_value item;
    if (state->following.kind == TPL_MISSING && tpl_next(run, tpl_hold(run, state->items), &item))
        state->following = item;
    return state->following;
}

static bool take_item(tpl_run *run, loop_state *state)
{
    if (peek(run, state).kind == TPL_MISSING)
        return false;
    state->previous = state->current;
    state->current = state->following;
    state->following = tpl_missing();
    state->taken++;
    return true;
}

static bool next_with_loop(tpl_run *run, tpl_iterator *iterator, tpl_value *ret_item)
{
    loop_state *state = iterator->source.object->data;
    if (!take_item(run, state))
        return false;
    *ret_item = tpl_pair(run, state->current, iterator->source);
    return true;
}

tpl_value tpl_iterate_loop(tpl_run *run, tpl_value loop)
{
    return tpl_new_iterator(run, (tpl_iterator){loop, .advance = next_with_loop});
}

static tpl_flow run_loop(tpl_run *run, const tpl_node *node, tpl_value iterable, int64_t depth)
{
    tpl_value loop = new_loop(run, node, iterable, depth);
    loop_state *state = loop.object->data;
    size_t mark = tpl_mark(run);
    /* As in Jinja2, `else` runs unless some pass reached the end of the body. */
    bool completed_a_pass = false;
    for (tpl_flow flow = TPL_FLOW_ON; flow != TPL_FLOW_BREAK && take_item(run, state);
         tpl_release(run, mark)) {
        tpl_enter_scope(run, node->scopes);
        *tpl_slot(run, node->scopes->loop, 0) = loop;
        tpl_assign(run, node->left, tpl_hold(run, state->current));
        flow = tpl_execute(run, node->body);
        completed_a_pass |= flow == TPL_FLOW_ON;
    }
    if (completed_a_pass)
        return TPL_FLOW_ON;
    tpl_enter_scope(run, &node->scopes[TPL_SCOPE_OTHERWISE]);
    return tpl_execute(run, node->otherwise);
}

static tpl_value run_recursive(tpl_run *run, const tpl_node *node, tpl_value outer_frame, tpl_value iterable,
                               int64_t depth)
{
    tpl_suspension suspended = tpl_enter_frame(run, node->scopes, outer_frame);
    run_loop(run, node, iterable, depth);
    return tpl_as(tpl_escapes(run, node) ? TPL_MARKUP : TPL_TEXT, tpl_leave_frame(run, suspended));
}

tpl_flow tpl_execute_for(tpl_run *run, const tpl_node *node)
{
    tpl_value iterable = tpl_evaluate(run, node->right);
    if (!node->is_recursive)
        return run_loop(run, node, iterable, 1);
    tpl_value text = run_recursive(run, node, run->frame, iterable, 1);
    tpl_add(run, run->out, tpl_bytes(text));
    return TPL_FLOW_ON;
}

size_t tpl_loop_length(tpl_run *run, tpl_value loop)
{
    loop_state *state = loop.object->data;
    if (state->length < 0) {
        tpl_value rest = tpl_to_list(run, tpl_hold(run, state->items));
        state->items = tpl_iterate(run, rest);
        state->length = state->taken + (state->following.kind != TPL_MISSING) + (int64_t)tpl_count(rest);
    }
    return (size_t)state->length;
}

static tpl_value recurse(tpl_run *run, const tpl_call *call)
{
    const loop_state *state = call->self.object->data;
    if (!state->node->is_recursive)
        tpl_fail(run, "only a loop marked 'recursive' can be called");
    return run_recursive(run, state->node, state->outer_frame, call->at[0], state->depth + 1);
}

const tpl_builtin tpl_loop_recursion = {"loop", recurse, "iterable"};

static tpl_value cycle(tpl_run *run, const tpl_call *call)
{
    const loop_state *state = call->self.object->data;
    if (call->all.count == 0 || tpl_keyword_count(call->all) > 0)
        tpl_fail(run, "cycle takes one or more values, and no keyword");
    return call->all.items[(size_t)(state->taken - 1) % call->all.count];
}

static tpl_value changed(tpl_run *run, const tpl_call *call)
{
    loop_state *state = call->self.object->data;
    if (tpl_keyword_count(call->all) > 0)
        tpl_fail(run, "changed takes no keyword");
    tpl_value values = tpl_array(run, TPL_TUPLE, call->all.items, call->all.count);
    if (tpl_equal(run, tpl_hold(run, state->last_changed), values))
        return tpl_bool(false);
    state->last_changed = values;
    return tpl_bool(true);
}

tpl_value tpl_loop_attribute(tpl_run *run, tpl_value loop, gb_bytes name)
{
    static const tpl_builtin methods[] = {{"cycle", cycle, "*"}, {"changed", changed, "*"}, {0}};
    loop_state *state = loop.object->data;
    if (gb_bytes_is(name, "first"))
        return tpl_bool(state->taken == 1);
    if (gb_bytes_is(name, "last"))
        return tpl_bool(peek(run, state).kind == TPL_MISSING);
    if (gb_bytes_is(name, "previtem"))
        return tpl_hold(run, state->previous);
    if (gb_bytes_is(name, "nextitem"))
        return tpl_hold(run, peek(run, state));
    if (gb_bytes_is(name, "length"))
        return tpl_int((int64_t)tpl_loop_length(run, loop));
    bool from_zero = gb_bytes_ends(name, GB_LITERAL("0"));
    gb_bytes counter = gb_bytes_slice(name, 0, name.size - from_zero);
    if (gb_bytes_is(counter, "index"))
        return tpl_int(state->taken - from_zero);
    if (gb_bytes_is(counter, "revindex"))
        return tpl_int((int64_t)tpl_loop_length(run, loop) - state->taken + !from_zero);
    if (gb_bytes_is(counter, "depth"))
        return tpl_int(state->depth - from_zero);
    const tpl_builtin *method = tpl_find_builtin(methods, name);
    return method ? tpl_new_function(run, method, loop) : tpl_missing();
}
