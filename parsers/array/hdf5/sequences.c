#include "parsers/array/hdf5/sequences.h"

#include "parsers/core/memory.h"
#include "parsers/core/ranges.h"
#include "worker/base/cursor.h"

#define FEWEST_ROWS_PER_CALL 128
/* The library gives a longer object a global heap of its own. */
#define LARGEST_SHARED_HEAP (64 * GB_KIB)
#define HEAP_HEADERS_BYTES 32
#define HEAP_ALIGNMENT 8

/* As a file with addresses of 8 bytes has it. Any other has the length first too. */
typedef struct __attribute__((packed)) {
    uint32_t length;
    uint64_t heap;
    uint32_t index;
} stored_form;

void gb_hdf5_sequences_clear(gb_hdf5_sequences *found)
{
    gb_buffer_clear(&found->in_place);
}

/* The library has no call for this, but gives a conversion the stored form. */
static herr_t keep_stored(hid_t from, hid_t to, H5T_cdata_t *step, size_t count, size_t stride,
                          size_t background_stride, void *values, void *background, hid_t transfer)
{
    (void)count;
    (void)stride;
    (void)background_stride;
    (void)values;
    (void)background;
    (void)transfer;
    return step->command != H5T_CONV_INIT || H5Tget_size(from) == H5Tget_size(to) ? 0 : -1;
}

static bool read_stored(const gb_hdf5_dataset *dataset, hid_t type, hsize_t first, hsize_t count, void *forms)
{
    GB_AUTO(gb_hid) in_file = H5Dget_space(dataset->id);
    GB_AUTO(gb_hid) in_memory = H5Screate_simple(1, &count, NULL);
    memset(forms, 0, count * H5Tget_size(type));
    return H5Sselect_hyperslab(in_file, H5S_SELECT_SET, &first, NULL, &count, NULL) >= 0 &&
           H5Dread(dataset->id, type, in_memory, in_file, H5P_DEFAULT, forms) >= 0;
}

/* The bytes that addresses count in. None if the file's heaps are of an unusual form, or if a stored image of
 * the library's cache could stand in for one. */
static gb_bytes addressed_bytes(const gb_hdf5_file *file, size_t *ret_address_size)
{
    GB_AUTO(gb_hid) creation = H5Fget_create_plist(file->id);
    size_t length_size = 0;
    hsize_t base = 0;
    haddr_t image = 0;
    hsize_t image_size = 0;
    bool is_usual = H5Pget_sizes(creation, ret_address_size, &length_size) >= 0 &&
                    *ret_address_size == sizeof(uint64_t) && length_size == sizeof(uint64_t) &&
                    H5Pget_userblock(creation, &base) >= 0 &&
                    H5Fget_mdc_image_info(file->id, &image, &image_size) >= 0 && image == HADDR_UNDEF;
    return is_usual ? gb_bytes_slice(file->bytes, base, SIZE_MAX) : (gb_bytes){0};
}

/* Only a heap that this one object fills, since a later object of the same index would replace it. */
static bool find_in_heap(const gb_parse *parse, gb_bytes addressed, stored_form form, gb_bytes *ret_bytes)
{
    gb_cursor cursor = gb_cursor_over(gb_bytes_slice(addressed, form.heap, SIZE_MAX));
    uint64_t padded = ((uint64_t)form.length + HEAP_ALIGNMENT - 1) / HEAP_ALIGNMENT * HEAP_ALIGNMENT;
    uint64_t heap_size;
    struct {
        uint16_t index; /* 0 for free space */
        uint64_t size;
    } object;
    gb_fetch_ahead(parse, gb_bytes_slice(addressed, form.heap, HEAP_HEADERS_BYTES));
    return gb_cursor_accept(&cursor, GB_LITERAL("GCOL\1\0\0\0")) && gb_cursor_le64(&cursor, &heap_size) &&
           heap_size == HEAP_HEADERS_BYTES + padded && gb_cursor_copy(&cursor, &object, sizeof object) &&
           object.index > 0 && object.index == form.index && object.size == form.length &&
           gb_cursor_take(&cursor, form.length, ret_bytes);
}

static void take(const gb_parse *parse, gb_bytes addressed, uint64_t row, stored_form form,
                 gb_hdf5_sequences *found)
{
    gb_hdf5_sequence sequence = {row};
    /* So many must share their bytes. */
    bool are_too_many = found->in_place.size / sizeof sequence >= addressed.size / LARGEST_SHARED_HEAP;
    found->longest = GB_MAX(found->longest, (uint32_t)form.length);
    if (form.length > LARGEST_SHARED_HEAP && form.heap > 0 && !are_too_many &&
        find_in_heap(parse, addressed, form, &sequence.bytes))
        gb_buffer_add(&found->in_place, &sequence, sizeof sequence);
    else
        found->longest_other = GB_MAX(found->longest_other, (uint32_t)form.length);
}

bool gb_hdf5_find_sequences(gb_hdf5_dataset *dataset, gb_hdf5_sequences *found)
{
    static bool is_registered;
    size_t address_size = sizeof(uint64_t);
    gb_bytes addressed = addressed_bytes(dataset->file, &address_size);
    /* Its sources may have other types, which the library converts. */
    if (dataset->layout == H5D_VIRTUAL)
        addressed = (gb_bytes){0};
    size_t size = address_size + 2 * sizeof(uint32_t);
    GB_AUTO(gb_hid) type = H5Tcreate(H5T_OPAQUE, size);
    if (!is_registered)
        is_registered = H5Tregister(H5T_PERS_SOFT, "stored", dataset->type.stored, type, keep_stored) >= 0;
    uint64_t rows = dataset->shape[0];
    uint64_t step = GB_MIN(rows, GB_MAX(dataset->chunk[0], FEWEST_ROWS_PER_CALL));
    uint8_t *forms = gb_alloc(step + 1, size);
    bool is_read = true;
    for (uint64_t at = 0; at < rows && is_read; at += step) {
        uint64_t count = GB_MIN(step, rows - at);
        is_read = read_stored(dataset, type, at, count, forms);
        for (uint64_t i = 0; i < count && is_read; i++) {
            stored_form form = {0};
            memcpy(&form, forms + i * size, GB_MIN(size, sizeof form));
            take(dataset->file->parse, addressed, at + i, form, found);
        }
    }
    free(forms);
    return is_read || gb_hdf5_fail_error(dataset->file, dataset->node);
}
