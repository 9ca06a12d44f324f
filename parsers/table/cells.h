/* What the checks of paths need from one column of a batch, at any depth. */
#pragma once

#include "parsers/table/cell_paths.h"

/* A column, with the way back to the batch's rows. */
typedef struct gb_cells {
    const gb_cell_check *check;
    const gb_field *field;
    const gb_column *column;
    const struct gb_cells *parent;
} gb_cells;

gb_cells gb_cells_child(const gb_cells *at, size_t index);
gb_cells gb_cells_named(const gb_cells *at, const char *name);
gb_where gb_cells_locate(const gb_cells *at, size_t index, gb_bytes path);
bool gb_cells_hold_bytes(const gb_cells *at);
/* Empty unless it holds bytes. */
gb_bytes gb_cells_bytes(const gb_cells *at, size_t index);
bool gb_cells_have_value(const gb_cells *at, size_t index);
/* The text of a cell, which in a column of JSON is quoted. It may lie in `scratch`. */
gb_bytes gb_cells_text(const gb_cells *at, size_t index, gb_tape *scratch);
/* A loader prefers the bytes, and exports often keep the path that the file had on its maker's machine. */
void gb_cells_check_path(const gb_cells *at, size_t index, gb_bytes path, bool is_embedded);
gb_value gb_cells_container(const gb_cells *at, size_t index, gb_tape *scratch);
