#include "parsers/array/hdf5/zstd_watch.h"

#include <blosc.h>

#include "parsers/codec/zstd_literals.h"

enum {
    IS_UNSPLIT = 0x10,
    CODEC_SHIFT = 5,
    MOST_STREAMS = 16,
    SHORTEST_STREAM = 128,
};

typedef struct {
    uint8_t versions[2];
    uint8_t flags;
    uint8_t width;
    uint32_t size;
    uint32_t block_size;
    uint32_t packed_size;
} blosc_header;

static struct {
    bool is_paused;
    bool has_seen;
} watch;

void gb_hdf5_pause_watch(bool is_paused)
{
    watch.is_paused = is_paused;
}

void gb_hdf5_watch_zstd(gb_bytes frames)
{
    watch.has_seen |= !watch.is_paused && !gb_zstd_literals_fit(frames);
}

/* A whole block may have a stream for each byte of an element. One that kept its size is not compressed. */
static bool block_fits(const blosc_header *header, gb_cursor block, uint32_t size)
{
    bool is_split = !(header->flags & IS_UNSPLIT) && size == header->block_size &&
                    header->width <= MOST_STREAMS && size / header->width >= SHORTEST_STREAM;
    unsigned streams = is_split ? header->width : 1;
    for (unsigned i = 0; i < streams; i++) {
        uint32_t packed_size;
        gb_bytes packed;
        if (!gb_cursor_le32(&block, &packed_size) || !gb_cursor_take(&block, packed_size, &packed))
            return false;
        if (packed_size != size / streams && !gb_zstd_literals_fit(packed))
            return false;
    }
    return true;
}

/* The start of each block follows the header. */
static bool blosc_fits(gb_bytes frame)
{
    gb_cursor cursor = gb_cursor_over(frame);
    blosc_header header;
    if (!gb_cursor_copy(&cursor, &header, sizeof header) || header.width == 0 || header.block_size == 0)
        return false;
    if (header.flags & BLOSC_MEMCPYED || header.flags >> CODEC_SHIFT != BLOSC_ZSTD_FORMAT)
        return true;
    for (uint64_t done = 0; done < header.size; done += header.block_size) {
        uint32_t start;
        uint32_t size = (uint32_t)GB_MIN(header.block_size, header.size - done);
        if (!gb_cursor_le32(&cursor, &start) ||
            !block_fits(&header, gb_cursor_over(gb_bytes_slice(frame, start, SIZE_MAX)), size))
            return false;
    }
    return true;
}

void gb_hdf5_watch_blosc(gb_bytes frame)
{
    watch.has_seen |= !watch.is_paused && !blosc_fits(frame);
}

void gb_hdf5_report_watch(gb_parse *parse)
{
    if (!watch.has_seen)
        return;
    watch.has_seen = false;
    gb_add_finding(parse, GB_NOTE_SECOND_READING, NULL, "readers may decompress a chunk to other bytes");
    parse->session->incomplete = true;
}
