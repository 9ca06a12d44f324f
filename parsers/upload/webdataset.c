/* A WebDataset tar as a table. Neighbouring members whose names agree up to the first dot are one row, and
 * the rest of each name is its column. Types follow from the names alone, so that all shards agree. */
#include "parsers/archive/tar.h"
#include "parsers/table/names.h"
#include "parsers/text/text.h"
#include "parsers/upload/misreading.h"
#include "parsers/upload/shard.h"
#include "worker/base/digits.h"
#include "worker/base/utf8.h"
#include "worker/wire/families/upload.h"

/* Each row has a cell for every column, so a tar of unrelated names would grow with the square of its size.
 */
#define MAX_COLUMNS 1024

typedef struct {
    gb_shard *shard;
    gb_table *table;
    gb_buffer fields; /* of gb_field: the members' columns, then __key__ and __url__ */
    gb_name_index columns;
    gb_builder rows;
    gb_buffer key; /* of the open row; empty if there is none */
} samples;

static void samples_clear(samples *tar)
{
    gb_builder_clear(&tar->rows);
    gb_name_index_clear(&tar->columns);
    gb_buffer_clear(&tar->fields);
    gb_buffer_clear(&tar->key);
}

/* False for a member that is no part of a sample. */
static bool split_name(const gb_visit *member, gb_bytes *ret_key, gb_bytes *ret_column)
{
    gb_bytes path = member->entry.path;
    gb_bytes name = gb_path_name(path);
    size_t dot = gb_text_find(name, ".");
    if (!member->content || dot == 0 || dot == SIZE_MAX || gb_bytes_starts(name, GB_LITERAL("__")))
        return false;
    *ret_key = gb_bytes_slice(path, 0, path.size - name.size + dot);
    *ret_column = gb_bytes_slice(name, dot + 1, SIZE_MAX);
    return true;
}

static gb_type type_of(gb_bytes path)
{
    if (gb_name_has_suffix(path, ".txt .text .transcript .json .jsn"))
        return GB_TYPE_STRING;
    return gb_name_has_suffix(path, ".cls .cls2 .index .inx .id") ? GB_TYPE_INT64 : GB_TYPE_BINARY;
}

static void add_field(samples *tar, const char *name, gb_type type)
{
    gb_field field = {.name = name, .type = type};
    gb_buffer_add(&tar->fields, &field, sizeof field);
}

static bool find_columns(gb_walk *walk, const gb_visit *member)
{
    samples *tar = walk->context;
    gb_region *region = &walk->parse->region;
    gb_bytes key;
    gb_bytes column;
    if (!split_name(member, &key, &column) || gb_name_index_find(&tar->columns, column) != GB_NO_POSITION)
        return true;
    size_t count = tar->fields.size / sizeof(gb_field);
    if (count == MAX_COLUMNS)
        return gb_fail(walk->parse, GB_MALFORMED_WEBDATASET, GB_AT(.member = member->entry.path),
                       "the names have over %d different suffixes", MAX_COLUMNS);
    gb_name_index_add(&tar->columns, gb_bytes_at(gb_region_copy(region, column), column.size), count);
    add_field(tar, gb_table_name(region, column), type_of(member->entry.path));
    return true;
}

/* The tar is scanned as an archive too, and that walk makes the findings. */
static bool walk_tar(gb_source *source, samples *tar, bool (*visit)(gb_walk *walk, const gb_visit *member))
{
    gb_walk walk = {.parse = tar->shard->parse, .visit = visit, .context = tar, .is_repeat = true};
    return gb_source_rewind(source) && gb_tar_walk(&walk, source);
}

static bool infer(gb_table *table, gb_source *source, void *state, gb_field *ret_schema)
{
    samples *tar = state;
    tar->table = table;
    if (!walk_tar(source, tar, find_columns))
        return false;
    add_field(tar, "__key__", GB_TYPE_STRING);
    add_field(tar, "__url__", GB_TYPE_STRING);
    *ret_schema = (gb_field){
        .type = GB_TYPE_STRUCT,
        .children = (gb_field *)tar->fields.data,
        .child_count = tar->fields.size / sizeof(gb_field),
    };
    return true;
}

static bool close_row(samples *tar)
{
    gb_builder *rows = &tar->rows;
    size_t count = rows->field->child_count - 2;
    if (tar->key.size == 0)
        return true;
    for (size_t i = 0; i < count; i++) {
        if (rows->children[i].length == rows->length)
            gb_builder_null(&rows->children[i]);
    }
    gb_utf8_repair(&rows->children[count].data, gb_buffer_bytes(&tar->key));
    gb_utf8_repair(&rows->children[count + 1].data, tar->shard->path);
    gb_builder_close(&rows->children[count]);
    gb_builder_close(&rows->children[count + 1]);
    gb_builder_close(rows);
    tar->key.size = 0;
    return gb_builder_size(rows) < GB_BATCH_BYTES || gb_table_flush(tar->table, rows);
}

static bool add_integer(gb_builder *column, gb_bytes text)
{
    uint64_t size;
    bool is_negative = gb_bytes_starts(text, GB_LITERAL("-"));
    if (!gb_digits_parse(gb_bytes_slice(text, is_negative, SIZE_MAX), &size) || size > INT64_MAX)
        return false;
    gb_builder_int64(column, is_negative ? -(int64_t)size : (int64_t)size);
    return true;
}

static bool add_cell(samples *tar, const gb_visit *member, gb_builder *column)
{
    gb_parse *parse = tar->shard->parse;
    const gb_where *where = GB_AT(.member = member->entry.path);
    gb_bytes content;
    if (column->length > tar->rows.length)
        return gb_fail(parse, GB_MALFORMED_WEBDATASET, where, "its sample has two members of this name");
    if (!gb_source_view(member->content, &content))
        return false;
    if (column->field->type == GB_TYPE_INT64)
        return add_integer(column, gb_text_trim(content)) ||
               gb_fail(parse, GB_MALFORMED_WEBDATASET, where, "a class or an index is not an integer");
    if (column->field->type == GB_TYPE_STRING && !gb_utf8_valid(content))
        return gb_fail(parse, GB_MALFORMED_ENCODING, where, "not UTF-8");
    if (gb_name_has_suffix(member->entry.path, ".json .jsn") && content.size > 0 &&
        memchr(content.data, 0, content.size))
        gb_table_doubt_paths(tar->table, "Python may read a member as JSON in UTF-16 or UTF-32");
    gb_builder_bytes(column, content);
    return true;
}

static bool add_member(gb_walk *walk, const gb_visit *member)
{
    samples *tar = walk->context;
    gb_bytes key;
    gb_bytes column;
    if (!split_name(member, &key, &column))
        return true;
    size_t index = gb_name_index_find(&tar->columns, column);
    if (index == GB_NO_POSITION)
        return gb_fail(walk->parse, GB_MALFORMED_WEBDATASET, NULL, "the tar changed between two readings");
    if (!gb_bytes_equal(key, gb_buffer_bytes(&tar->key))) {
        if (!close_row(tar))
            return false;
        gb_buffer_add_bytes(&tar->key, key);
    }
    /* A loader prefers a loose file that has the member's name. */
    gb_misreading_check_git(walk->parse, member->entry.path);
    return add_cell(tar, member, &tar->rows.children[index]);
}

static bool emit(gb_table *table, gb_source *source, void *state, const gb_field *schema)
{
    samples *tar = state;
    gb_builder_init(&tar->rows, schema);
    return walk_tar(source, tar, add_member) && close_row(tar) && gb_table_flush(table, &tar->rows);
}

static bool read_webdataset(gb_parse *parse, gb_source *source)
{
    static const gb_table_format format = {.infer = infer, .emit = emit};
    GB_AUTO(samples) tar = {.shard = parse->context.shard};
    tar.shard->parse = parse;
    gb_shard_prefer_paths(tar.shard, true);
    gb_parse_identify(parse, "tar");
    return gb_table_parse(parse, source, &format, &tar);
}

const gb_format gb_webdataset_reader = {
    .name = "webdataset",
    .abilities = GB_CAN_READ,
    .internal = true,
    .parse = read_webdataset,
};
