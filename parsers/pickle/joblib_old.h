/* joblib before 1.2 knows no padding. It ends a padded array early, and takes the last bytes for opcodes. */
#pragma once

#include "parsers/pickle/machine.h"

/* Sets the machine's `unchecked_reading` if that could do more than the machine has seen in `whole`. */
void gb_joblib_check_old_reading(gb_pickle *machine, gb_bytes whole);
