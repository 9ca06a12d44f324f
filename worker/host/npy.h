#pragma once

#include "worker/wire/buffer.h"
#include "worker/wire/value.h"

/* Writes the header of a .npy file to an empty buffer, and gives the size of the values that must follow, or
 * UINT64_MAX if that overflows. `header` is as gb_array_header_rule. NumPy reads the header as a Python
 * literal, so this allows only plain types, never objects, and escapes every name. False if it cannot. */
GB_MUST_USE bool gb_npy_write_header(gb_buffer *out, gb_value header, uint64_t *ret_size);
