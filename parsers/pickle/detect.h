/* The `detect` and `probe` of a pickle, bare or as joblib compresses it. */
#pragma once

#include "parsers/core/format.h"

#define GB_PICKLE_SUFFIXES ".pkl .pickle .joblib"
#define GB_CHECKPOINT_SUFFIXES ".pt .pth .bin .ckpt .dill .pk .sav .pdparams"

gb_match gb_pickle_detect(const gb_sample *sample);
bool gb_pickle_probe(gb_source *source, gb_match *ret_match);
