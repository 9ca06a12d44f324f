/* A worker that does as its artifact says. It is never installed.
 *
 * An artifact that starts "MISBEHAVE word\n" gets that behaviour, and any other is parsed as usual.
 * One that starts "ANSWER " has its answer in JSON, and so has a card whose `configs` is {ANSWER: ...}.
 */
#include <assert.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "parsers/core/open.h"
#include "parsers/document/json.h"
#include "sandbox/seal.h"
#include "worker/guest/channel.h"
#include "worker/guest/guest.h"
#include "worker/wire/cursor.h"

static void send_raw(gb_bytes bytes)
{
    while (bytes.size > 0) {
        ssize_t written = write(GB_CONTROL_FD, bytes.data, bytes.size);
        if (written < 0)
            gb_exit(1);
        bytes = gb_bytes_slice(bytes, (size_t)written, SIZE_MAX);
    }
}

static size_t recurse(const volatile size_t *depth)
{
    volatile size_t deeper = *depth + 1;
    return deeper == 0 ? 0 : recurse(&deeper) + deeper;
}

static void exhaust_memory(void)
{
    static void *volatile kept;
    do
        kept = malloc(GB_MIB);
    while (kept);
}

static void crash(gb_bytes word, gb_bytes artifact)
{
    static char small[4];
    volatile size_t size = artifact.size;
    if (gb_bytes_is(word, "write-to-artifact"))
        *(volatile uint8_t *)artifact.data = 0;
    if (gb_bytes_is(word, "abort"))
        abort();
    if (gb_bytes_is(word, "overflow-stack"))
        recurse(&(size_t){0});
    if (gb_bytes_is(word, "overflow-buffer"))
        __builtin___memcpy_chk(small, artifact.data, size, sizeof small);
    if (gb_bytes_is(word, "exit-3"))
        exit(3);
    assert(!gb_bytes_is(word, "assert"));
}

/* The bytes after the first line are sent as they are, and then it does what the word says. */
static void misbehave(gb_bytes word, gb_bytes frames, gb_bytes artifact)
{
    char nothing;
    do
        send_raw(frames);
    while (gb_bytes_is(word, "flood"));
    crash(word, artifact);
    if (gb_bytes_is(word, "open"))
        open("canary", O_RDONLY);
    if (gb_bytes_is(word, "exit-group"))
        syscall(SYS_exit_group, 0);
    if (gb_bytes_is(word, "exhaust"))
        exhaust_memory();
    while (gb_bytes_is(word, "block") && read(GB_CONTROL_FD, &nothing, 1) <= 0)
        continue;
    for (volatile bool spins = gb_bytes_is(word, "spin"); spins;)
        continue;
    gb_exit(0);
}

/* A lie within the schema, for the steps of an upload: the frames are given as values. */
static bool send_answer(const gb_task *task, gb_value answer)
{
    gb_session session = {.task = task, .sink.write = gb_channel_write};
    if (task->action == GB_TASK_READ)
        gb_send_value(&session, GB_FRAME_SCHEMA, gb_value_get(answer, "schema"));
    gb_send_value(&session, GB_FRAME_RESULT, gb_value_get(answer, "result"));
    return true;
}

static bool run(const gb_task *task, gb_bytes artifact)
{
    gb_value answer = gb_value_get(gb_value_get(task->extra, "configs"), "ANSWER");
    if (gb_value_present(answer))
        return send_answer(task, answer);
    gb_cursor script = gb_cursor_over(artifact);
    gb_bytes word;
    if (gb_cursor_accept(&script, GB_LITERAL("ANSWER "))) {
        GB_AUTO(gb_tape) given = {0};
        gb_text_fault fault;
        gb_json_options options = {.fault = &fault};
        return gb_json_read(&(gb_parse){.limits = &task->limits}, gb_cursor_rest(&script), &options,
                            &given) &&
               send_answer(task, gb_tape_root(&given));
    }
    if (gb_cursor_accept(&script, GB_LITERAL("MISBEHAVE "))) {
        const uint8_t *newline = memchr(script.at, '\n', script.left);
        if (newline && gb_cursor_take(&script, (size_t)(newline - script.at), &word) &&
            gb_cursor_skip(&script, 1))
            misbehave(word, gb_cursor_rest(&script), artifact);
    }
    return gb_run_task(task, artifact, (gb_sink){.write = gb_channel_write});
}

static void warm(gb_buffer *versions)
{
    gb_formats_warm();
    gb_formats_versions(versions);
}

int main(int argc, char **argv)
{
    return gb_zygote_main(&(gb_guest){.warm = warm, .run = run}, argc, argv);
}
