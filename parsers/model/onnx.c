/* ONNX: one message of Protocol Buffers, which onnx.proto describes. The walk enters every field that can
 * lead to a node or a tensor. */
#include <stdlib.h>

#include "parsers/model/formats.h"
#include "parsers/model/onnx_detect.h"
#include "parsers/model/onnx_messages.h"
#include "parsers/model/onnx_tensor.h"
#include "parsers/model/program.h"

#define ORT_SIGNATURE GB_LITERAL("ORTM")
#define ORT_SIGNATURE_AT 4

enum {
    OP_TYPE = 4,
    NODE_DOMAIN = 7
};

typedef struct {
    gb_parse *parse;
    bool has_graph;
    gb_buffer arrays; /* pointers to gb_array: the initializers of the top graph */
    gb_name_index array_names;
    gb_buffer operators; /* of C strings */
    gb_name_index operator_names;
    gb_name_index noted; /* operators with their domains */
    gb_name_index locations;
} onnx;

static void onnx_clear(onnx *model)
{
    gb_array **arrays = (gb_array **)model->arrays.data;
    for (size_t i = 0; i < model->arrays.size / sizeof(gb_array *); i++)
        arrays[i]->release(arrays[i]);
    gb_buffer_clear(&model->arrays);
    gb_buffer_clear(&model->operators);
    gb_name_index_clear(&model->array_names);
    gb_name_index_clear(&model->operator_names);
    gb_name_index_clear(&model->noted);
    gb_name_index_clear(&model->locations);
}

static const char *keep_if_new(onnx *model, gb_name_index *index, gb_bytes name)
{
    if (gb_name_index_find(index, name) != GB_NO_POSITION)
        return NULL;
    const char *kept = gb_table_name(&model->parse->region, name);
    return gb_name_index_add(index, gb_bytes_of(kept), 0) ? kept : NULL;
}

/* These hand an accelerator a compiled graph, or the path of one. It may hold machine code and more paths. */
static bool runs_compiled_graph(gb_bytes type)
{
    return gb_bytes_is(type, "EPContext") || gb_bytes_is(type, "Snpe");
}

static void add_operator(onnx *model, gb_bytes type, gb_buffer *domain)
{
    static const char *const standard[] = {
        "", "ai.onnx", "ai.onnx.ml", "ai.onnx.training", "ai.onnx.preview", "ai.onnx.preview.training", NULL};
    const char *kept = keep_if_new(model, &model->operator_names, type);
    if (kept)
        gb_buffer_add(&model->operators, &kept, sizeof kept);
    if (kept && runs_compiled_graph(type))
        gb_program_note(model->parse);
    if (gb_word_index(standard, gb_buffer_bytes(domain)) >= 0)
        return;
    gb_buffer_add_byte(domain, '.');
    gb_buffer_add_bytes(domain, type);
    if (keep_if_new(model, &model->noted, gb_buffer_bytes(domain)))
        gb_add_finding(model->parse, GB_NOTE_ONNX_OPERATOR, GB_AT(.target = gb_buffer_bytes(domain)), NULL);
}

static bool read_tensor(onnx *model, gb_message *message, bool is_listed)
{
    gb_onnx_tensor *tensor = NULL;
    if (!gb_onnx_tensor_read(message, &model->locations, is_listed ? &tensor : NULL))
        return false;
    if (!tensor)
        return true;
    gb_array *array = &tensor->stored.array;
    gb_buffer_add(&model->arrays, &array, sizeof(gb_array *));
    if (!gb_name_index_add(&model->array_names, array->path, 0))
        gb_add_finding(model->parse, GB_AMBIGUOUS_ARRAY_NAME, GB_AT(.object = array->path),
                       "two initializers have this name");
    return true;
}

static bool walk(onnx *model, gb_message message, gb_onnx_kind outer, size_t depth)
{
    GB_AUTO(gb_buffer) type = {0};
    GB_AUTO(gb_buffer) domain = {0};
    if (!gb_check_depth(model->parse, depth, GB_AT_OFFSET(message.source->position)))
        return false;
    while (gb_message_next(&message)) {
        uint32_t number = message.field.number;
        if (message.field.type != GB_WIRE_BYTES)
            continue;
        gb_onnx_kind inner = gb_onnx_kind_within(outer, message.field);
        gb_message content = gb_message_enter(&message);
        model->has_graph |= outer == GB_ONNX_MODEL && inner == GB_ONNX_GRAPH;
        bool is_read = true;
        if (inner == GB_ONNX_TENSOR)
            is_read = read_tensor(model, &content, outer == GB_ONNX_GRAPH && depth == 1);
        else if (inner != GB_ONNX_NOTHING)
            is_read = walk(model, content, inner, depth + 1);
        else if (outer == GB_ONNX_NODE && (number == OP_TYPE || number == NODE_DOMAIN))
            is_read = gb_message_text(&message, number == OP_TYPE ? &type : &domain);
        if (!is_read)
            return false;
    }
    if (outer == GB_ONNX_NODE)
        add_operator(model, gb_buffer_bytes(&type), &domain);
    return !message.failed;
}

static int compare_strings(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static void put_operators(const onnx *model, gb_tape *out)
{
    const char **names = (const char **)model->operators.data;
    size_t count = model->operators.size / sizeof *names;
    if (count > 0)
        qsort(names, count, sizeof *names, compare_strings);
    gb_put_list(out, "operators");
    for (size_t i = 0; i < count; i++)
        gb_tape_string(out, names[i]);
    gb_tape_end(out);
}

/* ONNX Runtime has a form of its own, which can lie in a field that ONNX passes over. */
static bool check_runtime_form(gb_parse *parse, gb_source *source)
{
    if (!gb_source_fill(source, ORT_SIGNATURE_AT + ORT_SIGNATURE.size))
        return false;
    if (gb_bytes_starts(gb_bytes_slice(source->window, ORT_SIGNATURE_AT, SIZE_MAX), ORT_SIGNATURE)) {
        gb_add_finding(parse, GB_NOTE_SECOND_READING, NULL,
                       "ONNX Runtime takes it for a model in its own form");
        parse->session->incomplete = true;
    }
    return true;
}

static bool parse_onnx(gb_parse *parse, gb_source *source)
{
    GB_AUTO(onnx) model = {parse};
    gb_bytes whole;
    /* The columns of one table are read side by side, which a stream cannot do. */
    if (gb_arrays_wanted_as_table(parse) && !gb_source_view(source, &whole))
        return false;
    if (!check_runtime_form(parse, source))
        return false;
    if (!walk(&model, (gb_message){.parse = parse, .source = source, .end = UINT64_MAX}, GB_ONNX_MODEL, 0))
        return false;
    if (!model.has_graph)
        return gb_fail(parse, GB_MALFORMED_ONNX, NULL, "it has no graph");
    gb_array **arrays = (gb_array **)model.arrays.data;
    size_t count = model.arrays.size / sizeof(gb_array *);
    gb_arrays_list(parse, arrays, count);
    gb_put_uint(&parse->result, "parameters", gb_arrays_count_values(arrays, count));
    put_operators(&model, &parse->result);
    gb_tape_end(&parse->result);
    for (size_t i = 0; i < count; i++) {
        if (arrays[i]->element.spelling && !arrays[i]->refusal)
            gb_array_offer_packed(arrays[i], &((gb_onnx_tensor *)arrays[i])->size);
    }
    return gb_arrays_send(parse, source, arrays, count);
}

const gb_format gb_onnx_format = {
    .name = "onnx",
    .suffixes = GB_ONNX_SUFFIXES,
    .gives = GB_GIVES_ARRAYS,
    .abilities = GB_CAN_READ,
    .detect = gb_onnx_detect,
    .probe = gb_onnx_probe,
    .parse = parse_onnx,
};
