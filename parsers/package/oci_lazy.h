/* Layers of the forms eStargz and zstd:chunked. A runtime that pulls lazily takes their files from a table of
 * contents, which need not agree with the tar's headers. Each of these leaves the report incomplete. */
#pragma once

#include "parsers/package/ecosystem.h"

void gb_oci_note_lazy_artifact(gb_parse *parse);
GB_MUST_USE bool gb_oci_note_lazy_layers(gb_package *package, const gb_listing *image);
/* A descriptor's annotations can say where the table lies, so that it needs no footer. */
void gb_oci_note_lazy_descriptor(gb_parse *parse, const gb_record *manifest, gb_value annotations);
