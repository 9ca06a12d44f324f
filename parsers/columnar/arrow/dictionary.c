/* Dictionaries stay as they were sent, delta by delta. One that holds indices of another is resolved when it
 * is used, so the order in which they arrive does not matter. */
#include "parsers/columnar/arrow/array.h"

#include <stdlib.h>

#include "parsers/columnar/path_fields.h"

enum {
    DICTIONARY_ID,
    DICTIONARY_DATA,
    DICTIONARY_IS_DELTA,
};

typedef struct {
    bool wanted;
    bool has_paths;
} column_use;

static void collect(const gb_arrow_field *field, column_use use, bool is_inner, gb_buffer *list)
{
    bool is_indexed = field->layout == GB_ARROW_INDICES;
    if (is_indexed) {
        gb_arrow_dictionary dictionary = {
            .id = field->dictionary_id,
            .field = field->children,
            .wanted = use.wanted,
            .has_paths = use.has_paths,
            .is_inner_with_paths = is_inner && use.has_paths,
        };
        gb_buffer_add(list, &dictionary, sizeof dictionary);
    }
    for (size_t i = 0; i < field->child_count; i++)
        collect(&field->children[i], use, is_inner || is_indexed, list);
}

static int compare_ids(const void *a, const void *b)
{
    int64_t first = ((const gb_arrow_dictionary *)a)->id;
    int64_t second = ((const gb_arrow_dictionary *)b)->id;
    return (first > second) - (first < second);
}

/* Fields that share an id must have the same type all the way down. So no dictionary can contain itself, and
 * following indices always leads deeper into the schema. */
bool gb_arrow_dictionaries_list(gb_arrow_reader *reader, const bool *wanted)
{
    gb_buffer list = {0};
    bool has_paths = gb_table_has_paths(reader->meter.table);
    for (size_t i = 0; i < reader->schema.root.child_count; i++) {
        const gb_arrow_field *column = &reader->schema.root.children[i];
        collect(column, (column_use){wanted[i], has_paths || gb_field_holds_path(&column->type)}, false,
                &list);
    }
    gb_arrow_dictionary *all = (gb_arrow_dictionary *)(void *)list.data;
    size_t count = list.size / sizeof *all;
    reader->dictionaries = all;
    if (count == 0)
        return true;
    qsort(all, count, sizeof *all, compare_ids);
    reader->dictionary_count = 1;
    for (size_t i = 1; i < count; i++) {
        gb_arrow_dictionary *last = &all[reader->dictionary_count - 1];
        if (all[i].id != last->id) {
            all[reader->dictionary_count++] = all[i];
            continue;
        }
        if (!gb_arrow_same_type(all[i].field, last->field))
            return gb_arrow_refuse(reader, NULL, "fields of different types share a dictionary");
        last->wanted |= all[i].wanted;
        last->has_paths |= all[i].has_paths;
        last->is_inner_with_paths |= all[i].is_inner_with_paths;
    }
    return true;
}

static gb_arrow_delta *deltas_of(const gb_arrow_dictionary *dictionary, size_t *ret_count)
{
    *ret_count = dictionary->deltas.size / sizeof(gb_arrow_delta);
    return (gb_arrow_delta *)(void *)dictionary->deltas.data;
}

static void empty(gb_arrow_dictionary *dictionary)
{
    size_t count;
    gb_arrow_delta *deltas = deltas_of(dictionary, &count);
    for (size_t i = 0; i < count; i++)
        gb_arrow_storage_clear(&deltas[i].storage);
    gb_buffer_clear(&dictionary->deltas);
    dictionary->length = 0;
}

void gb_arrow_dictionaries_clear(gb_arrow_reader *reader)
{
    for (size_t i = 0; i < reader->dictionary_count; i++)
        empty(&reader->dictionaries[i]);
    free(reader->dictionaries);
}

gb_arrow_dictionary *gb_arrow_dictionary_find(const gb_arrow_reader *reader, int64_t id)
{
    const gb_arrow_dictionary key = {.id = id};
    if (reader->dictionary_count == 0)
        return NULL;
    return bsearch(&key, reader->dictionaries, reader->dictionary_count, sizeof key, compare_ids);
}

const gb_arrow_delta *gb_arrow_delta_find(const gb_arrow_dictionary *dictionary, uint64_t index)
{
    size_t count;
    const gb_arrow_delta *deltas = deltas_of(dictionary, &count);
    while (count > 1) {
        size_t half = count / 2;
        bool is_later = deltas[half].start <= index;
        deltas += is_later ? half : 0;
        count = is_later ? count - half : half;
    }
    return deltas;
}

static bool append(gb_arrow_reader *reader, gb_arrow_dictionary *dictionary, const gb_arrow_message *message,
                   bool copy)
{
    const gb_arrow_load_request request = {
        .message = message,
        .batch = gb_flat_child(message->header, DICTIONARY_DATA),
        .fields = dictionary->field,
        .field_count = 1,
        .copy = copy,
        .has_paths = dictionary->has_paths,
    };
    gb_arrow_delta delta = {.start = dictionary->length};
    bool loaded = gb_arrow_load(reader, &request, &delta.storage, &delta.array);
    gb_buffer_add(&dictionary->deltas, &delta, sizeof delta);
    if (!loaded)
        return false;
    dictionary->length += delta.array.length;
    return dictionary->length <= INT64_MAX || gb_arrow_refuse(reader, NULL, "a dictionary is too long");
}

bool gb_arrow_dictionary_add(gb_arrow_reader *reader, const gb_arrow_message *message, bool may_replace,
                             bool copy)
{
    gb_arrow_dictionary *dictionary =
        gb_arrow_dictionary_find(reader, gb_flat_int(message->header, DICTIONARY_ID, 8, 0));
    if (!dictionary)
        return gb_arrow_refuse(reader, NULL, "a dictionary belongs to no field");
    if (!dictionary->wanted)
        return true;
    if (gb_flat_int(message->header, DICTIONARY_IS_DELTA, 1, 0) == 0) {
        if (dictionary->deltas.size > 0 && !may_replace)
            return gb_arrow_refuse(reader, NULL, "a file replaces a dictionary, which only a stream may");
        /* pyarrow's batches share the outer dictionary, so those already given get the new values too. */
        if (dictionary->deltas.size > 0 && dictionary->is_inner_with_paths)
            gb_arrow_doubt(reader,
                           "pyarrow may change earlier rows when a dictionary within another is replaced");
        empty(dictionary);
    }
    return append(reader, dictionary, message, copy);
}
