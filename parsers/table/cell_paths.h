/* The path rule for cells that a dataset loader opens: those of the form {bytes, path}, and those that a
 * declared feature or Parquet's FILE type makes a file. */
#pragma once

#include "parsers/table/feature.h"
#include "parsers/table/shape.h"
#include "worker/wire/column.h"

typedef struct {
    gb_parse *parse;
    uint64_t first_row; /* of the batch, from 0 */
    /* An open list, or NULL. It receives a gb_named_file for each declared file that stays inside. */
    gb_tape *references;
    bool prefers_paths; /* the loader opens a declared file's path even if the cell has bytes */
} gb_cell_check;

/* Reports each {bytes, path} cell, at any depth of one column, that points outside. `evidence` is NULL unless
 * the table is text, where such a cell may have become JSON text or a map. */
void gb_cell_paths_check(const gb_cell_check *check, const gb_field *field, const gb_column *column,
                         const gb_shape *evidence);
/* Does so for whatever is a file by the feature of its column. */
void gb_declared_paths_check(const gb_cell_check *check, const gb_feature *feature, const gb_field *field,
                             const gb_column *column);
void gb_declared_columns_check(const gb_cell_check *check, const gb_feature *columns, const gb_field *schema,
                               const gb_column *batch);
/* And for the `uri` of every FILE in the column, as `stored` marks them. That is the type that it had in its
 * file. */
void gb_file_uris_check(const gb_cell_check *check, const gb_field *stored, const gb_field *field,
                        const gb_column *column);
