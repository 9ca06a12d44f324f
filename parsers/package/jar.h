/* What the files of the jar ecosystem share. */
#pragma once

#include "parsers/package/ecosystem.h"

bool gb_jar_is_in_maven_folder(gb_bytes name, const char *file);
bool gb_jar_is_properties(gb_bytes name);
/* The last value of a key in a pom.properties. */
gb_bytes gb_jar_property(gb_bytes properties, const char *key);
/* Writes "group:artifact" afresh in `out`, or nothing if either is missing. */
gb_bytes gb_jar_coordinates(gb_buffer *out, gb_bytes group, gb_bytes artifact);
/* The "groupId:artifactId" of a pom.properties, which lies in `out`, and its version. */
gb_bytes gb_jar_name(gb_buffer *out, gb_bytes properties);
gb_bytes gb_jar_version(gb_bytes properties);
/* Lists the jars inside this one, and the libraries that were shaded into it. `own` may be NULL. */
GB_MUST_USE bool gb_jar_add_bundled(gb_package *package, const gb_listing *part, const gb_record *own);

bool gb_jar_is_module_descriptor(gb_bytes name);
void gb_jar_add_module_services(gb_package *package, const gb_record *descriptor);
