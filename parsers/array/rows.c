#include "parsers/array/rows.h"

#include <inttypes.h>

#include "parsers/array/cells.h"

/* Nothing tells beforehand how large such rows are, so the batch is measured after this many. */
#define VARIABLE_ROWS_PER_STEP 16

typedef struct {
    gb_parse *parse;
    gb_rows_node *root; /* a group, or an array of structs */
    const gb_array *first;
    uint64_t rows;
    size_t array_count;
    uint64_t row_weight;
    bool is_variable;
    bool noted_inexact;
} array_table;

bool gb_rows_accepts(const gb_array *array)
{
    if (array->rank == 0)
        gb_add_finding(array->parse, GB_NOTE_NOT_A_COLUMN, GB_AT(.object = array->path), NULL);
    return array->rank > 0;
}

static bool count_rows(array_table *state, const gb_rows_node *node)
{
    for (size_t i = 0; i < node->child_count; i++) {
        if (!count_rows(state, &node->children[i]))
            return false;
    }
    if (!node->array)
        return true;
    if (state->array_count++ == 0) {
        state->first = node->array;
        state->rows = gb_array_rows(node->array);
    }
    return gb_array_rows(node->array) == state->rows ||
           gb_fail(state->parse, GB_UNSUPPORTED_NOT_A_TABLE,
                   GB_AT(.object = node->array->path, .target = state->first->path),
                   "%" PRIu64 " rows against %" PRIu64 ": name an array or a group with --object",
                   gb_array_rows(node->array), state->rows);
}

static bool fits_in_rows(const gb_array *array)
{
    for (unsigned axis = 1; axis < array->rank; axis++) {
        if (array->shape[axis] > INT32_MAX)
            return false;
    }
    return gb_array_weight(array, 1) <= INT32_MAX;
}

/* An array that cannot be read gets a column of nulls, so that the others can be chosen without it. */
static bool infer_array(array_table *state, gb_rows_node *node, gb_field *ret_field)
{
    gb_array *array = node->array;
    array->max_slab_bytes = state->parse->limits->max_memory_bytes / 4 / state->array_count;
    if (!array->refusal && !fits_in_rows(array)) {
        array->refusal = GB_UNSUPPORTED_REQUEST;
        array->reason = "one row is too large for a table: use --to raw or npy";
    }
    *ret_field = (gb_field){.type = GB_TYPE_NULL};
    if (array->refusal)
        return true;
    if (gb_element_is_variable(&array->element) || gb_element_holds(&array->element, GB_ELEMENT_CHARS)) {
        node->is_admitted = true;
        if (!gb_array_admit(array, state->rows) || !gb_array_survey(array))
            return false;
    }
    *ret_field = gb_cells_field(&state->parse->region, &array->element);
    for (unsigned axis = array->rank; axis-- > 1;)
        gb_cells_repeat(&state->parse->region, ret_field, (int32_t)array->shape[axis]);
    return true;
}

static bool infer_node(array_table *state, gb_rows_node *node, gb_field *ret_field)
{
    if (node->array)
        return infer_array(state, node, ret_field);
    gb_region *region = &state->parse->region;
    gb_field *fields = gb_region_alloc(region, node->child_count, sizeof *fields);
    for (size_t i = 0; i < node->child_count; i++) {
        if (!infer_node(state, &node->children[i], &fields[i]))
            return false;
        fields[i].name = gb_table_name(region, node->children[i].name);
    }
    *ret_field = (gb_field){.type = GB_TYPE_STRUCT, .children = fields, .child_count = node->child_count};
    return true;
}

static bool infer(gb_table *table, gb_source *source, void *given_state, gb_field *ret_schema)
{
    (void)source;
    array_table *state = given_state;
    if (state->root->has_all)
        gb_table_doubt_unless(table, state->root->has_all, state->root->context,
                              "a loader may find them behind a link, or in a bare dimension");
    return count_rows(state, state->root) && infer_node(state, state->root, ret_schema);
}

static bool admit(array_table *state, gb_rows_node *node, uint64_t rows)
{
    for (size_t i = 0; i < node->child_count; i++) {
        if (!admit(state, &node->children[i], rows))
            return false;
    }
    if (!node->array)
        return true;
    state->row_weight += gb_array_weight(node->array, 1);
    state->is_variable |= gb_element_is_variable(&node->array->element);
    return node->is_admitted || gb_array_admit(node->array, rows);
}

static bool report_losses(array_table *state, const gb_array *array, gb_cell_losses losses)
{
    const gb_where *where = GB_AT(.object = array->path);
    if (losses.inexact && !state->noted_inexact)
        gb_add_finding(state->parse, GB_NOTE_INEXACT_VALUES, where,
                       "--to raw and npy give them as they are stored");
    state->noted_inexact |= losses.inexact;
    if (losses.out_of_range)
        return gb_fail(state->parse, GB_UNSUPPORTED_ARRAY, where,
                       "a time is out of Arrow's range: use --to raw or npy");
    return !state->parse->failed;
}

static bool add_array(array_table *state, gb_array *array, gb_builder *column, uint64_t first_row,
                      size_t rows)
{
    if (array->rank > 1)
        column = gb_cells_add_lists(column, array->shape + 1, array->rank - 1, rows);
    gb_cell_losses losses = {0};
    uint64_t stop = (first_row + rows) * gb_array_span(array, 1);
    gb_run run;
    for (uint64_t at = first_row * gb_array_span(array, 1); at < stop; at += run.count) {
        if (!gb_array_fetch(array, at, stop, &run))
            return false;
        gb_cells_add(column, &array->element, run, &losses);
    }
    return report_losses(state, array, losses);
}

/* `table` is given for the root alone, whose children are the columns that may be left out. */
static bool add_node(array_table *state, const gb_table *table, const gb_rows_node *node, gb_builder *column,
                     uint64_t first_row, size_t rows)
{
    if (node->array)
        return add_array(state, node->array, column, first_row, rows);
    for (size_t i = 0; i < node->child_count; i++) {
        if ((!table || gb_table_wants_column(table, i)) &&
            !add_node(state, NULL, &node->children[i], &column->children[i], first_row, rows))
            return false;
    }
    column->length += rows;
    return true;
}

/* Passes the rows before the first that is wanted, and returns how many they are. */
static uint64_t skip_rows(gb_table *table, uint64_t rows)
{
    uint64_t skipped = 0;
    for (uint64_t step = (uint64_t)1 << 63; step > 0 && gb_table_rows_wanted(table) > 0; step /= 2) {
        if (step <= rows - skipped && gb_table_skip(table, step))
            skipped += step;
    }
    return skipped;
}

static bool admit_wanted(array_table *state, const gb_table *table, uint64_t rows)
{
    if (state->root->array)
        return admit(state, state->root, rows);
    for (size_t i = 0; i < state->root->child_count; i++) {
        if (gb_table_wants_column(table, i) && !admit(state, &state->root->children[i], rows))
            return false;
    }
    return true;
}

static bool emit(gb_table *table, gb_source *source, void *given_state, const gb_field *schema)
{
    (void)source;
    array_table *state = given_state;
    uint64_t row = skip_rows(table, state->rows);
    uint64_t stop = row + GB_MIN(state->rows - row, gb_table_rows_wanted(table));
    if (!admit_wanted(state, table, stop - row))
        return false;
    uint64_t step = GB_BATCH_BYTES / GB_MAX(state->row_weight, 1) + 1;
    step = GB_MIN(step, state->is_variable ? VARIABLE_ROWS_PER_STEP : GB_BATCH_ROWS);
    GB_AUTO(gb_builder) batch = {0};
    gb_builder_init(&batch, schema);
    while (row < stop) {
        size_t rows = GB_MIN(step, stop - row);
        if (!add_node(state, table, state->root, &batch, row, rows))
            return false;
        row += rows;
        bool is_large = batch.length >= GB_BATCH_ROWS || gb_builder_size(&batch) >= GB_BATCH_BYTES;
        if ((row == stop || is_large || !state->is_variable) && !gb_table_flush(table, &batch))
            return false;
    }
    /* Asking marks the table as read in part. */
    if (stop < state->rows)
        gb_table_is_full(table);
    return true;
}

bool gb_rows_of_tree(gb_parse *parse, gb_source *source, gb_rows_node *root)
{
    static const gb_table_format format = {.malformed = GB_UNSUPPORTED_ARRAY, .infer = infer, .emit = emit};
    array_table state = {.parse = parse, .root = root};
    gb_tape_clear(&parse->result);
    return gb_table_parse(parse, source, &format, &state);
}

bool gb_rows_of_array(gb_array *array, gb_source *source)
{
    gb_bytes name = array->path.size > 0 ? array->path : GB_LITERAL("value");
    const uint8_t *slash = memrchr(name.data, '/', name.size);
    gb_rows_node column = {
        .name = gb_bytes_slice(name, slash ? (size_t)(slash - name.data) + 1 : 0, SIZE_MAX), .array = array};
    gb_rows_node group = {.children = &column, .child_count = 1};
    bool is_records = array->rank <= 1 && array->element.kind == GB_ELEMENT_STRUCT &&
                      !array->element.is_complex && !array->refusal && fits_in_rows(array);
    return gb_rows_of_tree(array->parse, source, is_records ? &column : &group);
}
