/* Parquet as a table. */
#include "parsers/columnar/formats.h"
#include "parsers/columnar/parquet/groups.h"
#include "parsers/columnar/path_fields.h"
#include "parsers/core/ranges.h"

typedef struct {
    gb_parquet_file file;
    gb_parquet_schema schema;
} parquet_table;

static void parquet_table_clear(parquet_table *parquet)
{
    gb_block_decoder_clear(&parquet->file.decoder);
}

static bool infer(gb_table *table, gb_source *source, void *state, gb_field *ret_schema)
{
    parquet_table *parquet = state;
    gb_parquet_file *file = &parquet->file;
    gb_bytes bytes;
    if (!gb_source_sparse_view(source, &bytes) ||
        !gb_parquet_footer_read(file->parse, bytes, &file->footer) ||
        !gb_parquet_schema_read(file->parse, file->footer.elements, &parquet->schema) ||
        !gb_parquet_schema_restore(file->parse, file->footer.properties, parquet->schema.root) ||
        !gb_parquet_groups_check(file, &parquet->schema) ||
        !gb_parquet_choose_units(file, &parquet->schema, table))
        return false;
    *ret_schema = gb_parquet_given_field(&file->parse->region, parquet->schema.root);
    return true;
}

static void mark_paths(gb_parquet_node *node)
{
    node->bears_on_paths = true;
    for (size_t i = 0; i < node->field->child_count; i++)
        mark_paths(&node->children[i]);
}

static bool emit(gb_table *table, gb_source *source, void *state, const gb_field *schema)
{
    (void)source;
    parquet_table *parquet = state;
    gb_parquet_node *root = parquet->schema.root;
    bool has_paths = gb_table_has_paths(table);
    for (size_t i = 0; i < root->field->child_count; i++) {
        if (has_paths || gb_field_holds_path(root->children[i].field))
            mark_paths(&root->children[i]);
    }
    return gb_parquet_send_rows(&parquet->file, &parquet->schema, schema, table);
}

static bool parse_parquet(gb_parse *parse, gb_source *source)
{
    static const gb_table_format format = {.malformed = GB_MALFORMED_PARQUET, .infer = infer, .emit = emit};
    GB_AUTO(parquet_table) parquet = {.file.parse = parse};
    return gb_table_parse(parse, source, &format, &parquet);
}

/* Text can start with the magic too: a CSV whose first column is PAR1, or PARENT. What ends with it as well,
 * after the size of a footer, is Parquet whatever its start looks like. */
static gb_match detect_parquet(const gb_sample *sample)
{
    gb_bytes head = sample->head;
    gb_bytes magic = gb_bytes_slice(head, 0, GB_PARQUET_MAGIC.size);
    if (!gb_bytes_equal(magic, GB_PARQUET_MAGIC) && !gb_bytes_equal(magic, GB_PARQUET_ENCRYPTED_MAGIC))
        return GB_MATCH_NONE;
    bool has_footer = sample->is_whole && head.size >= 12 && gb_bytes_ends(head, magic) &&
                      gb_load_u32(head.data + head.size - 8) <= head.size - 12;
    if (has_footer)
        return GB_MATCH_MAGIC;
    return sample->is_text ? GB_MATCH_NONE : GB_MATCH_WEAK_MAGIC;
}

/* pyarrow and others never look at the start. */
static size_t find_parquet(gb_bytes tail, uint64_t offset)
{
    return gb_ends_in_footer(tail, offset, GB_PARQUET_MAGIC) ? tail.size : SIZE_MAX;
}

const gb_format gb_parquet_format = {
    .name = "parquet",
    .suffixes = ".parquet .geoparquet .gpq",
    .gives = GB_GIVES_TABLE,
    .abilities = GB_CAN_READ,
    .lies = GB_LIES_AT_END,
    .detect = detect_parquet,
    .find = find_parquet,
    .parse = parse_parquet,
};
