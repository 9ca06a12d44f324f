/* The headers that Python's tarfile takes. It reads numbers with int(), so it takes more than other readers.
 * `datasets` asks it about every data file, whatever its name, and unpacks those that it takes. */
#pragma once

#include "parsers/archive/tar_header.h"

bool gb_tar_opens_in_python(gb_bytes head);
