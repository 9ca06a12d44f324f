/* A dataset's long sequences, where they lie in the file. The library takes several times the size of one to
 * read it. */
#pragma once

#include "parsers/array/hdf5/dataset.h"

typedef struct {
    uint64_t row;
    gb_bytes bytes;
} gb_hdf5_sequence;

typedef struct {
    gb_buffer in_place; /* of gb_hdf5_sequence, in the order of their rows */
    uint32_t longest;
    uint32_t longest_other; /* of those that only the library can read */
} gb_hdf5_sequences;

/* For a readable dataset of sequences of bytes that has one axis. False if the parse failed. */
GB_MUST_USE bool gb_hdf5_find_sequences(gb_hdf5_dataset *dataset, gb_hdf5_sequences *found);
void gb_hdf5_sequences_clear(gb_hdf5_sequences *found);
