/* One item of a card's `configs`. */
#pragma once

#include "parsers/upload/splits.h"

typedef struct {
    gb_parse *parse;
    const gb_listing *listing;
    gb_value entry; /* absent for an upload whose card has no configs */
    gb_where where; /* of the entry */
} gb_card_config;

/* Finds its splits, and reports what the entry names in vain. */
void gb_config_splits(const gb_card_config *config, gb_splits *out);
/* Adds the loader options that glovebox takes to an open map, in its own words, and notes the others. */
void gb_config_write_options(const gb_card_config *config, gb_tape *out);
/* As loaders read it: by YAML 1.1, in which "yes" and "on" are true. */
bool gb_config_flag(const gb_card_config *config, const char *key);
