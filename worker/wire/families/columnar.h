/* What the columnar parsers may say, and be asked. */
#pragma once

#include "worker/wire/families/core.h"
#include "worker/wire/rule.h"

#define GB_COLUMNAR_FORMATS(X)
#define GB_COLUMNAR_CODES(X)
#define GB_COLUMNAR_OPTIONS(X)
#define GB_COLUMNAR_RESULTS(X)

GB_COLUMNAR_CODES(GB_DECLARE_CODE)
