/* Fields whose type alone says that their cells may name files. */
#pragma once

#include "parsers/table/table.h"

/* Whether it holds a {bytes, path} struct or a FILE, at any depth. */
bool gb_field_holds_path(const gb_field *field);
