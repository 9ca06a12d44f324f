/* Gives an array in C order that is stored some other way, one slab at a time.
 *
 * The storage is a grid of tiles, each cheapest to load whole. A slab is a box whose elements are consecutive
 * in C order. It takes in whole tiles if memory allows, so that each is loaded once; if not, a tile is loaded
 * again for every slab that crosses it.
 */
#pragma once

#include "parsers/array/array.h"

typedef struct {
    uint64_t start[GB_MAX_RANK];
    uint64_t count[GB_MAX_RANK];
} gb_box;

typedef struct gb_slab {
    gb_array *array;
    const uint64_t *tile; /* its shape, with no zero; NULL if any box is as cheap as any other */
    /* Fills a part of the slab's box that lies in one tile. */
    bool (*load)(struct gb_slab *slab, const gb_box *part);
    gb_box box;
    uint64_t first; /* the index of the box's first element */
    size_t count;
    uint8_t *values;
    size_t capacity;
} gb_slab;

void gb_slab_clear(gb_slab *slab);
bool gb_slab_holds(const gb_slab *slab, uint64_t index);
/* As the `fetch` of a gb_array. */
GB_MUST_USE bool gb_slab_fetch(gb_slab *slab, uint64_t first, gb_run *ret_run);
/* For `load`: copies in a part whose first element is at `from`. `strides` are its bytes per index of each
 * axis. */
void gb_slab_put(gb_slab *slab, const gb_box *part, const uint8_t *from, const size_t *strides);
