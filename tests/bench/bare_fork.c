/* The least that a sealed process for each artifact can cost: bare-fork COUNT */
#include <linux/seccomp.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    for (long left = argc > 1 ? strtol(argv[1], NULL, 10) : 0; left > 0; left--) {
        int status;
        pid_t child = fork();
        if (child == 0)
            syscall(SYS_exit, prctl(PR_SET_SECCOMP, SECCOMP_MODE_STRICT) != 0);
        if (child < 0 || waitpid(child, &status, 0) != child || status != 0) {
            fputs("bare-fork: no child could be sealed in strict mode\n", stderr);
            return 1;
        }
    }
    return 0;
}
