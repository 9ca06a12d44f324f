/* A tar that we do not read as an image, though Docker may load it as one. */
#pragma once

#include "parsers/package/ecosystem.h"

/* Adds a hook for each file that could be a config with steps for a later build. */
GB_MUST_USE bool gb_oci_add_hidden_triggers(gb_package *package, const gb_listing *part);
