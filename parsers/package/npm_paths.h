/* The parts of paths in an npm package. */
#pragma once

#include "parsers/package/ecosystem.h"

gb_bytes gb_npm_take_last_part(gb_bytes *path);
bool gb_npm_is_bundled_package(gb_bytes name);
bool gb_npm_is_called(gb_bytes name, const char *file);
bool gb_npm_is_plain_folder(gb_bytes path);
