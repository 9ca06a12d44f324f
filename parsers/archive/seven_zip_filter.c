#include "parsers/archive/seven_zip_filter.h"

#include <lzma.h>

#include "parsers/codec/decoder.h"

enum {
    STORED_CHUNK = 1,
    CHUNK_HEADER_BYTES = 3,
    CHUNK_BYTES = 16384,
};

typedef struct {
    lzma_stream stream;
    gb_source packed;
    gb_decoder decoder;
    uint64_t left; /* to be put into chunks */
    bool has_failed;
    uint8_t chunk[CHUNK_HEADER_BYTES + CHUNK_BYTES + 1];
} unfilter;

static void unfilter_clear(unfilter *run)
{
    lzma_end(&run->stream);
    if (run->decoder.codec)
        gb_decoder_clear(&run->decoder);
}

static bool begin_lzma(unfilter *run, const gb_filtered_stream *filtered)
{
    lzma_filter filters[] = {{.id = filtered->filter}, {.id = LZMA_FILTER_LZMA1}, {.id = LZMA_VLI_UNKNOWN}};
    gb_bytes properties = filtered->lzma_properties;
    if (lzma_properties_decode(&filters[1], NULL, properties.data, properties.size) != LZMA_OK)
        return false;
    lzma_options_lzma *options = filters[1].options;
    filters[1].id = LZMA_FILTER_LZMA1EXT;
    options->dict_size = (uint32_t)GB_MIN(options->dict_size, filtered->size);
    options->ext_flags = LZMA_LZMA1EXT_ALLOW_EOPM;
    lzma_set_ext_size(*options, filtered->size);
    lzma_ret status = lzma_raw_decoder(&run->stream, filters);
    free(options);
    run->stream.next_in = filtered->packed.data;
    run->stream.avail_in = filtered->packed.size;
    return status == LZMA_OK;
}

/* liblzma runs its filters only behind LZMA, so the output of another method goes to it as stored chunks. */
static bool begin_chunks(unfilter *run, gb_parse *parse, const gb_filtered_stream *filtered)
{
    lzma_options_lzma options = {.dict_size = CHUNK_BYTES};
    lzma_filter filters[] = {
        {.id = filtered->filter}, {.id = LZMA_FILTER_LZMA2, .options = &options}, {.id = LZMA_VLI_UNKNOWN}};
    run->packed = gb_source_of_bytes(parse, filtered->packed);
    run->decoder =
        (gb_decoder){.codec = filtered->codec, .parse = parse, .packed = &run->packed, .is_member = true};
    run->left = filtered->size;
    return lzma_raw_decoder(&run->stream, filters) == LZMA_OK;
}

static size_t read_filtered(unfilter *run, uint8_t *to, size_t capacity)
{
    size_t size = 0;
    if (run->decoder.codec) {
        run->has_failed = !gb_decoder_read(&run->decoder, to, capacity, &size);
        return run->has_failed ? 0 : size;
    }
    size = GB_MIN(capacity, run->packed.window.size);
    memcpy(to, run->packed.window.data, size);
    gb_source_consume(&run->packed, size);
    return size;
}

/* A zero follows the last chunk. */
static bool feed_chunk(unfilter *run)
{
    size_t size = read_filtered(run, run->chunk + CHUNK_HEADER_BYTES, GB_MIN(run->left, CHUNK_BYTES));
    if (size == 0)
        return false;
    run->left -= size;
    run->chunk[0] = STORED_CHUNK;
    run->chunk[1] = (uint8_t)((size - 1) >> 8);
    run->chunk[2] = (uint8_t)(size - 1);
    run->chunk[CHUNK_HEADER_BYTES + size] = 0;
    run->stream.next_in = run->chunk;
    run->stream.avail_in = CHUNK_HEADER_BYTES + size + (run->left == 0);
    return true;
}

static bool read_plain(unfilter *run, uint8_t *to, size_t size)
{
    lzma_ret status = LZMA_OK;
    run->stream.next_out = to;
    run->stream.avail_out = size;
    while (run->stream.avail_out > 0 && status == LZMA_OK) {
        if (run->stream.avail_in == 0 && run->left > 0 && !feed_chunk(run))
            return false;
        status = lzma_code(&run->stream, LZMA_RUN);
    }
    return run->stream.avail_out == 0;
}

static bool next_is(unfilter *run, const gb_record *member)
{
    uint8_t plain[CHUNK_BYTES];
    uint64_t left = member->entry.size + member->entry.target.size;
    gb_hasher hasher;
    if (left == 0)
        return true;
    gb_hasher_start(&hasher);
    while (left > 0) {
        size_t size = GB_MIN(left, sizeof plain);
        if (!read_plain(run, plain, size))
            return false;
        gb_hasher_add(&hasher, gb_bytes_at(plain, size));
        left -= size;
    }
    gb_sha256 found = gb_hasher_finish(&hasher);
    gb_sha256 listed = member->entry.size > 0 ? member->digest : gb_sha256_of(member->entry.target);
    return memcmp(found.bytes, listed.bytes, sizeof found.bytes) == 0;
}

bool gb_filtered_stream_holds(gb_parse *parse, const gb_filtered_stream *filtered, const gb_record *members,
                              size_t count, bool *has_failed)
{
    GB_AUTO(unfilter) run = {0};
    bool holds =
        filtered->lzma_properties.size > 0 ? begin_lzma(&run, filtered) : begin_chunks(&run, parse, filtered);
    for (size_t i = 0; holds && i < count; i++)
        holds = next_is(&run, &members[i]);
    *has_failed = run.has_failed;
    return holds;
}
