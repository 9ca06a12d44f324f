/* The formats whose result is a document, and pickles. */
#pragma once

#include "parsers/core/format.h"

extern const gb_format gb_strict_json_format;
extern const gb_format gb_json_document_format; /* as detected: any Unicode form, with NaN and Infinity */
extern const gb_format gb_yaml_format;
extern const gb_format gb_xml_format;
extern const gb_format gb_card_format;
extern const gb_format gb_pickle_format;

/* All the text of a source in UTF-8, with a note if it had to be converted. It may lie in `storage`. */
GB_MUST_USE bool gb_document_text(gb_parse *parse, gb_source *source, gb_buffer *storage, gb_bytes *ret_text);
/* Sends a document, if the task is to read it as JSON. */
void gb_document_send(gb_parse *parse, gb_value document);
/* Starts the result, and leaves its map open. Fails if the task is to read another form than JSON. */
GB_MUST_USE bool gb_document_open_result(gb_parse *parse, uint64_t documents);
/* Whether the checks of a JSON document look at this top-level entry; as gb_json_options.keeps. */
bool gb_json_is_checked(gb_bytes key, gb_bytes rest);
