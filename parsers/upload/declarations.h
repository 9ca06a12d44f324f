/* Which features an upload declares for a split. */
#pragma once

#include "parsers/upload/description.h"

typedef struct {
    const gb_descriptions *descriptions;
    gb_value entry;      /* in the card's `configs`; absent if the card has none */
    gb_bytes name;       /* the config's */
    gb_bytes first_path; /* of the split */
    gb_value stored;     /* the survey of the config's first file, or absent */
    bool takes_types;    /* false for media and WebDataset, whose columns are not those that loaders make */
    gb_value stray;      /* that of the first file that a loader reads, if it is not our first */
} gb_declarer;

/* Adds to an open map: `features` that apply to every column, or else `stored` ones that apply to some; and
 * the `declarations` that make a column files for some loader. Returns whether there are any of those. */
bool gb_declarations_write(const gb_declarer *declarer, gb_tape *out);
