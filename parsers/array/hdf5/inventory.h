/* The result of scanning an HDF5 file. */
#pragma once

#include "parsers/array/hdf5/tree.h"

/* Looks at every object once, reports what it finds, and writes parse->result. */
GB_MUST_USE bool gb_hdf5_take_inventory(gb_hdf5_file *file);
