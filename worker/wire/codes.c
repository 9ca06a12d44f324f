#include "worker/wire/codes.h"

#include "worker/wire/families/all.h"

#define DEFINE(constant, name, message) const gb_code constant[1] = {{name, message}};
GB_ALL_CODES(DEFINE)

#define LIST(constant, name, message) constant,
const gb_code *const gb_codes[] = {GB_ALL_CODES(LIST) NULL};

const gb_code *gb_code_find(gb_bytes name)
{
    for (const gb_code *const *code = gb_codes; *code; code++) {
        if (gb_bytes_is(name, (*code)->name))
            return *code;
    }
    return NULL;
}

bool gb_code_in_class(const gb_code *code, const char *class_name)
{
    size_t length = strlen(class_name);
    return strncmp(code->name, class_name, length) == 0 && code->name[length] == '.';
}

bool gb_code_is_reserved(const gb_code *code)
{
    return gb_code_in_class(code, "worker") || gb_code_in_class(code, "input") ||
           gb_code_in_class(code, "control") || gb_code_in_class(code, "policy");
}

bool gb_code_escalates(const gb_code *code)
{
    /* Depth is counted per member. Every other budget is shared with the outer artifact. */
    if (gb_code_in_class(code, "limit"))
        return code != GB_LIMIT_DEPTH;
    return gb_code_in_class(code, "external_ref") || gb_code_in_class(code, "code_exec") ||
           gb_code_in_class(code, "unsafe_path");
}
