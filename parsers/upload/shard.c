#include "parsers/upload/shard.h"

#include "parsers/core/unread.h"
#include "parsers/rows/formats.h"
#include "parsers/table/declared.h"
#include "parsers/text/text.h"
#include "parsers/upload/file.h"
#include "parsers/upload/media/manifests.h"
#include "parsers/upload/media/plain_csv.h"
#include "parsers/upload/media/split.h"
#include "parsers/upload/misreading.h"
#include "parsers/upload/outlet.h"
#include "parsers/upload/round.h"
#include "parsers/upload/shapes.h"
#include "parsers/upload/steps.h"
#include "worker/wire/families/table.h"
#include "worker/wire/families/upload.h"

/* A cell of a tar is one of its members. The scan of a zip knows only the features that each table has. */
static bool archive_scans_cells(const gb_shard *shard)
{
    gb_value reader = gb_value_get(shard->shared, "reader");
    if (!gb_value_is(reader, "zip"))
        return gb_value_is(reader, "webdataset");
    return gb_bytes_equal(gb_value_encoding(shard->own_features), gb_value_encoding(shard->reshape.features));
}

static bool count_rows(void *context, const gb_field *schema, const gb_column *batch, uint64_t first_row)
{
    gb_shard *shard = context;
    gb_batch_place place = {shard->parse, shard->path, first_row, shard->totals.rows};
    gb_totals_add(&shard->totals, batch);
    gb_tape_uint(&shard->sizes, batch->length);
    gb_tape_uint(&shard->sizes, gb_batch_size(schema, batch));
    shard->media.scans = !archive_scans_cells(shard);
    return gb_media_survey_add(&shard->media, &place, batch);
}

static void begin_survey(gb_shard *shard)
{
    gb_media_wishes wishes = gb_media_wishes_of(shard->parse->session->task->options);
    gb_media_survey_begin(&shard->media, shard->job.leaving, shard->reshape.features);
    shard->media.listed_rows = wishes.embeds ? UINT64_MAX : wishes.thumbnail_side > 0 ? GB_PREVIEW_ROWS : 0;
}

static const gb_column *rewrite_rows(void *context, const gb_field *schema, const gb_column *batch,
                                     uint64_t first_row)
{
    gb_shard *shard = context;
    if (gb_path_is_metadata(shard->parse->name))
        batch = gb_metadata_rewrite(shard, schema, batch, first_row);
    return gb_reshape_batch(&shard->reshape, shard->parse, batch, first_row);
}

/* A shard that does not fit the guess gives its shape and no rows. The tables of a zip are prepared once. */
static bool prepare(void *context, const gb_field *schema, bool is_text)
{
    gb_shard *shard = context;
    if (shard->job.leaving)
        return true;
    if (gb_value_present(shard->guess)) {
        shard->is_misfit = !gb_shape_fits(shard->parse, shard->guess, gb_tape_root(&shard->shape));
        shard->job.infer_only = shard->is_misfit;
        gb_tape_value(&shard->schema, gb_shape_schema(shard->guess));
    } else {
        gb_field_write(schema, &shard->schema);
    }
    schema = gb_schema_read(gb_tape_root(&shard->schema), &shard->schemas);
    if (!schema)
        return gb_fail(shard->parse, GB_UNSUPPORTED_SCHEMA_MISMATCH, NULL, "the split has no valid schema");
    if (!gb_reshape_plan(&shard->reshape, shard->parse, schema, is_text))
        return false;
    shard->job.merged = schema;
    shard->job.read_as = &shard->reshape.read_as;
    shard->job.leaving = &shard->reshape.leaving;
    gb_totals_init(&shard->totals, shard->job.leaving, shard->reshape.features, shard->parse->limits,
                   gb_shard_is_asked(shard, "stats"), gb_shard_is_asked(shard, "preview"));
    if (gb_shard_is_asked(shard, "stats"))
        begin_survey(shard);
    return true;
}

void gb_shard_init(gb_shard *shard, gb_value request, gb_value shared)
{
    gb_value target = gb_value_get(shared, "target");
    *shard = (gb_shard){
        .request = request, .shared = shared, .path = gb_value_bytes(gb_value_get(request, "path"))};
    shard->job = (gb_table_job){
        .options = gb_value_get(shared, "options"),
        .infer_only = gb_shard_is_asked(shard, "infer_only"),
        .references = &shard->cells,
        .own_features = &shard->own_features,
        .declarations = gb_value_get(shared, "declarations"),
        .is_our_own = gb_value_bool(gb_value_get(shared, "is_output")),
        .is_renamed = gb_value_present(gb_value_get(gb_value_get(shared, "loader"), "names")),
        .counts_columns = gb_options_count_columns(gb_value_get(shared, "loader")),
        .prepare = prepare,
        .rewrite = rewrite_rows,
        .watch = count_rows,
        .context = shard,
    };
    shard->reshape = (gb_reshape){request, shared, &shard->cells};
    if (gb_shard_is_asked(shard, "gaps"))
        shard->reshape.shared = (gb_value){0};
    gb_tape_list(&shard->cells);
    gb_tape_list(&shard->sizes);
    gb_tape_map(&shard->survey);
    if (gb_shard_is_asked(shard, "guess"))
        shard->guess = target;
    else
        shard->job.target = target;
    if (!gb_value_present(shard->job.target))
        shard->job.shape = &shard->shape;
    if (gb_value_present(gb_value_get(request, "start"))) {
        shard->range.start = gb_value_uint(gb_value_get(request, "start"));
        shard->range.stop = gb_value_uint(gb_value_get(request, "stop"));
        shard->job.range = &shard->range;
    }
    gb_value row_count = gb_value_get(gb_value_get(shared, "loader"), "nrows");
    if (gb_value_present(row_count)) {
        shard->range.stop =
            GB_MIN(shard->job.range ? shard->range.stop : UINT64_MAX, gb_value_uint(row_count));
        shard->range.start = GB_MIN(shard->range.start, shard->range.stop);
        shard->job.range = &shard->range;
    }
}

void gb_shard_clear(gb_shard *shard)
{
    gb_totals_clear(&shard->totals);
    gb_media_survey_clear(&shard->media);
    gb_reshape_clear(&shard->reshape);
    gb_tape_clear(&shard->shape);
    gb_tape_clear(&shard->schema);
    gb_tape_clear(&shard->cells);
    gb_tape_clear(&shard->sizes);
    gb_tape_clear(&shard->survey);
    gb_region_clear(&shard->schemas);
    gb_region_clear(&shard->batch);
}

static bool is_postscript_as_text(const gb_sample *sample)
{
    return gb_file_kind_for_loaders(sample->parse->name) == GB_FILE_TEXT &&
           gb_bytes_starts(sample->head, GB_LITERAL("%!PS"));
}

/* Content that has a signature counts for more than the name. Otherwise a shard is what loaders take it for,
 * and they take any JSON for rows. */
static const gb_format *format_of(const gb_sample *sample)
{
    gb_match match;
    const gb_format *detected = gb_format_detect(sample, &match);
    gb_file_kind kind = gb_file_kind_for_loaders(sample->parse->name);
    const char *named = gb_file_format_name(kind);
    bool is_only_lines =
        is_postscript_as_text(sample) && detected && strcmp(detected->name, "postscript") == 0;
    if (match >= GB_MATCH_WEAK_MAGIC && !detected->is_text && !is_only_lines)
        return detected;
    if (kind == GB_FILE_JSON)
        return detected == &gb_jsonl_format ? detected : &gb_json_table_format;
    return named ? gb_format_find(named) : NULL;
}

/* What is wrong with the file matters more than that it is no table. */
static bool refuse(gb_parse *parse, gb_source *source, const gb_format *format)
{
    parse->context = (gb_context){0};
    parse->action = GB_TASK_SCAN;
    return (!format->parse || format->parse(parse, source)) &&
           gb_fail(parse, GB_UNSUPPORTED_SHARD, NULL, "it is %s", format->name);
}

/* The loader's own check of a name lets a\..\..\b through, so it is not enough. */
static bool names_files(const gb_shard *shard, gb_bytes path)
{
    bool loads_media = shard->lists_media || gb_value_bool(gb_value_get(shard->shared, "loads_media"));
    return loads_media && gb_path_is_metadata(path);
}

/* A loader of tables fails at a column that the features lack. Those of media pass it over. */
static bool refuses_index(const gb_shard *shard)
{
    gb_value declared = shard->job.declarations;
    if (shard->job.names_files || gb_value_bool(gb_value_get(shard->shared, "has_options")))
        return false;
    return gb_value_size(declared) > 0 && !gb_text_has(gb_value_encoding(declared), "__index_level_");
}

/* Unless the split is one of media, a loader of tables may look for the declared columns in its own way. */
static bool check_as_loaders_read(gb_shard *shard, gb_source *source, const gb_format *format)
{
    bool is_all = false;
    bool is_plain_csv = shard->job.names_files && gb_name_has_suffix(shard->parse->name, ".csv");
    if (is_plain_csv && !gb_plain_csv_check(shard, source, &is_all))
        return false;
    shard->job.is_checked_apart = is_all && format == &gb_csv_format &&
                                  (shard->lists_media || gb_value_size(shard->job.declarations) == 0);
    /* Options such as nrows, given for the CSV of another split, hide names in any metadata. */
    bool is_cut = shard->job.names_files && gb_value_size(gb_value_get(shard->shared, "loader")) > 0;
    bool has_options = gb_value_bool(gb_value_get(shard->shared, "has_options"));
    if (is_plain_csv ? !is_all && has_options : is_cut)
        gb_misreading_report(shard->parse, (gb_bytes){0});
    return true;
}

/* Its lines were read, but not as the program that Pillow would have run. The scan of a zip, or of a file
 * that we left out, counts for itself. */
static void count_postscript(const gb_shard *shard, const gb_source *source)
{
    if (!shard->job.infer_only && !shard->reshape.checks_only && shard->job.member_name.size == 0)
        gb_count_unread(shard->parse, GB_LITERAL(""), source->position + source->window.size,
                        GB_UNREAD_UNSUPPORTED);
}

/* "features" are those that we keep, and "own_files" every declaration of files, since a loader may keep
 * others. A zip's survey has the latter once for each metadata.parquet in it. */
static void survey_table(gb_shard *shard, gb_parse *parse)
{
    gb_tape *out = &shard->survey;
    if (!shard->lists_media)
        gb_put_value(out, "features", gb_value_get(gb_shape_schema(gb_tape_root(&shard->shape)), "features"));
    gb_put_list(out, "own_files");
    for (const gb_declaration *own = parse->declarations; own; own = own->next) {
        if (own->has_files)
            gb_tape_value(out, own->features);
    }
    gb_tape_end(out);
}

static bool read_table(gb_parse *parse, gb_source *source)
{
    gb_shard *shard = parse->context.shard;
    gb_sample sample;
    if (!gb_sample_take(parse, source, &sample))
        return false;
    const gb_format *format = format_of(&sample);
    if (!format)
        return gb_fail(parse, GB_UNSUPPORTED_SHARD, NULL, NULL);
    gb_parse_identify(parse, format->name);
    if (!(format->gives & GB_GIVES_TABLE))
        return refuse(parse, source, format);
    shard->parse = parse;
    shard->has_file_name = false;
    bool is_postscript = is_postscript_as_text(&sample);
    shard->has_postscript |= is_postscript;
    shard->job.names_files = names_files(shard, parse->name);
    shard->job.refuses_index = refuses_index(shard);
    gb_shard_prefer_paths(shard, gb_path_is_metadata(parse->name));
    uint64_t rows_before = shard->totals.rows;
    if (!check_as_loaders_read(shard, source, format) || !format->parse(parse, source))
        return false;
    if (is_postscript)
        count_postscript(shard, source);
    for (const gb_declaration *own = parse->declarations; own; own = own->next)
        shard->decoders |= gb_decoders_of_features(own->features);
    if (gb_shard_is_asked(shard, "survey"))
        survey_table(shard, parse);
    if (shard->lists_media && shard->totals.rows > rows_before && !shard->has_file_name)
        gb_add_finding(parse, GB_MALFORMED_METADATA, NULL, NULL);
    return true;
}

const gb_format gb_table_reader = {
    .name = "table", .abilities = GB_CAN_READ, .internal = true, .parse = read_table};

static const gb_format *reader_named(gb_value name)
{
    static const gb_format *const readers[] = {&gb_media_reader, &gb_webdataset_reader, &gb_zip_reader};
    if (gb_value_is(name, "stray_zip"))
        return &gb_zip_reader;
    for (size_t i = 0; i < GB_COUNT(readers); i++) {
        if (gb_value_is(name, readers[i]->name))
            return readers[i];
    }
    return &gb_table_reader;
}

static void put_shape_with_gaps(const gb_shard *shard, gb_value shape, gb_tape *result)
{
    gb_put_map(result, "shape");
    gb_put_value(result, "schema", gb_shape_schema(shape));
    gb_put_value(result, "evidence", gb_value_get(shape, "evidence"));
    gb_put_list(result, "empty");
    for (size_t i = 0; i < shard->totals.schema->child_count; i++) {
        if (shard->totals.nulls[i] == shard->totals.rows)
            gb_tape_uint(result, i);
    }
    gb_tape_end(result);
    gb_tape_end(result);
    gb_put_uint(result, "passed", shard->totals.rows);
}

void gb_shard_put_cells(gb_shard *shard, gb_tape *result)
{
    gb_tape_end(&shard->cells);
    gb_put_value(result, "cells", gb_tape_root(&shard->cells));
}

static void describe(gb_shard *shard, gb_tape *result)
{
    gb_value shape = gb_tape_root(&shard->shape);
    gb_tape_end(&shard->sizes);
    gb_tape_end(&shard->survey);
    if (gb_shard_is_asked(shard, "survey")) {
        gb_put_value(result, "content", gb_tape_root(&shard->survey));
        return;
    }
    if (gb_shard_is_asked(shard, "gaps") && shard->totals.schema) {
        put_shape_with_gaps(shard, shape, result);
        return;
    }
    if (gb_value_present(shape) && !gb_bytes_equal(gb_value_encoding(shape), gb_value_encoding(shard->guess)))
        gb_put_value(result, "shape", shape);
    if (shard->is_misfit)
        gb_put_bool(result, "misfit", true);
    if (shard->job.range)
        gb_put_uint(result, "passed", shard->range.passed);
    if (!shard->job.leaving)
        return;
    if (gb_shard_is_asked(shard, "schema")) {
        gb_tape_string(result, "schema");
        gb_field_write(shard->job.leaving, result);
        gb_put_value(result, "features", shard->reshape.features);
    }
    gb_shard_put_cells(shard, result);
    if (shard->has_postscript || shard->decoders != 0) {
        gb_put_map(result, "content");
        gb_put_bool(result, "has_postscript_text", shard->has_postscript);
        gb_put_uint(result, "decoders", shard->decoders);
        gb_tape_end(result);
    }
    if (gb_shard_is_asked(shard, "batches"))
        gb_put_value(result, "batches", gb_tape_root(&shard->sizes));
    gb_totals_save(&shard->totals, result);
    gb_media_survey_put(&shard->media, result);
}

/* A tar or a zip has more in it than its rows. */
static bool was_scanned(const gb_shard *shard, const gb_format *reader)
{
    return reader == &gb_table_reader && !shard->job.infer_only && !shard->job.range &&
           shard->reshape.reads_all;
}

/* Such as a.parquet.md5, which loaders refuse. A short Parquet or Arrow file has a zero among the bytes of a
 * length. */
static bool is_checksum_of_columns(const gb_sample *sample)
{
    gb_file_kind kind = gb_file_kind_for_loaders(sample->parse->name);
    gb_bytes head = sample->head;
    return (kind == GB_FILE_PARQUET || kind == GB_FILE_ARROW) &&
           gb_file_kind_of(sample->parse->name) != kind && head.size > 0 && head.size < GB_KIB &&
           sample->is_text && !memchr(head.data, 0, head.size);
}

/* For a file that is in no split of ours, but that a loader might read. Its scan is another step's. */
static bool check_paths_only(gb_parse *parse, gb_source *source, gb_member member)
{
    GB_AUTO(gb_tape) nested = {0};
    gb_sample sample;
    member.essential = false;
    member.format = &gb_table_reader;
    member.context.shard->reshape.checks_only = true;
    member.context.shard->lists_media = false;
    if (!gb_sample_take(parse, source, &sample))
        return false;
    if (!is_checksum_of_columns(&sample) && !gb_step_open(parse, source, member, &nested))
        return false;
    gb_tape_map(&parse->result);
    gb_shard_put_cells(member.context.shard, &parse->result);
    gb_tape_end(&parse->result);
    return true;
}

/* The supervisor wrote this file from checked rows, and no one else will read it. So it has no other
 * readings, though a cell may end it with a zip. */
static bool read_output(gb_parse *parse, gb_source *source, gb_shard *shard)
{
    parse->context = gb_shard_context(shard);
    shard->parse = parse;
    if (!gb_format_find("arrow")->parse(parse, source))
        return false;
    gb_tape_reset(&parse->result);
    gb_tape_map(&parse->result);
    gb_tape_end(&parse->result);
    return true;
}

bool gb_shard_step(gb_parse *parse, gb_source *source)
{
    GB_AUTO(gb_shard) shard;
    gb_shard_init(&shard, gb_step_request(parse), gb_step_shared(parse));
    gb_name_config(parse, shard.shared);
    gb_value reader = gb_value_get(shard.shared, "reader");
    shard.files = gb_listing_of(&parse->region, gb_value_get(shard.request, "files"));
    shard.lists_media = gb_value_is(reader, "metadata");
    gb_member member = {.essential = !gb_bytes_starts(gb_value_bytes(reader), GB_LITERAL("stray")),
                        .action = parse->action,
                        .format = reader_named(reader),
                        .context = gb_shard_context(&shard)};
    if (shard.job.is_our_own)
        return read_output(parse, source, &shard);
    if (gb_shard_is_asked(&shard, "paths_only"))
        return check_paths_only(parse, source, member);
    gb_tape_map(&parse->result);
    if (!gb_step_open_file(parse, source, member))
        return false;
    if (shard.is_misfit && parse->action == GB_TASK_READ)
        gb_table_send_schema(parse, shard.job.leaving);
    gb_put_bool(&parse->result, "scanned", was_scanned(&shard, member.format));
    describe(&shard, &parse->result);
    gb_tape_end(&parse->result);
    /* The pass that scans a compressed shard reads it to its end. */
    parse->partial = shard.job.infer_only || shard.job.range;
    return true;
}
