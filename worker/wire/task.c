#include "worker/wire/task.h"

void gb_task_write(const gb_task *task, gb_tape *out)
{
    gb_tape_map(out);
    gb_put_int(out, "action", task->action);
    gb_put_bytes(out, "limits", gb_bytes_at(&task->limits, sizeof task->limits));
    gb_put_string(out, "name", task->name);
    gb_put_string(out, "format", task->format);
    gb_put_value(out, "options", task->options);
    if (gb_value_present(task->extra))
        gb_put_value(out, "extra", task->extra);
    gb_tape_end(out);
}

static const char *text_or_null(gb_value value)
{
    return gb_value_kind(value) == GB_TEXT ? gb_value_text(value) : NULL;
}

gb_task gb_task_read(gb_value value)
{
    gb_task task = {
        .action = (gb_task_action)gb_value_int(gb_value_get(value, "action")),
        .name = gb_value_text(gb_value_get(value, "name")),
        .format = text_or_null(gb_value_get(value, "format")),
        .options = gb_value_get(value, "options"),
        .extra = gb_value_get(value, "extra"),
    };
    gb_bytes limits = gb_value_bytes(gb_value_get(value, "limits"));
    memcpy(&task.limits, limits.data, GB_MIN(limits.size, sizeof task.limits));
    return task;
}

const char *gb_task_option(const gb_task *task, const char *name)
{
    return text_or_null(gb_value_get(task->options, name));
}
