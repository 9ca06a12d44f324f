/* The path rule for cells of the form {bytes, path}, whose path a dataset loader opens. */
#pragma once

#include "parsers/core/parse.h"
#include "worker/wire/column.h"

/* Reports each such cell, at any depth of the batch, that points outside. Rows count from 0. */
void gb_cell_paths_check(gb_parse *parse, const gb_field *schema, const gb_column *batch, uint64_t first_row);
