#include "parsers/table/declared.h"

#include "parsers/table/cast.h"
#include "parsers/text/json.h"
#include "worker/wire/families/table.h"

#define MAX_DECLARATIONS 4
#define MAX_USUAL_DEPTH 32

static size_t depth_of(const gb_feature *feature)
{
    size_t depth = 0;
    for (size_t i = 0; i < feature->child_count; i++) {
        size_t below = depth_of(&feature->children[i]);
        depth = GB_MAX(depth, below + 1);
    }
    return depth;
}

/* We give a name to a column that has none, and mend a NUL or half a surrogate pair. A loader does neither.
 */
static bool has_files_under_odd_name(const gb_feature *parent, bool is_top)
{
    for (size_t i = 0; i < parent->child_count; i++) {
        const gb_feature *child = &parent->children[i];
        const char *name = child->field.name;
        bool is_odd = (is_top && !*name) || strstr(name, "\uFFFD");
        if (is_odd ? gb_feature_has(child, GB_FEATURE_MEDIA) : has_files_under_odd_name(child, false))
            return true;
    }
    return false;
}

void gb_features_check_form(gb_parse *parse, gb_value declared)
{
    GB_AUTO(gb_region) region = {0};
    gb_feature columns = gb_features_read(&region, declared);
    if (depth_of(&columns) > MAX_USUAL_DEPTH)
        gb_add_finding(parse, GB_NOTE_FEATURES, NULL, "they are over %d levels deep", MAX_USUAL_DEPTH);
    else if (has_files_under_odd_name(&columns, true) || gb_feature_hides_files(&columns))
        gb_add_finding(parse, GB_NOTE_FEATURES, NULL,
                       "they declare files under an empty, mended or repeated name");
    else
        return;
    parse->session->incomplete = true;
}

bool gb_declaration_add(gb_parse *parse, gb_bytes key, gb_bytes text)
{
    GB_AUTO(gb_tape) json = {0};
    gb_declaration **last = &parse->declarations;
    if (!gb_bytes_is(key, "huggingface"))
        return true;
    for (size_t count = 1; *last; last = &(*last)->next, count++) {
        if (gb_bytes_equal((*last)->text, text))
            return true;
        if (count == MAX_DECLARATIONS)
            return gb_fail(parse, GB_MALFORMED_FEATURES, NULL, "the metadata declares them in many ways");
    }
    gb_value metadata = gb_json_read_quietly(parse, text, &json);
    if (!gb_value_present(metadata)) {
        gb_add_finding(parse, GB_NOTE_FEATURES, NULL,
                       "the metadata \"huggingface\" is not JSON that glovebox reads");
        parse->session->incomplete = true;
    }
    gb_value features =
        gb_value_keep(&parse->region, gb_value_get(gb_value_get(metadata, "info"), "features"));
    gb_features_check_form(parse, features);
    *last = gb_region_alloc(&parse->region, 1, sizeof **last);
    (*last)->text = gb_bytes_at(gb_region_copy(&parse->region, text), text.size);
    (*last)->features = features;
    (*last)->columns = gb_features_read(&parse->region, features);
    (*last)->has_files = gb_feature_has(&(*last)->columns, GB_FEATURE_MEDIA);
    return true;
}

/* Whether they are the same but for what only a feature can say of a field. */
static bool is_stored_as(const gb_field *declared, const gb_field *field)
{
    if (declared->type != field->type || declared->child_count != field->child_count)
        return false;
    if (field->child_count == 0)
        return field->type == GB_TYPE_STRING || gb_types_equal(declared, field);
    for (size_t i = 0; i < field->child_count; i++) {
        if (!is_stored_as(&declared->children[i], &field->children[i]) ||
            (field->type == GB_TYPE_STRUCT &&
             strcmp(declared->children[i].name, field->children[i].name) != 0))
            return false;
    }
    return field->type != GB_TYPE_FIXED_LIST || declared->width == field->width;
}

static void mark(const gb_field *declared, gb_field *field)
{
    field->is_json |= declared->is_json;
    field->array = declared->array;
    for (size_t i = 0; i < field->child_count; i++)
        mark(&declared->children[i], &field->children[i]);
}

void gb_declarations_apply(gb_parse *parse, gb_field *schema)
{
    if (!parse->declarations)
        return;
    const gb_feature *declared = &parse->declarations->columns;
    GB_AUTO(gb_name_index) names = gb_feature_index(declared);
    gb_feature kept = {.children = gb_region_alloc(&parse->region, schema->child_count, sizeof kept)};
    for (size_t i = 0; i < schema->child_count; i++) {
        const gb_feature *feature = gb_feature_find(declared, &names, schema->children[i].name);
        if (!feature || !is_stored_as(&feature->field, &schema->children[i]))
            continue;
        kept.children[kept.child_count++] = *feature;
        mark(&feature->field, &schema->children[i]);
    }
    schema->features = gb_features_declare(&parse->region, &kept);
}
