/* An INT96 timestamp has nanoseconds over any span of years, and 64 bits hold only 1677 to 2262 of them.
 * Tables often mark "never" with the year 9999, so the unit has to follow the values. To find it, the
 * column is read twice. */
#include "parsers/columnar/bits.h"
#include "parsers/columnar/parquet/groups.h"

/* Reads a leaf's values as the bytes that they are stored as. */
typedef struct {
    gb_parquet_file file;
    gb_field field;
    gb_parquet_node node;
    gb_builder stored;
    gb_parquet_leaf leaf;
} unit_survey;

static void unit_survey_clear(unit_survey *survey)
{
    gb_parquet_leaf_release(&survey->leaf);
    gb_builder_clear(&survey->stored);
    gb_block_decoder_clear(&survey->file.decoder);
}

static void widen_unit(const gb_column *column, size_t width, gb_time_unit *unit)
{
    for (size_t i = 0; i < column->length; i++) {
        int64_t ticks;
        /* Milliseconds hold them all. */
        while (!gb_column_is_null(column, i) &&
               !gb_int96_to_timestamp(column->data + i * width, *unit, &ticks))
            (*unit)--;
    }
}

static bool survey_chunk(unit_survey *survey, gb_parquet_node *node, const gb_parquet_chunk *chunk,
                         uint64_t rows)
{
    gb_meter *meter = &survey->file.meter;
    gb_region region = {0};
    survey->node = *node;
    survey->node.field = &survey->field;
    gb_parquet_leaf_release(&survey->leaf);
    gb_parquet_leaf_init(&survey->leaf, &region, &survey->node, NULL);
    survey->leaf.own.builder = &survey->stored;
    bool going = gb_parquet_leaf_start(&survey->leaf, &survey->file, chunk);
    for (; going && rows > 0; gb_builder_reset(&survey->stored)) {
        size_t count = gb_meter_start(meter, rows);
        if (gb_parquet_leaf_read(&survey->leaf, count)) {
            widen_unit(gb_builder_column(&survey->stored), node->stored_width, &node->field->unit);
            rows -= count;
            going = gb_meter_finish(meter);
        } else {
            gb_parquet_leaf_undo(&survey->leaf);
            going = gb_meter_retry(meter);
        }
    }
    gb_region_clear(&region);
    return going;
}

static bool is_int96_timestamp(const gb_parquet_node *leaf)
{
    return leaf->physical == GB_PARQUET_INT96 && leaf->field->type == GB_TYPE_TIMESTAMP;
}

static bool survey_groups(unit_survey *survey, const gb_parquet_schema *schema, uint64_t rows_wanted)
{
    gb_parquet_chunk *chunks =
        gb_region_alloc(&survey->file.parse->region, schema->leaf_count, sizeof *chunks);
    gb_thrift_list groups = survey->file.footer.groups;
    gb_parquet_group group;
    while (rows_wanted > 0 && gb_parquet_group_next(&groups, &group)) {
        uint64_t rows = GB_MIN(group.rows, rows_wanted);
        if (rows == 0 || !gb_parquet_group_chunks(group, chunks))
            continue;
        for (size_t i = 0; i < schema->leaf_count; i++) {
            if (is_int96_timestamp(schema->leaves[i]) &&
                !survey_chunk(survey, schema->leaves[i], &chunks[i], rows))
                return false;
        }
        rows_wanted -= rows;
    }
    return true;
}

static void report_unit(gb_parse *parse, const gb_parquet_node *leaf)
{
    GB_AUTO(gb_buffer) path = {0};
    gb_parquet_path(leaf, &path);
    gb_add_finding(parse, GB_NOTE_TIMESTAMP_UNIT, GB_AT(.object = gb_buffer_bytes(&path)),
                   "digits past %s are dropped",
                   leaf->field->unit == GB_MICROSECONDS ? "microseconds" : "milliseconds");
}

bool gb_parquet_choose_units(gb_parquet_file *file, const gb_parquet_schema *schema, gb_table *table)
{
    size_t first = 0;
    while (first < schema->leaf_count && !is_int96_timestamp(schema->leaves[first]))
        first++;
    if (first == schema->leaf_count)
        return true;
    GB_AUTO(unit_survey)
    survey = {
        .file = {.parse = file->parse, .footer = file->footer, .meter = gb_meter_for(file->parse, table, 1)},
        .field = {.type = GB_TYPE_FIXED_BINARY, .width = (int32_t)schema->leaves[first]->stored_width},
    };
    survey.file.is_survey = true;
    gb_builder_init(&survey.stored, &survey.field);
    if (!survey_groups(&survey, schema, gb_table_is_quick(table) ? gb_table_rows_wanted(table) : UINT64_MAX))
        return false;
    for (size_t i = first; i < schema->leaf_count; i++) {
        if (is_int96_timestamp(schema->leaves[i]) && schema->leaves[i]->field->unit != GB_NANOSECONDS)
            report_unit(file->parse, schema->leaves[i]);
    }
    return true;
}
