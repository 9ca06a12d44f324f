/* How npm reads a package's name, and the text that says where a package comes from. */
#pragma once

#include "parsers/package/ecosystem.h"

bool gb_npm_is_package_name(gb_bytes name);
/* Words with spaces, as a project that is never published may be called. */
bool gb_npm_is_title(gb_bytes name);
/* A version, a range of versions or a tag. */
bool gb_npm_is_range(gb_bytes text);
/* A range, an alias, a URL or a repository, as real packages write them. */
bool gb_npm_is_plain_source(gb_bytes source);
bool gb_npm_is_path(gb_bytes requirement);
/* Whether a dependency's requirement is a URL, a path or a git repository. */
bool gb_npm_is_outside_registry(gb_bytes requirement);
