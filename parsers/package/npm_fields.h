/* The types and characters that the fields of real manifests and lock files have. npm checks few of them, and
 * JavaScript makes a name or a path of almost any value. */
#pragma once

#include "parsers/package/ecosystem.h"

/* A hook for each field of a manifest that npm acts on and that has another form. */
void gb_npm_add_odd_fields(gb_package *package, const gb_record *manifest, gb_value root);
bool gb_npm_is_usual_lock(gb_value root);
/* An entry under a lock file's "packages", and one under its "dependencies". */
bool gb_npm_is_usual_entry(gb_value entry);
bool gb_npm_is_usual_old_entry(gb_value entry);
