/* Parses operands, and the attributes, subscripts, calls, filters and tests that follow them. */
#include <stdlib.h>
#include <utf8proc.h>

#include "parsers/template/syntax/parser.h"
#include "parsers/template/values/unicode.h"

static tpl_node *new_constant(tpl_parser *parser, tpl_value value)
{
    tpl_node *node = tpl_new_node(parser, TPL_NODE_CONSTANT);
    node->value = value;
    return node;
}

static tpl_node *parse_name(tpl_parser *parser)
{
    tpl_node *node = new_constant(parser, tpl_none());
    gb_bytes name = tpl_expect_name(parser);
    if (gb_bytes_is(name, "true") || gb_bytes_is(name, "True")) {
        node->value = tpl_bool(true);
    } else if (gb_bytes_is(name, "false") || gb_bytes_is(name, "False")) {
        node->value = tpl_bool(false);
    } else if (!gb_bytes_is(name, "none") && !gb_bytes_is(name, "None")) {
        node->kind = TPL_NODE_NAME;
        node->symbol = tpl_intern(parser->tree, name);
    }
    return tpl_finish(parser, node);
}

/* Takes the comma before any item but the first, or else the closing bracket, which may follow a comma. */
static bool has_more(tpl_parser *parser, const tpl_nodes *items, const char *closing)
{
    if (items->first && !tpl_accept(parser, ",")) {
        tpl_expect(parser, closing);
        return false;
    }
    return !tpl_accept(parser, closing);
}

static tpl_node *parse_collection(tpl_parser *parser, tpl_node_kind kind, const char *closing)
{
    tpl_node *node = tpl_new_node(parser, kind);
    tpl_nodes items = {0};
    tpl_advance(parser);
    while (has_more(parser, &items, closing)) {
        tpl_append(&items, tpl_parse_expression(parser));
        if (kind == TPL_NODE_DICT) {
            tpl_expect(parser, ":");
            tpl_append(&items, tpl_parse_expression(parser));
        }
    }
    node->items = items.first;
    return tpl_finish(parser, node);
}

tpl_node *tpl_parse_primary(tpl_parser *parser)
{
    if (parser->token.kind == TPL_TOKEN_NAME)
        return parse_name(parser);
    if (tpl_token_is(parser->token, "["))
        return parse_collection(parser, TPL_NODE_LIST, "]");
    if (tpl_token_is(parser->token, "{"))
        return parse_collection(parser, TPL_NODE_DICT, "}");
    if (!tpl_token_is(parser->token, "("))
        return tpl_parse_literal(parser);
    if (tpl_token_is(parser->following, ")"))
        return parse_collection(parser, TPL_NODE_TUPLE, ")");
    tpl_advance(parser);
    tpl_node *node = tpl_parse_tuple(parser, tpl_parse_expression);
    tpl_expect(parser, ")");
    return node;
}

/* Jinja2 writes a keyword into Python source, where a name stands for its compatibility form. */
static tpl_symbol *intern_keyword(tpl_tree *tree, gb_bytes name)
{
    uint8_t *normal = NULL;
    if (gb_ascii_prefix(name) < name.size && name.size <= GB_MAX_NAME_BYTES)
        utf8proc_map(name.data, (ssize_t)name.size, &normal,
                     UTF8PROC_STABLE | UTF8PROC_COMPOSE | UTF8PROC_COMPAT);
    tpl_symbol *symbol = tpl_intern(tree, normal ? gb_bytes_of((const char *)normal) : name);
    free(normal);
    return symbol;
}

static tpl_node *parse_argument(tpl_parser *parser)
{
    bool is_keyword = parser->token.kind == TPL_TOKEN_NAME && tpl_token_is(parser->following, "=");
    if (!is_keyword && !tpl_token_is(parser->token, "*") && !tpl_token_is(parser->token, "**"))
        return tpl_parse_expression(parser);
    tpl_node *node = tpl_new_node(parser, TPL_NODE_KEYWORD);
    if (is_keyword)
        node->symbol = intern_keyword(parser->tree, tpl_expect_name(parser));
    else
        node->kind = tpl_token_is(parser->token, "*") ? TPL_NODE_SPREAD : TPL_NODE_SPREAD_DICT;
    tpl_advance(parser);
    node->left = tpl_parse_expression(parser);
    return tpl_finish(parser, node);
}

static tpl_node *parse_arguments(tpl_parser *parser)
{
    tpl_nodes items = {0};
    bool had_spread = false;
    bool takes_positional = true;
    tpl_expect(parser, "(");
    while (has_more(parser, &items, ")")) {
        tpl_node *item = parse_argument(parser);
        bool is_spread = item->kind == TPL_NODE_SPREAD;
        bool is_positional =
            !is_spread && item->kind != TPL_NODE_KEYWORD && item->kind != TPL_NODE_SPREAD_DICT;
        if ((items.last && items.last->kind == TPL_NODE_SPREAD_DICT) || (is_spread && had_spread) ||
            (is_positional && !takes_positional))
            tpl_syntax_error(parser, item->offset, "this argument must come earlier");
        had_spread |= is_spread;
        takes_positional = is_positional;
        tpl_append(&items, item);
    }
    return items.first;
}

static tpl_node *new_suffix(tpl_parser *parser, tpl_node_kind kind, tpl_node *subject)
{
    tpl_node *node = tpl_new_node(parser, kind);
    node->left = subject;
    return node;
}

static tpl_node *parse_call(tpl_parser *parser, tpl_node *subject)
{
    tpl_node *node = new_suffix(parser, TPL_NODE_CALL, subject);
    node->items = parse_arguments(parser);
    return tpl_finish(parser, node);
}

static tpl_node *parse_attribute(tpl_parser *parser, tpl_node *subject)
{
    tpl_advance(parser);
    tpl_node *node = new_suffix(parser, TPL_NODE_ATTRIBUTE, subject);
    if (parser->token.kind == TPL_TOKEN_INTEGER) {
        node->kind = TPL_NODE_ITEM;
        node->right = tpl_parse_literal(parser);
    } else {
        node->symbol = tpl_intern(parser->tree, tpl_expect_name(parser));
    }
    return tpl_finish(parser, node);
}

static tpl_node *parse_bound(tpl_parser *parser)
{
    bool ends_axis = parser->reads_fragments && tpl_token_is(parser->token, ",");
    if (ends_axis || tpl_token_is(parser->token, ":") || tpl_token_is(parser->token, "]"))
        return new_constant(parser, tpl_none());
    return tpl_parse_expression(parser);
}

/* Jinja2 parses slices within a tuple, as in a[1:2, 3]. It cannot run them, but compiles the rest if they lie
 * in a dead branch. So they must not hide the expression around them. */
static void skip_other_axes(tpl_parser *parser)
{
    while (tpl_accept(parser, ",") || tpl_accept(parser, ":"))
        parse_bound(parser);
}

static tpl_node *parse_subscript(tpl_parser *parser, tpl_node *subject)
{
    tpl_node *node = new_suffix(parser, TPL_NODE_ITEM, subject);
    tpl_advance(parser);
    tpl_node *tuple = tpl_new_node(parser, TPL_NODE_TUPLE);
    tpl_nodes items = {0};
    if (!tpl_token_is(parser->token, "]"))
        tpl_append(&items, parse_bound(parser));
    if (tpl_accept(parser, ":")) {
        tpl_append(&items, parse_bound(parser));
        tpl_append(&items, tpl_accept(parser, ":") ? parse_bound(parser) : new_constant(parser, tpl_none()));
        node->kind = TPL_NODE_SLICE;
        node->items = items.first;
    } else {
        while (tpl_accept(parser, ","))
            tpl_append(&items, parser->reads_fragments ? parse_bound(parser) : tpl_parse_expression(parser));
        tuple->items = items.first;
        node->right = items.first && items.first == items.last ? items.first : tpl_finish(parser, tuple);
    }
    if (parser->reads_fragments)
        skip_other_axes(parser);
    tpl_expect(parser, "]");
    return tpl_finish(parser, node);
}

tpl_node *tpl_parse_postfix(tpl_parser *parser, tpl_node *subject)
{
    for (;;) {
        if (tpl_token_is(parser->token, "."))
            subject = parse_attribute(parser, subject);
        else if (tpl_token_is(parser->token, "["))
            subject = parse_subscript(parser, subject);
        else if (tpl_token_is(parser->token, "("))
            subject = parse_call(parser, subject);
        else
            return subject;
    }
}

/* The name of a filter or test may have dots, as Ansible's do. */
static tpl_symbol *parse_dotted_name(tpl_parser *parser)
{
    gb_bytes name = tpl_expect_name(parser);
    while (tpl_accept(parser, ".")) {
        gb_bytes part = tpl_expect_name(parser);
        name.size = (size_t)(part.data - name.data) + part.size;
    }
    return tpl_intern(parser->tree, name);
}

tpl_node *tpl_parse_filter(tpl_parser *parser, tpl_node *subject)
{
    tpl_node *node = new_suffix(parser, TPL_NODE_FILTER, subject);
    node->symbol = parse_dotted_name(parser);
    if (tpl_token_is(parser->token, "("))
        node->items = parse_arguments(parser);
    return tpl_finish(parser, node);
}

static bool starts_bare_argument(tpl_token token)
{
    if (token.kind == TPL_TOKEN_NAME)
        return !tpl_token_is(token, "else") && !tpl_token_is(token, "or") && !tpl_token_is(token, "and");
    return token.kind >= TPL_TOKEN_STRING || tpl_token_is(token, "[") || tpl_token_is(token, "{");
}

static tpl_node *parse_test(tpl_parser *parser, tpl_node *subject)
{
    bool negated = tpl_accept(parser, "not");
    tpl_node *node = new_suffix(parser, TPL_NODE_TEST, subject);
    node->symbol = parse_dotted_name(parser);
    if (tpl_token_is(parser->token, "is"))
        tpl_syntax_error(parser, parser->token.offset, "one test cannot follow another");
    if (tpl_token_is(parser->token, "("))
        node->items = parse_arguments(parser);
    else if (starts_bare_argument(parser->token))
        node->items = tpl_parse_postfix(parser, tpl_parse_primary(parser));
    tpl_finish(parser, node);
    return negated ? tpl_finish(parser, new_suffix(parser, TPL_NODE_NOT, node)) : node;
}

tpl_node *tpl_parse_filters(tpl_parser *parser, tpl_node *subject)
{
    for (;;) {
        if (tpl_accept(parser, "|"))
            subject = tpl_parse_filter(parser, subject);
        else if (tpl_accept(parser, "is"))
            subject = parse_test(parser, subject);
        else if (tpl_token_is(parser->token, "("))
            subject = parse_call(parser, subject);
        else
            return subject;
    }
}
