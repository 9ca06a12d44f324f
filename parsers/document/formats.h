/* The formats whose result is a document. */
#pragma once

#include "parsers/core/format.h"
#include "parsers/text/json.h"

/* A document is recognised by so many of its first bytes. */
#define GB_DOCUMENT_START_BYTES (4 * GB_KIB)

extern const gb_format gb_strict_json_format;
extern const gb_format gb_json_document_format; /* as detected: any Unicode form, with NaN and Infinity */
extern const gb_format gb_yaml_format;
extern const gb_format gb_xml_format;
extern const gb_format gb_card_format;

/* All the text of a source in UTF-8, with a note if it had to be converted. It may lie in `storage`. */
GB_MUST_USE bool gb_document_text(gb_parse *parse, gb_source *source, gb_buffer *storage, gb_bytes *ret_text);
bool gb_document_keeps_tags(const gb_parse *parse);
/* Sends a document, if the task is to read it as JSON. */
void gb_document_send(gb_parse *parse, gb_value document);
/* Starts the result, and leaves its map open. Fails if the task is to read another form than JSON. */
GB_MUST_USE bool gb_document_open_result(gb_parse *parse, uint64_t documents);
/* Options that keep only what the checks of a JSON document look at. */
gb_json_options gb_json_options_for_checks(const gb_parse *parse, gb_bytes text, bool non_finite);
/* Whether text with no white space before it starts as only JSON does. */
bool gb_starts_as_json(gb_bytes start);
