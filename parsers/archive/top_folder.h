/* pip drops the first folder of an archive's paths if all the members that Python sees share it. */
#pragma once

#include "parsers/archive/listing.h"

/* Whether pip may drop a folder other than ".", under any of Python's readings. */
bool gb_may_drop_top_folder(const gb_listing *listing);
/* Python takes an access time for a folder, which matters if the archive has one of that name. */
bool gb_has_time_for_a_name(const gb_listing *listing);
