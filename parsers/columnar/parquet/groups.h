/* The row groups of a Parquet file. */
#pragma once

#include "parsers/columnar/parquet/leaf.h"

/* Checks every row group's metadata against the schema, and reports chunks that lie in other files. */
GB_MUST_USE bool gb_parquet_groups_check(const gb_parquet_file *file, const gb_parquet_schema *schema);
/* Gives the chunk of each leaf in a group that has been checked. False if one is not in this file. */
bool gb_parquet_group_chunks(gb_parquet_group group, gb_parquet_chunk *ret_chunks);

/* Gives each INT96 leaf the finest unit that holds all its values, which it reads to find out. */
GB_MUST_USE bool gb_parquet_choose_units(gb_parquet_file *file, const gb_parquet_schema *schema,
                                         gb_table *table);
/* Gives the table every wanted row. `given` is from gb_parquet_given_field. */
GB_MUST_USE bool gb_parquet_send_rows(gb_parquet_file *file, const gb_parquet_schema *schema,
                                      const gb_field *given, gb_table *table);

/* Copies values of a decoded column to a builder of its given field. A null fixed list has no items in
 * Parquet, and gets its null ones here. It takes room from the meter, and may fail for want of it. */
GB_MUST_USE bool gb_parquet_pad(gb_meter *meter, const gb_parquet_node *node, gb_builder *out,
                                const gb_column *column, size_t start, size_t count);
