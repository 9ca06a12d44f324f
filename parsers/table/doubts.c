/* Cells that are paths, in a table that a loader may read otherwise than we do. */
#include "parsers/core/format.h"
#include "parsers/table/declared.h"
#include "parsers/table/state.h"
#include "parsers/text/text.h"
#include "worker/wire/families/table.h"

bool gb_table_has_declared_paths(const gb_table *table)
{
    if (!table)
        return false;
    for (const gb_declaration *own = table->parse->declarations; own; own = own->next) {
        if (own->has_files)
            return true;
    }
    return gb_value_size(table->job->declarations) > 0;
}

bool gb_table_has_paths(const gb_table *table)
{
    return table && (table->job->names_files || gb_table_has_declared_paths(table));
}

bool gb_table_refuses_index(const gb_table *table)
{
    return table && table->job->refuses_index;
}

static void doubt(gb_table *table, const char *reason)
{
    if (!gb_table_has_paths(table) || table->has_doubted)
        return;
    gb_add_finding(table->parse, GB_NOTE_FEATURES, NULL, "they make cells paths, and %s", reason);
    table->parse->session->incomplete = true;
    table->has_doubted = true;
}

void gb_table_doubt_paths(gb_table *table, const char *reason)
{
    if (table && !table->job->is_checked_apart)
        doubt(table, reason);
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

/* Adds the names of the features that have files. Returns whether this is one. */
static bool add_file_names(const gb_feature *feature, gb_name_index *names)
{
    bool has_files = feature->kind == GB_FEATURE_MEDIA;
    for (size_t i = 0; i < feature->child_count; i++)
        has_files |= add_file_names(&feature->children[i], names);
    if (has_files && feature->field.name)
        gb_name_index_add(names, gb_bytes_of(feature->field.name), 0);
    return has_files;
}

/* Loaders may cut a name short at a NUL, or drop a byte order mark. Those of Parquet and Arrow keep the mark,
 * and get `file_names`: what a name must be cut to, to matter. */
static bool may_be_respelled(gb_bytes name, const gb_name_index *file_names)
{
    if (!file_names)
        return gb_text_has(name, "\uFFFD") || gb_text_has(name, "\uFEFF");
    gb_bytes stem = gb_text_before(name, "\uFFFD");
    if (stem.size == name.size)
        return false;
    return gb_name_index_find(file_names, stem) != GB_NO_POSITION || gb_text_has(stem, "file_name") ||
           gb_bytes_is(stem, "path") || gb_bytes_is(stem, "bytes");
}

/* Loaders tell equal names apart in their own way. To pandas, an empty name may equal "Unnamed: 0". */
static bool has_mended_name(const gb_field *inferred, const gb_field *mended, const gb_name_index *file_names)
{
    bool has_empty = false;
    bool has_stand_in = false;
    for (size_t i = 0; i < inferred->child_count; i++) {
        const char *name = inferred->children[i].name ? inferred->children[i].name : "";
        has_empty |= !*name;
        has_stand_in |= gb_bytes_starts(gb_bytes_of(name), GB_LITERAL("Unnamed: "));
        bool is_changed = *name && strcmp(name, mended->children[i].name) != 0;
        if (is_changed || may_be_respelled(gb_bytes_of(name), file_names) ||
            has_mended_name(&inferred->children[i], &mended->children[i], file_names))
            return true;
    }
    return has_empty && has_stand_in;
}

void gb_table_check_names(gb_table *table, const gb_field *inferred)
{
    GB_AUTO(gb_region) region = {0};
    GB_AUTO(gb_name_index) file_names = {0};
    gb_bytes format = gb_bytes_of(table->parse->format ? table->parse->format : "");
    bool is_columnar = gb_bytes_is(format, "parquet") || gb_bytes_is(format, "arrow");
    for (const gb_declaration *own = table->parse->declarations; own; own = own->next)
        add_file_names(&own->columns, &file_names);
    GB_EACH_ITEM (declared, table->job->declarations) {
        gb_feature columns = gb_features_read(&region, declared);
        add_file_names(&columns, &file_names);
    }
    if (has_mended_name(inferred, &table->given, is_columnar ? &file_names : NULL))
        gb_table_doubt_paths(table, "a loader may give a column another name");
}

static bool keeps_places(const gb_field *own, const gb_field *merged)
{
    for (size_t i = 0; i < own->child_count; i++) {
        if (i >= merged->child_count || strcmp(own->children[i].name, merged->children[i].name) != 0)
            return false;
    }
    return true;
}

/* pandas numbers a column that has no name. */
static bool has_own_name(const void *context, const gb_feature *column, bool is_alone)
{
    (void)context;
    (void)is_alone;
    return !gb_bytes_starts(gb_bytes_of(column->field.name), GB_LITERAL("Unnamed: "));
}

/* A loader may give a file's only column to the only feature, whatever their names. */
static bool is_bound_by_name(const void *context, const gb_feature *column, bool is_alone)
{
    const gb_field *only = context;
    return !is_alone || strcmp(only->name, column->field.name) == 0;
}

void gb_table_check_places(gb_table *table)
{
    const char *reason = "the files have different columns, so a loader may name them otherwise";
    const gb_field *own = &table->given;
    const gb_field *merged = table->job->merged;
    if (!merged)
        return;
    if (own->child_count == 1 && merged->child_count > 1)
        gb_table_doubt_unless(table, is_bound_by_name, own->children, reason);
    if (keeps_places(own, merged))
        return;
    if (table->job->counts_columns)
        gb_table_doubt_paths(table, reason);
    gb_table_doubt_unless(table, has_own_name, NULL, reason);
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

static bool is_named_table(const gb_parse *parse, const char *suffix)
{
    return gb_name_has_suffix(parse->name, suffix) && parse->format && strcmp(parse->format, suffix + 1) == 0;
}

/* Parquet's loader unpacks nothing, and needs a footer at the end of the file as it lies. */
static bool loaders_refuse_loose(const gb_parse *parse)
{
    const gb_parse *step = parse->parent;
    if (!step || step->parent || step->packed.size == 0 || !is_named_table(parse, ".parquet"))
        return false;
    return suffix_names_codec(gb_bytes_of(parse->session->task->name), step->compression[0]) &&
           !gb_bytes_ends(step->packed, GB_LITERAL("PAR1")) &&
           !gb_bytes_ends(step->packed, GB_LITERAL("PARE"));
}

/* A loader either unpacks a member as we did, or fails to decode it. Parquet's does not look into a zip. */
static bool loaders_refuse_member(const gb_table *table)
{
    const gb_parse *parse = table->parse;
    const gb_format *format = parse->format ? gb_format_find(parse->format) : NULL;
    if (!format || parse->compression_count == 0 ||
        !suffix_names_codec(table->job->member_name, parse->compression[0]))
        return false;
    if (format->is_text)
        return table->job->is_no_text && !gb_table_option(table, "encoding");
    return is_named_table(parse, ".parquet");
}

/* The packed bytes can be a table too: a skippable frame of zstd or LZ4 is valid text. */
void gb_table_check_compression(gb_table *table)
{
    unsigned layers = table->parse->compression_count;
    for (const gb_parse *each = table->parse->parent; each; each = each->parent)
        layers += each->compression_count;
    if (!table->parse->context.shard || layers == 0 || loaders_unpack(table->parse, layers))
        return;
    if (layers > 1 || !(loaders_refuse_loose(table->parse) || loaders_refuse_member(table)))
        doubt(table, "a loader may read this file without undoing its compression");
}
