/* What libFuzzer, AFL++ and replay.c call. */
#include <errno.h>
#include <locale.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "fuzz/target.h"
#include "parsers/core/format.h"

static const gb_fuzz_target *chosen;
static bool thorough;

void gb_fuzz_fail(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fputs("broken promise: ", stderr);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    abort();
}

static const gb_fuzz_target *find_target(const char *name)
{
    for (const gb_fuzz_target *target = gb_fuzz_targets; target->name; target++) {
        if (strcmp(target->name, name) == 0)
            return target;
    }
    fputs("Set GLOVEBOX_FUZZ_TARGET to one of:\n", stderr);
    for (const gb_fuzz_target *target = gb_fuzz_targets; target->name; target++)
        puts(target->name);
    exit(2);
}

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
    (void)argc;
    (void)argv;
    const char *name = getenv("GLOVEBOX_FUZZ_TARGET");
    chosen = find_target(name ? name : program_invocation_short_name);
    thorough = getenv("GLOVEBOX_FUZZ_THOROUGH") != NULL;
    setenv("TZ", "UTC0", 1);
    tzset();
    setlocale(LC_CTYPE, "C.UTF-8");
    gb_formats_warm();
    return 0;
}

/* FNV-1a. Coverage of this loop would only tell the fuzzer how long the input is. */
#ifdef __clang__
__attribute__((no_sanitize("coverage", "address", "undefined")))
#endif
static uint64_t
hash_of(const uint8_t *data, size_t size)
{
    uint64_t hash = 0xCBF29CE484222325;
    for (size_t i = 0; i < size; i++)
        hash = (hash ^ data[i]) * 0x100000001B3;
    return hash ^ (hash >> 32);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    gb_fuzz_input input = {gb_bytes_at(data, size), hash_of(data, size), thorough};
    chosen->run(chosen, &input);
    return 0;
}
