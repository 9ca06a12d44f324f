#include "parsers/array/hdf5/filters.h"

#include <blosc.h>
#include <bzlib.h>
#include <errno.h>
#include <isa-l/igzip_lib.h>
#include <lz4.h>
#include <lzf.h>
#include <zstd.h>
#include <zstd_errors.h>

#include "parsers/array/hdf5/bitshuffle.h"
#include "parsers/array/hdf5/zstd_watch.h"
#include "worker/base/cursor.h"

enum {
    FILTER_BZIP2 = 307,
    FILTER_LZF = 32000,
    FILTER_BLOSC = 32001,
    FILTER_LZ4 = 32004,
    FILTER_BITSHUFFLE = 32008,
    FILTER_ZSTD = 32015,
};

/* The decoders count in int. */
#define MAX_CHUNK_BYTES ((size_t)INT32_MAX)
#define LZ4_BEST_RATIO 255

typedef size_t decoder(gb_bytes packed, uint8_t *to, size_t capacity);

static size_t undo_deflate(gb_bytes packed, uint8_t *to, size_t capacity)
{
    struct inflate_state state;
    isal_inflate_init(&state);
    state.crc_flag = ISAL_ZLIB;
    state.next_in = (uint8_t *)packed.data;
    state.avail_in = (uint32_t)packed.size;
    state.next_out = to;
    state.avail_out = (uint32_t)capacity;
    return isal_inflate_stateless(&state) == ISAL_DECOMP_OK ? state.total_out : GB_CHUNK_DAMAGED;
}

static size_t undo_lzf(gb_bytes packed, uint8_t *to, size_t capacity)
{
    size_t size = lzf_decompress(packed.data, (unsigned)packed.size, to, (unsigned)capacity);
    return size == 0 && errno == E2BIG ? GB_CHUNK_NO_ROOM : size;
}

static size_t undo_blosc(gb_bytes packed, uint8_t *to, size_t capacity)
{
    size_t declared = 0;
    size_t packed_size = 0;
    size_t block_size = 0;
    if (packed.size < BLOSC_MIN_HEADER_LENGTH)
        return GB_CHUNK_DAMAGED;
    /* A chunk may be longer than its frame, which the library's check would refuse. */
    blosc_cbuffer_sizes(packed.data, &declared, &packed_size, &block_size);
    if (packed_size > packed.size || blosc_cbuffer_validate(packed.data, packed_size, &declared) < 0)
        return GB_CHUNK_DAMAGED;
    if (declared > capacity)
        return GB_CHUNK_NO_ROOM;
    int size = blosc_decompress_ctx(packed.data, to, capacity, 1);
    if (size <= 0)
        return GB_CHUNK_DAMAGED;
    gb_hdf5_watch_blosc(packed);
    return (size_t)size;
}

/* The whole size, the size of a block, then each block after its packed size. All are big-endian. */
static size_t undo_lz4(gb_bytes packed, uint8_t *to, size_t capacity)
{
    gb_cursor cursor = gb_cursor_over(packed);
    uint64_t size;
    uint32_t block_size;
    if (!gb_cursor_be64(&cursor, &size) || !gb_cursor_be32(&cursor, &block_size) || block_size == 0 ||
        size / LZ4_BEST_RATIO > packed.size)
        return GB_CHUNK_DAMAGED;
    if (size > capacity)
        return GB_CHUNK_NO_ROOM;
    for (uint64_t done = 0; done < size; done += block_size) {
        int wanted = (int)GB_MIN(block_size, size - done);
        uint32_t packed_size;
        gb_bytes block;
        if (!gb_cursor_be32(&cursor, &packed_size) || !gb_cursor_take(&cursor, packed_size, &block))
            return GB_CHUNK_DAMAGED;
        if (block.size == (size_t)wanted)
            memcpy(to + done, block.data, block.size);
        else if (LZ4_decompress_safe((const char *)block.data, (char *)to + done, (int)block.size, wanted) !=
                 wanted)
            return GB_CHUNK_DAMAGED;
    }
    return size;
}

static size_t undo_zstd(gb_bytes packed, uint8_t *to, size_t capacity)
{
    size_t size = ZSTD_decompress(to, capacity, packed.data, packed.size);
    if (ZSTD_isError(size))
        return ZSTD_getErrorCode(size) == ZSTD_error_dstSize_tooSmall ? GB_CHUNK_NO_ROOM : GB_CHUNK_DAMAGED;
    gb_hdf5_watch_zstd(packed);
    return size;
}

static size_t undo_bzip2(gb_bytes packed, uint8_t *to, size_t capacity)
{
    unsigned size = (unsigned)capacity;
    int status =
        BZ2_bzBuffToBuffDecompress((char *)to, &size, (char *)packed.data, (unsigned)packed.size, 0, 0);
    return status == BZ_OK ? size : status == BZ_OUTBUFF_FULL ? GB_CHUNK_NO_ROOM : GB_CHUNK_DAMAGED;
}

typedef uint8_t lanes __attribute__((vector_size(16)));

/* Sixteen elements whose width is a power of two up to 8: each round zips the two halves of the planes. */
static inline void zip_planes(const uint8_t *from, size_t plane_size, uint8_t *to, size_t width)
{
    lanes planes[8];
    lanes zipped[8];
#pragma GCC unroll 8
    for (size_t i = 0; i < width; i++)
        memcpy(&planes[i], from + i * plane_size, sizeof(lanes));
#pragma GCC unroll 3
    for (size_t round = 1; round < width; round *= 2) {
#pragma GCC unroll 4
        for (size_t i = 0; i < width / 2; i++) {
            lanes a = planes[i];
            lanes b = planes[i + width / 2];
            zipped[2 * i] =
                __builtin_shufflevector(a, b, 0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23);
            zipped[2 * i + 1] =
                __builtin_shufflevector(a, b, 8, 24, 9, 25, 10, 26, 11, 27, 12, 28, 13, 29, 14, 30, 15, 31);
        }
        memcpy(planes, zipped, width * sizeof(lanes));
    }
    memcpy(to, planes, width * sizeof(lanes));
}

/* The first bytes of all elements come first, then the second, and so on. What is left over stays last. */
static size_t undo_shuffle(gb_bytes packed, size_t width, uint8_t *to, size_t capacity)
{
    if (width == 0 || packed.size > capacity)
        return GB_CHUNK_DAMAGED;
    size_t count = packed.size / width;
    size_t done = 0;
    for (; count - done >= sizeof(lanes) && (width == 2 || width == 4 || width == 8); done += sizeof(lanes)) {
        if (width == 2)
            zip_planes(packed.data + done, count, to + done * 2, 2);
        else if (width == 4)
            zip_planes(packed.data + done, count, to + done * 4, 4);
        else
            zip_planes(packed.data + done, count, to + done * 8, 8);
    }
    for (size_t plane = 0; plane < width && done < count; plane++) {
        for (size_t i = done; i < count; i++)
            to[i * width + plane] = packed.data[plane * count + i];
    }
    memcpy(to + count * width, packed.data + count * width, packed.size % width);
    return packed.size;
}

static size_t decode(const gb_hdf5_filter *filter, gb_bytes packed, uint8_t *to, size_t capacity);

/* The library does not say how large a chunk is, so the room grows until it fits. */
static size_t run_for_library(const gb_hdf5_filter *filter, unsigned flags, size_t packed_size,
                              size_t *buffer_size, void **buffer)
{
    if (!(flags & H5Z_FLAG_REVERSE) || packed_size == 0 || packed_size > MAX_CHUNK_BYTES)
        return GB_CHUNK_DAMAGED;
    size_t size = GB_CHUNK_NO_ROOM;
    for (size_t capacity = GB_MAX(packed_size, 4 * GB_KIB);
         size == GB_CHUNK_NO_ROOM && capacity < MAX_CHUNK_BYTES;) {
        capacity = GB_MIN(capacity * 3, MAX_CHUNK_BYTES);
        void *plain = H5allocate_memory(capacity, false);
        size = plain ? decode(filter, gb_bytes_at(*buffer, packed_size), plain, capacity) : GB_CHUNK_DAMAGED;
        if (size != GB_CHUNK_NO_ROOM && size != GB_CHUNK_DAMAGED) {
            H5free_memory(*buffer);
            *buffer = plain;
            *buffer_size = capacity;
            return size;
        }
        H5free_memory(plain);
    }
    return GB_CHUNK_DAMAGED;
}

#define DEFINE_FILTER(name, filter_id)                                                              \
    static size_t filter_##name(unsigned flags, size_t parameter_count, const unsigned *parameters, \
                                size_t packed_size, size_t *buffer_size, void **buffer)             \
    {                                                                                               \
        gb_hdf5_filter filter = {.id = (filter_id)};                                                \
        for (size_t i = 0; i < GB_MIN(parameter_count, GB_COUNT(filter.parameters)); i++)           \
            filter.parameters[i] = parameters[i];                                                   \
        return run_for_library(&filter, flags, packed_size, buffer_size, buffer);                   \
    }

DEFINE_FILTER(bzip2, FILTER_BZIP2)
DEFINE_FILTER(lzf, FILTER_LZF)
DEFINE_FILTER(blosc, FILTER_BLOSC)
DEFINE_FILTER(lz4, FILTER_LZ4)
DEFINE_FILTER(bitshuffle, FILTER_BITSHUFFLE)
DEFINE_FILTER(zstd, FILTER_ZSTD)

typedef struct {
    H5Z_filter_t id;
    const char *name;
    decoder *decode;
    H5Z_func_t for_library; /* NULL if the library has its own */
} built_in_filter;

static const built_in_filter built_in_filters[] = {
    {H5Z_FILTER_DEFLATE, "deflate", undo_deflate},
    {H5Z_FILTER_SHUFFLE, "shuffle"},
    {H5Z_FILTER_FLETCHER32, "fletcher32"},
#ifdef H5_HAVE_FILTER_SZIP
    {H5Z_FILTER_SZIP, "szip"},
#endif
    {H5Z_FILTER_NBIT, "nbit"},
    {H5Z_FILTER_SCALEOFFSET, "scale-offset"},
    {FILTER_BZIP2, "bzip2", undo_bzip2, filter_bzip2},
    {FILTER_BITSHUFFLE, "bitshuffle", NULL, filter_bitshuffle},
    {FILTER_LZF, "lzf", undo_lzf, filter_lzf},
    {FILTER_BLOSC, "blosc", undo_blosc, filter_blosc},
    {FILTER_LZ4, "lz4", undo_lz4, filter_lz4},
    {FILTER_ZSTD, "zstd", undo_zstd, filter_zstd},
};

static const built_in_filter *find_filter(H5Z_filter_t id)
{
    for (size_t i = 0; i < GB_COUNT(built_in_filters); i++) {
        if (built_in_filters[i].id == id)
            return &built_in_filters[i];
    }
    return NULL;
}

static size_t decode(const gb_hdf5_filter *filter, gb_bytes packed, uint8_t *to, size_t capacity)
{
    if (filter->id == H5Z_FILTER_SHUFFLE)
        return undo_shuffle(packed, filter->parameters[0], to, capacity);
    if (filter->id == FILTER_BITSHUFFLE)
        return gb_bitshuffle_undo(filter, packed, to, capacity);
    return find_filter(filter->id)->decode(packed, to, capacity);
}

void gb_hdf5_register_filters(void)
{
    for (size_t i = 0; i < GB_COUNT(built_in_filters); i++) {
        const built_in_filter *filter = &built_in_filters[i];
        H5Z_class2_t entry = {
            .version = H5Z_CLASS_T_VERS,
            .id = filter->id,
            .decoder_present = 1,
            .name = filter->name,
            .filter = filter->for_library,
        };
        if (filter->for_library)
            H5Zregister(&entry);
    }
}

bool gb_hdf5_filter_is_built_in(const gb_hdf5_filter *filter)
{
    return filter->id == FILTER_BITSHUFFLE ? gb_bitshuffle_is_known(filter) : find_filter(filter->id) != NULL;
}

bool gb_hdf5_filter_is_ours(H5Z_filter_t id)
{
    const built_in_filter *filter = find_filter(id);
    return filter && (filter->decode || id == H5Z_FILTER_SHUFFLE || id == FILTER_BITSHUFFLE);
}

size_t gb_hdf5_filter_undo(gb_hdf5_filter filter, gb_bytes packed, uint8_t *to, size_t capacity)
{
    if (packed.size == 0 || packed.size > MAX_CHUNK_BYTES)
        return GB_CHUNK_DAMAGED;
    size_t size = decode(&filter, packed, to, GB_MIN(capacity, MAX_CHUNK_BYTES));
    return size == GB_CHUNK_NO_ROOM ? GB_CHUNK_DAMAGED : size;
}
