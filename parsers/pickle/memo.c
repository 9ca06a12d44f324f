#include "parsers/pickle/memo.h"

#include "parsers/pickle/literals.h"

#define GROUP_PLACES 64

/* Neighbouring places of a sparse memo, with a bit for each. */
typedef struct {
    uint64_t wanted;
    uint64_t set;
    uint64_t first_entry;
} group;

void gb_memo_clear(gb_memo *memo)
{
    gb_buffer_clear(&memo->entries);
    gb_buffer_clear(&memo->groups);
    *memo = (gb_memo){0};
}

static uint64_t lacking(const gb_buffer *list, size_t item_size, uint64_t index)
{
    size_t count = list->size / item_size;
    return index < count ? 0 : index + 1 - count;
}

static void *grow_to(gb_buffer *list, size_t item_size, uint64_t index)
{
    gb_buffer_add_zeros(list, lacking(list, item_size, index) * item_size);
    return list->data + index * item_size;
}

static uint64_t bit_of(uint64_t index)
{
    return (uint64_t)1 << index % GROUP_PLACES;
}

void gb_memo_make_sparse(gb_memo *memo, gb_cursor pickle, uint64_t last_index)
{
    gb_instruction next;
    while (gb_instruction_read(&pickle, &next) && next.byte != GB_OP_STOP) {
        uint64_t index = next.number;
        if (gb_opcodes[next.byte].action != GB_DO_GET)
            continue;
        if ((next.byte == GB_OP_GET && !gb_literal_index(next.text, &index)) || index > last_index)
            break;
        group *places = grow_to(&memo->groups, sizeof *places, index / GROUP_PLACES);
        places->wanted |= bit_of(index);
    }
    group *groups = (group *)memo->groups.data;
    for (size_t i = 1; i < memo->groups.size / sizeof *groups; i++)
        groups[i].first_entry =
            groups[i - 1].first_entry + (unsigned)__builtin_popcountll(groups[i - 1].wanted);
    memo->is_sparse = true;
}

/* Which entry a place has. False if it has none. */
static bool locate(const gb_memo *memo, uint64_t index, uint64_t *ret_entry)
{
    *ret_entry = index;
    if (!memo->is_sparse)
        return true;
    if (lacking(&memo->groups, sizeof(group), index / GROUP_PLACES) > 0)
        return false;
    const group *places = (const group *)memo->groups.data + index / GROUP_PLACES;
    *ret_entry = places->first_entry + (unsigned)__builtin_popcountll(places->wanted & (bit_of(index) - 1));
    return (places->wanted & bit_of(index)) != 0;
}

uint64_t gb_memo_growth(const gb_memo *memo, uint64_t index)
{
    uint64_t entry;
    if (locate(memo, index, &entry))
        return lacking(&memo->entries, sizeof(gb_memo_entry), entry);
    return lacking(&memo->groups, sizeof(group), index / GROUP_PLACES);
}

void gb_memo_put(gb_memo *memo, uint64_t index, gb_py value)
{
    uint64_t position;
    if (locate(memo, index, &position)) {
        gb_memo_entry *entry = grow_to(&memo->entries, sizeof *entry, position);
        memo->count += !entry->is_set;
        *entry = (gb_memo_entry){value, true};
        return;
    }
    group *places = grow_to(&memo->groups, sizeof *places, index / GROUP_PLACES);
    memo->count += !(places->set & bit_of(index));
    places->set |= bit_of(index);
}

const gb_memo_entry *gb_memo_find(const gb_memo *memo, uint64_t index)
{
    uint64_t position;
    if (!locate(memo, index, &position) || lacking(&memo->entries, sizeof(gb_memo_entry), position) > 0)
        return NULL;
    const gb_memo_entry *entry = (const gb_memo_entry *)memo->entries.data + position;
    return entry->is_set ? entry : NULL;
}
