#include "parsers/columnar/parquet/pairing.h"

#include "parsers/core/decoders.h"
#include "parsers/core/path_rule.h"

/* Such a path passes every check of a cell that has no bytes. A percent sign can make a pattern of it. */
static bool may_stand_alone(gb_bytes path)
{
    if (path.size == 0)
        return true;
    return gb_path_stays_inside(path) && gb_path_has_plain_colons(path) && !gb_path_enters_git(path) &&
           !memchr(path.data, '%', path.size) && gb_path_promises_media(path);
}

static bool has_dependent_path(const gb_field *field, const gb_column *paths)
{
    for (size_t i = 0; field->type != GB_TYPE_NULL && i < paths->length; i++) {
        if (gb_column_is_null(paths, i))
            continue;
        if (field->type != GB_TYPE_STRING || field->is_json || !may_stand_alone(gb_column_bytes(paths, i)))
            return true;
    }
    return false;
}

bool gb_parquet_has_dependent_cell(const gb_field *field, const gb_column *column)
{
    /* Any of its values could come to stand under the key "path". */
    if (field->type == GB_TYPE_MAP)
        return true;
    for (size_t i = 0; i < field->child_count; i++) {
        const gb_field *member = &field->children[i];
        bool is_path = field->type == GB_TYPE_STRUCT && strcmp(member->name, "path") == 0;
        if (is_path ? has_dependent_path(member, &column->children[i])
                    : gb_parquet_has_dependent_cell(member, &column->children[i]))
            return true;
    }
    return false;
}

void gb_parquet_check_pairing(gb_parse *parse, const gb_parquet_node *root, const uint8_t *seen)
{
    for (size_t i = 0; i < root->field->child_count; i++) {
        if (seen[i] == (GB_PARQUET_SAW_EARLY_END | GB_PARQUET_SAW_DEPENDENT_CELL))
            gb_parquet_doubt(parse, &root->children[i], "pyarrow may end one of its chunks early");
    }
}
