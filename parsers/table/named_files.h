/* The files that cells name, as a step lists them for the planner of an upload. */
#pragma once

#include "parsers/core/parse.h"

enum {
    GB_FILE_MUST_EXIST = 1 << 0,
    GB_FILE_IS_DECODED = 1 << 1, /* see parsers/core/decoders.h */
};

typedef struct {
    gb_bytes path;
    gb_bytes column;
    uint64_t row;
    unsigned uses;
} gb_named_file;

/* Adds to an open list, unless nothing is left to settle. */
void gb_named_file_write(gb_named_file named, gb_tape *out);
gb_named_file gb_named_file_read(gb_iter *items);
