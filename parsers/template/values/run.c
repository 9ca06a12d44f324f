#include "parsers/template/values/run.h"

/* Macros and the expressions within them each nest up to max_depth, and the product would fill any stack. */
#define MAX_STACK_BYTES (6 * GB_MIB)

void tpl_run_start(tpl_run *run, gb_parse *parse)
{
    *run = (tpl_run){.parse = parse, .stack_start = (uintptr_t)__builtin_frame_address(0)};
    if (__builtin_mul_overflow(parse->limits->max_steps, TPL_STEP_COST, &run->fuel))
        run->fuel = UINT64_MAX;
}

void tpl_fail(tpl_run *run, const char *detail, ...)
{
    va_list arguments;
    va_start(arguments, detail);
    tpl_describe(&run->fault, detail, arguments);
    va_end(arguments);
    tpl_leave(&run->fault, GB_MALFORMED_RENDER, run->offset);
}

void tpl_unsupported(tpl_run *run, const char *detail, ...)
{
    va_list arguments;
    va_start(arguments, detail);
    tpl_describe(&run->fault, detail, arguments);
    va_end(arguments);
    tpl_leave(&run->fault, GB_UNSUPPORTED_TEMPLATE_FEATURE, run->offset);
}

void tpl_exceed(tpl_run *run, const gb_code *limit)
{
    run->fault.detail[0] = 0;
    tpl_leave(&run->fault, limit, run->offset);
}

void tpl_require_defined(tpl_run *run, tpl_value value)
{
    if (value.kind != TPL_UNDEFINED)
        return;
    if (value.object)
        tpl_fail(run, "'%.*s' is undefined", TPL_SHOWN(tpl_bytes(value)));
    tpl_fail(run, "a value is undefined");
}

void tpl_wrong_type(tpl_run *run, const char *wanted, tpl_value value)
{
    tpl_require_defined(run, value);
    tpl_fail(run, "expected %s, not %s", wanted, tpl_type_name(value));
}

void tpl_wrong_operands(tpl_run *run, tpl_operator op, tpl_value a, tpl_value b)
{
    tpl_require_defined(run, a);
    tpl_require_defined(run, b);
    tpl_fail(run, "'%s' cannot take %s and %s", tpl_operator_names[op], tpl_type_name(a), tpl_type_name(b));
}

void tpl_step_in(tpl_run *run)
{
    tpl_step(run);
    if ((uintptr_t)__builtin_frame_address(0) + MAX_STACK_BYTES < run->stack_start)
        tpl_exceed(run, GB_LIMIT_DEPTH);
}

void tpl_descend(tpl_run *run)
{
    tpl_step_in(run);
    if (++run->depth > run->parse->limits->max_depth)
        tpl_exceed(run, GB_LIMIT_DEPTH);
}
