/* A file driver for libhdf5 that reads from memory. The library's own would look for the file by name. */
#pragma once

#include <hdf5.h>

#include "worker/wire/bytes.h"

hid_t gb_hdf5_driver_register(void);
/* The next file that is opened has these bytes. Any other is refused, so the library can open no second file
 * on the first one's word. An endless file claims to be as long as any. */
void gb_hdf5_driver_offer(gb_bytes bytes, bool is_endless);
