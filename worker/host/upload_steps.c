/* Runs the steps of an upload side by side, and takes their answers in order, so that timing changes nothing.
 */
#include <fcntl.h>

#include "worker/host/pool.h"
#include "worker/host/upload_state.h"

static size_t window_of(const gb_upload *upload)
{
    return GB_MIN(2 * upload->job->pool->max_jobs + 8, GB_MAX_STEPS_IN_FLIGHT);
}

static void drop_oldest(gb_upload *upload)
{
    gb_upload_step *step = gb_upload_step_at(upload, 0);
    gb_job_free(step->job);
    gb_fd_clear(&step->spool);
    upload->first_step++;
    upload->step_count--;
}

void gb_upload_cancel_steps(gb_upload *upload)
{
    for (size_t i = 0; i < upload->step_count; i++) {
        if (gb_upload_step_at(upload, i)->job)
            gb_job_cancel(gb_upload_step_at(upload, i)->job);
    }
    while (upload->step_count > 0)
        drop_oldest(upload);
}

static void report_change(gb_upload *upload, gb_upload_file *file)
{
    file->has_failed = true;
    gb_upload_find(upload, (gb_finding){.code = GB_INPUT_CHANGED, .fatal = true}, file->path, NULL);
}

/* Each step takes its own snapshot, and one digest must stand for them all. */
static bool is_unchanged(gb_upload_file *file, const gb_input *input)
{
    if (!file->digest.hex[0])
        file->digest = input->digest;
    return input->size == file->size && strcmp(file->digest.hex, input->digest.hex) == 0;
}

/* Gives the result, or an absent value if the step failed. */
static gb_value take_outcome(gb_upload *upload, const gb_upload_step *step)
{
    const gb_outcome *outcome = &step->job->outcome;
    gb_outcome *whole = &upload->job->outcome;
    bool has_failed = gb_outcome_fault(outcome);
    whole->cpu_us += outcome->cpu_us;
    whole->peak_bytes = GB_MAX(whole->peak_bytes, outcome->peak_bytes);
    if (has_failed || !step->is_rehearsal)
        gb_upload_adopt(upload, step);
    if (step->file && !is_unchanged(step->file, &step->job->input)) {
        report_change(upload, step->file);
        return (gb_value){0};
    }
    if (step->file)
        step->file->has_failed |= has_failed;
    return has_failed ? (gb_value){0} : gb_tape_root(&outcome->result);
}

static gb_status finish(gb_upload *upload, const gb_upload_step *step)
{
    if (step->job && step->gives_rows)
        GB_TRY(gb_upload_write_rows(upload));
    if (gb_upload_is_over(upload))
        return GB_SUCCESS;
    if (step->job && gb_job_wait(step->job) == GB_FAILED)
        return gb_job_error(step->job);
    if (gb_upload_is_over(upload))
        return GB_SUCCESS;
    return step->finish(upload, step, step->job ? take_outcome(upload, step) : (gb_value){0});
}

static gb_status finish_oldest(gb_upload *upload)
{
    gb_status status = finish(upload, gb_upload_step_at(upload, 0));
    drop_oldest(upload);
    upload->job->steps_done++;
    return status;
}

gb_status gb_upload_finish_steps(gb_upload *upload)
{
    while (upload->step_count > 0)
        GB_TRY(finish_oldest(upload));
    return GB_SUCCESS;
}

/* Leaves -1 if the file is no longer the plain file that was listed. */
static gb_status open_file(gb_upload *upload, gb_upload_file *file, gb_fd *ret_fd)
{
    struct stat status;
    GB_AUTO(gb_fd) fd = gb_upload_open(upload, file->path, 0);
    if (fd < 0 && errno != ENOENT && errno != ELOOP && errno != ENOTDIR)
        return gb_system_error("cannot open %s", file->path);
    if (fd >= 0 && fstat(fd, &status) == 0 && S_ISREG(status.st_mode))
        *ret_fd = gb_fd_take(&fd);
    else
        report_change(upload, file);
    return GB_SUCCESS;
}

static gb_status submit(gb_upload *upload, gb_upload_step *step, const gb_tape *extra)
{
    GB_AUTO(gb_fd) fd = -1;
    GB_AUTO(gb_tape) options = {0};
    if (step->file)
        GB_TRY(open_file(upload, step->file, &fd));
    if (step->file && fd < 0)
        return GB_SUCCESS;
    gb_tape_map(&options);
    if (step->gives_rows)
        gb_put_string(&options, "to", "arrow");
    gb_tape_end(&options);
    if (options.buffer.failed || extra->buffer.failed)
        return gb_no_memory();
    gb_request borrowed = {
        .action = step->gives_rows ? GB_READ : GB_SCAN,
        .name = (char *)(step->file ? step->file->path : step->format),
        .format = (char *)step->format,
        .in_place = upload->job->request.in_place,
        .limits = upload->job->request.limits,
        .options = options,
        .extra = *extra,
        .result_rule = step->rule,
    };
    gb_origin origin = {.fd = fd, .bytes = step->file ? NULL : &GB_LITERAL("")};
    return gb_step_submit(upload->job->pool, upload->job, &borrowed, origin, &step->job);
}

gb_status gb_upload_add_step(gb_upload *upload, gb_upload_step step, gb_tape *extra)
{
    if (upload->step_count == window_of(upload))
        GB_TRY(finish_oldest(upload));
    if (gb_upload_is_over(upload))
        return GB_SUCCESS;
    gb_tape_end(extra);
    step.spool = -1;
    GB_TRY(submit(upload, &step, extra));
    *gb_upload_step_at(upload, upload->step_count++) = step;
    return GB_SUCCESS;
}
