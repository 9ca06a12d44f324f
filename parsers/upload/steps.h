/* The sealed steps of an upload. worker/wire/families/upload.h says what each is given and gives. */
#pragma once

#include "parsers/core/open.h"

GB_MUST_USE bool gb_card_step(gb_parse *parse, gb_source *source);
GB_MUST_USE bool gb_plan_step(gb_parse *parse, gb_source *source);
GB_MUST_USE bool gb_inspect_step(gb_parse *parse, gb_source *source);
GB_MUST_USE bool gb_shard_step(gb_parse *parse, gb_source *source);
GB_MUST_USE bool gb_merge_step(gb_parse *parse, gb_source *source);

/* Opens a step's file as a member, and adds its "format" to the open map of the result. A Git LFS pointer
 * fails the parse. */
GB_MUST_USE bool gb_step_open_file(gb_parse *parse, gb_source *source, gb_member member);
