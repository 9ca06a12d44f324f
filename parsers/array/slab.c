#include "parsers/array/slab.h"

#include "parsers/core/memory.h"

/* Large enough to hide the cost of a call, and small enough to stay in the cache. */
#define GOOD_SLAB_BYTES (256 * GB_KIB)

void gb_slab_clear(gb_slab *slab)
{
    free(slab->values);
    slab->values = NULL;
    slab->capacity = 0;
    slab->count = 0;
}

bool gb_slab_holds(const gb_slab *slab, uint64_t index)
{
    return index >= slab->first && index - slab->first < slab->count;
}

/* How many indices of `axis` a slab takes from `start`, with all of each later axis. Zero if a slab is better
 * cut from within one index. */
static uint64_t length_along(const gb_slab *slab, unsigned axis, uint64_t start)
{
    const gb_array *array = slab->array;
    uint64_t index_bytes = gb_times(gb_array_span(array, axis + 1), array->element.size);
    uint64_t good = GB_MIN(GOOD_SLAB_BYTES, array->max_slab_bytes) / index_bytes;
    uint64_t most = array->max_slab_bytes / index_bytes;
    uint64_t tile = slab->tile ? GB_MIN(slab->tile[axis], array->shape[axis]) : 1;
    tile = GB_MAX(tile, 1);
    uint64_t length = good >= tile ? good - good % tile - start % tile : GB_MIN(most, tile - start % tile);
    if (axis + 1 < array->rank && (length == 0 || (tile == 1 && good == 0)))
        return 0;
    return GB_MIN(GB_MAX(length, 1), array->shape[axis] - start);
}

static void place_box(gb_slab *slab, uint64_t first)
{
    const gb_array *array = slab->array;
    bool is_cut = false;
    slab->first = 0;
    slab->count = 1;
    for (unsigned axis = 0; axis < array->rank; axis++) {
        uint64_t span = gb_array_span(array, axis + 1);
        uint64_t start = is_cut ? 0 : first / span % array->shape[axis];
        uint64_t length = is_cut ? array->shape[axis] : length_along(slab, axis, start);
        is_cut = length > 0;
        slab->box.start[axis] = start;
        slab->box.count[axis] = GB_MAX(length, 1);
        slab->first += start * span;
        slab->count *= slab->box.count[axis];
    }
}

static bool load_tiles(gb_slab *slab, gb_box *part, unsigned axis)
{
    if (axis == slab->array->rank || !slab->tile)
        return slab->load(slab, part);
    uint64_t stop = slab->box.start[axis] + slab->box.count[axis];
    for (uint64_t at = slab->box.start[axis]; at < stop; at += part->count[axis]) {
        part->start[axis] = at;
        part->count[axis] = GB_MIN(stop - at, slab->tile[axis] - at % slab->tile[axis]);
        if (!load_tiles(slab, part, axis + 1))
            return false;
    }
    return true;
}

bool gb_slab_fetch(gb_slab *slab, uint64_t first, gb_run *ret_run)
{
    size_t size = slab->array->element.size;
    if (!gb_slab_holds(slab, first)) {
        place_box(slab, first);
        if (slab->count * size > slab->capacity) {
            free(slab->values);
            slab->capacity = slab->count * size;
            slab->values = gb_resize(NULL, slab->capacity, 1);
        }
        gb_box part = slab->box;
        if (!load_tiles(slab, &part, 0))
            return false;
    }
    size_t skipped = first - slab->first;
    *ret_run = (gb_run){slab->values + skipped * size, size, slab->count - skipped};
    return true;
}

typedef struct {
    unsigned rank;
    size_t size;
    const uint64_t *counts;
    const size_t *from_strides;
    size_t to_strides[GB_MAX_RANK];
} box_copy;

/* Inlined for each common size, which makes the copy one instruction. */
static inline void gather(uint8_t *to, gb_run run, size_t size)
{
    for (size_t i = 0; i < run.count; i++)
        memcpy(to + i * size, gb_run_at(run, i), size);
}

static void copy_axis(const box_copy *copy, unsigned axis, const uint8_t *from, uint8_t *to)
{
    gb_run run = {from, copy->from_strides[axis], copy->counts[axis]};
    if (axis + 1 < copy->rank) {
        for (size_t i = 0; i < run.count; i++)
            copy_axis(copy, axis + 1, gb_run_at(run, i), to + i * copy->to_strides[axis]);
    } else if (run.stride == copy->size) {
        memcpy(to, from, run.count * copy->size);
    } else if (copy->size == 4) {
        gather(to, run, 4);
    } else if (copy->size == 8) {
        gather(to, run, 8);
    } else {
        gather(to, run, copy->size);
    }
}

void gb_slab_put(gb_slab *slab, const gb_box *part, const uint8_t *from, const size_t *strides)
{
    box_copy copy = {slab->array->rank, slab->array->element.size, part->count, strides};
    uint8_t *to = slab->values;
    size_t stride = copy.size;
    for (unsigned axis = copy.rank; axis-- > 0;) {
        copy.to_strides[axis] = stride;
        to += (part->start[axis] - slab->box.start[axis]) * stride;
        stride *= slab->box.count[axis];
    }
    copy_axis(&copy, 0, from, to);
}
