/* The arrays of a record batch or a dictionary batch, and the way from them into a builder. */
#pragma once

#include "parsers/columnar/arrow/schema.h"
#include "parsers/columnar/bits.h"
#include "parsers/columnar/block.h"
#include "parsers/columnar/meter.h"

/* Once loaded, an array is little-endian, its buffers are long enough, and all that points within it has been
 * checked. Only the indices of a dictionary are left, since that can still grow. */
typedef struct gb_arrow_array {
    const gb_arrow_field *field;
    size_t length;
    const uint8_t *validity; /* NULL if no value is null */
    gb_bytes values;         /* or offsets, views, indices or tags */
    gb_bytes extra;          /* the bytes of strings, the sizes of list views, a dense union's offsets */
    gb_bytes *viewed;        /* the buffers that views point into */
    size_t viewed_count;
    struct gb_arrow_array *children;
} gb_arrow_array;

/* Owns what a loaded batch does not borrow from its message. All zero is empty. */
typedef struct {
    gb_region region;
    gb_buffer blocks; /* pointers to free */
} gb_arrow_storage;

typedef struct {
    gb_arrow_array array;
    gb_arrow_storage storage;
    uint64_t start; /* the index of its first value */
} gb_arrow_delta;

typedef struct {
    int64_t id;
    const gb_arrow_field *field; /* of the values */
    bool wanted;
    bool has_paths;           /* a column that uses it may have paths */
    bool is_inner_with_paths; /* another dictionary holds its indices, in such a column */
    gb_buffer deltas;         /* of gb_arrow_delta */
    uint64_t length;
} gb_arrow_dictionary;

typedef struct {
    gb_parse *parse;
    gb_arrow_schema schema;
    gb_meter meter;
    gb_block_decoder decoder;
    gb_arrow_dictionary *dictionaries; /* in order of id */
    size_t dictionary_count;
    uint64_t offset; /* of the message that is being read */
} gb_arrow_reader;

typedef struct {
    const gb_arrow_message *message;
    gb_flat_table batch;
    const gb_arrow_field *fields;
    size_t field_count;
    const bool *wanted; /* for each field, or NULL for all. The others must not be used. */
    bool copy;          /* the message will be gone before the arrays are used */
    bool has_paths;     /* any of the fields may have paths, whatever its type */
} gb_arrow_load_request;

void gb_arrow_storage_clear(gb_arrow_storage *storage);
/* Fails the parse with malformed.arrow. `field` may be NULL. */
bool gb_arrow_refuse(gb_arrow_reader *reader, const gb_arrow_field *field, const char *problem);
/* Makes the report incomplete, for what another reader takes otherwise. */
void gb_arrow_doubt(gb_arrow_reader *reader, const char *reason);
GB_MUST_USE bool gb_arrow_batch_rows(gb_arrow_reader *reader, gb_flat_table batch, size_t *ret_rows);
GB_MUST_USE bool gb_arrow_load(gb_arrow_reader *reader, const gb_arrow_load_request *request,
                               gb_arrow_storage *storage, gb_arrow_array *ret_arrays);
/* For an array whose children have been checked. Gives NULL, or what is wrong. */
const char *gb_arrow_check(const gb_arrow_array *array);
/* Turns the numbers in a field's first buffer, or in its sizes or offsets, from big-endian. */
void gb_arrow_swap(const gb_arrow_field *field, uint8_t *data, size_t size);

/* Adds `count` values from `start`. It takes room from the meter, and may fail for want of it. */
GB_MUST_USE bool gb_arrow_copy(gb_arrow_reader *reader, gb_builder *out, const gb_arrow_array *array,
                               size_t start, size_t count);
/* A loader also embeds the values of a child that belong to no row. Text there makes the report incomplete.
 */
void gb_arrow_check_spare_values(gb_table *table, const gb_arrow_array *array);

/* Lists the dictionaries of the schema. `wanted` is for each column. */
GB_MUST_USE bool gb_arrow_dictionaries_list(gb_arrow_reader *reader, const bool *wanted);
void gb_arrow_dictionaries_clear(gb_arrow_reader *reader);
gb_arrow_dictionary *gb_arrow_dictionary_find(const gb_arrow_reader *reader, int64_t id);
/* The part of a dictionary that holds an index below its length. */
const gb_arrow_delta *gb_arrow_delta_find(const gb_arrow_dictionary *dictionary, uint64_t index);
/* Takes a dictionary batch. In a file, which has no order, no dictionary may be replaced. */
GB_MUST_USE bool gb_arrow_dictionary_add(gb_arrow_reader *reader, const gb_arrow_message *message,
                                         bool may_replace, bool copy);

#define GB_ARROW_INLINE_BYTES 12

typedef struct {
    int32_t size;
    uint8_t prefix[4]; /* a value of up to GB_ARROW_INLINE_BYTES runs on from here */
    int32_t buffer;
    int32_t offset;
} gb_arrow_view;

static inline bool gb_arrow_is_null(const gb_arrow_array *array, size_t index)
{
    return array->validity && !gb_bit(array->validity, index);
}

/* An offset, size or run end. A negative one comes out above INT64_MAX. */
static inline uint64_t gb_arrow_number(gb_bytes numbers, size_t width, size_t index)
{
    return (uint64_t)gb_load_signed(numbers.data + index * width, width);
}
