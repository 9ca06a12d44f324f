#include "parsers/table/cells.h"

#include "parsers/core/path_rule.h"
#include "parsers/text/json.h"
#include "parsers/text/text.h"
#include "worker/wire/families/table.h"

#define BYTE_ORDER_MARK GB_LITERAL("\xEF\xBB\xBF")

gb_cells gb_cells_child(const gb_cells *at, size_t index)
{
    return (gb_cells){at->check, &at->field->children[index], &at->column->children[index], at};
}

gb_cells gb_cells_named(const gb_cells *at, const char *name)
{
    for (size_t i = 0; at->field->type == GB_TYPE_STRUCT && i < at->field->child_count; i++) {
        if (strcmp(at->field->children[i].name, name) == 0)
            return gb_cells_child(at, i);
    }
    return (gb_cells){0};
}

static size_t list_holding(const gb_column *lists, size_t item)
{
    size_t low = 0;
    size_t high = lists->length;
    while (high - low > 1) {
        size_t middle = low + (high - low) / 2;
        if ((size_t)lists->offsets[middle] <= item)
            low = middle;
        else
            high = middle;
    }
    return low;
}

gb_where gb_cells_locate(const gb_cells *at, size_t index, gb_bytes path)
{
    bool row_known = true;
    for (; at->parent; at = at->parent) {
        const gb_field *outer = at->parent->field;
        if (outer->type == GB_TYPE_LIST || outer->type == GB_TYPE_MAP)
            index = list_holding(at->parent->column, index);
        else if (outer->type == GB_TYPE_FIXED_LIST)
            index /= (size_t)outer->width;
        row_known &= outer->type != GB_TYPE_DENSE_UNION;
    }
    uint64_t row = row_known ? at->check->first_row + index + 1 : 0;
    return (gb_where){.object = gb_bytes_of(at->field->name), .row = row, .target = path};
}

bool gb_cells_hold_bytes(const gb_cells *at)
{
    return at->field && (at->field->type == GB_TYPE_BINARY || at->field->type == GB_TYPE_STRING ||
                         at->field->type == GB_TYPE_FIXED_BINARY);
}

gb_bytes gb_cells_bytes(const gb_cells *at, size_t index)
{
    if (!gb_cells_hold_bytes(at) || gb_column_is_null(at->column, index))
        return GB_LITERAL("");
    if (at->field->type != GB_TYPE_FIXED_BINARY)
        return gb_column_bytes(at->column, index);
    size_t width = (size_t)at->field->width;
    return width > 0 ? gb_bytes_at((const uint8_t *)at->column->data + index * width, width) : GB_LITERAL("");
}

bool gb_cells_have_value(const gb_cells *at, size_t index)
{
    return at->field && at->field->type != GB_TYPE_NULL && !gb_column_is_null(at->column, index);
}

gb_bytes gb_cells_text(const gb_cells *at, size_t index, gb_tape *scratch)
{
    gb_bytes text = gb_cells_bytes(at, index);
    if (!at->field->is_json || !gb_bytes_starts(text, GB_LITERAL("\"")))
        return text;
    /* A file can declare JSON and hold something else. */
    gb_value json = gb_json_read_quietly(at->check->parse, text, scratch);
    return gb_value_present(json) ? gb_value_bytes(json) : text;
}

void gb_cells_check_path(const gb_cells *at, size_t index, gb_bytes path, bool is_embedded)
{
    if (gb_path_stays_inside(path))
        return;
    gb_where where = gb_cells_locate(at, index, path);
    gb_add_finding(at->check->parse, is_embedded ? GB_NOTE_CELL_PATH : GB_EXTERNAL_REF_CELL_PATH, &where,
                   NULL);
}

gb_value gb_cells_container(const gb_cells *at, size_t index, gb_tape *scratch)
{
    gb_bytes text = gb_column_bytes(at->column, index);
    if (gb_bytes_starts(text, BYTE_ORDER_MARK))
        text = gb_bytes_slice(text, BYTE_ORDER_MARK.size, SIZE_MAX);
    text = gb_text_skip_space(text);
    if (!gb_bytes_starts(text, GB_LITERAL("{")) && !gb_bytes_starts(text, GB_LITERAL("[")))
        return (gb_value){0};
    return gb_json_read_quietly(at->check->parse, text, scratch);
}
