/* The scripts and sources in a manifest, or in a lock entry that npm takes for one. */
#pragma once

#include "parsers/package/ecosystem.h"

#define GB_NPM_MANIFEST "package.json"

void gb_npm_add_source(gb_package *package, const gb_record *file, gb_bytes name, gb_bytes source);
void gb_npm_add_sources_of(gb_package *package, const gb_record *manifest, gb_value section);
/* Returns whether a script takes the place of the implied `node-gyp rebuild`. */
bool gb_npm_add_scripts(gb_package *package, const gb_listing *part, const gb_record *manifest,
                        gb_value root);
void gb_npm_add_overrides(gb_package *package, const gb_record *manifest, gb_value rules);
bool gb_npm_has_workspaces_in_bundle(gb_value root);
