#include "parsers/upload/reshape.h"

#include <stdio.h>

#include "parsers/table/cell_paths.h"
#include "parsers/upload/convert.h"
#include "parsers/upload/listing.h"
#include "parsers/upload/outlet.h"
#include "parsers/upload/partitions.h"
#include "parsers/upload/typed_paths.h"
#include "worker/wire/families/table.h"
#include "worker/wire/families/upload.h"

void gb_reshape_clear(gb_reshape *reshape)
{
    for (size_t i = 0; i < reshape->outlet_count; i++) {
        gb_builder_clear(&reshape->outlets[i].made);
        gb_builder_clear(&reshape->outlets[i].converted);
    }
    gb_region_clear(&reshape->region);
}

static gb_value setting(const gb_reshape *reshape, const char *key)
{
    return gb_value_get(reshape->shared, key);
}

/* Gives the outlets as they were, and leaves room for as many again and `more`. */
static outlet *start_again(gb_reshape *reshape, size_t more)
{
    outlet *before = reshape->outlets;
    reshape->outlets = gb_region_alloc(&reshape->region, reshape->outlet_count + more, sizeof(outlet));
    reshape->outlet_count = 0;
    return before;
}

/* ---- Names and choices ---- */

static bool refuse_option(gb_parse *parse, const char *option, const char *problem)
{
    return gb_fail(parse, GB_UNSUPPORTED_LOADER_OPTION, GB_AT(.target = gb_bytes_of(option)), "%s: %s",
                   option, problem);
}

/* Features know the columns of a file without a header by the numbers that pandas gives them. */
static bool rename_columns(gb_reshape *reshape, gb_parse *parse)
{
    gb_iter items = gb_value_iter(gb_value_get(setting(reshape, "loader"), "names"));
    bool are_numbered =
        gb_value_is(gb_value_get(setting(reshape, "options"), "header"), "none") &&
        gb_value_size(setting(reshape, "features")) + gb_value_size(setting(reshape, "declarations")) > 0;
    if (items.left > 0 && reshape->outlet_count > 0 && items.left != reshape->outlet_count)
        return refuse_option(parse, "names", "there are not as many names as columns");
    for (size_t i = 0; i < reshape->outlet_count && (items.left > 0 || are_numbered); i++) {
        char number[24];
        snprintf(number, sizeof number, "%zu", i);
        gb_bytes name = items.left > 0 ? gb_value_bytes(gb_iter_next(&items)) : gb_bytes_of(number);
        reshape->outlets[i].name = gb_table_name(&reshape->region, name);
    }
    return true;
}

/* `wanted` lists names or positions. Gives the one that no column has, or an absent value. */
static gb_value choose_columns(gb_reshape *reshape, gb_value wanted, bool keeps_order)
{
    GB_AUTO(gb_name_index) names = gb_outlets_index(reshape);
    size_t count = reshape->outlet_count;
    bool *is_chosen = gb_region_alloc(&reshape->region, count, sizeof *is_chosen);
    const outlet *before = start_again(reshape, 0);
    GB_EACH_ITEM (item, wanted) {
        size_t position = gb_value_kind(item) == GB_TEXT ? gb_name_index_find(&names, gb_value_bytes(item))
                                                         : gb_value_uint(item);
        if (position >= count)
            return item;
        if (!is_chosen[position] && !keeps_order)
            reshape->outlets[reshape->outlet_count++] = before[position];
        is_chosen[position] = true;
    }
    for (size_t i = 0; i < count && keeps_order; i++) {
        if (is_chosen[i])
            reshape->outlets[reshape->outlet_count++] = before[i];
    }
    return (gb_value){0};
}

static bool apply_choice(gb_reshape *reshape, gb_parse *parse, const char *option, bool keeps_order)
{
    gb_value wanted = gb_value_get(setting(reshape, "loader"), option);
    return !gb_value_present(wanted) || reshape->outlet_count == 0 ||
           !gb_value_present(choose_columns(reshape, wanted, keeps_order)) ||
           refuse_option(parse, option, "it names a column that the data does not have");
}

static bool pick_columns(gb_reshape *reshape, gb_parse *parse, const char *list)
{
    GB_AUTO(gb_tape) wanted = {0};
    gb_tape_list(&wanted);
    for (const char *name; (name = gb_list_next(&reshape->region, &list));)
        gb_tape_string(&wanted, name);
    gb_tape_end(&wanted);
    gb_value missing = choose_columns(reshape, gb_tape_root(&wanted), false);
    return !gb_value_present(missing) ||
           gb_fail(parse, GB_UNSUPPORTED_SELECTION, GB_AT(.object = gb_value_bytes(missing)),
                   "no column has this name");
}

/* A column that the file has itself stays the file's. */
static void add_partitions(gb_reshape *reshape)
{
    GB_AUTO(gb_name_index) names = gb_outlets_index(reshape);
    gb_bytes path = gb_value_bytes(gb_value_get(reshape->request, "path"));
    size_t count = reshape->outlet_count;
    const outlet *before = start_again(reshape, gb_value_size(setting(reshape, "partitions")));
    while (reshape->outlet_count < count)
        reshape->outlets[reshape->outlet_count++] = *before++;
    GB_EACH_ENTRY (key, is_integer, setting(reshape, "partitions")) {
        if (gb_name_index_find(&names, gb_value_bytes(key)) != GB_NO_POSITION)
            continue;
        const char *name = gb_table_name(&reshape->region, gb_value_bytes(key));
        gb_field leaving = {.name = name, .type = gb_value_bool(is_integer) ? GB_TYPE_INT64 : GB_TYPE_STRING};
        reshape->outlets[reshape->outlet_count++] = (outlet){
            .name = name,
            .given = {.name = name, .type = GB_TYPE_STRING},
            .constant = gb_partition_value(&reshape->region, path, gb_value_bytes(key)),
            .feature = {.kind = GB_FEATURE_VALUE, .field = leaving},
        };
    }
}

/* ---- Features ---- */

static void note_difference(gb_parse *parse, const char *column, const char *difference)
{
    gb_add_finding(parse, GB_NOTE_FEATURES, GB_AT(.object = gb_bytes_of(column)), "%s", difference);
}

static void add_declared(gb_reshape *reshape, gb_parse *parse, const gb_feature *declared, outlet out,
                         bool is_text)
{
    out.name = declared->field.name;
    bool is_late = out.is_in_file ? strcmp(out.given.name, out.name) != 0 : out.constant.data != NULL;
    if (is_late && gb_feature_has(declared, GB_FEATURE_MEDIA))
        gb_outlet_add_files(reshape, &out, declared);
    out.feature = gb_feature_fit(&reshape->region, declared, &out.given, is_text && out.is_in_file);
    if (out.feature.kind == GB_FEATURE_AS_IS)
        note_difference(parse, out.name,
                        "glovebox cannot give the column its declared type, so it keeps its own");
    reshape->outlets[reshape->outlet_count++] = out;
}

/* Declared columns come first, in their order. Beside metadata, the media's column is the loader's to make.
 */
static void apply_features(gb_reshape *reshape, gb_parse *parse, gb_value declared, bool is_text, bool is_all)
{
    gb_feature columns = gb_features_read(&reshape->region, declared);
    if (columns.child_count == 0)
        return;
    if (is_all && gb_outlet_stands_alone(reshape, &columns))
        reshape->outlets[0].name = columns.children->field.name;
    GB_AUTO(gb_name_index) names = gb_outlets_index(reshape);
    GB_AUTO(gb_name_index) features = gb_feature_index(&columns);
    size_t count = reshape->outlet_count;
    const outlet *before = start_again(reshape, columns.child_count);
    for (size_t i = 0; i < columns.child_count && is_all; i++) {
        const gb_feature *feature = &columns.children[i];
        size_t position = gb_name_index_find(&names, gb_bytes_of(feature->field.name));
        if (position != GB_NO_POSITION) {
            add_declared(reshape, parse, feature, before[position], is_text);
        } else if (!gb_value_present(setting(reshape, "media")) ||
                   !gb_feature_has(feature, GB_FEATURE_MEDIA)) {
            note_difference(parse, feature->field.name, "the data lacks this declared column, so it is null");
            add_declared(reshape, parse, feature, (outlet){.given.name = feature->field.name}, false);
        }
    }
    for (size_t i = 0; i < count; i++) {
        const gb_feature *feature = gb_feature_find(&columns, &features, before[i].name);
        if (feature && !is_all)
            add_declared(reshape, parse, feature, before[i], is_text);
        if (!feature && is_all && !gb_column_names_files(before[i].name))
            note_difference(parse, before[i].name, "the features do not declare this column");
        if (!feature)
            reshape->outlets[reshape->outlet_count++] = before[i];
    }
}

static const gb_feature *read_mark(gb_reshape *reshape, gb_value declared)
{
    GB_AUTO(gb_tape) one = {0};
    gb_tape_map(&one);
    gb_put_value(&one, "", declared);
    gb_tape_end(&one);
    return gb_features_read(&reshape->region, gb_value_keep(&reshape->region, gb_tape_root(&one))).children;
}

static const gb_feature *media_mark(gb_reshape *reshape, const char *type_name, bool is_list)
{
    GB_AUTO(gb_tape) declared = {0};
    if (is_list)
        gb_tape_list(&declared);
    gb_tape_map(&declared);
    gb_put_string(&declared, "_type", type_name);
    gb_tape_end(&declared);
    if (is_list)
        gb_tape_end(&declared);
    return read_mark(reshape, gb_tape_root(&declared));
}

/* Folders of media and WebDataset tars declare nothing, but their columns stand for files and labels. */
static const gb_feature *mark_of(gb_reshape *reshape, const outlet *out)
{
    const gb_field *field = &out->feature.field;
    gb_value media = setting(reshape, "media");
    bool is_list = field->type == GB_TYPE_LIST;
    if (gb_value_is(setting(reshape, "reader"), "webdataset") && field->type == GB_TYPE_BINARY) {
        GB_AUTO(gb_buffer) name = {0};
        gb_buffer_printf(&name, "a.%s", out->name);
        const char *type_name = gb_media_type_name(gb_file_kind_of(gb_buffer_bytes(&name)));
        return type_name ? media_mark(reshape, type_name, false) : NULL;
    }
    if ((is_list ? field->children : field)->type != GB_TYPE_STRING || !gb_value_present(media))
        return NULL;
    if (gb_column_names_files(out->name))
        return media_mark(reshape, gb_value_text(media), is_list);
    gb_value labels = setting(reshape, "labels");
    return gb_value_present(labels) && strcmp(out->name, "label") == 0 ? read_mark(reshape, labels) : NULL;
}

/* Loaders call the column `image` for file_name, and `mask` for mask_file_name. */
static void name_as_loaders_do(gb_reshape *reshape)
{
    GB_AUTO(gb_name_index) taken = gb_outlets_index(reshape);
    for (outlet *out = reshape->outlets; out < reshape->outlets + reshape->outlet_count; out++) {
        const gb_feature *media =
            out->feature.kind == GB_FEATURE_LIST ? out->feature.children : &out->feature;
        if (media->kind != GB_FEATURE_MEDIA || !gb_column_names_files(out->name))
            continue;
        GB_AUTO(gb_buffer) name = {0};
        size_t stem = (size_t)((const char *)memrchr(out->name, 'f', strlen(out->name)) - out->name);
        if (stem > 1)
            gb_buffer_add(&name, out->name, stem - 1);
        else
            gb_buffer_printf(&name, "%s%s", media->report_name, media == &out->feature ? "" : "s");
        const char *kept = gb_region_copy(&reshape->region, gb_buffer_bytes(&name));
        if (gb_name_index_add(&taken, gb_bytes_of(kept), 0))
            out->name = kept;
    }
}

/* ---- The whole ---- */

static void connect_outlets(gb_reshape *reshape)
{
    gb_region *region = &reshape->region;
    size_t count = reshape->outlet_count;
    gb_feature stored = {.field = {.name = "", .type = GB_TYPE_STRUCT}, .child_count = count};
    gb_feature shown = stored;
    stored.children = gb_region_alloc(region, count, sizeof stored);
    shown.children = gb_region_alloc(region, count, sizeof shown);
    reshape->read_as = stored.field;
    reshape->read_as.children = gb_region_alloc(region, count, sizeof(gb_field));
    for (size_t i = 0; i < count; i++) {
        outlet *out = &reshape->outlets[i];
        const gb_feature *mark = mark_of(reshape, out);
        out->feature.field.name = out->name;
        stored.children[i] = out->feature;
        shown.children[i] = mark ? *mark : out->feature;
        shown.children[i].field.name = out->name;
        out->source = reshape->read_as.child_count;
        if (out->is_in_file)
            reshape->read_as.children[reshape->read_as.child_count++] = out->given;
        else
            gb_builder_init(&out->made, &out->given);
        if (!gb_feature_is_met(&out->feature, &out->given))
            gb_builder_init(&out->converted, &out->feature.field);
    }
    gb_feature_renew_field(region, &stored);
    reshape->leaving = stored.field;
    reshape->leaving.features = gb_features_declare(region, &stored);
    reshape->features = gb_features_declare(region, &shown);
    reshape->batch.children = gb_region_alloc(region, count, sizeof(gb_column));
}

static bool names_are_distinct(const gb_reshape *reshape)
{
    GB_AUTO(gb_name_index) names = gb_outlets_index(reshape);
    for (size_t i = 0; i < reshape->outlet_count; i++) {
        if (gb_name_index_find(&names, gb_bytes_of(reshape->outlets[i].name)) != i)
            return false;
    }
    return true;
}

static bool choose_and_type(gb_reshape *reshape, gb_parse *parse, gb_value own_features, bool is_text)
{
    gb_value picked = gb_value_get(reshape->request, "columns");
    gb_value stored = setting(reshape, "stored");
    if (!apply_choice(reshape, parse, "usecols", true) || !apply_choice(reshape, parse, "columns", false))
        return false;
    add_partitions(reshape);
    if (gb_value_present(setting(reshape, "features")))
        apply_features(reshape, parse, setting(reshape, "features"), is_text, true);
    else if (!gb_value_bool(gb_value_get(reshape->request, "gaps")))
        apply_features(reshape, parse, gb_value_present(stored) ? stored : own_features, is_text, false);
    if (gb_value_bool(setting(reshape, "is_output")))
        name_as_loaders_do(reshape);
    return gb_value_kind(picked) != GB_TEXT || pick_columns(reshape, parse, gb_value_text(picked));
}

bool gb_reshape_plan(gb_reshape *reshape, gb_parse *parse, const gb_field *schema, bool is_text)
{
    start_again(reshape, schema->child_count);
    for (size_t i = 0; i < schema->child_count; i++) {
        const gb_field *field = &schema->children[i];
        reshape->outlets[reshape->outlet_count++] =
            (outlet){field->name, *field, true, .feature.field = *field};
    }
    if (!rename_columns(reshape, parse))
        return false;
    if (!names_are_distinct(reshape))
        return refuse_option(parse, "names", "two columns would have one name");
    gb_outlets_find_files(reshape, parse);
    if (gb_value_is(setting(reshape, "reader"), "webdataset"))
        gb_outlets_check_encoded(reshape, parse);
    if (!reshape->checks_only && !choose_and_type(reshape, parse, schema->features, is_text))
        return false;
    if (is_text)
        gb_outlets_check_typed_paths(reshape, parse);
    connect_outlets(reshape);
    reshape->reads_all = reshape->read_as.child_count == schema->child_count;
    return true;
}

static const gb_column *make_column(outlet *out, size_t length)
{
    gb_builder_reset(&out->made);
    if (!out->constant.data)
        gb_builder_nulls(&out->made, length);
    while (out->made.length < length)
        gb_builder_bytes(&out->made, out->constant);
    return gb_builder_column(&out->made);
}

const gb_column *gb_reshape_batch(gb_reshape *reshape, gb_parse *parse, const gb_column *batch,
                                  uint64_t first_row)
{
    gb_cell_check check = {parse, first_row, reshape->references, reshape->prefers_paths};
    reshape->batch.length = batch->length;
    for (size_t i = 0; i < reshape->outlet_count; i++) {
        outlet *out = &reshape->outlets[i];
        const gb_column *column =
            out->is_in_file ? &batch->children[out->source] : make_column(out, batch->length);
        if (out->is_untyped)
            gb_texts_name_files(column, reshape->references);
        for (const gb_feature **feature = out->files; feature && *feature; feature++)
            gb_declared_paths_check(&check, *feature, &out->given, column);
        if (reshape->checks_only && !gb_outlet_scan_media(&check, out, *column))
            return NULL;
        if (out->converted.field) {
            gb_builder_reset(&out->converted);
            if (!gb_convert_column(
                    &(gb_conversion){parse, &out->converted, &out->feature, &out->given, column, first_row}))
                return NULL;
            column = gb_builder_column(&out->converted);
        }
        reshape->batch.children[i] = *column;
    }
    return &reshape->batch;
}
