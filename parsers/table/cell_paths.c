#include "parsers/table/cell_paths.h"

#include "parsers/core/path_rule.h"
#include "worker/wire/families/table.h"

/* A column, with the way back to the batch's rows. */
typedef struct place {
    const gb_field *field;
    const gb_column *column;
    const struct place *parent;
} place;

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

static gb_where locate(const place *at, size_t index, uint64_t first_row)
{
    bool row_known = true;
    for (; at->parent->parent; at = at->parent) {
        const gb_field *outer = at->parent->field;
        if (outer->type == GB_TYPE_LIST || outer->type == GB_TYPE_MAP)
            index = list_holding(at->parent->column, index);
        else if (outer->type == GB_TYPE_FIXED_LIST)
            index /= (size_t)outer->width;
        row_known &= outer->type != GB_TYPE_DENSE_UNION;
    }
    return (gb_where){.object = gb_bytes_of(at->field->name), .row = row_known ? first_row + index + 1 : 0};
}

static place child_named(const place *at, const char *name)
{
    for (size_t i = 0; at->field->type == GB_TYPE_STRUCT && i < at->field->child_count; i++) {
        if (strcmp(at->field->children[i].name, name) == 0)
            return (place){&at->field->children[i], &at->column->children[i], at};
    }
    return (place){0};
}

static bool holds_bytes(const place *at)
{
    return at->field && (at->field->type == GB_TYPE_BINARY || at->field->type == GB_TYPE_STRING);
}

/* A loader prefers the bytes, and exports often keep the path that the file had on its maker's machine. */
static void check_cells(gb_parse *parse, const place *cells, uint64_t first_row)
{
    place paths = child_named(cells, "path");
    place contents = child_named(cells, "bytes");
    if (!holds_bytes(&paths) || !contents.field)
        return;
    for (size_t i = 0; i < cells->column->length; i++) {
        gb_bytes path = gb_column_bytes(paths.column, i);
        if (gb_column_is_null(cells->column, i) || gb_path_stays_inside(path))
            continue;
        bool has_size = contents.field->type >= GB_TYPE_INT8 && contents.field->type <= GB_TYPE_DOUBLE;
        if (has_size && !gb_column_is_null(contents.column, i))
            continue;
        bool embedded = holds_bytes(&contents) && gb_column_bytes(contents.column, i).size > 0;
        gb_where where = locate(cells, i, first_row);
        where.target = path;
        gb_find(parse, embedded ? GB_NOTE_CELL_PATH : GB_EXTERNAL_REF_CELL_PATH, &where, NULL);
    }
}

static void check_children(gb_parse *parse, const place *at, uint64_t first_row)
{
    for (size_t i = 0; i < at->field->child_count; i++) {
        place child = {&at->field->children[i], &at->column->children[i], at};
        check_cells(parse, &child, first_row);
        check_children(parse, &child, first_row);
    }
}

void gb_cell_paths_check(gb_parse *parse, const gb_field *schema, const gb_column *batch, uint64_t first_row)
{
    check_children(parse, &(place){schema, batch, NULL}, first_row);
}
