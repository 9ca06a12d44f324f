#include "parsers/columnar/block.h"

#include <brotli/decode.h>
#include <isa-l/igzip_lib.h>
#include <lz4.h>
#include <lz4frame.h>
#include <snappy-c.h>
#include <zstd.h>

#include "parsers/codec/zstd_literals.h"
#include "parsers/core/memory.h"
#include "worker/base/cursor.h"

void gb_block_decoder_clear(gb_block_decoder *decoder)
{
    ZSTD_freeDCtx(decoder->zstd);
    LZ4F_freeDecompressionContext(decoder->lz4);
    free(decoder->inflate);
    *decoder = (gb_block_decoder){0};
}

static bool decode_snappy(gb_block_decoder *decoder, gb_bytes packed, uint8_t *to, size_t size)
{
    (void)decoder;
    size_t written = size;
    return snappy_uncompress((const char *)packed.data, packed.size, (char *)to, &written) == SNAPPY_OK &&
           written == size;
}

static bool decode_gzip(gb_block_decoder *decoder, gb_bytes packed, uint8_t *to, size_t size)
{
    if (packed.size > UINT32_MAX || size > UINT32_MAX)
        return false;
    if (!decoder->inflate)
        decoder->inflate = gb_resize(NULL, 1, sizeof *decoder->inflate);
    struct inflate_state *state = decoder->inflate;
    gb_cursor in = gb_cursor_over(packed);
    size_t written = 0;
    while (written < size && in.left > 0) {
        isal_inflate_init(state);
        state->crc_flag = in.at[0] == 0x1F ? ISAL_GZIP : ISAL_ZLIB;
        state->next_in = (uint8_t *)in.at;
        state->avail_in = (uint32_t)in.left;
        state->next_out = to + written;
        state->avail_out = (uint32_t)(size - written);
        if (isal_inflate_stateless(state) != ISAL_DECOMP_OK || state->block_state != ISAL_BLOCK_FINISH ||
            state->avail_in >= in.left || !gb_cursor_skip(&in, in.left - state->avail_in))
            return false;
        written = size - state->avail_out;
    }
    return written == size;
}

static bool decode_brotli(gb_block_decoder *decoder, gb_bytes packed, uint8_t *to, size_t size)
{
    (void)decoder;
    size_t written = size;
    return BrotliDecoderDecompress(packed.size, packed.data, &written, to) == BROTLI_DECODER_RESULT_SUCCESS &&
           written == size;
}

static bool decode_zstd(gb_block_decoder *decoder, gb_bytes packed, uint8_t *to, size_t size)
{
    if (!decoder->zstd)
        decoder->zstd = ZSTD_createDCtx();
    return decoder->zstd && ZSTD_decompressDCtx(decoder->zstd, to, size, packed.data, packed.size) == size;
}

/* The bytes written, or a negative number. */
static int64_t decode_lz4_block(gb_bytes packed, uint8_t *to, size_t capacity)
{
    if (packed.size > INT32_MAX || capacity > INT32_MAX)
        return -1;
    return LZ4_decompress_safe((const char *)packed.data, (char *)to, (int)packed.size, (int)capacity);
}

static bool decode_lz4_raw(gb_block_decoder *decoder, gb_bytes packed, uint8_t *to, size_t size)
{
    (void)decoder;
    return decode_lz4_block(packed, to, size) == (int64_t)size;
}

static bool decode_lz4_frame(gb_block_decoder *decoder, gb_bytes packed, uint8_t *to, size_t size)
{
    if (!decoder->lz4 && LZ4F_isError(LZ4F_createDecompressionContext(&decoder->lz4, LZ4F_VERSION)))
        return false;
    LZ4F_resetDecompressionContext(decoder->lz4);
    const LZ4F_decompressOptions_t options = {.stableDst = 1};
    gb_cursor in = gb_cursor_over(packed);
    size_t written = 0;
    for (;;) {
        size_t read = in.left;
        size_t more = size - written;
        size_t awaited = LZ4F_decompress(decoder->lz4, to + written, &more, in.at, &read, &options);
        if (LZ4F_isError(awaited) || read + more == 0 || !gb_cursor_skip(&in, read))
            return false;
        written += more;
        if (awaited == 0 && written == size)
            return true;
    }
}

/* Hadoop writes a plain size, then as many blocks as make it up, each after its packed size; and so on. */
static bool decode_lz4_hadoop(gb_bytes packed, uint8_t *to, size_t size)
{
    gb_cursor in = gb_cursor_over(packed);
    size_t written = 0;
    uint32_t owed = 0;
    while (in.left > 0) {
        uint32_t block_size;
        gb_bytes block;
        if (owed == 0 && (!gb_cursor_be32(&in, &owed) || owed > size - written))
            return false;
        if (owed == 0)
            continue;
        if (!gb_cursor_be32(&in, &block_size) || !gb_cursor_take(&in, block_size, &block))
            return false;
        int64_t more = decode_lz4_block(block, to + written, owed);
        if (more < 0)
            return false;
        written += (size_t)more;
        owed -= (uint32_t)more;
    }
    return written == size;
}

/* Arrow knows Hadoop's form only with exactly one block after each plain size. */
static bool decode_lz4_single_blocks(gb_bytes packed, uint8_t *to, size_t size)
{
    gb_cursor in = gb_cursor_over(packed);
    size_t written = 0;
    while (in.left > 0) {
        uint32_t plain_size;
        uint32_t block_size;
        gb_bytes block;
        if (!gb_cursor_be32(&in, &plain_size) || plain_size > size - written ||
            !gb_cursor_be32(&in, &block_size) || !gb_cursor_take(&in, block_size, &block) ||
            decode_lz4_block(block, to + written, size - written) != plain_size)
            return false;
        written += plain_size;
    }
    return written == size;
}

/* The same bytes can be sound in several forms, so pyarrow's two come first, in its order. */
static bool decode_lz4_any(gb_block_decoder *decoder, gb_bytes packed, uint8_t *to, size_t size)
{
    return decode_lz4_single_blocks(packed, to, size) || decode_lz4_raw(decoder, packed, to, size) ||
           decode_lz4_hadoop(packed, to, size) || decode_lz4_frame(decoder, packed, to, size);
}

static const struct {
    const char *name;
    uint64_t best_ratio;
    bool (*decode)(gb_block_decoder *decoder, gb_bytes packed, uint8_t *to, size_t size);
} codecs[] = {
    [GB_BLOCK_PLAIN] = {"plain", 1, NULL},
    [GB_BLOCK_SNAPPY] = {"snappy", 22, decode_snappy},
    [GB_BLOCK_GZIP] = {"gzip", 1032, decode_gzip},
    [GB_BLOCK_BROTLI] = {"brotli", 1 << 24, decode_brotli},
    [GB_BLOCK_ZSTD] = {"zstd", 1 << 15, decode_zstd},
    [GB_BLOCK_LZ4_RAW] = {"lz4", 255, decode_lz4_raw},
    [GB_BLOCK_LZ4_FRAME] = {"lz4", 255, decode_lz4_frame},
    [GB_BLOCK_LZ4_ANY] = {"lz4", 255, decode_lz4_any},
};

const char *gb_block_codec_name(gb_block_codec codec)
{
    return codecs[codec].name;
}

bool gb_block_size_possible(gb_block_codec codec, gb_bytes packed, uint64_t size)
{
    return size / codecs[codec].best_ratio <= packed.size;
}

bool gb_block_decode(gb_block_decoder *decoder, gb_block_codec codec, gb_bytes packed, uint8_t *to,
                     size_t size)
{
    /* For no bytes, some writers store an empty stream and others nothing at all. */
    return size == 0 || codecs[codec].decode(decoder, packed, to, size);
}

bool gb_block_may_differ(gb_block_codec codec, gb_bytes packed, size_t size)
{
    return codec == GB_BLOCK_ZSTD && size > 0 && !gb_zstd_literals_fit(packed);
}
