/* Files that PyTables changes when they are only opened and closed, in the mode that pandas' stores use. */
#pragma once

#include "parsers/array/hdf5/tree.h"

/* Counts such a file as unread. */
void gb_hdf5_check_rewrites(gb_hdf5_file *file);
