/* Numbers and strings, read as Python reads them. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <utf8proc.h>

#include "parsers/template/syntax/parser.h"
#include "parsers/template/values/unicode.h"

typedef struct {
    tpl_parser *parser;
    tpl_node *node;
    uint8_t *content;
    size_t size;
} string_reader;

static void mark_unsupported(tpl_parser *parser, tpl_node *node, const char *what)
{
    node->kind = TPL_NODE_UNSUPPORTED;
    node->value = tpl_constant_text(parser->tree, gb_bytes_of(what));
}

static char *plain_digits(tpl_parser *parser, gb_bytes number)
{
    char *digits = gb_region_alloc(&parser->tree->region, number.size + 1, 1);
    size_t size = 0;
    for (size_t at = 0; at < number.size;) {
        uint32_t c = tpl_next_char(number, &at);
        if (c != '_')
            digits[size++] = (char)(c < 0x80 ? c : '0' + tpl_decimal_value(c));
    }
    return digits;
}

static void read_integer(tpl_parser *parser, tpl_node *node, const char *digits)
{
    unsigned base = digits[0] == '0' ? tpl_prefix_base((uint8_t)digits[1]) : 0;
    int64_t value = 0;
    for (const char *at = digits + (base ? 2 : 0); *at; at++) {
        if (!__builtin_mul_overflow(value, base ? base : 10, &value) &&
            !__builtin_add_overflow(value, tpl_digit_value((uint8_t)*at), &value))
            continue;
        if (base)
            mark_unsupported(parser, node, "an integer beyond 64 bits that is not written in decimal");
        else
            node->value = tpl_as(TPL_BIG, tpl_constant_text(parser->tree, gb_bytes_of(digits)));
        return;
    }
    node->value = tpl_int(value);
}

static void put_char(string_reader *reader, uint32_t c)
{
    if (c >= 0xD800 && c <= 0xDFFF)
        mark_unsupported(reader->parser, reader->node, "a surrogate in a string");
    else
        reader->size += (size_t)utf8proc_encode_char((int32_t)c, reader->content + reader->size);
}

static uint32_t read_hex(const string_reader *reader, gb_bytes text, size_t *at, size_t count)
{
    uint64_t c = 0;
    for (size_t i = 0; i < count; i++) {
        unsigned digit = tpl_digit_value(tpl_byte_at(text, (*at)++));
        if (digit >= 16)
            tpl_syntax_error(reader->parser, reader->node->offset, "an escape in the string lacks digits");
        c = c * 16 + digit;
    }
    if (c > 0x10FFFF)
        tpl_syntax_error(reader->parser, reader->node->offset,
                         "an escape in the string is past Unicode's end");
    return (uint32_t)c;
}

/* Jinja2 spells such a character as an escape before it reads escapes, so the backslash before it quotes the
 * escape's own. */
static void put_spelled(string_reader *reader, uint32_t c)
{
    int width = c < 0x100 ? 2 : c < 0x10000 ? 4 : 8;
    int letter = c < 0x100 ? 'x' : c < 0x10000 ? 'u' : 'U';
    reader->size +=
        (size_t)snprintf((char *)reader->content + reader->size, 11, "\\%c%0*" PRIx32, letter, width, c);
}

/* `*at` is just past the backslash. */
static void read_escape(string_reader *reader, gb_bytes text, size_t *at)
{
    static const char letters[] = "\\'\"abfnrtv";
    static const char meanings[] = "\\'\"\a\b\f\n\r\t\v";
    uint32_t c = tpl_next_char(text, at);
    if (tpl_is_one_of(c, letters)) {
        put_char(reader, (uint8_t)meanings[strchr(letters, (int)c) - letters]);
    } else if (tpl_is_one_of(c, "xuU")) {
        put_char(reader, read_hex(reader, text, at, c == 'x' ? 2 : c == 'u' ? 4 : 8));
    } else if (tpl_digit_value(c) < 8) {
        c -= '0';
        for (int i = 0; i < 2 && tpl_digit_value(tpl_byte_at(text, *at)) < 8; i++)
            c = c * 8 + tpl_digit_value(text.data[(*at)++]);
        put_char(reader, c);
    } else if (c == 'N') {
        mark_unsupported(reader->parser, reader->node, "a \\N{name} escape");
    } else if (c >= 0x80) {
        put_spelled(reader, c);
    } else if (c != '\n') {
        put_char(reader, '\\');
        put_char(reader, c);
    }
}

/* Strings that follow each other are one. */
static void read_strings(tpl_parser *parser, tpl_node *node)
{
    string_reader reader = {parser, node};
    size_t capacity = 0;
    while (parser->token.kind == TPL_TOKEN_STRING) {
        gb_bytes quoted = tpl_advance(parser).text;
        gb_bytes text = tpl_between(quoted, 1, quoted.size - 1);
        size_t needed = reader.size + 2 * text.size + 1;
        if (!reader.content || needed > capacity) {
            capacity = needed + reader.size;
            uint8_t *larger = gb_region_alloc(&parser->tree->region, capacity, 1);
            reader.content = reader.content ? memcpy(larger, reader.content, reader.size) : larger;
        }
        for (size_t at = 0; at < text.size;) {
            if (text.data[at++] == '\\')
                read_escape(&reader, text, &at);
            else
                reader.content[reader.size++] = text.data[at - 1];
        }
    }
    if (node->kind == TPL_NODE_CONSTANT)
        node->value = tpl_constant_text(parser->tree, gb_bytes_at(reader.content, reader.size));
}

tpl_node *tpl_parse_literal(tpl_parser *parser)
{
    tpl_node *node = tpl_new_node(parser, TPL_NODE_CONSTANT);
    if (parser->token.kind == TPL_TOKEN_STRING)
        read_strings(parser, node);
    else if (parser->token.kind == TPL_TOKEN_INTEGER)
        read_integer(parser, node, plain_digits(parser, tpl_advance(parser).text));
    else if (parser->token.kind == TPL_TOKEN_FLOAT)
        node->value = tpl_float(strtod(plain_digits(parser, tpl_advance(parser).text), NULL));
    else
        tpl_unexpected(parser, "an expression");
    return node;
}
