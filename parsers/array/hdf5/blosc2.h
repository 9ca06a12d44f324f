/* Datasets with the Blosc2 filter, which glovebox does not decode and PyTables does. */
#pragma once

#include "parsers/array/hdf5/dataset.h"

/* Makes the report incomplete unless every chunk can be decoded without a plugin. */
void gb_hdf5_check_blosc2(const gb_hdf5_dataset *dataset);
