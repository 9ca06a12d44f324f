#include "parsers/text/json.h"

#include <float.h>
#include <math.h>

#include "parsers/core/quiet.h"
#include "parsers/text/encoding.h"
#include "parsers/text/keys.h"
#include "parsers/text/number.h"
#include "parsers/text/text.h"
#include "worker/wire/families/document.h"
#include "worker/wire/families/table.h"

/* A shorter number with no exponent cannot overflow a double. */
#define OVERFLOWING_DIGITS 309

typedef struct {
    gb_parse *parse;
    const gb_json_options *options;
    gb_bytes text;
    size_t at;
    size_t depth;
    gb_tape *out;
    gb_buffer scratch;
    bool noted_repeat;
    bool noted_surrogate;
    bool has_doubted;
    bool noted_non_finite;
    bool noted_lost_digits;
} reader;

static bool read_value(reader *json, bool keep);

static gb_bytes rest_of(const reader *json)
{
    return gb_bytes_slice(json->text, json->at, SIZE_MAX);
}

static gb_where place_of(const reader *json, size_t offset)
{
    gb_where where = gb_text_place(json->text, offset);
    where.member = json->options->member;
    return where;
}

static bool fail_as(reader *json, const gb_code *code, const char *detail)
{
    gb_where where = place_of(json, json->at);
    return gb_text_fail(json->parse, json->options->fault, code, &where, detail);
}

static bool fail(reader *json, const char *detail)
{
    return fail_as(json, json->at == json->text.size ? GB_MALFORMED_TRUNCATED : GB_MALFORMED_JSON, detail);
}

/* Finding a place costs a pass over the text, so each kind of note is given once. */
static void note_once(reader *json, bool *noted, const gb_code *code, size_t offset, gb_bytes key)
{
    if (*noted)
        return;
    *noted = true;
    gb_where where = place_of(json, offset);
    where.object = key;
    gb_add_finding(json->parse, code, &where, NULL);
}

/* Steps over white space, and gives the next byte; 0 at the end. */
static uint8_t peek(reader *json)
{
    for (size_t at = json->at; at < json->text.size; at++) {
        uint8_t byte = json->text.data[at];
        if (!gb_text_is_space(byte)) {
            json->at = at;
            return byte;
        }
    }
    json->at = json->text.size;
    return 0;
}

static bool accept(reader *json, uint8_t expected)
{
    bool found = peek(json) == expected;
    json->at += found;
    return found;
}

static bool accept_word(reader *json, gb_bytes word)
{
    bool found = gb_bytes_starts(rest_of(json), word);
    json->at += found ? word.size : 0;
    return found;
}

/* Names the things that people write and JSON lacks. */
static bool fail_expecting(reader *json, const char *expectation)
{
    gb_bytes before = gb_text_trim(gb_bytes_slice(json->text, 0, json->at));
    uint8_t next = peek(json);
    if ((next == ']' || next == '}') && gb_bytes_ends(before, GB_LITERAL(",")))
        return fail(json, "JSON has no comma after the last item");
    if (gb_bytes_starts(rest_of(json), GB_LITERAL("```")))
        return fail(json, "a Markdown code fence is not part of JSON");
    return fail(json, next == '/' ? "JSON has no comments" : expectation);
}

/* The opening quote has been read. */
static bool read_string(reader *json, gb_bytes *ret_content)
{
    size_t start = json->at - 1;
    size_t used;
    gb_json_string_status status = gb_json_string(rest_of(json), &json->scratch, ret_content, &used);
    json->at += used;
    switch (status) {
    case GB_JSON_STRING_OK:
        return true;
    case GB_JSON_STRING_MENDED:
        note_once(json, &json->noted_surrogate, GB_NOTE_LONE_SURROGATE, start, (gb_bytes){0});
        return true;
    case GB_JSON_STRING_CUT:
        json->at = start;
        return fail_as(json, GB_MALFORMED_TRUNCATED, "this string is never closed");
    case GB_JSON_STRING_CONTROL:
        return fail(json, "a line break or control character in a string must be escaped");
    case GB_JSON_STRING_BAD_ESCAPE:
        return fail(json, "JSON has no such escape");
    default:
        return fail_as(json, GB_MALFORMED_ENCODING, "not UTF-8");
    }
}

static bool read_non_finite(reader *json, bool keep)
{
    size_t start = json->at;
    double value = NAN;
    if (accept_word(json, GB_LITERAL("Infinity")))
        value = INFINITY;
    else if (accept_word(json, GB_LITERAL("-Infinity")))
        value = -INFINITY;
    else if (!accept_word(json, GB_LITERAL("NaN")))
        return fail_expecting(json, "expected a value");
    if (!json->options->non_finite) {
        json->at = start;
        return fail(json, "strict JSON has no NaN or Infinity");
    }
    note_once(json, &json->noted_non_finite, GB_NOTE_NON_FINITE, start, (gb_bytes){0});
    if (keep)
        gb_tape_float(json->out, value);
    return true;
}

static bool may_overflow(gb_bytes number)
{
    return number.size >= OVERFLOWING_DIGITS || gb_text_has(number, "e") || gb_text_has(number, "E");
}

static bool loses_digits(gb_bytes text)
{
    gb_decimal number;
    return text.size > DBL_DIG && gb_decimal_read(text, &number) && gb_decimal_loses_digits(&number, text);
}

static bool read_number(reader *json, bool keep)
{
    bool is_integer;
    gb_bytes number = rest_of(json);
    number.size = gb_json_number_size(number, &is_integer);
    if (number.size == 0)
        return read_non_finite(json, keep);
    if (is_integer && keep) {
        gb_decimal_to_integer(number, json->out);
    } else if (!is_integer && (keep || may_overflow(number))) {
        double value = gb_decimal_to_double(number);
        if (isinf(value))
            note_once(json, &json->noted_non_finite, GB_NOTE_NON_FINITE, json->at, (gb_bytes){0});
        else if (json->options->notes_lost_digits && !json->noted_lost_digits && loses_digits(number))
            note_once(json, &json->noted_lost_digits, GB_NOTE_LOST_DIGITS, json->at, (gb_bytes){0});
        if (keep)
            gb_tape_float(json->out, value);
    }
    json->at += number.size;
    return true;
}

static bool read_word(reader *json, bool keep)
{
    uint8_t first = peek(json);
    if (!accept_word(json, gb_bytes_of(first == 'n' ? "null" : first == 't' ? "true" : "false")))
        return fail(json, "expected a value");
    if (keep && first == 'n')
        gb_tape_null(json->out);
    else if (keep)
        gb_tape_bool(json->out, first == 't');
    return true;
}

static bool read_array(reader *json, bool keep)
{
    if (keep)
        gb_tape_list(json->out);
    if (!accept(json, ']')) {
        do {
            if (!read_value(json, keep))
                return false;
        } while (accept(json, ','));
        if (!accept(json, ']'))
            return fail_expecting(json, "expected , or ]");
    }
    if (keep)
        gb_tape_end(json->out);
    return true;
}

static bool read_entry(reader *json, bool keep)
{
    gb_bytes key;
    if (!accept(json, '"'))
        return fail_expecting(json, "expected a key in double quotes");
    if (!read_string(json, &key))
        return false;
    if (!accept(json, ':'))
        return fail(json, "expected :");
    gb_tape_text(json->out, key);
    if (json->depth == 1 && json->options->keeps) {
        peek(json);
        keep = json->options->keeps(key, rest_of(json));
    }
    if (!keep)
        gb_tape_null(json->out);
    return read_value(json, keep);
}

static void doubt_keys(gb_parse *parse, const gb_where *where)
{
    gb_add_finding(parse, GB_NOTE_SECOND_READING, where,
                   "keys may differ in half a surrogate pair, and only one was checked");
    parse->session->incomplete = true;
}

/* Other readers tell halves of surrogate pairs apart, and so keep such an entry. A number, as a vocabulary
 * has under these keys, hides nothing. */
static bool has_lost_entry(gb_value dropped)
{
    GB_EACH_ENTRY (key, value, dropped) {
        gb_kind kind = gb_value_kind(value);
        if ((kind == GB_TEXT || kind == GB_LIST || kind == GB_MAP) &&
            gb_text_has(gb_value_bytes(key), "\uFFFD"))
            return true;
    }
    return false;
}

static void drop_repeats(reader *json, gb_tape_mark start, size_t offset)
{
    GB_AUTO(gb_tape) dropped = {0};
    bool may_lose = json->noted_surrogate && !json->has_doubted;
    if (may_lose)
        gb_tape_map(&dropped);
    json->scratch.size = 0;
    if (gb_map_drop_repeats(json->out, start, &json->scratch, may_lose ? &dropped : NULL) == GB_NO_REPEATS)
        return;
    const gb_code *code = json->options->duplicate_code;
    note_once(json, &json->noted_repeat, code ? code : GB_NOTE_DUPLICATE_KEY, offset,
              gb_buffer_bytes(&json->scratch));
    if (!may_lose)
        return;
    gb_tape_end(&dropped);
    json->has_doubted = has_lost_entry(gb_tape_root(&dropped));
    if (json->has_doubted) {
        gb_where where = place_of(json, offset);
        doubt_keys(json->parse, &where);
    }
}

/* An object that is not kept still has its keys written for a while, to find those that repeat. */
static bool read_object(reader *json, bool keep)
{
    size_t offset = json->at - 1;
    gb_tape_mark start = gb_tape_here(json->out);
    gb_tape_map(json->out);
    if (!accept(json, '}')) {
        do {
            if (!read_entry(json, keep))
                return false;
        } while (accept(json, ','));
        if (!accept(json, '}'))
            return fail_expecting(json, "expected , or }");
    }
    gb_tape_end(json->out);
    drop_repeats(json, start, offset);
    if (!keep)
        gb_tape_rollback(json->out, start);
    return true;
}

static bool read_container(reader *json, bool keep)
{
    if (++json->depth > json->parse->limits->max_depth) {
        gb_where where = place_of(json, json->at);
        return gb_fail(json->parse, GB_LIMIT_DEPTH, &where, NULL);
    }
    bool read = json->text.data[json->at++] == '[' ? read_array(json, keep) : read_object(json, keep);
    json->depth--;
    return read;
}

static bool read_value(reader *json, bool keep)
{
    gb_bytes content;
    switch (peek(json)) {
    case '[':
    case '{':
        return read_container(json, keep);
    case '"':
        json->at++;
        if (!read_string(json, &content))
            return false;
        if (keep)
            gb_tape_text(json->out, content);
        return true;
    case 'n':
    case 't':
    case 'f':
        return read_word(json, keep);
    default:
        return read_number(json, keep);
    }
}

static bool read_text(reader *json)
{
    bool keep = peek(json) == '{' || !json->options->keeps;
    if (!keep)
        gb_tape_null(json->out);
    if (!read_value(json, keep))
        return false;
    peek(json);
    if (json->at < json->text.size)
        return fail(json, "more follows the value");
    return !json->out->buffer.failed || gb_fail(json->parse, GB_LIMIT_MEMORY, NULL, "values of over 4 GiB");
}

bool gb_json_read(gb_parse *parse, gb_bytes text, const gb_json_options *options, gb_tape *out)
{
    static const gb_json_options strict = {0};
    reader json = {
        .parse = parse,
        .options = options ? options : &strict,
        .text = text,
        .at = gb_encoding_mark_size(text, GB_ENCODING_UTF8),
        .out = out,
    };
    if (json.options->fault)
        json.options->fault->code = NULL;
    gb_tape_mark start = gb_tape_here(out);
    bool read = read_text(&json);
    if (!read)
        gb_tape_rollback(out, start);
    gb_buffer_clear(&json.scratch);
    return read;
}

gb_value gb_json_read_quietly(gb_parse *parse, gb_bytes text, gb_tape *out)
{
    GB_AUTO(gb_quiet) quiet = {0};
    gb_quiet_start(&quiet, parse);
    gb_text_fault fault;
    gb_tape_reset(out);
    bool is_json =
        gb_json_read(&quiet.parse, text, &(gb_json_options){.fault = &fault, .non_finite = true}, out);
    if (is_json && quiet.session.incomplete)
        doubt_keys(parse, NULL);
    return is_json ? gb_tape_root(out) : (gb_value){0};
}
