/* Joins the batches of a split's shards into CONFIG/SPLIT.arrow, in order, while the shards are read at once.
 */
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <unistd.h>

#include "worker/host/arrow_ipc.h"
#include "worker/host/upload_state.h"

/* The rows of a smaller shard can wait in its step's own queue. */
#define SPOOLED_FROM_BYTES (256 * GB_KIB)
#define NEW_FILE (O_CREAT | O_EXCL | O_NOFOLLOW | O_CLOEXEC)

static gb_status cannot_write(void)
{
    return gb_system_error("cannot write the Arrow files");
}

static gb_status write_counted(gb_upload *upload, int fd, gb_bytes bytes)
{
    upload->written_bytes += bytes.size;
    if (upload->written_bytes > upload->job->request.limits.max_output_bytes)
        gb_upload_exceed(upload, GB_LIMIT_OUTPUT);
    return gb_upload_is_over(upload) || gb_write_all(fd, bytes) ? GB_SUCCESS : cannot_write();
}

/* The names were checked with the plan: each is one plain part of a path. */
static gb_status open_arrow(gb_upload *upload, const gb_upload_split *split)
{
    char name[256];
    const char *config = gb_upload_name_of(split->config);
    snprintf(name, sizeof name, "%s.arrow", gb_upload_name_of(split->plan));
    if (mkdirat(upload->output, config, 0755) < 0 && errno != EEXIST)
        return cannot_write();
    GB_AUTO(gb_fd) folder = openat(upload->output, config, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    upload->arrow = folder < 0 ? -1 : openat(folder, name, O_WRONLY | NEW_FILE, 0644);
    return upload->arrow >= 0 ? GB_SUCCESS : cannot_write();
}

gb_status gb_upload_close_arrow(gb_upload *upload)
{
    GB_AUTO(gb_buffer) end = {0};
    GB_AUTO(gb_fd) arrow = gb_fd_take(&upload->arrow);
    if (arrow < 0)
        return GB_SUCCESS;
    gb_arrow_write_end(&end);
    GB_TRY(end.failed ? gb_no_memory() : write_counted(upload, arrow, gb_buffer_bytes(&end)));
    return close(gb_fd_take(&arrow)) == 0 ? GB_SUCCESS : cannot_write();
}

/* Waits for one chunk. Only the first shard of a split gives the file its schema, and none gives it its end.
 */
static gb_status move_chunk(gb_upload *upload, gb_upload_step *step, int to)
{
    const gb_chunk *chunk = gb_job_next_chunk(step->job);
    step->is_drained = !chunk;
    if (!chunk || chunk->kind == GB_CHUNK_ARROW_END ||
        (chunk->kind == GB_CHUNK_ARROW_SCHEMA && !step->opens_split))
        return GB_SUCCESS;
    return write_counted(upload, to, gb_buffer_bytes(&chunk->content));
}

/* No config's name starts with a dot, so this one is free. */
static gb_status spool_chunk(gb_upload *upload, gb_upload_step *step)
{
    if (step->spool < 0) {
        step->spool = openat(upload->output, ".spool", O_RDWR | NEW_FILE, 0600);
        if (step->spool < 0 || unlinkat(upload->output, ".spool", 0) < 0)
            return cannot_write();
    }
    return move_chunk(upload, step, step->spool);
}

static bool is_worth_spooling(const gb_upload_step *step)
{
    return step->job && step->gives_rows && !step->is_drained && step->file &&
           step->file->size >= SPOOLED_FROM_BYTES;
}

/* Returns when the oldest step is ready, or at once if there is nothing else to wait for. */
static gb_status spool_others(gb_upload *upload)
{
    struct pollfd watched[GB_MAX_STEPS_IN_FLIGHT];
    for (;;) {
        nfds_t count = 1;
        for (size_t i = 1; i < upload->step_count; i++) {
            gb_upload_step *step = gb_upload_step_at(upload, i);
            if (is_worth_spooling(step) && gb_job_ready(step->job))
                GB_TRY(spool_chunk(upload, step));
            watched[count].events = POLLIN;
            if (is_worth_spooling(step))
                GB_TRY(gb_job_fd(step->job, &watched[count++].fd));
        }
        gb_job *oldest = gb_upload_step_at(upload, 0)->job;
        if (count == 1 || gb_job_ready(oldest) || gb_upload_is_over(upload))
            return GB_SUCCESS;
        watched[0].events = POLLIN;
        GB_TRY(gb_job_fd(oldest, &watched[0].fd));
        if (poll(watched, count, -1) < 0 && errno != EINTR)
            return gb_system_error("cannot wait for a step");
    }
}

static gb_status append_spool(gb_upload *upload, gb_upload_step *step)
{
    off_t size = lseek(step->spool, 0, SEEK_END);
    gb_input spooled = {.fd = step->spool, .size = (uint64_t)size};
    if (size < 0 || !gb_input_copy(&spooled, upload->arrow))
        return cannot_write();
    gb_fd_clear(&step->spool);
    return GB_SUCCESS;
}

gb_status gb_upload_write_rows(gb_upload *upload)
{
    gb_upload_step *step = gb_upload_step_at(upload, 0);
    /* Nothing will be published, so the rows are left for gb_job_wait to drop. */
    if (gb_upload_is_over(upload) || gb_outcome_fault(&upload->job->outcome))
        return GB_SUCCESS;
    if (step->opens_split) {
        GB_TRY(gb_upload_close_arrow(upload));
        GB_TRY(open_arrow(upload, step->split));
    }
    if (step->spool >= 0)
        GB_TRY(append_spool(upload, step));
    while (!step->is_drained && !gb_upload_is_over(upload)) {
        GB_TRY(spool_others(upload));
        GB_TRY(move_chunk(upload, step, upload->arrow));
    }
    return GB_SUCCESS;
}
