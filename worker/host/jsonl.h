#pragma once

#include "worker/host/output.h"

/* Writes a checked batch as one JSON object a line. It spills as it goes, even within a row, so a row that
 * takes few bytes in Arrow and very many as text needs no more memory than any other. */
GB_MUST_USE bool gb_jsonl_write(gb_output *output, const gb_column *batch);
