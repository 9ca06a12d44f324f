/* Decodes a dataset's chunks without the library's filter pipeline.
 *
 * That is faster, since the library's deflate cannot be replaced, and stricter: a chunk cannot expand past
 * its size, nor fall short of it.
 */
#pragma once

#include "parsers/array/hdf5/dataset.h"
#include "parsers/array/slab.h"

/* The chunk that was decoded last. All zero is none. */
typedef struct {
    gb_buffer values;
    gb_buffer spare;
    hsize_t origin[H5S_MAX_RANK];
} gb_hdf5_chunk;

void gb_hdf5_chunk_clear(gb_hdf5_chunk *chunk);
uint64_t gb_hdf5_chunk_bytes(const gb_hdf5_dataset *dataset);
bool gb_hdf5_chunks_are_ours(const gb_hdf5_dataset *dataset);
/* Loads a part of the slab that lies in one chunk, unless the chunk is not stored. */
GB_MUST_USE bool gb_hdf5_chunk_load(gb_hdf5_chunk *chunk, const gb_hdf5_dataset *dataset, gb_slab *slab,
                                    const gb_box *part, bool *ret_is_stored);
