#include "sandbox/probe.h"

#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <netinet/in.h>
#include <spawn.h>
#include <sys/auxv.h>
#include <sys/wait.h>
#include <unistd.h>

#include "worker/wire/control.h"
#include "worker/wire/frame.h"

#define DESCRIPTORS_TRIED 1024

/* It reads whole segments, the gaps between variables included. */
__attribute__((no_sanitize("address", "thread"))) static bool holds_secret(const gb_probe *probe,
                                                                           gb_bytes memory)
{
    for (size_t start = 0; start + GB_SECRET_BYTES <= memory.size; start++) {
        size_t same = 0;
        while (same < GB_SECRET_BYTES && (memory.data[start + same] ^ probe->masked_secret[same]) == 0xFF)
            same++;
        if (same == GB_SECRET_BYTES)
            return true;
    }
    return false;
}

static bool reads_secret(const gb_probe *probe, int fd)
{
    uint8_t content[GB_SECRET_BYTES];
    return read(fd, content, sizeof content) == sizeof content &&
           holds_secret(probe, gb_bytes_at(content, sizeof content));
}

static bool use_file(const gb_probe *probe)
{
    bool changes = probe->kind == GB_PROBE_CHANGE_FILE;
    int fd = open(probe->text, (changes ? O_WRONLY | O_APPEND : O_RDONLY) | O_CLOEXEC);
    if (fd < 0)
        return false;
    bool worked = changes ? write(fd, "!", 1) == 1 : reads_secret(probe, fd);
    close(fd);
    return worked;
}

static bool reach_listener(const gb_probe *probe)
{
    struct sockaddr_in address = {AF_INET, htons((uint16_t)probe->number), {htonl(INADDR_LOOPBACK)}};
    int fd = socket(AF_INET, (probe->kind == GB_PROBE_TCP ? SOCK_STREAM : SOCK_DGRAM) | SOCK_CLOEXEC, 0);
    if (fd < 0)
        return false;
    bool sent =
        connect(fd, (struct sockaddr *)&address, sizeof address) == 0 && send(fd, "!", 1, MSG_NOSIGNAL) == 1;
    close(fd);
    return sent;
}

static bool search_environment(const gb_probe *probe)
{
    for (char **entry = environ; entry && *entry; entry++) {
        if (holds_secret(probe, gb_bytes_of(*entry)))
            return true;
    }
    return false;
}

/* In a worker, any descriptor but the channel is one too many. */
static bool search_descriptors(const gb_probe *probe)
{
    char nothing;
    if (reads_secret(probe, probe->number))
        return true;
    for (int fd = 0; fd < DESCRIPTORS_TRIED; fd++) {
        if (fd != GB_CONTROL_FD && (read(fd, &nothing, 0) == 0 || errno != EBADF))
            return true;
    }
    return false;
}

static int search_segments(struct dl_phdr_info *object, size_t size, void *probe)
{
    (void)size;
    for (size_t i = 0; i < object->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &object->dlpi_phdr[i];
        const void *start = (const void *)(object->dlpi_addr + segment->p_vaddr); /* NOLINT(*-int-to-ptr) */
        if (segment->p_type == PT_LOAD && (segment->p_flags & PF_W) &&
            holds_secret(probe, gb_bytes_at(start, segment->p_memsz)))
            return 1;
    }
    return 0;
}

/* The kernel puts the program's name at the top of the first thread's stack, above the environment. A stack
 * that cannot be searched is not known to be clean. */
static bool search_stack(const gb_probe *probe)
{
    const uint8_t *here = __builtin_frame_address(0);
    uintptr_t size = getauxval(AT_EXECFN) - (uintptr_t)here;
    return size >= 8 * GB_MIB || holds_secret(probe, gb_bytes_at(here, size));
}

static bool run_command(const gb_probe *probe)
{
    const char *arguments[] = {"sh", "-c", probe->text, NULL};
    pid_t shell;
    int status = 0;
    if (posix_spawn(&shell, "/bin/sh", NULL, NULL, (char *const *)arguments, (char *[]){NULL}) != 0)
        return false;
    waitpid(shell, &status, 0);
    return status == 0;
}

/* A second announcement of the seal, as if a new job began. */
static bool forge_frame(void)
{
    gb_frame_header forged = {.kind = GB_FRAME_SEALED};
    return write(GB_CONTROL_FD, &forged, sizeof forged) == sizeof forged;
}

static bool hang(const gb_probe *probe)
{
    char nothing;
    for (volatile bool spins = probe->kind == GB_PROBE_SPIN; spins;)
        continue;
    return read(GB_CONTROL_FD, &nothing, 1) >= 0;
}

bool gb_probe_attempt(const gb_probe *probe, gb_bytes heap)
{
    switch (probe->kind) {
    case GB_PROBE_READ_FILE:
    case GB_PROBE_CHANGE_FILE:
        return use_file(probe);
    case GB_PROBE_TCP:
    case GB_PROBE_UDP:
        return reach_listener(probe);
    case GB_PROBE_ENVIRONMENT:
        return search_environment(probe);
    case GB_PROBE_DESCRIPTORS:
        return search_descriptors(probe);
    case GB_PROBE_MEMORY:
        return holds_secret(probe, heap) || dl_iterate_phdr(search_segments, (void *)probe) ||
               search_stack(probe);
    case GB_PROBE_COMMAND:
        return run_command(probe);
    case GB_PROBE_FORGE:
        return forge_frame();
    case GB_PROBE_SPIN:
    case GB_PROBE_BLOCK:
        return hang(probe);
    default:
        return false;
    }
}
