/* What the caller's choice of --pickles makes of a pickle's imports. */
#pragma once

#include "parsers/pickle/machine.h"

typedef enum {
    GB_PICKLES_REJECT,
    GB_PICKLES_DATA,
    GB_PICKLES_INERT,
} gb_pickles;

/* It holds for members too, at any depth. */
gb_pickles gb_pickles_of(const gb_parse *parse);
/* Makes a finding of each import that is not allowed. Then it fails the parse, if the machine has a fault. */
GB_MUST_USE bool gb_pickle_judge(const gb_pickle *machine);
/* Appends "module.name" of the first import, if there was one. */
void gb_pickle_name_first(const gb_pickle *machine, gb_buffer *out);
bool gb_pickle_imports_from(const gb_pickle *machine, const char *package);
/* Adds "imports" to an open map. */
void gb_pickle_put_imports(const gb_pickle *machine, gb_tape *out);
/* Runs the first pickle of `bytes` and reports nothing. Appends why it is more than data, if it is.
 * Returns its value, or None if it has none or is in doubt for an import. */
gb_py gb_pickle_find_doubt(gb_pickle *machine, gb_bytes bytes, gb_buffer *out);
/* Runs and judges the pickles that `bytes` holds, for a caller with no use for their values. */
GB_MUST_USE bool gb_pickle_check(gb_parse *parse, gb_bytes bytes);
