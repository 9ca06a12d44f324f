/* JSON as Python's readers take it, which is more than we do.
 *
 * ujson, which fsspec prefers if it is installed, allows control characters in strings and numbers such as
 * 01, 1. and a lone minus. And any of them tells halves of surrogate pairs apart, which are all U+FFFD to us.
 */
#pragma once

#include "parsers/core/parse.h"

/* Whether a key has half a surrogate pair, so that we may take it for a repeat of another. */
bool gb_json_has_mended_key(gb_bytes text);
/* Writes an object that those readers allow as strict JSON, and leaves other faults. Strings keep their
 * ASCII, and those that differ still do. An odd number becomes 1. */
void gb_json_tighten(gb_bytes text, gb_buffer *out);
