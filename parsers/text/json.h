/* One JSON text (RFC 8259) to a tape.
 *
 * Integers keep every digit, and other numbers become the nearest double. Of keys that repeat, the first
 * gives the place and the last the value, as in Python and JavaScript. That, half a surrogate pair (read as
 * U+FFFD) and a number too large for a double each get one note, at the first place. Depth is bounded by
 * max_depth. If such halves make keys repeat, and more than a number is lost, the report is incomplete.
 */
#pragma once

#include "parsers/text/fault.h"

typedef struct {
    gb_bytes member; /* for the place of findings, if the text is a member that has no parse of its own */
    gb_text_fault *fault;   /* see fault.h */
    bool non_finite;        /* read NaN, Infinity and -Infinity, with a note */
    bool notes_lost_digits; /* for a caller that hands the numbers on */
    /* If not NULL, a repeated key is a finding with this code instead of note.duplicate_key. */
    const gb_code *duplicate_code;
    /* If not NULL, all is checked, but only the entries of a top-level object that this accepts are kept.
     * Any other value is written as null. `rest` is the text from the value's start. */
    bool (*keeps)(gb_bytes key, gb_bytes rest);
} gb_json_options;

/* Appends the value to `out`; after a failure, nothing. `text` is UTF-8 and may start with a byte order mark.
 * `options` may be NULL. Faults are malformed.json, malformed.truncated and malformed.encoding. */
GB_MUST_USE bool gb_json_read(gb_parse *parse, gb_bytes text, const gb_json_options *options, gb_tape *out);

/* ---- Pieces, for scanners of their own. ---- */

/* Reads JSON, and reports only an entry that may be lost. Absent if it is not JSON. */
gb_value gb_json_read_quietly(gb_parse *parse, gb_bytes text, gb_tape *out);

typedef enum {
    GB_JSON_STRING_OK,
    GB_JSON_STRING_MENDED, /* as OK, and half a surrogate pair became U+FFFD */
    GB_JSON_STRING_CUT,    /* the text ends first */
    GB_JSON_STRING_CONTROL,
    GB_JSON_STRING_BAD_ESCAPE,
    GB_JSON_STRING_BAD_UTF8,
} gb_json_string_status;

/* `text` starts just after the opening quote. `ret_content` is valid UTF-8, and lies in `text` if there is no
 * escape, else in `scratch`. `ret_used` counts through the closing quote, or up to the fault. */
gb_json_string_status gb_json_string(gb_bytes text, gb_buffer *scratch, gb_bytes *ret_content,
                                     size_t *ret_used);
/* The length of the number at the start of `text`, or 0 if there is none. */
size_t gb_json_number_size(gb_bytes text, bool *ret_is_integer);
/* Writes a sign and decimal digits as an int, uint or bigint. Leading zeros are allowed. */
void gb_decimal_to_integer(gb_bytes number, gb_tape *out);
