/* HDF5 attributes: small arrays that are read whole. */
#pragma once

#include "parsers/array/cf.h"
#include "parsers/array/hdf5/types.h"

typedef struct {
    gb_array array;
    gb_hid id;
    gb_hdf5_type type;
    uint64_t shape[H5S_MAX_RANK];
    bool is_loaded;
} gb_hdf5_attribute;

/* Opens and reads it, or gives its array a refusal. After false, the library's last error says why. Clear
 * `attribute` either way. */
GB_MUST_USE bool gb_hdf5_attribute_load(gb_hdf5_attribute *attribute, gb_hdf5_file *file,
                                        const gb_hdf5_node *node, hid_t object, const char *name);
void gb_hdf5_attribute_clear(gb_hdf5_attribute *attribute);

/* What a dataset's attributes say of its values. */
typedef struct {
    gb_cf cf;
    const char *pickled_by; /* the attribute that makes PyTables unpickle each row; or NULL */
} gb_hdf5_meaning;

/* Adds "attributes" to an open map, and reports the code that they hold. `meaning` is NULL unless the object
 * is a dataset. False if the parse failed. */
GB_MUST_USE bool gb_hdf5_put_attributes(gb_hdf5_file *file, const gb_hdf5_node *node, hid_t object,
                                        gb_hdf5_meaning *meaning, gb_tape *out);
