#pragma once

#include "parsers/core/format.h"

extern const gb_format gb_arrow_format;
extern const gb_format gb_parquet_format;
