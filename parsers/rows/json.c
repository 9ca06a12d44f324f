/* JSON Lines and JSON as tables: one pass to infer the types from every row, and one to convert. */
#include "parsers/text/json.h"

#include <ctype.h>

#include "parsers/document/formats.h"
#include "parsers/document/model_config.h"
#include "parsers/document/reference_probe.h"
#include "parsers/document/reference_spec.h"
#include "parsers/rows/formats.h"
#include "parsers/rows/json_detect.h"
#include "parsers/rows/json_parts.h"
#include "parsers/rows/json_values.h"
#include "parsers/rows/parts.h"
#include "parsers/template/embedded.h"
#include "worker/wire/families/document.h"
#include "worker/wire/families/table.h"

/* About so many values are added between looks at the size of the batch. */
#define VALUES_PER_STEP 8192

typedef enum {
    ROWS_OF_OBJECTS,
    ROWS_OF_VALUES, /* one column holds them */
    OBJECT_OF_COLUMNS,
} arrangement;

typedef struct {
    gb_parse *parse;
    gb_table *table;
    gb_reader reader;
    gb_json_rows rows;
    gb_parts parts;
    gb_shape row;     /* the evidence of the rows */
    gb_shape columns; /* the same by column, where its members are not the columns; they are copies */
    arrangement arrangement;
    size_t column_length;
    gb_tape document;
    bool may_hide_spec; /* fsspec knows of no `field` or `encoding` */

    gb_json_rows *walked; /* by the second pass: `rows`, or those of a part */
    gb_builder batch;
    gb_json_target target;
    size_t rows_per_step;
    /* The size of the batch is looked at when it has this length, and with each new block of text. */
    size_t next_look;
    uint64_t last_look;
    uint64_t made_bytes;
    uint64_t charged_bytes;
} json_table;

static void json_table_clear(json_table *json)
{
    gb_reader_clear(&json->reader);
    gb_json_rows_clear(&json->rows);
    gb_shape_clear(&json->row);
    gb_buffer_clear(&json->columns.members);
    gb_tape_clear(&json->document);
    gb_json_target_clear(&json->target);
    gb_builder_clear(&json->batch);
}

static bool wants_evidence(void *context)
{
    json_table *json = context;
    return !gb_reader_seen_enough(&json->reader, json->rows.count);
}

static const uint8_t *observe_row(void *context, const uint8_t *at)
{
    json_table *json = context;
    return gb_json_observe(&json->rows.lex, at, &json->row);
}

static size_t find_seam(void *context, gb_bytes text, size_t position)
{
    (void)context;
    return gb_json_guess_start(text, position);
}

static bool observe_part(void *context, gb_reader *reader, gb_tape *evidence, uint64_t *ret_rows)
{
    const json_table *json = context;
    return gb_json_part_observe(&json->rows, reader, evidence, ret_rows);
}

static bool absorb_part(void *context, gb_value evidence, uint64_t lines_before)
{
    json_table *json = context;
    return gb_json_part_absorb(&json->rows, &json->row, evidence, lines_before);
}

static bool emit_part(void *context, gb_reader *reader);

static const gb_part_format part_format = {find_seam, observe_part, absorb_part, emit_part};

static void forget_evidence(json_table *json)
{
    gb_shape_clear(&json->row);
    json->row = (gb_shape){0};
}

static bool observe(void *context)
{
    json_table *json = context;
    bool is_of_objects = !json->rows.field && *gb_json_space(json->reader.text.data) == '{';
    forget_evidence(json);
    if (is_of_objects && gb_parts_observe(&json->parts, &json->reader, &part_format, json))
        return true;
    forget_evidence(json);
    return gb_json_rows_walk(&json->rows, (gb_json_visitor){wants_evidence, observe_row, json});
}

static const uint8_t *read_document(void *context, const uint8_t *at)
{
    json_table *json = context;
    const uint8_t *end = gb_json_skip(&json->rows.lex, at, 0);
    gb_bytes text = gb_bytes_at(at, end ? (size_t)(end - at) : 0);
    gb_json_options options = gb_json_options_for_checks(json->parse, text, true);
    if (end && gb_json_read(json->parse, text, &options, &json->document)) {
        gb_value root = gb_tape_root(&json->document);
        json->rows.stopped = !gb_model_config_check(json->parse, root) ||
                             !gb_reference_spec_check(json->parse, root) ||
                             !gb_template_check_document(json->parse, root);
    }
    return end;
}

/* Whatever its name, a file of one object can be loaded as a document, so it gets a document's checks. */
static bool check_document(json_table *json)
{
    return gb_reader_restart(&json->reader) &&
           gb_json_rows_walk(&json->rows, (gb_json_visitor){wants_evidence, read_document, json}) &&
           !json->parse->failed;
}

static void note_line(gb_parse *parse, const gb_code *code, uint64_t line)
{
    if (line > 0)
        gb_add_finding(parse, code, GB_AT(.line = line), "this is the first such line");
}

static bool report(json_table *json, bool is_lone)
{
    const gb_json_rows *rows = &json->rows;
    if (rows->expects_lines && rows->in_array && !rows->field)
        gb_add_finding(json->parse, GB_NOTE_JSON_LAYOUT, NULL, "they are the items of one array");
    if (rows->expects_lines || !is_lone)
        note_line(json->parse, GB_NOTE_JSON_LAYOUT, rows->irregular_line);
    if (rows->count == 0)
        gb_add_finding(json->parse, GB_NOTE_EMPTY_TABLE, NULL, NULL);
    if (is_lone && !rows->field)
        return check_document(json);
    note_line(json->parse, GB_NOTE_NON_FINITE, rows->lex.non_finite_line);
    note_line(json->parse, GB_NOTE_LONE_SURROGATE, rows->lex.surrogate_line);
    note_line(json->parse, GB_NOTE_DUPLICATE_KEY, rows->lex.duplicate_line);
    return true;
}

/* The length that the members share, if they are all lists; else 0. */
static size_t common_length(const gb_shape *object)
{
    size_t length = 0;
    for (size_t i = 0; i < gb_shape_member_count(object); i++) {
        const gb_shape *member = gb_shape_member_at(object, i);
        if (member->saw != GB_SAW_LIST || (i > 0 && gb_json_last_length(member) != length))
            return 0;
        length = gb_json_last_length(member);
    }
    return length;
}

static void add_column(json_table *json, gb_bytes name, const gb_shape *values)
{
    gb_shape *column = gb_shape_append(&json->parse->region, &json->columns, name);
    *column = *values;
    column->name = name;
}

static const gb_shape *arrange(json_table *json, bool is_lone)
{
    if (json->row.saw != GB_SAW_OBJECT && json->rows.count > 0) {
        json->arrangement = ROWS_OF_VALUES;
        add_column(json, GB_LITERAL("value"), &json->row);
        return &json->columns;
    }
    json->column_length =
        is_lone && (!json->rows.expects_lines || json->rows.field) ? common_length(&json->row) : 0;
    if (json->column_length == 0)
        return &json->row;
    json->arrangement = OBJECT_OF_COLUMNS;
    gb_add_finding(json->parse, GB_NOTE_JSON_LAYOUT, NULL,
                   "an object of lists of one length was read as columns");
    for (size_t i = 0; i < gb_shape_member_count(&json->row); i++)
        add_column(json, gb_shape_member_at(&json->row, i)->name, gb_shape_member_at(&json->row, i)->item);
    return &json->columns;
}

static bool is_lone_object(const json_table *json)
{
    return json->rows.count == 1 && !json->rows.in_array && json->row.saw == GB_SAW_OBJECT;
}

/* pandas turns keys into numbers and times if it can, and then spells them in its own way. */
static bool is_word(gb_bytes name)
{
    static const char *const numbers[] = {"nan", "inf", "NaT", "None", "True", "False", NULL};
    return name.size > 0 && !isdigit(name.data[0]) && name.data[0] != '-' && gb_word_index(numbers, name) < 0;
}

static const gb_shape *member_named(const gb_shape *object, const char *name)
{
    size_t position = gb_name_index_find(&object->index, gb_bytes_of(name));
    return position == GB_NO_POSITION ? NULL : gb_shape_member_at(object, position);
}

/* Taken for one file, such an object names none. */
static bool lacks_file_keys(const gb_shape *object, const gb_feature *column)
{
    return column->kind == GB_FEATURE_MEDIA && !member_named(object, "path") &&
           !member_named(object, "bytes");
}

/* Its only value is the path that was checked. */
static bool is_bare_path(const gb_shape *cell, const gb_feature *column)
{
    const gb_shape *path = member_named(cell, "path");
    const gb_shape *content = member_named(cell, "bytes");
    if (column->kind != GB_FEATURE_MEDIA || cell->saw != GB_SAW_OBJECT || !path || path->saw != GB_SAW_TEXT)
        return false;
    return gb_shape_member_count(cell) == (content && content->saw == 0 ? 2 : 1);
}

/* Rows are all objects, or none is. The others are checked as the only column, and otherwise a loader calls
 * them "text" or numbers them. It may also put the whole objects of an array under "text", give a sole key
 * that reads as 0 to the only column or to "text", and take the values of an object in a lone object for
 * cells. */
static bool is_plain(const void *context, const gb_feature *column, bool is_alone)
{
    const json_table *json = context;
    const gb_shape *row = &json->row;
    gb_bytes name = gb_bytes_of(column->field.name);
    /* A line that is a list may be taken for an array of rows. */
    if ((row->saw & GB_SAW_LIST) && !json->rows.in_array)
        return false;
    if (!(row->saw & (GB_SAW_OBJECT | GB_SAW_MAP)))
        return row->saw == 0 || is_alone || (is_word(name) && !gb_bytes_is(name, "text"));
    if (row->saw != GB_SAW_OBJECT || !is_word(name))
        return false;
    if (json->rows.in_array && gb_bytes_is(name, "text") && !lacks_file_keys(row, column))
        return false;
    size_t position = gb_name_index_find(&row->index, name);
    if (position != GB_NO_POSITION)
        return !is_lone_object(json) || is_bare_path(gb_shape_member_at(row, position), column) ||
               !(gb_shape_member_at(row, position)->saw & (GB_SAW_OBJECT | GB_SAW_MAP));
    bool takes_any_key = is_alone || gb_bytes_is(name, "text");
    if (!takes_any_key || gb_shape_member_count(row) != 1)
        return true;
    gb_bytes key = gb_shape_member_at(row, 0)->name;
    return key.size > 0 && isalpha(key.data[0]);
}

/* A loader writes values of several kinds as JSON, and takes that text, quotes and all, for the path. */
static bool is_of_one_kind(const void *context, const gb_feature *column, bool is_alone)
{
    const gb_shape *row = context;
    const gb_shape *member = member_named(row, column->field.name);
    (void)is_alone;
    return !gb_json_mixes_files(row->saw == GB_SAW_OBJECT ? member : row, column);
}

static bool infer(gb_table *table, gb_source *source, void *state, gb_field *ret_schema)
{
    json_table *json = state;
    gb_parse *parse = json->parse;
    gb_json_rows *rows = &json->rows;
    bool strict = !parse->context.table && !parse->parent && parse->session->task->format;
    json->table = table;
    rows->reader = &json->reader;
    rows->field = gb_table_option(table, "field");
    json->may_hide_spec = rows->field || gb_table_option(table, "encoding");
    rows->lex =
        (gb_json_lexer){.reader = &json->reader, .max_depth = parse->limits->max_depth, .strict = strict};
    if (!gb_reader_open(&json->reader, parse, table, source, strict) ||
        !gb_reader_infer(&json->reader, observe, json))
        return false;
    gb_json_settle_rows(&rows->lex, &json->row);
    if (gb_table_option_is(table, "mixed", "json"))
        gb_json_mix_as_json(&json->row);
    bool is_lone = is_lone_object(json);
    /* pandas does not get the JSON of metadata. */
    if (rows->lex.surrogate_line > 0 && gb_table_has_declared_paths(table))
        gb_table_doubt_paths(table, "pandas drops half a surrogate pair");
    gb_table_doubt_unless(table, is_plain, json, "a loader may arrange this JSON in other columns");
    gb_table_doubt_unless(table, is_of_one_kind, &json->row, "a loader may spell these paths as JSON");
    return report(json, is_lone) && gb_table_resolve(table, arrange(json, is_lone), ret_schema);
}

/* Keys that most rows lack make nulls out of nothing, as compression makes bytes. */
static bool charge_growth(json_table *json, size_t batch_bytes)
{
    const gb_reader *reader = json->walked->reader;
    uint64_t allowed = (reader->used + reader->text.size) * sizeof(int64_t) + json->charged_bytes;
    json->made_bytes += batch_bytes;
    uint64_t excess = json->made_bytes - GB_MIN(json->made_bytes, allowed);
    json->charged_bytes += excess;
    return gb_charge_expanded(json->parse, excess);
}

static bool wants_row(void *context)
{
    json_table *json = context;
    gb_builder *batch = &json->batch;
    if (batch->length < json->next_look && json->walked->reader->used == json->last_look)
        return true;
    json->last_look = json->walked->reader->used;
    size_t size = gb_builder_size(batch);
    if (!gb_table_flush_if_due(json->table, batch) || (batch->length == 0 && !charge_growth(json, size)))
        return false;
    json->next_look = GB_MIN(batch->length + json->rows_per_step, gb_table_rows_wanted(json->table));
    return !gb_table_is_full(json->table);
}

static const uint8_t *add_row(void *context, const uint8_t *at)
{
    json_table *json = context;
    gb_json_lexer *lex = &json->walked->lex;
    gb_json_target *target = &json->target;
    size_t row = json->batch.length;
    const uint8_t *end;
    if (json->arrangement != ROWS_OF_VALUES && *at == '{') {
        end = gb_json_add(lex, at, target);
    } else if (json->arrangement == ROWS_OF_VALUES && target->children->builder) {
        end = gb_json_add(lex, at, target->children);
    } else {
        end = gb_json_skip(lex, at, 0);
        for (size_t i = 0; i < target->child_count; i++) {
            if (target->children[i].builder)
                gb_builder_null(target->children[i].builder);
        }
    }
    for (size_t i = 0; !end && i < target->child_count; i++) {
        if (target->children[i].builder)
            gb_builder_truncate(target->children[i].builder, row);
    }
    json->batch.length = row + (!end ? 0 : json->arrangement == OBJECT_OF_COLUMNS ? json->column_length : 1);
    return end;
}

/* A column goes by the key that it has in the file, which its name may differ from. */
static void aim(json_table *json)
{
    gb_json_target *target = &json->target;
    json->rows_per_step = VALUES_PER_STEP / gb_json_target_init(target, &json->batch) + 1;
    gb_name_index_clear(&target->index);
    for (size_t i = 0; i < target->child_count; i++) {
        gb_json_target *column = &target->children[i];
        column->spreads = json->arrangement == OBJECT_OF_COLUMNS;
        if (json->arrangement != ROWS_OF_VALUES)
            column->key = gb_json_key_of(gb_shape_member_at(&json->row, i)->name);
        gb_name_index_add(&target->index, column->key.name, i);
        if (!gb_table_wants_column(json->table, i)) {
            column->builder = NULL;
            target->wanted_children--;
        }
    }
}

static bool emit_rows(json_table *json, gb_json_rows *rows)
{
    json->walked = rows;
    json->next_look = 0;
    json->made_bytes = 0;
    json->charged_bytes = 0;
    if (!gb_reader_restart(rows->reader) ||
        !gb_json_rows_walk(rows, (gb_json_visitor){wants_row, add_row, json}))
        return false;
    /* A part's last batch counts too, or many parts would each have one for free. */
    size_t size = json->parts.count > 0 ? gb_builder_size(&json->batch) : 0;
    return gb_table_flush(json->table, &json->batch) && charge_growth(json, size);
}

static bool emit_part(void *context, gb_reader *reader)
{
    json_table *json = context;
    GB_AUTO(gb_json_rows) rows = gb_json_rows_of_part(&json->rows, reader);
    bool emitted = emit_rows(json, &rows);
    json->walked = NULL;
    return emitted;
}

static bool emit(gb_table *table, gb_source *source, void *state, const gb_field *schema)
{
    (void)table;
    (void)source;
    json_table *json = state;
    gb_builder_init(&json->batch, schema);
    aim(json);
    if (json->parts.count > 0)
        return gb_parts_emit(&json->parts, &json->reader, &part_format, json);
    return emit_rows(json, &json->rows);
}

static bool parse_rows(gb_parse *parse, gb_source *source, bool expects_lines)
{
    static const gb_table_format format = {.infer = infer, .emit = emit};
    GB_AUTO(json_table) json = {.parse = parse, .rows.expects_lines = expects_lines};
    if (!gb_table_parse(parse, source, &format, &json))
        return false;
    return !json.may_hide_spec || parse->partial || gb_reference_probe_check(parse, source);
}

static bool parse_lines(gb_parse *parse, gb_source *source)
{
    return parse_rows(parse, source, true);
}

static bool parse_json(gb_parse *parse, gb_source *source)
{
    return parse_rows(parse, source, false);
}

const gb_format gb_jsonl_format = {
    .name = "jsonl",
    .suffixes = ".jsonl .ndjson .jsonlines .json",
    .gives = GB_GIVES_TABLE,
    .is_text = true,
    .abilities = GB_CAN_READ,
    .detect = gb_jsonl_detect,
    .parse = parse_lines,
};

const gb_format gb_json_table_format = {
    .name = "json",
    .gives = GB_GIVES_TABLE,
    .is_text = true,
    .abilities = GB_CAN_READ,
    .detected_only = true,
    .detect = gb_json_table_detect,
    .parse = parse_json,
};
