/* What YAML's tags and plain scalars mean. */
#pragma once

#include "worker/base/tape.h"
#include "worker/wire/codes.h"

typedef enum {
    GB_YAML_PLAIN, /* no tag and no quotes: the text decides */
    GB_YAML_NULL,
    GB_YAML_BOOL,
    GB_YAML_INT,
    GB_YAML_FLOAT,
    GB_YAML_TEXT,
} gb_yaml_type;

/* The type that a tag gives a scalar. */
gb_yaml_type gb_yaml_tag_type(const char *tag);
/* Whether it is one of YAML's own tags for a scalar. */
bool gb_yaml_tag_is_scalar(const char *tag);
/* The finding that a tag calls for, or NULL for one of YAML's own. */
const gb_code *gb_yaml_tag_code(const char *tag);
/* Appends a tag as people write it, with !! for YAML's own prefix. */
void gb_yaml_tag_spell(const char *tag, gb_buffer *out);
/* False, with nothing written, if the text is not of that type. */
bool gb_yaml_scalar_write(gb_bytes text, gb_yaml_type type, gb_tape *out);
/* For a plain scalar that would lose its identity as a number: words for a finding that follow its text, and
 * whether it is better kept as text. NULL for any other. */
const char *gb_yaml_number_doubt(gb_bytes text, bool is_version, bool *ret_is_text);
/* Appends a value in YAML's flow style, unquoted: the text of a key that is not text. */
void gb_yaml_value_spell(gb_value value, gb_buffer *out);
/* Whether YAML 1.1 may take this plain scalar for false or zero. */
bool gb_yaml_may_be_false(gb_bytes text);
