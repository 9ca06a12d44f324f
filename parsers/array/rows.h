/* Arrays as a table: the first axis is the rows, later axes are lists, and a group is a struct. */
#pragma once

#include "parsers/array/array.h"
#include "parsers/core/source.h"
#include "parsers/table/table.h"

/* An array, or a group of nodes. */
typedef struct gb_rows_node {
    gb_bytes name;
    gb_array *array;
    struct gb_rows_node *children;
    size_t child_count;
    bool is_admitted; /* all of the array has been charged to the budget */
    /* For the root: whether the columns have all that a loader finds for a feature. NULL if they always do.
     */
    gb_files_test has_all;
    const void *context;
} gb_rows_node;

/* Whether the array can be one column among others. If not, a note says so. */
bool gb_rows_accepts(const gb_array *array);
/* Each of these replaces parse->result with a table's. The columns are the children of `root`. */
GB_MUST_USE bool gb_rows_of_tree(gb_parse *parse, gb_source *source, gb_rows_node *root);
/* The columns are the members of a flat array of structs; any other array is one column. */
GB_MUST_USE bool gb_rows_of_array(gb_array *array, gb_source *source);
