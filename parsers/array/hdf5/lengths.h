/* The lengths of a dataset's sequences, without their items. To read one takes several times its size. */
#pragma once

#include "parsers/array/hdf5/dataset.h"

/* For a readable dataset of sequences that has one axis. False if the parse failed. */
GB_MUST_USE bool gb_hdf5_find_longest(gb_hdf5_dataset *dataset, uint32_t *ret_length);
