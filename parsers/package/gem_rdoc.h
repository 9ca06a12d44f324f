/* `gem install` runs RDoc, which follows the paths that a gem gives it. Each that may lead outside is a hook.
 */
#pragma once

#include "parsers/package/ecosystem.h"

/* For what the specification gives it on its command line. */
void gb_rdoc_add_argument(gb_package *package, const gb_record *manifest, gb_value argument);
void gb_rdoc_add_arguments(gb_package *package, const gb_record *manifest, gb_value arguments);
GB_MUST_USE bool gb_rdoc_read_payload(gb_package *package, const gb_listing *payload);
