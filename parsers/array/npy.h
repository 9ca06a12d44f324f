/* One npy file, alone or as a member of an npz. */
#pragma once

#include "parsers/array/stored.h"

#define GB_NPY_MAGIC GB_LITERAL("\x93NUMPY")

/* Reads the source to its end, and describes the array at its start. `path` must outlive it. */
GB_MUST_USE bool gb_npy_scan(gb_parse *parse, gb_source *source, gb_bytes path, gb_stored_array *ret_stored);
