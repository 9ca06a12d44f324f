/* The names of columns: finding them, and making them distinct. */
#pragma once

#include "parsers/core/parse.h"
#include "worker/wire/field.h"

/* A map from names to positions. It is a balanced tree, so no choice of names makes it slow. All zero is
 * empty. The names are borrowed. */
typedef struct {
    void *root;
} gb_name_index;

#define GB_NO_POSITION SIZE_MAX

void gb_name_index_clear(gb_name_index *index);
/* A name that is already there keeps its position. Returns whether this one was new. */
bool gb_name_index_add(gb_name_index *index, gb_bytes name, size_t position);
/* GB_NO_POSITION if it is not there. */
size_t gb_name_index_find(const gb_name_index *index, gb_bytes name);
gb_name_index gb_name_index_of_children(const gb_field *field);

/* A name from the artifact as a C string: NUL and bytes that are not UTF-8 become U+FFFD. */
const char *gb_table_name(gb_region *region, gb_bytes name);
/* Copies a schema into the parse's region, with names that field.h allows and no column unnamed. Each new
 * name gets a note. Fails if the types are nested too deeply. */
GB_MUST_USE bool gb_schema_mend(gb_parse *parse, const gb_field *schema, gb_field *ret_mended);

/* Takes the next item from a list separated by commas, in which a backslash escapes the next character. */
const char *gb_list_next(gb_region *region, const char **list);
