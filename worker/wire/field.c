#include "worker/wire/field.h"

#include <stdlib.h>

#define NAME(constant, name, bytes) name,
static const char *const type_names[] = {GB_TYPES(NAME) NULL};
#define BYTES(constant, name, bytes) bytes,
static const uint8_t type_bytes[] = {GB_TYPES(BYTES)};
static const char *const unit_names[] = {"s", "ms", "us", "ns", NULL};

static bool has_unit(gb_type type)
{
    return type == GB_TYPE_TIME32 || type == GB_TYPE_TIME64 || type == GB_TYPE_TIMESTAMP ||
           type == GB_TYPE_DURATION;
}

static bool has_width(gb_type type)
{
    return type == GB_TYPE_FIXED_BINARY || type == GB_TYPE_FIXED_LIST;
}

static bool is_decimal(gb_type type)
{
    return type == GB_TYPE_DECIMAL128 || type == GB_TYPE_DECIMAL256;
}

size_t gb_field_value_bytes(const gb_field *field)
{
    return field->type == GB_TYPE_FIXED_BINARY ? (size_t)field->width : type_bytes[field->type];
}

bool gb_zone_valid(gb_bytes zone)
{
    static const char allowed[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+-_:/";
    if (zone.size == 0 || zone.size > 64 || zone.data[0] == '/')
        return false;
    for (size_t i = 0; i < zone.size; i++) {
        if (!memchr(allowed, zone.data[i], sizeof allowed - 1))
            return false;
    }
    return true;
}

/* ---- Spelling ---- */

static void spell_children(const gb_field *field, gb_buffer *out)
{
    bool is_map = field->type == GB_TYPE_MAP;
    const gb_field *parent = is_map ? field->children : field;
    gb_buffer_add_byte(out, '<');
    for (size_t i = 0; i < parent->child_count; i++) {
        gb_buffer_add_string(out, i > 0 ? ", " : "");
        if (!is_map)
            gb_buffer_printf(out, "%s: ", parent->children[i].name);
        gb_field_spell(&parent->children[i], out);
        if (gb_type_is_union(field->type))
            gb_buffer_printf(out, "=%zu", i);
    }
    gb_buffer_add_byte(out, '>');
}

void gb_field_spell(const gb_field *field, gb_buffer *out)
{
    gb_buffer_add_string(out, type_names[field->type]);
    if (field->type >= GB_TYPE_LIST)
        spell_children(field, out);
    if (has_width(field->type))
        gb_buffer_printf(out, "[%d]", field->width);
    else if (is_decimal(field->type))
        gb_buffer_printf(out, "(%d, %d)", field->precision, field->scale);
    else if (field->type == GB_TYPE_TIMESTAMP && field->zone)
        gb_buffer_printf(out, "[%s, tz=%s]", unit_names[field->unit], field->zone);
    else if (has_unit(field->type))
        gb_buffer_printf(out, "[%s]", unit_names[field->unit]);
    else if (field->type == GB_TYPE_DATE32 || field->type == GB_TYPE_DATE64)
        gb_buffer_add_string(out, field->type == GB_TYPE_DATE32 ? "[day]" : "[ms]");
}

/* ---- As a value ---- */

void gb_field_write(const gb_field *field, gb_tape *out)
{
    gb_tape_map(out);
    gb_put_string(out, "name", field->name ? field->name : "");
    gb_put_string(out, "type", type_names[field->type]);
    if (has_unit(field->type))
        gb_put_string(out, "unit", unit_names[field->unit]);
    if (field->type == GB_TYPE_TIMESTAMP && field->zone)
        gb_put_string(out, "zone", field->zone);
    if (has_width(field->type))
        gb_put_int(out, "width", field->width);
    if (is_decimal(field->type)) {
        gb_put_int(out, "precision", field->precision);
        gb_put_int(out, "scale", field->scale);
    }
    if (field->child_count > 0) {
        gb_put_list(out, "children");
        for (size_t i = 0; i < field->child_count; i++)
            gb_field_write(&field->children[i], out);
        gb_tape_end(out);
    }
    gb_tape_end(out);
}

static bool read_number(gb_value map, const char *key, int64_t least, int64_t most, int32_t *ret_number)
{
    gb_value value = gb_value_get(map, key);
    int64_t number = gb_value_int(value);
    *ret_number = (int32_t)number;
    return gb_value_kind(value) == GB_INT && number >= least && number <= most;
}

static bool read_text(gb_value value, const char **ret_text)
{
    *ret_text = gb_value_text(value);
    return gb_value_kind(value) == GB_TEXT && strlen(*ret_text) == gb_value_size(value);
}

static bool read_unit(gb_value value, gb_field *field)
{
    int unit = gb_word_index(unit_names, gb_value_bytes(gb_value_get(value, "unit")));
    if (unit < 0)
        return false;
    field->unit = (gb_time_unit)unit;
    if (field->type == GB_TYPE_TIME32 || field->type == GB_TYPE_TIME64)
        return (field->unit <= GB_MILLISECONDS) == (field->type == GB_TYPE_TIME32);
    gb_value zone = gb_value_get(value, "zone");
    if (field->type != GB_TYPE_TIMESTAMP || !gb_value_present(zone))
        return true;
    return read_text(zone, &field->zone) && gb_zone_valid(gb_value_bytes(zone));
}

static bool read_parameters(gb_value value, gb_field *field)
{
    if (has_width(field->type))
        return read_number(value, "width", 0, INT32_MAX, &field->width);
    if (!is_decimal(field->type))
        return !has_unit(field->type) || read_unit(value, field);
    return read_number(value, "precision", 1, field->type == GB_TYPE_DECIMAL128 ? 38 : 76,
                       &field->precision) &&
           read_number(value, "scale", -128, 127, &field->scale);
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static bool names_are_distinct(const gb_field *field, gb_region *region)
{
    const char **names = gb_region_alloc(region, field->child_count, sizeof *names);
    if (!names)
        return false;
    for (size_t i = 0; i < field->child_count; i++)
        names[i] = field->children[i].name;
    qsort(names, field->child_count, sizeof *names, compare_names);
    for (size_t i = 1; i < field->child_count; i++) {
        if (strcmp(names[i - 1], names[i]) == 0)
            return false;
    }
    return true;
}

static bool children_fit(const gb_field *field, gb_region *region)
{
    switch (field->type) {
    case GB_TYPE_LIST:
    case GB_TYPE_FIXED_LIST:
        return field->child_count == 1;
    case GB_TYPE_MAP:
        return field->child_count == 1 && field->children->type == GB_TYPE_STRUCT &&
               field->children->child_count == 2;
    case GB_TYPE_STRUCT:
        return field->child_count < 2 || names_are_distinct(field, region);
    case GB_TYPE_SPARSE_UNION:
    case GB_TYPE_DENSE_UNION:
        return field->child_count <= GB_MAX_UNION_CHILDREN;
    default:
        return field->child_count == 0;
    }
}

static bool read_field(gb_value value, gb_region *region, size_t depth, gb_field *field);

static bool read_children(gb_value list, gb_region *region, size_t depth, gb_field *field)
{
    /* A field with a name and a type takes more than this, so memory stays in proportion to the frame. */
    const size_t least_field_bytes = 32;
    size_t count = gb_value_size(list);
    if (gb_value_kind(list) != GB_LIST || count > gb_value_encoding(list).size / least_field_bytes)
        return !gb_value_present(list);
    field->children = gb_region_alloc(region, GB_MAX(count, 1), sizeof *field->children);
    if (!field->children)
        return false;
    GB_EACH_ITEM (child, list) {
        if (!read_field(child, region, depth + 1, &field->children[field->child_count++]))
            return false;
    }
    return true;
}

static bool read_field(gb_value value, gb_region *region, size_t depth, gb_field *field)
{
    int type = gb_word_index(type_names, gb_value_bytes(gb_value_get(value, "type")));
    if (type < 0 || depth > GB_MAX_FIELD_DEPTH)
        return false;
    field->type = (gb_type)type;
    return read_text(gb_value_get(value, "name"), &field->name) && read_parameters(value, field) &&
           read_children(gb_value_get(value, "children"), region, depth, field) &&
           children_fit(field, region);
}

const gb_field *gb_schema_read(gb_value value, gb_region *region)
{
    gb_field *schema = gb_region_alloc(region, 1, sizeof *schema);
    return schema && read_field(value, region, 0, schema) && schema->type == GB_TYPE_STRUCT ? schema : NULL;
}
