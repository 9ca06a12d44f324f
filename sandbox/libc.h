/* Stand-ins for the parts of libc that need the kernel. Linking them in replaces libc's, for every library.
 */
#pragma once

#include <stdint.h>

#define GB_STAND_IN __attribute__((visibility("default"), used))

/* Runs libc's own first-use paths, which open files or ask the kernel. Call it before losing the files. */
void gb_libc_warm(void);
/* Libraries get their random bytes, for the keys of hash tables, from this seed. */
void gb_libc_seed(uint64_t seed);
/* Called in place of returning NULL from malloc. It must not return. */
void gb_libc_on_exhaustion(void (*handler)(void));
