#include "worker/wire/families/document.h"

static const gb_rule_field document_fields[] = {
    {"kind", GB_WORDS("document"), 0, "JSON, YAML, XML or a card"},
    {"documents", &gb_count_rule, 0, "How many documents the file holds"},
    {"root", &gb_text_rule, GB_OPTIONAL, "XML: the root element, as {namespace}name"},
    {"elements", &gb_count_rule, GB_OPTIONAL, "XML: how many elements there are"},
    {"metadata", GB_MAP_OF(&gb_any_rule), GB_OPTIONAL, "A card's front matter"},
    {0},
};
const gb_rule gb_document_rule = GB_RECORD(document_fields);
