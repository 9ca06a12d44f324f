/* An Arrow schema: how each field is stored, and the type that it is given as. */
#pragma once

#include "parsers/columnar/arrow/message.h"
#include "worker/wire/field.h"

typedef enum {
    GB_ARROW_NULLS,
    GB_ARROW_BITS,
    GB_ARROW_FIXED,
    GB_ARROW_BYTES,
    GB_ARROW_VIEWS,
    GB_ARROW_LIST, /* a map too */
    GB_ARROW_LIST_VIEWS,
    GB_ARROW_FIXED_LIST,
    GB_ARROW_STRUCT,
    GB_ARROW_SPARSE_UNION,
    GB_ARROW_DENSE_UNION,
    GB_ARROW_RUNS,    /* the children are the ends and the values */
    GB_ARROW_INDICES, /* the one child describes the dictionary */
} gb_arrow_layout;

typedef struct gb_arrow_field {
    gb_field type;
    gb_arrow_layout layout;
    size_t width;     /* bytes in a stored value, offset or index */
    bool is_unsigned; /* of indices */
    int64_t dictionary_id;
    const int8_t *child_of_tag; /* of a union: GB_MAX_UNION_CHILDREN entries, -1 where there is none */
    uint64_t null_bytes;        /* the room that one null takes */
    struct gb_arrow_field *children;
    size_t child_count;
} gb_arrow_field;

typedef struct {
    gb_arrow_field root; /* a struct of the columns */
    bool big_endian;
} gb_arrow_schema;

/* Reads a Schema table into parse->region, and reports its extension types. With `only_dangers`, notes are
 * left out: they were made for another copy of the schema. */
GB_MUST_USE bool gb_arrow_schema_read(gb_parse *parse, gb_flat_table table, bool only_dangers,
                                      gb_arrow_schema *ret_schema);
/* Whether the same buffers mean the same values in both. Names are not compared. */
bool gb_arrow_same_type(const gb_arrow_field *a, const gb_arrow_field *b);
