/* Checked data as lines of JSON. These spill as they go, even within a line or a string, so what is small on
 * the wire and very large as text needs no more memory than anything else. */
#pragma once

#include "worker/host/output.h"

GB_MUST_USE bool gb_jsonl_write_document(gb_output *output, gb_value document);
/* An object for each row. */
GB_MUST_USE bool gb_jsonl_write_rows(gb_output *output, const gb_column *batch);
