/* pyarrow takes an empty page for the end of its chunk, if a batch starts there. It also stops quietly at a
 * chunk's declared end, unless it too takes the writer for an old one. It then pairs that leaf's later
 * values with other rows of the next leaf, such as a path with no bytes.
 *
 * Real writers make such pages, and pyarrow finds no value that we do not. So a column is doubted only if it
 * also has a cell that is harmless merely for what stands beside it. The two may lie in different row groups.
 */
#pragma once

#include "parsers/columnar/parquet/schema.h"

/* What has been seen in a column, as the bits of one byte. */
enum {
    GB_PARQUET_SAW_EARLY_END = 1 << 0,
    GB_PARQUET_SAW_DEPENDENT_CELL = 1 << 1,
};

bool gb_parquet_has_dependent_cell(const gb_field *field, const gb_column *column);
/* `seen` has a byte for each of the root's children. */
void gb_parquet_check_pairing(gb_parse *parse, const gb_parquet_node *root, const uint8_t *seen);
