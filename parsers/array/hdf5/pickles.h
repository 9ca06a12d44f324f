/* Examines the pickles that PyTables would load. Each gets a note, and one that is not plainly harmless makes
 * the report incomplete. */
#pragma once

#include "parsers/array/hdf5/dataset.h"

void gb_hdf5_check_pickled_attribute(gb_hdf5_file *file, const gb_hdf5_node *node, gb_bytes name,
                                     gb_bytes pickle);
/* `name` is the attribute that announces them. False if the parse failed. */
GB_MUST_USE bool gb_hdf5_check_pickled_rows(gb_hdf5_dataset *dataset, const char *name);
/* PyTables puts a longer name in the place of an old module's, which moves the opcodes after it. */
bool gb_hdf5_is_old_filters(gb_bytes name, gb_bytes text);
