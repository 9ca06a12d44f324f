#include "worker/host/supervise.h"

#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/socket.h>

#define BLOCK_BYTES (64 * GB_KIB)
#define HEAD_START_US 2000

typedef enum {
    CHANNEL_BUSY,
    CHANNEL_QUIET,
    CHANNEL_CLOSED,
    CHANNEL_REFUSED,
} channel_state;

bool gb_supervision_holds(gb_supervision *watch)
{
    const gb_code *stop = *watch->stop;
    if (!stop && gb_now_us() >= watch->deadline_us)
        stop = GB_LIMIT_TIME;
    return !stop || gb_output_stop(&watch->exchange->output, stop);
}

static channel_state receive(gb_supervision *watch)
{
    uint8_t block[BLOCK_BYTES];
    uint8_t *room = NULL;
    size_t lacking = gb_exchange_room(watch->exchange, &room);
    bool is_direct = lacking >= sizeof block;
    size_t capacity = is_direct ? lacking : sizeof block;
    ssize_t size = recv(watch->worker->channel, is_direct ? room : block, capacity, MSG_DONTWAIT);
    if (size <= 0)
        return size < 0 && (errno == EAGAIN || errno == EINTR) ? CHANNEL_QUIET : CHANNEL_CLOSED;
    if (is_direct ? !gb_exchange_advance(watch->exchange, (size_t)size)
                  : !gb_exchange_feed(watch->exchange, gb_bytes_at(block, (size_t)size)))
        return CHANNEL_REFUSED;
    return (size_t)size == capacity || watch->worker->has_ended ? CHANNEL_BUSY : CHANNEL_QUIET;
}

/* Returns whether the channel has something to read. */
static bool await_news(gb_supervision *watch, bool channel_is_open, uint64_t until_us)
{
    struct pollfd watched[] = {
        {channel_is_open ? watch->worker->channel : -1, POLLIN},
        {watch->launcher->control, POLLIN},
        {watch->bell, POLLIN},
    };
    if (poll(watched, GB_COUNT(watched), gb_ms_until(until_us)) <= 0)
        return false;
    if (watched[1].revents)
        gb_launcher_listen(watch->launcher);
    if (watched[2].revents)
        gb_bell_silence(watch->bell);
    return watched[0].revents != 0;
}

/* Most small jobs end within a moment, and their frames fit the socket. Waking once, for the end, costs much
 * less than waking for each frame. */
static void let_it_run(gb_supervision *watch)
{
    uint64_t until_us = gb_now_us() + HEAD_START_US;
    while (!watch->worker->has_ended && gb_now_us() < until_us)
        await_news(watch, false, until_us);
}

/* True if the worker ended by itself, and all that it sent was taken. */
static bool follow(gb_supervision *watch)
{
    channel_state channel = CHANNEL_BUSY;
    let_it_run(watch);
    while (channel != CHANNEL_CLOSED || !watch->worker->has_ended) {
        if (channel == CHANNEL_REFUSED || !gb_supervision_holds(watch))
            return false;
        if (channel == CHANNEL_BUSY || await_news(watch, channel != CHANNEL_CLOSED, watch->deadline_us))
            channel = receive(watch);
    }
    return true;
}

/* The worker's own timer strikes when the supervisor was held up past the deadline. */
static bool met_backstop(const gb_supervision *watch)
{
    uint64_t allowed_us = watch->exchange->output.task->limits.timeout_ms * 1000;
    return gb_now_us() >= watch->deadline_us || watch->worker->cpu_us >= allowed_us;
}

static void name_signal(gb_supervision *watch)
{
    gb_outcome *outcome = watch->exchange->output.outcome;
    int signal = watch->worker->signal;
    char detail[32];
    snprintf(detail, sizeof detail, "signal %d", signal);
    if (sigabbrev_np(signal))
        snprintf(detail, sizeof detail, "SIG%s", sigabbrev_np(signal));

    bool is_fault = signal == SIGSEGV || signal == SIGBUS || signal == SIGILL || signal == SIGFPE ||
                    signal == SIGTRAP || signal == SIGABRT;
    if (signal == SIGSYS || (signal == SIGKILL && gb_worker_broke_seal(watch->worker)))
        gb_outcome_stop(outcome, GB_WORKER_VIOLATION, NULL);
    else if (signal == SIGKILL && met_backstop(watch))
        gb_outcome_stop(outcome, GB_LIMIT_TIME, NULL);
    else
        gb_outcome_stop(outcome, is_fault ? GB_WORKER_CRASH : GB_WORKER_KILLED, detail);
}

static gb_status name_end(gb_supervision *watch)
{
    const gb_worker *worker = watch->worker;
    gb_output *output = &watch->exchange->output;
    if (!watch->exchange->sealed) {
        watch->launcher->is_spent = true;
        errno = worker->exit_status > GB_EXIT_LAUNCH ? worker->exit_status - GB_EXIT_LAUNCH : 0;
        return gb_system_error("the worker ended before it was sealed");
    }
    if (worker->signal != 0) {
        name_signal(watch);
    } else if (worker->exit_status == GB_EXIT_MEMORY) {
        output->outcome->peak_bytes = output->task->limits.max_memory_bytes;
        gb_output_stop(output, GB_LIMIT_MEMORY);
    } else if (worker->exit_status != GB_EXIT_DONE) {
        gb_outcome_stop(output->outcome, GB_WORKER_CRASH, "it exited with a failure");
    } else if (!gb_exchange_has_ended(watch->exchange)) {
        gb_output_refuse(output, "it exited without ending its answer");
    }
    return GB_SUCCESS;
}

gb_status gb_supervise(gb_supervision *watch)
{
    gb_output *output = &watch->exchange->output;
    bool ended_by_itself = follow(watch);
    gb_launcher_kill(watch->launcher, watch->worker);
    gb_fd_clear(&watch->worker->channel);
    output->outcome->cpu_us = watch->worker->cpu_us;
    gb_status status = ended_by_itself ? name_end(watch) : output->status;
    /* Such an end may have been a guess at the address layout. */
    if (gb_outcome_worker_fault(output->outcome))
        watch->launcher->is_spent = true;
    return status;
}
