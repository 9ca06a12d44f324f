/* A column that grows, always in the one form that column.h allows. All zero may be cleared.
 *
 * Add a nested value by adding to the children, then closing it. Hot loops may write to `data` and `offsets`
 * themselves and raise `length`: values that are not null never touch `validity`.
 */
#pragma once

#include "worker/wire/column.h"

typedef struct gb_builder {
    const gb_field *field; /* borrowed */
    size_t length;
    gb_buffer validity; /* reaches as far as the last null; all later values are valid */
    gb_buffer offsets;
    gb_buffer data;
    struct gb_builder *children;
    gb_column view;
} gb_builder;

void gb_builder_init(gb_builder *builder, const gb_field *field);
void gb_builder_clear(gb_builder *builder);
/* Empties it and keeps its memory. */
void gb_builder_reset(gb_builder *builder);
/* Keeps the first `length` values, and drops a value that was begun. Not for unions or fixed lists. */
void gb_builder_truncate(gb_builder *builder, size_t length);
/* Bytes held, with the children's. Past INT32_MAX, offsets have wrapped; gb_table_flush refuses that. */
size_t gb_builder_size(const gb_builder *builder);
/* Valid until the next change. */
const gb_column *gb_builder_column(gb_builder *builder);

/* For any type. The children of a struct, a fixed list or a union get the nulls that they need. */
void gb_builder_nulls(gb_builder *builder, size_t count);
/* Marks a value that is already there as null, and leaves its content and its children as they are. */
void gb_builder_mark_null(gb_builder *builder, size_t index);
void gb_builder_bool(gb_builder *builder, bool value);
/* Starts a union's value, which the caller then adds to the child that is returned. */
gb_builder *gb_builder_choose(gb_builder *builder, size_t tag);
/* Adds `count` values from `start` of a well-formed column of the same type. */
void gb_builder_copy(gb_builder *builder, const gb_column *column, size_t start, size_t count);

static inline void gb_builder_null(gb_builder *builder)
{
    gb_builder_nulls(builder, 1);
}

/* One value of a fixed size, which is gb_field_value_bytes. */
static inline void gb_builder_fixed(gb_builder *builder, const void *value, size_t size)
{
    gb_buffer_add(&builder->data, value, size);
    builder->length++;
}

static inline void gb_builder_int64(gb_builder *builder, int64_t value)
{
    gb_builder_fixed(builder, &value, sizeof value);
}

static inline void gb_builder_double(gb_builder *builder, double value)
{
    gb_builder_fixed(builder, &value, sizeof value);
}

static inline void gb_builder_end_at(gb_builder *builder, size_t end)
{
    int32_t offset = (int32_t)end;
    gb_buffer_add(&builder->offsets, &offset, sizeof offset);
    builder->length++;
}

/* One string or binary value. */
static inline void gb_builder_bytes(gb_builder *builder, gb_bytes bytes)
{
    gb_buffer_add_bytes(&builder->data, bytes);
    gb_builder_end_at(builder, builder->data.size);
}

/* Ends a list, map, fixed list or struct after its children, or a string or binary written to `data`. */
static inline void gb_builder_close(gb_builder *builder)
{
    gb_type type = builder->field->type;
    if (type == GB_TYPE_STRUCT || type == GB_TYPE_FIXED_LIST)
        builder->length++;
    else
        gb_builder_end_at(builder, builder->children ? builder->children->length : builder->data.size);
}
