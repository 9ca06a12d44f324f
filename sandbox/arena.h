/* The allocator behind malloc, for our code and every library's. It makes no system call.
 *
 * It serves one region at a time, and that region is the memory budget. Blocks of an earlier region stay
 * valid and are never reused, so a worker does not write to the pages that it shares with the zygote.
 */
#pragma once

#include <stddef.h>

#define GB_ARENA_ALIGNMENT 16

/* `start` is aligned, and the region is all zeros. */
void gb_arena_use(void *start, size_t size);
const void *gb_arena_start(void);
/* How far into the region allocations have ever reached. */
size_t gb_arena_peak(void);

/* These give NULL when the region is full. `alignment` is a power of two. */
void *gb_arena_allocate(size_t size, size_t alignment);
void *gb_arena_allocate_zeroed(size_t size);
void *gb_arena_resize(void *memory, size_t size);
void gb_arena_free(void *memory);
size_t gb_arena_usable_size(const void *memory);
