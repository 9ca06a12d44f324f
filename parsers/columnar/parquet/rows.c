/* Puts the leaves of each row group together, a batch at a time.
 *
 * Each leaf holds a page and a dictionary. A very wide table cannot keep them all, so the leaves that do not
 * fit let go of theirs after each batch and decompress them again for the next. Batches are then made as
 * large as memory allows, so that this happens few times.
 */
#include "parsers/columnar/bits.h"
#include "parsers/columnar/parquet/groups.h"
#include "parsers/columnar/parquet/pairing.h"
#include "parsers/core/ranges.h"
#include "parsers/table/slices.h"

/* Fetching a gap of this size costs less than a further request. */
#define BRIDGED_GAP_BYTES (64 * GB_KIB)

typedef struct {
    gb_parquet_leaf reader;
    size_t index; /* of its chunk in a row group */
} wanted_leaf;

typedef struct {
    gb_parquet_file *file;
    const gb_parquet_node *root;
    wanted_leaf *leaves;
    size_t leaf_count;
    gb_parquet_chunk *chunks;
    gb_builder rows;
    gb_builder padded; /* receives the columns that hold fixed lists */
    gb_column *columns;
    uint64_t row_bytes; /* the least that a row takes */
    size_t page_memory;
    bool is_full;
    uint8_t *seen; /* in each column, as pairing.h has it */
    uint8_t *seen_in_slices;
    gb_thrift_list *slices; /* the row groups of each */
    uint64_t stored;        /* by the slices so far */
} row_reader;

static void row_reader_clear(row_reader *reader)
{
    for (size_t i = 0; i < reader->leaf_count; i++)
        gb_parquet_leaf_release(&reader->leaves[i].reader);
    gb_builder_clear(&reader->rows);
    gb_builder_clear(&reader->padded);
}

static size_t column_of(const gb_parquet_node *node)
{
    while (node->parent->parent)
        node = node->parent;
    return (size_t)(node - node->parent->children);
}

static void choose_leaves(row_reader *reader, const gb_parquet_schema *schema, gb_table *table)
{
    gb_region *region = &reader->file->parse->region;
    reader->leaves = gb_region_alloc(region, schema->leaf_count, sizeof *reader->leaves);
    for (size_t i = 0; i < schema->leaf_count; i++) {
        size_t column = column_of(schema->leaves[i]);
        if (!gb_table_wants_column(table, column))
            continue;
        wanted_leaf *leaf = &reader->leaves[reader->leaf_count++];
        leaf->index = i;
        gb_parquet_leaf_init(&leaf->reader, region, schema->leaves[i], &reader->rows.children[column]);
    }
    for (size_t i = 0; i < reader->root->field->child_count; i++)
        reader->row_bytes +=
            gb_table_wants_column(table, i) ? gb_least_bytes(&reader->root->field->children[i]) : 0;
}

static bool read_leaf(row_reader *reader, gb_parquet_leaf *leaf, size_t rows)
{
    gb_meter *meter = &reader->file->meter;
    size_t memory = meter->parse->limits->max_memory_bytes;
    reader->page_memory -= gb_parquet_pages_memory(&leaf->pages);
    bool read = gb_parquet_leaf_read(leaf, rows);
    if (read && reader->page_memory + gb_parquet_pages_memory(&leaf->pages) > memory / 4) {
        gb_parquet_leaf_release(leaf);
        gb_meter_enlarge(meter);
    }
    reader->page_memory += gb_parquet_pages_memory(&leaf->pages);
    if (leaf->pages.may_end_early)
        reader->seen[column_of(leaf->own.node)] |= GB_PARQUET_SAW_EARLY_END;
    return read;
}

/* Each leaf gives its own account of the lists above it. */
static bool check_lengths(gb_parse *parse, const gb_parquet_node *node, const gb_builder *builder)
{
    const int32_t *offsets = (const int32_t *)(const void *)builder->offsets.data;
    for (size_t i = 0; i < node->field->child_count; i++) {
        size_t length =
            node->field->type == GB_TYPE_STRUCT ? builder->length : (size_t)offsets[builder->length];
        if (builder->children[i].length != length)
            return gb_parquet_refuse(parse, node, "the columns of a group disagree on its number of values");
        if (!check_lengths(parse, &node->children[i], &builder->children[i]))
            return false;
    }
    return true;
}

static bool has_value_beneath_null(const gb_column *group, const gb_column *member)
{
    if (!group->validity)
        return false;
    size_t whole_bytes = member->validity ? group->length / 8 : 0;
    for (size_t i = 0; i < whole_bytes; i++) {
        if (member->validity[i] & ~group->validity[i])
            return true;
    }
    for (size_t i = whole_bytes * 8; i < group->length; i++) {
        if (gb_column_is_null(group, i) && !gb_column_is_null(member, i))
            return true;
    }
    return false;
}

/* We ask the first leaf whether a struct is null. pyarrow prefers one with no list above it, and other
 * readers ask any. */
static void check_nulls(gb_parse *parse, const gb_parquet_node *node, const gb_column *column)
{
    for (size_t i = 0; i < node->field->child_count; i++) {
        const gb_parquet_node *child = &node->children[i];
        if (i > 0 && node->field->type == GB_TYPE_STRUCT && child->field->type != GB_TYPE_NULL &&
            has_value_beneath_null(column, &column->children[i]))
            gb_parquet_doubt(parse, child,
                             "it has a value where another column says that their group is null");
        check_nulls(parse, child, &column->children[i]);
    }
}

static bool gather_columns(row_reader *reader)
{
    gb_meter *meter = &reader->file->meter;
    for (size_t i = 0; i < reader->root->field->child_count; i++) {
        const gb_parquet_node *node = &reader->root->children[i];
        gb_builder *builder = &reader->rows.children[i];
        if (!gb_table_wants_column(meter->table, i))
            continue;
        if (!check_lengths(meter->parse, node, builder))
            return false;
        reader->columns[i] = *gb_builder_column(builder);
        if (node->bears_on_paths)
            check_nulls(meter->parse, node, &reader->columns[i]);
        if (node->bears_on_paths && gb_parquet_has_dependent_cell(node->field, &reader->columns[i]))
            reader->seen[i] |= GB_PARQUET_SAW_DEPENDENT_CELL;
        if (!node->holds_fixed_list)
            continue;
        if (!gb_parquet_pad(meter, node, &reader->padded.children[i], &reader->columns[i], 0,
                            builder->length))
            return false;
        reader->columns[i] = *gb_builder_column(&reader->padded.children[i]);
    }
    return true;
}

/* On failure, the leaves are where they were. */
static bool read_batch(row_reader *reader, size_t rows)
{
    size_t done = 0;
    bool read = true;
    while (read && done < reader->leaf_count)
        read = read_leaf(reader, &reader->leaves[done++].reader, rows);
    if (read && gather_columns(reader))
        return true;
    while (done > 0)
        gb_parquet_leaf_undo(&reader->leaves[--done].reader);
    return false;
}

static bool send_batches(row_reader *reader, uint64_t rows)
{
    gb_meter *meter = &reader->file->meter;
    while (rows > 0) {
        reader->is_full = gb_table_is_full(meter->table);
        if (reader->is_full)
            return true;
        size_t count = gb_meter_start(meter, GB_MIN(rows, gb_table_rows_wanted(meter->table)));
        if (read_batch(reader, count)) {
            const gb_column batch = {.length = count, .children = reader->columns};
            if (!gb_meter_finish(meter) || !gb_table_add(meter->table, &batch))
                return false;
            rows -= count;
        } else if (!gb_meter_retry(meter)) {
            return false;
        }
        gb_meter_recycle(meter, &reader->rows);
        if (reader->root->holds_fixed_list)
            gb_meter_recycle(meter, &reader->padded);
    }
    return true;
}

/* Neighbouring chunks are fetched together. Of a group that is wanted only in part, each page is fetched as
 * it is reached. */
static void fetch_chunks(const row_reader *reader)
{
    const gb_parquet_file *file = reader->file;
    uint64_t start = 0;
    uint64_t end = 0;
    for (size_t i = 0; i < reader->leaf_count; i++) {
        const gb_parquet_chunk *chunk = &reader->chunks[reader->leaves[i].index];
        if (chunk->offset - end > BRIDGED_GAP_BYTES) {
            gb_fetch(file->parse, gb_bytes_slice(file->footer.pages, start, end - start));
            start = chunk->offset;
        }
        end = chunk->offset + chunk->size;
    }
    gb_fetch(file->parse, gb_bytes_slice(file->footer.pages, start, end - start));
}

static bool send_group(row_reader *reader, uint64_t rows)
{
    gb_table *table = reader->file->meter.table;
    uint64_t skipped = gb_table_skip_to_start(table);
    if (skipped == 0 && gb_table_rows_wanted(table) >= rows)
        fetch_chunks(reader);
    for (size_t i = 0; i < reader->leaf_count; i++) {
        wanted_leaf *leaf = &reader->leaves[i];
        if (!gb_parquet_leaf_start(&leaf->reader, reader->file, &reader->chunks[leaf->index]) ||
            (skipped > 0 && !gb_parquet_leaf_skip(&leaf->reader, skipped)))
            return false;
    }
    if (!send_batches(reader, rows - skipped))
        return false;
    for (size_t i = 0; i < reader->leaf_count && !reader->is_full; i++) {
        if (!gb_parquet_leaf_finish(&reader->leaves[i].reader))
            return false;
    }
    return true;
}

static bool send_groups(row_reader *reader, gb_thrift_list groups)
{
    gb_meter *meter = &reader->file->meter;
    gb_parquet_group group;
    while (!reader->is_full && gb_parquet_group_next(&groups, &group)) {
        if (group.rows == 0)
            continue;
        reader->is_full = gb_table_is_full(meter->table);
        if (reader->is_full || gb_table_skip(meter->table, group.rows))
            continue;
        if (!gb_parquet_group_chunks(group, reader->chunks)) {
            /* A scan says that it is not complete. Data has no way to say that rows are missing. */
            if (meter->parse->action == GB_TASK_READ)
                return gb_fail(meter->parse, GB_EXTERNAL_REF_PARQUET_FILE, NULL, "its rows cannot be given");
            continue;
        }
        if (!gb_meter_expect(meter, group.rows, reader->row_bytes, reader->file->footer.pages.size) ||
            !send_group(reader, group.rows))
            return false;
    }
    return true;
}

/* Each slice starts afresh, so that its batches are the same in any worker. */
static bool send_slice(void *context, size_t index, gb_buffer *answer)
{
    row_reader *reader = context;
    gb_meter *meter = &reader->file->meter;
    for (size_t i = 0; i < reader->leaf_count; i++)
        gb_parquet_leaf_release(&reader->leaves[i].reader);
    reader->page_memory = 0;
    memset(reader->seen, 0, reader->root->field->child_count);
    *meter = gb_meter_for(meter->parse, meter->table, reader->leaf_count);
    bool sent = send_groups(reader, reader->slices[index]);
    gb_buffer_add(answer, &meter->stored, sizeof meter->stored);
    gb_buffer_add(answer, reader->seen, reader->root->field->child_count);
    return sent;
}

static bool merge_slice(void *context, size_t index, gb_bytes answer)
{
    (void)index;
    row_reader *reader = context;
    for (size_t i = 0; i < reader->root->field->child_count; i++)
        reader->seen_in_slices[i] |= answer.data[sizeof reader->stored + i];
    reader->stored += gb_load_u64(answer.data);
    return reader->stored <= reader->file->footer.pages.size ||
           gb_fail(reader->file->parse, GB_MALFORMED_PARQUET, NULL, "column chunks overlap");
}

/* A slice is one row group, or several small ones. */
static bool send_slices(row_reader *reader, gb_table *table)
{
    const gb_parquet_footer *footer = &reader->file->footer;
    gb_region *region = &reader->file->parse->region;
    gb_thrift_list groups = footer->groups;
    size_t step = GB_MAX(groups.left / (footer->pages.size / gb_slice_bytes + 1), 1);
    gb_slices slices = {(groups.left + step - 1) / step, send_slice, merge_slice, reader};
    uint64_t *first_rows = gb_region_alloc(region, slices.count + 1, sizeof *first_rows);
    reader->slices = gb_region_alloc(region, slices.count, sizeof *reader->slices);
    for (size_t i = 0; i < slices.count; i++) {
        gb_parquet_group group;
        reader->slices[i] = groups;
        reader->slices[i].left = GB_MIN(groups.left, step);
        first_rows[i + 1] = first_rows[i];
        for (size_t taken = 0; taken < step && gb_parquet_group_next(&groups, &group); taken++)
            first_rows[i + 1] += group.rows;
    }
    return gb_table_run_slices(table, &slices, first_rows);
}

bool gb_parquet_send_rows(gb_parquet_file *file, const gb_parquet_schema *schema, const gb_field *given,
                          gb_table *table)
{
    gb_region *region = &file->parse->region;
    GB_AUTO(row_reader)
    reader = {
        .file = file,
        .root = schema->root,
        .chunks = gb_region_alloc(region, schema->leaf_count, sizeof(gb_parquet_chunk)),
        .columns = gb_region_alloc(region, given->child_count, sizeof(gb_column)),
        .seen = gb_region_alloc(region, given->child_count, 1),
        .seen_in_slices = gb_region_alloc(region, given->child_count, 1),
    };
    gb_builder_init(&reader.rows, schema->root->field);
    if (schema->root->holds_fixed_list)
        gb_builder_init(&reader.padded, given);
    choose_leaves(&reader, schema, table);
    file->meter = gb_meter_for(file->parse, table, reader.leaf_count);
    bool is_sliced = gb_table_is_sliced(table);
    if (is_sliced ? !send_slices(&reader, table) : !send_groups(&reader, file->footer.groups))
        return false;
    gb_parquet_check_pairing(file->parse, schema->root, is_sliced ? reader.seen_in_slices : reader.seen);
    return true;
}
