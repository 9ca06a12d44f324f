/* Writing strict JSON on one line. docs/report.md gives the forms of what JSON lacks. */
#pragma once

#include "worker/wire/buffer.h"
#include "worker/wire/value.h"

void gb_json_write(gb_buffer *out, gb_value value);
/* `text` is valid UTF-8. Whatever could steer a terminal or end a line is escaped. */
void gb_json_write_text(gb_buffer *out, gb_bytes text);
void gb_json_write_double(gb_buffer *out, double number);
