#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "parsers/array/slab.h"

#define RANK 3
#define COUNT (7 * 6 * 5)

static const uint64_t shape[RANK] = {7, 6, 5};
static const size_t strides[RANK] = {sizeof(uint32_t) * 6 * 5, sizeof(uint32_t) * 5, sizeof(uint32_t)};
static uint32_t indices[COUNT];
static size_t loads;

static bool load_indices(gb_slab *slab, const gb_box *part)
{
    const uint8_t *from = (const uint8_t *)indices;
    for (unsigned axis = 0; axis < RANK; axis++) {
        uint64_t last = part->start[axis] + part->count[axis] - 1;
        assert_true(last < shape[axis]);
        assert_int_equal(part->start[axis] / slab->tile[axis], last / slab->tile[axis]);
        from += part->start[axis] * strides[axis];
    }
    gb_slab_put(slab, part, from, strides);
    loads++;
    return true;
}

/* Checks every element from `first` on, and returns how many loads that took. */
static size_t read_from(uint64_t first, const uint64_t *tile, size_t max_slab_bytes)
{
    gb_array array = {
        .element = {.size = sizeof *indices}, .rank = RANK, .shape = shape, .max_slab_bytes = max_slab_bytes};
    GB_AUTO(gb_slab) slab = {.array = &array, .tile = tile, .load = load_indices};
    gb_run run = {0};
    for (uint32_t i = 0; i < COUNT; i++)
        indices[i] = i;
    loads = 0;
    for (uint64_t at = first; at < COUNT; at += run.count) {
        assert_true(gb_slab_fetch(&slab, at, &run));
        assert_in_range(run.count, 1, COUNT - at);
        assert_memory_equal(run.data, indices + at, run.count * sizeof *indices);
        assert_true(slab.capacity <= GB_MAX(max_slab_bytes, sizeof *indices));
    }
    return loads;
}

static void any_tile_and_budget_give_c_order(void **state)
{
    (void)state;
    for (unsigned sides = 0; sides < 8 * 8 * 8; sides++) {
        const uint64_t tile[RANK] = {1 + sides % 8, 1 + sides / 8 % 8, 1 + sides / 64};
        for (size_t budget = 0; budget < 2 * sizeof indices; budget = budget * 3 / 2 + 3)
            read_from((sides * 37 + budget) % COUNT, tile, budget);
    }
}

static void a_tile_is_loaded_once_if_its_row_of_tiles_fits(void **state)
{
    (void)state;
    const uint64_t tile[RANK] = {2, 4, 3};
    assert_int_equal(read_from(0, tile, 2 * strides[0]), 4 * 2 * 2);
    assert_int_equal(read_from(0, tile, 2 * strides[0] - 1), 7 * 2 * 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_tile_and_budget_give_c_order),
        cmocka_unit_test(a_tile_is_loaded_once_if_its_row_of_tiles_fits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
