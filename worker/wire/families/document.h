/* What the document parsers may say, and be asked. */
#pragma once

#include "worker/wire/families/core.h"
#include "worker/wire/rule.h"

#define GB_DOCUMENT_FORMATS(X)
#define GB_DOCUMENT_CODES(X)
#define GB_DOCUMENT_OPTIONS(X)
#define GB_DOCUMENT_RESULTS(X)

GB_DOCUMENT_CODES(GB_DECLARE_CODE)
