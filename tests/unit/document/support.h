/* A parse that keeps its frames, for calling the readers directly. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "parsers/core/parse.h"
#include "parsers/document/yaml_schema.h"
#include "worker/wire/families/document.h"

typedef struct {
    gb_task task;
    gb_session session;
    gb_parse parse;
    gb_buffer frames;
    gb_tape out;
} bench;

static inline void keep_frames(void *frames, gb_bytes piece)
{
    gb_buffer_add_bytes(frames, piece);
}

static inline void bench_start(bench *test)
{
    test->task = (gb_task){.limits = gb_default_limits, .name = ""};
    test->session = (gb_session){.task = &test->task, .sink = {keep_frames, &test->frames}};
    test->parse = (gb_parse){.session = &test->session, .limits = &test->task.limits};
}

static inline void bench_clear(bench *test)
{
    gb_buffer_clear(&test->session.sent);
    gb_buffer_clear(&test->frames);
    gb_tape_clear(&test->parse.rejection);
    gb_region_clear(&test->parse.region);
    gb_tape_clear(&test->out);
}

#define BENCH(test)            \
    GB_AUTO(bench) test = {0}; \
    bench_start(&test)

static inline bool has_found(const bench *test, const gb_code *code)
{
    return test->frames.size > 0 &&
           memmem(test->frames.data, test->frames.size, code->name, strlen(code->name) + 1);
}

static inline void assert_spelled(gb_value value, const char *expected)
{
    GB_AUTO(gb_buffer) text = {0};
    gb_yaml_value_spell(value, &text);
    assert_string_equal(gb_buffer_string(&text), expected);
}
