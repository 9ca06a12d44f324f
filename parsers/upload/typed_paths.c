#include "parsers/upload/typed_paths.h"

#include "parsers/table/named_files.h"

/* No date or number leads out of the upload, and Pillow follows nothing. */
bool gb_type_hides_paths(const gb_field *field, const gb_feature *const *features)
{
    if (field->type == GB_TYPE_STRING || field->type == GB_TYPE_NULL || field->type == GB_TYPE_STRUCT ||
        field->child_count > 0)
        return false;
    for (; features && *features; features++) {
        if ((*features)->kind == GB_FEATURE_MEDIA && strcmp((*features)->report_name, "image") != 0)
            return true;
    }
    return false;
}

void gb_texts_name_files(const gb_column *texts, gb_tape *references)
{
    for (size_t i = 0; i < texts->length; i++) {
        gb_named_file named = {gb_column_bytes(texts, i), GB_LITERAL(""), .uses = GB_FILE_IS_DECODED};
        if (named.path.size > 0)
            gb_named_file_write(named, references);
    }
}
