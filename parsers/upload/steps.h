/* The sealed steps of an upload. worker/wire/families/upload.h has the rules for what they give. */
#pragma once

#include "parsers/core/open.h"

/* One round; see round.h. */
GB_MUST_USE bool gb_planner_step(gb_parse *parse, gb_source *source);
/* Gives what the planner needs of a file that describes the upload, as `content`. */
GB_MUST_USE bool gb_description_step(gb_parse *parse, gb_source *source);
/* Scans any file. With `essential` in what is shared, an ordinary fault in the file rejects too.
 * With `gathers`, its references to files beside it are left for the planner to settle.
 * With `manifests` in the request, it does only what media/manifests.h says. */
GB_MUST_USE bool gb_inspect_step(gb_parse *parse, gb_source *source);
/* Reads one file of a split. progress.c writes its request. */
GB_MUST_USE bool gb_shard_step(gb_parse *parse, gb_source *source);
/* The planner of a model repository, and the scan of one of its files. What is shared is the listing. */
GB_MUST_USE bool gb_model_planner_step(gb_parse *parse, gb_source *source);
GB_MUST_USE bool gb_model_file_step(gb_parse *parse, gb_source *source);
