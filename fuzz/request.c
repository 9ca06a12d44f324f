#include "fuzz/request.h"

#include <stdio.h>
#include <stdlib.h>

#include "fuzz/target.h"
#include "worker/wire/families/upload.h"
#include "worker/wire/options.h"

static const char render_context[] =
    "{\"messages\": [{\"role\": \"system\", \"content\": \"Be brief.\"},"
    " {\"role\": \"user\", \"content\": \"h\\u00e9llo <b> w\\u00f6rld\\n  two\"},"
    " {\"role\": \"assistant\", \"content\": \"\", \"tool_calls\": [{\"type\": \"function\","
    " \"function\": {\"name\": \"f\", \"arguments\": {\"x\": 1}}}]}],"
    " \"tools\": [{\"name\": \"f\", \"parameters\": {}}], \"add_generation_prompt\": true,"
    " \"bos_token\": \"<s>\", \"eos_token\": \"</s>\", \"name\": \"Ab c\", \"items\": [3, 1, 2],"
    " \"n\": -7, \"x\": 2.5, \"big\": 123456789012345678901234567890, \"d\": {\"a\": null, \"b\": [[]]}}";

static gb_limits small_limits(void)
{
    gb_limits limits = gb_default_limits;
    limits.max_expanded_bytes = 4 * GB_MIB;
    limits.max_output_bytes = 4 * GB_MIB;
    limits.max_report_bytes = 4 * GB_MIB;
    limits.max_memory_bytes = GB_FUZZ_HEAP_BYTES;
    limits.max_members = 2000;
    limits.max_steps = 50000;
    return limits;
}

/* What the supervisor gives the step that reads one shard of an upload. */
static void ask_for_shard(gb_fuzz_request *request, const char *reader)
{
    gb_tape_map(&request->context);
    gb_put_string(&request->context, "reader", reader);
    gb_put_string(&request->context, "path", "train/input");
    gb_put_bool(&request->context, "preview", true);
    gb_tape_end(&request->context);
    request->task.format = GB_STEP_SHARD;
    request->task.extra = gb_tape_root(&request->context);
}

static void read_option(gb_fuzz_request *request, const char *name, char **rest, gb_bytes selection)
{
    const gb_option *option = gb_option_find(name);
    const char *value = option && !option->form ? "true" : strsep(rest, " ");
    if (!value)
        gb_fuzz_fail("the harness gives --%s no value", name);
    if (strcmp(name, "name") == 0)
        request->task.name = value;
    else if (strcmp(name, "format") == 0)
        request->task.format = value;
    else if (strcmp(name, "memory") == 0)
        request->task.limits.max_memory_bytes = strtoull(value, NULL, 10);
    else if (strcmp(name, "reader") == 0)
        ask_for_shard(request, value);
    else if (strcmp(value, "*") == 0)
        gb_put_text(&request->options, name, selection);
    else if (!option || gb_option_accepts(option, value))
        gb_put_string(&request->options, name, value);
    else
        gb_fuzz_fail("the harness asks for --%s %s, which no caller can", name, value);
}

void gb_fuzz_request_read(gb_fuzz_request *request, const char *line, gb_bytes selection)
{
    static const char *const actions[] = {"scan", "read", "extract", "render", NULL};
    *request = (gb_fuzz_request){.task = {.limits = small_limits(), .name = "input"}};
    snprintf(request->words, sizeof request->words, "%s", line);
    char *rest = request->words;
    request->task.action = (gb_task_action)gb_word_index(actions, gb_bytes_of(strsep(&rest, " ")));
    gb_tape_map(&request->options);
    while (rest)
        read_option(request, strsep(&rest, " ") + strlen("--"), &rest, selection);
    gb_tape_end(&request->options);
    request->task.options = gb_tape_root(&request->options);
    if (request->task.action == GB_TASK_RENDER) {
        gb_tape_bytes(&request->context, GB_LITERAL(render_context));
        request->task.extra = gb_tape_root(&request->context);
    }
}

void gb_fuzz_request_clear(gb_fuzz_request *request)
{
    gb_tape_clear(&request->options);
    gb_tape_clear(&request->context);
}
