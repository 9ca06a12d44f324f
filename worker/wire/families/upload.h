/* What the upload parsers may say, and be asked. */
#pragma once

#include "worker/wire/families/core.h"
#include "worker/wire/rule.h"

#define GB_UPLOAD_FORMATS(X)
#define GB_UPLOAD_CODES(X)
#define GB_UPLOAD_OPTIONS(X)
#define GB_UPLOAD_RESULTS(X)

GB_UPLOAD_CODES(GB_DECLARE_CODE)
