#include "parsers/array/hdf5/values.h"

#include "parsers/array/hdf5/chunks.h"
#include "parsers/array/hdf5/zstd_watch.h"
#include "parsers/core/memory.h"

/* The library takes several kilobytes for each chunk that one call touches. */
#define CHUNKS_PER_CALL 128
#define BYTES_PER_CALL (256 * GB_KIB)
/* Its default is a megabyte, which it clears for every call. */
#define CONVERSION_BYTES (64 * GB_KIB)
/* A slab of values that lie outside their elements starts with one, and grows while they prove small. */
#define MAX_VARIABLE_ELEMENTS 1024
#define VARIABLE_SLAB_BYTES GB_MIB
#define VARIABLE_CACHE_SLOTS 521

typedef struct gb_hdf5_reader {
    gb_slab slab;
    gb_hdf5_chunk chunk;
    uint64_t tile[H5S_MAX_RANK];
    bool decodes_chunks;
    bool is_variable;
    gb_hid transfer;
    gb_hid space;
    gb_region outside; /* the slab's strings and sequences */
    size_t outside_bytes;
    size_t budget;
} gb_hdf5_reader;

static void *allocate_outside(size_t size, void *context)
{
    gb_hdf5_reader *reader = context;
    reader->outside_bytes += size;
    return gb_region_alloc(&reader->outside, GB_MAX(size, 1), 1);
}

static void leave_outside(void *memory, void *context)
{
    (void)memory;
    (void)context;
}

static hid_t select_in_slab(const gb_slab *slab, const gb_box *part, hid_t file_space)
{
    unsigned rank = slab->array->rank;
    hsize_t start[H5S_MAX_RANK];
    hsize_t within[H5S_MAX_RANK];
    hsize_t count[H5S_MAX_RANK];
    hsize_t whole[H5S_MAX_RANK];
    if (rank == 0)
        return H5Screate(H5S_SCALAR);
    for (unsigned axis = 0; axis < rank; axis++) {
        start[axis] = part->start[axis];
        within[axis] = part->start[axis] - slab->box.start[axis];
        count[axis] = part->count[axis];
        whole[axis] = slab->box.count[axis];
    }
    hid_t space = H5Screate_simple((int)rank, whole, NULL);
    if (H5Sselect_hyperslab(space, H5S_SELECT_SET, within, NULL, count, NULL) < 0 ||
        H5Sselect_hyperslab(file_space, H5S_SELECT_SET, start, NULL, count, NULL) < 0)
        gb_hid_clear(&space);
    return space;
}

/* The library leaves what was never written untouched, if the dataset has no fill value. */
static void zero_part(gb_slab *slab, const gb_box *part)
{
    size_t size = slab->array->element.size;
    size_t count = 1;
    for (unsigned axis = 0; axis < slab->array->rank; axis++)
        count *= part->count[axis];
    if (count == slab->count) {
        memset(slab->values, 0, count * size);
        return;
    }
    size_t strides[H5S_MAX_RANK] = {0};
    strides[slab->array->rank - 1] = size;
    uint8_t *zeros = gb_alloc(part->count[slab->array->rank - 1], size);
    gb_slab_put(slab, part, zeros, strides);
    free(zeros);
}

static bool load_part(gb_slab *slab, const gb_box *part)
{
    gb_hdf5_dataset *dataset = slab->array->state;
    gb_hdf5_reader *reader = dataset->reader;
    bool is_loaded = false;
    if (reader->decodes_chunks && !gb_hdf5_chunk_load(&reader->chunk, dataset, slab, part, &is_loaded))
        return false;
    if (is_loaded)
        return true;
    zero_part(slab, part);
    GB_AUTO(gb_hid) in_slab = select_in_slab(slab, part, reader->space);
    hid_t type = gb_hdf5_type_in_memory(&dataset->type);
    return (in_slab >= 0 &&
            H5Dread(dataset->id, type, in_slab, reader->space, reader->transfer, slab->values) >= 0) ||
           gb_hdf5_fail_error(dataset->file, dataset->node);
}

/* Features can make a path of any text. */
static bool is_only_data(const gb_element *element)
{
    return !gb_element_is_variable(element) && !gb_element_holds(element, GB_ELEMENT_CHARS) &&
           !gb_element_holds(element, GB_ELEMENT_UCS4);
}

static bool load(gb_slab *slab, const gb_box *part)
{
    gb_hdf5_pause_watch(is_only_data(&slab->array->element));
    bool is_loaded = load_part(slab, part);
    gb_hdf5_pause_watch(false);
    return is_loaded;
}

/* Joins small chunks into one tile, the last axis first. */
static void widen_tile(const gb_hdf5_dataset *dataset, uint64_t *tile)
{
    uint64_t room = GB_MIN(CHUNKS_PER_CALL, BYTES_PER_CALL / gb_hdf5_chunk_bytes(dataset));
    for (unsigned axis = dataset->array.rank; axis-- > 0 && room > 1;) {
        uint64_t factor = GB_MIN(room, (dataset->shape[axis] - 1) / tile[axis] + 1);
        tile[axis] *= factor;
        room /= factor;
    }
}

/* Small slabs come back to one chunk many times. The size of its cache can only be set on opening, by name.
 */
static bool reopen_with_cache(gb_hdf5_dataset *dataset)
{
    gb_hid_clear(&dataset->id);
    GB_AUTO(gb_hid) access = H5Pcreate(H5P_DATASET_ACCESS);
    /* A stored string or sequence takes twice the room of a pointer. */
    uint64_t chunk_bytes = gb_times(gb_hdf5_chunk_bytes(dataset), 2);
    H5Pset_chunk_cache(access, VARIABLE_CACHE_SLOTS, GB_MAX(chunk_bytes, dataset->reader->budget / 4), 0.0);
    GB_AUTO(gb_hid) group = gb_hdf5_open_address(dataset->file->id, dataset->node->parent->address);
    dataset->id = H5Dopen2(group, dataset->node->name, access);
    return dataset->id >= 0 || gb_hdf5_fail_error(dataset->file, dataset->node);
}

static bool start_reader(gb_hdf5_dataset *dataset)
{
    gb_hdf5_reader *reader = gb_alloc(1, sizeof *reader);
    dataset->reader = reader;
    reader->slab = (gb_slab){.array = &dataset->array, .load = load};
    reader->is_variable = gb_element_is_variable(&dataset->array.element);
    reader->budget = dataset->array.max_slab_bytes;
    if (dataset->layout == H5D_CHUNKED) {
        reader->decodes_chunks = gb_hdf5_chunks_are_ours(dataset);
        reader->slab.tile = memcpy(reader->tile, dataset->chunk, sizeof reader->tile);
        if (!reader->decodes_chunks)
            widen_tile(dataset, reader->tile);
        bool has_name = dataset->node->parent != NULL;
        if (reader->is_variable && dataset->filter_count > 0 && has_name && !reopen_with_cache(dataset))
            return false;
    }
    size_t element_bytes = 2 * GB_MAX(dataset->array.element.size, H5Tget_size(dataset->type.stored));
    reader->transfer = H5Pcreate(H5P_DATASET_XFER);
    H5Pset_buffer(reader->transfer, GB_MAX(CONVERSION_BYTES, element_bytes), NULL, NULL);
    H5Pset_vlen_mem_manager(reader->transfer, allocate_outside, reader, leave_outside, NULL);
    reader->space = H5Dget_space(dataset->id);
    return reader->space >= 0 || gb_hdf5_fail_error(dataset->file, dataset->node);
}

static void release_outside(gb_hdf5_dataset *dataset)
{
    gb_hdf5_reader *reader = dataset->reader;
    if (dataset->type.can_name_files && reader->slab.count > 0 && !dataset->file->parse->failed)
        gb_hdf5_reclaim(gb_hdf5_type_in_memory(&dataset->type), reader->transfer, reader->slab.values,
                        reader->slab.count);
    gb_region_clear(&reader->outside);
    reader->outside_bytes = 0;
}

/* Judges by the slab that is about to be dropped. */
static size_t next_variable_slab_bytes(const gb_hdf5_reader *reader)
{
    size_t size = reader->slab.array->element.size;
    size_t seen = GB_MAX(reader->slab.count, 1);
    size_t fitting = GB_MIN(VARIABLE_SLAB_BYTES, reader->budget) / (size + reader->outside_bytes / seen);
    size_t grown = reader->slab.count == 0 ? 1 : 2 * GB_MAX(seen, reader->slab.array->max_slab_bytes / size);
    return size * GB_MIN(GB_MIN(fitting, grown), MAX_VARIABLE_ELEMENTS);
}

bool gb_hdf5_fetch(gb_array *array, uint64_t first, gb_run *ret_run)
{
    gb_hdf5_dataset *dataset = array->state;
    if (!dataset->reader && !start_reader(dataset))
        return false;
    gb_hdf5_reader *reader = dataset->reader;
    if (reader->is_variable && !gb_slab_holds(&reader->slab, first)) {
        array->max_slab_bytes = next_variable_slab_bytes(reader);
        release_outside(dataset);
    }
    dataset->file->reading = dataset->node;
    return gb_slab_fetch(&reader->slab, first, ret_run);
}

void gb_hdf5_reader_free(gb_hdf5_dataset *dataset)
{
    gb_hdf5_reader *reader = dataset->reader;
    if (!reader)
        return;
    release_outside(dataset);
    gb_slab_clear(&reader->slab);
    gb_hdf5_chunk_clear(&reader->chunk);
    gb_hid_clear(&reader->transfer);
    gb_hid_clear(&reader->space);
    free(reader);
    dataset->reader = NULL;
}
