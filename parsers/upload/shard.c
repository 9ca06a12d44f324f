#include "parsers/upload/shard.h"

#include "parsers/core/memory.h"
#include "parsers/table/formats.h"
#include "parsers/upload/steps.h"
#include "worker/wire/families/upload.h"

static bool count_rows(void *context, const gb_field *schema, const gb_column *batch, uint64_t first_row)
{
    (void)first_row;
    gb_shard *shard = context;
    if (!shard->nulls) {
        shard->column_count = schema->child_count;
        shard->nulls = gb_alloc(schema->child_count, sizeof *shard->nulls);
    }
    for (size_t i = 0; i < shard->column_count; i++)
        shard->nulls[i] += gb_column_null_count(&schema->children[i], &batch->children[i]);
    shard->rows += batch->length;
    gb_preview_add(&shard->preview, schema, batch);
    return true;
}

void gb_shard_init(gb_shard *shard, gb_value request)
{
    shard->job = (gb_table_job){
        .options = gb_value_get(request, "options"),
        .shape = &shard->shape,
        .infer_only = gb_value_bool(gb_value_get(request, "infer_only")),
        .target = gb_value_get(request, "target"),
        .watch = count_rows,
        .context = shard,
    };
    shard->path = gb_value_bytes(gb_value_get(request, "path"));
    if (gb_value_bool(gb_value_get(request, "preview")))
        shard->preview = (gb_preview){.rows_left = GB_PREVIEW_ROWS, .bytes_left = GB_PREVIEW_BYTES};
}

void gb_shard_clear(gb_shard *shard)
{
    gb_tape_clear(&shard->shape);
    gb_region_clear(&shard->batch);
    gb_preview_clear(&shard->preview);
    free(shard->nulls);
}

/* Content that has a signature counts for more than the name. Otherwise a shard is what loaders take it for.
 */
static const gb_format *format_of(const gb_sample *sample)
{
    static const char *const names[GB_FILE_KINDS] = {
        [GB_FILE_PARQUET] = "parquet", [GB_FILE_ARROW] = "arrow", [GB_FILE_CSV] = "csv",
        [GB_FILE_HDF5] = "hdf5",       [GB_FILE_TEXT] = "text",
    };
    gb_match match;
    const gb_format *detected = gb_format_detect(sample, &match);
    gb_file_kind kind = gb_file_kind_of(sample->parse->name);
    if (match >= GB_MATCH_WEAK_MAGIC && strcmp(detected->name, "json") != 0)
        return detected;
    if (kind == GB_FILE_JSON)
        return detected && strcmp(detected->name, "jsonl") == 0 ? detected : &gb_json_table_format;
    return names[kind] ? gb_format_find(names[kind]) : NULL;
}

static bool gives_table(const gb_format *format)
{
    static const char *const names[] = {"csv", "json", "jsonl", "text", "parquet", "arrow", "hdf5", NULL};
    return gb_word_index(names, gb_bytes_of(format->name)) >= 0;
}

/* What is wrong with the file matters more than that it is no table. */
static bool refuse(gb_parse *parse, gb_source *source, const gb_format *format)
{
    parse->context = NULL;
    parse->action = GB_TASK_SCAN;
    return format->parse(parse, source) &&
           gb_fail(parse, GB_UNSUPPORTED_SHARD, NULL, "it is %s", format->name);
}

static bool read_table(gb_parse *parse, gb_source *source)
{
    gb_shard *shard = parse->context;
    gb_sample sample;
    if (!gb_sample_take(parse, source, &sample))
        return false;
    const gb_format *format = format_of(&sample);
    if (!format)
        return gb_fail(parse, GB_UNSUPPORTED_SHARD, NULL, NULL);
    gb_parse_identify(parse, format->name);
    if (!gives_table(format))
        return refuse(parse, source, format);
    shard->parse = parse;
    shard->job.rewrite = gb_path_is_metadata(parse->name) ? gb_metadata_rewrite : NULL;
    shard->has_file_name = false;
    uint64_t rows_before = shard->rows;
    if (!format->parse(parse, source))
        return false;
    if (shard->lists_media && shard->rows > rows_before && !shard->has_file_name)
        gb_find(parse, GB_MALFORMED_METADATA, NULL, NULL);
    return true;
}

const gb_format gb_table_reader = {
    .name = "table", .abilities = GB_CAN_READ, .internal = true, .parse = read_table};

static const gb_format *reader_named(gb_value name)
{
    static const gb_format *const readers[] = {&gb_media_reader, &gb_webdataset_reader, &gb_zip_reader};
    for (size_t i = 0; i < GB_COUNT(readers); i++) {
        if (gb_value_is(name, readers[i]->name))
            return readers[i];
    }
    return &gb_table_reader;
}

static void describe(gb_shard *shard, bool has_target, gb_tape *result)
{
    if (!has_target)
        gb_put_value(result, "shape", gb_tape_root(&shard->shape));
    gb_put_uint(result, "rows", shard->rows);
    gb_put_list(result, "nulls");
    for (size_t i = 0; i < shard->column_count; i++)
        gb_tape_uint(result, shard->nulls[i]);
    gb_tape_end(result);
    gb_preview_write(&shard->preview, result);
}

bool gb_shard_step(gb_parse *parse, gb_source *source)
{
    GB_AUTO(gb_shard) shard = {0};
    gb_value request = parse->session->task->extra;
    gb_value reader = gb_value_get(request, "reader");
    gb_shard_init(&shard, request);
    shard.files = gb_listing_of(&parse->region, gb_value_get(request, "files"));
    shard.lists_media = gb_value_is(reader, "metadata");
    bool has_target = gb_value_present(shard.job.target);
    if (has_target)
        shard.job.shape = NULL;
    gb_member member = {
        .essential = true, .action = parse->action, .format = reader_named(reader), .context = &shard};
    gb_tape_map(&parse->result);
    if (!gb_step_open_file(parse, source, member))
        return false;
    describe(&shard, has_target, &parse->result);
    gb_tape_end(&parse->result);
    /* The second pass reads a compressed shard to its end. */
    parse->partial = shard.job.infer_only;
    return true;
}
