#include "worker/wire/families/template.h"

static const gb_rule_field template_fields[] = {
    {"kind", GB_WORDS("template"), 0, "A Jinja template"},
    {"variables", GB_LIST_OF(&gb_text_rule), 0, "The names that it may take from its context, sorted"},
    {"filters", GB_LIST_OF(&gb_text_rule), 0, "The filters that it applies, sorted"},
    {"references", GB_LIST_OF(&gb_text_rule), 0,
     "The templates that it loads, in order; a computed name is given as its expression"},
    {0},
};
const gb_rule gb_template_rule = GB_RECORD(template_fields);
