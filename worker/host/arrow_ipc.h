/* The messages of Arrow's IPC stream format. Each function writes to an empty buffer. */
#pragma once

#include "worker/wire/column.h"

void gb_arrow_write_schema(gb_buffer *out, const gb_field *schema);
/* Writes the header for a checked batch that gb_batch_read found in `frame`. The frame then serves as the
 * body, once this has zeroed its padding, its spare bits and what lies under its nulls. */
void gb_arrow_write_batch(gb_buffer *out, const gb_field *schema, const gb_column *batch, gb_buffer *frame);
void gb_arrow_write_end(gb_buffer *out);
