#include "parsers/core/memory.h"

static size_t total_size(size_t count, size_t item_size)
{
    size_t size;
    if (__builtin_mul_overflow(count, item_size, &size) || size > PTRDIFF_MAX)
        return PTRDIFF_MAX;
    return GB_MAX(size, 1);
}

void *gb_alloc(size_t count, size_t item_size)
{
    void *items = calloc(1, total_size(count, item_size));
    if (!items)
        abort();
    return items;
}

void *gb_resize(void *items, size_t count, size_t item_size)
{
    void *moved = realloc(items, total_size(count, item_size));
    if (!moved)
        abort();
    return moved;
}
