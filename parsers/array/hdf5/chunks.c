#include "parsers/array/hdf5/chunks.h"

#include "parsers/core/memory.h"

void gb_hdf5_chunk_clear(gb_hdf5_chunk *chunk)
{
    gb_buffer_clear(&chunk->values);
    gb_buffer_clear(&chunk->spare);
}

uint64_t gb_hdf5_chunk_bytes(const gb_hdf5_dataset *dataset)
{
    uint64_t size = dataset->array.element.size;
    for (unsigned axis = 0; axis < dataset->array.rank; axis++)
        size = gb_times(size, dataset->chunk[axis]);
    return size;
}

bool gb_hdf5_chunks_are_ours(const gb_hdf5_dataset *dataset)
{
    if (dataset->filter_count == 0 || dataset->type.converted > 0 ||
        gb_element_is_variable(&dataset->array.element))
        return false;
    for (size_t i = 0; i < dataset->filter_count; i++) {
        if (!gb_hdf5_filter_is_ours(dataset->filters[i].id))
            return false;
    }
    /* The one option leaves the chunks at the edges unfiltered, and their masks do not say so. */
    unsigned options = 0;
    return H5Pget_chunk_opts(dataset->creation, &options) >= 0 && options == 0 &&
           gb_hdf5_chunk_bytes(dataset) <= GB_GIB;
}

/* Empties the buffer. A chunk may be much of the memory budget, so no more is taken than is asked. */
static uint8_t *make_room(gb_buffer *buffer, size_t size)
{
    if (size > buffer->capacity) {
        gb_buffer_clear(buffer);
        *buffer = (gb_buffer){.data = gb_resize(NULL, size, 1), .capacity = size};
    }
    buffer->size = 0;
    return buffer->data;
}

static bool fail_chunk(const gb_hdf5_dataset *dataset, const hsize_t *origin, const char *problem)
{
    return gb_fail(dataset->file->parse, GB_MALFORMED_HDF5,
                   GB_AT(.object = dataset->array.path, .row = origin[0] + 1), "a chunk %s", problem);
}

static bool decode(gb_hdf5_chunk *chunk, const gb_hdf5_dataset *dataset, size_t stored_size)
{
    uint32_t skipped_filters = 0;
    if (stored_size > dataset->file->bytes.size)
        return fail_chunk(dataset, chunk->origin, "is larger than the file");
    if (!gb_hdf5_read_chunk(dataset->id, chunk->origin, make_room(&chunk->values, stored_size), stored_size,
                            &skipped_filters))
        return gb_hdf5_fail_error(dataset->file, dataset->node);
    chunk->values.size = stored_size;
    size_t size = gb_hdf5_chunk_bytes(dataset);
    for (size_t i = dataset->filter_count; i-- > 0;) {
        if (skipped_filters & (1U << i))
            continue;
        /* An earlier filter may have made the chunk larger. */
        size_t capacity =
            i > 0 && dataset->filters[i - 1].id != H5Z_FILTER_SHUFFLE ? size + size / 2 + GB_KIB : size;
        make_room(&chunk->spare, capacity);
        gb_buffer undone = chunk->spare;
        undone.size =
            gb_hdf5_filter_undo(dataset->filters[i], gb_buffer_bytes(&chunk->values), undone.data, capacity);
        chunk->spare = chunk->values;
        chunk->values = undone;
    }
    return chunk->values.size == size ||
           fail_chunk(dataset, chunk->origin, "does not decompress to its size");
}

bool gb_hdf5_chunk_load(gb_hdf5_chunk *chunk, const gb_hdf5_dataset *dataset, gb_slab *slab,
                        const gb_box *part, bool *ret_is_stored)
{
    size_t strides[H5S_MAX_RANK];
    size_t stride = dataset->array.element.size;
    size_t offset = 0;
    for (unsigned axis = dataset->array.rank; axis-- > 0;) {
        uint64_t within = part->start[axis] % dataset->chunk[axis];
        if (chunk->origin[axis] != part->start[axis] - within)
            chunk->values.size = 0;
        chunk->origin[axis] = part->start[axis] - within;
        strides[axis] = stride;
        offset += within * stride;
        stride *= dataset->chunk[axis];
    }
    /* Some versions fail for a chunk that is not stored. If the cause is another, H5Dread meets it again. */
    hsize_t stored_size = 0;
    if (chunk->values.size == 0 && H5Dget_chunk_storage_size(dataset->id, chunk->origin, &stored_size) >= 0 &&
        stored_size > 0 && !decode(chunk, dataset, stored_size))
        return false;
    *ret_is_stored = chunk->values.size > 0;
    if (*ret_is_stored)
        gb_slab_put(slab, part, chunk->values.data + offset, strides);
    return true;
}
