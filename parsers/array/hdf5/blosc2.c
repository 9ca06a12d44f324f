/* A chunk names its own codec. For one that Blosc2 lacks, it starts a shell and a Python that imports the
 * plugin, from the working folder first. So only the frame that writers make is taken: a header, one piece of
 * data, and an index that leads to that piece. */
#include "parsers/array/hdf5/blosc2.h"

#include "parsers/array/hdf5/driver.h"
#include "parsers/core/ranges.h"
#include "parsers/text/text.h"
#include "worker/base/cursor.h"

#define FILTER_BLOSC2 32026
#define FILTER_BLOSC2_AS_STORED "\x1A\x7D"
#define FRAME_MAGIC   \
    GB_LITERAL("\xA8" \
               "b2frame\0")
/* The library has the code for these itself. */
#define LAST_OWN_CODEC 35
#define LAST_OWN_FILTER 36
#define FILTER_SLOTS 6
/* A chunk that was never written takes no room in the file, but takes time to look for. */
#define COST_OF_LOOKUP 16
#define FREE_WORK (64 * GB_MIB)

/* Places in the header of a frame. */
enum {
    FRAME_MAGIC_AT = 1,
    FRAME_HEADER_SIZE = 11,
    FRAME_TYPE = 26,
    FRAME_DATA_SIZE = 39,
    FRAME_PIPELINE = 71,
    FRAME_FIXED_BYTES = 87
};
/* Places in the header of a piece. */
enum {
    PIECE_FLAGS = 2,
    PIECE_ITEM_SIZE = 3,
    PIECE_PLAIN_SIZE = 4,
    PIECE_PIPELINE = 16,
    PIECE_SPECIAL = 31,
    PIECE_HEADER_BYTES
};
/* The header of a fractal heap: a place in it, and what comes before its filters. */
enum {
    HEAP_FILTERS_SIZE = 7,
    HEAP_FIXED_BYTES = 26,
    HEAP_LENGTHS = 13,
    HEAP_ADDRESSES = 3
};
/* Places among the filter's parameters. */
enum {
    PARAMETER_FILTER = 5,
    PARAMETER_CODEC,
    PARAMETER_COUNT
};
enum {
    IS_COPIED = 2,
    HAS_LONG_HEADER = 5
};

static gb_cursor cursor_at(gb_bytes bytes, uint64_t offset)
{
    return gb_cursor_over(gb_bytes_slice(bytes, offset, SIZE_MAX));
}

/* The filters come first, and then the codec. */
static bool is_own_pipeline(const uint8_t *pipeline)
{
    for (size_t i = 0; i < FILTER_SLOTS; i++) {
        if (pipeline[i] > LAST_OWN_FILTER)
            return false;
    }
    return pipeline[FILTER_SLOTS] <= LAST_OWN_CODEC;
}

static bool is_plain_piece(gb_bytes piece)
{
    return piece.size >= PIECE_HEADER_BYTES &&
           (piece.data[PIECE_FLAGS] & HAS_LONG_HEADER) == HAS_LONG_HEADER &&
           is_own_pipeline(piece.data + PIECE_PIPELINE);
}

/* An index of one entry is too short to be compressed. */
static bool read_only_entry(gb_bytes index, uint64_t *ret_entry)
{
    gb_cursor at_size = cursor_at(index, PIECE_PLAIN_SIZE);
    gb_cursor at_entry = cursor_at(index, PIECE_HEADER_BYTES);
    uint32_t size;
    if (!is_plain_piece(index) || !(index.data[PIECE_FLAGS] & IS_COPIED) || index.data[PIECE_SPECIAL] != 0)
        return false;
    return index.data[PIECE_ITEM_SIZE] == sizeof *ret_entry && gb_cursor_le32(&at_size, &size) &&
           size == sizeof *ret_entry && gb_cursor_le64(&at_entry, ret_entry);
}

static bool is_plain_frame(gb_bytes frame)
{
    gb_cursor at_header_size = cursor_at(frame, FRAME_HEADER_SIZE);
    gb_cursor at_data_size = cursor_at(frame, FRAME_DATA_SIZE);
    uint32_t header_size;
    uint64_t data_size;
    uint64_t entry;
    if (frame.size < FRAME_FIXED_BYTES || frame.size > INT32_MAX ||
        !gb_bytes_starts(gb_bytes_slice(frame, FRAME_MAGIC_AT, SIZE_MAX), FRAME_MAGIC))
        return false;
    /* A frame of another type keeps its pieces in other files. */
    if (frame.data[FRAME_TYPE] != 0 || !is_own_pipeline(frame.data + FRAME_PIPELINE))
        return false;
    if (!gb_cursor_be32(&at_header_size, &header_size) || !gb_cursor_be64(&at_data_size, &data_size))
        return false;
    gb_bytes pieces = gb_bytes_slice(frame, header_size, SIZE_MAX);
    if (!read_only_entry(gb_bytes_slice(pieces, data_size, SIZE_MAX), &entry))
        return false;
    /* A negative entry stands for a run of one value, which has no piece. */
    return entry > INT64_MAX || (entry == 0 && is_plain_piece(pieces));
}

/* Chunks may share their bytes, so all datasets have one allowance. */
static bool spend(gb_hdf5_file *file, uint64_t work)
{
    file->blosc2_work = gb_plus(file->blosc2_work, work);
    return file->blosc2_work <= 2 * file->bytes.size + FREE_WORK;
}

/* PyTables may open the frame itself, and not ask whether the filter was skipped. */
static bool is_plain_chunk(const gb_hdf5_dataset *dataset, const hsize_t *origin, hsize_t size)
{
    GB_AUTO(gb_buffer) chunk = {0};
    uint32_t skipped_filters;
    if (size > dataset->file->parse->limits->max_memory_bytes / 4 || !spend(dataset->file, size))
        return false;
    gb_buffer_add_zeros(&chunk, size);
    return gb_hdf5_read_chunk(dataset->id, origin, chunk.data, size, &skipped_filters) &&
           is_plain_frame(gb_buffer_bytes(&chunk));
}

static bool step_to_next_chunk(const gb_hdf5_dataset *dataset, hsize_t *origin)
{
    for (unsigned axis = dataset->array.rank; axis-- > 0;) {
        origin[axis] = gb_plus(origin[axis], dataset->chunk[axis]);
        if (origin[axis] < dataset->shape[axis])
            return true;
        origin[axis] = 0;
    }
    return false;
}

/* An index may number chunks by the largest shape. If two had one number, a lookup would count it twice. */
static bool has_distinct_places(const gb_hdf5_dataset *dataset, hid_t space)
{
    hsize_t largest[H5S_MAX_RANK];
    uint64_t places = 1;
    if (H5Sget_simple_extent_dims(space, NULL, largest) != (int)dataset->array.rank)
        return false;
    for (unsigned axis = 0; axis < dataset->array.rank; axis++) {
        uint64_t length = largest[axis] == H5S_UNLIMITED ? dataset->shape[axis] : largest[axis];
        if (length < dataset->shape[axis] || dataset->chunk[axis] == 0)
            return false;
        places = gb_times(places, gb_plus(length / dataset->chunk[axis], 1));
    }
    return places < UINT64_MAX;
}

/* PyTables goes through the whole index, which may have chunks that a lookup does not find. */
static bool are_plain_chunks(const gb_hdf5_dataset *dataset)
{
    GB_AUTO(gb_hid) space = H5Dget_space(dataset->id);
    hsize_t origin[H5S_MAX_RANK] = {0};
    hsize_t listed = 0;
    hsize_t found = 0;
    if (!has_distinct_places(dataset, space) || !spend(dataset->file, 0) ||
        H5Dget_num_chunks(dataset->id, space, &listed) < 0 ||
        !spend(dataset->file, gb_times(listed, COST_OF_LOOKUP)))
        return false;
    for (bool more = listed > 0; more; more = found < listed && step_to_next_chunk(dataset, origin)) {
        hsize_t size = 0;
        if (!spend(dataset->file, COST_OF_LOOKUP))
            return false;
        /* Some versions fail for a chunk that is not stored. */
        if (H5Dget_chunk_storage_size(dataset->id, origin, &size) < 0 || size == 0)
            continue;
        if (!is_plain_chunk(dataset, origin, size))
            return false;
        found++;
    }
    return found == listed;
}

/* PyTables also goes by the start of the name that the file gives a filter. */
static bool is_blosc2(const gb_hdf5_dataset *dataset, size_t position)
{
    char name[sizeof "blosc2"] = "";
    H5Pget_filter2(dataset->creation, (unsigned)position, NULL, &(size_t){0}, NULL, sizeof name, name, NULL);
    return dataset->filters[position].id == FILTER_BLOSC2 || strcmp(name, "blosc2") == 0;
}

/* pandas opens a store for writing unless told otherwise. As it closes, PyTables adds the rows that an index
 * lacks, and packs them as these parameters say. */
static bool writes_without_plugin(hid_t creation, size_t position)
{
    unsigned parameters[PARAMETER_COUNT] = {0};
    size_t count = GB_COUNT(parameters);
    return H5Pget_filter2(creation, (unsigned)position, NULL, &count, parameters, 0, NULL, NULL) >= 0 &&
           parameters[PARAMETER_FILTER] <= LAST_OWN_FILTER && parameters[PARAMETER_CODEC] <= LAST_OWN_CODEC;
}

/* A checksum leaves the frame as it is. Any other later filter hides it. */
static bool stores_bare_frames(const gb_hdf5_dataset *dataset, size_t position)
{
    for (size_t i = position + 1; i < dataset->filter_count; i++) {
        if (dataset->filters[i].id != H5Z_FILTER_FLETCHER32)
            return false;
    }
    return true;
}

/* Versions of libhdf5 differ on whether a chunk's address counts it, and PyTables opens the file there. */
static bool has_user_block(const gb_hdf5_file *file)
{
    GB_AUTO(gb_hid) creation = H5Fget_create_plist(file->id);
    hsize_t size = 0;
    return H5Pget_userblock(creation, &size) < 0 || size > 0;
}

static void doubt(gb_parse *parse, gb_bytes path, const char *part)
{
    gb_add_finding(parse, GB_NOTE_SECOND_READING, GB_AT(.object = path),
                   "for one of its %s, Blosc2 could run Python to find a plugin", part);
    parse->session->incomplete = true;
}

void gb_hdf5_check_blosc2(const gb_hdf5_dataset *dataset)
{
    size_t position = 0;
    while (position < dataset->filter_count && !is_blosc2(dataset, position))
        position++;
    if (position == dataset->filter_count)
        return;
    if (writes_without_plugin(dataset->creation, position) && stores_bare_frames(dataset, position) &&
        !has_user_block(dataset->file) && are_plain_chunks(dataset))
        return;
    doubt(dataset->file->parse, dataset->array.path, "chunks");
}

/* Its blocks may have skipped the filter so far. PyTables adds a link when it renews a stale index. */
void gb_hdf5_check_blosc2_links(gb_hdf5_file *file, const gb_hdf5_node *node, hid_t group)
{
    GB_AUTO(gb_hid) creation = H5Gget_create_plist(group);
    int count = creation < 0 ? -1 : H5Pget_nfilters(creation);
    bool may_use_it = count < 0;
    for (int i = 0; i < count; i++)
        may_use_it |=
            H5Pget_filter2(creation, (unsigned)i, NULL, &(size_t){0}, NULL, 0, NULL, NULL) == FILTER_BLOSC2;
    if (may_use_it)
        doubt(file->parse, gb_hdf5_path(file, node), "links");
}

/* The library opens the heaps of shared messages only to read one, or to measure them. */
static bool open_shared_heaps(hid_t file, hid_t creation)
{
    unsigned count;
    return H5Pget_shared_mesg_nindexes(creation, &count) >= 0 &&
           (count == 0 || H5Fget_info2(file, &(H5F_info2_t){0}) >= 0);
}

static bool heap_may_use_it(gb_hdf5_file *file, size_t offset, size_t filters_at)
{
    gb_bytes header = gb_bytes_slice(file->bytes, offset, SIZE_MAX);
    gb_cursor at_size = cursor_at(header, HEAP_FILTERS_SIZE);
    uint16_t size;
    gb_fetch(file->parse, gb_bytes_slice(header, 0, HEAP_FILTERS_SIZE + sizeof size));
    if (!gb_bytes_starts(header, GB_LITERAL("FRHP\0")) || !gb_cursor_le16(&at_size, &size) || size == 0)
        return false;
    /* The filters may run on into the checksum. */
    gb_bytes filters = gb_bytes_slice(header, filters_at, size + sizeof(uint32_t));
    if (!spend(file, filters.size))
        return true;
    gb_fetch(file->parse, filters);
    return gb_text_has(filters, FILTER_BLOSC2_AS_STORED);
}

static bool any_heap_may_use_it(gb_hdf5_file *file)
{
    GB_AUTO(gb_hid) creation = H5Fget_create_plist(file->id);
    const gb_buffer *heaps = gb_hdf5_driver_fractal_heaps(file->id);
    size_t address_size;
    size_t length_size;
    if (!heaps || H5Pget_sizes(creation, &address_size, &length_size) < 0 ||
        !open_shared_heaps(file->id, creation))
        return true;
    size_t filters_at = HEAP_FIXED_BYTES + HEAP_LENGTHS * length_size + HEAP_ADDRESSES * address_size;
    const size_t *offsets = (const size_t *)heaps->data;
    for (size_t i = 0; i < heaps->size / sizeof *offsets; i++) {
        if (heap_may_use_it(file, offsets[i], filters_at))
            return true;
    }
    return false;
}

/* A heap packs its blocks with filters of its own, whatever its owner says. No call of the library shows
 * them. */
void gb_hdf5_check_blosc2_heaps(gb_hdf5_file *file)
{
    if (any_heap_may_use_it(file))
        doubt(file->parse, GB_LITERAL("/"), "heaps");
}
