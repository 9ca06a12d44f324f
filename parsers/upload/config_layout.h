/* From one config to its splits and shards. */
#pragma once

#include "parsers/upload/config.h"
#include "parsers/upload/description.h"

/* What the configs of an upload share while it is laid out. */
typedef struct {
    const gb_descriptions *descriptions;
    gb_round *round;
    gb_parse *parse;
    gb_tape *out;
    gb_listing listing;
    gb_bytes card;
    size_t *last_config; /* for each file, the number of the last config that took it; 0 for none */
    size_t config_count;
    size_t placed_count;
    gb_name_index config_names;
    gb_name_index pictures; /* the names of those that the card shows */
    bool *is_asked;         /* for each file, whether this round surveys it */
    unsigned loaders;       /* those that `datasets` may choose, by the first config */
} gb_layout;

/* Whether the name of a config or a split is safe as a path. It reports one that is not. */
bool gb_layout_check_name(const gb_card_config *config, gb_bytes name);
/* Adds it to the open list in `plan->out`, unless a page is wanted of another. */
GB_MUST_USE bool gb_layout_write_config(gb_layout *plan, gb_card_config *config, gb_bytes name,
                                        bool is_default);
