/* The features that a Parquet or Arrow file declares in its own metadata. */
#pragma once

#include "parsers/table/feature.h"

typedef struct gb_declaration {
    gb_bytes text;
    gb_value features;
    gb_feature columns;
    bool has_files;
    struct gb_declaration *next;
} gb_declaration;

/* For each key of a file's metadata. Readers differ on which of several declarations counts, so all are kept
 * in parse->declarations, and all say what is a path. */
GB_MUST_USE bool gb_declaration_add(gb_parse *parse, gb_bytes key, gb_bytes text);
/* Makes the report incomplete where we could miss files: in very deep features, which are read only in part,
 * and under names that a loader tells apart or spells otherwise. */
void gb_features_check_form(gb_parse *parse, gb_value declared);
/* Sets the schema's `features`, and marks its fields. As for loaders, a feature counts only if it is stored
 * as its column is. */
void gb_declarations_apply(gb_parse *parse, gb_field *schema);
