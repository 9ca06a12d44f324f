/* A tar in which we see no package.json, though npm would run code from it. */
#pragma once

#include "parsers/package/ecosystem.h"

/* Whether any member, where npm would put it on any system, could declare a hook. */
bool gb_npm_may_find_hooks(const gb_listing *listing);
/* Adds a hook for each member that npm may put elsewhere than its installed name says. */
void gb_npm_add_misplaced_members(gb_package *package, const gb_listing *part);
