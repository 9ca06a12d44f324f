/* The Type union of an Arrow schema. */
#pragma once

#include "parsers/columnar/arrow/schema.h"

/* Fills in a field whose children have been read. Gives NULL, or what is wrong with the type. */
const char *gb_arrow_type_read(gb_region *region, int64_t tag, gb_flat_table details, gb_arrow_field *field);
bool gb_arrow_type_is_known(int64_t tag);
/* The zone of a timestamp as it is written; empty for other types. */
gb_bytes gb_arrow_type_zone(int64_t tag, gb_flat_table details);
/* Reads an Int table. */
const char *gb_arrow_int_read(gb_flat_table details, gb_arrow_field *field);
