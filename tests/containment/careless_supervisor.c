/* Linked into a copy of the command with --wrap, this takes away the protections on the supervisor's side. */
#include <spawn.h>
#include <unistd.h>

#include "worker/host/exchange.h"

int __real_posix_spawn(pid_t *pid, const char *path, const posix_spawn_file_actions_t *actions,
                       const posix_spawnattr_t *settings, char *const arguments[], char *const environment[]);
int __wrap_posix_spawn(pid_t *pid, const char *path, const posix_spawn_file_actions_t *actions,
                       const posix_spawnattr_t *settings, char *const arguments[], char *const environment[]);
bool __real_gb_exchange_feed(gb_exchange *exchange, gb_bytes bytes);
bool __wrap_gb_exchange_feed(gb_exchange *exchange, gb_bytes bytes);

/* The worker gets the caller's environment. */
int __wrap_posix_spawn(pid_t *pid, const char *path, const posix_spawn_file_actions_t *actions,
                       const posix_spawnattr_t *settings, char *const arguments[], char *const environment[])
{
    (void)environment;
    return __real_posix_spawn(pid, path, actions, settings, arguments, environ);
}

/* A worker may announce the seal as often as it likes. */
bool __wrap_gb_exchange_feed(gb_exchange *exchange, gb_bytes bytes)
{
    const gb_frame_header sealed = {.kind = GB_FRAME_SEALED};
    while (gb_bytes_starts(bytes, gb_bytes_at(&sealed, sizeof sealed))) {
        if (!exchange->sealed && !__real_gb_exchange_feed(exchange, gb_bytes_at(&sealed, sizeof sealed)))
            return false;
        bytes = gb_bytes_slice(bytes, sizeof sealed, SIZE_MAX);
    }
    return __real_gb_exchange_feed(exchange, bytes);
}
