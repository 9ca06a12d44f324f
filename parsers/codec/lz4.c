/* The LZ4 frame format, and the legacy one that `lz4 -l` and the Linux kernel write. */
#include <lz4.h>
#include <lz4frame.h>

#include "parsers/codec/decoder.h"

#define FRAME_MAGIC GB_LITERAL("\x04\x22\x4D\x18")
#define LEGACY_MAGIC GB_LITERAL("\x02\x21\x4C\x18")
#define LEGACY_BLOCK_BYTES (8 << 20)

typedef struct {
    LZ4F_dctx *context;
    bool is_legacy;
    uint8_t *block;
    gb_bytes unread; /* of `block` */
} lz4_state;

static void release(void *state)
{
    lz4_state *lz4 = state;
    LZ4F_freeDecompressionContext(lz4->context);
    free(lz4->block);
    free(lz4);
}

static bool begin(gb_decoder *decoder)
{
    if (!decoder->state)
        decoder->state = gb_alloc(1, sizeof(lz4_state));
    lz4_state *lz4 = decoder->state;
    if (!gb_source_fill(decoder->packed, LEGACY_MAGIC.size))
        return false;
    lz4->is_legacy = gb_bytes_starts(decoder->packed->window, LEGACY_MAGIC);
    if (lz4->is_legacy)
        gb_decoder_advance(decoder, LEGACY_MAGIC.size, 0);
    return lz4->context || !LZ4F_isError(LZ4F_createDecompressionContext(&lz4->context, LZ4F_VERSION)) ||
           gb_decoder_fail(decoder, GB_LIMIT_MEMORY, "no room for the decoder");
}

/* A legacy frame has no end mark: it lasts until something comes that cannot be the size of a block. */
static bool read_legacy_block(gb_decoder *decoder, lz4_state *lz4)
{
    if (!gb_source_fill(decoder->packed, sizeof(uint32_t)))
        return false;
    gb_cursor cursor = gb_cursor_over(decoder->packed->window);
    uint32_t size;
    if (!gb_cursor_le32(&cursor, &size) || size == 0 || size > LZ4_COMPRESSBOUND(LEGACY_BLOCK_BYTES)) {
        decoder->in_frame = false;
        return true;
    }
    gb_bytes packed;
    gb_decoder_advance(decoder, sizeof size, 0);
    if (!gb_decoder_take(decoder, size, &packed))
        return false;
    if (!lz4->block)
        lz4->block = gb_resize(NULL, LEGACY_BLOCK_BYTES, 1);
    int plain_size =
        LZ4_decompress_safe((const char *)packed.data, (char *)lz4->block, (int)size, LEGACY_BLOCK_BYTES);
    if (plain_size < 0)
        return gb_decoder_fail(decoder, GB_MALFORMED_COMPRESSION, "invalid block");
    lz4->unread = gb_bytes_at(lz4->block, (size_t)plain_size);
    return true;
}

static bool step_legacy(gb_decoder *decoder, lz4_state *lz4)
{
    if (lz4->unread.size == 0)
        return read_legacy_block(decoder, lz4);
    size_t size = GB_MIN(lz4->unread.size, decoder->room);
    memcpy(decoder->out, lz4->unread.data, size);
    lz4->unread = gb_bytes_slice(lz4->unread, size, SIZE_MAX);
    gb_decoder_advance(decoder, 0, size);
    return true;
}

static bool step(gb_decoder *decoder)
{
    lz4_state *lz4 = decoder->state;
    if (lz4->is_legacy)
        return step_legacy(decoder, lz4);
    size_t consumed = decoder->packed->window.size;
    size_t written = decoder->room;
    size_t status =
        LZ4F_decompress(lz4->context, decoder->out, &written, decoder->packed->window.data, &consumed, NULL);
    if (LZ4F_isError(status))
        return gb_decoder_fail(decoder, GB_MALFORMED_COMPRESSION, LZ4F_getErrorName(status));
    gb_decoder_advance(decoder, consumed, written);
    decoder->in_frame = status != 0;
    return true;
}

static bool detect(gb_bytes head)
{
    while (gb_is_skippable_frame(head)) {
        uint32_t size;
        memcpy(&size, head.data + 4, sizeof size);
        head = gb_bytes_slice(gb_bytes_slice(head, 0, GB_CODEC_SAMPLE_BYTES), (size_t)size + 8, SIZE_MAX);
    }
    return gb_bytes_starts(head, FRAME_MAGIC) || gb_bytes_starts(head, LEGACY_MAGIC);
}

const gb_codec gb_lz4_codec = {"lz4", ".lz4", detect, begin, step, release};
