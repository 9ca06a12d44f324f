/* One HDF5 dataset as a gb_array: where its values are, and whether they may be read. */
#pragma once

#include "parsers/array/array.h"
#include "parsers/array/hdf5/filters.h"
#include "parsers/array/hdf5/types.h"

typedef struct {
    gb_array array;
    gb_hdf5_file *file;
    const gb_hdf5_node *node;
    gb_hid id;
    gb_hid creation;
    gb_hdf5_type type;
    H5D_layout_t layout;
    uint64_t shape[H5S_MAX_RANK];
    uint64_t chunk[H5S_MAX_RANK];
    gb_hdf5_filter filters[H5Z_MAX_NFILTERS];
    size_t filter_count;
    char reason[64];
    struct gb_hdf5_reader *reader; /* made by the first fetch */
} gb_hdf5_dataset;

/* Reads metadata alone, and reports nothing. After false, the library's last error says why. Clear `dataset`
 * either way, and do not move it. */
GB_MUST_USE bool gb_hdf5_dataset_open(gb_hdf5_dataset *dataset, gb_hdf5_file *file, const gb_hdf5_node *node);
void gb_hdf5_dataset_clear(gb_hdf5_dataset *dataset);
/* Reports the files that it names, and whatever else keeps it from being read. False if the parse failed. */
GB_MUST_USE bool gb_hdf5_dataset_inspect(gb_hdf5_dataset *dataset);
/* Adds its type, shape and storage to an open map. */
void gb_hdf5_dataset_describe(const gb_hdf5_dataset *dataset, gb_tape *out);

/* Sets the rank, the shape, which has room for H5S_MAX_RANK, and `is_null` of an array. */
GB_MUST_USE bool gb_hdf5_read_shape(hid_t space, gb_array *array, uint64_t *shape);
