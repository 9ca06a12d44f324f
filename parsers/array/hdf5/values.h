/* Reading a dataset's values, a slab at a time. */
#pragma once

#include "parsers/array/hdf5/dataset.h"

/* The `fetch` of a dataset's array. */
bool gb_hdf5_fetch(gb_array *array, uint64_t first, gb_run *ret_run);
void gb_hdf5_reader_free(gb_hdf5_dataset *dataset);
