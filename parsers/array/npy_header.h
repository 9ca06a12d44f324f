/* The header of an npy file: a Python dict, of which only what NumPy and other writers put there is read. */
#pragma once

#include "parsers/array/stored.h"

/* Sets the element, shape and order of `stored`, whose array has its parse and path. An array of Python
 * objects gets a refusal. The text is Latin-1 unless `is_utf8`. */
GB_MUST_USE bool gb_npy_header_read(gb_stored_array *stored, gb_bytes text, bool is_utf8);
