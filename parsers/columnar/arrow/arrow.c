/* Arrow's IPC formats as tables: the stream, and the file, which is also Feather version 2. */
#include "parsers/codec/trailer.h"
#include "parsers/columnar/arrow/array.h"
#include "parsers/columnar/arrow/footer.h"
#include "parsers/columnar/formats.h"
#include "parsers/core/ranges.h"
#include "parsers/table/slices.h"

#define FEATHER_V1_MAGIC GB_LITERAL("FEA1")

typedef struct {
    gb_arrow_reader reader;
    bool is_file;
    gb_arrow_footer footer;
    bool *wanted;       /* for each column */
    uint64_t row_bytes; /* the least that a row takes */
    gb_builder rows;
    bool is_full;
    size_t wanted_count;
    size_t slice_batches; /* how many make a slice */
    const gb_source *source;
    gb_source sparse;
} arrow_table;

static void arrow_table_clear(arrow_table *arrow)
{
    gb_arrow_dictionaries_clear(&arrow->reader);
    gb_block_decoder_clear(&arrow->reader.decoder);
    gb_builder_clear(&arrow->rows);
}

static bool read_stream_schema(gb_arrow_reader *reader, gb_source *source)
{
    gb_arrow_message message;
    if (!gb_arrow_message_read(source, 0, &message))
        return false;
    if (message.kind != GB_ARROW_SCHEMA)
        return gb_arrow_refuse(reader, NULL, "the stream does not start with a schema");
    return gb_arrow_schema_read(reader->parse, message.header, false, &reader->schema);
}

/* Of a stream that is fetched in ranges, the batches that are skipped need not come. */
static gb_source *stream_of(arrow_table *arrow, gb_source *source)
{
    gb_bytes whole;
    if (gb_source_is_ranged(source) && !arrow->sparse.parse && gb_source_sparse_view(source, &whole))
        arrow->sparse = gb_source_of_bytes(source->parse, whole);
    return arrow->sparse.parse ? &arrow->sparse : source;
}

static bool infer(gb_table *table, gb_source *source, void *state, gb_field *ret_schema)
{
    (void)table;
    arrow_table *arrow = state;
    gb_arrow_reader *reader = &arrow->reader;
    gb_bytes file;
    if (!gb_source_fill(source, GB_ARROW_MAGIC.size))
        return false;
    if (gb_bytes_starts(source->window, FEATHER_V1_MAGIC))
        return gb_fail(reader->parse, GB_UNSUPPORTED_FEATHER_V1, NULL, NULL);
    arrow->is_file = gb_bytes_starts(source->window, GB_ARROW_MAGIC);
    if (arrow->is_file && !(gb_source_sparse_view(source, &file) &&
                            gb_arrow_footer_read(reader->parse, file, &arrow->footer, &reader->schema)))
        return false;
    if (!arrow->is_file && !read_stream_schema(reader, stream_of(arrow, source)))
        return false;
    *ret_schema = reader->schema.root.type;
    return true;
}

static bool copy_rows(arrow_table *arrow, const gb_arrow_array *columns, size_t start, size_t count)
{
    for (size_t i = 0; i < arrow->rows.field->child_count; i++) {
        if (arrow->wanted[i] &&
            !gb_arrow_copy(&arrow->reader, &arrow->rows.children[i], &columns[i], start, count))
            return false;
    }
    arrow->rows.length = count;
    return true;
}

static bool send_rows(arrow_table *arrow, const gb_arrow_array *columns, size_t rows)
{
    gb_meter *meter = &arrow->reader.meter;
    for (size_t done = 0; done < rows; gb_meter_recycle(meter, &arrow->rows)) {
        arrow->is_full = gb_table_is_full(meter->table);
        if (arrow->is_full)
            return true;
        size_t count = gb_meter_start(meter, GB_MIN(rows - done, gb_table_rows_wanted(meter->table)));
        if (gb_table_skip(meter->table, count)) {
            done += count;
            if (!gb_meter_finish(meter))
                return false;
        } else if (copy_rows(arrow, columns, done, count)) {
            done += count;
            if (!gb_meter_finish(meter) || !gb_table_add(meter->table, gb_builder_column(&arrow->rows)))
                return false;
        } else if (!gb_meter_retry(meter)) {
            return false;
        }
    }
    return true;
}

static bool read_batch(arrow_table *arrow, const gb_arrow_message *message)
{
    gb_arrow_reader *reader = &arrow->reader;
    const gb_arrow_load_request request = {
        .message = message,
        .batch = message->header,
        .fields = reader->schema.root.children,
        .field_count = reader->schema.root.child_count,
        .wanted = arrow->wanted,
        .has_paths = gb_table_has_paths(reader->meter.table),
    };
    size_t rows;
    if (!gb_arrow_batch_rows(reader, message->header, &rows))
        return false;
    arrow->is_full = rows > 0 && gb_table_is_full(reader->meter.table);
    if (arrow->is_full || (rows > 0 && gb_table_skip(reader->meter.table, rows)))
        return true;
    GB_AUTO(gb_arrow_storage) storage = {0};
    gb_arrow_array *columns = gb_region_alloc(&storage.region, request.field_count, sizeof *columns);
    if (!gb_arrow_load(reader, &request, &storage, columns))
        return false;
    for (size_t i = 0; i < request.field_count; i++) {
        if (arrow->wanted[i])
            gb_arrow_check_spare_values(reader->meter.table, &columns[i]);
    }
    return gb_meter_expect(&reader->meter, rows, arrow->row_bytes, message->body.size) &&
           send_rows(arrow, columns, rows);
}

static bool take_message(arrow_table *arrow, const gb_source *source, const gb_arrow_message *message)
{
    arrow->reader.offset = message->offset;
    if (message->kind == GB_ARROW_SCHEMA)
        return gb_arrow_refuse(&arrow->reader, NULL, "the stream has a second schema");
    if (message->kind == GB_ARROW_DICTIONARY_BATCH)
        return gb_arrow_dictionary_add(&arrow->reader, message, !arrow->is_file,
                                       !arrow->is_file && !gb_source_is_view(source));
    return read_batch(arrow, message);
}

static bool read_blocks(arrow_table *arrow, const gb_source *source, gb_arrow_message_kind kind, size_t count)
{
    for (size_t i = 0; i < count && !arrow->is_full; i++) {
        gb_arrow_message message;
        if (!gb_arrow_footer_message(arrow->reader.parse, &arrow->footer, kind, i, &message) ||
            !take_message(arrow, source, &message))
            return false;
    }
    return true;
}

/* Each slice starts afresh, so that its batches are the same in any worker. Listing the slices has already
 * checked that they do not overlap. */
static bool read_slice(void *context, size_t index, gb_buffer *answer)
{
    (void)answer;
    arrow_table *arrow = context;
    gb_arrow_reader *reader = &arrow->reader;
    size_t first = index * arrow->slice_batches;
    reader->meter = gb_meter_for(reader->parse, reader->meter.table, arrow->wanted_count);
    arrow->footer.bytes_read = 0;
    for (size_t i = first; i < GB_MIN(first + arrow->slice_batches, arrow->footer.batches.count); i++) {
        gb_arrow_message message;
        if (!gb_arrow_footer_message(reader->parse, &arrow->footer, GB_ARROW_RECORD_BATCH, i, &message) ||
            !take_message(arrow, arrow->source, &message))
            return false;
    }
    return true;
}

static bool read_slices(arrow_table *arrow, gb_table *table)
{
    gb_arrow_reader *reader = &arrow->reader;
    size_t batches = arrow->footer.batches.count;
    size_t step = GB_MAX(batches / (arrow->footer.messages.size / gb_slice_bytes + 1), 1);
    gb_slices slices = {(batches + step - 1) / step, read_slice, .context = arrow};
    uint64_t *first_rows = gb_region_alloc(&reader->parse->region, slices.count + 1, sizeof *first_rows);
    uint64_t total = 0;
    for (size_t i = 0; i < batches; i++) {
        gb_arrow_message message;
        size_t rows;
        if (!gb_arrow_footer_message(reader->parse, &arrow->footer, GB_ARROW_RECORD_BATCH, i, &message))
            return false;
        reader->offset = message.offset;
        if (!gb_arrow_batch_rows(reader, message.header, &rows))
            return false;
        total += rows;
        first_rows[i / step + 1] = total;
    }
    arrow->slice_batches = step;
    return gb_table_run_slices(table, &slices, first_rows);
}

/* Zeros are padding. Anything else may be a second stream, which some programs go on to read. */
static bool check_trailer(gb_parse *parse, gb_source *source)
{
    uint64_t end = source->position;
    gb_bytes piece;
    do {
        if (!gb_source_next(source, UINT64_MAX, &piece))
            return false;
        gb_fetch(parse, piece);
        if (!gb_all_zeros(piece)) {
            gb_add_finding(parse, GB_NOTE_ARROW_TRAILER, GB_AT_OFFSET(end), NULL);
            parse->session->incomplete = true;
            return true;
        }
    } while (piece.size > 0);
    return true;
}

static bool read_stream(arrow_table *arrow, gb_source *source)
{
    while (!arrow->is_full) {
        gb_arrow_message message;
        if (!gb_arrow_message_read(source, 0, &message))
            return false;
        if (message.kind == GB_ARROW_END)
            return check_trailer(arrow->reader.parse, source);
        if (!take_message(arrow, source, &message))
            return false;
    }
    return true;
}

static bool emit(gb_table *table, gb_source *source, void *state, const gb_field *schema)
{
    arrow_table *arrow = state;
    gb_arrow_reader *reader = &arrow->reader;
    arrow->source = source;
    arrow->wanted = gb_region_alloc(&reader->parse->region, schema->child_count, sizeof *arrow->wanted);
    for (size_t i = 0; i < schema->child_count; i++) {
        arrow->wanted[i] = gb_table_wants_column(table, i);
        arrow->row_bytes += arrow->wanted[i] ? gb_least_bytes(&schema->children[i]) : 0;
        arrow->wanted_count += arrow->wanted[i];
    }
    reader->meter = gb_meter_for(reader->parse, table, arrow->wanted_count);
    gb_builder_init(&arrow->rows, &reader->schema.root.type);
    if (!gb_arrow_dictionaries_list(reader, arrow->wanted))
        return false;
    if (!arrow->is_file)
        return read_stream(arrow, stream_of(arrow, source));
    if (!read_blocks(arrow, source, GB_ARROW_DICTIONARY_BATCH, arrow->footer.dictionaries.count))
        return false;
    if (gb_table_is_sliced(table))
        return read_slices(arrow, table);
    return read_blocks(arrow, source, GB_ARROW_RECORD_BATCH, arrow->footer.batches.count);
}

static bool parse_arrow(gb_parse *parse, gb_source *source)
{
    static const gb_table_format format = {.malformed = GB_MALFORMED_ARROW, .infer = infer, .emit = emit};
    GB_AUTO(arrow_table) arrow = {.reader.parse = parse};
    return gb_table_parse(parse, source, &format, &arrow);
}

static gb_match detect_arrow(const gb_sample *sample)
{
    gb_bytes head = sample->head;
    if (gb_bytes_starts(head, GB_LITERAL("ARROW1\0\0")) ||
        (gb_bytes_starts(head, FEATHER_V1_MAGIC) && !sample->is_text))
        return GB_MATCH_MAGIC;
    bool has_marker = gb_bytes_starts(head, GB_ARROW_CONTINUATION);
    if (gb_arrow_starts_with_schema(head))
        return has_marker ? GB_MATCH_MAGIC : GB_MATCH_WEAK_MAGIC;
    bool has_suffix = gb_name_has_suffix(sample->parse->name, ".arrow .arrows .feather .ipc");
    return has_marker && has_suffix ? GB_MATCH_WEAK_MAGIC : GB_MATCH_NONE;
}

static size_t find_arrow(gb_bytes tail, uint64_t offset)
{
    return gb_ends_in_footer(tail, offset, GB_LITERAL("ARROW1")) ? tail.size : SIZE_MAX;
}

const gb_format gb_arrow_format = {
    .name = "arrow",
    .suffixes = ".arrow .arrows .feather",
    .gives = GB_GIVES_TABLE,
    .abilities = GB_CAN_READ,
    .lies = GB_LIES_AT_END,
    .detect = detect_arrow,
    .find = find_arrow,
    .parse = parse_arrow,
};
