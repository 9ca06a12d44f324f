/* Cells that are paths, in a table that a loader may read otherwise than we do. */
#include "parsers/core/format.h"
#include "parsers/table/declared.h"
#include "parsers/table/state.h"
#include "worker/wire/families/table.h"

bool gb_table_has_paths(const gb_table *table)
{
    if (!table)
        return false;
    for (const gb_declaration *own = table->parse->declarations; own; own = own->next) {
        if (own->has_files)
            return true;
    }
    return table->job->names_files || gb_value_size(table->job->declarations) > 0;
}

void gb_table_doubt_paths(gb_table *table, const char *reason)
{
    if (!gb_table_has_paths(table) || table->has_doubted)
        return;
    gb_add_finding(table->parse, GB_NOTE_FEATURES, NULL, "they make cells paths, and %s", reason);
    table->parse->session->incomplete = true;
    table->has_doubted = true;
}

void gb_table_doubt_unless(gb_table *table, gb_files_test is_plain, const void *context, const char *reason)
{
    GB_EACH_ITEM (declared, table->job->declarations) {
        GB_AUTO(gb_region) region = {0};
        gb_feature columns = gb_features_read(&region, declared);
        for (size_t i = 0; i < columns.child_count; i++) {
            const gb_feature *each = &columns.children[i];
            if (gb_feature_has(each, GB_FEATURE_MEDIA) && !is_plain(context, each, columns.child_count == 1))
                gb_table_doubt_paths(table, reason);
        }
    }
}

/* The loaders of rows choose a codec by these suffixes, in lower case. */
static bool suffix_names_codec(gb_bytes name, const char *codec)
{
    static const struct {
        const char *codec;
        const char *suffix;
    } known[] = {{"gzip", ".gz"},  {"gzip", ".gzip"}, {"bzip2", ".bz2"}, {"xz", ".xz"},
                 {"zstd", ".zst"}, {"zstd", ".zstd"}, {"lz4", ".lz4"}};
    for (size_t i = 0; i < GB_COUNT(known); i++) {
        if (strcmp(codec, known[i].codec) == 0 && gb_bytes_ends(name, gb_bytes_of(known[i].suffix)))
            return true;
    }
    return false;
}

/* Loaders undo one layer, of a loose file of rows or of a WebDataset. A step's own parse holds the layers of
 * its file, and the table is a member of that. */
static bool loaders_unpack(const gb_parse *parse, unsigned layers)
{
    const gb_parse *step = parse->parent;
    if (layers > 1 || !step || step->parent || step->compression_count == 0 || !parse->format)
        return false;
    const char *codec = step->compression[0];
    if (strcmp(parse->format, "tar") == 0)
        return strcmp(codec, "gzip") == 0 || strcmp(codec, "xz") == 0;
    const gb_format *format = gb_format_find(parse->format);
    return format && format->is_text && suffix_names_codec(gb_bytes_of(parse->session->task->name), codec);
}

/* The packed bytes can be a table too: a skippable frame of zstd or LZ4 is valid text. */
void gb_table_check_compression(gb_table *table)
{
    unsigned layers = table->parse->compression_count;
    for (const gb_parse *each = table->parse->parent; each; each = each->parent)
        layers += each->compression_count;
    if (table->parse->context.shard && layers > 0 && !loaders_unpack(table->parse, layers))
        gb_table_doubt_paths(table, "a loader may read this file without undoing its compression");
}
