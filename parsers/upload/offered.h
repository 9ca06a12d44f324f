/* The files that `datasets` offers to its loader, which are not always those of our splits. They come in its
 * order, and once for each pattern that matches, because both bear on its vote. */
#pragma once

#include "parsers/upload/splits.h"

/* `entry` is a config of the card, or absent. `folder` may have wildcards. The names of the splits mean
 * nothing. */
void gb_offered_splits(const gb_listing *listing, gb_value entry, gb_bytes folder, gb_splits *out);
/* Whether the config's patterns and data_dir are sure to mean to `datasets` what they mean to us. */
bool gb_offer_is_known(gb_value entry);
