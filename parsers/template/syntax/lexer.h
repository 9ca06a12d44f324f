/* Splits a template into text and the tokens of its tags. Comments and raw blocks end here, and so does the
 * white space that a tag strips. */
#pragma once

#include "worker/base/bytes.h"

typedef enum {
    TPL_TOKEN_END,
    TPL_TOKEN_FAULT, /* its text says what is wrong; the lexer goes on outside any tag */
    TPL_TOKEN_TEXT,
    TPL_TOKEN_PRINT_OPEN,
    TPL_TOKEN_PRINT_CLOSE,
    TPL_TOKEN_TAG_OPEN,
    TPL_TOKEN_TAG_CLOSE,
    TPL_TOKEN_NAME,
    TPL_TOKEN_OPERATOR,
    TPL_TOKEN_STRING, /* with its quotes */
    TPL_TOKEN_INTEGER,
    TPL_TOKEN_FLOAT,
} tpl_token_kind;

typedef struct {
    tpl_token_kind kind;
    gb_bytes text;
    size_t offset;
} tpl_token;

/* Set the first two fields, and leave the rest zero. */
typedef struct {
    gb_bytes source; /* valid UTF-8; a carriage return counts as space and ends no line */
    bool trims;      /* trim_blocks and lstrip_blocks */
    size_t at;
    tpl_token_kind inside; /* the token that opened the current tag, or TPL_TOKEN_END */
    size_t brackets;
    bool no_comment_end; /* learnt from a failed search, which is then not repeated */
    bool no_raw_end;
} tpl_lexer;

tpl_token tpl_lex(tpl_lexer *lexer);
