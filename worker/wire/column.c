/* The sizes of a column's buffers, and its form on the wire. */
#include "worker/wire/column.h"

#include "worker/wire/cursor.h"

typedef struct {
    uint64_t length;
    uint64_t has_validity;
} column_header;

static size_t padded(size_t size)
{
    return size + gb_batch_padding(size);
}

static bool holds_bytes(gb_type type)
{
    return type == GB_TYPE_STRING || type == GB_TYPE_BINARY;
}

static size_t offsets_size(gb_type type, size_t length)
{
    if (holds_bytes(type) || type == GB_TYPE_LIST || type == GB_TYPE_MAP)
        return (length + 1) * sizeof(int32_t);
    return type == GB_TYPE_DENSE_UNION ? length * sizeof(int32_t) : 0;
}

static size_t data_size(const gb_field *field, const gb_column *column)
{
    if (holds_bytes(field->type))
        return (uint32_t)column->offsets[column->length];
    if (field->type == GB_TYPE_BOOL)
        return (column->length + 7) / 8;
    return column->length * (gb_type_is_union(field->type) ? 1 : gb_field_value_bytes(field));
}

gb_column_sizes gb_column_measure(const gb_field *field, const gb_column *column)
{
    return (gb_column_sizes){
        .validity = column->validity ? (column->length + 7) / 8 : 0,
        .offsets = offsets_size(field->type, column->length),
        .data = data_size(field, column),
    };
}

size_t gb_column_buffers(const gb_field *field, const gb_column *column,
                         gb_bytes ret_buffers[GB_MAX_COLUMN_BUFFERS])
{
    gb_column_sizes sizes = gb_column_measure(field, column);
    gb_bytes data = gb_bytes_at(column->data, sizes.data);
    size_t count = 0;
    if (field->type == GB_TYPE_NULL)
        return 0;
    ret_buffers[count++] =
        gb_type_is_union(field->type) ? data : gb_bytes_at(column->validity, sizes.validity);
    if (sizes.offsets > 0 || field->type == GB_TYPE_DENSE_UNION)
        ret_buffers[count++] = gb_bytes_at(column->offsets, sizes.offsets);
    if (field->type < GB_TYPE_LIST)
        ret_buffers[count++] = data;
    return count;
}

size_t gb_column_null_count(const gb_field *field, const gb_column *column)
{
    if (!column->validity)
        return field->type == GB_TYPE_NULL ? column->length : 0;
    size_t valid = 0;
    size_t index = 0;
    for (; index + 64 <= column->length; index += 64) {
        uint64_t word;
        memcpy(&word, column->validity + index / 8, sizeof word);
        valid += (size_t)__builtin_popcountl(word);
    }
    for (; index < column->length; index++)
        valid += gb_bit(column->validity, index);
    return column->length - valid;
}

size_t gb_batch_size(const gb_field *field, const gb_column *column)
{
    gb_column_sizes sizes = gb_column_measure(field, column);
    size_t size = sizeof(column_header) + padded(sizes.validity) + padded(sizes.offsets) + padded(sizes.data);
    for (size_t i = 0; i < field->child_count; i++)
        size += gb_batch_size(&field->children[i], &column->children[i]);
    return size;
}

static void write_padded(gb_bytes buffer, void (*write)(void *context, gb_bytes piece), void *context)
{
    static const uint8_t zeros[GB_BATCH_ALIGNMENT];
    if (buffer.size > 0)
        write(context, buffer);
    if (gb_batch_padding(buffer.size) > 0)
        write(context, gb_bytes_at(zeros, gb_batch_padding(buffer.size)));
}

void gb_batch_write(const gb_field *field, const gb_column *column,
                    void (*write)(void *context, gb_bytes piece), void *context)
{
    gb_column_sizes sizes = gb_column_measure(field, column);
    column_header header = {column->length, column->validity != NULL};
    write(context, gb_bytes_at(&header, sizeof header));
    write_padded(gb_bytes_at(column->validity, sizes.validity), write, context);
    write_padded(gb_bytes_at(column->offsets, sizes.offsets), write, context);
    write_padded(gb_bytes_at(column->data, sizes.data), write, context);
    for (size_t i = 0; i < field->child_count; i++)
        gb_batch_write(&field->children[i], &column->children[i], write, context);
}

static const void *take_padded(gb_cursor *cursor, size_t size)
{
    gb_bytes buffer;
    return gb_cursor_take(cursor, padded(size), &buffer) ? buffer.data : NULL;
}

static bool read_buffers(gb_cursor *cursor, const gb_field *field, gb_column *column)
{
    column_header header;
    if (!gb_cursor_copy(cursor, &header, sizeof header) || header.length > INT32_MAX ||
        header.has_validity > 1)
        return false;
    const uint8_t *validity = take_padded(cursor, header.has_validity ? (header.length + 7) / 8 : 0);
    column->length = header.length;
    column->validity = header.has_validity ? validity : NULL;
    column->offsets = take_padded(cursor, offsets_size(field->type, column->length));
    if (!validity || !column->offsets)
        return false;
    column->data = take_padded(cursor, data_size(field, column));
    return column->data != NULL;
}

static bool read_column(gb_cursor *cursor, const gb_field *field, gb_region *region, gb_column *column)
{
    if (!read_buffers(cursor, field, column))
        return false;
    if (field->child_count > 0)
        column->children = gb_region_alloc(region, field->child_count, sizeof *column->children);
    for (size_t i = 0; i < field->child_count; i++) {
        if (!column->children || !read_column(cursor, &field->children[i], region, &column->children[i]))
            return false;
    }
    return true;
}

const gb_column *gb_batch_read(gb_bytes frame, const gb_field *schema, gb_region *region)
{
    gb_cursor cursor = gb_cursor_over(frame);
    gb_column *batch = gb_region_alloc(region, 1, sizeof *batch);
    return batch && read_column(&cursor, schema, region, batch) && cursor.left == 0 ? batch : NULL;
}
