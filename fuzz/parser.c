/* The harness of every parser: run a task as the worker does, and let the supervisor's decoder judge it. */
#include <stdio.h>

#include "fuzz/heap.h"
#include "fuzz/listener.h"
#include "fuzz/request.h"
#include "fuzz/target.h"
#include "parsers/core/open.h"

#define MAX_SELECTIONS 4
#define MAX_THOROUGH_SELECTIONS 64
#define MAX_UNHEARD_PIECES 4096

typedef struct {
    gb_fuzz_request request;
    gb_listener listener;
    gb_bytes artifact;
    size_t unheard; /* pieces sent after the supervisor would have killed the worker */
} fuzz_job;

static void fuzz_job_clear(fuzz_job *job)
{
    gb_listener_clear(&job->listener);
    gb_fuzz_request_clear(&job->request);
}

static void check_protocol(const fuzz_job *job)
{
    const gb_outcome *outcome = &job->listener.outcome;
    for (size_t i = 0; i < outcome->finding_count; i++) {
        gb_value detail = gb_value_get(gb_tape_root(&outcome->findings[i].said), "detail");
        if (outcome->findings[i].code == GB_WORKER_PROTOCOL)
            gb_fuzz_fail("%s", gb_value_text(detail));
    }
}

static void receive(void *context, gb_bytes piece)
{
    fuzz_job *job = context;
    if (job->listener.stopped && ++job->unheard > MAX_UNHEARD_PIECES)
        gb_heap_abandon();
    gb_heap_pause(true);
    gb_listener_feed(&job->listener, piece);
    if (job->listener.stopped)
        check_protocol(job);
    gb_heap_pause(false);
}

static void check_between_frames(void *context)
{
    const gb_listener *listener = &((const fuzz_job *)context)->listener;
    if (listener->stopped || listener->exchange.header_bytes == 0)
        return;
    gb_heap_pause(true);
    gb_fuzz_fail("a job could end here with a frame of kind %u half sent", listener->exchange.header.kind);
}

static void send_frame(fuzz_job *job, gb_frame_kind kind, gb_bytes body)
{
    gb_frame_header header = {kind, (uint32_t)body.size};
    receive(job, gb_bytes_at(&header, sizeof header));
    receive(job, body);
}

static void parse(void *context)
{
    fuzz_job *job = context;
    send_frame(job, GB_FRAME_SEALED, GB_LITERAL(""));
    gb_frame_end end = {.complete = gb_run_task(&job->request.task, job->artifact, (gb_sink){receive, job})};
    check_between_frames(job);
    send_frame(job, GB_FRAME_END, gb_bytes_at(&end, sizeof end));
}

/* After a finding that rejects, a parser may leave its data unfinished. */
static bool has_only_notes(const gb_outcome *outcome)
{
    for (size_t i = 0; i < outcome->finding_count; i++) {
        if (!gb_code_in_class(outcome->findings[i].code, "note"))
            return false;
    }
    return true;
}

static void run_job(fuzz_job *job, const char *line, gb_bytes selection, const gb_fuzz_input *input)
{
    if (input->thorough)
        fprintf(stderr, "request: %s\n", line);
    if (input->thorough && selection.data)
        fprintf(stderr, "selection: %.*s\n", (int)selection.size, selection.data);
    job->artifact = input->bytes;
    gb_fuzz_request_read(&job->request, line, selection);
    gb_listener_open(&job->listener, &job->request.task);
    if (gb_heap_run(GB_FUZZ_HEAP_BYTES, parse, check_between_frames, job) &&
        has_only_notes(&job->listener.outcome))
        gb_listener_finish(&job->listener);
    check_protocol(job);
}

static void run_request(const char *line, gb_bytes selection, const gb_fuzz_input *input)
{
    GB_AUTO(fuzz_job) job = {0};
    run_job(&job, line, selection, input);
}

/* Scans first, to learn which members or arrays there are to ask for. */
static void run_selections(const gb_fuzz_target *target, const char *line, const gb_fuzz_input *input)
{
    GB_AUTO(fuzz_job) scan = {0};
    run_job(&scan, target->requests[0], (gb_bytes){0}, input);
    gb_value result = gb_tape_root(&scan.listener.outcome.result);
    gb_value list = gb_value_get(result, strstr(line, "--member") ? "members" : "arrays");
    size_t count = gb_value_size(list);
    for (size_t i = 0; i < GB_MIN(count, input->thorough ? MAX_THOROUGH_SELECTIONS : MAX_SELECTIONS); i++) {
        gb_value item = gb_value_item(list, ((input->hash >> 16) + i) % count);
        run_request(line, gb_value_bytes(gb_value_get(item, "path")), input);
    }
}

void gb_fuzz_parser(const gb_fuzz_target *target, const gb_fuzz_input *input)
{
    size_t count = 1;
    while (target->requests[count])
        count++;
    for (size_t i = 0; i < count; i++) {
        if (!input->thorough && i != input->hash % count)
            continue;
        if (strchr(target->requests[i], '*'))
            run_selections(target, target->requests[i], input);
        else
            run_request(target->requests[i], (gb_bytes){0}, input);
    }
}
