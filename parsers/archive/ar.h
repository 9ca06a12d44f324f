/* The forms of an ar's headers, which libarchive does not show. */
#pragma once

#include "parsers/core/source.h"

/* `ar P` writes paths in the table of long names, but libarchive refuses a slash within a name. So it is
 * shown a copy of the table with line feeds in their place, which no name may hold. */
typedef struct {
    uint64_t offset;
    gb_bytes copy; /* empty unless the table has a path */
} gb_ar_table;

/* Turns a name from that copy back into the path. */
void gb_ar_restore_path(const gb_ar_table *table, gb_buffer *name);

/* Adds a finding for each header that GNU ar or 7-Zip reads in its own way. libarchive finds any damage. */
GB_MUST_USE bool gb_ar_check_headers(gb_parse *parse, gb_source *source, gb_ar_table *ret_table);
