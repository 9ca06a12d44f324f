/* An array of objects is a table to a dataset loader, even if it was read as a document. */
#pragma once

#include "parsers/core/parse.h"

/* Reports the cells of such an array that point outside, as a scan of the table does. `text` is sound JSON in
 * UTF-8. False only when a budget has run out. */
GB_MUST_USE bool gb_json_cells_check(gb_parse *parse, gb_bytes text);
