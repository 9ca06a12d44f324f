/* What the properties of a Parquet or Arrow file ask particular readers to open or to run. */
#pragma once

#include "parsers/core/parse.h"

/* For a property of the whole table. */
bool gb_property_is_checked(gb_bytes key);
void gb_property_check(gb_parse *parse, gb_bytes key, gb_bytes value);
/* For the metadata of a column's extension type, whatever its name. */
void gb_extension_metadata_check(gb_parse *parse, gb_bytes metadata, gb_bytes column, bool is_of_ray);
