/* A small dict is searched in order. A larger one gets a hash table of positions, and each probe of it is
 * paid for, so keys that were chosen to collide end in limit.steps. */
#include "parsers/template/values/dict.h"

#include <math.h>
#include <stdlib.h>

#include "parsers/template/values/compare.h"
#include "parsers/template/values/iterate.h"
#include "parsers/template/values/number.h"

#define MAX_UNINDEXED_ENTRIES 8
#define ABSENT SIZE_MAX

bool tpl_is_hashable(tpl_run *run, tpl_value value)
{
    if (!tpl_is_tuple(value))
        return value.kind != TPL_LIST && value.kind != TPL_DICT && value.kind != TPL_KEYS &&
               value.kind != TPL_ITEMS;
    bool hashable = true;
    tpl_descend(run);
    for (size_t i = 0; hashable && i < tpl_count(value); i++) {
        tpl_spend(run, 1, TPL_SCAN_COST);
        hashable = tpl_is_hashable(run, tpl_at(value, i));
    }
    tpl_ascend(run);
    return hashable;
}

static uint64_t mix(uint64_t hash, uint64_t more)
{
    hash = (hash ^ more) * 0x9E3779B97F4A7C15;
    return hash ^ (hash >> 29);
}

static uint64_t hash_bytes(tpl_run *run, gb_bytes bytes)
{
    uint64_t hash = bytes.size;
    tpl_spend(run, bytes.size, 2);
    for (size_t at = 0; at < bytes.size; at += 8) {
        uint64_t word = 0;
        memcpy(&word, bytes.data + at, GB_MIN(8, bytes.size - at));
        hash = mix(hash, word);
    }
    return hash;
}

/* Numbers that are equal must hash alike, whatever their kinds. */
static uint64_t hash_float(double real)
{
    uint64_t bits;
    memcpy(&bits, &real, sizeof bits);
    return real >= -0x1p63 && real < 0x1p63 && real == trunc(real) ? (uint64_t)(int64_t)real : bits;
}

/* No address goes into a hash, so that a template always takes the same number of steps. */
static uint64_t hash_of(tpl_run *run, tpl_value value)
{
    if (tpl_is_text(value))
        return hash_bytes(run, tpl_bytes(value));
    if (tpl_is_small_int(value))
        return (uint64_t)value.integer;
    if (tpl_is_number(value))
        return hash_float(tpl_nearest_float(run, value));
    uint64_t hash = 0;
    for (size_t i = 0; tpl_is_tuple(value) && i < tpl_count(value); i++)
        hash = mix(hash + 1, hash_of(run, tpl_at(value, i)));
    return hash;
}

/* An index starts with its size less one. Each slot holds a position plus one, or zero. Gives the key's slot,
 * or the empty one where it belongs. */
static uint32_t *find_slot(tpl_run *run, tpl_value dict, tpl_value key)
{
    uint32_t *index = dict.object->index;
    for (uint64_t at = mix(mix(0, hash_of(run, key)), 0);; at++) {
        uint32_t *slot = &index[1 + (at & index[0])];
        if (*slot == 0 || tpl_same_item(run, tpl_key_at(dict, *slot - 1), key))
            return slot;
    }
}

static void build_index(tpl_run *run, tpl_value dict, size_t size)
{
    if (size > UINT32_MAX)
        tpl_exceed(run, GB_LIMIT_MEMORY);
    free(dict.object->index);
    dict.object->index = NULL;
    tpl_new_index(run, dict.object, size + 1);
    dict.object->index[0] = (uint32_t)(size - 1);
    for (size_t i = 0; i < tpl_entry_count(dict); i++)
        *find_slot(run, dict, tpl_key_at(dict, i)) = (uint32_t)i + 1;
}

static size_t position_of(tpl_run *run, tpl_value dict, tpl_value key)
{
    if (!tpl_is_hashable(run, key))
        tpl_fail(run, "a %s cannot be a key", tpl_type_name(key));
    if (dict.object->index)
        return (size_t)*find_slot(run, dict, key) - 1;
    for (size_t i = 0; i < tpl_entry_count(dict); i++) {
        if (tpl_same_item(run, tpl_key_at(dict, i), key))
            return i;
    }
    return ABSENT;
}

tpl_value tpl_dict_get(tpl_run *run, tpl_value dict, tpl_value key)
{
    size_t position = position_of(run, dict, key);
    return position == ABSENT ? tpl_missing() : tpl_value_at(dict, position);
}

tpl_value tpl_dict_find(tpl_run *run, tpl_value dict, gb_bytes key)
{
    tpl_object text = {.bytes = key.data, .size = key.size};
    return dict.kind == TPL_MISSING ? dict : tpl_dict_get(run, dict, (tpl_value){TPL_TEXT, .object = &text});
}

bool tpl_dict_set(tpl_run *run, tpl_value dict, tpl_value key, tpl_value value)
{
    size_t position = position_of(run, dict, key);
    if (position != ABSENT) {
        dict.object->items[2 * position + 1] = value;
        return false;
    }
    tpl_extend(run, dict, (tpl_value[]){key, value}, 2);
    size_t count = tpl_entry_count(dict);
    size_t size = dict.object->index ? (size_t)dict.object->index[0] + 1 : 0;
    if (2 * count <= size)
        *find_slot(run, dict, key) = (uint32_t)count;
    else if (count > MAX_UNINDEXED_ENTRIES)
        build_index(run, dict, GB_MAX(2 * size, 4 * MAX_UNINDEXED_ENTRIES));
    return true;
}

void tpl_dict_update(tpl_run *run, tpl_value dict, tpl_value source)
{
    tpl_require_defined(run, source);
    tpl_value pairs = tpl_iterate(run, source.kind == TPL_DICT ? tpl_as(TPL_ITEMS, source) : source);
    for (tpl_value pair; tpl_next(run, pairs, &pair);) {
        pair = tpl_unpack(run, pair, 2);
        tpl_dict_set(run, dict, tpl_at(pair, 0), tpl_at(pair, 1));
    }
}
