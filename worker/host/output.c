#include "worker/host/output.h"

#include <stdarg.h>
#include <stdio.h>

#include "worker/host/arrow_ipc.h"
#include "worker/host/extraction.h"
#include "worker/host/jsonl.h"
#include "worker/host/npy.h"

#define CHUNK_BYTES (256 * GB_KIB)

void gb_output_clear(gb_output *output)
{
    gb_buffer_clear(&output->text);
    gb_tape_clear(&output->schema_tape);
    gb_region_clear(&output->schema_region);
}

bool gb_output_refuse(gb_output *output, const char *detail, ...)
{
    char text[GB_MAX_DETAIL_BYTES];
    va_list arguments;
    va_start(arguments, detail);
    vsnprintf(text, sizeof text, detail, arguments);
    va_end(arguments);
    gb_outcome_stop(output->outcome, GB_WORKER_PROTOCOL, text);
    return false;
}

bool gb_output_stop(gb_output *output, const gb_code *code)
{
    gb_outcome_stop(output->outcome, code, NULL);
    return false;
}

bool gb_output_fail(gb_output *output, gb_status status)
{
    output->status = status;
    return false;
}

bool gb_output_holds(gb_output *output)
{
    return !output->holds || output->holds(output->context);
}

static bool charge(gb_output *output, uint64_t *spent, uint64_t more)
{
    if (more > output->task->limits.max_output_bytes - *spent)
        return gb_output_stop(output, GB_LIMIT_OUTPUT);
    *spent += more;
    return true;
}

static bool emit(gb_output *output, gb_chunk_kind kind, gb_buffer *chunk)
{
    if (chunk->failed)
        return gb_output_fail(output, gb_no_memory());
    bool taken =
        output->muted || chunk->size == 0 ||
        (charge(output, &output->emitted, chunk->size) && output->emit(output->context, kind, chunk));
    chunk->size = 0;
    return taken;
}

bool gb_output_spill(gb_output *output)
{
    return (output->text.size < CHUNK_BYTES && !output->text.failed) ||
           emit(output, GB_CHUNK_PLAIN, &output->text);
}

/* Whether `to` names this form. */
static bool is_asked(const gb_output *output, const char *form)
{
    const char *to = gb_task_option(output->task, "to");
    return output->task->action == GB_TASK_READ && to && strcmp(to, form) == 0;
}

static bool may_open(const gb_output *output, gb_frame_kind kind)
{
    gb_task_action action = output->task->action;
    if (action != GB_TASK_READ)
        return (action == GB_TASK_EXTRACT && kind == GB_FRAME_ENTRY) ||
               (action == GB_TASK_RENDER && kind == GB_FRAME_BYTES);
    if (!gb_task_option(output->task, "to"))
        return kind != GB_FRAME_ENTRY && kind != GB_FRAME_BATCH;
    if (is_asked(output, "json") || is_asked(output, "jsonl"))
        return kind == GB_FRAME_DOCUMENT || kind == GB_FRAME_SCHEMA;
    if (is_asked(output, "arrow"))
        return kind == GB_FRAME_SCHEMA;
    return kind == (is_asked(output, "npy") ? GB_FRAME_ARRAY : GB_FRAME_BYTES);
}

bool gb_output_expects(const gb_output *output, gb_frame_kind kind)
{
    switch (output->opened_by) {
    case GB_FRAME_DOCUMENT:
        return kind == GB_FRAME_DOCUMENT;
    case GB_FRAME_SCHEMA:
        return kind == GB_FRAME_BATCH;
    case GB_FRAME_ENTRY:
        return kind == GB_FRAME_ENTRY || kind == GB_FRAME_BYTES;
    case GB_FRAME_ARRAY:
    case GB_FRAME_BYTES:
        return kind == GB_FRAME_BYTES;
    default:
        return may_open(output, kind);
    }
}

static bool take_schema(gb_output *output, gb_value schema)
{
    gb_tape_value(&output->schema_tape, schema);
    if (output->schema_tape.buffer.failed)
        return gb_output_fail(output, gb_no_memory());
    output->schema = gb_schema_read(gb_tape_root(&output->schema_tape), &output->schema_region);
    if (!output->schema)
        return gb_output_refuse(output, "the schema breaks a rule");
    if (!is_asked(output, "arrow"))
        return true;
    gb_arrow_write_schema(&output->text, output->schema);
    return emit(output, GB_CHUNK_ARROW_SCHEMA, &output->text);
}

/* Nulls and empty structs take no bytes, yet whoever reads the batch pays for each. */
static uint64_t count_values(const gb_field *field, const gb_column *column)
{
    uint64_t count = column->length;
    for (size_t i = 0; i < field->child_count; i++)
        count += count_values(&field->children[i], &column->children[i]);
    return count;
}

static bool take_batch(gb_output *output, gb_buffer *frame)
{
    GB_AUTO(gb_region) region = {0};
    gb_column_fault fault;
    const gb_column *batch = gb_batch_read(gb_buffer_bytes(frame), output->schema, &region);
    if (!batch || batch->validity)
        return gb_output_refuse(output, "a batch does not fit its schema");
    if (!gb_column_check(output->schema, batch, &fault))
        return gb_output_refuse(output, "in a batch, %s", fault.problem);
    uint64_t values = count_values(output->schema, batch);
    if (values > frame->size && !charge(output, &output->received, values - frame->size))
        return false;
    if (output->muted)
        return true;
    if (!is_asked(output, "arrow"))
        return gb_jsonl_write_rows(output, batch);
    gb_arrow_write_batch(&output->text, output->schema, batch, frame);
    return emit(output, GB_CHUNK_ARROW_HEADER, &output->text) && emit(output, GB_CHUNK_ARROW_BODY, frame);
}

static bool take_array(gb_output *output, gb_value header)
{
    if (!gb_npy_write_header(&output->text, header, &output->array_bytes_left))
        return gb_output_refuse(output, "the array's header breaks a rule");
    if (output->array_bytes_left > output->task->limits.max_output_bytes)
        return gb_output_stop(output, GB_LIMIT_OUTPUT);
    return emit(output, GB_CHUNK_PLAIN, &output->text);
}

static bool take_bytes(gb_output *output, gb_buffer *frame)
{
    if (output->opened_by == GB_FRAME_ENTRY)
        return output->muted || gb_extraction_write(output, gb_buffer_bytes(frame));
    if (output->opened_by == GB_FRAME_ARRAY) {
        if (frame->size > output->array_bytes_left)
            return gb_output_refuse(output, "the array has more values than its shape");
        output->array_bytes_left -= frame->size;
    }
    return emit(output, GB_CHUNK_PLAIN, frame);
}

bool gb_output_take(gb_output *output, gb_frame_kind kind, gb_buffer *frame, gb_value value)
{
    if (!charge(output, &output->received, frame->size))
        return false;
    if (!output->opened_by)
        output->opened_by = kind;
    switch (kind) {
    case GB_FRAME_DOCUMENT:
        return output->muted || gb_jsonl_write_document(output, value);
    case GB_FRAME_SCHEMA:
        return take_schema(output, value);
    case GB_FRAME_BATCH:
        return take_batch(output, frame);
    case GB_FRAME_ARRAY:
        return take_array(output, value);
    case GB_FRAME_ENTRY:
        return output->muted || gb_extraction_add(output, value);
    default:
        return take_bytes(output, frame);
    }
}

bool gb_output_finish(gb_output *output)
{
    bool needs_header = is_asked(output, "arrow") || is_asked(output, "npy");
    if (output->array_bytes_left > 0 || (needs_header && !output->opened_by))
        return gb_output_refuse(output, "the data is not whole");
    if (output->task->action == GB_TASK_EXTRACT)
        return gb_extraction_finish(output);
    if (!is_asked(output, "arrow"))
        return emit(output, GB_CHUNK_PLAIN, &output->text);
    gb_arrow_write_end(&output->text);
    return emit(output, GB_CHUNK_ARROW_END, &output->text);
}
