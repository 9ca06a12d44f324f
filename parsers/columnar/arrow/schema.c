#include "parsers/columnar/arrow/schema.h"

#include "parsers/columnar/meter.h"
#include "parsers/columnar/properties.h"
#include "parsers/columnar/r_objects.h"
#include "parsers/table/declared.h"
#include "parsers/table/table.h"
#include "parsers/table/zone.h"

enum {
    SCHEMA_ENDIANNESS,
    SCHEMA_FIELDS,
    SCHEMA_PROPERTIES,
};

enum {
    FIELD_NAME,
    FIELD_NULLABLE,
    FIELD_TYPE_TAG,
    FIELD_TYPE,
    FIELD_DICTIONARY,
    FIELD_CHILDREN,
    FIELD_PROPERTIES,
};

enum {
    DICTIONARY_ID,
    DICTIONARY_INDEX_TYPE,
};

typedef struct {
    gb_parse *parse;
    gb_flatbuffer *buffer;
    bool only_dangers;
    /* Tables can be shared, so a few bytes could describe a tree of any size. A schema may have only as many
     * fields and properties as it has room to point at. */
    size_t links_left;
    gb_buffer path;
} schema_reader;

static bool refuse(schema_reader *reader, const char *problem)
{
    return gb_fail(reader->parse, GB_MALFORMED_ARROW, GB_AT(.object = gb_buffer_bytes(&reader->path)), "%s",
                   reader->buffer->broken ? "the schema is damaged" : problem);
}

static bool spend_links(schema_reader *reader, size_t count)
{
    if (count > reader->links_left)
        return refuse(reader, "the schema has more fields than it has room for");
    reader->links_left -= count;
    return true;
}

/* A text can be shared too, so it pays for its room each time that it is read. */
static bool spend_text(schema_reader *reader, gb_bytes text)
{
    return spend_links(reader, text.size / sizeof(uint32_t));
}

static bool check_extension_metadata(schema_reader *reader, gb_flat_vector properties, bool is_of_r,
                                     bool is_of_ray)
{
    gb_bytes column = gb_buffer_bytes(&reader->path);
    for (size_t i = 0; i < properties.count; i++) {
        gb_flat_table property = gb_flat_table_at(properties, i);
        gb_bytes metadata = gb_arrow_property_value(property);
        if (!gb_bytes_is(gb_arrow_property_key(property), "ARROW:extension:metadata"))
            continue;
        if (!spend_text(reader, metadata))
            return false;
        gb_extension_metadata_check(reader->parse, metadata, column, is_of_ray);
        if (is_of_r)
            gb_r_objects_check(reader->parse, metadata, column);
    }
    return true;
}

/* Readers differ on which of several equal keys counts, so every one is looked at. */
static bool report_extensions(schema_reader *reader, gb_flat_vector properties)
{
    bool is_of_r = false;
    bool is_of_ray = false;
    if (!spend_links(reader, properties.count))
        return false;
    for (size_t i = 0; i < properties.count; i++) {
        gb_flat_table property = gb_flat_table_at(properties, i);
        gb_bytes name = gb_arrow_property_value(property);
        if (!gb_bytes_is(gb_arrow_property_key(property), "ARROW:extension:name"))
            continue;
        const gb_where where = {.object = gb_buffer_bytes(&reader->path), .target = name};
        is_of_r |= gb_bytes_is(name, "arrow.r.vctrs");
        is_of_ray |= gb_bytes_starts(name, GB_LITERAL("ray.data."));
        /* Old pyarrow unpickles the metadata of the first (CVE-2023-47248), and Ray the cells of the second.
         */
        if (gb_bytes_is(name, "arrow.py_extension_type") ||
            gb_bytes_is(name, "ray.data.arrow_pickled_object"))
            gb_add_finding(reader->parse, GB_CODE_EXEC_ARROW_EXTENSION, &where, NULL);
        else if (!reader->only_dangers)
            gb_add_finding(reader->parse, GB_NOTE_EXTENSION_TYPE, &where, NULL);
    }
    return check_extension_metadata(reader, properties, is_of_r, is_of_ray);
}

static void set_zone(schema_reader *reader, gb_bytes zone, gb_field *type)
{
    if (zone.size == 0)
        return;
    gb_zone_check(reader->parse, zone, gb_buffer_bytes(&reader->path));
    bool is_valid = gb_zone_valid(zone);
    type->zone = is_valid ? gb_region_copy(&reader->parse->region, zone) : "UTC";
    if (!is_valid && !reader->only_dangers)
        gb_add_finding(reader->parse, GB_NOTE_TIME_ZONE,
                       GB_AT(.object = gb_buffer_bytes(&reader->path), .target = zone), NULL);
}

static uint64_t null_bytes(const gb_arrow_field *field)
{
    const uint64_t most = UINT32_MAX;
    uint64_t bytes = 1;
    switch (field->layout) {
    case GB_ARROW_RUNS:
        return field->children[1].null_bytes;
    case GB_ARROW_FIXED_LIST:
        return GB_MIN(bytes + (uint64_t)field->type.width * field->children->null_bytes, most);
    case GB_ARROW_STRUCT:
    case GB_ARROW_SPARSE_UNION:
    case GB_ARROW_DENSE_UNION:
        for (size_t i = 0; i < field->child_count; i++)
            bytes += field->children[i].null_bytes;
        return GB_MIN(bytes, most);
    default:
        return gb_least_bytes(&field->type);
    }
}

/* Moves the field down a level, to be the dictionary of a field of indices. */
static const char *put_behind_indices(gb_region *region, gb_flat_table encoding, gb_arrow_field *field)
{
    gb_arrow_field indices = {.width = sizeof(int32_t)};
    gb_flat_table index_type = gb_flat_child(encoding, DICTIONARY_INDEX_TYPE);
    const char *problem = index_type.buffer ? gb_arrow_int_read(index_type, &indices) : NULL;
    indices.layout = GB_ARROW_INDICES;
    indices.type = field->type;
    indices.null_bytes = field->null_bytes;
    indices.dictionary_id = gb_flat_int(encoding, DICTIONARY_ID, 8, 0);
    indices.children = gb_region_alloc(region, 1, sizeof *field);
    indices.children[0] = *field;
    indices.child_count = 1;
    *field = indices;
    return problem;
}

static bool read_type(schema_reader *reader, gb_flat_table table, gb_arrow_field *field)
{
    gb_region *region = &reader->parse->region;
    int64_t tag = (uint8_t)gb_flat_int(table, FIELD_TYPE_TAG, 1, 0);
    gb_flat_table details = gb_flat_child(table, FIELD_TYPE);
    gb_flat_table encoding = gb_flat_child(table, FIELD_DICTIONARY);
    if (tag == 0 || !details.buffer || reader->buffer->broken)
        return refuse(reader, "a field has no type");
    if (!gb_arrow_type_is_known(tag))
        return gb_fail(reader->parse, GB_UNSUPPORTED_ARROW, GB_AT(.object = gb_buffer_bytes(&reader->path)),
                       "type number %d", (int)tag);
    const char *problem = gb_arrow_type_read(region, tag, details, field);
    if (problem)
        return refuse(reader, problem);
    set_zone(reader, gb_arrow_type_zone(tag, details), &field->type);
    field->null_bytes = null_bytes(field);
    problem = encoding.buffer ? put_behind_indices(region, encoding, field) : NULL;
    return !problem || refuse(reader, problem);
}

static bool read_children(schema_reader *reader, gb_flat_vector tables, size_t depth, gb_arrow_field *parent);

static bool read_field(schema_reader *reader, gb_flat_table table, size_t depth, gb_arrow_field *field)
{
    gb_bytes name = gb_flat_string(table, FIELD_NAME);
    size_t path_size = reader->path.size;
    if (depth > 1)
        gb_buffer_add_byte(&reader->path, '.');
    gb_buffer_add_bytes(&reader->path, gb_bytes_slice(name, 0, GB_MAX_NAME_BYTES));
    if (!gb_check_field_depth(reader->parse, depth, gb_buffer_bytes(&reader->path)) ||
        !report_extensions(reader, gb_flat_tables(table, FIELD_PROPERTIES)) ||
        !read_children(reader, gb_flat_tables(table, FIELD_CHILDREN), depth, field) ||
        !read_type(reader, table, field))
        return false;
    field->type.name = gb_table_name(&reader->parse->region, name);
    reader->path.size = path_size;
    return true;
}

static bool read_children(schema_reader *reader, gb_flat_vector tables, size_t depth, gb_arrow_field *parent)
{
    if (tables.count == 0)
        return true;
    if (!spend_links(reader, tables.count))
        return false;
    parent->child_count = tables.count;
    parent->children = gb_region_alloc(&reader->parse->region, tables.count, sizeof *parent->children);
    parent->type.child_count = tables.count;
    parent->type.children = gb_region_alloc(&reader->parse->region, tables.count, sizeof(gb_field));
    for (size_t i = 0; i < tables.count; i++) {
        if (!read_field(reader, gb_flat_table_at(tables, i), depth + 1, &parent->children[i]))
            return false;
        parent->type.children[i] = parent->children[i].type;
    }
    return true;
}

static bool read_property(schema_reader *reader, gb_bytes key, gb_bytes value)
{
    if (!gb_property_is_checked(key))
        return gb_declaration_add(reader->parse, key, value);
    if (!spend_text(reader, value))
        return false;
    gb_property_check(reader->parse, key, value);
    return true;
}

static bool read_properties(schema_reader *reader, gb_flat_vector properties)
{
    if (!spend_links(reader, properties.count))
        return false;
    for (size_t i = 0; i < properties.count; i++) {
        gb_flat_table property = gb_flat_table_at(properties, i);
        if (!read_property(reader, gb_arrow_property_key(property), gb_arrow_property_value(property)))
            return false;
    }
    return true;
}

bool gb_arrow_schema_read(gb_parse *parse, gb_flat_table table, bool only_dangers,
                          gb_arrow_schema *ret_schema)
{
    schema_reader reader = {
        .parse = parse,
        .buffer = table.buffer,
        .only_dangers = only_dangers || gb_table_is_our_own(parse),
        .links_left = table.buffer->bytes.size / sizeof(uint32_t),
    };
    *ret_schema = (gb_arrow_schema){
        .root = {.layout = GB_ARROW_STRUCT, .type.type = GB_TYPE_STRUCT},
        .big_endian = gb_flat_int(table, SCHEMA_ENDIANNESS, 2, 0) != 0,
    };
    bool read = read_children(&reader, gb_flat_tables(table, SCHEMA_FIELDS), 0, &ret_schema->root) &&
                read_properties(&reader, gb_flat_tables(table, SCHEMA_PROPERTIES)) &&
                (!reader.buffer->broken || refuse(&reader, ""));
    gb_buffer_clear(&reader.path);
    return read;
}

static bool same_details(const gb_field *a, const gb_field *b)
{
    return a->type == b->type && a->unit == b->unit && a->width == b->width && a->precision == b->precision &&
           a->scale == b->scale && strcmp(a->zone ? a->zone : "", b->zone ? b->zone : "") == 0;
}

bool gb_arrow_same_type(const gb_arrow_field *a, const gb_arrow_field *b)
{
    if (a->layout != b->layout || a->width != b->width || a->is_unsigned != b->is_unsigned ||
        a->dictionary_id != b->dictionary_id || a->child_count != b->child_count ||
        !same_details(&a->type, &b->type))
        return false;
    if (a->child_of_tag && memcmp(a->child_of_tag, b->child_of_tag, GB_MAX_UNION_CHILDREN) != 0)
        return false;
    for (size_t i = 0; i < a->child_count; i++) {
        if (!gb_arrow_same_type(&a->children[i], &b->children[i]))
            return false;
    }
    return true;
}
