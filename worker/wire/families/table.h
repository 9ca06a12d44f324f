/* What the table parsers may say, and be asked. */
#pragma once

#include "worker/wire/families/core.h"
#include "worker/wire/rule.h"

#define GB_TABLE_FORMATS(X)
#define GB_TABLE_CODES(X)
#define GB_TABLE_OPTIONS(X)
#define GB_TABLE_RESULTS(X)

GB_TABLE_CODES(GB_DECLARE_CODE)
