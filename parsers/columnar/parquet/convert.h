/* From the values that Parquet stores to those of a leaf's field, where the field has a fixed size. */
#pragma once

#include "parsers/columnar/parquet/values.h"

/* The bytes of one converted value: a flag for a boolean, and 0 for strings, binaries and nulls. */
size_t gb_parquet_given_width(const gb_parquet_node *leaf);
/* Whether the stored bytes are the converted ones. */
bool gb_parquet_is_direct(const gb_parquet_node *leaf);
/* Reads and converts values that are not indices. Gives NULL, or what is wrong. */
const char *gb_parquet_read_converted(gb_parquet_values *values, size_t count, uint8_t *out);

extern const char gb_parquet_values_damaged[];

/* An INT96 is nanoseconds and a Julian day. False if it is out of range in this unit. */
GB_MUST_USE bool gb_int96_to_timestamp(const uint8_t *stored, gb_time_unit unit, int64_t *ret_ticks);
