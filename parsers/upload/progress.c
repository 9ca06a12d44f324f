#include "parsers/upload/progress.h"

#include "parsers/table/table.h"
#include "parsers/upload/media/jobs.h"
#include "parsers/upload/media/strangers.h"
#include "parsers/upload/references.h"
#include "worker/wire/families/table.h"
#include "worker/wire/families/upload.h"

/* Types are guessed from so many shards, if the split's are this small on average. */
#define SHARDS_OF_A_GUESS 8
#define SMALL_SHARD_BYTES (256 * GB_KIB)

static bool is_read_by(const gb_progress *progress, const char *reader)
{
    return gb_value_is(gb_value_get(gb_value_get(progress->split, "shared"), "reader"), reader);
}

static size_t shards_to_type(const gb_progress *progress)
{
    uint64_t bytes = 0;
    if (progress->shard_count == 1)
        return 0;
    for (size_t i = 0; i < progress->shard_count; i++)
        bytes += progress->round->sizes[progress->shards[i]];
    bool may_guess = is_read_by(progress, "table") && bytes / SMALL_SHARD_BYTES < progress->shard_count;
    return may_guess ? GB_MIN(progress->shard_count, SHARDS_OF_A_GUESS) : progress->shard_count;
}

void gb_progress_init(gb_progress *progress, gb_round *round, gb_parse *parse, gb_value config,
                      gb_value split)
{
    gb_value shards = gb_value_get(split, "shards");
    *progress = (gb_progress){.round = round, .parse = parse, .config = config, .split = split};
    progress->shards = gb_region_alloc(&round->parse->region, gb_value_size(shards) + 1, sizeof(size_t));
    GB_EACH_ITEM (index, shards)
        progress->shards[progress->shard_count++] = gb_value_uint(index);
    if (progress->shard_count == 0)
        progress->shards[progress->shard_count++] = SIZE_MAX;
    progress->typed = shards_to_type(progress);
}

void gb_progress_clear(gb_progress *progress)
{
    gb_shapes_clear(&progress->shapes);
    gb_tape_clear(&progress->merged);
    gb_totals_clear(&progress->totals);
    gb_tape_clear(&progress->written_summary);
    gb_split_media_clear(&progress->media);
    gb_parts_clear(&progress->parts);
}

gb_bytes gb_progress_path(const gb_progress *progress)
{
    if (progress->stage > GB_STAGE_ROWS)
        return (gb_bytes){0};
    size_t file =
        progress->answered < progress->shard_count ? progress->shards[progress->answered] : SIZE_MAX;
    return file == SIZE_MAX ? (gb_bytes){0} : progress->round->listing.paths[file];
}

/* ---- Answers ---- */

static bool refuse(gb_progress *progress, const char *problem)
{
    return gb_fail(progress->parse, GB_UNSUPPORTED_SCHEMA_MISMATCH,
                   GB_AT(.member = gb_progress_path(progress)), "%s", problem);
}

bool gb_progress_add_rows(gb_progress *progress, gb_value result, bool has_stats)
{
    if (!progress->totals.schema) {
        progress->schema = gb_value_get(result, "schema");
        progress->features = gb_value_get(result, "features");
        const gb_field *schema = gb_schema_read(progress->schema, &progress->round->parse->region);
        if (!schema)
            return refuse(progress, "the shard has no valid schema");
        gb_totals_init(&progress->totals, schema, progress->features, progress->parse->limits, has_stats,
                       has_stats);
    }
    gb_name_config(progress->parse, gb_value_get(progress->split, "shared"));
    gb_cells_settle(progress->parse, &progress->round->listing, gb_progress_path(progress), result);
    gb_strangers_mark(progress->round, gb_progress_path(progress), result);
    gb_name_config(progress->parse, (gb_value){0});
    return gb_totals_absorb(&progress->totals, result) ||
           refuse(progress, "the shard's counts do not add up");
}

static void put_files(const gb_progress *progress, gb_tape *out)
{
    gb_put_list(out, "files");
    GB_EACH_ITEM (index, gb_value_get(progress->split, "files"))
        gb_tape_text(out, progress->round->listing.paths[gb_value_uint(index)]);
    gb_tape_end(out);
}

static void summarise(gb_progress *progress)
{
    gb_tape *out = &progress->written_summary;
    gb_tape_map(out);
    gb_put_value(out, "name", gb_value_get(progress->split, "name"));
    put_files(progress, out);
    gb_totals_write(&progress->totals, out);
    gb_tape_end(out);
    progress->summary = gb_tape_root(out);
    progress->stage = GB_STAGE_MEDIA;
    progress->answered = 0;
}

static void advance_media(gb_progress *progress)
{
    if (progress->stage != GB_STAGE_MEDIA || !gb_media_advance(progress))
        return;
    progress->stage = gb_round_wants_parquet(progress->round) ? GB_STAGE_PARQUET : GB_STAGE_DONE;
    gb_parquet_parts_end(progress);
}

/* A writer that sees no value in a column gives it any type, so a difference may be none. */
static bool must_mind_gaps(const gb_progress *progress)
{
    uint64_t kind = gb_value_uint(gb_value_get(progress->split, "kind"));
    return !progress->minds_gaps && (kind == GB_FILE_PARQUET || kind == GB_FILE_ARROW) &&
           !gb_shapes_are_alike(&progress->shapes);
}

static void start_again_with_gaps(gb_progress *progress)
{
    gb_progress_discard(progress);
    gb_shapes_clear(&progress->shapes);
    gb_tape_clear(&progress->merged);
    gb_totals_clear(&progress->totals);
    progress->minds_gaps = true;
    progress->stage = GB_STAGE_TYPES;
    progress->target = (gb_value){0};
    progress->answered = 0;
    progress->typed = progress->shard_count;
}

bool gb_progress_merge(gb_progress *progress)
{
    gb_tape merged = {0};
    if (must_mind_gaps(progress))
        start_again_with_gaps(progress);
    if (progress->shapes.shapes.size == 0)
        return true;
    gb_name_config(progress->parse, gb_value_get(progress->split, "shared"));
    bool merges = gb_shapes_unite(progress->parse, &progress->shapes, &merged);
    gb_name_config(progress->parse, (gb_value){0});
    gb_tape_clear(&progress->merged);
    progress->merged = merged;
    gb_shapes_clear(&progress->shapes);
    if (merges)
        gb_shapes_add(&progress->shapes, gb_tape_root(&progress->merged), (gb_bytes){0});
    return merges;
}

static void start_rows(gb_progress *progress)
{
    gb_bytes merged = gb_buffer_bytes(&progress->merged.buffer);
    if (merged.size > 0)
        progress->target.at = (const uint8_t *)gb_region_copy(&progress->round->parse->region, merged);
    gb_totals_clear(&progress->totals);
    gb_split_media_clear(&progress->media);
    gb_parts_clear(&progress->parts);
    progress->stage = GB_STAGE_ROWS;
    progress->answered = 0;
    progress->has_misfit = false;
}

static bool guessed_wrong(const gb_progress *progress)
{
    return progress->shard_count > 1 && progress->typed < progress->shard_count &&
           (progress->has_misfit ||
            !gb_shapes_have_one_schema(progress->target, gb_tape_root(&progress->merged)));
}

bool gb_progress_advance(gb_progress *progress)
{
    if (progress->stage == GB_STAGE_PARQUET && progress->answered == gb_parquet_part_count(progress)) {
        gb_progress_write_path(progress, &progress->round->discarded);
        progress->stage = GB_STAGE_DONE;
    }
    advance_media(progress);
    if (progress->stage > GB_STAGE_ROWS)
        return true;
    if (!gb_progress_merge(progress))
        return false;
    if (progress->stage == GB_STAGE_TYPES && progress->answered == progress->typed)
        start_rows(progress);
    if (progress->stage != GB_STAGE_ROWS || progress->answered < progress->shard_count)
        return true;
    if (guessed_wrong(progress)) {
        progress->typed = progress->shard_count;
        gb_progress_discard(progress);
        start_rows(progress);
    } else {
        summarise(progress);
        gb_totals_clear(&progress->totals);
        advance_media(progress);
    }
    return true;
}

static bool take_rows(gb_progress *progress, gb_value result)
{
    uint64_t rows_before = progress->totals.rows;
    if (!gb_progress_add_rows(progress, result, true))
        return false;
    if (!gb_parquet_parts_add(progress, result, progress->totals.rows))
        return refuse(progress, "the shard's sizes do not add up");
    gb_split_media_begin(&progress->media, &progress->round->parse->region, progress->schema,
                         progress->features);
    return gb_split_media_absorb(&progress->media, progress->round, progress->shards[progress->answered],
                                 rows_before, gb_value_get(result, "media")) ||
           refuse(progress, "the shard's media do not add up");
}

bool gb_progress_take(gb_progress *progress, gb_value result)
{
    if (progress->stage <= GB_STAGE_ROWS)
        gb_shapes_add(&progress->shapes, gb_value_get(result, "shape"), gb_progress_path(progress));
    if (progress->stage == GB_STAGE_ROWS && !take_rows(progress, result))
        return false;
    progress->has_misfit |= gb_value_bool(gb_value_get(result, "misfit"));
    progress->answered++;
    return true;
}

/* ---- From round to round ---- */

void gb_progress_save(gb_progress *progress, gb_tape *out)
{
    gb_tape_map(out);
    gb_put_uint(out, "stage", progress->stage);
    gb_put_value(out, "summary", progress->summary);
    gb_tape_string(out, "media");
    gb_split_media_save(&progress->media, out);
    gb_tape_string(out, "parts");
    gb_parts_save(&progress->parts, out);
    if (progress->stage != GB_STAGE_DONE) {
        gb_put_value(out, "schema", progress->schema);
        gb_put_value(out, "features", progress->features);
        gb_put_bool(out, "gaps", progress->minds_gaps);
        gb_put_uint(out, "answered", progress->answered);
        gb_put_uint(out, "typed", progress->typed);
        gb_put_bool(out, "misfit", progress->has_misfit);
        gb_put_value(out, "target", progress->target);
        gb_put_value(out, "shape", gb_tape_root(&progress->merged));
    }
    if (progress->totals.schema)
        gb_totals_save(&progress->totals, out);
    gb_tape_end(out);
}

bool gb_progress_load(gb_progress *progress, gb_value saved)
{
    if (gb_value_kind(saved) != GB_MAP)
        return true;
    progress->stage = (gb_stage)gb_value_uint(gb_value_get(saved, "stage"));
    progress->summary = gb_value_get(saved, "summary");
    progress->answered = gb_value_uint(gb_value_get(saved, "answered"));
    progress->typed = gb_value_uint(gb_value_get(saved, "typed"));
    progress->has_misfit = gb_value_bool(gb_value_get(saved, "misfit"));
    progress->target = gb_value_get(saved, "target");
    progress->minds_gaps = gb_value_bool(gb_value_get(saved, "gaps"));
    progress->schema = gb_value_get(saved, "schema");
    progress->features = gb_value_get(saved, "features");
    gb_parts_load(&progress->parts, gb_value_get(saved, "parts"));
    gb_shapes_add(&progress->shapes, gb_value_get(saved, "shape"), (gb_bytes){0});
    if (!gb_split_media_load(&progress->media, &progress->round->parse->region, gb_value_get(saved, "media")))
        return refuse(progress, "the media do not add up");
    return !gb_value_present(gb_value_get(saved, "rows")) ||
           gb_progress_add_rows(progress, saved, !gb_round_option(progress->round, "split"));
}

/* ---- Steps ---- */

void gb_progress_discard(const gb_progress *progress)
{
    if (progress->round->writes)
        gb_progress_write_path(progress, &progress->round->discarded);
    gb_parquet_parts_discard(progress);
    gb_media_discard(progress);
}

/* The caller's options come before the card's. Those that leave data out are for the planner to apply. */
static void put_options(const gb_progress *progress, gb_tape *out)
{
    gb_value sources[] = {progress->parse->session->task->options, gb_value_get(progress->config, "options"),
                          gb_value_get(progress->split, "options")};
    gb_put_map(out, "options");
    for (size_t i = 0; i < GB_COUNT(sources); i++) {
        GB_EACH_ENTRY (name, value, sources[i])
            gb_put_value(out, gb_value_text(name), value);
    }
    gb_tape_end(out);
}

void gb_progress_put_shared(const gb_progress *progress, gb_tape *out)
{
    gb_put_map(out, "shared");
    GB_EACH_ENTRY (key, value, gb_value_get(progress->split, "shared"))
        gb_put_value(out, gb_value_text(key), value);
    gb_put_value(out, "loader", gb_value_get(progress->config, "loader"));
    gb_put_value(out, "other_kinds", gb_value_get(progress->config, "other_kinds"));
    put_options(progress, out);
    if (gb_value_kind(progress->target) == GB_MAP)
        gb_put_value(out, "target", progress->target);
    gb_tape_end(out);
}

/* The media that a shard may name: the split's own, or all that lies beneath the folder of its metadata. */
static void put_media(const gb_progress *progress, size_t file, gb_tape *out)
{
    const gb_listing *listing = &progress->round->listing;
    gb_put_list(out, "files");
    if (file == SIZE_MAX) {
        GB_EACH_ITEM (index, gb_value_get(progress->split, "files"))
            gb_tape_bytes(out, listing->paths[gb_value_uint(index)]);
    } else if (is_read_by(progress, "metadata")) {
        gb_bytes folder = gb_path_folder(listing->paths[file]);
        size_t index = gb_listing_seek(listing, folder);
        for (; index < listing->count && gb_bytes_starts(listing->paths[index], folder); index++)
            gb_tape_bytes(out, listing->paths[index]);
    }
    gb_tape_end(out);
}

static void put_destination(const gb_progress *progress, gb_tape *out)
{
    const gb_round *round = progress->round;
    if (gb_round_option(round, "split")) {
        gb_put_string(out, "to", gb_round_option(round, "to"));
    } else if (round->writes) {
        gb_put_string(out, "to", "arrow");
        gb_tape_string(out, "output");
        gb_progress_write_path(progress, out);
    }
}

gb_tape *gb_progress_open_step(gb_progress *progress, size_t shard, bool is_first, size_t tag)
{
    size_t file = progress->shards[shard];
    gb_tape *out = gb_round_add_step(progress->round, GB_STEP_SHARD, file);
    gb_put_uint(out, "tag", tag);
    gb_put_bool(out, "optional", true);
    if (is_first)
        gb_progress_put_shared(progress, out);
    if (progress->stage == GB_STAGE_ROWS)
        put_destination(progress, out);
    gb_put_map(out, "request");
    gb_put_bytes(out, "path", file == SIZE_MAX ? GB_LITERAL("") : progress->round->listing.paths[file]);
    if (progress->stage == GB_STAGE_ROWS || file == SIZE_MAX)
        put_media(progress, file, out);
    if (progress->stage == GB_STAGE_TYPES && progress->minds_gaps)
        gb_put_bool(out, "gaps", true);
    if (is_first && !progress->totals.schema)
        gb_put_bool(out, "schema", true);
    return out;
}

void gb_progress_ask(gb_progress *progress, size_t tag)
{
    bool wants_rows = progress->stage == GB_STAGE_ROWS;
    bool wants_preview = !progress->totals.schema || progress->totals.preview.rows_left > 0;
    size_t stop = wants_rows ? progress->shard_count : progress->typed;
    if (progress->stage == GB_STAGE_MEDIA)
        gb_media_ask(progress, tag);
    if (progress->stage == GB_STAGE_PARQUET)
        gb_parquet_parts_ask(progress, tag);
    for (size_t i = progress->answered; progress->stage <= GB_STAGE_ROWS && i < stop; i++) {
        gb_tape *out = gb_progress_open_step(progress, i, i == progress->answered, tag);
        gb_put_bool(out, wants_rows ? "stats" : "infer_only", wants_rows || !progress->minds_gaps);
        if (wants_rows && gb_round_wants_parquet(progress->round))
            gb_put_bool(out, "batches", true);
        if (wants_rows && wants_preview)
            gb_put_bool(out, "preview", true);
        if (wants_rows && i >= progress->typed && progress->shard_count > 1)
            gb_put_bool(out, "guess", true);
        gb_tape_end(out);
        gb_tape_end(out);
    }
}
