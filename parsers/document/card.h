/* A dataset or model card: Markdown, with YAML front matter between two lines of "---". */
#pragma once

#include "parsers/core/source.h"

/* Appends the front matter to `out` as a map, an empty one if there is none. Names of configs, splits and
 * files are text however they look. Templates and paths that leave the upload are reported. A bare
 * source is the YAML alone. */
GB_MUST_USE bool gb_card_read(gb_parse *parse, gb_source *source, bool is_bare, gb_tape *out);
