/* What the checks of a model's files share: code that a file names may be a note or a rejection. */
#pragma once

#include "parsers/core/parse.h"
#include "worker/wire/families/model.h"

static inline bool gb_rejects_custom_code(const gb_parse *parse)
{
    const char *choice = gb_task_option(parse->session->task, "custom-code");
    return choice && strcmp(choice, "reject") == 0;
}

static inline bool gb_is_class_name(gb_bytes name)
{
    return name.size > 0 && name.data[0] >= 'A' && name.data[0] <= 'Z';
}
