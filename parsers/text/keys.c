#include "parsers/text/keys.h"

#include "parsers/core/memory.h"

#define FEW_KEYS 48

typedef struct {
    gb_value key;
    gb_value value;
} entry;

static uint64_t fingerprint(gb_bytes key)
{
    uint64_t first = 0;
    uint64_t last = 0;
    if (key.size >= sizeof first) {
        memcpy(&first, key.data, sizeof first);
        memcpy(&last, key.data + key.size - sizeof last, sizeof last);
        return first * 31 + last + key.size;
    }
    for (size_t i = 0; i < key.size; i++)
        first = first << 8 | key.data[i];
    return first;
}

/* Most maps are small and have no repeats, and this spares them the sort. */
static bool is_plainly_distinct(gb_value map)
{
    uint64_t seen[FEW_KEYS];
    size_t count = 0;
    if (gb_value_size(map) > FEW_KEYS)
        return false;
    GB_EACH_ENTRY (key, value, map) {
        seen[count] = fingerprint(gb_value_bytes(key));
        for (size_t i = 0; i < count; i++) {
            if (seen[i] == seen[count])
                return false;
        }
        count++;
    }
    return true;
}

static int by_place(const void *left, const void *right)
{
    const entry *a = left;
    const entry *b = right;
    return (a->key.at > b->key.at) - (a->key.at < b->key.at);
}

static int by_key_then_place(const void *left, const void *right)
{
    gb_bytes a = gb_value_bytes(((const entry *)left)->key);
    gb_bytes b = gb_value_bytes(((const entry *)right)->key);
    int order = a.size == b.size ? memcmp(a.data, b.data, a.size) : (a.size > b.size) - (a.size < b.size);
    return order != 0 ? order : by_place(left, right);
}

/* Joins the runs of equal keys in sorted entries, and returns how many entries are left. */
static size_t join_repeats(entry *entries, size_t count, gb_buffer *key, gb_repeats *repeats,
                           gb_tape *dropped)
{
    size_t kept = 1;
    for (size_t i = 1; i < count; i++) {
        if (!gb_bytes_equal(gb_value_bytes(entries[i].key), gb_value_bytes(entries[kept - 1].key))) {
            entries[kept++] = entries[i];
            continue;
        }
        bool agree =
            gb_bytes_equal(gb_value_encoding(entries[i].value), gb_value_encoding(entries[kept - 1].value));
        gb_repeats kind = agree ? GB_REPEATS_AGREE : GB_REPEATS_DIFFER;
        if (kind > *repeats) {
            *repeats = kind;
            key->size = 0;
            gb_buffer_add_bytes(key, gb_value_bytes(entries[i].key));
        }
        if (dropped && !agree) {
            gb_tape_value(dropped, entries[i].key);
            gb_tape_value(dropped, entries[kept - 1].value);
        }
        entries[kept - 1].value = entries[i].value;
    }
    return kept;
}

static void rewrite(gb_tape *tape, gb_tape_mark start, const entry *entries, size_t count)
{
    GB_AUTO(gb_tape) map = {0};
    gb_tape_map(&map);
    for (size_t i = 0; i < count; i++) {
        gb_tape_value(&map, entries[i].key);
        gb_tape_value(&map, entries[i].value);
    }
    gb_tape_end(&map);
    gb_tape_rollback(tape, start);
    gb_tape_value(tape, gb_tape_root(&map));
}

gb_repeats gb_map_drop_repeats(gb_tape *tape, gb_tape_mark start, gb_buffer *key, gb_tape *dropped)
{
    gb_value map = gb_tape_value_at(tape, start);
    if (is_plainly_distinct(map))
        return GB_NO_REPEATS;
    entry *entries = gb_alloc(gb_value_size(map), sizeof *entries);
    size_t count = 0;
    GB_EACH_ENTRY (name, value, map)
        entries[count++] = (entry){name, value};
    qsort(entries, count, sizeof *entries, by_key_then_place);
    gb_repeats repeats = GB_NO_REPEATS;
    size_t kept = join_repeats(entries, count, key, &repeats, dropped);
    if (kept < count) {
        qsort(entries, kept, sizeof *entries, by_place);
        rewrite(tape, start, entries, kept);
    }
    free(entries);
    return repeats;
}

static bool is_mergeable(gb_value value)
{
    if (gb_value_kind(value) != GB_LIST)
        return gb_value_kind(value) == GB_MAP;
    GB_EACH_ITEM (item, value) {
        if (gb_value_kind(item) != GB_MAP)
            return false;
    }
    return true;
}

static void add_entries(gb_tape *open_map, gb_value map)
{
    for (gb_iter items = gb_value_iter(map); items.left > 0;)
        gb_tape_value(open_map, gb_iter_next(&items));
}

/* Of a list of maps the first wins, so it is added last. */
bool gb_merge_add(gb_tape *merged, gb_value value)
{
    if (!is_mergeable(value))
        return false;
    if (merged->open == 0)
        gb_tape_map(merged);
    if (gb_value_kind(value) == GB_MAP) {
        add_entries(merged, value);
        return true;
    }
    GB_AUTO(gb_buffer) maps = {0};
    GB_EACH_ITEM (map, value)
        gb_buffer_add(&maps, &map, sizeof map);
    for (size_t i = maps.size / sizeof(gb_value); i-- > 0;)
        add_entries(merged, ((const gb_value *)maps.data)[i]);
    return true;
}

void gb_merge_finish(gb_tape *merged, gb_tape *tape, gb_tape_mark start, gb_tape *dropped)
{
    GB_AUTO(gb_buffer) overridden = {0};
    if (merged->open == 0)
        return;
    add_entries(merged, gb_tape_value_at(tape, start));
    gb_tape_end(merged);
    gb_tape_rollback(tape, start);
    gb_tape_value(tape, gb_tape_root(merged));
    gb_map_drop_repeats(tape, start, &overridden, dropped);
}
