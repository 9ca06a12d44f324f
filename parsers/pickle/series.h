/* A Series of pandas whose values and labels are NumPy's arrays or a range. */
#pragma once

#include "parsers/pickle/known.h"

gb_constructor gb_series_make, gb_series_make_manager, gb_series_make_index;
/* For an object that one of those made. False for a state that pandas does not write. */
bool gb_series_takes_state(gb_py target, gb_py state);
