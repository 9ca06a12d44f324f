/* libxml2 leaves most encodings to iconv or ICU, which do not all read them as we do. This notices the text
 * whose markup depends on that. */
#pragma once

#include "parsers/text/encoding.h"

typedef struct {
    gb_encoding encoding;
    bool may_swap_bytes;
    bool may_confuse_names;
    uint64_t last_bytes; /* of the text, with the latest lowest */
    bool has_unsure_name;
    bool markup_may_differ;
} gb_xml_decoders;

/* `label` is what the file declares, and `encoding` what we read it as. */
gb_xml_decoders gb_xml_decoders_for(gb_encoding encoding, gb_bytes label);
void gb_xml_decoders_add_text(gb_xml_decoders *decoders, gb_bytes text);
/* A name by which one place refers to another: a prefix, an entity, or an element that has defaults. */
void gb_xml_decoders_add_name(gb_xml_decoders *decoders, gb_bytes name, bool is_parameter_entity);
void gb_xml_decoders_report(gb_parse *parse, const gb_xml_decoders *decoders, bool has_include);
