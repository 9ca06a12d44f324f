/* The course of an upload: list, plan, find each split's schema, read the shards, scan all else. */
#include "worker/host/upload.h"

#include "worker/host/upload_state.h"

static gb_value shards_of(const gb_upload_split *split)
{
    return gb_value_get(split->plan, "shards");
}

static bool needs_merging(const gb_upload_split *split)
{
    return gb_value_size(shards_of(split)) > 1;
}

/* The caller's options come before the card's. Those that would leave data out do not apply. */
static void put_options(gb_tape *extra, const gb_upload *upload, const gb_upload_split *split)
{
    static const char *const left_out[] = {"to", "rows", "columns", "quick", "object", NULL};
    gb_value sources[] = {gb_tape_root(&upload->job->request.options),
                          gb_value_get(split->config, "options")};
    gb_put_map(extra, "options");
    for (size_t i = 0; i < GB_COUNT(sources); i++) {
        GB_EACH_ENTRY (name, value, sources[i]) {
            if (gb_word_index(left_out, gb_value_bytes(name)) < 0)
                gb_put_value(extra, gb_value_text(name), value);
        }
    }
    gb_tape_end(extra);
}

/* `file` is NULL for media without metadata. */
static void start_request(gb_tape *extra, const gb_upload *upload, const gb_upload_split *split,
                          const gb_upload_file *file)
{
    gb_tape_map(extra);
    gb_put_value(extra, "reader", gb_value_get(split->plan, "reader"));
    gb_put_bytes(extra, "path", gb_bytes_of(file ? file->path : ""));
    put_options(extra, upload, split);
}

static gb_status refuse(gb_upload *upload, const gb_upload_step *step, const char *detail)
{
    step->split->has_failed = true;
    gb_upload_find(upload, (gb_finding){.code = GB_WORKER_PROTOCOL, .fatal = true},
                   step->file ? step->file->path : NULL, detail);
    return GB_SUCCESS;
}

/* ---- The schema of a split ---- */

/* Most shards have the shape of the one before them. */
static gb_status collect_shape(gb_upload *upload, const gb_upload_step *step, gb_value result)
{
    gb_upload_split *split = step->split;
    gb_value shape = gb_value_get(result, "shape");
    gb_bytes latest = gb_bytes_slice(gb_buffer_bytes(&split->shapes.buffer), split->last_shape, SIZE_MAX);
    split->has_failed |= !gb_value_present(result);
    if (split->has_failed || gb_bytes_equal(latest, gb_value_encoding(shape)))
        return GB_SUCCESS;
    split->last_shape = split->shapes.buffer.size;
    gb_tape_value(&split->shapes, shape);
    gb_tape_string(&split->witnesses, step->file->path);
    gb_upload_keep(upload, gb_value_encoding(shape).size);
    return split->shapes.buffer.failed || split->witnesses.buffer.failed ? gb_no_memory() : GB_SUCCESS;
}

static gb_status infer_shards(gb_upload *upload, gb_upload_split *split)
{
    GB_EACH_ITEM (index, shards_of(split)) {
        GB_AUTO(gb_tape) extra = {0};
        gb_upload_step step = {GB_STEP_SHARD, &gb_file_step_rule,   gb_upload_file_at(upload, index),
                               split,         .is_rehearsal = true, .finish = collect_shape};
        start_request(&extra, upload, split, step.file);
        gb_put_bool(&extra, "infer_only", true);
        GB_TRY(gb_upload_add_step(upload, step, &extra));
    }
    return GB_SUCCESS;
}

static gb_value schema_of(const gb_upload_split *split)
{
    return gb_value_get(gb_tape_root(&split->shape), "schema");
}

static gb_status take_shape(gb_upload *upload, const gb_upload_step *step, gb_value result)
{
    gb_upload_split *split = step->split;
    split->has_failed |= !gb_value_present(result);
    if (split->has_failed)
        return GB_SUCCESS;
    gb_tape_value(&split->shape, gb_value_get(result, "shape"));
    gb_upload_keep(upload, split->shape.buffer.size);
    if (split->shape.buffer.failed)
        return gb_no_memory();
    split->schema = gb_schema_read(schema_of(split), &upload->region);
    if (!split->schema)
        return refuse(upload, step, "the split has no valid schema");
    split->nulls = gb_region_alloc(&upload->region, split->schema->child_count, sizeof *split->nulls);
    return split->nulls ? GB_SUCCESS : gb_no_memory();
}

static gb_status merge_shapes(gb_upload *upload, gb_upload_split *split)
{
    GB_AUTO(gb_tape) extra = {0};
    gb_tape_end(&split->shapes);
    gb_tape_end(&split->witnesses);
    gb_tape_map(&extra);
    gb_put_value(&extra, "shapes", gb_tape_root(&split->shapes));
    gb_put_value(&extra, "files", gb_tape_root(&split->witnesses));
    gb_tape_clear(&split->shapes);
    gb_tape_clear(&split->witnesses);
    gb_upload_step step = {GB_STEP_MERGE, &gb_file_step_rule, .split = split, .finish = take_shape};
    return gb_upload_add_step(upload, step, &extra);
}

static gb_status find_schemas(gb_upload *upload)
{
    for (size_t i = 0; i < upload->split_count; i++) {
        if (needs_merging(&upload->splits[i]))
            GB_TRY(infer_shards(upload, &upload->splits[i]));
    }
    GB_TRY(gb_upload_finish_steps(upload));
    for (size_t i = 0; i < upload->split_count; i++) {
        if (needs_merging(&upload->splits[i]) && !upload->splits[i].has_failed)
            GB_TRY(merge_shapes(upload, &upload->splits[i]));
    }
    return gb_upload_finish_steps(upload);
}

/* ---- Rows ---- */

static gb_status take_format(gb_upload *upload, const gb_upload_step *step, gb_value result)
{
    int index = gb_word_index(gb_format_rule.words, gb_value_bytes(gb_value_get(result, "format")));
    if (!step->file || index < 0)
        return GB_SUCCESS;
    gb_upload_identify(upload, step->file, gb_format_rule.words[index]);
    if (gb_value_uint(gb_value_get(result, "hooks")) > 0 &&
        gb_policy_rejects(upload->job->policy, "install_hooks"))
        gb_upload_find(upload, (gb_finding){.code = GB_POLICY_HOOK, .source = step->file->digest},
                       step->file->path, NULL);
    return GB_SUCCESS;
}

static bool add_counts(gb_upload_split *split, gb_value result)
{
    uint64_t rows = gb_value_uint(gb_value_get(result, "rows"));
    gb_iter nulls = gb_value_iter(gb_value_get(result, "nulls"));
    if (__builtin_add_overflow(split->rows, rows, &split->rows))
        return false;
    for (size_t i = 0; i < split->schema->child_count; i++) {
        uint64_t count = gb_value_uint(gb_iter_next(&nulls));
        if (count > rows)
            return false;
        split->nulls[i] += count;
    }
    return true;
}

static gb_status take_rows(gb_upload *upload, const gb_upload_step *step, gb_value result)
{
    gb_upload_split *split = step->split;
    GB_TRY(take_format(upload, step, result));
    if (!needs_merging(split))
        GB_TRY(take_shape(upload, step, result));
    split->has_failed |= !gb_value_present(result);
    if (split->has_failed)
        return GB_SUCCESS;
    if (step->gives_rows &&
        !gb_bytes_equal(gb_buffer_bytes(&step->job->schema.buffer), gb_value_encoding(schema_of(split))))
        return refuse(upload, step, "the rows do not have the schema of their split");
    if (!add_counts(split, result))
        return refuse(upload, step, "the counts do not add up");
    gb_upload_add_preview(upload, split, result);
    return GB_SUCCESS;
}

/* All that lies beneath the folder of a file is next to that file in the listing. */
static void write_neighbours(gb_tape *extra, const gb_upload *upload, const gb_upload_file *file)
{
    const char *slash = strrchr(file->path, '/');
    gb_bytes folder = gb_bytes_at(file->path, slash ? (size_t)(slash - file->path) + 1 : 0);
    while (file > upload->files && gb_bytes_starts(gb_bytes_of(file[-1].path), folder))
        file--;
    for (; file < upload->files + upload->file_count && gb_bytes_starts(gb_bytes_of(file->path), folder);
         file++)
        gb_tape_bytes(extra, gb_bytes_of(file->path));
}

static void put_media(gb_tape *extra, const gb_upload *upload, const gb_upload_step *step)
{
    gb_put_list(extra, "files");
    if (!step->file) {
        GB_EACH_ITEM (index, gb_value_get(step->split->plan, "files"))
            gb_tape_bytes(extra, gb_bytes_of(gb_upload_file_at(upload, index)->path));
    } else if (gb_value_is(gb_value_get(step->split->plan, "reader"), "metadata")) {
        write_neighbours(extra, upload, step->file);
    }
    gb_tape_end(extra);
}

/* After a failure the other shards are still read, for their findings alone. */
static gb_status read_shard(gb_upload *upload, gb_upload_split *split, gb_upload_file *file, bool is_first)
{
    GB_AUTO(gb_tape) extra = {0};
    if (gb_upload_is_over(upload) || (file && file->has_failed)) {
        split->has_failed = true;
        return GB_SUCCESS;
    }
    gb_upload_step step = {GB_STEP_SHARD, &gb_file_step_rule,      file,
                           split,         .opens_split = is_first, .finish = take_rows};
    step.gives_rows = upload->output >= 0 && !gb_outcome_fault(&upload->job->outcome);
    start_request(&extra, upload, split, file);
    if (split->schema)
        gb_put_value(&extra, "target", gb_tape_root(&split->shape));
    gb_put_bool(&extra, "preview", !split->preview_is_closed);
    put_media(&extra, upload, &step);
    return gb_upload_add_step(upload, step, &extra);
}

static gb_status read_split(gb_upload *upload, gb_upload_split *split)
{
    size_t count = 0;
    GB_EACH_ITEM (index, shards_of(split))
        GB_TRY(read_shard(upload, split, gb_upload_file_at(upload, index), count++ == 0));
    return count > 0 ? GB_SUCCESS : read_shard(upload, split, NULL, true);
}

static gb_status inspect_file(gb_upload *upload, gb_upload_file *file)
{
    GB_AUTO(gb_tape) extra = {0};
    gb_tape_map(&extra);
    gb_put_bool(&extra, "essential", file->is_shard);
    return gb_upload_add_step(
        upload, (gb_upload_step){GB_STEP_INSPECT, &gb_file_step_rule, file, .finish = take_format}, &extra);
}

/* ---- The whole ---- */

static void count_steps(gb_upload *upload)
{
    uint64_t count = 0;
    for (size_t i = 0; i < upload->split_count; i++)
        count +=
            1 + (needs_merging(&upload->splits[i]) ? 2 * gb_value_size(shards_of(&upload->splits[i])) : 0);
    for (size_t i = 0; i < upload->file_count; i++)
        count += !upload->files[i].is_scanned;
    upload->job->steps_known += count;
}

static gb_status run(gb_upload *upload)
{
    GB_TRY(gb_upload_list(upload));
    GB_TRY(gb_upload_plan(upload));
    count_steps(upload);
    for (size_t i = 0; i < upload->file_count; i++) {
        if (!upload->files[i].is_scanned)
            GB_TRY(inspect_file(upload, &upload->files[i]));
    }
    GB_TRY(find_schemas(upload));
    for (size_t i = 0; i < upload->split_count; i++)
        GB_TRY(read_split(upload, &upload->splits[i]));

    GB_TRY(gb_upload_finish_steps(upload));
    GB_TRY(gb_upload_close_arrow(upload));
    if (upload->job->outcome.out_of_memory)
        return gb_no_memory();
    gb_upload_write_identity(upload);
    if (!gb_upload_is_over(upload) && !gb_outcome_fault(&upload->job->outcome))
        gb_upload_write_result(upload);
    return GB_SUCCESS;
}

static void gb_upload_clear(gb_upload *upload)
{
    gb_upload_cancel_steps(upload);
    for (size_t i = 0; i < upload->split_count; i++) {
        gb_upload_split *split = &upload->splits[i];
        gb_tape_clear(&split->shapes);
        gb_tape_clear(&split->witnesses);
        gb_tape_clear(&split->shape);
        gb_tape_clear(&split->preview);
        gb_tape_clear(&split->preview_cut);
    }
    gb_fd_clear(&upload->arrow);
    gb_tape_clear(&upload->card);
    gb_tape_clear(&upload->plan);
    gb_region_clear(&upload->region);
}

gb_status gb_upload_run(gb_job *job, int folder, int output)
{
    GB_AUTO(gb_upload) upload = {.job = job, .folder = folder, .output = output, .arrow = -1};
    job->outcome.complete = true;
    return run(&upload);
}
