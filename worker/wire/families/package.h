/* What the package parsers may say, and be asked. */
#pragma once

#include "worker/wire/families/core.h"
#include "worker/wire/rule.h"

#define GB_PACKAGE_FORMATS(X)
#define GB_PACKAGE_CODES(X)
#define GB_PACKAGE_OPTIONS(X)
#define GB_PACKAGE_RESULTS(X)

GB_PACKAGE_CODES(GB_DECLARE_CODE)
