/* What libarchive does not tell of a cab: whether 7-Zip finds other content in it. */
#pragma once

#include "parsers/core/parse.h"

/* Leaves the report incomplete unless the two decode each of its folders alike. */
void gb_cab_check_folders(gb_parse *parse, gb_bytes whole);
