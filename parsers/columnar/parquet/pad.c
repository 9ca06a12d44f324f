#include "parsers/columnar/bits.h"
#include "parsers/columnar/parquet/groups.h"

static bool pad_lists(gb_meter *meter, const gb_parquet_node *node, gb_builder *out, const gb_column *column,
                      size_t start, size_t count)
{
    const int32_t *offsets = column->offsets + start;
    size_t base = out->children->length;
    for (size_t i = 0; i < count; i++) {
        if (!node->is_fixed_list)
            gb_builder_end_at(out, base + (size_t)(offsets[i + 1] - offsets[0]));
        else if (offsets[i + 1] - offsets[i] == node->fixed_width)
            out->length++;
        else
            return gb_parquet_refuse(meter->parse, node,
                                     "a list is not of the size that ARROW:schema gives it");
    }
    return gb_parquet_pad(meter, node->children, out->children, column->children, (size_t)offsets[0],
                          (size_t)(offsets[count] - offsets[0]));
}

static bool pad_structs(gb_meter *meter, const gb_parquet_node *node, gb_builder *out,
                        const gb_column *column, size_t start, size_t count)
{
    for (size_t i = 0; i < node->field->child_count; i++) {
        if (!gb_parquet_pad(meter, &node->children[i], &out->children[i], &column->children[i], start, count))
            return false;
    }
    out->length += count;
    return true;
}

static bool add_nulls(gb_meter *meter, gb_builder *out, size_t count)
{
    if (!gb_meter_take(meter, count, gb_least_bytes(out->field)))
        return false;
    gb_builder_nulls(out, count);
    return true;
}

bool gb_parquet_pad(gb_meter *meter, const gb_parquet_node *node, gb_builder *out, const gb_column *column,
                    size_t start, size_t count)
{
    if (!node->holds_fixed_list) {
        gb_builder_copy(out, column, start, count);
        return true;
    }
    while (count > 0) {
        size_t run = column->validity ? gb_bit_run(column->validity, start, count) : count;
        bool is_struct = node->field->type == GB_TYPE_STRUCT;
        if (gb_column_is_null(column, start)
                ? !add_nulls(meter, out, run)
                : !(is_struct ? pad_structs : pad_lists)(meter, node, out, column, start, run))
            return false;
        start += run;
        count -= run;
    }
    return true;
}
