/* fsspec's reference specs, as kerchunk writes them: JSON that maps keys to ranges of other files.
 *
 * Version 0 is the map itself. Version 1 has it under `refs`, beside `templates` and `gen`, which fsspec
 * renders with Jinja.
 */
#pragma once

#include "parsers/core/parse.h"

/* Reports templates and references. Any other document passes. False only when a budget has run out. */
GB_MUST_USE bool gb_reference_spec_check(gb_parse *parse, gb_value root);
/* Whether fsspec could find in it what the check reports. */
bool gb_reference_spec_may_be(gb_value root);
/* Whether the check looks at this top-level entry, whose value starts `rest`. */
bool gb_reference_spec_needs(gb_bytes key, gb_bytes rest);
/* Whether it is the index of a spec whose references lie in Parquet files beside it. */
bool gb_reference_spec_is_named(gb_bytes name);
/* Whether the start of some JSON suggests a spec. */
bool gb_reference_spec_starts(gb_bytes start);
