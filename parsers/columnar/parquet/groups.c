#include "parsers/columnar/parquet/groups.h"

#include "parsers/core/reference.h"

typedef struct {
    const gb_parquet_file *file;
    gb_bytes last_path;
    bool is_encrypted;
    bool has_values_elsewhere;
    bool stops_readers; /* one that takes the summary for a table has failed by this row group */
} survey;

/* pyarrow ignores a chunk's path when it opens one file, and reads that file's own bytes at the offset. Only
 * the summary of a folder is not opened as a table. */
static bool is_summary(const gb_parquet_file *file)
{
    return file->footer.pages.size == GB_PARQUET_MAGIC.size &&
           gb_bytes_ends(file->parse->name, GB_LITERAL("_metadata"));
}

/* A summary's footer could hold pages. But a real one's first chunk starts where the footer does, and a
 * footer is never a page's header, so a reader fails before it gives a row. */
static bool starts_at_footer(const gb_parquet_chunk *chunk)
{
    return chunk->offset == GB_PARQUET_MAGIC.size && (int64_t)chunk->values > 0 && chunk->size > 0;
}

static void report_path(survey *found, const gb_parquet_node *leaf, gb_bytes file_path)
{
    gb_parse *parse = found->file->parse;
    /* A file beside this one is scanned itself. */
    parse->session->incomplete |= !parse->context.references || !is_summary(found->file);
    if (gb_bytes_equal(file_path, found->last_path))
        return;
    GB_AUTO(gb_buffer) path = {0};
    gb_parquet_path(leaf, &path);
    gb_add_reference(parse, GB_EXTERNAL_REF_PARQUET_FILE,
                     GB_AT(.object = gb_buffer_bytes(&path), .target = file_path));
    found->last_path = file_path;
}

static const char *chunk_problem(const gb_parquet_chunk *chunk, const gb_parquet_node *leaf, uint64_t rows,
                                 size_t file_size)
{
    if (chunk->physical != (int32_t)leaf->physical)
        return "a column chunk is not of its column's type";
    if (chunk->values < rows || (chunk->values > rows && (leaf->levels.repetition == 0 || rows == 0)))
        return "the number of a column chunk's values does not suit its row group";
    if (rows > 0 && (chunk->offset < GB_PARQUET_MAGIC.size || chunk->offset >= file_size))
        return "a column chunk lies outside the file";
    return NULL;
}

static bool check_group(survey *found, const gb_parquet_schema *schema, gb_parquet_group group)
{
    gb_parse *parse = found->file->parse;
    if (group.chunks.left != schema->leaf_count)
        return gb_fail(parse, GB_MALFORMED_PARQUET, NULL, "a row group has %zu columns, and the schema %zu",
                       group.chunks.left, schema->leaf_count);
    for (size_t i = 0; i < schema->leaf_count; i++) {
        const gb_parquet_node *leaf = schema->leaves[i];
        const char *problem = NULL;
        gb_parquet_chunk chunk;
        if (!gb_parquet_chunk_next(&group.chunks, &chunk))
            return gb_parquet_refuse(parse, leaf, "the metadata of a column chunk is damaged");
        found->is_encrypted |= chunk.is_encrypted;
        found->has_values_elsewhere |= chunk.file_path.size > 0 && chunk.values > 0;
        found->stops_readers |= starts_at_footer(&chunk);
        if (chunk.file_path.size > 0)
            report_path(found, leaf, chunk.file_path);
        else if (!chunk.is_encrypted)
            problem = chunk_problem(&chunk, leaf, group.rows, found->file->footer.pages.size);
        if (problem)
            return gb_parquet_refuse(parse, leaf, problem);
    }
    parse->session->incomplete |= found->has_values_elsewhere && !found->stops_readers;
    return true;
}

bool gb_parquet_groups_check(const gb_parquet_file *file, const gb_parquet_schema *schema)
{
    survey found = {.file = file, .is_encrypted = file->footer.is_encrypted};
    gb_thrift_list groups = file->footer.groups;
    uint64_t rows = 0;
    while (groups.left > 0) {
        gb_parquet_group group;
        if (!gb_parquet_group_next(&groups, &group) || group.rows > INT64_MAX - rows)
            return gb_fail(file->parse, GB_MALFORMED_PARQUET, NULL, "the metadata of a row group is damaged");
        if (!check_group(&found, schema, group))
            return false;
        rows += group.rows;
    }
    if (found.is_encrypted)
        return gb_fail(file->parse, GB_UNSUPPORTED_ENCRYPTED, NULL, "the Parquet columns are encrypted");
    if (rows != (uint64_t)file->footer.rows)
        gb_add_finding(file->parse, GB_NOTE_ROW_COUNT, NULL, "the footer says %lld, and the row groups %llu",
                       (long long)file->footer.rows, (unsigned long long)rows);
    return true;
}

bool gb_parquet_group_chunks(gb_parquet_group group, gb_parquet_chunk *ret_chunks)
{
    for (gb_parquet_chunk *chunk = ret_chunks; group.chunks.left > 0; chunk++) {
        if (!gb_parquet_chunk_next(&group.chunks, chunk) || chunk->file_path.size > 0)
            return false;
    }
    return true;
}
