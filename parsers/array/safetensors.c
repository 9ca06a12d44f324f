/* safetensors: the length of a JSON header, the header, then the tensors with no byte between them. */
#include <inttypes.h>
#include <stdlib.h>

#include "parsers/array/formats.h"
#include "parsers/array/read.h"
#include "parsers/array/safetensors_type.h"
#include "parsers/array/stored.h"
#include "parsers/document/model_config.h"
#include "parsers/text/json.h"
#include "worker/base/cursor.h"

/* As in the reference reader. */
#define MAX_HEADER_BYTES 100000000
#define METADATA_KEY "__metadata__"

typedef struct {
    gb_stored_array stored; /* first, so that a pointer to its array leads to the rest */
    const gb_safetensors_dtype *type;
    uint64_t size;
} tensor;

typedef struct {
    gb_parse *parse;
    gb_source *source;
    gb_tape header;
    uint64_t data_offset;
    gb_array **arrays; /* each that of a tensor, in the order of their bytes */
    size_t count;
} tensor_file;

static void tensor_file_clear(tensor_file *file)
{
    gb_tape_clear(&file->header);
}

static gb_match detect(const gb_sample *sample)
{
    gb_cursor cursor = gb_cursor_over(sample->head);
    uint64_t size;
    if (gb_cursor_le64(&cursor, &size) && size >= 2 && size <= MAX_HEADER_BYTES &&
        gb_cursor_accept(&cursor, GB_LITERAL("{")))
        return GB_MATCH_WEAK_MAGIC;
    return !sample->is_text && gb_name_has_suffix(sample->parse->name, ".safetensors") ? GB_MATCH_NAME
                                                                                       : GB_MATCH_NONE;
}

static bool fail(const tensor_file *file, gb_bytes name, const char *problem)
{
    return gb_fail(file->parse, GB_MALFORMED_SAFETENSORS, GB_AT(.object = name), "%s", problem);
}

static bool read_header(tensor_file *file)
{
    gb_source *source = file->source;
    uint64_t size = 0;
    if (!gb_source_fill(source, sizeof size))
        return false;
    gb_cursor cursor = gb_cursor_over(source->window);
    if (gb_cursor_le64(&cursor, &size) && size > MAX_HEADER_BYTES)
        return fail(file, GB_LITERAL(""), "the header claims more than 100 MB");
    file->data_offset = sizeof size + size;
    if (!gb_source_fill(source, file->data_offset))
        return false;
    if (source->window.size < file->data_offset)
        return gb_fail(file->parse, GB_MALFORMED_TRUNCATED, NULL, "in the header");
    gb_json_options options = {.duplicate_code = GB_AMBIGUOUS_ARRAY_NAME};
    if (!gb_json_read(file->parse, gb_bytes_slice(source->window, sizeof size, size), &options,
                      &file->header))
        return false;
    return gb_value_kind(gb_tape_root(&file->header)) == GB_MAP ||
           fail(file, GB_LITERAL(""), "the header is not an object");
}

static bool read_counts(gb_value list, uint64_t *ret_counts, size_t max_size)
{
    if (gb_value_kind(list) != GB_LIST || gb_value_size(list) > max_size)
        return false;
    GB_EACH_ITEM (item, list) {
        if (gb_value_kind(item) != GB_INT || gb_value_int(item) < 0)
            return false;
        *ret_counts++ = (uint64_t)gb_value_int(item);
    }
    return true;
}

static bool read_type(tensor_file *file, gb_value name, tensor *out)
{
    gb_array *array = &out->stored.array;
    if (gb_value_kind(name) != GB_TEXT)
        return fail(file, array->path, "it has no dtype");
    out->type = gb_safetensors_dtype_find(gb_value_bytes(name));
    if (!out->type)
        return gb_fail(file->parse, GB_UNSUPPORTED_ARRAY,
                       GB_AT(.object = array->path, .target = gb_value_bytes(name)), "the type is unknown");
    array->element =
        (gb_element){.kind = out->type->kind, .size = (out->type->bits + 7) / 8, .format = out->type->format};
    if (out->type->kind == GB_ELEMENT_STRUCT)
        array->element =
            gb_element_of_complex(&file->parse->region, gb_element_of_float(out->type->format, false));
    array->element.spelling = out->type->packed_name;
    return true;
}

static bool read_tensor(tensor_file *file, gb_bytes name, gb_value entry)
{
    tensor *out = gb_region_alloc(&file->parse->region, 1, sizeof *out);
    gb_array *array = &out->stored.array;
    gb_value lengths = gb_value_get(entry, "shape");
    gb_value offsets = gb_value_get(entry, "data_offsets");
    uint64_t *shape =
        gb_region_alloc(&file->parse->region, GB_MIN(gb_value_size(lengths), GB_MAX_RANK), sizeof *shape);
    uint64_t range[2] = {0};
    *array = (gb_array){
        .parse = file->parse,
        .path = name,
        .rank = (unsigned)gb_value_size(lengths),
        .shape = shape,
        .layout = "contiguous",
        .is_stored = true,
        .fetch = gb_stored_fetch,
    };
    if (!gb_charge_member(file->parse) || !read_type(file, gb_value_get(entry, "dtype"), out))
        return false;
    if (!read_counts(lengths, shape, GB_MAX_RANK))
        return fail(file, name, "its shape is not a list of up to 64 lengths");
    if (!read_counts(offsets, range, 2) || gb_value_size(offsets) != 2 || range[1] < range[0])
        return fail(file, name, "its data_offsets are not a start and an end");
    out->size = range[1] - range[0];
    out->stored.source = file->source;
    out->stored.offset = file->data_offset + range[0];
    uint64_t bits = gb_times(gb_array_span(array, 0), out->type->bits);
    if (bits % 8 != 0 || bits / 8 != out->size)
        return fail(file, name, "its shape and dtype do not fill its data_offsets");
    file->arrays[file->count++] = array;
    return true;
}

static bool check_metadata(const tensor_file *file, gb_value metadata)
{
    bool is_text = gb_value_kind(metadata) == GB_MAP;
    GB_EACH_ENTRY (key, item, metadata)
        is_text = is_text && gb_value_kind(item) == GB_TEXT;
    return is_text || gb_value_kind(metadata) == GB_NULL ||
           fail(file, GB_LITERAL(METADATA_KEY), "it is not a map of strings");
}

static bool read_entries(tensor_file *file)
{
    gb_value header = gb_tape_root(&file->header);
    file->arrays = gb_region_alloc(&file->parse->region, gb_value_size(header), sizeof(gb_array *));
    GB_EACH_ENTRY (key, entry, header) {
        if (gb_value_is(key, METADATA_KEY) ? !check_metadata(file, entry)
                                           : !read_tensor(file, gb_value_bytes(key), entry))
            return false;
    }
    return true;
}

/* Empty tensors may share a place, and then keep the order of the header. */
static int compare_places(const void *a, const void *b)
{
    const tensor *left = *(const tensor *const *)a;
    const tensor *right = *(const tensor *const *)b;
    if (left->stored.offset != right->stored.offset)
        return left->stored.offset < right->stored.offset ? -1 : 1;
    if (left->size != right->size)
        return left->size < right->size ? -1 : 1;
    return left->stored.array.path.data < right->stored.array.path.data ? -1 : 1;
}

/* No byte may be in two tensors, or in none: that is where a second format would hide. */
static bool check_places(tensor_file *file)
{
    uint64_t end = file->data_offset;
    qsort(file->arrays, file->count, sizeof(gb_array *), compare_places);
    for (size_t i = 0; i < file->count; i++) {
        const tensor *next = (const tensor *)file->arrays[i];
        if (next->stored.offset != end)
            return fail(file, file->arrays[i]->path,
                        next->stored.offset < end ? "it overlaps the tensor before it"
                                                  : "a gap comes before it");
        end += next->size;
    }
    if (!gb_source_seek(file->source, UINT64_MAX))
        return false;
    uint64_t size = file->source->position;
    return size == end || gb_fail(file->parse, size < end ? GB_MALFORMED_TRUNCATED : GB_MALFORMED_SAFETENSORS,
                                  GB_AT_OFFSET(GB_MIN(size, end)),
                                  "the tensors end at byte %" PRIu64 ", and the file at %" PRIu64, end, size);
}

static bool parse_safetensors(gb_parse *parse, gb_source *source)
{
    GB_AUTO(tensor_file) file = {.parse = parse, .source = source};
    gb_bytes whole;
    /* The columns of one table are read side by side, which a stream cannot do. */
    if (gb_arrays_wanted_as_table(parse) && !gb_parse_option(parse, "object") &&
        !gb_source_view(source, &whole))
        return false;
    if (!read_header(&file) || !read_entries(&file) || !check_places(&file))
        return false;
    gb_arrays_list(parse, file.arrays, file.count);
    gb_put_uint(&parse->result, "parameters", gb_arrays_count_values(file.arrays, file.count));
    gb_value metadata = gb_value_get(gb_tape_root(&file.header), METADATA_KEY);
    if (gb_value_kind(metadata) == GB_MAP) {
        gb_model_config_check_metadata(parse, metadata);
        gb_put_value(&parse->result, "metadata", metadata);
    }
    gb_tape_end(&parse->result);
    for (size_t i = 0; i < file.count; i++) {
        if (((tensor *)file.arrays[i])->type->packed_name)
            gb_array_offer_packed(file.arrays[i], &((tensor *)file.arrays[i])->size);
    }
    return gb_arrays_send(parse, source, file.arrays, file.count);
}

const gb_format gb_safetensors_format = {
    .name = "safetensors",
    .suffixes = ".safetensors",
    .gives = GB_GIVES_ARRAYS,
    .abilities = GB_CAN_READ,
    .detect = detect,
    .parse = parse_safetensors,
};
