/* Datasets with the Blosc2 filter, which glovebox does not decode and PyTables does. */
#pragma once

#include "parsers/array/hdf5/dataset.h"

/* Makes the report incomplete unless every chunk can be decoded and written without a plugin. */
void gb_hdf5_check_blosc2(const gb_hdf5_dataset *dataset);
/* Makes it incomplete if the group packs its links with Blosc2, which no writer does. */
void gb_hdf5_check_blosc2_links(gb_hdf5_file *file, const gb_hdf5_node *node, hid_t group);
/* Likewise for a heap of links, attributes or shared messages. Call it once all objects have been read. */
void gb_hdf5_check_blosc2_heaps(gb_hdf5_file *file);
