#include "parsers/array/hdf5/lengths.h"

#include "parsers/core/memory.h"

#define FEWEST_ROWS_PER_CALL 128

/* The library has no call for this, but gives a conversion the stored form, which starts with the length. */
static herr_t keep_lengths(hid_t from, hid_t to, H5T_cdata_t *step, size_t count, size_t stride,
                           size_t background_stride, void *values, void *background, hid_t transfer)
{
    (void)background_stride;
    (void)background;
    (void)transfer;
    if (step->command == H5T_CONV_INIT)
        return H5Tequal(to, H5T_STD_U32LE) > 0 ? 0 : -1;
    if (step->command != H5T_CONV_CONV)
        return 0;
    size_t from_stride = stride ? stride : H5Tget_size(from);
    size_t to_stride = stride ? stride : sizeof(uint32_t);
    for (size_t i = 0; i < count; i++)
        memmove((uint8_t *)values + i * to_stride, (uint8_t *)values + i * from_stride, sizeof(uint32_t));
    return 0;
}

static bool read_lengths(const gb_hdf5_dataset *dataset, hsize_t first, hsize_t count, uint32_t *lengths)
{
    GB_AUTO(gb_hid) in_file = H5Dget_space(dataset->id);
    GB_AUTO(gb_hid) in_memory = H5Screate_simple(1, &count, NULL);
    return H5Sselect_hyperslab(in_file, H5S_SELECT_SET, &first, NULL, &count, NULL) >= 0 &&
           H5Dread(dataset->id, H5T_STD_U32LE, in_memory, in_file, H5P_DEFAULT, lengths) >= 0;
}

bool gb_hdf5_find_longest(gb_hdf5_dataset *dataset, uint32_t *ret_length)
{
    static bool is_registered;
    if (!is_registered)
        is_registered =
            H5Tregister(H5T_PERS_SOFT, "lengths", dataset->type.stored, H5T_STD_U32LE, keep_lengths) >= 0;
    uint64_t rows = dataset->shape[0];
    uint64_t step = GB_MIN(rows, GB_MAX(dataset->chunk[0], FEWEST_ROWS_PER_CALL));
    uint32_t *lengths = gb_alloc(step + 1, sizeof *lengths);
    bool is_read = true;
    *ret_length = 0;
    for (uint64_t at = 0; at < rows && is_read; at += step) {
        uint64_t count = GB_MIN(step, rows - at);
        is_read = read_lengths(dataset, at, count, lengths);
        for (uint64_t i = 0; i < count; i++)
            *ret_length = GB_MAX(*ret_length, lengths[i]);
    }
    free(lengths);
    return is_read || gb_hdf5_fail_error(dataset->file, dataset->node);
}
