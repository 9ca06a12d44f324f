/* The dictionary of a column chunk, with its values converted once. Functions give NULL, or what is wrong. */
#pragma once

#include "parsers/columnar/meter.h"
#include "parsers/columnar/parquet/convert.h"

/* All zero is an empty one. */
typedef struct {
    size_t count;
    size_t longest;    /* of the byte arrays */
    gb_bytes values;   /* converted ones side by side, or the page of byte arrays as it is */
    gb_buffer storage; /* holds `values`, unless the file does */
    gb_buffer starts;  /* of byte arrays: count + 1 offsets, each just past a length */
} gb_parquet_dictionary;

void gb_parquet_dictionary_clear(gb_parquet_dictionary *dictionary);
/* `page` lies in the file, or in dictionary->storage. */
const char *gb_parquet_dictionary_load(gb_parquet_dictionary *dictionary, const gb_parquet_node *leaf,
                                       gb_bytes page, size_t count);
const char *gb_parquet_dictionary_check(const gb_parquet_dictionary *dictionary, const uint32_t *indices,
                                        size_t count);
/* Whether two of its byte arrays are equal. */
bool gb_parquet_dictionary_repeats(const gb_parquet_dictionary *dictionary);

/* These take indices that have been checked. */
void gb_parquet_gather_fixed(const gb_parquet_dictionary *dictionary, size_t width, const uint32_t *indices,
                             size_t count, uint8_t *out);
/* Appends to `data`, and writes where each value ends. False if the meter has no room. */
GB_MUST_USE bool gb_parquet_gather_arrays(const gb_parquet_dictionary *dictionary, const uint32_t *indices,
                                          size_t count, gb_meter *meter, gb_buffer *data, int32_t *ends);
