/* apt takes a deb's control files before dpkg does, with a tar reader of its own. */
#pragma once

#include "parsers/package/ecosystem.h"

/* A finding if apt would find a control file that the listing does not have. */
GB_MUST_USE bool gb_deb_check_headers(const gb_listing *control);
