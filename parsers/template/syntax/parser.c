#include "parsers/template/syntax/parser.h"

#include "parsers/template/values/unicode.h"

void tpl_append(tpl_nodes *nodes, tpl_node *node)
{
    *(nodes->last ? &nodes->last->next : &nodes->first) = node;
    nodes->last = node;
}

tpl_token tpl_advance(tpl_parser *parser)
{
    tpl_token token = parser->token;
    parser->token = parser->following;
    parser->following = tpl_lex(&parser->lexer);
    return token;
}

bool tpl_token_is(tpl_token token, const char *text)
{
    return (token.kind == TPL_TOKEN_NAME || token.kind == TPL_TOKEN_OPERATOR) &&
           token.text.data[0] == (uint8_t)text[0] && gb_bytes_is(token.text, text);
}

bool tpl_accept(tpl_parser *parser, const char *text)
{
    if (!tpl_token_is(parser->token, text))
        return false;
    tpl_advance(parser);
    return true;
}

void tpl_syntax_error(tpl_parser *parser, size_t offset, const char *what)
{
    tpl_raise(&parser->tree->fault, GB_MALFORMED_TEMPLATE, offset, "%s", what);
}

static _Noreturn void fail_at_token(tpl_parser *parser, const char *wanted, const char *quote)
{
    tpl_token token = parser->token;
    tpl_fault *fault = &parser->tree->fault;
    if (token.kind == TPL_TOKEN_FAULT)
        tpl_raise(fault, GB_MALFORMED_TEMPLATE, token.offset, "%.*s", TPL_SHOWN(token.text));
    if (token.kind == TPL_TOKEN_END)
        tpl_raise(fault, GB_MALFORMED_TEMPLATE, token.offset, "expected %s%s%s, but the template ends", quote,
                  wanted, quote);
    gb_bytes shown = gb_utf8_cut(token.text, 40);
    shown.size = tpl_skip_back(shown, shown.size, tpl_is_space);
    tpl_raise(fault, GB_MALFORMED_TEMPLATE, token.offset, "expected %s%s%s, not '%.*s'", quote, wanted, quote,
              TPL_SHOWN(shown));
}

void tpl_unexpected(tpl_parser *parser, const char *wanted)
{
    fail_at_token(parser, wanted, "");
}

void tpl_expect(tpl_parser *parser, const char *text)
{
    if (!tpl_accept(parser, text))
        fail_at_token(parser, text, "'");
}

gb_bytes tpl_expect_name(tpl_parser *parser)
{
    if (parser->token.kind != TPL_TOKEN_NAME)
        tpl_unexpected(parser, "a name");
    tpl_token name = tpl_advance(parser);
    /* Python's version of Unicode decides what a name is, and may allow more. */
    if (!parser->reads_fragments && !tpl_is_name(name.text))
        tpl_syntax_error(parser, name.offset, "the name has a character that no name may have");
    return name.text;
}

static void check_depth(tpl_parser *parser, size_t depth)
{
    if (depth > parser->max_depth)
        tpl_raise(&parser->tree->fault, GB_LIMIT_DEPTH, parser->token.offset, "in a template");
}

void tpl_nest(tpl_parser *parser)
{
    check_depth(parser, ++parser->depth);
}

tpl_node *tpl_new_node(tpl_parser *parser, tpl_node_kind kind)
{
    tpl_node *node = gb_region_alloc(&parser->tree->region, 1, sizeof *node);
    node->kind = kind;
    node->offset = parser->token.offset;
    return node;
}

/* A chain such as a+b+c is parsed in a loop, but is walked by recursion, so its height is bounded too. */
tpl_node *tpl_finish(tpl_parser *parser, tpl_node *node)
{
    const tpl_node *const lists[] = TPL_CHILDREN(node);
    for (size_t i = 0; i < GB_COUNT(lists); i++) {
        for (const tpl_node *child = lists[i]; child; child = child->next)
            node->height = GB_MAX(node->height, child->height + 1);
    }
    check_depth(parser, node->height);
    *parser->finished_end = node;
    parser->finished_end = &node->next_finished;
    return node;
}

/* Jinja2 makes every line end a line feed, and drops one from the end. */
static gb_bytes with_uniform_lines(tpl_tree *tree, gb_bytes source)
{
    if (source.size == 0)
        return GB_LITERAL("");
    if (memchr(source.data, '\r', source.size)) {
        uint8_t *copy = gb_region_alloc(&tree->region, source.size, 1);
        size_t size = 0;
        for (size_t i = 0; i < source.size; i++) {
            if (source.data[i] != '\r' || tpl_byte_at(source, i + 1) != '\n')
                copy[size++] = source.data[i] == '\r' ? '\n' : source.data[i];
        }
        source = gb_bytes_at(copy, size);
    }
    source.size -= source.data[source.size - 1] == '\n';
    return source;
}

static void start(tpl_parser *parser)
{
    parser->lexer = (tpl_lexer){.source = parser->tree->source, .trims = parser->dialect == TPL_DIALECT_CHAT};
    parser->tree->finished = NULL;
    parser->finished_end = &parser->tree->finished;
    tpl_advance(parser);
    tpl_advance(parser);
}

static void parse_whole(void *context)
{
    tpl_parser *parser = context;
    tpl_node *root = tpl_new_node(parser, TPL_NODE_WITH);
    root->body = tpl_parse_statements(parser, NULL);
    tpl_resolve(parser->tree, root);
    parser->tree->root = root;
}

static bool starts_expression(tpl_token token)
{
    if (token.kind == TPL_TOKEN_OPERATOR)
        return tpl_is_one_of(token.text.data[0], "([{");
    return token.kind >= TPL_TOKEN_NAME;
}

/* What stands for an operand that could not be read. */
static tpl_node *lost_operand(tpl_parser *parser)
{
    return tpl_new_node(parser, TPL_NODE_CAPTURED);
}

static void parse_tag_name(tpl_parser *parser)
{
    if (tpl_accept(parser, "filter"))
        tpl_parse_filter(parser, lost_operand(parser));
    else if (!tpl_parse_reference(parser) && parser->token.kind == TPL_TOKEN_NAME)
        tpl_advance(parser);
}

/* Reads on with no regard for the grammar of tags: whatever can be part of an expression is parsed as one. */
static void parse_fragment(void *context)
{
    tpl_parser *parser = context;
    if (starts_expression(parser->token))
        tpl_parse_expression(parser);
    else if (tpl_token_is(parser->token, ".") || tpl_token_is(parser->token, "|"))
        tpl_parse_filters(parser, tpl_parse_postfix(parser, lost_operand(parser)));
    else if (tpl_advance(parser).kind == TPL_TOKEN_TAG_OPEN)
        parse_tag_name(parser);
}

/* A fault in one place must not hide what another holds: a consumer with more tags than ours, or one that
 * renders part of the text, would still run it. Keeps the first fault, unless a budget runs out. */
static void gather_fragments(tpl_parser *parser)
{
    tpl_fault *fault = &parser->tree->fault;
    tpl_fault first = *fault;
    parser->reads_fragments = true;
    start(parser);
    while (parser->token.kind != TPL_TOKEN_END) {
        size_t offset = parser->token.offset;
        parser->depth = 0;
        if (!tpl_attempt(fault, parse_fragment, parser) && fault->code == GB_LIMIT_DEPTH)
            return;
        if (parser->token.offset == offset)
            tpl_advance(parser);
    }
    *fault = first;
}

bool tpl_parse(tpl_tree *tree, gb_bytes source, tpl_dialect dialect, size_t max_depth)
{
    tpl_parser parser = {.tree = tree, .dialect = dialect, .max_depth = max_depth};
    tree->source = with_uniform_lines(tree, source);
    start(&parser);
    if (tpl_attempt(&tree->fault, parse_whole, &parser))
        return true;
    if (tree->fault.code != GB_LIMIT_DEPTH)
        gather_fragments(&parser);
    return false;
}
