/* libxml2 leaves most encodings to iconv or ICU, which do not all read them as we do. This notices the text
 * whose markup depends on that. */
#pragma once

#include "parsers/text/encoding.h"

/* How far all decoders agree with ours. Each step includes those before it. */
typedef enum {
    GB_XML_AGREE_ON_TAGS,  /* but iconv's IBM864 has a letter in the place of "%" */
    GB_XML_AGREE_ON_ASCII, /* but two of our names can be one: iconv joins a letter and its accent */
    GB_XML_AGREE_ON_NAMES, /* on which are the same, but not on their code points */
    GB_XML_AGREE_ON_ALL,
} gb_xml_agreement;

typedef struct {
    gb_encoding encoding;
    bool may_swap_bytes;
    bool may_split_pairs;
    gb_xml_agreement agreement;
    uint64_t last_bytes; /* of the text, with the latest lowest */
    bool has_character_reference;
    bool has_foreign_markup; /* an entity holds markup, and more than ASCII */
    bool has_foreign_name;
    bool has_foreign_parameter;
    bool markup_may_differ;
} gb_xml_decoders;

/* `label` is what the file declares, and `encoding` what we read it as. */
gb_xml_decoders gb_xml_decoders_for(gb_encoding encoding, gb_bytes label);
void gb_xml_decoders_add_text(gb_xml_decoders *decoders, gb_bytes text);
/* A name by which one place refers to another: a prefix, an entity, or an element that has defaults. */
void gb_xml_decoders_add_name(gb_xml_decoders *decoders, gb_bytes name);
void gb_xml_decoders_add_entity(gb_xml_decoders *decoders, gb_bytes name, bool is_parameter,
                                gb_bytes content);
void gb_xml_decoders_report(gb_parse *parse, const gb_xml_decoders *decoders, bool has_include);
