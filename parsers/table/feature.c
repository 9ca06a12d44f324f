#include "parsers/table/feature.h"

#include <stdio.h>
#include <stdlib.h>

#include "parsers/table/dtype.h"

static const struct {
    const char *type_name;
    gb_feature_kind kind;
    const char *report_name;
} types[] = {
    {"Value", GB_FEATURE_VALUE},
    {"List", GB_FEATURE_LIST, "list"},
    {"LargeList", GB_FEATURE_LIST, "list"},
    {"Sequence", GB_FEATURE_LIST, "list"},
    {"ClassLabel", GB_FEATURE_CLASS_LABEL, "class_label"},
    {"Json", GB_FEATURE_JSON, "json"},
    {"Array2D", GB_FEATURE_ARRAY, "array"},
    {"Array3D", GB_FEATURE_ARRAY, "array"},
    {"Array4D", GB_FEATURE_ARRAY, "array"},
    {"Array5D", GB_FEATURE_ARRAY, "array"},
    {"Translation", GB_FEATURE_TRANSLATION, "translation"},
    {"TranslationVariableLanguages", GB_FEATURE_TRANSLATION, "translation"},
    {"Image", GB_FEATURE_MEDIA, "image"},
    {"Audio", GB_FEATURE_MEDIA, "audio"},
    {"Video", GB_FEATURE_MEDIA, "video"},
    {"Pdf", GB_FEATURE_MEDIA, "pdf"},
    {"Nifti", GB_FEATURE_MEDIA, "nifti"},
    {"Mesh", GB_FEATURE_MEDIA, "mesh"},
};

static const gb_feature text_feature = {.kind = GB_FEATURE_VALUE, .field.type = GB_TYPE_STRING};

static gb_feature read_feature(gb_region *region, gb_value declared, size_t depth);

void gb_feature_renew_field(gb_region *region, gb_feature *feature)
{
    feature->field.child_count = feature->child_count;
    feature->field.children = gb_region_alloc(region, feature->child_count, sizeof(gb_field));
    for (size_t i = 0; i < feature->child_count; i++)
        feature->field.children[i] = feature->children[i].field;
}

static gb_feature list_of(gb_region *region, gb_feature item, int64_t length, bool is_fixed)
{
    gb_feature list = {GB_FEATURE_LIST, "List", "list", .length = length, .child_count = 1};
    list.field.type = is_fixed && length >= 0 ? GB_TYPE_FIXED_LIST : GB_TYPE_LIST;
    list.field.width = list.field.type == GB_TYPE_FIXED_LIST ? (int32_t)length : 0;
    list.children = gb_region_alloc(region, 1, sizeof item);
    list.children[0] = item;
    list.children[0].field.name = "item";
    gb_feature_renew_field(region, &list);
    return list;
}

static gb_feature struct_with_room(gb_region *region, size_t count)
{
    return (gb_feature){.kind = GB_FEATURE_STRUCT,
                        .report_name = "struct",
                        .field = {.name = "", .type = GB_TYPE_STRUCT},
                        .children = gb_region_alloc(region, count, sizeof(gb_feature))};
}

/* Of two with one name, the last counts. A loader may keep both, as with 1 and "1" in a card. */
static void add_member(gb_feature *parent, gb_name_index *names, const char *name, gb_feature member)
{
    member.field.name = name;
    if (gb_name_index_add(names, gb_bytes_of(name), parent->child_count))
        parent->child_count++;
    gb_feature *place = &parent->children[gb_name_index_find(names, gb_bytes_of(name))];
    member.hides_files |= gb_feature_has(place, GB_FEATURE_MEDIA) || gb_feature_hides_files(place);
    *place = member;
}

static gb_feature read_struct(gb_region *region, gb_value declared, size_t depth)
{
    GB_AUTO(gb_name_index) names = {0};
    gb_feature parent = struct_with_room(region, gb_value_size(declared));
    GB_EACH_ENTRY (key, member, gb_value_kind(declared) == GB_MAP ? declared : (gb_value){0})
        add_member(&parent, &names, gb_table_name(region, gb_value_bytes(key)),
                   read_feature(region, member, depth + 1));
    gb_feature_renew_field(region, &parent);
    return parent;
}

static int64_t length_of(gb_value value)
{
    return gb_value_kind(value) == GB_INT && gb_value_int(value) <= INT32_MAX
               ? GB_MAX(gb_value_int(value), -1)
               : -1;
}

/* A Sequence of a struct has always meant a struct of lists. */
static gb_feature read_list(gb_region *region, gb_value declared, size_t depth)
{
    gb_feature item = read_feature(region, gb_value_get(declared, "feature"), depth + 1);
    int64_t length = length_of(gb_value_get(declared, "length"));
    if (item.kind != GB_FEATURE_STRUCT || !gb_value_is(gb_value_get(declared, "_type"), "Sequence"))
        return list_of(region, item, length, true);
    for (size_t i = 0; i < item.child_count; i++) {
        const char *name = item.children[i].field.name;
        item.children[i] = list_of(region, item.children[i], length, true);
        item.children[i].field.name = name;
    }
    gb_feature_renew_field(region, &item);
    return item;
}

static gb_bytes spell_number(gb_region *region, int64_t number)
{
    char text[24];
    snprintf(text, sizeof text, "%lld", (long long)number);
    return gb_bytes_of(gb_region_copy(region, gb_bytes_of(text)));
}

static bool read_labels(gb_region *region, gb_feature *feature)
{
    GB_AUTO(gb_name_index) seen = {0};
    gb_value names = gb_value_get(feature->details, "names");
    feature->field.type = GB_TYPE_INT64;
    feature->labels =
        gb_region_alloc(region, gb_value_kind(names) == GB_LIST ? gb_value_size(names) : 0, sizeof(gb_bytes));
    GB_EACH_ITEM (name, gb_value_kind(names) == GB_LIST ? names : (gb_value){0}) {
        gb_bytes text = gb_value_bytes(name);
        if (gb_value_kind(name) == GB_INT)
            text = spell_number(region, gb_value_int(name));
        else if (gb_value_kind(name) == GB_BOOL)
            text = gb_bytes_of(gb_value_bool(name) ? "True" : "False");
        if (!gb_name_index_add(&seen, text, 0))
            return false;
        feature->labels[feature->label_count++] = text;
    }
    return gb_value_kind(names) == GB_LIST;
}

static bool read_array(gb_region *region, gb_feature *feature, size_t depth)
{
    gb_value shape = gb_value_get(feature->details, "shape");
    size_t rank = (size_t)(feature->type_name[strlen("Array")] - '0');
    gb_feature level = {.kind = GB_FEATURE_VALUE};
    if (gb_value_kind(shape) != GB_LIST || gb_value_size(shape) != rank ||
        depth + rank >= GB_MAX_FIELD_DEPTH ||
        !gb_dtype_read(region, gb_value_bytes(gb_value_get(feature->details, "dtype")), &level.field))
        return false;
    GB_AUTO(gb_tape) extension = {0};
    GB_AUTO(gb_buffer) dtype = {0};
    if (!gb_dtype_spell(&level.field, &dtype))
        return false;
    gb_tape_list(&extension);
    gb_tape_list(&extension);
    GB_EACH_ITEM (size, shape)
        length_of(size) < 0 ? gb_tape_null(&extension) : gb_tape_int(&extension, length_of(size));
    gb_tape_end(&extension);
    gb_tape_text(&extension, gb_buffer_bytes(&dtype));
    gb_tape_end(&extension);
    while (rank-- > 0)
        level = list_of(region, level, length_of(gb_value_item(shape, rank)), false);
    feature->field = level.field;
    feature->field.array = gb_value_keep(region, gb_tape_root(&extension));
    feature->length = level.length;
    feature->children = level.children;
    feature->child_count = 1;
    return true;
}

static int by_name(const void *left, const void *right)
{
    return strcmp(((const gb_feature *)left)->field.name, ((const gb_feature *)right)->field.name);
}

static void read_translation(gb_region *region, gb_feature *feature)
{
    GB_AUTO(gb_name_index) names = {0};
    gb_value languages = gb_value_get(feature->details, "languages");
    feature->field.type = GB_TYPE_STRUCT;
    feature->children = gb_region_alloc(region, gb_value_size(languages) + 2, sizeof(gb_feature));
    if (strcmp(feature->type_name, "Translation") == 0) {
        GB_EACH_ITEM (language, gb_value_kind(languages) == GB_LIST ? languages : (gb_value){0})
            add_member(feature, &names, gb_table_name(region, gb_value_bytes(language)), text_feature);
        qsort(feature->children, feature->child_count, sizeof(gb_feature), by_name);
    } else {
        add_member(feature, &names, "language", list_of(region, text_feature, -1, false));
        add_member(feature, &names, "translation", list_of(region, text_feature, -1, false));
    }
    gb_feature_renew_field(region, feature);
}

static bool read_details(gb_region *region, gb_feature *feature, size_t depth)
{
    static gb_field file_parts[] = {{.name = "bytes", .type = GB_TYPE_BINARY},
                                    {.name = "path", .type = GB_TYPE_STRING}};
    switch (feature->kind) {
    case GB_FEATURE_VALUE:
        return gb_dtype_read(region, gb_value_bytes(gb_value_get(feature->details, "dtype")),
                             &feature->field);
    case GB_FEATURE_LIST:
        *feature = read_list(region, feature->details, depth);
        return true;
    case GB_FEATURE_CLASS_LABEL:
        return read_labels(region, feature);
    case GB_FEATURE_JSON:
        feature->field = (gb_field){.type = GB_TYPE_STRING, .is_json = true};
        return true;
    case GB_FEATURE_ARRAY:
        return read_array(region, feature, depth);
    case GB_FEATURE_TRANSLATION:
        read_translation(region, feature);
        return true;
    default:
        feature->field = (gb_field){.type = GB_TYPE_STRUCT, .children = file_parts, .child_count = 2};
        return true;
    }
}

static gb_feature read_feature(gb_region *region, gb_value declared, size_t depth)
{
    gb_value type = gb_value_get(declared, "_type");
    if (depth + 2 > GB_MAX_FIELD_DEPTH || gb_value_kind(declared) < GB_LIST)
        return (gb_feature){0};
    if (gb_value_kind(declared) == GB_LIST)
        return list_of(region, read_feature(region, gb_value_item(declared, 0), depth + 1), -1, false);
    if (gb_value_kind(type) != GB_TEXT)
        return read_struct(region, declared, depth);
    for (size_t i = 0; i < GB_COUNT(types); i++) {
        gb_feature feature = {types[i].kind, types[i].type_name, types[i].report_name, .details = declared};
        if (gb_value_is(type, types[i].type_name) && read_details(region, &feature, depth))
            return feature;
    }
    return (gb_feature){0};
}

/* The whole may be a Sequence too, which makes a list of each column. */
gb_feature gb_features_read(gb_region *region, gb_value declared)
{
    gb_feature columns = read_feature(region, declared, 0);
    return columns.kind == GB_FEATURE_STRUCT ? columns : read_struct(region, declared, 0);
}

bool gb_feature_has(const gb_feature *feature, gb_feature_kind kind)
{
    for (size_t i = 0; i < feature->child_count; i++) {
        if (gb_feature_has(&feature->children[i], kind))
            return true;
    }
    return feature->kind == kind;
}

bool gb_feature_hides_files(const gb_feature *feature)
{
    for (size_t i = 0; i < feature->child_count; i++) {
        if (gb_feature_hides_files(&feature->children[i]))
            return true;
    }
    return feature->hides_files;
}

bool gb_feature_says_more(const gb_feature *feature)
{
    for (size_t i = 0; i < feature->child_count; i++) {
        if (gb_feature_says_more(&feature->children[i]))
            return true;
    }
    return feature->kind >= GB_FEATURE_CLASS_LABEL;
}

gb_name_index gb_feature_index(const gb_feature *parent)
{
    gb_name_index index = {0};
    for (size_t i = 0; i < parent->child_count; i++)
        gb_name_index_add(&index, gb_bytes_of(parent->children[i].field.name), i);
    return index;
}
