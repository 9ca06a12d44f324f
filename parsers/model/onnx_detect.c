#include "parsers/model/onnx_detect.h"

#include "parsers/array/stored.h"
#include "parsers/model/onnx_messages.h"

#define FIELD_HEAD_BYTES 20
#define HIGHEST_VERSION 64
#define DEEPEST 128 /* Protocol Buffers stop at 100 */
#define LOCATION GB_LITERAL("location")

enum {
    IR_VERSION = 1,
    OPSET_IMPORT = 8
};

typedef struct {
    gb_source *source;
    uint64_t size; /* that no field may pass */
    bool is_broken;
    bool is_cut;
    bool starts_with_version; /* as every writer has it */
    bool has_version;
    bool has_opset;
    bool has_content;  /* a graph with a node or a tensor */
    bool has_location; /* a tensor names a file, which a loader opens even if the model has no version */
    unsigned depth;
} survey;

static bool survey_message(survey *seen, uint64_t end, gb_onnx_kind kind);

static void note_version(survey *seen, gb_proto_field field, uint64_t start)
{
    bool is_version =
        field.number == IR_VERSION && field.type == GB_WIRE_VARINT && field.value < HIGHEST_VERSION;
    seen->starts_with_version |= is_version && start == 0;
    seen->has_version |= is_version;
    seen->has_opset |= field.type == GB_WIRE_BYTES && field.number == OPSET_IMPORT;
}

/* A model that starts as it should is known without a look at its nodes. */
static bool survey_field(survey *seen, gb_proto_field field, uint64_t start, gb_onnx_kind outer)
{
    gb_onnx_kind inner = gb_onnx_kind_within(outer, field);
    if (outer == GB_ONNX_MODEL)
        note_version(seen, field, start);
    seen->has_content |= outer == GB_ONNX_GRAPH && inner != GB_ONNX_NOTHING;
    seen->has_location |= outer == GB_ONNX_EXTERNAL_ENTRY && field.type == GB_WIRE_BYTES &&
                          gb_bytes_starts(seen->source->window, LOCATION);
    if (inner == GB_ONNX_NOTHING || (seen->starts_with_version && seen->has_content) ||
        seen->depth == DEEPEST)
        return true;
    seen->depth++;
    bool surveyed = survey_message(seen, seen->source->position + field.value, inner);
    seen->depth--;
    return surveyed;
}

/* It makes no finding, and returns false only if the source fails. */
static bool survey_message(survey *seen, uint64_t end, gb_onnx_kind kind)
{
    gb_source *source = seen->source;
    uint64_t groups = 0; /* readers pass over what these hold */
    while (source->position < end && !seen->is_broken && !seen->is_cut) {
        uint64_t start = source->position;
        if (!gb_source_fill(source, FIELD_HEAD_BYTES + LOCATION.size))
            return false;
        gb_cursor cursor = gb_cursor_over(source->window);
        gb_proto_field field;
        if (!gb_proto_field_read(&cursor, &field)) {
            seen->is_cut = cursor.left == 0 && (source->window.size > 0 || kind != GB_ONNX_MODEL);
            seen->is_broken = cursor.left > 0;
            return true;
        }
        gb_source_consume(source, source->window.size - cursor.left);
        uint64_t field_end = gb_plus(source->position, field.type == GB_WIRE_BYTES ? field.value : 0);
        seen->is_broken = field_end > GB_MIN(end, seen->size);
        seen->is_broken |= field.type == GB_WIRE_GROUP_END && groups == 0;
        if (seen->is_broken)
            return true;
        groups = groups + (field.type == GB_WIRE_GROUP) - (field.type == GB_WIRE_GROUP_END);
        if ((groups == 0 && !survey_field(seen, field, start, kind)) || !gb_source_seek(source, field_end))
            return false;
        seen->is_cut |= !seen->is_broken && source->position < field_end;
    }
    return true;
}

static bool is_model(const survey *seen)
{
    bool has_versions = seen->starts_with_version || (seen->has_version && seen->has_opset);
    return !seen->is_broken && !seen->is_cut && (seen->has_location || (seen->has_content && has_versions));
}

/* No reader takes a message of 2 GiB. */
gb_match gb_onnx_detect(const gb_sample *sample)
{
    gb_source head = gb_source_of_bytes(NULL, sample->head);
    survey seen = {&head, GB_MIN(sample->is_whole ? sample->head.size : sample->size, INT32_MAX)};
    survey_message(&seen, UINT64_MAX, GB_ONNX_MODEL);
    bool may_go_on = !sample->is_whole && !seen.is_broken;
    if (is_model(&seen) || (may_go_on && seen.starts_with_version && seen.has_content))
        return GB_MATCH_WEAK_MAGIC;
    if (gb_name_has_suffix(sample->parse->name, GB_ONNX_SUFFIXES) &&
        (seen.has_content || may_go_on || !sample->is_text))
        return GB_MATCH_NAME;
    return may_go_on ? GB_MATCH_UNDECIDED : GB_MATCH_NONE;
}

bool gb_onnx_probe(gb_source *source, gb_match *ret_match)
{
    survey seen = {source, INT32_MAX};
    bool surveyed = survey_message(&seen, UINT64_MAX, GB_ONNX_MODEL);
    *ret_match = is_model(&seen) ? GB_MATCH_WEAK_MAGIC : GB_MATCH_NONE;
    return surveyed;
}
