#include "parsers/template/fault.h"

#include <stdio.h>

bool tpl_attempt(tpl_fault *fault, void (*work)(void *context), void *context)
{
    /* This form leaves the signal mask alone, and so makes no system call. */
    if (_setjmp(fault->exit))
        return false;
    work(context);
    return true;
}

void tpl_describe(tpl_fault *fault, const char *detail, va_list arguments)
{
    vsnprintf(fault->detail, sizeof fault->detail, detail, arguments);
}

void tpl_leave(tpl_fault *fault, const gb_code *code, size_t offset)
{
    fault->code = code;
    fault->offset = offset;
    _longjmp(fault->exit, 1);
}

void tpl_raise(tpl_fault *fault, const gb_code *code, size_t offset, const char *detail, ...)
{
    va_list arguments;
    va_start(arguments, detail);
    tpl_describe(fault, detail, arguments);
    va_end(arguments);
    tpl_leave(fault, code, offset);
}
