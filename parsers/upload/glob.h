/* The patterns of a card's data_files, matched against text and never against a file system. */
#pragma once

#include "worker/base/bytes.h"

/* `*`, `?`, `[a-z]` and `[!a-z]` match within one part of a path, and a part `**` matches any number of
 * folders. The time is at most the product of the two lengths. */
bool gb_glob_matches(gb_bytes pattern, gb_bytes path);
/* What comes before the first wildcard. */
gb_bytes gb_glob_prefix(gb_bytes pattern);
/* Whether fsspec is sure to match the files that we match once the pattern is tidy. */
bool gb_glob_is_usual(gb_bytes pattern);
