/* NumPy's spelling of a type that has no fields. */
#pragma once

#include "parsers/array/element.h"

/* Reads "<f8", "|S12", ">M8[ns]" and the like. False for any other, and for Python objects. */
GB_MUST_USE bool gb_npy_plain_type(gb_region *region, gb_bytes descr, gb_element *ret_element);
/* NumPy could take it for a type that holds Python objects. */
bool gb_npy_type_has_objects(gb_bytes descr);
