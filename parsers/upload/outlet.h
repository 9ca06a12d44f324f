/* A column on its way through reshape.c. */
#pragma once

#include "parsers/table/cell_paths.h"
#include "parsers/upload/reshape.h"

typedef struct gb_outlet {
    const char *name;
    gb_field given; /* under its name in the file; of the null type if the file has no such column */
    bool is_in_file;
    bool is_untyped;          /* it is read as text only to find the files that it may name */
    size_t source;            /* among the columns of `read_as` */
    gb_bytes constant;        /* the value of a partition's column; it has no data if that is null */
    gb_feature feature;       /* what it is to become */
    const gb_feature **files; /* by each declaration that makes it files; ends in NULL */
    gb_builder made;          /* for a column that is not in the file */
    gb_builder converted;
} outlet;

gb_name_index gb_outlets_index(const gb_reshape *reshape);
/* Whether the only column takes the only feature, whatever its name. */
bool gb_outlet_stands_alone(const gb_reshape *reshape, const gb_feature *columns);

/* Whether these options of a loader name or pick columns by their places. */
bool gb_options_count_columns(gb_value loader);

/* Sets the `files` of each. The rest depend on that. */
void gb_outlets_find_files(gb_reshape *reshape, gb_parse *parse);
void gb_outlet_add_files(gb_reshape *reshape, outlet *out, const gb_feature *declared);
void gb_outlets_check_encoded(const gb_reshape *reshape, gb_parse *parse);
void gb_outlets_check_typed_paths(gb_reshape *reshape, gb_parse *parse);
GB_MUST_USE bool gb_outlet_scan_media(const gb_cell_check *check, outlet *out, gb_column column);
