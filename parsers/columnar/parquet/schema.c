#include "parsers/columnar/parquet/schema.h"

#include "parsers/columnar/meter.h"

/* The elements are the tree in preorder. */
typedef struct {
    gb_parse *parse;
    const gb_parquet_element *next;
    gb_parquet_schema *schema;
} schema_reader;

void gb_parquet_path(const gb_parquet_node *node, gb_buffer *out)
{
    if (!node->parent)
        return;
    gb_parquet_path(node->parent, out);
    if (out->size > 0 && node->stored_name.size > 0)
        gb_buffer_add_byte(out, '.');
    gb_buffer_add_bytes(out, gb_bytes_slice(node->stored_name, 0, GB_MAX_NAME_BYTES));
}

bool gb_parquet_refuse(gb_parse *parse, const gb_parquet_node *node, const char *problem)
{
    GB_AUTO(gb_buffer) path = {0};
    gb_parquet_path(node, &path);
    return gb_fail(parse, GB_MALFORMED_PARQUET, GB_AT(.object = gb_buffer_bytes(&path)), "%s", problem);
}

void gb_parquet_doubt(gb_parse *parse, const gb_parquet_node *node, const char *reason)
{
    if (!node->bears_on_paths)
        return;
    GB_AUTO(gb_buffer) path = {0};
    gb_parquet_path(node, &path);
    gb_add_finding(parse, GB_NOTE_SECOND_READING, GB_AT(.object = gb_buffer_bytes(&path)), "%s", reason);
    parse->session->incomplete = true;
}

/* The counts have been checked, so every child that a group declares is there. */
static const gb_parquet_element *take(schema_reader *reader)
{
    return reader->next++;
}

static void add_children(schema_reader *reader, gb_parquet_node *node, gb_type type, size_t count)
{
    gb_region *region = &reader->parse->region;
    node->field->type = type;
    node->field->child_count = count;
    node->field->children = gb_region_alloc(region, count, sizeof(gb_field));
    node->children = gb_region_alloc(region, count, sizeof *node->children);
    gb_parquet_levels levels = node->levels;
    if (type != GB_TYPE_STRUCT) {
        levels.repetition++;
        levels.slot = ++levels.defined;
    }
    for (size_t i = 0; i < count; i++)
        node->children[i] =
            (gb_parquet_node){.field = &node->field->children[i], .levels = levels, .parent = node};
}

static void name_after(schema_reader *reader, gb_parquet_node *node, const gb_parquet_element *element)
{
    node->stored_name = element->name;
    node->field->name = gb_table_name(&reader->parse->region, element->name);
}

static bool read_field(schema_reader *reader, gb_parquet_node *node, size_t depth);
static bool read_content(schema_reader *reader, const gb_parquet_element *element, gb_parquet_node *node,
                         size_t depth);

static bool read_struct(schema_reader *reader, const gb_parquet_element *element, gb_parquet_node *node,
                        size_t depth)
{
    add_children(reader, node, GB_TYPE_STRUCT, (size_t)element->child_count);
    for (size_t i = 0; i < node->field->child_count; i++) {
        if (!read_field(reader, &node->children[i], depth + 1))
            return false;
    }
    return true;
}

/* In the standard form, a list's repeated group only wraps the item. Older writers left the wrapper out, and
 * the specification has these rules to tell. `repeated` is followed by its first child, if it has one. */
static bool is_wrapper(const gb_parquet_element *list, const gb_parquet_element *repeated)
{
    gb_cursor name = gb_cursor_over(repeated->name);
    bool is_tuple = gb_cursor_accept(&name, list->name) && gb_bytes_is(gb_cursor_rest(&name), "_tuple");
    return repeated->child_count == 1 && repeated[1].repetition != GB_PARQUET_REPEATED && !is_tuple &&
           !gb_bytes_is(repeated->name, "array");
}

static bool read_list(schema_reader *reader, const gb_parquet_element *list, gb_parquet_node *node,
                      size_t depth)
{
    const gb_parquet_element *repeated = take(reader);
    add_children(reader, node, GB_TYPE_LIST, 1);
    if (is_wrapper(list, repeated))
        return read_field(reader, node->children, depth + 1);
    name_after(reader, node->children, repeated);
    return read_content(reader, repeated, node->children, depth + 1);
}

static bool read_map(schema_reader *reader, gb_parquet_node *node, size_t depth)
{
    const gb_parquet_element *pair = take(reader);
    if (pair->child_count != 1 && pair->child_count != 2)
        return gb_parquet_refuse(reader->parse, node, "the entries of a map are not pairs");
    /* A map with no values is a list of its keys. */
    add_children(reader, node, pair->child_count == 1 ? GB_TYPE_LIST : GB_TYPE_MAP, 1);
    if (pair->child_count == 1)
        return read_field(reader, node->children, depth + 1);
    if (!read_struct(reader, pair, node->children, depth + 1))
        return false;
    gb_field *entries = node->children->field;
    entries->name = "entries";
    entries->children[0].name = "key";
    entries->children[1].name = "value";
    return true;
}

static bool read_leaf(schema_reader *reader, const gb_parquet_element *element, gb_parquet_node *node)
{
    GB_AUTO(gb_buffer) path = {0};
    gb_parquet_path(node, &path);
    if (!gb_parquet_leaf_type(reader->parse, element, gb_buffer_bytes(&path), node->field))
        return false;
    node->physical = (gb_parquet_physical)element->physical;
    node->stored_width = gb_parquet_stored_width(element);
    reader->schema->leaves[reader->schema->leaf_count++] = node;
    return true;
}

/* The type of an element, whose repetition the caller has dealt with. */
static bool read_content(schema_reader *reader, const gb_parquet_element *element, gb_parquet_node *node,
                         size_t depth)
{
    int kind = element->logical.kind;
    if (!gb_check_field_depth(reader->parse, depth, element->name))
        return false;
    if (element->child_count == 0)
        return read_leaf(reader, element, node);
    bool repeats = element->child_count == 1 && element[1].repetition == GB_PARQUET_REPEATED;
    if ((kind == GB_LOGICAL_LIST || kind == GB_LOGICAL_MAP) && !repeats)
        return gb_parquet_refuse(reader->parse, node, "a list or a map does not hold one repeated field");
    if (kind == GB_LOGICAL_LIST)
        return read_list(reader, element, node, depth);
    if (kind == GB_LOGICAL_MAP || (kind == GB_LOGICAL_MAP_KEY_VALUE && repeats))
        return read_map(reader, node, depth);
    if (kind != GB_LOGICAL_NONE && kind != GB_LOGICAL_MAP_KEY_VALUE)
        gb_add_finding(reader->parse, GB_NOTE_LOGICAL_TYPE, GB_AT(.object = element->name),
                       "the logical type is %s", gb_parquet_logical_name(kind));
    if (!read_struct(reader, element, node, depth))
        return false;
    /* Drafts of the type called it `path`. */
    for (size_t i = 0; kind == GB_LOGICAL_FILE && i < node->field->child_count; i++) {
        gb_bytes name = node->children[i].stored_name;
        node->children[i].field->is_uri = gb_bytes_is(name, "uri") || gb_bytes_is(name, "path");
    }
    return true;
}

static bool read_field(schema_reader *reader, gb_parquet_node *node, size_t depth)
{
    const gb_parquet_element *element = take(reader);
    name_after(reader, node, element);
    if (element->repetition < GB_PARQUET_REQUIRED || element->repetition > GB_PARQUET_REPEATED)
        return gb_parquet_refuse(reader->parse, node, "a field is not required, optional or repeated");
    node->levels.defined += element->repetition == GB_PARQUET_OPTIONAL;
    if (element->repetition != GB_PARQUET_REPEATED)
        return read_content(reader, element, node, depth);
    /* A repeated field outside any list is a list of itself. */
    add_children(reader, node, GB_TYPE_LIST, 1);
    node->children->field->name = node->field->name;
    return read_content(reader, element, node->children, depth + 1);
}

static bool read_elements(gb_parse *parse, gb_thrift_list list, gb_buffer *elements)
{
    uint64_t awaited = 1;
    while (list.left > 0 && awaited > 0) {
        gb_parquet_element element;
        if (!gb_parquet_element_next(&list, &element))
            return gb_fail(parse, GB_MALFORMED_PARQUET, NULL, "a field of the schema is damaged");
        gb_buffer_add(elements, &element, sizeof element);
        awaited += (uint64_t)element.child_count - 1;
    }
    return (list.left == 0 && awaited == 0) ||
           gb_fail(parse, GB_MALFORMED_PARQUET, NULL, "the fields of the schema do not make one tree");
}

bool gb_parquet_schema_read(gb_parse *parse, gb_thrift_list elements, gb_parquet_schema *ret_schema)
{
    GB_AUTO(gb_buffer) storage = {0};
    if (!read_elements(parse, elements, &storage))
        return false;
    gb_parquet_node *root = gb_region_alloc(&parse->region, 1, sizeof *root);
    root->field = gb_region_alloc(&parse->region, 1, sizeof(gb_field));
    *ret_schema = (gb_parquet_schema){
        .root = root,
        .leaves =
            (gb_parquet_node **)gb_region_alloc(&parse->region, elements.left, sizeof(gb_parquet_node *)),
    };
    schema_reader reader = {parse, (const gb_parquet_element *)(const void *)storage.data, ret_schema};
    return read_struct(&reader, take(&reader), root, 0);
}

gb_field gb_parquet_given_field(gb_region *region, const gb_parquet_node *node)
{
    gb_field field = *node->field;
    if (!node->holds_fixed_list)
        return field;
    if (node->is_fixed_list) {
        field.type = GB_TYPE_FIXED_LIST;
        field.width = node->fixed_width;
    }
    field.children = gb_region_alloc(region, field.child_count, sizeof field);
    for (size_t i = 0; i < field.child_count; i++)
        field.children[i] = gb_parquet_given_field(region, &node->children[i]);
    return field;
}
