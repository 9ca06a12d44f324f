/* A task, written as the command line that would ask for it: "read --format csv --to arrow". */
#pragma once

#include "worker/wire/task.h"

/* What a parser can allocate. "--memory N" makes it plan for less, as under a tight budget. */
#define GB_FUZZ_HEAP_BYTES (256 * GB_MIB)

typedef struct {
    gb_task task;
    char words[256];
    gb_tape options;
    gb_tape context;
} gb_fuzz_request;

/* The limits are small, so that a bomb is over quickly. An option whose value is * gets `selection`. */
void gb_fuzz_request_read(gb_fuzz_request *request, const char *line, gb_bytes selection);
void gb_fuzz_request_clear(gb_fuzz_request *request);
