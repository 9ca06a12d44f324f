/* Cells that are known for files by their form. */
#include "parsers/table/cell_paths.h"

#include "parsers/table/cells.h"
#include "parsers/text/text.h"

#define CONTAINERS (GB_SAW_OBJECT | GB_SAW_MAP | GB_SAW_LIST)

static bool has_other_values(const gb_cells *cells, size_t index)
{
    for (size_t i = 0; i < cells->field->child_count; i++) {
        gb_cells child = gb_cells_child(cells, i);
        if (strcmp(child.field->name, "path") != 0 && strcmp(child.field->name, "bytes") != 0 &&
            gb_cells_have_value(&child, index))
            return true;
    }
    return false;
}

/* A log or a listing has a path and a count of bytes too. It is known by that count, or by its other values.
 */
static void check_structs(const gb_cells *cells)
{
    GB_AUTO(gb_tape) scratch = {0};
    gb_cells paths = gb_cells_named(cells, "path");
    gb_cells contents = gb_cells_named(cells, "bytes");
    if (!gb_cells_hold_bytes(&paths) || !contents.field)
        return;
    bool has_size = contents.field->type >= GB_TYPE_INT8 && contents.field->type <= GB_TYPE_DOUBLE;
    for (size_t i = 0; i < cells->column->length; i++) {
        if (gb_column_is_null(cells->column, i) || (has_size && gb_cells_have_value(&contents, i)) ||
            (contents.field->type != GB_TYPE_BINARY && has_other_values(cells, i)))
            continue;
        gb_cells_check_path(cells, i, gb_cells_text(&paths, i, &scratch),
                            gb_cells_bytes(&contents, i).size > 0);
    }
}

static void check_maps(const gb_cells *cells)
{
    GB_AUTO(gb_tape) scratch = {0};
    gb_cells entries = gb_cells_child(cells, 0);
    gb_cells keys = gb_cells_child(&entries, 0);
    gb_cells values = gb_cells_child(&entries, 1);
    for (size_t i = 0; gb_cells_hold_bytes(&keys) && i < cells->column->length; i++) {
        gb_span span = gb_column_items(cells->field, cells->column, i);
        size_t path = SIZE_MAX;
        bool has_bytes_key = false;
        bool has_more = false;
        for (size_t k = span.start; k < span.stop; k++) {
            gb_bytes key = gb_cells_bytes(&keys, k);
            has_bytes_key |= gb_bytes_is(key, "bytes");
            if (gb_bytes_is(key, "path"))
                path = k;
            else
                has_more |= gb_cells_have_value(&values, k);
        }
        if (path != SIZE_MAX && has_bytes_key && !has_more)
            gb_cells_check_path(cells, i, gb_cells_text(&values, path, &scratch), false);
    }
}

static void check_json(const gb_cells *at, size_t index, gb_value value)
{
    size_t filled = 0;
    GB_EACH_ITEM (item, value) {
        filled += gb_value_kind(item) != GB_NULL;
        check_json(at, index, item);
    }
    if (gb_value_kind(value) != GB_MAP)
        return;
    /* Keys count as items, and the path is the one value. */
    gb_value contents = gb_value_get(value, "bytes");
    bool is_empty = gb_value_kind(contents) == GB_TEXT && gb_value_size(contents) == 0;
    if ((gb_value_kind(contents) == GB_NULL || is_empty) && filled == gb_value_size(value) + 1 + is_empty)
        gb_cells_check_path(at, index, gb_value_bytes(gb_value_get(value, "path")), false);
}

static void check_mixed(const gb_cells *at)
{
    GB_AUTO(gb_tape) scratch = {0};
    for (size_t i = 0; i < at->column->length; i++) {
        gb_bytes text = gb_column_bytes(at->column, i);
        if (gb_text_has(text, "path") || gb_text_has(text, "\\u"))
            check_json(at, i, gb_cells_container(at, i, &scratch));
    }
}

/* A member that cannot be found by its name, which may have been mended, might hold anything. */
static const gb_shape *evidence_of_child(const gb_cells *at, size_t index, const gb_shape *evidence)
{
    static const gb_shape anything = {.saw = CONTAINERS};
    if (!evidence || !(evidence->saw & CONTAINERS))
        return NULL;
    if (at->field->type == GB_TYPE_LIST && evidence->item)
        return evidence->item;
    size_t position = gb_name_index_find(&evidence->index, gb_bytes_of(at->field->children[index].name));
    bool is_member = at->field->type == GB_TYPE_STRUCT && position != GB_NO_POSITION;
    return is_member ? gb_shape_member_at(evidence, position) : &anything;
}

static void check_forms(const gb_cells *at, const gb_shape *evidence)
{
    if (at->field->type == GB_TYPE_STRUCT)
        check_structs(at);
    else if (at->field->type == GB_TYPE_MAP)
        check_maps(at);
    else if (at->field->type == GB_TYPE_STRING && evidence && (evidence->saw & CONTAINERS))
        check_mixed(at);
    for (size_t i = 0; i < at->field->child_count; i++) {
        gb_cells child = gb_cells_child(at, i);
        check_forms(&child, evidence_of_child(at, i, evidence));
    }
}

void gb_cell_paths_check(const gb_cell_check *check, const gb_field *field, const gb_column *column,
                         const gb_shape *evidence)
{
    check_forms(&(gb_cells){check, field, column}, evidence);
}
