/* A Parquet schema as a tree of fields, with the levels that say how each is nested.
 *
 * Only leaves are stored. Each entry of a leaf has a definition level (how many of the optional and repeated
 * fields above it are there) and a repetition level (which list it continues; 0 starts a row).
 */
#pragma once

#include "parsers/columnar/parquet/element.h"
#include "parsers/table/builder.h"

typedef struct {
    uint8_t repetition; /* an entry above this one continues the field's current value */
    uint8_t slot;       /* an entry defined this far has a value of the field, perhaps null */
    uint8_t defined;    /* and this far, one that is not null */
} gb_parquet_levels;

typedef struct gb_parquet_node {
    gb_field *field;
    gb_parquet_levels levels;
    struct gb_parquet_node *parent;
    struct gb_parquet_node *children; /* as many as the field has */
    gb_bytes stored_name;             /* empty for a field that the file does not name on its own */
    gb_parquet_physical physical;     /* these two for a leaf */
    size_t stored_width;
    bool is_fixed_list; /* a list whose values the Arrow schema says all have `fixed_width` items */
    int32_t fixed_width;
    bool holds_fixed_list; /* it is one, or has one beneath it */
    bool may_keep_indices; /* the file's Arrow schema has a dictionary, which pyarrow may give this field */
    bool bears_on_paths;   /* its column has cells that may be paths */
} gb_parquet_node;

typedef struct {
    gb_parquet_node *root;
    gb_parquet_node **leaves; /* in the order of a row group's chunks */
    size_t leaf_count;
} gb_parquet_schema;

/* All that these three make lives in parse->region. */
GB_MUST_USE bool gb_parquet_schema_read(gb_parse *parse, gb_thrift_list elements,
                                        gb_parquet_schema *ret_schema);
/* Reports on each ARROW:schema property, and restores from the first what Parquet's types cannot say. */
GB_MUST_USE bool gb_parquet_schema_restore(gb_parse *parse, gb_thrift_list properties, gb_parquet_node *root);
/* The field as it is given out: with its fixed lists, which are plain lists while they are decoded. */
gb_field gb_parquet_given_field(gb_region *region, const gb_parquet_node *node);

/* Appends the names from the column down to this field, with dots between them. */
void gb_parquet_path(const gb_parquet_node *node, gb_buffer *out);
/* Fails the parse with malformed.parquet, at this field. */
bool gb_parquet_refuse(gb_parse *parse, const gb_parquet_node *node, const char *problem);
/* For a column in which another reader would find other values. Old writers made such files, so this counts
 * only if the node bears on paths. */
void gb_parquet_doubt(gb_parse *parse, const gb_parquet_node *node, const char *reason);
