#include "parsers/columnar/path_fields.h"

static bool has_member(const gb_field *field, const char *name)
{
    for (size_t i = 0; i < field->child_count; i++) {
        if (field->children[i].name && strcmp(field->children[i].name, name) == 0)
            return true;
    }
    return false;
}

bool gb_field_holds_path(const gb_field *field)
{
    for (size_t i = 0; i < field->child_count; i++) {
        if (gb_field_holds_path(&field->children[i]))
            return true;
    }
    return field->is_uri || (has_member(field, "bytes") && has_member(field, "path"));
}
