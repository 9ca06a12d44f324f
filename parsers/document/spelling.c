#include "parsers/document/spelling.h"

#include <ctype.h>
#include <stdlib.h>

#include "parsers/text/text.h"
#include "worker/base/buffer.h"

#define MOST_DIGITS 8
#define ASCII_END 0x80

static bool is_in_word(uint8_t byte)
{
    return byte == '_' || (byte < ASCII_END && isalnum(byte));
}

static bool has_word(gb_bytes text, const char *word)
{
    size_t start = 0;
    for (size_t end = 0; end <= text.size; end++) {
        if (end < text.size && is_in_word(text.data[end]))
            continue;
        if (gb_bytes_is(gb_bytes_slice(text, start, end - start), word))
            return true;
        start = end + 1;
    }
    return false;
}

static size_t digits_after(uint8_t letter)
{
    switch (letter) {
    case 'x':
        return 2;
    case 'u':
        return 4;
    case 'U':
        return MOST_DIGITS;
    default:
        return 0;
    }
}

/* YAML has line breaks outside ASCII too. */
static size_t span_of_break(gb_bytes text)
{
    size_t size = 0;
    while (size < text.size && (gb_text_is_space(text.data[size]) || text.data[size] >= ASCII_END))
        size++;
    return size;
}

/* `text` follows a backslash. Returns how much of it the escape takes. What is no part of a word becomes a
 * space. */
static size_t undo_escape(gb_bytes text, gb_buffer *out)
{
    size_t joined = span_of_break(text);
    if (joined > 0 || text.size == 0)
        return joined;
    gb_bytes digits = gb_bytes_slice(text, 1, digits_after(text.data[0]));
    char number[MOST_DIGITS + 1] = {0};
    size_t count = 0;
    for (; count < digits.size && isxdigit(digits.data[count]); count++)
        number[count] = (char)digits.data[count];
    unsigned long code = strtoul(number, NULL, 16);
    gb_buffer_add_byte(out, code > 0 && code < ASCII_END ? (uint8_t)code : ' ');
    return 1 + count;
}

/* Each string that a text is put into doubles its backslashes, so a run of them counts as one. */
static void undo_escapes(gb_bytes text, gb_buffer *out)
{
    while (text.size > 0) {
        gb_bytes plain = gb_text_before(text, "\\");
        gb_buffer_add_bytes(out, plain);
        text = gb_bytes_slice(text, plain.size, SIZE_MAX);
        while (gb_bytes_starts(text, GB_LITERAL("\\")))
            text = gb_bytes_slice(text, 1, SIZE_MAX);
        text = gb_bytes_slice(text, undo_escape(text, out), SIZE_MAX);
    }
}

/* Outside double quotes, as at the end of a comment, a backslash is no escape. */
bool gb_spells_word(gb_bytes text, const char *word)
{
    GB_AUTO(gb_buffer) plain = {0};
    if (has_word(text, word))
        return true;
    if (!gb_text_has(text, "\\"))
        return false;
    undo_escapes(text, &plain);
    return plain.data && has_word(gb_buffer_bytes(&plain), word);
}
