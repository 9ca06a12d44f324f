/* What libarchive does not tell of a 7z: why it cannot read a sound one, and whether it may misread one. */
#pragma once

#include "parsers/archive/listing.h"

/* Fails the parse if the archive has a method that libarchive lacks, or goes on in another file. */
GB_MUST_USE bool gb_seven_zip_explain(gb_parse *parse, gb_bytes whole);
/* Leaves the report incomplete unless the header has a form that libarchive and 7-Zip read alike, and
 * they find the same content. */
GB_MUST_USE bool gb_seven_zip_check(const gb_listing *listing, gb_bytes whole);
