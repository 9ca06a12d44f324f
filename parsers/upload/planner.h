/* The parts of the planner of a dataset. None of them opens a file. */
#pragma once

#include "parsers/upload/description.h"

/* Writes the layout: a list of configs {name, default, options, loader, rejection, splits}. Each split is
 * {name, files, shards, dropped, kind, options, shared}, with indices into the listing; `shared` is for its
 * steps. For a page it has the wanted config alone.
 *
 * If it needs to know more of some file, it adds a step to the round, and is to be called again after that.
 */
GB_MUST_USE bool gb_layout_write(const gb_descriptions *descriptions, gb_tape *out);
/* Each does one round, and keeps the layout in its state. `saved` is from saved.h. */
GB_MUST_USE bool gb_dataset_round(gb_round *round, gb_value layout, gb_value saved);
GB_MUST_USE bool gb_page_round(gb_round *round, gb_value layout);

/* For the findings about one config. With --keep-going they stay with it, and the first is its rejection. */
static inline gb_parse gb_config_parse(const gb_round *round)
{
    const gb_parse *parse = round->parse;
    return (gb_parse){.session = parse->session, .limits = parse->limits, .contained = round->keeps_going};
}
