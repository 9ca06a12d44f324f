/* The questions of a deb, which apt has debconf load even if the package has no script. */
#pragma once

#include "parsers/package/ecosystem.h"

/* Adds a hook if debconf may take part of the file for code. */
void gb_deb_read_templates(gb_package *package, const gb_record *templates);
