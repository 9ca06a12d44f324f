/* Parses operators, from the one that binds most tightly to the one that binds least. */
#include "parsers/template/syntax/parser.h"

typedef tpl_node *(*parse_function)(tpl_parser *parser);

/* Whether the token is one of the operators from `first` to `last`. */
static bool is_operator(const tpl_parser *parser, tpl_operator first, tpl_operator last, tpl_operator *ret_op)
{
    for (tpl_operator op = first; op <= last; op++) {
        if (tpl_token_is(parser->token, tpl_operator_names[op])) {
            *ret_op = op;
            return true;
        }
    }
    return false;
}

/* Takes an operator, and the operand after it. */
static tpl_node *parse_prefixed(tpl_parser *parser, tpl_node_kind kind, tpl_operator op,
                                parse_function parse_operand)
{
    tpl_node *node = tpl_new_node(parser, kind);
    tpl_advance(parser);
    tpl_nest(parser);
    node->op = op;
    node->left = parse_operand(parser);
    parser->depth--;
    return tpl_finish(parser, node);
}

static tpl_node *parse_infixed(tpl_parser *parser, tpl_node_kind kind, tpl_node *left,
                               parse_function parse_right)
{
    tpl_node *node = tpl_new_node(parser, kind);
    tpl_advance(parser);
    node->left = left;
    node->right = parse_right(parser);
    return tpl_finish(parser, node);
}

static tpl_node *parse_signed(tpl_parser *parser)
{
    tpl_operator op;
    if (is_operator(parser, TPL_ADD, TPL_SUBTRACT, &op))
        return parse_prefixed(parser, TPL_NODE_SIGN, op, parse_signed);
    return tpl_parse_postfix(parser, tpl_parse_primary(parser));
}

static tpl_node *parse_filtered(tpl_parser *parser)
{
    return tpl_parse_filters(parser, parse_signed(parser));
}

static tpl_node *parse_binary(tpl_parser *parser, tpl_operator first, tpl_operator last,
                              parse_function parse_operand)
{
    tpl_node *node = parse_operand(parser);
    for (tpl_operator op; is_operator(parser, first, last, &op);) {
        node = parse_infixed(parser, TPL_NODE_BINARY, node, parse_operand);
        node->op = op;
    }
    return node;
}

/* Unlike Python's, Jinja's ** groups from the left and binds less tightly than a sign. */
static tpl_node *parse_power(tpl_parser *parser)
{
    return parse_binary(parser, TPL_POWER, TPL_POWER, parse_filtered);
}

static tpl_node *parse_product(tpl_parser *parser)
{
    return parse_binary(parser, TPL_MULTIPLY, TPL_MODULO, parse_power);
}

static tpl_node *parse_concat(tpl_parser *parser)
{
    tpl_node *first = parse_product(parser);
    if (!tpl_token_is(parser->token, "~"))
        return first;
    tpl_node *node = tpl_new_node(parser, TPL_NODE_CONCAT);
    tpl_nodes items = {first, first};
    while (tpl_accept(parser, "~"))
        tpl_append(&items, parse_product(parser));
    node->items = first;
    return tpl_finish(parser, node);
}

static tpl_node *parse_sum(tpl_parser *parser)
{
    return parse_binary(parser, TPL_ADD, TPL_SUBTRACT, parse_concat);
}

static tpl_node *parse_comparison(tpl_parser *parser)
{
    tpl_node *left = parse_sum(parser);
    tpl_nodes operands = {0};
    for (;;) {
        tpl_operator op = TPL_NOT_IN;
        if (tpl_token_is(parser->token, "not") && tpl_token_is(parser->following, "in"))
            tpl_advance(parser);
        else if (!is_operator(parser, TPL_EQUAL, TPL_IN, &op))
            break;
        tpl_append(&operands, parse_prefixed(parser, TPL_NODE_OPERAND, op, parse_sum));
    }
    if (!operands.first)
        return left;
    tpl_node *node = tpl_new_node(parser, TPL_NODE_COMPARE);
    node->left = left;
    node->items = operands.first;
    return tpl_finish(parser, node);
}

static tpl_node *parse_not(tpl_parser *parser)
{
    if (tpl_token_is(parser->token, "not"))
        return parse_prefixed(parser, TPL_NODE_NOT, TPL_ADD, parse_not);
    return parse_comparison(parser);
}

static tpl_node *parse_and(tpl_parser *parser)
{
    tpl_node *node = parse_not(parser);
    while (tpl_token_is(parser->token, "and"))
        node = parse_infixed(parser, TPL_NODE_AND, node, parse_not);
    return node;
}

tpl_node *tpl_parse_or(tpl_parser *parser)
{
    tpl_node *node = parse_and(parser);
    while (tpl_token_is(parser->token, "or"))
        node = parse_infixed(parser, TPL_NODE_OR, node, parse_and);
    return node;
}

tpl_node *tpl_parse_expression(tpl_parser *parser)
{
    tpl_nest(parser);
    tpl_node *node = tpl_parse_or(parser);
    while (tpl_accept(parser, "if")) {
        tpl_node *choice = tpl_new_node(parser, TPL_NODE_CHOICE);
        choice->left = node;
        choice->test = tpl_parse_or(parser);
        if (tpl_accept(parser, "else"))
            choice->right = tpl_parse_expression(parser);
        node = tpl_finish(parser, choice);
    }
    parser->depth--;
    return node;
}

static bool ends_tuple(tpl_token token)
{
    return token.kind == TPL_TOKEN_PRINT_CLOSE || token.kind == TPL_TOKEN_TAG_CLOSE ||
           tpl_token_is(token, ")");
}

tpl_node *tpl_parse_tuple(tpl_parser *parser, parse_function parse_element)
{
    tpl_node *first = parse_element(parser);
    if (!tpl_token_is(parser->token, ","))
        return first;
    tpl_node *node = tpl_new_node(parser, TPL_NODE_TUPLE);
    tpl_nodes items = {first, first};
    while (tpl_accept(parser, ",") && !ends_tuple(parser->token))
        tpl_append(&items, parse_element(parser));
    node->items = first;
    return tpl_finish(parser, node);
}
