/* The parts of gb_zip_open that lie in other files. */
#pragma once

#include "parsers/archive/zip.h"
#include "parsers/archive/zip_records.h"

/* Checks every local record against its entry, gives the entries their data, and accounts for every byte. */
GB_MUST_USE bool gb_zip_check_layout(gb_zip *zip, const gb_zip_end *end);
bool gb_zip_method_is_known(uint16_t method);
