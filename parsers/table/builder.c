#include "parsers/table/builder.h"

#include "parsers/core/memory.h"

static bool has_ranges(gb_type type)
{
    return type == GB_TYPE_STRING || type == GB_TYPE_BINARY || type == GB_TYPE_LIST || type == GB_TYPE_MAP;
}

static void start_offsets(gb_builder *builder)
{
    if (has_ranges(builder->field->type))
        gb_buffer_add_zeros(&builder->offsets, sizeof(int32_t));
}

void gb_builder_init(gb_builder *builder, const gb_field *field)
{
    *builder = (gb_builder){.field = field};
    start_offsets(builder);
    if (field->child_count == 0)
        return;
    builder->children = gb_alloc(field->child_count, sizeof *builder->children);
    builder->view.children = gb_alloc(field->child_count, sizeof *builder->view.children);
    for (size_t i = 0; i < field->child_count; i++)
        gb_builder_init(&builder->children[i], &field->children[i]);
}

void gb_builder_clear(gb_builder *builder)
{
    for (size_t i = 0; builder->children && i < builder->field->child_count; i++)
        gb_builder_clear(&builder->children[i]);
    free(builder->children);
    free(builder->view.children);
    gb_buffer_clear(&builder->validity);
    gb_buffer_clear(&builder->offsets);
    gb_buffer_clear(&builder->data);
    *builder = (gb_builder){0};
}

void gb_builder_reset(gb_builder *builder)
{
    builder->length = 0;
    builder->validity.size = 0;
    builder->offsets.size = 0;
    builder->data.size = 0;
    start_offsets(builder);
    for (size_t i = 0; i < builder->field->child_count; i++)
        gb_builder_reset(&builder->children[i]);
}

void gb_builder_truncate(gb_builder *builder, size_t length)
{
    const gb_field *field = builder->field;
    size_t end = length;
    uint8_t kept_bits = (uint8_t)((1U << (length % 8)) - 1);
    builder->length = length;
    builder->validity.size = GB_MIN(builder->validity.size, (length + 7) / 8);
    if (length / 8 < builder->validity.size)
        builder->validity.data[length / 8] |= (uint8_t)~kept_bits;
    if (has_ranges(field->type)) {
        builder->offsets.size = (length + 1) * sizeof(int32_t);
        end = (size_t)((const int32_t *)(const void *)builder->offsets.data)[length];
        builder->data.size = builder->children ? 0 : end;
    } else if (field->type == GB_TYPE_BOOL) {
        builder->data.size = (length + 7) / 8;
        if (kept_bits)
            builder->data.data[length / 8] &= kept_bits;
    } else {
        builder->data.size = length * gb_field_value_bytes(field);
    }
    for (size_t i = 0; builder->children && i < field->child_count; i++)
        gb_builder_truncate(&builder->children[i], end);
}

size_t gb_builder_size(const gb_builder *builder)
{
    /* A bit for each value, so that values which take no room still count. */
    size_t size = builder->length / 8 + builder->offsets.size + builder->data.size;
    for (size_t i = 0; i < builder->field->child_count; i++)
        size += gb_builder_size(&builder->children[i]);
    return size;
}

static void cover_validity(gb_builder *builder, size_t length)
{
    size_t size = (length + 7) / 8;
    if (size <= builder->validity.size)
        return;
    size_t more = size - builder->validity.size;
    memset(gb_buffer_extend(&builder->validity, more), UINT8_MAX, more);
}

const gb_column *gb_builder_column(gb_builder *builder)
{
    bool has_nulls = builder->validity.size > 0;
    if (has_nulls)
        cover_validity(builder, builder->length);
    builder->view.length = builder->length;
    builder->view.validity = has_nulls ? builder->validity.data : NULL;
    builder->view.offsets = (const int32_t *)(const void *)builder->offsets.data;
    builder->view.data = builder->data.data;
    for (size_t i = 0; i < builder->field->child_count; i++)
        builder->view.children[i] = *gb_builder_column(&builder->children[i]);
    return &builder->view;
}

void gb_builder_mark_null(gb_builder *builder, size_t index)
{
    cover_validity(builder, index + 1);
    builder->validity.data[index / 8] &= (uint8_t) ~(1U << (index % 8));
}

static void add_blanks(gb_builder *builder, size_t count)
{
    const gb_field *field = builder->field;
    if (has_ranges(field->type)) {
        for (size_t i = 0; i < count; i++)
            gb_builder_close(builder);
        return;
    }
    builder->length += count;
    if (field->type == GB_TYPE_BOOL)
        gb_buffer_add_zeros(&builder->data, (builder->length + 7) / 8 - builder->data.size);
    else if (field->child_count == 0)
        gb_buffer_add_zeros(&builder->data, count * gb_field_value_bytes(field));
    size_t each = field->type == GB_TYPE_FIXED_LIST ? (size_t)field->width : 1;
    for (size_t i = 0; i < field->child_count; i++)
        gb_builder_nulls(&builder->children[i], count * each);
}

void gb_builder_nulls(gb_builder *builder, size_t count)
{
    if (builder->field->type == GB_TYPE_NULL) {
        builder->length += count;
    } else if (gb_type_is_union(builder->field->type)) {
        for (size_t i = 0; i < count && builder->children; i++)
            gb_builder_null(gb_builder_choose(builder, 0));
    } else {
        add_blanks(builder, count);
        for (size_t i = builder->length - count; i < builder->length; i++)
            gb_builder_mark_null(builder, i);
    }
}

void gb_builder_bool(gb_builder *builder, bool value)
{
    if (builder->length % 8 == 0)
        gb_buffer_add_byte(&builder->data, 0);
    builder->data.data[builder->length / 8] |= (uint8_t)((unsigned)value << (builder->length % 8));
    builder->length++;
}

gb_builder *gb_builder_choose(gb_builder *builder, size_t tag)
{
    gb_builder *child = &builder->children[tag];
    gb_buffer_add_byte(&builder->data, (uint8_t)tag);
    if (builder->field->type == GB_TYPE_DENSE_UNION) {
        gb_builder_end_at(builder, child->length);
        return child;
    }
    builder->length++;
    for (size_t i = 0; i < builder->field->child_count; i++) {
        if (i != tag)
            gb_builder_null(&builder->children[i]);
    }
    return child;
}

static void copy_ranges(gb_builder *builder, const gb_column *column, size_t start, size_t count)
{
    const int32_t *offsets = column->offsets + start;
    size_t first = (size_t)offsets[0];
    size_t size = (size_t)offsets[count] - first;
    size_t base = builder->children ? builder->children->length : builder->data.size;
    for (size_t i = 1; i <= count; i++)
        gb_builder_end_at(builder, base + (size_t)offsets[i] - first);
    if (builder->children)
        gb_builder_copy(builder->children, column->children, first, size);
    else if (size > 0)
        gb_buffer_add(&builder->data, column->data + first, size);
}

static void copy_aligned(gb_builder *builder, const gb_column *column, size_t start, size_t count)
{
    const gb_field *field = builder->field;
    size_t bytes = field->type == GB_TYPE_SPARSE_UNION ? 1 : gb_field_value_bytes(field);
    size_t each = field->type == GB_TYPE_FIXED_LIST ? (size_t)field->width : 1;
    if (bytes > 0)
        gb_buffer_add(&builder->data, column->data + start * bytes, count * bytes);
    for (size_t i = 0; i < field->child_count; i++)
        gb_builder_copy(&builder->children[i], &column->children[i], start * each, count * each);
    builder->length += count;
}

void gb_builder_copy(gb_builder *builder, const gb_column *column, size_t start, size_t count)
{
    gb_type type = builder->field->type;
    size_t base = builder->length;
    if (count == 0)
        return;
    if (has_ranges(type)) {
        copy_ranges(builder, column, start, count);
    } else if (type == GB_TYPE_BOOL) {
        for (size_t i = start; i < start + count; i++)
            gb_builder_bool(builder, gb_bit(column->data, i));
    } else if (type == GB_TYPE_DENSE_UNION) {
        for (size_t i = start; i < start + count; i++) {
            uint8_t tag = column->data[i];
            gb_builder_copy(gb_builder_choose(builder, tag), &column->children[tag],
                            (size_t)column->offsets[i], 1);
        }
    } else {
        copy_aligned(builder, column, start, count);
    }
    for (size_t i = 0; column->validity && i < count; i++) {
        if (!gb_bit(column->validity, start + i))
            gb_builder_mark_null(builder, base + i);
    }
}
