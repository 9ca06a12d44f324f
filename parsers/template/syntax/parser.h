/* What the parts of the parser share. */
#pragma once

#include "parsers/template/syntax/lexer.h"
#include "parsers/template/syntax/tree.h"
#include "worker/wire/frame.h"

typedef struct {
    tpl_tree *tree;
    tpl_dialect dialect;
    tpl_lexer lexer;
    tpl_token token;
    tpl_token following;
    size_t depth;
    size_t max_depth;
    bool in_loop;
    bool reads_fragments; /* after a fault, for the rules alone */
    tpl_node **finished_end;
} tpl_parser;

/* Builds a list of nodes. All zero is empty. */
typedef struct {
    tpl_node *first;
    tpl_node *last;
} tpl_nodes;

void tpl_append(tpl_nodes *nodes, tpl_node *node);

/* Gives the current token, and moves on. */
tpl_token tpl_advance(tpl_parser *parser);
/* Whether the token is this name or operator. */
bool tpl_token_is(tpl_token token, const char *text);
bool tpl_accept(tpl_parser *parser, const char *text);
void tpl_expect(tpl_parser *parser, const char *text);
gb_bytes tpl_expect_name(tpl_parser *parser);
_Noreturn void tpl_unexpected(tpl_parser *parser, const char *wanted);
_Noreturn void tpl_syntax_error(tpl_parser *parser, size_t offset, const char *what);

void tpl_nest(tpl_parser *parser);
/* A node at the current token. Once its children are in place, it goes through tpl_finish. */
tpl_node *tpl_new_node(tpl_parser *parser, tpl_node_kind kind);
tpl_node *tpl_finish(tpl_parser *parser, tpl_node *node);

tpl_node *tpl_parse_literal(tpl_parser *parser);
tpl_node *tpl_parse_primary(tpl_parser *parser);
/* An expression with no `if` at its top, as in the head of a loop. */
tpl_node *tpl_parse_or(tpl_parser *parser);
tpl_node *tpl_parse_expression(tpl_parser *parser);
/* One element, or a tuple of them with no parentheses. */
tpl_node *tpl_parse_tuple(tpl_parser *parser, tpl_node *(*parse_element)(tpl_parser *parser));
/* The attributes, subscripts and calls that follow an operand; then its filters and tests. */
tpl_node *tpl_parse_postfix(tpl_parser *parser, tpl_node *subject);
tpl_node *tpl_parse_filters(tpl_parser *parser, tpl_node *subject);
/* A filter's name and arguments. */
tpl_node *tpl_parse_filter(tpl_parser *parser, tpl_node *subject);
/* Statements up to the end of the source, or up to a tag named in `ends`, whose name is then current. */
tpl_node *tpl_parse_statements(tpl_parser *parser, const char *const *ends);
/* An include, import, from or extends tag, from its name on. NULL at any other. */
tpl_node *tpl_parse_reference(tpl_parser *parser);
