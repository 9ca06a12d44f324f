/* restrict container|old-kernel|no-seccomp PROGRAM ARG...: runs a program under a filter like such a host's.
 */
#include <errno.h>
#include <seccomp.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

static int refuse(scmp_filter_ctx filter, int error, const char *const *calls)
{
    int failed = 0;
    for (; *calls; calls++)
        failed |= seccomp_rule_add(filter, SCMP_ACT_ERRNO(error), seccomp_syscall_resolve_name(*calls), 0);
    return failed;
}

static int add_rules(scmp_filter_ctx filter, const char *host)
{
    if (strcmp(host, "container") == 0)
        return refuse(filter, EPERM,
                      (const char *[]){"unshare", "setns", "mount", "umount2", "pivot_root", NULL});
    if (strcmp(host, "old-kernel") == 0)
        return refuse(filter, ENOSYS,
                      (const char *[]){"pidfd_open", "close_range", "openat2", "renameat2", "clone3", NULL});
    return refuse(filter, ENOSYS, (const char *[]){"seccomp", NULL}) |
           seccomp_rule_add(filter, SCMP_ACT_ERRNO(EINVAL), SCMP_SYS(prctl), 1,
                            SCMP_A0(SCMP_CMP_EQ, PR_SET_SECCOMP));
}

int main(int argc, char **argv)
{
    scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ALLOW);
    if (argc < 3 || add_rules(filter, argv[1]) != 0 || seccomp_load(filter) != 0) {
        fputs("restrict: cannot load the filter\n", stderr);
        return 125;
    }
    execv(argv[2], argv + 2);
    perror(argv[2]);
    return 126;
}
