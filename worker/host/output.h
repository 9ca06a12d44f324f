/* Turns the data frames of one job into what its caller gets. Calls return false as in exchange.h. */
#pragma once

#include "worker/host/outcome.h"
#include "worker/host/status.h"
#include "worker/wire/column.h"
#include "worker/wire/task.h"

/* Joined in order, a job's chunks are its data. The kinds let Arrow's parts be told apart. */
typedef enum {
    GB_CHUNK_PLAIN,
    GB_CHUNK_ARROW_SCHEMA,
    GB_CHUNK_ARROW_HEADER, /* of the batch that follows */
    GB_CHUNK_ARROW_BODY,   /* a checked batch, which gb_batch_read can read again */
    GB_CHUNK_ARROW_END,
} gb_chunk_kind;

typedef struct gb_extraction gb_extraction;

typedef struct {
    /* Given by the owner. */
    const gb_task *task;
    gb_outcome *outcome;
    gb_extraction *extraction; /* for GB_TASK_EXTRACT */
    void *context;
    /* Takes a chunk, and may swap its buffer for another. False stops the job. */
    bool (*emit)(void *context, gb_chunk_kind kind, gb_buffer *chunk);
    /* Whether this finding is sure to reject, so that no more data should leave. May be NULL. */
    bool (*dooms)(void *context, const gb_finding *finding);
    /* False, with a fatal finding, once the job is stopped or out of time. May be NULL. */
    bool (*holds)(void *context);

    gb_status status; /* a failure that is not the worker's */
    bool muted;
    gb_frame_kind opened_by; /* the first data frame, which settles the form; 0 before it */
    uint64_t received;       /* bytes of data frames, or their values where those are more */
    uint64_t emitted;
    uint64_t array_bytes_left;
    gb_buffer text; /* output that is not yet a chunk */
    gb_tape schema_tape;
    gb_region schema_region;
    const gb_field *schema;
} gb_output;

void gb_output_clear(gb_output *output);
bool gb_output_expects(const gb_output *output, gb_frame_kind kind);
/* `value` is the checked content of `frame`, for the kinds that are values. `frame` may be swapped. */
GB_MUST_USE bool gb_output_take(gb_output *output, gb_frame_kind kind, gb_buffer *frame, gb_value value);
/* For a job that is about to be accepted: checks that its data is whole, and ends it. */
GB_MUST_USE bool gb_output_finish(gb_output *output);

/* For the writers of each form. The first emits `text` once it holds a chunk's worth. */
GB_MUST_USE bool gb_output_spill(gb_output *output);
GB_MUST_USE bool gb_output_holds(gb_output *output);
/* These three return false: worker.protocol, another code, and a failure of our own. */
bool gb_output_refuse(gb_output *output, const char *detail, ...) GB_PRINTF(2, 3);
bool gb_output_stop(gb_output *output, const gb_code *code);
bool gb_output_fail(gb_output *output, gb_status status);
