/* Faults while parsing or rendering a template.
 *
 * Almost any operation of the language can fail, so a fault jumps straight back to tpl_attempt. Code that
 * runs beneath it therefore owns nothing: its memory belongs to the syntax tree or to the run's heap.
 */
#pragma once

#include <setjmp.h>
#include <stdarg.h>

#include "worker/wire/families/template.h"

/* The arguments for "%.*s" that show the start of some bytes. */
#define TPL_SHOWN(bytes) (int)GB_MIN((bytes).size, 300), ((bytes).data ? (const char *)(bytes).data : "")

typedef struct {
    jmp_buf exit;
    const gb_code *code;
    size_t offset; /* in the template's source */
    char detail[400];
} tpl_fault;

/* Calls `work`, and returns false if it raised a fault. */
GB_MUST_USE bool tpl_attempt(tpl_fault *fault, void (*work)(void *context), void *context);
_Noreturn void tpl_raise(tpl_fault *fault, const gb_code *code, size_t offset, const char *detail, ...)
    GB_PRINTF(4, 5);
/* The two halves of tpl_raise, for other variadic functions. */
void tpl_describe(tpl_fault *fault, const char *detail, va_list arguments) GB_PRINTF(2, 0);
_Noreturn void tpl_leave(tpl_fault *fault, const gb_code *code, size_t offset);
