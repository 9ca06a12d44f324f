#include "fuzz/listener.h"

#include <stdlib.h>

#include "fuzz/fence.h"
#include "fuzz/target.h"
#include "worker/wire/families/upload.h"
#include "worker/wire/policy_rule.h"

static bool collect(void *context, gb_chunk_kind kind, gb_buffer *chunk)
{
    (void)kind;
    gb_listener *listener = context;
    gb_buffer_add_bytes(&listener->data, gb_buffer_bytes(chunk));
    return !listener->data.failed;
}

/* NULL for a public format. */
static const gb_rule *internal_rule(const char *format)
{
    if (strcmp(format, GB_STEP_SHARD) == 0 || strcmp(format, GB_STEP_INSPECT) == 0)
        return &gb_file_step_rule;
    return strcmp(format, "policy") == 0 ? &gb_policy_rule : NULL;
}

void gb_listener_open(gb_listener *listener, const gb_task *task)
{
    const char *scratch = getenv("TMPDIR");
    *listener = (gb_listener){.staging = GB_NO_STAGING};
    if (task->action == GB_TASK_EXTRACT &&
        gb_staging_open(&listener->staging, scratch ? scratch : "/tmp").code != GB_OK)
        gb_fuzz_fail("the harness has no scratch folder: %s", gb_last_error());
    listener->extraction = gb_extraction_into(listener->staging.tree);
    listener->exchange.result_rule = task->format ? internal_rule(task->format) : NULL;
    listener->exchange.output = (gb_output){
        .task = task,
        .outcome = &listener->outcome,
        .extraction = &listener->extraction,
        .context = listener,
        .emit = collect,
    };
}

void gb_listener_clear(gb_listener *listener)
{
    gb_exchange_clear(&listener->exchange);
    gb_outcome_clear(&listener->outcome);
    gb_extraction_clear(&listener->extraction);
    gb_staging_clear(&listener->staging);
    gb_buffer_clear(&listener->data);
}

void gb_listener_feed(gb_listener *listener, gb_bytes bytes)
{
    gb_fence_raise(true);
    listener->stopped = listener->stopped || !gb_exchange_feed(&listener->exchange, bytes);
    gb_fence_raise(false);
}

bool gb_listener_finish(gb_listener *listener)
{
    if (listener->stopped || !gb_exchange_has_ended(&listener->exchange) ||
        gb_outcome_fault(&listener->outcome) || listener->outcome.out_of_memory)
        return false;
    gb_fence_raise(true);
    listener->stopped = !gb_output_finish(&listener->exchange.output);
    gb_fence_raise(false);
    return !listener->stopped;
}
