/* What the archive parsers may say, and be asked. */
#pragma once

#include "worker/wire/families/core.h"
#include "worker/wire/rule.h"

#define GB_ARCHIVE_FORMATS(X)
#define GB_ARCHIVE_CODES(X)
#define GB_ARCHIVE_OPTIONS(X)
#define GB_ARCHIVE_RESULTS(X)

GB_ARCHIVE_CODES(GB_DECLARE_CODE)
