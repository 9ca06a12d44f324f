/* One item of a card's `configs`. */
#pragma once

#include "parsers/upload/splits.h"

typedef struct {
    gb_parse *parse;
    const gb_listing *listing;
    gb_value entry;                /* absent for an upload whose card has no configs */
    gb_where where;                /* of the entry */
    const gb_name_index *pictures; /* the names of those that the card shows */
} gb_card_config;

/* Finds its splits, and reports what the entry names in vain. */
void gb_config_splits(const gb_card_config *config, gb_splits *out);
/* Adds the config's loader options to an open map: `options` for its tables, `loader` for reshape.c, and
 * `other_kinds` for the kinds of file that they are not for.
 * `kinds` has a bit for each gb_file_kind in the config. `labels` is the option of that name, or NULL. */
void gb_config_write_options(const gb_card_config *config, unsigned kinds, const char *labels, gb_tape *out);
/* As loaders read it: by YAML 1.1, in which "yes" and "on" are true. */
bool gb_config_flag(const gb_card_config *config, const char *key);
/* Whether it has an option that we apply to tables. Those for CSV alone count only `with_csv`. */
bool gb_config_has_table_options(gb_value entry, bool with_csv);
/* Whether pandas, with this config's options, may put a value of a CSV file in another column than we do. */
bool gb_config_may_move_cells(gb_value entry);
/* The first that says so; else the one called "default"; else the only one. */
size_t gb_config_default_among(gb_value entries);
