#include "parsers/document/json_loose.h"

#include <ctype.h>

#include "parsers/text/json.h"
#include "parsers/text/text.h"

/* It starts what stands for a character from itself upwards, so no other text can spell that. */
#define MARK 0x7F

bool gb_json_has_mended_key(gb_bytes text)
{
    GB_AUTO(gb_buffer) scratch = {0};
    if (!gb_text_has(text, "\\ud") && !gb_text_has(text, "\\uD"))
        return false;
    while ((text = gb_text_after(text, "\"")).size > 0) {
        gb_bytes content;
        size_t used;
        gb_json_string_status status = gb_json_string(text, &scratch, &content, &used);
        text = gb_text_skip_space(gb_bytes_slice(text, used, SIZE_MAX));
        if (status == GB_JSON_STRING_MENDED && gb_bytes_starts(text, GB_LITERAL(":")))
            return true;
    }
    return false;
}

static bool escapes_beyond_ascii(gb_bytes escape)
{
    if (escape.size < strlen("\\u007F") || escape.data[1] != 'u')
        return false;
    if (!gb_bytes_starts(escape, GB_LITERAL("\\u00")))
        return true;
    return escape.data[4] > '7' || (escape.data[4] == '7' && tolower(escape.data[5]) == 'f');
}

/* Each of these takes from the start of `text`, and gives how many bytes. */
static size_t take_character(gb_bytes text, gb_buffer *out)
{
    uint8_t byte = text.data[0];
    if (byte == '\\' && !escapes_beyond_ascii(text)) {
        gb_buffer_add_bytes(out, gb_bytes_slice(text, 0, 2));
        return 2;
    }
    if (byte < ' ')
        gb_buffer_printf(out, "\\u%04x", byte);
    else if (byte >= MARK)
        gb_buffer_printf(out, "%c%02x", MARK, byte);
    else
        gb_buffer_add_byte(out, byte == '\\' ? MARK : byte);
    return 1;
}

static size_t take_string(gb_bytes text, gb_buffer *out)
{
    size_t at = 1;
    gb_buffer_add_byte(out, '"');
    while (at < text.size && text.data[at] != '"')
        at += take_character(gb_bytes_slice(text, at, SIZE_MAX), out);
    if (at < text.size)
        gb_buffer_add_byte(out, '"');
    return at + 1;
}

static size_t take_number(gb_bytes text, gb_buffer *out)
{
    bool is_integer;
    gb_bytes number = gb_bytes_slice(text, 0, gb_bytes_span(text, "0123456789+-.eE"));
    bool is_strict = gb_json_number_size(number, &is_integer) == number.size;
    gb_buffer_add_bytes(out, is_strict ? number : GB_LITERAL("1"));
    return number.size;
}

static size_t take_token(gb_bytes text, gb_buffer *out)
{
    uint8_t byte = text.data[0];
    gb_bytes rest = gb_bytes_slice(text, 1, SIZE_MAX);
    if (byte == '"')
        return take_string(text, out);
    if (isdigit(byte) || (byte == '-' && !gb_bytes_starts(rest, GB_LITERAL("Infinity"))))
        return take_number(text, out);
    /* Older versions of ujson let an object end in a comma. */
    if (byte != ',' || !gb_bytes_starts(gb_text_skip_space(rest), GB_LITERAL("}")))
        gb_buffer_add_byte(out, byte);
    return 1;
}

void gb_json_tighten(gb_bytes text, gb_buffer *out)
{
    size_t depth = 0;
    for (bool has_ended = false; text.size > 0 && !has_ended;) {
        uint8_t first = text.data[0];
        text = gb_bytes_slice(text, take_token(text, out), SIZE_MAX);
        depth += first == '{';
        has_ended = first == '}' && depth-- <= 1;
    }
    /* One byte shows that more follows, and spares a copy of a whole table. */
    gb_buffer_add_bytes(out, gb_bytes_slice(gb_text_skip_space(text), 0, 1));
}
