/* The values of one page, in any encoding. They are read at most GB_PARQUET_STEP at a time, and false means
 * that they are damaged or too few. */
#pragma once

#include "parsers/columnar/parquet/alp.h"
#include "parsers/columnar/parquet/runs.h"
#include "parsers/columnar/parquet/schema.h"

typedef struct {
    const gb_parquet_node *leaf;
    int32_t encoding;
    bool started;
    gb_cursor in;
    size_t index; /* of the next value, where the cursor cannot say */
    union {
        gb_runs runs;
        gb_alp alp;
        struct {
            gb_deltas numbers; /* integers, or the lengths of byte arrays or of their suffixes */
            gb_deltas prefixes;
        };
    };
    gb_buffer previous; /* the last value of DELTA_BYTE_ARRAY, or the last vector of ALP */
} gb_parquet_values;

/* For an encoding below GB_PARQUET_ENCODING_COUNT. */
bool gb_parquet_encoding_suits(int32_t encoding, gb_parquet_physical physical);
const char *gb_parquet_encoding_name(int32_t encoding);

/* `values` is all zero, or was used before. The bytes are not looked at until a value is asked for, since a
 * page of nulls may have none. */
void gb_parquet_values_open(gb_parquet_values *values, const gb_parquet_node *leaf, int32_t encoding,
                            gb_bytes bytes);
void gb_parquet_values_clear(gb_parquet_values *values);

static inline bool gb_parquet_uses_dictionary(int32_t encoding)
{
    return encoding == GB_PARQUET_RLE_DICTIONARY || encoding == GB_PARQUET_PLAIN_DICTIONARY;
}

/* Indices into the dictionary, which are not checked. */
GB_MUST_USE bool gb_parquet_values_indices(gb_parquet_values *values, size_t count, uint32_t *out);
/* Values of leaf->stored_width bytes each. A boolean is a flag. */
GB_MUST_USE bool gb_parquet_values_fixed(gb_parquet_values *values, size_t count, uint8_t *out);
/* At least one of the next `count` byte arrays, and 0 on failure. They last until the next call, and all
 * that lies between them and `*ret_end` may be read. */
size_t gb_parquet_values_arrays(gb_parquet_values *values, size_t count, gb_bytes *out,
                                const uint8_t **ret_end);
GB_MUST_USE bool gb_parquet_values_skip(gb_parquet_values *values, size_t count);
