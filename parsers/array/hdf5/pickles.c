#include "parsers/array/hdf5/pickles.h"

#include "parsers/array/hdf5/sequences.h"
#include "parsers/core/ranges.h"
#include "parsers/pickle/judge.h"
#include "parsers/text/text.h"

#define OLD_MODULE "tables.Leaf\n"
/* To run out of memory would reject a sound file. The library's copies of a row, with what it keeps of the
 * last one, may take two thirds of it. The machine's values get a share of what they leave. */
#define COPIES_OF_ROW 8

static uint64_t largest_row(const gb_parse *parse)
{
    return parse->limits->max_memory_bytes / 3 * 2 / COPIES_OF_ROW;
}

static uint64_t room_beside(const gb_parse *parse, uint64_t copied)
{
    return parse->limits->max_memory_bytes / 4 * 3 - COPIES_OF_ROW * GB_MIN(copied, largest_row(parse));
}

/* Appends why the pickle is in doubt, if it is. The file's pickles share one allowance of work.
 * `copied` is the size of what the library may have read. Returns whether the pickle gives bytes. */
static bool examine(gb_hdf5_file *file, gb_pickle_place place, gb_bytes pickle, uint64_t copied,
                    gb_buffer *doubt)
{
    GB_AUTO(gb_region) values = {0};
    GB_AUTO(gb_pickle)
    machine = {file->parse,
               .place = place,
               .region = &values,
               .size = file->pickle_bytes,
               .work = file->pickle_work,
               .room = room_beside(file->parse, copied)};
    gb_py value = gb_pickle_find_doubt(&machine, pickle, doubt);
    file->pickle_bytes = machine.size;
    file->pickle_work = machine.work;
    return gb_py_is_binary(value);
}

static void note(gb_parse *parse, const gb_where *where, const char *place, const gb_buffer *doubt)
{
    if (doubt->size == 0) {
        gb_add_finding(parse, GB_NOTE_EMBEDDED_PICKLE, where, "%s", place);
        return;
    }
    gb_add_finding(parse, GB_NOTE_EMBEDDED_PICKLE, where, "%s: %.*s", place,
                   (int)GB_MIN(doubt->size, GB_MAX_NAME_BYTES), (const char *)doubt->data);
    parse->session->incomplete = true;
}

bool gb_hdf5_is_old_filters(gb_bytes name, gb_bytes text)
{
    return gb_bytes_is(name, "FILTERS") && gb_text_has(text, OLD_MODULE);
}

/* PyTables renames the first that follows "(i" or "(c". */
static void rename_old_module(gb_bytes pickle, gb_buffer *out)
{
    for (size_t at = 0; at < pickle.size; at++) {
        gb_bytes rest = gb_bytes_slice(pickle, at, SIZE_MAX);
        if (gb_bytes_starts(rest, GB_LITERAL("(i" OLD_MODULE)) ||
            gb_bytes_starts(rest, GB_LITERAL("(c" OLD_MODULE))) {
            gb_buffer_add_bytes(out, gb_bytes_slice(pickle, 0, at + strlen("(i")));
            gb_buffer_add_string(out, "tables.filters\n");
            gb_buffer_add_bytes(out, gb_text_after(rest, OLD_MODULE));
            return;
        }
    }
}

/* PyTables renews a stale index with these filters, and Blosc2 runs Python to find a codec that it lacks.
 * Only versions from before Blosc pickle them. An escape or NumPy's text could spell the name. */
static bool may_name_plugin(gb_bytes name, gb_bytes pickle)
{
    if (!gb_bytes_is(name, "FILTERS"))
        return false;
    return gb_text_has(pickle, "blosc2:") || gb_text_has(pickle, "\\") || gb_text_has(pickle, "numpy");
}

/* In a file that is open for writing, PyTables stores again what it got for these: the place in its undo log
 * as it closes, and the filters of an index that it renews. Bytes are stored bare, so it unpickles them the
 * next time. The place is a number, which it never pickles. */
static bool may_become_other_pickle(gb_bytes name, bool gives_bytes)
{
    return gb_bytes_is(name, "CURACTION") || (gb_bytes_is(name, "FILTERS") && gives_bytes);
}

void gb_hdf5_check_pickled_attribute(gb_hdf5_file *file, const gb_hdf5_node *node, gb_bytes name,
                                     gb_bytes pickle)
{
    GB_AUTO(gb_buffer) doubt = {0};
    GB_AUTO(gb_buffer) renamed = {0};
    bool gives_bytes = examine(file, GB_PICKLE_IN_ATTRIBUTE, pickle, pickle.size, &doubt);
    if (gb_hdf5_is_old_filters(name, pickle))
        rename_old_module(pickle, &renamed);
    if (doubt.size == 0 && renamed.size > 0)
        gives_bytes |= examine(file, GB_PICKLE_IN_ATTRIBUTE, gb_buffer_bytes(&renamed), renamed.size, &doubt);
    if (doubt.size == 0 && may_name_plugin(name, pickle))
        gb_buffer_add_string(&doubt, "it could name a plugin of Blosc2");
    if (doubt.size == 0 && may_become_other_pickle(name, gives_bytes))
        gb_buffer_add_string(&doubt, "PyTables could store its value as another pickle");
    note(file->parse, GB_AT(.object = gb_hdf5_path(file, node), .target = name), "in an attribute", &doubt);
}

/* Rows are never compressed, so they exceed the file only if they share their bytes or were never written. */
static void examine_row(gb_hdf5_file *file, gb_bytes row, uint64_t copied, gb_buffer *doubt)
{
    file->pickled_row_bytes += row.size + 1;
    if (file->pickled_row_bytes > file->bytes.size)
        gb_buffer_add_string(doubt, "they are larger than the file");
    else if (row.size > 0)
        examine(file, GB_PICKLE_IN_ROW, row, copied, doubt);
}

static bool examine_each(gb_hdf5_dataset *dataset, const gb_hdf5_sequences *found, uint64_t copied,
                         gb_buffer *doubt)
{
    gb_array *array = &dataset->array;
    const gb_hdf5_sequence *in_place = (const gb_hdf5_sequence *)found->in_place.data;
    size_t left = found->in_place.size / sizeof *in_place;
    uint64_t stop = gb_array_span(array, 0);
    for (uint64_t at = 0; at < stop && doubt->size == 0; at++) {
        gb_run rows;
        if (left > 0 && in_place->row == at) {
            gb_fetch_ahead(array->parse, in_place->bytes);
            examine_row(dataset->file, in_place->bytes, copied, doubt);
            in_place++;
            left--;
            continue;
        }
        if (!gb_array_fetch(array, at, stop, &rows))
            return false;
        gb_run row = gb_element_items(&array->element, rows.data);
        examine_row(dataset->file, gb_bytes_at(row.data, row.count), GB_MAX(copied, row.count), doubt);
    }
    return true;
}

static bool examine_rows(gb_hdf5_dataset *dataset, gb_buffer *doubt)
{
    gb_array *array = &dataset->array;
    uint64_t size = dataset->file->bytes.size;
    uint64_t largest = largest_row(array->parse);
    GB_AUTO(gb_hdf5_sequences) found = {0};
    bool may_not_fit = size > largest / 4 && array->rank == 1 && gb_array_span(array, 0) <= size;
    if (may_not_fit && !gb_hdf5_find_sequences(dataset, &found))
        return false;
    if (found.longest_other > largest)
        gb_buffer_add_string(doubt, "one is too large for max_memory_bytes");
    gb_hdf5_narrow_cache(dataset->file->id, largest / 4);
    /* The neighbours of a short row come with it, however long they are. */
    uint64_t rows_at_once = GB_MAX(largest / GB_MAX(found.longest, 1), 1);
    array->max_slab_bytes = GB_MIN(GB_MIB, rows_at_once * array->element.size);
    bool copies_all = rows_at_once > 1 && found.longest_other > 0;
    return examine_each(dataset, &found, copies_all ? found.longest : found.longest_other, doubt);
}

/* Of a bit field, an enumeration or a number with unused bits, PyTables may get other bytes than we do. */
static bool holds_bytes(const gb_hdf5_dataset *dataset)
{
    if (dataset->array.element.kind != GB_ELEMENT_SEQUENCE)
        return false;
    GB_AUTO(gb_hid) item = H5Tget_super(dataset->type.stored);
    return H5Tequal(item, H5T_STD_U8LE) > 0 || H5Tequal(item, H5T_STD_U8BE) > 0;
}

bool gb_hdf5_check_pickled_rows(gb_hdf5_dataset *dataset, const char *name)
{
    const gb_array *array = &dataset->array;
    GB_AUTO(gb_buffer) doubt = {0};
    if (array->refusal)
        gb_buffer_printf(&doubt, "they cannot be read: %s", array->reason);
    else if (!holds_bytes(dataset))
        gb_buffer_add_string(&doubt, "they are not bytes");
    else if (!examine_rows(dataset, &doubt))
        return false;
    note(array->parse, GB_AT(.object = array->path, .target = gb_bytes_of(name)),
         "in each row of the dataset", &doubt);
    return true;
}
