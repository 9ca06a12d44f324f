/* Parses tags. Each function starts after the tag's name, and stops before the "%}" of its last tag. */
#include "parsers/template/syntax/parser.h"

static void expect_token(tpl_parser *parser, tpl_token_kind kind, const char *wanted)
{
    if (parser->token.kind != kind)
        tpl_unexpected(parser, wanted);
    tpl_advance(parser);
}

/* The first of `ends` closes the block. The name of the one that was met is left as the current token. */
static tpl_node *parse_part(tpl_parser *parser, const char *const *ends)
{
    tpl_accept(parser, ":");
    expect_token(parser, TPL_TOKEN_TAG_CLOSE, "'%}'");
    tpl_nest(parser);
    tpl_node *body = tpl_parse_statements(parser, ends);
    parser->depth--;
    if (parser->token.kind == TPL_TOKEN_END)
        tpl_expect(parser, ends[0]);
    return body;
}

static tpl_node *parse_body(tpl_parser *parser, const char *end)
{
    tpl_node *body = parse_part(parser, TPL_NAMES(end));
    tpl_advance(parser);
    return body;
}

/* A body that Jinja2 makes a function of, so that `break` cannot leave it. */
static tpl_node *parse_separate_body(tpl_parser *parser, const char *end)
{
    bool in_loop = parser->in_loop;
    parser->in_loop = false;
    tpl_node *body = parse_body(parser, end);
    parser->in_loop = in_loop;
    return body;
}

static tpl_node *as_target(tpl_parser *parser, tpl_node *node)
{
    if (node->kind != TPL_NODE_NAME && node->kind != TPL_NODE_TUPLE && !node->is_target)
        tpl_syntax_error(parser, node->offset, "nothing can be assigned to this");
    node->is_target = true;
    for (tpl_node *item = node->items; item; item = item->next)
        as_target(parser, item);
    return node;
}

static tpl_node *parse_target(tpl_parser *parser)
{
    return as_target(parser, tpl_parse_tuple(parser, tpl_parse_primary));
}

static tpl_node *parse_name_target(tpl_parser *parser)
{
    if (parser->token.kind != TPL_TOKEN_NAME)
        tpl_unexpected(parser, "a name");
    return as_target(parser, tpl_parse_primary(parser));
}

/* `set` also takes the attribute of a namespace. */
static tpl_node *parse_set_element(tpl_parser *parser)
{
    tpl_node *subject = tpl_parse_primary(parser);
    if (subject->kind != TPL_NODE_NAME || !tpl_accept(parser, "."))
        return subject;
    tpl_node *node = tpl_new_node(parser, TPL_NODE_ATTRIBUTE);
    node->left = subject;
    node->symbol = tpl_intern(parser->tree, tpl_expect_name(parser));
    node->is_target = true;
    return tpl_finish(parser, node);
}

static tpl_node *parse_more_filters(tpl_parser *parser, tpl_node *subject)
{
    while (tpl_accept(parser, "|"))
        subject = tpl_parse_filter(parser, subject);
    return subject;
}

static void parse_set(tpl_parser *parser, tpl_node *node)
{
    node->left = as_target(parser, tpl_parse_tuple(parser, parse_set_element));
    if (tpl_accept(parser, "=")) {
        node->right = tpl_parse_tuple(parser, tpl_parse_expression);
        return;
    }
    node->kind = TPL_NODE_SET_BLOCK;
    node->right = parse_more_filters(parser, tpl_new_node(parser, TPL_NODE_CAPTURED));
    node->body = parse_body(parser, "endset");
}

static void parse_filter_block(tpl_parser *parser, tpl_node *node)
{
    node->right =
        parse_more_filters(parser, tpl_parse_filter(parser, tpl_new_node(parser, TPL_NODE_CAPTURED)));
    node->body = parse_body(parser, "endfilter");
}

static void parse_if(tpl_parser *parser, tpl_node *node)
{
    tpl_nodes branches = {0};
    do {
        tpl_node *branch = tpl_new_node(parser, TPL_NODE_BRANCH);
        branch->test = tpl_parse_tuple(parser, tpl_parse_or);
        branch->body = parse_part(parser, TPL_NAMES("endif", "elif", "else"));
        tpl_append(&branches, tpl_finish(parser, branch));
    } while (tpl_accept(parser, "elif"));
    node->items = branches.first;
    if (tpl_token_is(tpl_advance(parser), "else"))
        node->otherwise = parse_body(parser, "endif");
}

static tpl_node *copy_target(tpl_parser *parser, const tpl_node *target)
{
    tpl_node *copy = tpl_new_node(parser, target->kind);
    tpl_nodes items = {0};
    for (const tpl_node *item = target->items; item; item = item->next)
        tpl_append(&items, copy_target(parser, item));
    copy->offset = target->offset;
    copy->symbol = target->symbol;
    copy->items = items.first;
    copy->is_target = true;
    return copy;
}

static void parse_for(tpl_parser *parser, tpl_node *node)
{
    bool in_loop = parser->in_loop;
    node->left = parse_target(parser);
    tpl_expect(parser, "in");
    node->right = tpl_parse_tuple(parser, tpl_parse_or);
    if (tpl_accept(parser, "if")) {
        node->items = copy_target(parser, node->left);
        node->test = tpl_parse_expression(parser);
    }
    node->is_recursive = tpl_accept(parser, "recursive");
    parser->in_loop = true;
    node->body = parse_part(parser, TPL_NAMES("endfor", "else"));
    parser->in_loop = in_loop && !node->is_recursive;
    if (tpl_token_is(tpl_advance(parser), "else"))
        node->otherwise = parse_body(parser, "endfor");
    parser->in_loop = in_loop;
}

static void parse_loop_control(tpl_parser *parser, tpl_node *node)
{
    if (!parser->in_loop)
        tpl_syntax_error(parser, node->offset, "this tag must be inside a loop");
}

static tpl_node *parse_parameters(tpl_parser *parser)
{
    tpl_nodes parameters = {0};
    tpl_expect(parser, "(");
    while (!tpl_accept(parser, ")")) {
        if (parameters.first)
            tpl_expect(parser, ",");
        tpl_node *parameter = parse_name_target(parser);
        if (tpl_accept(parser, "="))
            parameter->right = tpl_parse_expression(parser);
        else if (parameters.last && parameters.last->right)
            tpl_syntax_error(parser, parameter->offset,
                             "this parameter needs a default, as the one before has");
        tpl_append(&parameters, parameter);
    }
    return parameters.first;
}

static void parse_macro(tpl_parser *parser, tpl_node *node)
{
    node->left = parse_name_target(parser);
    node->items = parse_parameters(parser);
    node->body = parse_separate_body(parser, "endmacro");
}

static void parse_call_block(tpl_parser *parser, tpl_node *node)
{
    if (tpl_token_is(parser->token, "("))
        node->items = parse_parameters(parser);
    node->right = tpl_parse_expression(parser);
    if (node->right->kind != TPL_NODE_CALL)
        tpl_syntax_error(parser, node->offset, "a call block needs a call");
    node->body = parse_separate_body(parser, "endcall");
}

/* The items of `with` and `print`, with commas between them. */
static tpl_node *parse_series(tpl_parser *parser, tpl_node *(*parse_item)(tpl_parser *parser))
{
    tpl_nodes items = {0};
    while (parser->token.kind != TPL_TOKEN_TAG_CLOSE) {
        if (items.first)
            tpl_expect(parser, ",");
        tpl_append(&items, parse_item(parser));
    }
    return items.first;
}

static tpl_node *parse_assignment(tpl_parser *parser)
{
    tpl_node *node = tpl_new_node(parser, TPL_NODE_SET);
    node->left = parse_target(parser);
    tpl_expect(parser, "=");
    node->right = tpl_parse_expression(parser);
    return tpl_finish(parser, node);
}

static void parse_with(tpl_parser *parser, tpl_node *node)
{
    node->items = parse_series(parser, parse_assignment);
    node->body = parse_body(parser, "endwith");
}

static void parse_print(tpl_parser *parser, tpl_node *node)
{
    node->items = parse_series(parser, tpl_parse_expression);
}

static void parse_generation(tpl_parser *parser, tpl_node *node)
{
    node->body = parse_separate_body(parser, "endgeneration");
}

static void parse_autoescape(tpl_parser *parser, tpl_node *node)
{
    node->test = tpl_parse_expression(parser);
    node->body = parse_body(parser, "endautoescape");
}

static void parse_block(tpl_parser *parser, tpl_node *node)
{
    node->symbol = tpl_intern(parser->tree, tpl_expect_name(parser));
    if (node->symbol->is_block)
        tpl_syntax_error(parser, node->offset, "an earlier block has this name");
    node->symbol->is_block = true;
    node->is_scoped = tpl_accept(parser, "scoped");
    node->is_required = tpl_accept(parser, "required");
    node->body = parse_separate_body(parser, "endblock");
    if (parser->token.kind == TPL_TOKEN_NAME &&
        gb_bytes_equal(parser->token.text, tpl_bytes(node->symbol->text)))
        tpl_advance(parser);
}

static bool accept_context(tpl_parser *parser)
{
    return tpl_token_is(parser->following, "context") &&
           (tpl_accept(parser, "with") || tpl_accept(parser, "without")) && tpl_accept(parser, "context");
}

static tpl_node *parse_imported_names(tpl_parser *parser)
{
    tpl_nodes names = {0};
    while (!accept_context(parser)) {
        tpl_node *name = parse_name_target(parser);
        tpl_append(&names, tpl_accept(parser, "as") ? parse_name_target(parser) : name);
        if (accept_context(parser) || !tpl_accept(parser, ","))
            break;
    }
    return names.first;
}

tpl_node *tpl_parse_reference(tpl_parser *parser)
{
    tpl_token tag = parser->token;
    if (tag.kind != TPL_TOKEN_NAME ||
        gb_word_index(TPL_NAMES("include", "import", "from", "extends"), tag.text) < 0)
        return NULL;
    tpl_node *node = tpl_new_node(parser, TPL_NODE_REFERENCE);
    tpl_advance(parser);
    size_t start = parser->token.offset;
    node->right = tpl_parse_expression(parser);
    gb_bytes source = gb_bytes_slice(parser->tree->source, start, parser->token.offset - start);
    node->value = tpl_constant_text(parser->tree, source);
    if (tpl_token_is(tag, "from"))
        tpl_expect(parser, "import");
    /* It counts from here on, whatever follows. */
    tpl_finish(parser, node);
    if (tpl_token_is(tag, "from")) {
        node->items = parse_imported_names(parser);
    } else if (tpl_token_is(tag, "import")) {
        tpl_expect(parser, "as");
        node->items = parse_name_target(parser);
        accept_context(parser);
    } else if (tpl_token_is(tag, "include")) {
        if (tpl_accept(parser, "ignore"))
            tpl_expect(parser, "missing");
        accept_context(parser);
    }
    return node;
}

static const struct {
    const char *name;
    void (*parse)(tpl_parser *parser, tpl_node *node);
    tpl_node_kind kind;
    bool is_chat_only;
} tags[] = {
    {"if", parse_if, TPL_NODE_IF},
    {"set", parse_set, TPL_NODE_SET},
    {"for", parse_for, TPL_NODE_FOR},
    {"macro", parse_macro, TPL_NODE_MACRO},
    {"call", parse_call_block, TPL_NODE_CALL_BLOCK},
    {"filter", parse_filter_block, TPL_NODE_FILTER_BLOCK},
    {"with", parse_with, TPL_NODE_WITH},
    {"print", parse_print, TPL_NODE_PRINT},
    {"autoescape", parse_autoescape, TPL_NODE_AUTOESCAPE},
    {"block", parse_block, TPL_NODE_BLOCK},
    {"break", parse_loop_control, TPL_NODE_BREAK, true},
    {"continue", parse_loop_control, TPL_NODE_CONTINUE, true},
    {"generation", parse_generation, TPL_NODE_WITH, true},
};

static _Noreturn void refuse_tag(tpl_parser *parser, const char *const *ends)
{
    tpl_fault *fault = &parser->tree->fault;
    tpl_token tag = parser->token;
    if (tag.kind != TPL_TOKEN_NAME)
        tpl_unexpected(parser, "the name of a tag");
    if (gb_word_index(TPL_NAMES("do", "trans", "debug"), tag.text) >= 0)
        tpl_raise(fault, GB_UNSUPPORTED_TEMPLATE_FEATURE, tag.offset, "the tag '%.*s'", TPL_SHOWN(tag.text));
    if (ends)
        tpl_raise(fault, GB_MALFORMED_TEMPLATE, tag.offset,
                  "unknown tag '%.*s' in a block that ends with '%s'", TPL_SHOWN(tag.text), ends[0]);
    tpl_raise(fault, GB_MALFORMED_TEMPLATE, tag.offset, "unknown tag '%.*s'", TPL_SHOWN(tag.text));
}

static tpl_node *parse_tag(tpl_parser *parser, const char *const *ends)
{
    for (size_t i = 0; i < GB_COUNT(tags); i++) {
        if (!tpl_token_is(parser->token, tags[i].name))
            continue;
        tpl_node *node = tpl_new_node(parser, tags[i].kind);
        if (tags[i].is_chat_only && parser->dialect != TPL_DIALECT_CHAT)
            tpl_raise(&parser->tree->fault, GB_MALFORMED_TEMPLATE, node->offset,
                      "the tag '%s' needs the chat dialect", tags[i].name);
        tpl_advance(parser);
        tags[i].parse(parser, node);
        return tpl_finish(parser, node);
    }
    tpl_node *reference = tpl_parse_reference(parser);
    if (!reference)
        refuse_tag(parser, ends);
    return reference;
}

static tpl_node *parse_output(tpl_parser *parser)
{
    tpl_node *node = tpl_new_node(parser, TPL_NODE_TEXT);
    if (parser->token.kind == TPL_TOKEN_TEXT) {
        node->value = tpl_constant_text(parser->tree, tpl_advance(parser).text);
        return node;
    }
    expect_token(parser, TPL_TOKEN_PRINT_OPEN, "text or a tag");
    node->kind = TPL_NODE_PRINT;
    node->items = tpl_parse_tuple(parser, tpl_parse_expression);
    expect_token(parser, TPL_TOKEN_PRINT_CLOSE, "'}}'");
    return tpl_finish(parser, node);
}

tpl_node *tpl_parse_statements(tpl_parser *parser, const char *const *ends)
{
    tpl_nodes statements = {0};
    while (parser->token.kind != TPL_TOKEN_END) {
        if (parser->token.kind != TPL_TOKEN_TAG_OPEN) {
            tpl_append(&statements, parse_output(parser));
            continue;
        }
        tpl_advance(parser);
        if (ends && parser->token.kind == TPL_TOKEN_NAME && gb_word_index(ends, parser->token.text) >= 0)
            break;
        tpl_append(&statements, parse_tag(parser, ends));
        expect_token(parser, TPL_TOKEN_TAG_CLOSE, "'%}'");
    }
    return statements.first;
}
