/* A file driver for libhdf5 that reads from memory. The library's own would look for the file by name. */
#pragma once

#include <hdf5.h>

#include "parsers/core/parse.h"

hid_t gb_hdf5_driver_register(void);
/* The next file that is opened has these bytes. Any other is refused, so the library can open no second file
 * on the first one's word. An endless file claims to be as long as any. `parse` is NULL only for bytes
 * that are no HDF5 file. */
void gb_hdf5_driver_offer(const gb_parse *parse, gb_bytes bytes, bool is_endless);
/* Where the library may have read the header of a fractal heap so far: offsets of type size_t, which may
 * repeat. NULL if it fails. */
const gb_buffer *gb_hdf5_driver_fractal_heaps(hid_t file);
