/* Decides which variable each name stands for, as Jinja2's compiler does.
 *
 * Each scope is walked twice. The first walk declares its variables and stays out of inner scopes; the second
 * binds its names and enters them. So an inner scope sees all the variables of an outer one, even those that
 * are set further down.
 */
#include "parsers/template/library/builtin.h"
#include "parsers/template/syntax/tree.h"

/* Passed by value, so that what a node changes holds only beneath it. */
typedef struct {
    tpl_tree *tree;
    tpl_scope *scope;
    tpl_scope *frame; /* the scope that owns the frame */
    uint32_t scope_level;
    uint32_t frame_level;
    uint32_t block_level;   /* variables of scopes above this level are outside the current block */
    uint32_t visible_level; /* and of those, the block sees the ones up to this level */
    tpl_escaping escaping;
    bool is_conditional;
    bool in_loop;
} place;

enum {
    ROOT_LEVEL = 1
};

static void bind_names(place at, tpl_node *list);

/* ---- Declaring ---- */

static tpl_binding *add_binding(const place *at, tpl_symbol *symbol, tpl_start start,
                                const tpl_binding *outer)
{
    tpl_binding *binding = gb_region_alloc(&at->tree->region, 1, sizeof *binding);
    bool from_context = start == TPL_START_CONTEXT || start == TPL_START_OUTER_OR_CONTEXT;
    *binding = (tpl_binding){
        .symbol = symbol,
        .start = start,
        .may_be_global = from_context || (outer && outer->may_be_global),
        .scope_level = at->scope_level,
        .frame_level = at->frame_level,
        .slot = at->frame->frame_slots++,
        .outer = outer,
        .shadowed = symbol->binding,
        .next = at->scope->bindings,
    };
    symbol->is_variable |= start == TPL_START_CONTEXT;
    symbol->binding = binding;
    at->scope->bindings = binding;
    return binding;
}

static bool is_local(const place *at, const tpl_binding *binding)
{
    return binding && binding->scope_level == at->scope_level;
}

static bool is_in_reach(const place *at, const tpl_binding *binding)
{
    return binding && binding->scope_level >= at->block_level;
}

/* A block takes from its context what the template has set at its top; a scoped one, all that is around it.
 */
static void add_from_context(const place *at, tpl_symbol *symbol)
{
    const tpl_binding *outer = symbol->binding;
    while (outer && outer->scope_level > at->visible_level)
        outer = outer->shadowed;
    add_binding(at, symbol, outer ? TPL_START_OUTER_OR_CONTEXT : TPL_START_CONTEXT, outer);
}

static void declare_name(const place *at, const tpl_node *name)
{
    const tpl_binding *known = name->symbol->binding;
    if (is_in_reach(at, known)) {
        if (name->is_target && !is_local(at, known))
            add_binding(at, name->symbol, TPL_START_OUTER, known);
    } else if (name->is_target && !at->is_conditional) {
        add_binding(at, name->symbol, TPL_START_UNSET, NULL);
    } else {
        add_from_context(at, name->symbol);
    }
}

static const tpl_binding *declare_parameter(const place *at, tpl_symbol *symbol)
{
    return is_local(at, symbol->binding) ? symbol->binding
                                         : add_binding(at, symbol, TPL_START_PARAMETER, NULL);
}

static void declare_target(const place *at, const tpl_node *target)
{
    if (target->kind == TPL_NODE_NAME)
        declare_parameter(at, target->symbol);
    for (const tpl_node *item = target->items; item; item = item->next)
        declare_target(at, item);
}

static void declare(const place *at, const tpl_node *list);

static void declare_children(const place *at, const tpl_node *node)
{
    const tpl_node *const lists[] = TPL_CHILDREN(node);
    for (size_t i = 0; i < GB_COUNT(lists); i++)
        declare(at, lists[i]);
}

static void declare_if(place at, const tpl_node *node)
{
    at.is_conditional = true;
    declare_children(&at, node);
}

static void declare_node(const place *at, const tpl_node *node)
{
    switch (node->kind) {
    case TPL_NODE_NAME:
        declare_name(at, node);
        break;
    case TPL_NODE_IF:
        declare_if(*at, node);
        break;
    case TPL_NODE_SET:
    case TPL_NODE_REFERENCE:
        declare(at, node->right);
        declare(at, node->kind == TPL_NODE_SET ? node->left : node->items);
        break;
    case TPL_NODE_SET_BLOCK:
    case TPL_NODE_MACRO:
        declare(at, node->left);
        break;
    case TPL_NODE_FOR:
    case TPL_NODE_CALL_BLOCK:
    case TPL_NODE_FILTER_BLOCK:
        declare(at, node->right);
        break;
    case TPL_NODE_WITH:
        for (const tpl_node *item = node->items; item; item = item->next)
            declare(at, item->right);
        break;
    case TPL_NODE_AUTOESCAPE:
    case TPL_NODE_BLOCK:
        break;
    default:
        declare_children(at, node);
    }
}

static void declare(const place *at, const tpl_node *list)
{
    for (const tpl_node *node = list; node; node = node->next)
        declare_node(at, node);
}

/* ---- Scopes ---- */

static tpl_scope *new_scopes(const place *at, tpl_node *node, size_t count)
{
    node->scopes = gb_region_alloc(&at->tree->region, count, sizeof *node->scopes);
    return node->scopes;
}

static place open_scope(place at, tpl_scope *scope)
{
    at.scope = scope;
    at.scope_level++;
    at.is_conditional = false;
    return at;
}

static place open_frame(place at, tpl_scope *owner)
{
    at.frame = owner;
    at.frame_level++;
    owner->frame_slots = 1;
    return at;
}

static void close_scope(const place *at)
{
    for (const tpl_binding *binding = at->scope->bindings; binding; binding = binding->next)
        binding->symbol->binding = binding->shadowed;
}

static void resolve_body(place at, tpl_node *body)
{
    declare(&at, body);
    bind_names(at, body);
    close_scope(&at);
}

/* ---- Binding ---- */

static void bind_name(const place *at, tpl_node *name)
{
    if (name->is_target && at->in_loop && tpl_is_named(name, "loop"))
        tpl_raise(&at->tree->fault, GB_MALFORMED_TEMPLATE, name->offset,
                  "'loop' cannot be set inside a loop");
    name->binding = name->symbol->binding;
    name->hops = at->frame_level - name->binding->frame_level;
}

static void bind_for(place at, tpl_node *node)
{
    tpl_scope *scopes = new_scopes(&at, node, 3);
    bind_names(at, node->right);
    at.in_loop = true;
    if (node->is_recursive)
        at = open_frame(at, scopes);
    if (node->test) {
        place test = open_scope(at, &scopes[TPL_SCOPE_TEST]);
        declare_target(&test, node->items);
        bind_names(test, node->items);
        resolve_body(test, node->test);
    }
    place body = open_scope(at, scopes);
    scopes->loop = declare_parameter(&body, tpl_intern(at.tree, GB_LITERAL("loop")));
    declare_target(&body, node->left);
    bind_names(body, node->left);
    resolve_body(body, node->body);
    resolve_body(open_scope(at, &scopes[TPL_SCOPE_OTHERWISE]), node->otherwise);
}

static const tpl_node *first_mention(const tpl_node *list, const tpl_symbol *symbol)
{
    for (const tpl_node *node = list; node; node = node->next) {
        if (node->kind == TPL_NODE_NAME && node->symbol == symbol)
            return node;
        const tpl_node *const lists[] = TPL_CHILDREN(node);
        for (size_t i = 0; i < GB_COUNT(lists) && node->kind != TPL_NODE_BLOCK; i++) {
            const tpl_node *found = lists[i] ? first_mention(lists[i], symbol) : NULL;
            if (found)
                return found;
        }
    }
    return NULL;
}

/* A macro takes `caller`, `varargs` or `kwargs` if its body reads that name before it sets it. */
static bool reads_first(const tpl_node *macro, const tpl_symbol *symbol)
{
    const tpl_node *mention = first_mention(macro->body, symbol);
    return mention && !mention->is_target;
}

static const tpl_binding *declare_implied(const place *at, const tpl_node *macro, const char *name)
{
    tpl_symbol *symbol = tpl_intern(at->tree, gb_bytes_of(name));
    return !is_local(at, symbol->binding) && reads_first(macro, symbol) ? declare_parameter(at, symbol)
                                                                        : NULL;
}

static void bind_macro(place at, tpl_node *node)
{
    tpl_scope *scope = new_scopes(&at, node, 1);
    bind_names(at, node->left);
    bind_names(at, node->right);
    at = open_frame(open_scope(at, scope), scope);
    for (tpl_node *parameter = node->items; parameter; parameter = parameter->next) {
        if (is_local(&at, parameter->symbol->binding))
            tpl_raise(&at.tree->fault, GB_MALFORMED_TEMPLATE, parameter->offset,
                      "two parameters have this name");
        parameter->binding = declare_parameter(&at, parameter->symbol);
    }
    scope->caller = declare_implied(&at, node, "caller");
    scope->varargs = declare_implied(&at, node, "varargs");
    scope->kwargs = declare_implied(&at, node, "kwargs");
    for (const tpl_node *parameter = node->items; parameter; parameter = parameter->next)
        declare(&at, parameter->right);
    declare(&at, node->body);
    for (tpl_node *parameter = node->items; parameter; parameter = parameter->next)
        bind_names(at, parameter->right);
    bind_names(at, node->body);
    close_scope(&at);
}

static void bind_with(place at, tpl_node *node)
{
    for (tpl_node *item = node->items; item; item = item->next)
        bind_names(at, item->right);
    at = open_scope(at, new_scopes(&at, node, 1));
    for (tpl_node *item = node->items; item; item = item->next) {
        declare_target(&at, item->left);
        bind_names(at, item->left);
    }
    resolve_body(at, node->body);
}

/* A set, filter or autoescape block, whose expression sees the variables of its body. */
static void bind_wrapper(place at, tpl_node *node)
{
    bind_names(at, node->left);
    at = open_scope(at, new_scopes(&at, node, 1));
    declare(&at, node->test);
    declare(&at, node->body);
    declare(&at, node->right);
    bind_names(at, node->test);
    bind_names(at, node->right);
    if (node->test && (node->test->kind != TPL_NODE_CONSTANT || node->test->value.kind != TPL_BOOL))
        at.escaping = TPL_ESCAPE_AS_SET;
    else if (node->test && at.escaping != TPL_ESCAPE_AS_SET)
        at.escaping = node->test->value.integer ? TPL_ESCAPE_ALWAYS : TPL_ESCAPE_NEVER;
    bind_names(at, node->body);
    close_scope(&at);
}

static void bind_block(place at, tpl_node *node)
{
    if (node->is_scoped)
        at.visible_level = at.scope_level;
    else if (at.block_level == 0)
        at.visible_level = ROOT_LEVEL;
    at = open_scope(at, new_scopes(&at, node, 1));
    at.block_level = at.scope_level;
    at.escaping = TPL_ESCAPE_NEVER;
    resolve_body(at, node->body);
}

static void bind_builtin(const place *at, tpl_node *node)
{
    gb_bytes name = tpl_bytes(node->symbol->text);
    node->symbol->is_filter |= node->kind == TPL_NODE_FILTER;
    node->builtin = node->kind == TPL_NODE_FILTER ? tpl_find_filter(name) : tpl_find_test(name);
    if (!node->builtin && !at->is_conditional && !at->tree->unknown)
        at->tree->unknown = node;
}

static void bind_children(place at, tpl_node *node)
{
    tpl_node *const lists[] = TPL_CHILDREN(node);
    at.is_conditional |= node->kind == TPL_NODE_IF || node->kind == TPL_NODE_CHOICE;
    for (size_t i = 0; i < GB_COUNT(lists); i++) {
        if (lists[i])
            bind_names(at, lists[i]);
    }
    if (node->kind == TPL_NODE_FILTER || node->kind == TPL_NODE_TEST)
        bind_builtin(&at, node);
}

static void bind_names(place at, tpl_node *list)
{
    for (tpl_node *node = list; node; node = node->next) {
        node->escaping = at.escaping;
        switch (node->kind) {
        case TPL_NODE_NAME:
            bind_name(&at, node);
            break;
        case TPL_NODE_FOR:
            bind_for(at, node);
            break;
        case TPL_NODE_MACRO:
        case TPL_NODE_CALL_BLOCK:
            bind_macro(at, node);
            break;
        case TPL_NODE_WITH:
            bind_with(at, node);
            break;
        case TPL_NODE_SET_BLOCK:
        case TPL_NODE_FILTER_BLOCK:
        case TPL_NODE_AUTOESCAPE:
            bind_wrapper(at, node);
            break;
        case TPL_NODE_BLOCK:
            bind_block(at, node);
            break;
        default:
            bind_children(at, node);
        }
    }
}

void tpl_resolve(tpl_tree *tree, tpl_node *root)
{
    place at = {.tree = tree};
    tpl_scope *scope = new_scopes(&at, root, 1);
    resolve_body(open_frame(open_scope(at, scope), scope), root->body);
}
