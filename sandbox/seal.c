#include "sandbox/seal.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

static struct sock_filter instructions[64];
static struct sock_fprog filter = {.filter = instructions};

void gb_exit(int status)
{
    syscall(SYS_exit, status);
    __builtin_trap();
}

/* The program is kept, so that a worker loads it with one call and runs none of libseccomp. */
static bool export_filter(scmp_filter_ctx rules)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) < 0)
        return false;
    bool exported = seccomp_export_bpf(rules, ends[1]) == 0;
    close(ends[1]);
    ssize_t size = read(ends[0], instructions, sizeof instructions);
    close(ends[0]);
    if (!exported || size <= 0 || (size_t)size == sizeof instructions)
        return false;
    filter.len = (unsigned short)((size_t)size / sizeof *instructions);
    return true;
}

/* A worker has one thread, so killing the thread kills the process, and every kernel can do that. A call
 * of another architecture gets the same action. */
static bool compile_filter(void)
{
    static const int allowed[] = {SCMP_SYS(read), SCMP_SYS(write), SCMP_SYS(exit), SCMP_SYS(rt_sigreturn)};
    scmp_filter_ctx rules = seccomp_init(SCMP_ACT_KILL);
    bool built = rules != NULL;
    for (size_t i = 0; built && i < GB_COUNT(allowed); i++)
        built = seccomp_rule_add(rules, SCMP_ACT_ALLOW, allowed[i], 0) == 0;
    built = built && export_filter(rules);
    seccomp_release(rules);
    return built;
}

bool gb_seal_install(gb_seal_mode mode)
{
    if (mode == GB_SEAL_STRICT)
        return prctl(PR_SET_SECCOMP, SECCOMP_MODE_STRICT, 0, 0, 0) == 0;
    return prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter, 0, 0) == 0;
}

static bool child_can_install(gb_seal_mode mode)
{
    int status;
    pid_t child = fork();
    if (child == 0)
        gb_exit(gb_seal_install(mode) ? 0 : errno);
    if (child < 0 || waitpid(child, &status, 0) < 0)
        return false;
    errno = WIFEXITED(status) ? WEXITSTATUS(status) : EPERM;
    return errno == 0;
}

bool gb_seal_prepare(gb_seal_mode wanted, gb_seal_mode *ret_mode)
{
    if (wanted != GB_SEAL_FILTER && child_can_install(GB_SEAL_STRICT)) {
        *ret_mode = GB_SEAL_STRICT;
        return true;
    }
    if (wanted == GB_SEAL_STRICT || !compile_filter() || !child_can_install(GB_SEAL_FILTER))
        return false;
    *ret_mode = GB_SEAL_FILTER;
    return true;
}
