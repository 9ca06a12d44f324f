#include "parsers/array/read.h"

#include "parsers/array/pack.h"
#include "parsers/array/rows.h"
#include "worker/wire/options.h"

#define PIECE_BYTES (256 * GB_KIB)

static bool asks_for(const gb_parse *parse, const char *form)
{
    const char *to = parse->action == GB_TASK_READ ? gb_parse_option(parse, "to") : NULL;
    return to && strcmp(to, form) == 0;
}

bool gb_arrays_wanted(const gb_parse *parse)
{
    return parse->action == GB_TASK_READ || parse->context;
}

bool gb_arrays_wanted_as_table(const gb_parse *parse)
{
    return parse->context || asks_for(parse, "arrow") || asks_for(parse, "jsonl");
}

static bool send_run(const gb_array *array, gb_pack_form form, gb_run run, gb_buffer *piece)
{
    size_t size = gb_packed_size(&array->element, form);
    if (gb_is_packed(&array->element, form)) {
        gb_send_bytes(array->parse->session, gb_bytes_at(run.data, run.count * size));
        return true;
    }
    size_t step = GB_MAX(PIECE_BYTES / size, 1);
    for (size_t at = 0; at < run.count && !array->parse->failed; at += step) {
        gb_run part = {gb_run_at(run, at), run.stride, GB_MIN(step, run.count - at)};
        piece->size = 0;
        gb_pack(&array->element, form, part, gb_buffer_extend(piece, part.count * size), size);
        gb_send_bytes(array->parse->session, gb_buffer_bytes(piece));
    }
    return !array->parse->failed;
}

static bool send_values(gb_array *array, gb_pack_form form, uint64_t first_row, uint64_t rows)
{
    GB_AUTO(gb_buffer) piece = {0};
    uint64_t stop = (first_row + rows) * gb_array_span(array, 1);
    gb_run run;
    if (gb_packed_size(&array->element, form) == 0)
        return true;
    for (uint64_t at = first_row * gb_array_span(array, 1); at < stop; at += run.count) {
        if (!gb_array_fetch(array, at, stop, &run) || !send_run(array, form, run, &piece))
            return false;
    }
    return true;
}

static void send_header(const gb_array *array, uint64_t rows)
{
    uint64_t shape[GB_MAX_RANK] = {rows};
    for (unsigned axis = 1; axis < array->rank; axis++)
        shape[axis] = array->shape[axis];
    GB_AUTO(gb_tape) header = {0};
    gb_pack_header(&array->element, shape, array->is_null ? 1 : array->rank, &header);
    gb_send_value(array->parse->session, GB_FRAME_ARRAY, gb_tape_root(&header));
}

static const char *obstacle_to(const gb_array *array, gb_pack_form form)
{
    if (asks_for(array->parse, "json"))
        return "arrays are read with --to raw, npy, arrow or jsonl";
    if (gb_parse_option(array->parse, "columns"))
        return "--columns needs --to arrow or jsonl";
    if (array->rank == 0 && gb_parse_option(array->parse, "rows"))
        return "a scalar has no rows";
    if (gb_element_holds(&array->element, GB_ELEMENT_SEQUENCE))
        return "lists of varying length need --to arrow or jsonl";
    if (form == GB_PACK_RAW && gb_element_is_variable(&array->element))
        return "strings of varying length and references need --to npy, arrow or jsonl";
    return NULL;
}

static bool send_packed(gb_array *array, gb_pack_form form)
{
    gb_parse *parse = array->parse;
    const char *obstacle = array->refusal ? NULL : obstacle_to(array, form);
    if (obstacle)
        return gb_fail(parse, GB_UNSUPPORTED_REQUEST, GB_AT(.object = array->path), "%s", obstacle);
    const char *range = gb_parse_option(parse, "rows");
    uint64_t start = 0;
    uint64_t stop = UINT64_MAX;
    if (range && !gb_range_parse(range, &start, &stop))
        return gb_fail(parse, GB_UNSUPPORTED_REQUEST, NULL, "--rows takes A:B");
    stop = GB_MIN(stop, gb_array_rows(array));
    start = GB_MIN(start, stop);
    array->max_slab_bytes = parse->limits->max_memory_bytes / 4;
    bool is_variable = gb_element_is_variable(&array->element);
    if (!gb_array_admit(array, is_variable ? gb_array_rows(array) : stop - start) ||
        (is_variable && !gb_array_survey(array)))
        return false;
    if (gb_packed_size(&array->element, form) > GB_MAX_ELEMENT_BYTES)
        return gb_fail(parse, GB_UNSUPPORTED_ARRAY, GB_AT(.object = array->path), "one element is too large");
    if (form == GB_PACK_NPY)
        send_header(array, stop - start);
    return send_values(array, form, start, stop - start);
}

bool gb_array_send(gb_array *array, gb_source *source)
{
    if (gb_arrays_wanted_as_table(array->parse))
        return gb_rows_of_array(array, source);
    return send_packed(array, asks_for(array->parse, "raw") ? GB_PACK_RAW : GB_PACK_NPY);
}

void gb_arrays_list(gb_parse *parse, gb_array *const *arrays, size_t count)
{
    gb_tape *out = &parse->result;
    gb_tape_map(out);
    gb_put_string(out, "kind", "arrays");
    gb_put_list(out, "arrays");
    for (size_t i = 0; i < count; i++) {
        gb_tape_map(out);
        gb_put_text(out, "path", arrays[i]->path);
        gb_array_describe(arrays[i], out);
        gb_put_map(out, "attributes");
        gb_tape_end(out);
        gb_tape_end(out);
    }
    gb_tape_end(out);
    gb_put_list(out, "groups");
    gb_tape_end(out);
    gb_put_list(out, "links");
    gb_tape_end(out);
}

bool gb_arrays_need_object(gb_parse *parse, size_t count)
{
    return gb_fail(parse, GB_UNSUPPORTED_REQUEST, NULL, "the file has %zu arrays%s", count,
                   count > 0 ? ": name one with --object" : "");
}

static bool send_as_one_table(gb_parse *parse, gb_source *source, gb_array *const *arrays, size_t count)
{
    gb_rows_node root = {.children = gb_region_alloc(&parse->region, count, sizeof root)};
    for (size_t i = 0; i < count; i++) {
        if (gb_rows_accepts(arrays[i]))
            root.children[root.child_count++] = (gb_rows_node){.name = arrays[i]->path, .array = arrays[i]};
    }
    return gb_rows_of_tree(parse, source, &root);
}

bool gb_arrays_send(gb_parse *parse, gb_source *source, gb_array *const *arrays, size_t count)
{
    if (!gb_arrays_wanted(parse))
        return true;
    if (gb_parse_option(parse, "attribute"))
        return gb_fail(parse, GB_UNSUPPORTED_REQUEST, NULL, "only HDF5 objects have attributes");
    const char *object = gb_parse_option(parse, "object");
    bool is_lone = count == 1 && (arrays[0]->path.size == 0 || !gb_arrays_wanted_as_table(parse));
    if (!object && is_lone)
        return gb_array_send(arrays[0], source);
    if (!object && gb_arrays_wanted_as_table(parse))
        return send_as_one_table(parse, source, arrays, count);
    if (!object)
        return gb_arrays_need_object(parse, count);
    for (size_t i = 0; i < count; i++) {
        if (gb_bytes_is(arrays[i]->path, object))
            return gb_array_send(arrays[i], source);
    }
    return gb_fail(parse, GB_UNSUPPORTED_SELECTION, GB_AT(.object = gb_bytes_of(object)), NULL);
}
