/* Which columns a loader may take for files. */
#include "parsers/upload/outlet.h"

#include <stdio.h>

#include "parsers/table/media_cells.h"
#include "parsers/upload/misreading.h"
#include "parsers/upload/typed_paths.h"

gb_name_index gb_outlets_index(const gb_reshape *reshape)
{
    gb_name_index names = {0};
    for (size_t i = 0; i < reshape->outlet_count; i++)
        gb_name_index_add(&names, gb_bytes_of(reshape->outlets[i].name), i);
    return names;
}

/* Loaders give the lines of a text, or the items of a JSON list, to the only feature, whatever its name. */
bool gb_outlet_stands_alone(const gb_reshape *reshape, const gb_feature *columns)
{
    const char *name = reshape->outlet_count == 1 ? reshape->outlets[0].name : "";
    return columns->child_count == 1 && (strcmp(name, "text") == 0 || strcmp(name, "value") == 0);
}

/* pandas names a column that has no name by its place, and a loader gives a lone column 0 to the only
 * feature. */
static const gb_feature *feature_by_other_name(const gb_reshape *reshape, const gb_feature *columns,
                                               const gb_name_index *names, size_t index)
{
    char unnamed[32];
    const char *name = reshape->outlets[index].name;
    if (reshape->outlet_count == 1 && columns->child_count == 1 && strchr(name, '0') &&
        name[strspn(name, "0123456789+-._eE \t")] == 0)
        return columns->children;
    snprintf(unnamed, sizeof unnamed, "Unnamed: %zu", index);
    return gb_feature_find(columns, names, unnamed);
}

bool gb_options_count_columns(gb_value loader)
{
    GB_EACH_ITEM (column, gb_value_get(loader, "usecols")) {
        if (gb_value_kind(column) != GB_TEXT)
            return true;
    }
    return gb_value_present(gb_value_get(loader, "names"));
}

/* "jsonl" is of the kind of "json". */
static gb_file_kind kind_of_table(const gb_parse *parse)
{
    gb_bytes format = gb_bytes_of(parse->format ? parse->format : "");
    for (gb_file_kind kind = GB_FILE_PARQUET; kind <= GB_FILE_TEXT; kind++) {
        if (gb_bytes_starts(format, gb_bytes_of(gb_file_format_name(kind))))
            return kind;
    }
    return GB_FILE_OTHER;
}

/* We apply a config's options to all its splits, but a loader passes over those that it lacks. */
static bool takes_all_options(const gb_reshape *reshape, const gb_parse *parse)
{
    return !(gb_value_uint(gb_value_get(reshape->shared, "other_kinds")) & 1U << kind_of_table(parse));
}

/* Python may take a name in the card for another value, and spell that in its own way: yes becomes True,
 * which may be our name for another column. */
static void check_given_names(const gb_reshape *reshape, gb_parse *parse, const gb_feature *columns)
{
    if (gb_value_size(gb_value_get(gb_value_get(reshape->shared, "loader"), "names")) == 0 ||
        reshape->outlet_count == 0)
        return;
    GB_AUTO(gb_name_index) names = gb_outlets_index(reshape);
    for (size_t i = 0; i < columns->child_count; i++) {
        const gb_feature *column = &columns->children[i];
        gb_bytes name = gb_bytes_of(column->field.name);
        bool is_sure = gb_name_index_find(&names, name) != GB_NO_POSITION && !gb_bytes_is(name, "True") &&
                       !gb_bytes_is(name, "False");
        if (!is_sure && gb_feature_has(column, GB_FEATURE_MEDIA)) {
            gb_misreading_report(parse, (gb_bytes){0});
            return;
        }
    }
}

void gb_outlets_find_files(gb_reshape *reshape, gb_parse *parse)
{
    gb_value all = gb_value_get(reshape->shared, "declarations");
    size_t count = gb_value_size(all);
    size_t *found = gb_region_alloc(&reshape->region, reshape->outlet_count, sizeof *found);
    for (size_t i = 0; i < reshape->outlet_count; i++)
        reshape->outlets[i].files = gb_region_alloc(&reshape->region, 2 * count + 1, sizeof(gb_feature *));
    if (count > 0 && !takes_all_options(reshape, parse))
        gb_misreading_report(parse, (gb_bytes){0});
    GB_EACH_ITEM (declared, all) {
        gb_feature columns = gb_features_read(&reshape->region, declared);
        GB_AUTO(gb_name_index) names = gb_feature_index(&columns);
        check_given_names(reshape, parse, &columns);
        for (size_t i = 0; i < reshape->outlet_count; i++) {
            outlet *out = &reshape->outlets[i];
            const gb_feature *feature = gb_outlet_stands_alone(reshape, &columns)
                                            ? columns.children
                                            : gb_feature_find(&columns, &names, out->name);
            const gb_feature *other = feature_by_other_name(reshape, &columns, &names, i);
            if (feature && gb_feature_has(feature, GB_FEATURE_MEDIA))
                out->files[found[i]++] = feature;
            if (other && other != feature && gb_feature_has(other, GB_FEATURE_MEDIA))
                out->files[found[i]++] = other;
        }
    }
}

/* A loader also decodes MessagePack, CBOR, arrays and compressed text in a tar, which we leave as bytes. */
void gb_outlets_check_encoded(const gb_reshape *reshape, gb_parse *parse)
{
    for (const outlet *out = reshape->outlets; out < reshape->outlets + reshape->outlet_count; out++) {
        GB_AUTO(gb_buffer) name = {0};
        gb_buffer_printf(&name, "a.%s", out->name);
        if (out->files[0] && out->given.type == GB_TYPE_BINARY &&
            gb_file_kind_of(gb_buffer_bytes(&name)) < GB_FILE_IMAGE)
            gb_misreading_report(parse, (gb_bytes){0});
    }
}

/* A partition, or a column that stands alone only once others are left out, gets its feature late. */
void gb_outlet_add_files(gb_reshape *reshape, outlet *out, const gb_feature *declared)
{
    size_t count = 0;
    for (; out->files && out->files[count]; count++) {
        if (strcmp(out->files[count]->field.name, declared->field.name) == 0)
            return;
    }
    const gb_feature **files = gb_region_alloc(&reshape->region, count + 2, sizeof(gb_feature *));
    for (size_t i = 0; i < count; i++)
        files[i] = out->files[i];
    files[count] = declared;
    out->files = files;
}

void gb_outlets_check_typed_paths(gb_reshape *reshape, gb_parse *parse)
{
    for (outlet *out = reshape->outlets; out < reshape->outlets + reshape->outlet_count; out++) {
        if (!gb_type_hides_paths(&out->given, out->files))
            continue;
        gb_field text = {.name = out->given.name, .type = GB_TYPE_STRING};
        if (reshape->checks_only)
            *out = (outlet){out->name, text, .is_in_file = true, .is_untyped = true, .feature.field = text};
        else
            gb_misreading_report(parse, (gb_bytes){0});
    }
}

/* A table that is in no split has no survey, which would scan its media. */
bool gb_outlet_scan_media(const gb_cell_check *check, outlet *out, gb_column column)
{
    gb_field schema = {.type = GB_TYPE_STRUCT, .children = &out->given, .child_count = 1};
    gb_column batch = {.length = column.length, .children = &column};
    for (const gb_feature **feature = out->files; feature && *feature; feature++) {
        gb_media_columns columns = {&schema, &(gb_media_column){0, *feature}, 1};
        if (!gb_media_cells_scan(check->parse, &columns, &batch, check->first_row))
            return false;
    }
    return true;
}
