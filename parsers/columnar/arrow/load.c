/* Finds the nodes and buffers of a batch, which lie in the order of a walk over the schema. */
#include "parsers/columnar/arrow/array.h"
#include "parsers/columnar/path_fields.h"
#include "parsers/core/ranges.h"

#include "parsers/core/format.h"
#include "parsers/core/memory.h"
#include "worker/base/cursor.h"

enum {
    BATCH_LENGTH,
    BATCH_NODES,
    BATCH_BUFFERS,
    BATCH_COMPRESSION,
    BATCH_VIEWED_COUNTS,
};

enum {
    COMPRESSION_CODEC,
    COMPRESSION_METHOD,
};

/* A node is a length and a null count, and a buffer an offset and a size. */
#define PAIR_BYTES 16
#define NOT_COMPRESSED UINT64_MAX

typedef struct {
    gb_arrow_reader *reader;
    const gb_arrow_load_request *request;
    gb_arrow_storage *storage;
    gb_cursor nodes;
    gb_cursor buffers;
    gb_cursor viewed_counts;
    gb_block_codec codec;
    bool wanted;
    bool has_paths;
    uint64_t bytes_used;
} batch_loader;

void gb_arrow_storage_clear(gb_arrow_storage *storage)
{
    void **blocks = (void **)(void *)storage->blocks.data;
    for (size_t i = 0; i < storage->blocks.size / sizeof *blocks; i++)
        free(blocks[i]);
    gb_buffer_clear(&storage->blocks);
    gb_region_clear(&storage->region);
}

static uint8_t *new_block(gb_arrow_storage *storage, size_t size)
{
    void *block = gb_resize(NULL, size, 1);
    gb_buffer_add(&storage->blocks, (const void *)&block, sizeof block);
    return block;
}

bool gb_arrow_refuse(gb_arrow_reader *reader, const gb_arrow_field *field, const char *problem)
{
    gb_where where = {.offset = reader->offset, .has_offset = true};
    if (field && field->type.name)
        where.object = gb_bytes_of(field->type.name);
    return gb_fail(reader->parse, GB_MALFORMED_ARROW, &where, "%s", problem);
}

void gb_arrow_doubt(gb_arrow_reader *reader, const char *reason)
{
    gb_add_finding(reader->parse, GB_NOTE_SECOND_READING, GB_AT_OFFSET(reader->offset), "%s", reason);
    reader->parse->session->incomplete = true;
}

/* Gives no copy for a buffer that was left as it is. */
static bool decompress(batch_loader *loader, const gb_arrow_field *field, gb_bytes *bytes, uint8_t **ret_copy)
{
    gb_arrow_reader *reader = loader->reader;
    gb_cursor cursor = gb_cursor_over(*bytes);
    uint64_t size;
    if (!gb_cursor_le64(&cursor, &size))
        return gb_arrow_refuse(reader, field, "a compressed buffer has no size");
    *bytes = gb_cursor_rest(&cursor);
    if (size == NOT_COMPRESSED)
        return true;
    if (!gb_block_size_possible(loader->codec, *bytes, size))
        return gb_arrow_refuse(reader, field, "a compressed buffer is too short for its declared size");
    if (!gb_meter_unpack(&reader->meter, size))
        return false;
    *ret_copy = new_block(loader->storage, size);
    if (!gb_block_decode(&reader->decoder, loader->codec, *bytes, *ret_copy, size))
        return gb_arrow_refuse(reader, field, "a buffer does not decompress to its declared size");
    if (loader->has_paths && gb_block_may_differ(loader->codec, *bytes, size))
        gb_arrow_doubt(reader, "readers may decompress a buffer to other bytes");
    *bytes = gb_bytes_at(*ret_copy, size);
    return true;
}

static bool next_buffer(batch_loader *loader, const gb_arrow_field *field, bool has_numbers,
                        gb_bytes *ret_bytes)
{
    gb_bytes body = loader->request->message->body;
    uint64_t offset;
    uint64_t size;
    gb_cursor part;
    *ret_bytes = GB_LITERAL("");
    if (!gb_cursor_le64(&loader->buffers, &offset) || !gb_cursor_le64(&loader->buffers, &size))
        return gb_arrow_refuse(loader->reader, field, "a batch has too few buffers");
    if (size == 0)
        return true;
    if (!gb_cursor_within(body, offset, size, &part))
        return gb_arrow_refuse(loader->reader, field, "a buffer lies outside the body of its message");
    if (!loader->wanted)
        return true;
    /* Buffers may overlap. What is used more than once counts as expansion, since it is checked each time. */
    loader->bytes_used += size;
    if (loader->bytes_used > body.size && !gb_meter_unpack(&loader->reader->meter, size))
        return false;
    uint8_t *copy = NULL;
    *ret_bytes = gb_cursor_rest(&part);
    gb_fetch_ahead(loader->reader->parse, *ret_bytes);
    if (loader->codec != GB_BLOCK_PLAIN && !decompress(loader, field, ret_bytes, &copy))
        return false;
    bool swap = has_numbers && loader->reader->schema.big_endian;
    if (!copy && (swap || loader->request->copy)) {
        /* What was left uncompressed lies at the end of the buffer, after its size. */
        copy = new_block(loader->storage, ret_bytes->size);
        ret_bytes->data = memcpy(copy, part.at + size - ret_bytes->size, ret_bytes->size);
    }
    if (swap)
        gb_arrow_swap(field, copy, ret_bytes->size);
    return true;
}

static bool load_validity(batch_loader *loader, gb_arrow_array *array, uint64_t null_count)
{
    gb_bytes bits;
    if (!next_buffer(loader, array->field, false, &bits))
        return false;
    if (null_count == 0 || !loader->wanted)
        return true;
    if (bits.size < (array->length + 7) / 8)
        return gb_arrow_refuse(loader->reader, array->field, "a validity bitmap is too short");
    if (array->length - gb_count_bits(bits.data, 0, array->length) != null_count)
        return gb_arrow_refuse(loader->reader, array->field, "a null count does not match its bitmap");
    array->validity = bits.data;
    return true;
}

static bool load_viewed(batch_loader *loader, gb_arrow_array *array)
{
    uint64_t count;
    if (!gb_cursor_le64(&loader->viewed_counts, &count) || count > loader->buffers.left / PAIR_BYTES)
        return gb_arrow_refuse(loader->reader, array->field, "the number of a view's buffers is wrong");
    array->viewed = gb_region_alloc(&loader->storage->region, count, sizeof *array->viewed);
    array->viewed_count = count;
    for (size_t i = 0; i < count; i++) {
        if (!next_buffer(loader, array->field, false, &array->viewed[i]))
            return false;
    }
    return true;
}

static bool load_values(batch_loader *loader, gb_arrow_array *array)
{
    const gb_arrow_field *field = array->field;
    switch (field->layout) {
    case GB_ARROW_BITS:
    case GB_ARROW_SPARSE_UNION:
        return next_buffer(loader, field, false, &array->values);
    case GB_ARROW_FIXED:
        return next_buffer(loader, field, field->type.type != GB_TYPE_FIXED_BINARY, &array->values);
    case GB_ARROW_LIST:
    case GB_ARROW_INDICES:
        return next_buffer(loader, field, true, &array->values);
    case GB_ARROW_BYTES:
        return next_buffer(loader, field, true, &array->values) &&
               next_buffer(loader, field, false, &array->extra);
    case GB_ARROW_LIST_VIEWS:
        return next_buffer(loader, field, true, &array->values) &&
               next_buffer(loader, field, true, &array->extra);
    case GB_ARROW_DENSE_UNION:
        return next_buffer(loader, field, false, &array->values) &&
               next_buffer(loader, field, true, &array->extra);
    case GB_ARROW_VIEWS:
        return next_buffer(loader, field, true, &array->values) && load_viewed(loader, array);
    default:
        return true;
    }
}

static bool has_validity(const batch_loader *loader, gb_arrow_layout layout)
{
    if (layout == GB_ARROW_SPARSE_UNION || layout == GB_ARROW_DENSE_UNION)
        return loader->request->message->version < GB_ARROW_V5;
    return layout != GB_ARROW_NULLS && layout != GB_ARROW_RUNS;
}

static bool load_array(batch_loader *loader, const gb_arrow_field *field, gb_arrow_array *array)
{
    uint64_t length;
    uint64_t null_count;
    if (!gb_cursor_le64(&loader->nodes, &length) || !gb_cursor_le64(&loader->nodes, &null_count))
        return gb_arrow_refuse(loader->reader, field, "a batch has too few arrays");
    if (length > INT64_MAX)
        return gb_arrow_refuse(loader->reader, field, "an array has a negative length");
    *array = (gb_arrow_array){.field = field, .length = length};
    if ((has_validity(loader, field->layout) && !load_validity(loader, array, null_count)) ||
        !load_values(loader, array))
        return false;
    size_t child_count = field->layout == GB_ARROW_INDICES ? 0 : field->child_count;
    if (child_count > 0)
        array->children = gb_region_alloc(&loader->storage->region, child_count, sizeof *array->children);
    for (size_t i = 0; i < child_count; i++) {
        if (!load_array(loader, &field->children[i], &array->children[i]))
            return false;
    }
    const char *problem = loader->wanted ? gb_arrow_check(array) : NULL;
    return !problem || gb_arrow_refuse(loader->reader, field, problem);
}

/* Arrow 0.17 named the codec in a property of the message. Gives its number, or -1 if there is none. */
static int64_t codec_in_properties(gb_flat_vector properties)
{
    for (size_t i = 0; i < properties.count; i++) {
        gb_flat_table property = gb_flat_table_at(properties, i);
        gb_bytes name = gb_arrow_property_value(property);
        if (!gb_bytes_is(gb_arrow_property_key(property), "ARROW:experimental_compression"))
            continue;
        if (gb_name_has_suffix(name, "lz4 lz4_frame"))
            return 0;
        return gb_name_has_suffix(name, "zstd") ? 1 : INT8_MAX;
    }
    return -1;
}

static bool choose_codec(batch_loader *loader)
{
    const gb_arrow_message *message = loader->request->message;
    gb_flat_table compression = gb_flat_child(loader->request->batch, BATCH_COMPRESSION);
    int64_t codec = -1;
    if (compression.buffer)
        codec = (uint8_t)gb_flat_int(compression, COMPRESSION_CODEC, 1, 0);
    else if (message->version == GB_ARROW_V4)
        codec = codec_in_properties(message->properties);
    if (codec > 1 || gb_flat_int(compression, COMPRESSION_METHOD, 1, 0) != 0)
        return gb_fail(loader->reader->parse, GB_UNSUPPORTED_METHOD, GB_AT_OFFSET(message->offset),
                       "the body of an Arrow message is neither lz4 nor zstd");
    loader->codec = codec < 0 ? GB_BLOCK_PLAIN : codec == 0 ? GB_BLOCK_LZ4_FRAME : GB_BLOCK_ZSTD;
    return true;
}

bool gb_arrow_batch_rows(gb_arrow_reader *reader, gb_flat_table batch, size_t *ret_rows)
{
    int64_t rows = gb_flat_int(batch, BATCH_LENGTH, 8, 0);
    *ret_rows = (size_t)rows;
    return (batch.buffer && !batch.buffer->broken && rows >= 0) ||
           gb_arrow_refuse(reader, NULL, "the metadata of a batch is damaged");
}

bool gb_arrow_load(gb_arrow_reader *reader, const gb_arrow_load_request *request, gb_arrow_storage *storage,
                   gb_arrow_array *ret_arrays)
{
    batch_loader loader = {
        .reader = reader,
        .request = request,
        .storage = storage,
        .nodes = gb_cursor_over(gb_flat_items(request->batch, BATCH_NODES, PAIR_BYTES).items),
        .buffers = gb_cursor_over(gb_flat_items(request->batch, BATCH_BUFFERS, PAIR_BYTES).items),
        .viewed_counts = gb_cursor_over(gb_flat_items(request->batch, BATCH_VIEWED_COUNTS, 8).items),
    };
    size_t rows;
    if (!choose_codec(&loader) || !gb_arrow_batch_rows(reader, request->batch, &rows))
        return false;
    reader->meter.stored += request->message->body.size;
    for (size_t i = 0; i < request->field_count; i++) {
        loader.wanted = !request->wanted || request->wanted[i];
        loader.has_paths = request->has_paths || gb_field_holds_path(&request->fields[i].type);
        if (!load_array(&loader, &request->fields[i], &ret_arrays[i]))
            return false;
        if (ret_arrays[i].length != rows)
            return gb_arrow_refuse(reader, &request->fields[i], "a column is not as long as its batch");
    }
    return loader.nodes.left == 0 || gb_arrow_refuse(reader, NULL, "a batch has more arrays than its schema");
}
