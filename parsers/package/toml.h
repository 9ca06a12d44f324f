/* TOML, for Cargo.toml and pyproject.toml.
 *
 * It reads any valid document of version 1.0 or 1.1, and refuses a key that is given twice. It is no
 * validator: numbers, booleans and dates are kept as the words that they are written as.
 */
#pragma once

#include "parsers/table/names.h"

typedef enum {
    GB_TOML_TABLE,
    GB_TOML_ARRAY,
    GB_TOML_STRING,
    GB_TOML_WORD,
} gb_toml_kind;

typedef struct gb_toml_node {
    gb_toml_kind kind;
    gb_bytes key;
    gb_bytes text; /* of a string or a word */
    struct gb_toml_node *first;
    struct gb_toml_node *last;
    struct gb_toml_node *next;
    gb_name_index keys; /* positions in the document's `nodes` */
} gb_toml_node;

/* All zero is an empty document. It borrows from the text. */
typedef struct {
    gb_toml_node *root;
    gb_region region;
    gb_buffer nodes; /* a pointer to each */
    uint64_t line;   /* of the fault, if reading failed */
} gb_toml;

#define GB_EACH_TOML(item, container) \
    for (const gb_toml_node *item = gb_toml_first(container); (item); (item) = (item)->next)

GB_MUST_USE bool gb_toml_read(gb_toml *toml, gb_bytes text);
void gb_toml_clear(gb_toml *toml);

/* These accept NULL, and give NULL or no text for what is not there. */
const gb_toml_node *gb_toml_first(const gb_toml_node *container);
const gb_toml_node *gb_toml_get(const gb_toml_node *table, const char *key);
gb_bytes gb_toml_text(const gb_toml_node *table, const char *key);
