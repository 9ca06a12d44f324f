/* HDF5 references as text: the path of the object, then a region or an attribute's name. */
#pragma once

#include "parsers/array/element.h"
#include "parsers/array/hdf5/tree.h"

/* Makes an element of the right size a reference. Following one that names another file is a finding on the
 * object that file->reading names, and gives a reference to nothing. */
GB_MUST_USE bool gb_hdf5_map_reference(gb_hdf5_file *file, gb_element *element);
bool gb_hdf5_reference_can_name_file(const gb_element *element);
