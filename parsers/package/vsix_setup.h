#pragma once

#include "parsers/package/package.h"

/* Lists the hooks in what Visual Studio's setup engine reads, and checks the paths that are given there. */
GB_MUST_USE bool gb_vsix_read_setup(gb_package *package, const gb_listing *part);
