/* The two passes over the rows of JSON: gathering evidence, and filling columns. */
#pragma once

#include "parsers/rows/json_lex.h"
#include "parsers/table/feature.h"

/* Adds the evidence of one row. Looking at a row twice, or at part of one, does no harm. */
const uint8_t *gb_json_observe(gb_json_lexer *lex, const uint8_t *at, gb_shape *rows);
/* After the last row: makes the rows maps, if their keys are too many and too rare to be columns. */
void gb_json_settle_rows(gb_json_lexer *lex, gb_shape *rows);
/* Sets `mixes_as_json` of a shape and of all beneath it. */
void gb_json_mix_as_json(gb_shape *shape);
/* Whether values of several kinds could give a loader another file than us. `values` may be NULL. */
bool gb_json_mixes_files(const gb_shape *values, const gb_feature *feature);
/* Writes the evidence of some rows, and adds what was written to that of the rows before. Each is false for
 * objects with so many keys that they might be maps, which only one pass over all rows can decide. */
GB_MUST_USE bool gb_json_evidence_write(const gb_shape *shape, gb_tape *out);
GB_MUST_USE bool gb_json_evidence_absorb(gb_region *region, gb_shape *shape, gb_value evidence);
/* The number of items in the last list of this shape. */
size_t gb_json_last_length(const gb_shape *shape);

/* Where the values of one field go. */
typedef struct gb_json_target {
    gb_builder *builder; /* NULL if they are not wanted */
    gb_type type;        /* binary stands for JSON text, in which a string keeps its quotes */
    bool spreads;        /* the value is a list of this column's values for all rows */
    gb_json_key key;
    struct gb_json_target *children;
    size_t child_count;
    size_t wanted_children;
    gb_name_index index;
    struct gb_json_target *likely_first;
    struct gb_json_target *likely_next;
} gb_json_target;

/* Fills in `target` for the builder, and returns the number of fields in it. */
size_t gb_json_target_init(gb_json_target *target, gb_builder *builder);
void gb_json_target_clear(gb_json_target *target);
/* Adds one value. After a fault, part of it may have been added. */
const uint8_t *gb_json_add(gb_json_lexer *lex, const uint8_t *at, gb_json_target *target);

/* The fault of a value that its column's type cannot hold. */
extern const char gb_json_misfit[];
