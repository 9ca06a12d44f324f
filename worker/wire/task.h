/* What the supervisor asks of one worker. It travels as a tape. */
#pragma once

#include "worker/wire/limits.h"
#include "worker/wire/tape.h"

typedef enum {
    GB_TASK_SCAN,
    GB_TASK_READ,
    GB_TASK_EXTRACT,
    GB_TASK_RENDER,
    GB_TASK_PROBE, /* a step of the self-test; no public request asks for one */
} gb_task_action;

typedef struct {
    gb_task_action action;
    gb_limits limits;
    const char *name;   /* the artifact's name, never NULL */
    const char *format; /* NULL to detect it */
    gb_value options;   /* a map from option name to text, checked against options.h; a set flag is "true" */
    gb_value extra;     /* what the job needs beside the artifact, such as a template's context; or absent */
} gb_task;

void gb_task_write(const gb_task *task, gb_tape *out);
/* The task borrows from `value`, which comes from the supervisor and is trusted. */
gb_task gb_task_read(gb_value value);
/* NULL if the option was not given. */
const char *gb_task_option(const gb_task *task, const char *name);
