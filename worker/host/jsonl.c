#include "worker/host/jsonl.h"

#include "worker/host/json.h"

typedef struct {
    gb_output *output;
    gb_buffer *text;
    gb_tape leaf;
} writer;

static bool write_value(writer *to, const gb_field *field, const gb_column *column, size_t index);

static bool write_struct(writer *to, const gb_field *field, const gb_column *column, size_t index)
{
    gb_buffer_add_byte(to->text, '{');
    for (size_t i = 0; i < field->child_count; i++) {
        if (i > 0)
            gb_buffer_add_byte(to->text, ',');
        gb_json_write_text(to->text, gb_bytes_of(field->children[i].name));
        gb_buffer_add_byte(to->text, ':');
        if (!write_value(to, &field->children[i], &column->children[i], index))
            return false;
    }
    gb_buffer_add_byte(to->text, '}');
    return true;
}

static bool write_list(writer *to, const gb_field *field, const gb_column *column, size_t index)
{
    gb_span items = gb_column_items(field, column, index);
    gb_buffer_add_byte(to->text, '[');
    for (size_t i = items.start; i < items.stop; i++) {
        if (i > items.start)
            gb_buffer_add_byte(to->text, ',');
        if (!write_value(to, field->children, column->children, i))
            return false;
    }
    gb_buffer_add_byte(to->text, ']');
    return true;
}

static void write_leaf(writer *to, const gb_field *field, const gb_column *column, size_t index)
{
    gb_tape_reset(&to->leaf);
    gb_cell_write(field, column, index, &to->leaf);
    gb_json_write(to->text, gb_tape_root(&to->leaf));
    to->text->failed |= to->leaf.buffer.failed;
}

static bool write_value(writer *to, const gb_field *field, const gb_column *column, size_t index)
{
    if (!gb_output_spill(to->output))
        return false;
    gb_column_resolve_unions(&field, &column, &index);
    if (gb_column_is_null(column, index))
        gb_buffer_add_string(to->text, "null");
    else if (field->type == GB_TYPE_STRUCT)
        return write_struct(to, field, column, index);
    else if (field->type >= GB_TYPE_LIST)
        return write_list(to, field, column, index);
    else if (field->type == GB_TYPE_STRING)
        gb_json_write_text(to->text, gb_column_bytes(column, index));
    else
        write_leaf(to, field, column, index);
    return true;
}

bool gb_jsonl_write(gb_output *output, const gb_column *batch)
{
    writer to = {.output = output, .text = &output->text};
    bool written = true;
    for (size_t row = 0; written && row < batch->length; row++) {
        written = write_value(&to, output->schema, batch, row);
        gb_buffer_add_byte(to.text, '\n');
    }
    gb_tape_clear(&to.leaf);
    return written;
}
