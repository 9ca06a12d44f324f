/* GGUF: a header of metadata and tensors' places, then the tensors, each at a multiple of the alignment. */
#include <inttypes.h>

#include "parsers/array/stored.h"
#include "parsers/model/formats.h"
#include "parsers/model/gguf_metadata.h"
#include "parsers/model/stream.h"
#include "parsers/table/names.h"
#include "parsers/template/embedded.h"
#include "parsers/text/keys.h"

#define MAGIC GB_LITERAL("GGUF")
#define DEFAULT_ALIGNMENT 32

/* A quantised type keeps its values in blocks, and has a name of its own. */
typedef struct {
    const char *name;
    uint16_t block_values;
    uint16_t block_bytes;
    gb_element_kind kind;
    const gb_float_format *format;
} tensor_type;

#define FLOAT(format, size)                        \
    {                                              \
        NULL, 1, size, GB_ELEMENT_FLOAT, &(format) \
    }
#define INT(size)                     \
    {                                 \
        NULL, 1, size, GB_ELEMENT_INT \
    }
#define BLOCKS(name, values, bytes)            \
    {                                          \
        name, values, bytes, GB_ELEMENT_OPAQUE \
    }

static const tensor_type tensor_types[] = {
    [0] = FLOAT(gb_float32, 4),
    [1] = FLOAT(gb_float16, 2),
    [2] = BLOCKS("q4_0", 32, 18),
    [3] = BLOCKS("q4_1", 32, 20),
    [6] = BLOCKS("q5_0", 32, 22),
    [7] = BLOCKS("q5_1", 32, 24),
    [8] = BLOCKS("q8_0", 32, 34),
    [9] = BLOCKS("q8_1", 32, 40),
    [10] = BLOCKS("q2_k", 256, 84),
    [11] = BLOCKS("q3_k", 256, 110),
    [12] = BLOCKS("q4_k", 256, 144),
    [13] = BLOCKS("q5_k", 256, 176),
    [14] = BLOCKS("q6_k", 256, 210),
    [15] = BLOCKS("q8_k", 256, 292),
    [16] = BLOCKS("iq2_xxs", 256, 66),
    [17] = BLOCKS("iq2_xs", 256, 74),
    [18] = BLOCKS("iq3_xxs", 256, 98),
    [19] = BLOCKS("iq1_s", 256, 50),
    [20] = BLOCKS("iq4_nl", 32, 18),
    [21] = BLOCKS("iq3_s", 256, 110),
    [22] = BLOCKS("iq2_s", 256, 82),
    [23] = BLOCKS("iq4_xs", 256, 136),
    [24] = INT(1),
    [25] = INT(2),
    [26] = INT(4),
    [27] = INT(8),
    [28] = FLOAT(gb_float64, 8),
    [29] = BLOCKS("iq1_m", 256, 56),
    [30] = FLOAT(gb_bfloat16, 2),
    [34] = BLOCKS("tq1_0", 256, 54),
    [35] = BLOCKS("tq2_0", 256, 66),
    [39] = BLOCKS("mxfp4", 32, 17),
    [40] = BLOCKS("nvfp4", 64, 36),
    [41] = BLOCKS("q1_0", 128, 18),
};

typedef struct {
    gb_stored_array stored; /* first, so that a pointer to its array leads to the rest */
    uint64_t size;
} tensor;

typedef struct {
    gb_gguf_reader reader;
    gb_tape metadata;
    gb_tape tokenizer;
    gb_buffer arrays; /* pointers to gb_array, each that of a tensor */
    gb_name_index names;
} gguf;

static void gguf_clear(gguf *file)
{
    gb_tape_clear(&file->metadata);
    gb_tape_clear(&file->tokenizer);
    gb_buffer_clear(&file->arrays);
    gb_name_index_clear(&file->names);
}

static gb_match detect(const gb_sample *sample)
{
    return !sample->is_text && gb_bytes_starts(sample->head, MAGIC) ? GB_MATCH_MAGIC : GB_MATCH_NONE;
}

static bool fail(const gguf *file, gb_bytes name, const char *problem)
{
    return gb_fail(file->reader.parse, GB_MALFORMED_GGUF, GB_AT(.object = name), "%s", problem);
}

static bool read_version(gguf *file)
{
    gb_bytes magic;
    uint64_t version;
    if (!gb_stream_take(file->reader.parse, file->reader.source, MAGIC.size, &magic))
        return false;
    if (!gb_bytes_equal(magic, MAGIC))
        return fail(file, GB_LITERAL(""), "it has no GGUF signature");
    if (!gb_gguf_number(&file->reader, sizeof(uint32_t), &version))
        return false;
    file->reader.is_big_endian = (version & UINT16_MAX) == 0;
    version = file->reader.is_big_endian ? __builtin_bswap32((uint32_t)version) : version;
    return version == 2 || version == 3 ||
           gb_fail(file->reader.parse, GB_UNSUPPORTED_FORMAT, NULL, "GGUF version %" PRIu64, version);
}

/* The file has the innermost axis first. */
static bool read_shape(gguf *file, gb_array *array)
{
    uint64_t rank;
    if (!gb_gguf_number(&file->reader, sizeof(uint32_t), &rank))
        return false;
    if (rank > GB_MAX_RANK)
        return fail(file, array->path, "it has too many axes");
    uint64_t *shape = gb_region_alloc(&array->parse->region, rank + 1, sizeof *shape);
    array->rank = (unsigned)rank;
    array->shape = shape;
    while (rank-- > 0) {
        if (!gb_gguf_number(&file->reader, sizeof *shape, &shape[rank]))
            return false;
        if (shape[rank] > INT64_MAX)
            return fail(file, array->path, "the length of an axis is negative");
    }
    return true;
}

static bool set_type(gguf *file, tensor *out, uint64_t number)
{
    gb_array *array = &out->stored.array;
    const tensor_type *type = number < GB_COUNT(tensor_types) ? &tensor_types[number] : NULL;
    if (!type || type->block_values == 0) {
        array->element = (gb_element){.kind = GB_ELEMENT_OPAQUE, .size = 1, .spelling = "unknown"};
        array->refusal = GB_UNSUPPORTED_ARRAY;
        array->reason = "its type is newer than glovebox";
        array->parse->session->incomplete = true;
        gb_add_finding(array->parse, GB_NOTE_UNREADABLE_ARRAY, GB_AT(.object = array->path), "type %" PRIu64,
                       number);
        return true;
    }
    array->element = (gb_element){
        .kind = type->kind,
        .size = type->name ? 1 : type->block_bytes,
        .spelling = type->name,
        .big_endian = file->reader.is_big_endian && !type->name && type->block_bytes > 1,
        .format = type->format,
    };
    uint64_t count = gb_array_span(array, 0);
    if (count == UINT64_MAX ||
        (array->rank > 0 ? array->shape[array->rank - 1] : 1) % type->block_values != 0)
        return fail(file, array->path, "its shape is not a whole number of blocks");
    out->size = gb_times(count / type->block_values, type->block_bytes);
    return true;
}

static bool read_tensor(gguf *file)
{
    gb_parse *parse = file->reader.parse;
    tensor *out = gb_region_alloc(&parse->region, 1, sizeof *out);
    gb_array *array = &out->stored.array;
    gb_bytes name;
    uint64_t type;
    if (!gb_charge_member(parse) || !gb_gguf_string(&file->reader, &name))
        return false;
    *array = (gb_array){
        .parse = parse,
        .path = gb_bytes_of(gb_table_name(&parse->region, name)),
        .layout = "contiguous",
        .is_stored = true,
        .fetch = gb_stored_fetch,
    };
    out->stored.source = file->reader.source;
    gb_buffer_add(&file->arrays, &array, sizeof(gb_array *));
    if (!gb_name_index_add(&file->names, array->path, 0))
        gb_add_finding(parse, GB_AMBIGUOUS_ARRAY_NAME, GB_AT(.object = array->path),
                       "two tensors have this name");
    return read_shape(file, array) && gb_gguf_number(&file->reader, sizeof(uint32_t), &type) &&
           gb_gguf_number(&file->reader, sizeof(uint64_t), &out->stored.offset) && set_type(file, out, type);
}

/* ggml's own reader takes the tensors to lie in the order of the header. */
static bool place_tensors(gguf *file, gb_array **arrays, size_t count)
{
    gb_source *source = file->reader.source;
    gb_value given = gb_value_get(gb_tape_root(&file->metadata), "general.alignment");
    uint64_t alignment = gb_value_present(given) ? gb_value_uint(given) : DEFAULT_ALIGNMENT;
    if (alignment == 0 || alignment > UINT32_MAX || (alignment & (alignment - 1)) != 0)
        return fail(file, GB_LITERAL("general.alignment"), "it is not a power of two");
    uint64_t start = (source->position + alignment - 1) / alignment * alignment;
    uint64_t end = 0;
    for (size_t i = 0; i < count; i++) {
        tensor *next = (tensor *)arrays[i];
        if (next->stored.offset % alignment != 0 || next->stored.offset < end)
            return fail(file, arrays[i]->path,
                        next->stored.offset < end ? "it begins before the end of the tensor before it"
                                                  : "it is not aligned");
        end = gb_plus(next->stored.offset, next->size);
        next->stored.offset = gb_plus(start, next->stored.offset);
    }
    return count == 0 || gb_stream_skip(file->reader.parse, source, gb_plus(start - source->position, end));
}

static bool wants_document(const gb_parse *parse)
{
    const char *to = gb_parse_option(parse, "to");
    return parse->action == GB_TASK_READ && to && strcmp(to, "json") == 0;
}

/* The templates are checked before a repeated key can hide one. */
static bool read_metadata(gguf *file, uint64_t count)
{
    gb_parse *parse = file->reader.parse;
    bool renders = parse->action == GB_TASK_RENDER;
    GB_AUTO(gb_buffer) repeated = {0};
    gb_tape_mark start = gb_tape_here(&file->metadata);
    if (!gb_gguf_metadata(&file->reader, count, renders || wants_document(parse), &file->metadata))
        return false;
    gb_gguf_tokenizer(gb_tape_root(&file->metadata), &file->tokenizer);
    if (!renders && !gb_template_check_document(parse, gb_tape_root(&file->tokenizer)))
        return false;
    if (gb_map_drop_repeats(&file->metadata, start, &repeated, NULL))
        gb_add_finding(parse, GB_AMBIGUOUS_MODEL, GB_AT(.target = gb_buffer_bytes(&repeated)),
                       "a key is repeated");
    return true;
}

static bool render(const gguf *file)
{
    gb_value tokenizer = gb_tape_root(&file->tokenizer);
    if (gb_value_size(gb_value_get(tokenizer, "chat_template")) == 0)
        return gb_fail(file->reader.parse, GB_UNSUPPORTED_REQUEST, NULL,
                       "the file has no tokenizer.chat_template");
    return gb_template_render_document(file->reader.parse, tokenizer);
}

static bool answer(gguf *file, gb_array **arrays, size_t count)
{
    gb_parse *parse = file->reader.parse;
    gb_arrays_list(parse, arrays, count);
    gb_put_uint(&parse->result, "parameters", gb_arrays_count_values(arrays, count));
    bool sends_metadata = wants_document(parse);
    if (sends_metadata)
        gb_send_value(parse->session, GB_FRAME_DOCUMENT, gb_tape_root(&file->metadata));
    else
        gb_put_value(&parse->result, "metadata", gb_tape_root(&file->metadata));
    gb_tape_end(&parse->result);
    for (size_t i = 0; i < count; i++) {
        if (arrays[i]->element.spelling && !arrays[i]->refusal)
            gb_array_offer_packed(arrays[i], &((tensor *)arrays[i])->size);
    }
    return sends_metadata || gb_arrays_send(parse, file->reader.source, arrays, count);
}

static bool parse_gguf(gb_parse *parse, gb_source *source)
{
    GB_AUTO(gguf) file = {.reader = {parse, source}};
    uint64_t tensor_count;
    uint64_t entry_count;
    gb_bytes whole;
    /* The columns of one table are read side by side, which a stream cannot do. */
    if (gb_arrays_wanted_as_table(parse) && !gb_source_view(source, &whole))
        return false;
    if (!read_version(&file) || !gb_gguf_number(&file.reader, sizeof tensor_count, &tensor_count) ||
        !gb_gguf_number(&file.reader, sizeof entry_count, &entry_count) || !read_metadata(&file, entry_count))
        return false;
    for (uint64_t i = 0; i < tensor_count; i++) {
        if (!read_tensor(&file))
            return false;
    }
    gb_array **arrays = (gb_array **)file.arrays.data;
    return place_tensors(&file, arrays, tensor_count) &&
           (parse->action == GB_TASK_RENDER ? render(&file) : answer(&file, arrays, tensor_count));
}

const gb_format gb_gguf_format = {
    .name = "gguf",
    .suffixes = ".gguf",
    .gives = GB_GIVES_ARRAYS,
    .abilities = GB_CAN_READ | GB_CAN_RENDER,
    .detect = detect,
    .parse = parse_gguf,
};
