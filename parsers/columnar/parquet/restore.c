/* Arrow's writers keep the table's own schema in the ARROW:schema property: an IPC message in base64. */
#include <nettle/base64.h>

#include "parsers/columnar/arrow/schema.h"
#include "parsers/columnar/parquet/schema.h"
#include "parsers/columnar/properties.h"
#include "parsers/table/declared.h"

/* As Arrow's reader does, this stops at the first character that is not base64, and keeps what came before.
 */
static void decode_base64(gb_bytes text, gb_buffer *out)
{
    struct base64_decode_ctx decoder;
    base64_decode_init(&decoder);
    gb_buffer_reserve(out, BASE64_DECODE_LENGTH(text.size) + 1);
    for (size_t i = 0; i < text.size && text.data[i] > ' '; i++) {
        int made = base64_decode_single(&decoder, out->data + out->size, (char)text.data[i]);
        if (made < 0)
            break;
        out->size += (size_t)made;
    }
}

static void restore_leaf(gb_field *field, const gb_field *origin)
{
    if (field->type == GB_TYPE_TIMESTAMP && origin->type == GB_TYPE_TIMESTAMP && field->zone && origin->zone)
        field->zone = origin->zone;
    if (field->type == GB_TYPE_INT64 && origin->type == GB_TYPE_DURATION) {
        field->type = GB_TYPE_DURATION;
        field->unit = origin->unit;
    }
    if (field->type == GB_TYPE_DECIMAL128 && origin->type == GB_TYPE_DECIMAL256)
        field->type = GB_TYPE_DECIMAL256;
    if (field->type == GB_TYPE_FIXED_BINARY && field->width == 2 && origin->type == GB_TYPE_HALF)
        *field = (gb_field){.name = field->name, .type = GB_TYPE_HALF};
}

/* Where the two schemas differ in shape, Parquet's stands. */
static void restore(gb_parquet_node *node, const gb_field *origin)
{
    gb_field *field = node->field;
    node->is_fixed_list = field->type == GB_TYPE_LIST && origin->type == GB_TYPE_FIXED_LIST;
    node->holds_fixed_list = node->is_fixed_list;
    node->fixed_width = origin->width;
    if (field->child_count == 0)
        restore_leaf(field, origin);
    if (field->child_count != origin->child_count || (field->type != origin->type && !node->is_fixed_list))
        return;
    for (size_t i = 0; i < field->child_count; i++) {
        restore(&node->children[i], &origin->children[i]);
        node->holds_fixed_list |= node->children[i].holds_fixed_list;
    }
}

static bool has_dictionary(const gb_arrow_field *field)
{
    for (size_t i = 0; i < field->child_count; i++) {
        if (has_dictionary(&field->children[i]))
            return true;
    }
    return field->layout == GB_ARROW_INDICES;
}

/* Every field is marked, since pyarrow may match the two schemas where we see different shapes. */
static void mark_indices(gb_parquet_node *node)
{
    node->may_keep_indices = true;
    for (size_t i = 0; i < node->field->child_count; i++)
        mark_indices(&node->children[i]);
}

static bool read_schema(gb_parse *parse, gb_bytes text, bool only_dangers, gb_arrow_schema *ret_schema)
{
    GB_AUTO(gb_buffer) bytes = {0};
    decode_base64(text, &bytes);
    GB_AUTO(gb_source) source = gb_source_of_bytes(parse, gb_buffer_bytes(&bytes));
    gb_arrow_message message;
    if (!gb_arrow_starts_with_schema(source.window))
        return gb_fail(parse, GB_MALFORMED_ARROW, NULL, "the property ARROW:schema holds no schema");
    return gb_arrow_message_read(&source, 0, &message) &&
           gb_arrow_schema_read(parse, message.header, only_dangers, ret_schema);
}

bool gb_parquet_schema_restore(gb_parse *parse, gb_thrift_list properties, gb_parquet_node *root)
{
    bool restored = false;
    while (properties.left > 0) {
        gb_bytes key;
        gb_bytes value;
        gb_arrow_schema origin;
        if (!gb_parquet_property_next(&properties, &key, &value))
            return gb_fail(parse, GB_MALFORMED_PARQUET, NULL, "a property in the footer is damaged");
        if (!gb_declaration_add(parse, key, value))
            return false;
        gb_property_check(parse, key, value);
        if (!gb_bytes_is(key, "ARROW:schema"))
            continue;
        if (!read_schema(parse, value, restored, &origin))
            return false;
        if (!root->may_keep_indices && has_dictionary(&origin.root))
            mark_indices(root);
        if (!restored)
            restore(root, &origin.root.type);
        restored = true;
    }
    return true;
}
