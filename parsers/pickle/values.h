/* What the machine has in place of Python's objects. All of it lives in the parse's region, or borrows from
 * the pickle. */
#pragma once

#include "worker/base/region.h"

#define GB_PY_MAX_RANK 64
/* In a row of an HDF5 file, a list keeps only so many items. */
#define GB_PY_LONG_LIST 1024

typedef enum {
    GB_PY_NONE,
    GB_PY_BOOL,
    GB_PY_INT,
    GB_PY_BIGINT, /* as it was written: digits, or little-endian bytes */
    GB_PY_OTHER,  /* a float, a device or the like; only a scalar of NumPy has `data` */
    GB_PY_TEXT,
    GB_PY_BYTES,
    GB_PY_STRING, /* Python 2's, which stands for text or bytes */
    GB_PY_GLOBAL,
    /* The rest have an object. */
    GB_PY_TUPLE,
    GB_PY_LIST,
    GB_PY_SET,
    GB_PY_DICT,      /* its items are keys and values in turn */
    GB_PY_NAMESPACE, /* it has only a state */
    GB_PY_RECORD,    /* what an import that we do not know would make; its items are as a dict's */
    GB_PY_DTYPE,
    GB_PY_STORAGE,
    GB_PY_TENSOR,
    GB_PY_NDARRAY, /* one of Python objects has items and no `array` */
    GB_PY_WRAPPER, /* joblib's notice of an array that follows in the stream */
} gb_py_kind;

typedef struct {
    gb_py_kind kind : 8;
    uint64_t size : 56; /* of `data` */
    union {
        int64_t integer;
        const uint8_t *data;
        struct gb_import *import;
        struct gb_py_object *object;
    };
} gb_py;

/* The type of an array's elements. */
typedef struct gb_py_dtype {
    const char *spelling; /* NumPy's, such as "<f4", or else torch's name for it */
    uint64_t size;
    bool has_objects;
    bool has_text;  /* or plain bytes, at any depth */
    bool is_record; /* numpy.record, whose size only its state gives */
    size_t parts;   /* how many types it is made of, at any depth */
    size_t depth;
    struct gb_py_field *fields;
    size_t field_count;
    const struct gb_py_dtype *item; /* if each element is an array of `shape` */
    unsigned rank;
    const uint64_t *shape;
} gb_py_dtype;

typedef struct gb_py_field {
    gb_bytes name;
    const gb_py_dtype *dtype;
    uint64_t offset;
} gb_py_field;

/* The bytes that arrays are views of. */
typedef struct {
    gb_bytes key;
    const gb_py_dtype *dtype;
    uint64_t size;
    const uint8_t *data; /* NULL until they are found, and if they are a member of a zip */
    const void *member;
    bool is_big_endian;
    uint64_t counted; /* how many of its bytes a listing has counted as parameters */
} gb_storage;

/* It has been checked to lie within its storage. */
typedef struct {
    const gb_py_dtype *dtype;
    unsigned rank;
    const uint64_t *shape;
    const uint64_t *strides; /* in elements */
    gb_storage *storage;
    uint64_t offset; /* in bytes */
    /* torch keeps these two as flags, and applies them when the values are used. */
    bool is_negated;
    bool is_conjugated;
} gb_py_array;

/* Which part of a Series of pandas a namespace is. */
typedef enum {
    GB_PART_NONE,
    GB_PART_SERIES,
    GB_PART_MANAGER,
    GB_PART_NUMBERS, /* an index of those */
    GB_PART_LABELS,  /* any other index */
} gb_py_part;

typedef struct gb_py_object {
    gb_py *items;
    size_t count;
    size_t capacity;
    size_t left_out; /* items of a long list, which are only counted, or of its copy */
    gb_py state;
    union {
        gb_py_array *array;
        gb_py_dtype *dtype;
    };
    gb_py_part part : 8;
    bool is_built;
    bool is_masked;            /* an array of numpy.ma */
    bool is_shared;            /* a row takes it from the memo */
    bool is_subclass;          /* a call made this dict or list, and Python may find other items in it */
    bool items_are_attributes; /* as in Lightning's AttributeDict */
    bool items_are_converted;  /* by NumPy, to text of an array's type */
    bool is_frozen;            /* something that was checked depends on its items */
    bool is_among_settings;    /* of Lightning, and searched for classes */
    bool is_searched;          /* for classes, wherever it lies */
    /* For the walk of the finished tree. */
    bool holds_arrays;
    uint32_t entered; /* while it is on the path: one more than the records above it */
    uint64_t weight;  /* how many values it stands for; 0 until that is known */
} gb_py_object;

gb_py gb_py_new(gb_region *region, gb_py_kind kind);
void gb_py_add(gb_region *region, gb_py_object *object, const gb_py *items, size_t count);
/* The value of a dict's last entry with this key; None if there is none. */
gb_py gb_py_get(gb_py dict, const char *key);
/* Reads a tuple or list of up to GB_PY_MAX_RANK counts. NULL if it is anything else. */
uint64_t *gb_py_counts(gb_region *region, gb_py value, unsigned *ret_count);

static inline gb_py gb_py_of_bytes(gb_py_kind kind, gb_bytes bytes)
{
    return (gb_py){.kind = kind, .size = bytes.size, .data = bytes.data};
}

static inline gb_py gb_py_of_integer(gb_py_kind kind, int64_t integer)
{
    return (gb_py){.kind = kind, .integer = integer};
}

static inline gb_bytes gb_py_bytes(gb_py value)
{
    return gb_bytes_at(value.data, value.size);
}

static inline bool gb_py_is_text(gb_py value)
{
    return value.kind == GB_PY_TEXT || value.kind == GB_PY_STRING;
}

static inline bool gb_py_is_binary(gb_py value)
{
    return value.kind == GB_PY_BYTES || value.kind == GB_PY_STRING;
}

static inline bool gb_py_is(gb_py value, const char *text)
{
    return gb_py_is_text(value) && gb_bytes_is(gb_py_bytes(value), text);
}

static inline bool gb_py_is_count(gb_py value)
{
    return value.kind == GB_PY_INT && value.integer >= 0;
}

/* Old protocols write a bool as a number. */
static inline bool gb_py_is_flag(gb_py value)
{
    return value.kind == GB_PY_BOOL || value.kind == GB_PY_INT;
}

static inline bool gb_py_is_plain_list(gb_py value)
{
    return value.kind == GB_PY_LIST && !value.object->is_subclass;
}

static inline bool gb_py_is_sequence(gb_py value)
{
    return value.kind == GB_PY_TUPLE || gb_py_is_plain_list(value);
}

static inline bool gb_py_is_plain_dict(gb_py value)
{
    return value.kind == GB_PY_DICT && !value.object->is_subclass;
}

/* The items of a tuple that has exactly so many; otherwise NULL. */
static inline const gb_py *gb_py_tuple(gb_py value, size_t count)
{
    return value.kind == GB_PY_TUPLE && value.object->count == count ? value.object->items : NULL;
}
