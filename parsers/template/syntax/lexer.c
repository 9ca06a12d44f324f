#include "parsers/template/syntax/lexer.h"

#include "parsers/template/values/unicode.h"

#define NOWHERE SIZE_MAX

static uint8_t byte_at(const tpl_lexer *lexer, size_t at)
{
    return tpl_byte_at(lexer->source, at);
}

static bool has_at(const tpl_lexer *lexer, size_t at, const char *text)
{
    return gb_bytes_starts(tpl_from(lexer->source, at), gb_bytes_of(text));
}

static size_t find(const tpl_lexer *lexer, size_t from, const char *text)
{
    gb_bytes rest = tpl_from(lexer->source, from);
    const uint8_t *found = memmem(rest.data, rest.size, text, strlen(text));
    return found ? (size_t)(found - lexer->source.data) : NOWHERE;
}

static size_t skip_space(const tpl_lexer *lexer, size_t at)
{
    return tpl_skip(lexer->source, at, tpl_is_space);
}

static tpl_token take(tpl_lexer *lexer, tpl_token_kind kind, size_t end)
{
    tpl_token token = {kind, tpl_between(lexer->source, lexer->at, end), lexer->at};
    lexer->at = end;
    return token;
}

static tpl_token fault(tpl_lexer *lexer, const char *what)
{
    tpl_token token = {TPL_TOKEN_FAULT, gb_bytes_of(what), lexer->at};
    tpl_next_char(lexer->source, &lexer->at);
    lexer->inside = TPL_TOKEN_END;
    lexer->brackets = 0;
    return token;
}

/* ---- The edges of tags ---- */

static bool is_sign(uint8_t byte)
{
    return byte == '-' || byte == '+';
}

static size_t after_opening(const tpl_lexer *lexer, size_t opening)
{
    return opening + 2 + is_sign(byte_at(lexer, opening + 2));
}

/* Where text goes on after `closing` at `at`, with its sign. NOWHERE if it is not there. */
static size_t after_closing(const tpl_lexer *lexer, size_t at, const char *closing)
{
    bool is_print = closing[0] == '}';
    uint8_t sign = byte_at(lexer, at);
    if (sign == '-' && has_at(lexer, at + 1, closing))
        return skip_space(lexer, at + 3);
    if (sign == '+' && !is_print && has_at(lexer, at + 1, closing))
        return at + 3;
    if (sign != (uint8_t)closing[0] || byte_at(lexer, at + 1) != '}')
        return NOWHERE;
    return at + 2 + (lexer->trims && !is_print && byte_at(lexer, at + 2) == '\n');
}

static bool is_space_within_line(uint32_t c)
{
    return c != '\n' && tpl_is_space(c);
}

/* The text from `start`, less what the tag at `opening` strips. */
static tpl_token text_before(const tpl_lexer *lexer, size_t start, size_t opening)
{
    gb_bytes text = tpl_between(lexer->source, start, opening);
    uint8_t sign = byte_at(lexer, opening + 2);
    if (sign == '-') {
        text.size = tpl_skip_back(text, text.size, tpl_is_space);
    } else if (sign != '+' && lexer->trims && byte_at(lexer, opening + 1) != '{') {
        size_t kept = tpl_skip_back(text, text.size, is_space_within_line);
        if (start + kept == 0 || byte_at(lexer, start + kept - 1) == '\n')
            text.size = kept;
    }
    return (tpl_token){TPL_TOKEN_TEXT, text, start};
}

/* The end of `word` and the space after it, if the tag at `opening` starts so. */
static size_t after_word(const tpl_lexer *lexer, size_t opening, const char *word)
{
    size_t at = skip_space(lexer, after_opening(lexer, opening));
    return has_at(lexer, at, word) ? skip_space(lexer, at + strlen(word)) : NOWHERE;
}

/* Unlike other tags, the one that starts a raw block trims no newline. */
static size_t raw_content_start(const tpl_lexer *lexer)
{
    size_t at = after_word(lexer, lexer->at, "raw");
    if (at == NOWHERE)
        return NOWHERE;
    if (has_at(lexer, at, "-%}"))
        return skip_space(lexer, at + 3);
    return has_at(lexer, at, "%}") ? at + 2 : NOWHERE;
}

static tpl_token lex_raw(tpl_lexer *lexer, size_t start)
{
    for (size_t at = start; !lexer->no_raw_end && (at = find(lexer, at, "{%")) != NOWHERE; at++) {
        size_t closing = after_word(lexer, at, "endraw");
        size_t end = closing == NOWHERE ? NOWHERE : after_closing(lexer, closing, "%}");
        if (end != NOWHERE) {
            lexer->at = end;
            return text_before(lexer, start, at);
        }
    }
    lexer->no_raw_end = true;
    return fault(lexer, "the raw block has no endraw");
}

/* Gives empty text. */
static tpl_token lex_comment(tpl_lexer *lexer)
{
    size_t start = after_opening(lexer, lexer->at);
    size_t closing = lexer->no_comment_end ? NOWHERE : find(lexer, start, "#}");
    if (closing != NOWHERE) {
        closing -= closing > start && is_sign(byte_at(lexer, closing - 1));
        lexer->at = after_closing(lexer, closing, "#}");
    } else if (start == lexer->source.size) {
        lexer->at = start; /* Jinja2 lets this pass */
    } else {
        lexer->no_comment_end = true;
        return fault(lexer, "the comment has no end");
    }
    return take(lexer, TPL_TOKEN_TEXT, lexer->at);
}

static size_t next_opening(const tpl_lexer *lexer)
{
    size_t at = lexer->at;
    while ((at = find(lexer, at, "{")) != NOWHERE && !tpl_is_one_of(byte_at(lexer, at + 1), "{%#"))
        at++;
    return at;
}

static tpl_token lex_outside(tpl_lexer *lexer)
{
    size_t start = lexer->at;
    size_t opening = next_opening(lexer);
    if (opening == NOWHERE)
        return take(lexer, start < lexer->source.size ? TPL_TOKEN_TEXT : TPL_TOKEN_END, lexer->source.size);
    if (opening > start) {
        lexer->at = opening;
        return text_before(lexer, start, opening);
    }
    uint8_t second = byte_at(lexer, opening + 1);
    if (second == '#')
        return lex_comment(lexer);
    size_t raw = second == '%' ? raw_content_start(lexer) : NOWHERE;
    if (raw != NOWHERE)
        return lex_raw(lexer, raw);
    lexer->inside = second == '%' ? TPL_TOKEN_TAG_OPEN : TPL_TOKEN_PRINT_OPEN;
    return take(lexer, lexer->inside, after_opening(lexer, opening));
}

/* ---- Inside a tag ---- */

/* Jinja2 takes the digits of any script into a decimal or hexadecimal number. */
static bool is_digit_of(uint32_t c, unsigned base)
{
    return c < 0x80 ? tpl_digit_value(c) < base : base >= 10 && tpl_is_decimal(c);
}

/* The end of the digits at `at`, each of which may follow one underscore. */
static size_t after_digits(const tpl_lexer *lexer, size_t at, unsigned base)
{
    for (;;) {
        size_t next = at + (byte_at(lexer, at) == '_');
        if (next >= lexer->source.size || !is_digit_of(tpl_next_char(lexer->source, &next), base))
            return at;
        at = next;
    }
}

static size_t after_float(const tpl_lexer *lexer)
{
    if (lexer->at > 0 && byte_at(lexer, lexer->at - 1) == '.')
        return NOWHERE; /* row.0.1 */
    size_t whole = after_digits(lexer, lexer->at, 10);
    size_t end = whole;
    if (byte_at(lexer, end) == '.' && tpl_is_ascii_digit(byte_at(lexer, end + 1)))
        end = after_digits(lexer, end + 1, 10);
    size_t exponent = end + 1 + is_sign(byte_at(lexer, end + 1));
    if ((byte_at(lexer, end) | 0x20) == 'e' && tpl_is_ascii_digit(byte_at(lexer, exponent)))
        end = after_digits(lexer, exponent, 10);
    return end > whole ? end : NOWHERE;
}

static tpl_token lex_number(tpl_lexer *lexer)
{
    size_t start = lexer->at;
    size_t end = after_float(lexer);
    if (end != NOWHERE)
        return take(lexer, TPL_TOKEN_FLOAT, end);
    if (byte_at(lexer, start) != '0')
        return take(lexer, TPL_TOKEN_INTEGER, after_digits(lexer, start, 10));
    unsigned base = tpl_prefix_base(byte_at(lexer, start + 1));
    if (base && (end = after_digits(lexer, start + 2, base)) > start + 2)
        return take(lexer, TPL_TOKEN_INTEGER, end);
    end = after_digits(lexer, start, 1);
    if (tpl_is_ascii_digit(byte_at(lexer, end + (byte_at(lexer, end) == '_'))))
        return fault(lexer, "an integer cannot start with a zero");
    return take(lexer, TPL_TOKEN_INTEGER, end);
}

static tpl_token lex_string(tpl_lexer *lexer, uint8_t quote)
{
    for (size_t at = lexer->at + 1; at < lexer->source.size; at++) {
        if (lexer->source.data[at] == quote)
            return take(lexer, TPL_TOKEN_STRING, at + 1);
        at += lexer->source.data[at] == '\\';
    }
    return fault(lexer, "the string has no closing quote");
}

static tpl_token lex_operator(tpl_lexer *lexer, uint8_t first)
{
    uint8_t second = byte_at(lexer, lexer->at + 1);
    if ((second == '=' && tpl_is_one_of(first, "=!<>")) || (second == first && tpl_is_one_of(first, "/*")))
        return take(lexer, TPL_TOKEN_OPERATOR, lexer->at + 2);
    if (tpl_is_one_of(first, "([{")) {
        lexer->brackets++;
    } else if (tpl_is_one_of(first, ")]}")) {
        if (lexer->brackets == 0)
            return fault(lexer, "this bracket closes nothing");
        lexer->brackets--;
    } else if (!tpl_is_one_of(first, ".,|=+-~*/%<>:;")) {
        return fault(lexer, "this character has no meaning in a tag");
    }
    return take(lexer, TPL_TOKEN_OPERATOR, lexer->at + 1);
}

/* Takes in any other character beyond ASCII, so that no name which Jinja2 accepts can end a tag early here,
 * whatever its version of Unicode. The parser checks the name. */
static bool may_be_in_name(uint32_t c)
{
    return c < 0x80 ? c == '_' || tpl_digit_value(c) < 36 : !tpl_is_space(c);
}

static tpl_token lex_inside(tpl_lexer *lexer)
{
    lexer->at = skip_space(lexer, lexer->at);
    if (lexer->at == lexer->source.size)
        return take(lexer, TPL_TOKEN_END, lexer->at);
    bool is_print = lexer->inside == TPL_TOKEN_PRINT_OPEN;
    size_t end = lexer->brackets > 0 ? NOWHERE : after_closing(lexer, lexer->at, is_print ? "}}" : "%}");
    if (end != NOWHERE) {
        lexer->inside = TPL_TOKEN_END;
        return take(lexer, is_print ? TPL_TOKEN_PRINT_CLOSE : TPL_TOKEN_TAG_CLOSE, end);
    }
    uint8_t first = byte_at(lexer, lexer->at);
    if (tpl_is_ascii_digit(first))
        return lex_number(lexer);
    if (first >= 0x80 || may_be_in_name(first))
        return take(lexer, TPL_TOKEN_NAME, tpl_skip(lexer->source, lexer->at, may_be_in_name));
    return first == '"' || first == '\'' ? lex_string(lexer, first) : lex_operator(lexer, first);
}

tpl_token tpl_lex(tpl_lexer *lexer)
{
    for (;;) {
        tpl_token token = lexer->inside == TPL_TOKEN_END ? lex_outside(lexer) : lex_inside(lexer);
        if (token.kind != TPL_TOKEN_TEXT || token.text.size > 0)
            return token;
    }
}
