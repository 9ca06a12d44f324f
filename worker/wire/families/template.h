/* What the template parsers may say, and be asked. */
#pragma once

#include "worker/wire/families/core.h"
#include "worker/wire/rule.h"

#define GB_TEMPLATE_FORMATS(X)
#define GB_TEMPLATE_CODES(X)
#define GB_TEMPLATE_OPTIONS(X)
#define GB_TEMPLATE_RESULTS(X)

GB_TEMPLATE_CODES(GB_DECLARE_CODE)
