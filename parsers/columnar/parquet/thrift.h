/* Thrift's compact protocol, in which Parquet keeps its metadata. */
#pragma once

#include "worker/base/cursor.h"

typedef enum {
    GB_THRIFT_ABSENT,
    GB_THRIFT_BOOL,
    GB_THRIFT_FALSE, /* a stored bool has no value of its own: its type is this one or the one before */
    GB_THRIFT_I8,
    GB_THRIFT_I16,
    GB_THRIFT_I32,
    GB_THRIFT_I64,
    GB_THRIFT_DOUBLE,
    GB_THRIFT_BINARY,
    GB_THRIFT_LIST,
    GB_THRIFT_SET,
    GB_THRIFT_MAP,
    GB_THRIFT_STRUCT,
    GB_THRIFT_UUID,
} gb_thrift_type;

#define GB_THRIFT_FIELDS 20

/* One struct, by field id. As in Thrift's own readers, a field of an unexpected type counts as absent. */
typedef struct {
    uint8_t types[GB_THRIFT_FIELDS];
    union {
        int64_t number;
        gb_bytes bytes; /* a binary's content, or the encoding of a container or a struct */
    } values[GB_THRIFT_FIELDS];
    int last_id;  /* of any field, however high: the member of a union. 0 if there is none. */
    size_t count; /* of all fields */
} gb_thrift_struct;

typedef struct {
    gb_cursor items;
    size_t left;
} gb_thrift_list;

/* A field that is a list, or that leads to one. An array of these describes a struct, and ends with id 0. */
typedef struct gb_thrift_shape {
    int id;
    gb_thrift_type item_type; /* GB_THRIFT_ABSENT if the field is a struct */
    const struct gb_thrift_shape *inner;
} gb_thrift_shape;

/* Thrift's own readers take a list's items for what they expect, whatever type the list states. If that is
 * another, they lose their place, and find fields within what we skip as one value. */
GB_MUST_USE bool gb_thrift_lists_fit(gb_cursor *cursor, const gb_thrift_shape *shape);
/* Checks all that is nested in it, too. A field that comes twice is refused: readers differ on which counts.
 */
GB_MUST_USE bool gb_thrift_read(gb_cursor *cursor, gb_thrift_struct *ret_struct);
/* The same, but the i32 of this id may have been written without a sign. */
GB_MUST_USE bool gb_thrift_read_with_checksum(gb_cursor *cursor, int checksum_id,
                                              gb_thrift_struct *ret_struct);
/* False, with an empty struct, if the field is absent or is refused. */
bool gb_thrift_child(const gb_thrift_struct *parent, int id, gb_thrift_struct *ret_child);
/* False unless the field is a list of structs. Each is read with gb_thrift_next. */
GB_MUST_USE bool gb_thrift_structs(const gb_thrift_struct *parent, int id, gb_thrift_list *ret_list);
GB_MUST_USE bool gb_thrift_next(gb_thrift_list *list, gb_thrift_struct *ret_struct);

static inline bool gb_thrift_has(const gb_thrift_struct *from, int id, gb_thrift_type type)
{
    return from->types[id] == type;
}

static inline int64_t gb_thrift_number(const gb_thrift_struct *from, int id, gb_thrift_type type,
                                       int64_t absent)
{
    return gb_thrift_has(from, id, type) ? from->values[id].number : absent;
}

static inline int32_t gb_thrift_i32(const gb_thrift_struct *from, int id, int32_t absent)
{
    return (int32_t)gb_thrift_number(from, id, GB_THRIFT_I32, absent);
}

static inline int64_t gb_thrift_i64(const gb_thrift_struct *from, int id, int64_t absent)
{
    return gb_thrift_number(from, id, GB_THRIFT_I64, absent);
}

static inline gb_bytes gb_thrift_binary(const gb_thrift_struct *from, int id)
{
    return gb_thrift_has(from, id, GB_THRIFT_BINARY) ? from->values[id].bytes : GB_LITERAL("");
}

/* Seven bits to a byte, the lowest first. Parquet's encodings use these too. */
GB_MUST_USE static inline bool gb_cursor_varint(gb_cursor *cursor, uint64_t *ret_value)
{
    uint64_t value = 0;
    for (size_t i = 0; i < GB_MIN(cursor->left, 10); i++) {
        value |= (uint64_t)(cursor->at[i] & 0x7F) << (7 * i);
        if (cursor->at[i] < 0x80) {
            *ret_value = value;
            return gb_cursor_skip(cursor, i + 1);
        }
    }
    return false;
}

/* A varint whose lowest bit is the sign. */
GB_MUST_USE static inline bool gb_cursor_zigzag(gb_cursor *cursor, int64_t *ret_value)
{
    uint64_t value;
    if (!gb_cursor_varint(cursor, &value))
        return false;
    *ret_value = (int64_t)((value >> 1) ^ (0 - (value & 1)));
    return true;
}
