/* What must hold of the decoder, whatever it is told. */
#include <stdio.h>

#include "fuzz/decoders/liar.h"
#include "fuzz/heap.h"
#include "fuzz/request.h"
#include "parsers/core/open.h"
#include "worker/host/json.h"
#include "worker/host/report.h"

#define MAX_REREAD_BYTES (16 * GB_KIB)

static void feed(void *listener, gb_bytes piece)
{
    gb_listener_feed(listener, piece);
}

/* The parsers share no code with the writers of these formats, and are strict. */
static void check_readable(const char *line, gb_bytes data)
{
    if (data.size > MAX_REREAD_BYTES)
        return;
    GB_AUTO(gb_fuzz_request) request;
    GB_AUTO(gb_listener) reader;
    gb_frame_header sealed = {GB_FRAME_SEALED, 0};
    gb_fuzz_request_read(&request, line, (gb_bytes){0});
    gb_listener_open(&reader, &request.task);
    gb_listener_feed(&reader, gb_bytes_at(&sealed, sizeof sealed));
    gb_run_task(&request.task, data, (gb_sink){feed, &reader});
    const gb_finding *fault = gb_outcome_fault(&reader.outcome);
    if (fault && gb_code_in_class(fault->code, "malformed"))
        gb_fuzz_fail("the output is %s (%s)", fault->code->name,
                     gb_value_text(gb_value_get(gb_tape_root(&fault->said), "detail")));
}

static void check_json_lines(gb_bytes text)
{
    for (int left = 4; left > 0 && text.size > 0; left--) {
        const uint8_t *end = memchr(text.data, '\n', text.size);
        if (!end)
            gb_fuzz_fail("the output does not end its last line");
        size_t length = (size_t)(end - text.data);
        check_readable("scan --format json", gb_bytes_slice(text, 0, length));
        text = gb_bytes_slice(text, length + 1, SIZE_MAX);
    }
}

/* Whatever was said, the report is strict JSON, and it accepts only a job that ended well. */
static void check_report(gb_listener *listener, bool ended_well)
{
    const gb_policy policy = {.limits = gb_default_limits};
    const gb_input input = GB_NO_INPUT;
    GB_AUTO(gb_tape) report = {0};
    GB_AUTO(gb_buffer) json = {0};
    if (!listener->stopped && !gb_exchange_has_ended(&listener->exchange))
        gb_outcome_stop(&listener->outcome, GB_WORKER_CRASH, NULL);
    gb_report_parts parts = {
        .name = "input",
        .input = &input,
        .outcome = &listener->outcome,
        .subject = &(gb_case){&policy, &input.digest},
        .limits = &policy.limits,
        .sandbox = &(gb_sandbox){.seal = GB_SEAL_STRICT},
        .error = listener->exchange.output.status.code == GB_OK ? NULL : gb_last_error(),
    };
    if (gb_report_write(&report, &parts) == GB_ACCEPTED && !ended_well)
        gb_fuzz_fail("a job that did not end well was accepted");
    gb_json_write(&json, gb_tape_root(&report));
    check_readable("scan --format json", gb_buffer_bytes(&json));
}

static void check_data(const gb_listener *listener, const char *request)
{
    if (strstr(request, "--to json"))
        check_json_lines(gb_buffer_bytes(&listener->data));
    if (strstr(request, "--to arrow"))
        check_readable("scan --format arrow", gb_buffer_bytes(&listener->data));
}

static bool play(gb_listener *listener, gb_bytes said, size_t piece_size)
{
    for (size_t at = 0; at < said.size && !listener->stopped; at += piece_size)
        gb_listener_feed(listener, gb_bytes_slice(said, at, piece_size));
    return gb_listener_finish(listener);
}

void gb_liar_face(const gb_liar *liar, const char *line, const gb_fuzz_input *input,
                  void (*inspect)(const gb_listener *listener))
{
    GB_AUTO(gb_fuzz_request) request;
    GB_AUTO(gb_listener) whole;
    GB_AUTO(gb_listener) pieces;
    gb_bytes said = gb_buffer_bytes(&liar->said);
    if (input->thorough)
        fprintf(stderr, "as the answer to: %s\n", line);
    gb_fuzz_request_read(&request, line, (gb_bytes){0});
    request.task.limits.max_memory_bytes = GB_MIB;
    request.task.limits.max_output_bytes = 128 * GB_KIB;
    gb_listener_open(&whole, &request.task);
    gb_listener_open(&pieces, &request.task);
    bool accepted = play(&whole, said, said.size);

    gb_heap_refuse(input->hash % 24);
    bool accepted_again = play(&pieces, said, 1 + (input->hash >> 8) % 200);
    bool starved = gb_heap_refuse(0);
    if (accepted_again != accepted && (accepted_again || !starved))
        gb_fuzz_fail("the same frames gave two verdicts");
    if (accepted_again && (!gb_bytes_equal(gb_buffer_bytes(&whole.data), gb_buffer_bytes(&pieces.data)) ||
                           whole.outcome.finding_count != pieces.outcome.finding_count))
        gb_fuzz_fail("the same frames gave two outputs");
    check_report(&whole, accepted);
    if (accepted)
        check_data(&whole, line);
    if (accepted && inspect)
        inspect(&whole);
}
