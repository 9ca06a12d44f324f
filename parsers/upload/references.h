/* What the files of an upload say of each other. A step sees one file, so the planner settles it. */
#pragma once

#include "parsers/upload/round.h"

/* For the result of a step on the file `path`: each cell that is declared to be a file must name one. */
void gb_cells_settle(gb_parse *parse, const gb_listing *listing, gb_bytes path, gb_value result);
/* Likewise for the references of parsers/core/reference.h. */
void gb_neighbours_settle(gb_parse *parse, const gb_listing *listing, gb_bytes path, gb_value result);
