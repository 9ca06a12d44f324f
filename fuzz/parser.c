/* The harness of every parser: run a task as the worker does, and hold what it sends to the protocol. */
#include <stdio.h>

#include "fuzz/heap.h"
#include "fuzz/request.h"
#include "fuzz/target.h"
#include "parsers/core/open.h"
#include "worker/wire/rule.h"

#define MAX_SELECTIONS 4
#define MAX_THOROUGH_SELECTIONS 64

typedef struct {
    gb_fuzz_request request;
    gb_bytes artifact;
    gb_frame_header frame;
    size_t owed; /* by the frame that is being sent */
    gb_buffer result;
} fuzz_job;

static void fuzz_job_clear(fuzz_job *job)
{
    gb_fuzz_request_clear(&job->request);
    gb_buffer_clear(&job->result);
}

static void follow_frames(fuzz_job *job, gb_bytes piece)
{
    if (job->owed == 0) {
        if (piece.size != sizeof job->frame)
            gb_fuzz_fail("a frame does not start with its header");
        memcpy(&job->frame, piece.data, sizeof job->frame);
        job->owed = job->frame.size;
        return;
    }
    if (piece.size > job->owed)
        gb_fuzz_fail("a frame is longer than its header says");
    job->owed -= piece.size;
    if (job->frame.kind == GB_FRAME_RESULT)
        gb_buffer_add_bytes(&job->result, piece);
}

static void receive(void *context, gb_bytes piece)
{
    if (piece.size == 0)
        return;
    gb_heap_pause(true);
    follow_frames(context, piece);
    gb_heap_pause(false);
}

static void check_between_frames(void *context)
{
    const fuzz_job *job = context;
    if (job->owed == 0)
        return;
    gb_heap_pause(true);
    gb_fuzz_fail("a job could end here with a frame of kind %u half sent", job->frame.kind);
}

static void parse(void *context)
{
    fuzz_job *job = context;
    gb_run_task(&job->request.task, job->artifact, (gb_sink){receive, job});
    check_between_frames(job);
}

static void run_job(fuzz_job *job, const char *line, gb_bytes selection, const gb_fuzz_input *input)
{
    if (input->thorough)
        fprintf(stderr, "request: %s\n", line);
    if (input->thorough && selection.data)
        fprintf(stderr, "selection: %.*s\n", (int)selection.size, selection.data);
    job->artifact = input->bytes;
    gb_fuzz_request_read(&job->request, line, selection);
    gb_heap_run(job->request.task.limits.max_memory_bytes, parse, check_between_frames, job);
}

/* Scans first, to learn which members or arrays there are to ask for. */
static void run_selections(const gb_fuzz_target *target, const char *line, const gb_fuzz_input *input)
{
    GB_AUTO(fuzz_job) scan = {0};
    run_job(&scan, target->requests[0], (gb_bytes){0}, input);
    gb_value list =
        gb_value_get((gb_value){scan.result.data}, strstr(line, "--member") ? "members" : "arrays");
    size_t count = gb_value_size(list);
    for (size_t i = 0; i < GB_MIN(count, input->thorough ? MAX_THOROUGH_SELECTIONS : MAX_SELECTIONS); i++) {
        GB_AUTO(fuzz_job) job = {0};
        gb_value item = gb_value_item(list, ((input->hash >> 16) + i) % count);
        run_job(&job, line, gb_value_bytes(gb_value_get(item, "path")), input);
    }
}

void gb_fuzz_parser(const gb_fuzz_target *target, const gb_fuzz_input *input)
{
    size_t count = 1;
    while (target->requests[count])
        count++;
    for (size_t i = 0; i < count; i++) {
        GB_AUTO(fuzz_job) job = {0};
        if (!input->thorough && i != input->hash % count)
            continue;
        if (strchr(target->requests[i], '*'))
            run_selections(target, target->requests[i], input);
        else
            run_job(&job, target->requests[i], (gb_bytes){0}, input);
    }
}
