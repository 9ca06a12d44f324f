/* The loaders of media read metadata.csv with pandas' defaults, whatever the file or the card suggests. We
 * give the rows as their author meant them, so this reading is checked apart. */
#pragma once

#include "parsers/upload/shard.h"

/* Checks the file names that pandas finds, and rewinds the source. `ret_is_all` tells whether these are all
 * the paths that a loader takes from the file, as they are unless its header has a declared column. */
GB_MUST_USE bool gb_plain_csv_check(gb_shard *shard, gb_source *source, bool *ret_is_all);
/* Whether pandas finds a whole header in `start`, without a column that features make files. */
bool gb_plain_csv_lacks_declared(gb_shard *shard, gb_bytes start, uint8_t delimiter);
