/* One rendering: its budgets, its heap and its faults.
 *
 * Every new object is held, and so is every value taken from a place that can change. tpl_release lets go of
 * all that was held since a mark, and is the only point at which garbage is collected. So code may keep
 * values in C variables freely, unless it releases them itself.
 */
#pragma once

#include <time.h>

#include "parsers/core/parse.h"
#include "parsers/template/fault.h"
#include "parsers/template/values/value.h"

/* Work is counted in parts of a step, so that one operation on a large value costs what it takes. */
#define TPL_STEP_COST 256
#define TPL_SCAN_COST 32 /* for a byte that is looked at; one that is only copied costs 1 */

typedef struct {
    tpl_object *objects;
    size_t bytes;
    size_t collect_at;
    gb_buffer held; /* of pointers to objects */
} tpl_heap;

typedef struct {
    gb_parse *parse;
    tpl_fault fault;
    size_t offset; /* of what is being evaluated */
    uint64_t fuel;
    size_t depth;
    uintptr_t stack_start;
    uint64_t sent_bytes;
    tpl_heap heap;
    gb_buffer spare; /* for what writes only to a buffer */

    bool is_chat;
    struct tm now;
    bool autoescape;
    tpl_value context;
    tpl_value frame;    /* the variables of the running macro or template; item 0 is the frame around it */
    tpl_value stream;   /* rendered text that is not yet sent */
    tpl_value out;      /* the stream, or the text that a block or macro is making */
    tpl_value captured; /* the body of a block, on its way to the block's filter */
} tpl_run;

void tpl_run_start(tpl_run *run, gb_parse *parse);
void tpl_run_clear(tpl_run *run);

/* ---- Faults ---- */

/* What would be an exception in Jinja2. */
_Noreturn void tpl_fail(tpl_run *run, const char *detail, ...) GB_PRINTF(2, 3);
_Noreturn void tpl_unsupported(tpl_run *run, const char *detail, ...) GB_PRINTF(2, 3);
_Noreturn void tpl_exceed(tpl_run *run, const gb_code *limit);
/* `wanted` is such as "a number". An undefined value is reported by its name. */
_Noreturn void tpl_wrong_type(tpl_run *run, const char *wanted, tpl_value value);
_Noreturn void tpl_wrong_operands(tpl_run *run, tpl_operator op, tpl_value a, tpl_value b);
void tpl_require_defined(tpl_run *run, tpl_value value);

/* ---- Budgets ---- */

static inline void tpl_spend(tpl_run *run, uint64_t count, uint64_t cost_each)
{
    uint64_t cost;
    if (__builtin_mul_overflow(count, cost_each, &cost) || cost > run->fuel)
        tpl_exceed(run, GB_LIMIT_STEPS);
    run->fuel -= cost;
}

static inline void tpl_step(tpl_run *run)
{
    tpl_spend(run, 1, TPL_STEP_COST);
}

/* Pays for looking at each byte of a text, and gives them. */
static inline gb_bytes tpl_scan(tpl_run *run, tpl_value text)
{
    tpl_spend(run, text.object->size, TPL_SCAN_COST);
    return tpl_bytes(text);
}

/* A step, which also guards the stack. */
void tpl_step_in(tpl_run *run);
/* One level of a macro or a nested value, counted against max_depth until tpl_ascend. */
void tpl_descend(tpl_run *run);

static inline void tpl_ascend(tpl_run *run)
{
    run->depth--;
}

/* ---- The heap ---- */

tpl_value tpl_hold(tpl_run *run, tpl_value value);

static inline size_t tpl_mark(const tpl_run *run)
{
    return run->heap.held.size;
}

void tpl_release(tpl_run *run, size_t mark);
/* Releases all since the mark but `kept`, which it returns. */
tpl_value tpl_release_but(tpl_run *run, size_t mark, tpl_value kept);
/* Zeroed memory that lasts until it is released. */
void *tpl_scratch(tpl_run *run, size_t count, size_t item_size);
/* A copy in such memory that ends in a NUL. */
const char *tpl_c_string(tpl_run *run, gb_bytes bytes);
/* A zeroed struct of `size` bytes, which starts with `value_count` values. */
tpl_value tpl_new_record(tpl_run *run, tpl_kind kind, size_t size, size_t value_count);
/* Zeroed room for the index of a dict that has none. It is freed with the dict. */
void tpl_new_index(tpl_run *run, tpl_object *dict, size_t count);

/* An empty text to add to. */
tpl_value tpl_new_text(tpl_run *run);
tpl_value tpl_new_text_for(tpl_run *run, size_t size);
tpl_value tpl_text(tpl_run *run, gb_bytes bytes);
/* `bytes` must outlast the run. */
tpl_value tpl_borrowed_text(tpl_run *run, gb_bytes bytes);
tpl_value tpl_string(tpl_run *run, const char *literal);
void tpl_add(tpl_run *run, tpl_value text, gb_bytes bytes);
void tpl_add_string(tpl_run *run, tpl_value text, const char *string);
void tpl_add_char(tpl_run *run, tpl_value text, uint32_t code_point);
/* Adds nothing if `count` is negative. */
void tpl_add_repeated(tpl_run *run, tpl_value text, gb_bytes bytes, int64_t count);
void tpl_add_printf(tpl_run *run, tpl_value text, const char *format, ...) GB_PRINTF(3, 4);

/* An empty list, tuple, dict or the like, with room for `capacity` values. */
tpl_value tpl_new(tpl_run *run, tpl_kind kind, size_t capacity);
tpl_value tpl_array(tpl_run *run, tpl_kind kind, const tpl_value *items, size_t count);
tpl_value tpl_pair(tpl_run *run, tpl_value first, tpl_value second);
void tpl_push(tpl_run *run, tpl_value array, tpl_value item);
void tpl_extend(tpl_run *run, tpl_value array, const tpl_value *items, size_t count);
