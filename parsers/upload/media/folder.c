/* Folders of media, with metadata and without. Their rows name the files. */
#include "parsers/core/decoders.h"
#include "parsers/core/path_rule.h"
#include "parsers/table/cells.h"
#include "parsers/table/named_files.h"
#include "parsers/text/text.h"
#include "parsers/upload/misreading.h"
#include "parsers/upload/shard.h"
#include "worker/base/utf8.h"
#include "worker/wire/families/upload.h"

/* Where the walk through a batch's columns has got to. */
typedef struct place {
    const gb_field *field;
    const gb_column *column;
    const struct place *parent;
    bool names_files;
    bool is_in_map;
} place;

/* The index of the list that has this item. */
static size_t holder_of(const gb_column *lists, size_t item)
{
    size_t first = 0;
    for (size_t step = lists->length; step > 1;) {
        step = (step + 1) / 2;
        if (first + step < lists->length && (size_t)lists->offsets[first + step] <= item)
            first += step;
    }
    return first;
}

static void report(gb_shard *shard, const gb_code *code, const place *at, size_t index, uint64_t first_row)
{
    gb_where where = {.target = gb_column_bytes(at->column, index)};
    for (; at->parent; at = at->parent) {
        const gb_field *outer = at->parent->field;
        if (outer->type == GB_TYPE_LIST || outer->type == GB_TYPE_MAP)
            index = holder_of(at->parent->column, index);
        else if (outer->type == GB_TYPE_FIXED_LIST)
            index /= (size_t)outer->width;
        where.object = gb_bytes_of(at->field->name);
    }
    where.row = first_row + index + 1;
    gb_add_finding(shard->parse, code, &where, NULL);
}

/* Loaders take a backslash for a slash, as Windows writes it. */
static gb_bytes with_slashes(gb_bytes name, gb_buffer *storage)
{
    storage->size = 0;
    for (size_t i = 0; i < name.size; i++)
        gb_buffer_add_byte(storage, name.data[i] == '\\' ? '/' : name.data[i]);
    return gb_buffer_bytes(storage);
}

static gb_bytes from_the_top(const gb_shard *shard, gb_bytes name, gb_buffer *storage)
{
    storage->size = 0;
    gb_buffer_add_bytes(storage, gb_path_folder(shard->path));
    gb_path_tidy(name, storage);
    return gb_buffer_bytes(storage);
}

static void hand_to_decoder(gb_shard *shard, gb_bytes name)
{
    gb_misreading_check_git(shard->parse, name);
    gb_check_decoded_path(shard->parse, name);
    gb_named_file_write((gb_named_file){name, GB_LITERAL(""), .uses = GB_FILE_IS_DECODED}, &shard->cells);
}

bool gb_metadata_name_file(gb_shard *shard, gb_bytes cell)
{
    GB_AUTO(gb_buffer) path = {0};
    GB_AUTO(gb_buffer) storage = {0};
    gb_bytes name = with_slashes(cell, &storage);
    if (!gb_path_stays_inside(name))
        return false;
    hand_to_decoder(shard, name.size > 0 && shard->lists_media ? from_the_top(shard, name, &path) : name);
    return true;
}

static void rewrite_names(gb_shard *shard, const place *at, uint64_t first_row, gb_column *out)
{
    GB_AUTO(gb_buffer) names = {0};
    GB_AUTO(gb_buffer) path = {0};
    GB_AUTO(gb_buffer) storage = {0};
    int32_t *offsets = gb_region_alloc(&shard->batch, at->column->length + 1, sizeof *offsets);
    for (size_t i = 0; i < at->column->length; i++) {
        gb_bytes name = with_slashes(gb_column_bytes(at->column, i), &storage);
        if (!gb_path_stays_inside(name)) {
            report(shard, GB_EXTERNAL_REF_FILE_NAME, at, i, first_row);
        } else if (name.size > 0 && shard->lists_media) {
            name = from_the_top(shard, name, &path);
            if (!gb_listing_has(&shard->files, name))
                report(shard, GB_NOTE_MISSING_FILE, at, i, first_row);
        }
        hand_to_decoder(shard, name);
        gb_utf8_repair(&names, name);
        offsets[i + 1] = (int32_t)names.size;
    }
    out->offsets = offsets;
    out->data = (const uint8_t *)gb_region_copy(&shard->batch, gb_buffer_bytes(&names));
}

/* No writer escapes the letters of that key. */
static bool may_spell_file_key(gb_bytes json)
{
    return gb_text_has(json, "file_name") || gb_text_has(json, "\\u005") || gb_text_has(json, "\\u006");
}

static bool are_names_inside(gb_shard *shard, gb_value json, bool names_files)
{
    if (gb_value_kind(json) == GB_TEXT)
        return !names_files || gb_metadata_name_file(shard, gb_value_bytes(json));
    bool are_inside = true;
    if (gb_value_kind(json) == GB_MAP) {
        GB_EACH_ENTRY (key, member, json)
            are_inside &= are_names_inside(shard, member, gb_text_has(gb_value_bytes(key), "file_name"));
        return are_inside;
    }
    GB_EACH_ITEM (item, json)
        are_inside &= are_names_inside(shard, item, names_files);
    return are_inside;
}

/* As --mixed json keeps it. */
static bool is_quoted_name(const place *at, gb_bytes text)
{
    return at->names_files && at->field->is_json && gb_bytes_starts(text, GB_LITERAL("\""));
}

/* In a map, the key that makes a value a file name lies in another column. */
static bool is_sound_json(gb_shard *shard, const place *at, size_t index)
{
    GB_AUTO(gb_tape) scratch = {0};
    gb_cells cells = {&(gb_cell_check){.parse = shard->parse}, at->field, at->column};
    if (is_quoted_name(at, gb_column_bytes(at->column, index)))
        return gb_metadata_name_file(shard, gb_cells_text(&cells, index, &scratch));
    gb_value json = at->is_in_map ? (gb_value){0} : gb_cells_container(&cells, index, &scratch);
    return gb_value_present(json) && are_names_inside(shard, json, at->names_files);
}

/* A file's own name may start with a bracket, but it holds no quote as well. */
static bool may_hide_names(const place *at, gb_bytes text)
{
    bool is_json = gb_bytes_starts(text, GB_LITERAL("{")) || gb_bytes_starts(text, GB_LITERAL("["));
    if (at->names_files)
        return is_quoted_name(at, text) || (is_json && gb_text_has(text, "\""));
    return (at->is_in_map || is_json) && may_spell_file_key(text);
}

/* Objects with very many keys become maps, and those among other values become text. A loader still finds
 * the file names in them. CSV has no objects. */
static void check_hidden_names(gb_shard *shard, const place *at)
{
    for (size_t i = 0; i < at->column->length && !gb_name_has_suffix(shard->parse->name, ".csv"); i++) {
        if (may_hide_names(at, gb_column_bytes(at->column, i)) && !is_sound_json(shard, at, i)) {
            gb_misreading_report(shard->parse, (gb_bytes){0});
            return;
        }
    }
}

static void rewrite(gb_shard *shard, const place *at, uint64_t first_row, gb_column *out)
{
    *out = *at->column;
    if (at->names_files && (at->field->type == GB_TYPE_STRING || at->field->type == GB_TYPE_BINARY)) {
        shard->has_file_name = true;
        rewrite_names(shard, at, first_row, out);
    }
    if (shard->job.names_files && at->field->type == GB_TYPE_STRING)
        check_hidden_names(shard, at);
    out->children = gb_region_alloc(&shard->batch, at->field->child_count, sizeof *out);
    for (size_t i = 0; i < at->field->child_count; i++) {
        place child = {&at->field->children[i], &at->column->children[i], at, at->names_files};
        child.is_in_map = at->is_in_map || at->field->type == GB_TYPE_MAP;
        if (at->field->type == GB_TYPE_STRUCT)
            child.names_files = gb_column_names_files(child.field->name);
        rewrite(shard, &child, first_row, &out->children[i]);
    }
}

const gb_column *gb_metadata_rewrite(gb_shard *shard, const gb_field *schema, const gb_column *batch,
                                     uint64_t first_row)
{
    gb_region_clear(&shard->batch);
    gb_column *rewritten = gb_region_alloc(&shard->batch, 1, sizeof *rewritten);
    rewrite(shard, &(place){schema, batch}, first_row, rewritten);
    return rewritten;
}

static bool infer_media(gb_table *table, gb_source *source, void *state, gb_field *ret_schema)
{
    gb_field *columns = gb_region_alloc(&source->parse->region, 2, sizeof *columns);
    columns[0] = (gb_field){.name = "file_name", .type = GB_TYPE_STRING};
    columns[1] = (gb_field){.name = "label", .type = GB_TYPE_STRING};
    (void)state;
    bool has_labels = gb_table_option_is(table, "labels", "keep");
    *ret_schema = (gb_field){.type = GB_TYPE_STRUCT, .children = columns, .child_count = has_labels ? 2 : 1};
    return true;
}

static void add_text(gb_builder *column, gb_bytes text)
{
    gb_utf8_repair(&column->data, text);
    gb_builder_close(column);
}

static bool emit_media(gb_table *table, gb_source *source, void *state, const gb_field *schema)
{
    (void)source;
    const gb_listing *files = state;
    GB_AUTO(gb_builder) rows = {0};
    gb_builder_init(&rows, schema);
    for (size_t i = 0; i < files->count; i++) {
        add_text(&rows.children[0], files->paths[i]);
        if (schema->child_count > 1)
            add_text(&rows.children[1], gb_path_label(files->paths[i]));
        gb_builder_close(&rows);
        if (gb_builder_size(&rows) >= GB_BATCH_BYTES && !gb_table_flush(table, &rows))
            return false;
    }
    return gb_table_flush(table, &rows);
}

static bool read_media(gb_parse *parse, gb_source *source)
{
    static const gb_table_format format = {.infer = infer_media, .emit = emit_media};
    gb_shard *shard = parse->context.shard;
    shard->parse = parse;
    return gb_table_parse(parse, source, &format, &shard->files);
}

const gb_format gb_media_reader = {
    .name = "media", .abilities = GB_CAN_READ, .internal = true, .parse = read_media};
