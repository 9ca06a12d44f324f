/* What the array parsers may say, and be asked. */
#pragma once

#include "worker/wire/families/core.h"
#include "worker/wire/rule.h"

#define GB_ARRAY_FORMATS(X)
#define GB_ARRAY_CODES(X)
#define GB_ARRAY_OPTIONS(X)
#define GB_ARRAY_RESULTS(X)

GB_ARRAY_CODES(GB_DECLARE_CODE)
