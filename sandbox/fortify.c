/* The checked copies that Debian's libraries are built to call. On an overflow libc's own would print through
 * writev, and a library's bug would be reported as a violation of the seal. */
#include <string.h>

#include "sandbox/libc.h"

void *__memcpy_chk(void *to, const void *from, size_t size, size_t room);
void *__memmove_chk(void *to, const void *from, size_t size, size_t room);
void *__memset_chk(void *to, int byte, size_t size, size_t room);
char *__strcpy_chk(char *to, const char *from, size_t room);

static size_t within(size_t size, size_t room)
{
    if (size > room)
        __builtin_trap();
    return size;
}

GB_STAND_IN void *__memcpy_chk(void *to, const void *from, size_t size, size_t room)
{
    return memcpy(to, from, within(size, room));
}

GB_STAND_IN void *__memmove_chk(void *to, const void *from, size_t size, size_t room)
{
    return memmove(to, from, within(size, room));
}

GB_STAND_IN void *__memset_chk(void *to, int byte, size_t size, size_t room)
{
    return memset(to, byte, within(size, room));
}

GB_STAND_IN char *__strcpy_chk(char *to, const char *from, size_t room)
{
    return memcpy(to, from, within(strlen(from) + 1, room));
}
