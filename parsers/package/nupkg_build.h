/* What NuGet hands to the build of a project that depends on a package, beside its plain hooks. */
#pragma once

#include "parsers/package/ecosystem.h"

/* Whether a member of this name may have the build run code, or open or write a file elsewhere. */
bool gb_nupkg_may_steer_build(gb_bytes name);
/* A hook if a package's name is not plain. It becomes part of each path that MSBuild decodes and expands. */
void gb_nupkg_add_odd_id(gb_package *package, const gb_record *file, gb_bytes id);
/* A hook for each of a manifest's frameworkAssemblies that MSBuild may take for a path. */
void gb_nupkg_add_odd_assemblies(gb_package *package, const gb_record *manifest, gb_value assemblies);
/* A hook for each of a manifest's contentFiles that goes to another tool, such as the markup compiler. */
void gb_nupkg_add_odd_actions(gb_package *package, const gb_record *manifest, gb_value content_files);
/* The F# compiler runs the type providers of every assembly that a project refers to, used or not. */
GB_MUST_USE bool gb_nupkg_add_type_providers(gb_package *package, const gb_listing *part);
