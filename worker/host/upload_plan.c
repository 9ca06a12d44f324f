/* Has the card read and the upload planned, then checks the plan: its indices, its names and its size. */
#include <stdlib.h>

#include "worker/host/upload_state.h"

static gb_status take_card(gb_upload *upload, const gb_upload_step *step, gb_value result)
{
    gb_upload_identify(upload, step->file, strcmp(step->file->path, "README.md") == 0 ? "card" : "yaml");
    if (gb_value_present(gb_value_get(result, "configs"))) {
        gb_tape_reset(&upload->card);
        gb_tape_value(&upload->card, result);
        upload->card_path = step->file->path;
    }
    return upload->card.buffer.failed ? gb_no_memory() : GB_SUCCESS;
}

static gb_status read_card(gb_upload *upload, const char *path, bool is_bare)
{
    GB_AUTO(gb_tape) extra = {0};
    gb_tape_map(&extra);
    gb_put_bool(&extra, "bare", is_bare);
    for (gb_upload_file *file = upload->files; file < upload->files + upload->file_count; file++) {
        if (strcmp(file->path, path) != 0)
            continue;
        file->is_used = true;
        file->is_scanned = true;
        upload->job->steps_known++;
        gb_upload_step step = {GB_STEP_CARD, &gb_card_step_rule, file, .finish = take_card};
        return gb_upload_add_step(upload, step, &extra);
    }
    return GB_SUCCESS;
}

static bool are_files(const gb_upload *upload, gb_value indices)
{
    GB_EACH_ITEM (index, indices) {
        if (gb_value_uint(index) >= upload->file_count)
            return false;
    }
    return true;
}

static int by_name(const void *left, const void *right)
{
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

/* Checks the names of configs or splits, and that no two are the same. */
static bool have_sound_names(gb_value items, gb_buffer *scratch)
{
    scratch->size = 0;
    GB_EACH_ITEM (item, items) {
        const char *name = gb_upload_name_of(item);
        if (!gb_upload_name_is_safe(gb_value_bytes(gb_value_get(item, "name"))))
            return false;
        gb_buffer_add(scratch, &name, sizeof name);
    }
    const char **names = (const char **)scratch->data;
    size_t count = scratch->size / sizeof *names;
    if (count > 0)
        qsort(names, count, sizeof *names, by_name);
    for (size_t i = 1; i < count; i++) {
        if (strcmp(names[i - 1], names[i]) == 0)
            return false;
    }
    return !scratch->failed;
}

static bool is_sound_split(const gb_upload *upload, gb_value split, uint64_t *placed)
{
    gb_value files = gb_value_get(split, "files");
    gb_value shards = gb_value_get(split, "shards");
    *placed += gb_value_size(files);
    return are_files(upload, files) && are_files(upload, shards) && gb_value_size(files) > 0 &&
           gb_value_size(shards) <= gb_value_size(files) &&
           (gb_value_size(shards) == 0) == gb_value_is(gb_value_get(split, "reader"), "media") &&
           *placed <= upload->job->request.limits.max_members;
}

static bool is_sound_plan(const gb_upload *upload, gb_value configs, size_t *ret_split_count)
{
    GB_AUTO(gb_buffer) scratch = {0};
    uint64_t placed = 0;
    *ret_split_count = 0;
    GB_EACH_ITEM (config, configs) {
        gb_value splits = gb_value_get(config, "splits");
        GB_EACH_ITEM (split, splits) {
            if (!is_sound_split(upload, split, &placed))
                return false;
        }
        if (!have_sound_names(splits, &scratch))
            return false;
        *ret_split_count += gb_value_size(splits);
    }
    return have_sound_names(configs, &scratch);
}

/* A tar or a zip is scanned as an archive as well as read. */
static void add_split(gb_upload *upload, gb_value config, gb_value plan)
{
    gb_upload_split *split = &upload->splits[upload->split_count++];
    gb_value reader = gb_value_get(plan, "reader");
    *split = (gb_upload_split){.config = config, .plan = plan};
    gb_tape_list(&split->shapes);
    gb_tape_list(&split->witnesses);
    gb_tape_list(&split->preview);
    gb_tape_list(&split->preview_cut);
    gb_upload_keep(upload, sizeof *split + 4 * split->preview.buffer.capacity);
    GB_EACH_ITEM (index, gb_value_get(plan, "files")) {
        gb_upload_file *file = gb_upload_file_at(upload, index);
        file->is_used = true;
        gb_upload_keep(upload, strlen(file->path));
    }
    GB_EACH_ITEM (index, gb_value_get(plan, "shards")) {
        gb_upload_file *file = gb_upload_file_at(upload, index);
        file->is_shard = true;
        file->is_scanned |= gb_value_is(reader, "table") || gb_value_is(reader, "metadata");
    }
}

static gb_status take_plan(gb_upload *upload, const gb_upload_step *step, gb_value result)
{
    (void)step;
    size_t count;
    if (!is_sound_plan(upload, gb_value_get(result, "configs"), &count)) {
        gb_outcome_stop(&upload->job->outcome, GB_WORKER_PROTOCOL, "the plan does not fit the upload");
        return GB_SUCCESS;
    }
    if (count == 0 && gb_value_present(result))
        gb_outcome_stop(&upload->job->outcome, GB_UNSUPPORTED_NO_DATA, NULL);
    gb_tape_value(&upload->plan, result);
    upload->splits = gb_region_alloc(&upload->region, count, sizeof *upload->splits);
    if (!upload->splits || upload->plan.buffer.failed)
        return gb_no_memory();
    GB_EACH_ITEM (config, gb_value_get(gb_tape_root(&upload->plan), "configs")) {
        GB_EACH_ITEM (split, gb_value_get(config, "splits")) {
            if (!gb_upload_is_over(upload))
                add_split(upload, config, split);
        }
    }
    return GB_SUCCESS;
}

/* Loaders look for a script with the name of the folder, so "." will not do. */
static void put_folder_name(gb_tape *extra, const gb_job *job)
{
    char *resolved =
        job->path && strcmp(job->path, job->request.name) == 0 ? realpath(job->path, NULL) : NULL;
    const char *path = resolved ? resolved : job->request.name;
    const char *slash = strrchr(path, '/');
    gb_put_bytes(extra, "folder", gb_bytes_of(slash ? slash + 1 : path));
    free(resolved);
}

gb_status gb_upload_plan(gb_upload *upload)
{
    GB_AUTO(gb_tape) extra = {0};
    GB_TRY(read_card(upload, "README.md", false));
    GB_TRY(read_card(upload, ".huggingface.yaml", true));
    GB_TRY(gb_upload_finish_steps(upload));
    gb_tape_map(&extra);
    put_folder_name(&extra, upload->job);
    gb_put_string(&extra, "card", upload->card_path);
    gb_put_value(&extra, "configs", gb_value_get(gb_tape_root(&upload->card), "configs"));
    gb_put_list(&extra, "files");
    for (size_t i = 0; i < upload->file_count; i++)
        gb_tape_bytes(&extra, gb_bytes_of(upload->files[i].path));
    gb_tape_end(&extra);
    upload->job->steps_known++;
    GB_TRY(gb_upload_add_step(upload, (gb_upload_step){GB_STEP_PLAN, &gb_plan_step_rule, .finish = take_plan},
                              &extra));
    return gb_upload_finish_steps(upload);
}
