/* The folders that `helm dependency build` opens for a chart's dependencies. */
#pragma once

#include "parsers/package/ecosystem.h"

/* Whether a chart's file of this name lists dependencies. */
bool gb_helm_lists_sources(gb_bytes name);
/* Notes every dependency that may come from a path. */
void gb_helm_note_paths(const gb_package *package, const gb_listing *part);
