#include "parsers/table/table.h"

#include "parsers/core/memory.h"
#include "parsers/table/cast.h"
#include "parsers/table/declared.h"
#include "parsers/table/state.h"
#include "worker/wire/families/table.h"
#include "worker/wire/options.h"

#define LARGEST_SAMPLE 65536
#define SMALLEST_SAMPLE 32
/* An archive may hold thousands of tables, and one report holds all their previews. */
#define MEMBER_PREVIEW_ROWS 10
#define MEMBER_PREVIEW_BYTES 10000

static void gb_table_clear(gb_table *table)
{
    for (size_t i = 0; table->outlets && i < table->schema.child_count; i++) {
        gb_builder_clear(&table->outlets[i].conversion);
        gb_stats_clear(&table->outlets[i].stats);
    }
    gb_builder_clear(&table->piece);
    gb_preview_clear(&table->preview);
}

const char *gb_table_option(const gb_table *table, const char *name)
{
    gb_value value = gb_value_get(table->job->options, name);
    return gb_value_kind(value) == GB_TEXT ? gb_value_text(value) : gb_parse_option(table->parse, name);
}

bool gb_table_option_is(const gb_table *table, const char *name, const char *text)
{
    const char *given = gb_table_option(table, name);
    return given && strcmp(given, text) == 0;
}

bool gb_table_resolve(gb_table *table, const gb_shape *rows, gb_field *ret_schema)
{
    table->evidence = rows;
    return gb_shape_resolve(table->parse, rows, ret_schema);
}

static bool choose_columns(gb_table *table, const char *list)
{
    gb_region *region = &table->parse->region;
    gb_field all = table->schema;
    GB_AUTO(gb_name_index) names = gb_name_index_of_children(&all);
    GB_AUTO(gb_name_index) chosen = {0};
    table->schema.children = gb_region_alloc(region, all.child_count, sizeof(gb_field));
    table->schema.child_count = 0;
    for (const char *name; (name = gb_list_next(region, &list));) {
        size_t position = gb_name_index_find(&names, gb_bytes_of(name));
        if (position == GB_NO_POSITION)
            return gb_fail(table->parse, GB_UNSUPPORTED_SELECTION, GB_AT(.object = gb_bytes_of(name)),
                           "no column has this name");
        if (gb_name_index_add(&chosen, gb_bytes_of(name), position))
            table->schema.children[table->schema.child_count++] = all.children[position];
    }
    table->partial |= table->schema.child_count < all.child_count;
    return true;
}

static bool choose_schema(gb_table *table)
{
    table->schema = table->given;
    if (gb_value_present(table->job->target)) {
        const gb_field *target = gb_schema_read(gb_shape_schema(table->job->target), &table->parse->region);
        if (!target)
            return gb_fail(table->parse, GB_UNSUPPORTED_SCHEMA_MISMATCH, NULL,
                           "the merged schema is not valid");
        GB_AUTO(gb_name_index) names = gb_name_index_of_children(target);
        for (size_t i = 0; i < table->given.child_count; i++) {
            gb_bytes name = gb_bytes_of(table->given.children[i].name);
            if (gb_name_index_find(&names, name) == GB_NO_POSITION)
                return gb_fail(table->parse, GB_UNSUPPORTED_SCHEMA_MISMATCH, GB_AT(.object = name),
                               "the merged schema lacks this column");
        }
        table->schema = *target;
    }
    if (table->job->prepare && !table->job->prepare(table->job->context, &table->schema, table->evidence))
        return false;
    if (table->job->read_as)
        table->schema = *table->job->read_as;
    const char *list = gb_table_option(table, "columns");
    return !list || choose_columns(table, list);
}

/* The samples of all columns together take at most an eighth of the memory. */
static size_t sample_capacity(const gb_table *table)
{
    size_t bytes = GB_MIN(table->parse->limits->max_memory_bytes / 8, 32 * GB_MIB);
    size_t capacity = LARGEST_SAMPLE;
    while (capacity > SMALLEST_SAMPLE && capacity * sizeof(double) * table->schema.child_count > bytes)
        capacity /= 2;
    return capacity;
}

static void connect_columns(gb_table *table)
{
    gb_region *region = &table->parse->region;
    GB_AUTO(gb_name_index) names = gb_name_index_of_children(&table->given);
    size_t capacity = sample_capacity(table);
    table->wanted = gb_region_alloc(region, table->given.child_count, sizeof *table->wanted);
    table->outlets = gb_region_alloc(region, table->schema.child_count, sizeof *table->outlets);
    table->outgoing = gb_region_alloc(region, table->schema.child_count, sizeof *table->outgoing);
    for (size_t i = 0; i < table->schema.child_count; i++) {
        const gb_field *field = &table->schema.children[i];
        gb_outlet *out = &table->outlets[i];
        out->stats = (gb_stats){.field = field, .figures.capacity = capacity};
        out->source = gb_name_index_find(&names, gb_bytes_of(field->name));
        out->converted = true;
        if (out->source != GB_NO_POSITION) {
            table->wanted[out->source] = true;
            /* Text is read straight into the merged type: by way of a number, "1.50" would lose its zero. */
            if (table->evidence)
                table->given.children[out->source] = *field;
            out->converted = !gb_types_equal(&table->given.children[out->source], field);
        }
        if (out->converted)
            gb_builder_init(&out->conversion, field);
    }
}

static bool choose_rows(gb_table *table)
{
    const char *range = gb_table_option(table, "rows");
    table->stop = UINT64_MAX;
    if (range && !gb_range_parse(range, &table->start, &table->stop))
        return gb_fail(table->parse, GB_UNSUPPORTED_REQUEST, NULL, "rows takes A:B");
    if (table->job->range) {
        table->start = table->job->range->start;
        table->stop = table->job->range->stop;
    }
    if (gb_table_is_quick(table)) {
        table->stop = table->start + GB_MIN(table->stop - table->start, GB_PREVIEW_ROWS);
        table->partial = true;
    }
    return true;
}

static void pass_rows(gb_row_range *range, uint64_t rows)
{
    range->passed += GB_MIN(rows, range->start);
    range->start -= GB_MIN(rows, range->start);
    if (range->stop != UINT64_MAX)
        range->stop -= GB_MIN(rows, range->stop);
}

static void write_columns(gb_table *table, gb_tape *result)
{
    GB_AUTO(gb_buffer) type = {0};
    gb_feature features = gb_features_read(&table->parse->region, table->schema.features);
    GB_AUTO(gb_name_index) names = gb_feature_index(&features);
    gb_put_list(result, "columns");
    for (size_t i = 0; i < table->schema.child_count; i++) {
        type.size = 0;
        gb_field_spell(&table->schema.children[i], &type);
        gb_tape_map(result);
        gb_put_string(result, "name", table->schema.children[i].name);
        gb_put_text(result, "type", gb_buffer_bytes(&type));
        gb_put_uint(result, "nulls", table->outlets[i].nulls);
        gb_feature_report(gb_feature_find(&features, &names, table->schema.children[i].name), result);
        if (table->described) {
            gb_tape_string(result, "stats");
            gb_stats_write(&table->outlets[i].stats, result);
        }
        gb_tape_end(result);
    }
    gb_tape_end(result);
}

static void write_result(gb_table *table, void *state)
{
    gb_tape *result = &table->parse->result;
    gb_tape_map(result);
    gb_put_string(result, "kind", "table");
    gb_put_uint(result, "rows", table->rows);
    if (table->partial)
        gb_put_bool(result, "partial", true);
    write_columns(table, result);
    if (table->described)
        gb_preview_write(&table->preview, result);
    if (table->format->describe)
        table->format->describe(state, result);
    gb_tape_end(result);
    table->parse->partial |= table->partial;
    bool is_page = (table->job->range || gb_table_option(table, "rows")) && !gb_table_is_quick(table);
    table->parse->session->is_page |= table->partial && is_page;
    table->parse->session->incomplete |= table->partial && !is_page;
}

void gb_table_send_schema(gb_parse *parse, const gb_field *schema)
{
    GB_AUTO(gb_tape) written = {0};
    gb_field_write(schema, &written);
    gb_send_value(parse->session, GB_FRAME_SCHEMA, gb_tape_root(&written));
}

static bool send_schema(gb_table *table)
{
    const char *form = gb_table_option(table, "to");
    if (form && strcmp(form, "arrow") != 0 && strcmp(form, "jsonl") != 0)
        return gb_fail(table->parse, GB_UNSUPPORTED_REQUEST, NULL, "a table is read as arrow or jsonl");
    gb_table_send_schema(table->parse, table->job->leaving ? table->job->leaving : &table->schema);
    return true;
}

bool gb_table_parse(gb_parse *parse, gb_source *source, const gb_table_format *format, void *state)
{
    static const gb_table_job no_job;
    GB_AUTO(gb_table) table = {.parse = parse, .format = format};
    table.job = parse->context.table ? parse->context.table : &no_job;
    table.described = !parse->context.table && parse->action == GB_TASK_SCAN;
    table.preview.rows_left = parse->parent ? MEMBER_PREVIEW_ROWS : GB_PREVIEW_ROWS;
    table.preview.bytes_left = parse->parent ? MEMBER_PREVIEW_BYTES : GB_PREVIEW_BYTES;
    gb_field inferred = {0};
    if (!choose_rows(&table) || !format->infer(&table, source, state, &inferred) ||
        !gb_schema_mend(parse, &inferred, &table.given))
        return false;
    gb_table_check_names(&table, &inferred);
    gb_declarations_apply(parse, &table.given);
    if (table.job->own_features)
        *table.job->own_features = table.given.features;
    gb_table_check_compression(&table);
    if (table.job->shape)
        gb_shape_write(&table.given, table.evidence, table.job->shape);
    if (table.job->infer_only)
        return true;
    if (!choose_schema(&table))
        return false;
    if (table.job->infer_only)
        return true;
    gb_table_check_places(&table);
    connect_columns(&table);
    if (table.described || table.job->scans_media)
        table.media = gb_media_columns_of(&parse->region, &table.schema, table.given.features);
    if (parse->action == GB_TASK_READ && !table.job->schema_is_sent && !send_schema(&table))
        return false;
    /* A format's builders point to the schema, and are cleared only after this function has returned. */
    gb_field *given = gb_region_alloc(&parse->region, 1, sizeof *given);
    *given = table.given;
    if (!format->emit(&table, source, state, given))
        return false;
    if (table.job->range)
        pass_rows(table.job->range, table.position);
    write_result(&table, state);
    return true;
}
