#include <zstd.h>
#include <zstd_errors.h>

#include "parsers/codec/decoder.h"
#include "parsers/codec/zstd_frame.h"
#include "parsers/codec/zstd_literals.h"
#include "parsers/codec/zstd_reach.h"

#define LEAST_WINDOW_LOG 10

typedef struct {
    ZSTD_DCtx *context;
    bool checks_blocks; /* of this frame, each before the library is given it */
    size_t left;        /* up to the next block's header */
    gb_zstd_huffman huffman;
    gb_zstd_reach reach;
} zstd_state;

static void release(void *state)
{
    zstd_state *zstd = state;
    ZSTD_freeDCtx(zstd->context);
    free(zstd);
}

static bool make_state(gb_decoder *decoder)
{
    zstd_state *zstd = decoder->state = gb_alloc(1, sizeof *zstd);
    zstd->context = ZSTD_createDCtx();
    if (!zstd->context)
        return gb_decoder_fail(decoder, GB_LIMIT_MEMORY, "no room for the decoder");
    /* The budget takes the place of the library's own bound of 128 MiB. */
    ZSTD_bounds bounds = ZSTD_dParam_getBounds(ZSTD_d_windowLogMax);
    int budget_log = 63 - __builtin_clzll(decoder->parse->limits->max_memory_bytes | 1);
    ZSTD_DCtx_setParameter(zstd->context, ZSTD_d_windowLogMax,
                           GB_MAX(bounds.lowerBound, GB_MIN(bounds.upperBound, budget_log)));
    return true;
}

static uint64_t window_of(uint8_t descriptor)
{
    uint64_t power = UINT64_C(1) << (LEAST_WINDOW_LOG + descriptor / 8);
    return power + power / 8 * (descriptor % 8);
}

/* The window of a frame of one segment is all of its content. */
static void enter_frame(zstd_state *zstd, gb_bytes head)
{
    gb_cursor cursor = gb_cursor_over(head);
    uint8_t flags;
    uint8_t window;
    zstd->checks_blocks = gb_cursor_accept(&cursor, GB_ZSTD_FRAME_MAGIC) && gb_cursor_u8(&cursor, &flags) &&
                          gb_cursor_u8(&cursor, &window);
    if (!zstd->checks_blocks)
        return;
    zstd->reach.window = flags & GB_ZSTD_IS_ONE_SEGMENT ? UINT64_MAX : window_of(window);
    zstd->left = gb_zstd_header_bytes(flags);
}

static bool begin(gb_decoder *decoder)
{
    if ((!decoder->state && !make_state(decoder)) ||
        !gb_source_fill(decoder->packed, GB_ZSTD_SHORTEST_HEADER_BYTES))
        return false;
    enter_frame(decoder->state, decoder->packed->window);
    return true;
}

static void check_block(gb_decoder *decoder, zstd_state *zstd, gb_cursor block)
{
    if (!gb_zstd_take_literals(&zstd->huffman, &block))
        gb_decoder_doubt(decoder, "literals that do not fit their bits");
    else if (!gb_zstd_stays_in_window(&zstd->reach, gb_cursor_rest(&block)))
        gb_decoder_doubt(decoder, "a block that may copy from before its window");
}

/* The library says best what is wrong with a block that is cut short or too large. */
static bool enter_block(gb_decoder *decoder, zstd_state *zstd)
{
    uint32_t header = 0;
    if (!gb_source_fill(decoder->packed, GB_ZSTD_BLOCK_HEADER_BYTES))
        return false;
    gb_cursor cursor = gb_cursor_over(decoder->packed->window);
    bool has_header = gb_cursor_copy(&cursor, &header, GB_ZSTD_BLOCK_HEADER_BYTES);
    gb_zstd_block next = gb_zstd_block_of(header);
    zstd->checks_blocks = has_header && !next.is_last;
    zstd->left = GB_ZSTD_BLOCK_HEADER_BYTES + next.size;
    if (!next.is_compressed)
        return true;
    if (!gb_source_fill(decoder->packed, zstd->left))
        return false;
    gb_bytes block = gb_bytes_slice(decoder->packed->window, GB_ZSTD_BLOCK_HEADER_BYTES, next.size);
    if (block.size == next.size)
        check_block(decoder, zstd, gb_cursor_over(block));
    return true;
}

static const gb_code *code_of(size_t status)
{
    switch (ZSTD_getErrorCode(status)) {
    case ZSTD_error_frameParameter_windowTooLarge:
    case ZSTD_error_memory_allocation:
        return GB_LIMIT_MEMORY;
    case ZSTD_error_checksum_wrong:
        return GB_MALFORMED_CHECKSUM;
    case ZSTD_error_dictionary_wrong:
        return GB_UNSUPPORTED_METHOD;
    default:
        return GB_MALFORMED_COMPRESSION;
    }
}

static bool step(gb_decoder *decoder)
{
    zstd_state *zstd = decoder->state;
    if (zstd->checks_blocks && zstd->left == 0 && !enter_block(decoder, zstd))
        return false;
    gb_bytes piece = gb_bytes_slice(decoder->packed->window, 0, zstd->checks_blocks ? zstd->left : SIZE_MAX);
    ZSTD_inBuffer input = {piece.data, piece.size, 0};
    ZSTD_outBuffer output = {decoder->out, decoder->room, 0};
    size_t status = ZSTD_decompressStream(zstd->context, &output, &input);
    if (ZSTD_isError(status))
        return gb_decoder_fail(decoder, code_of(status), ZSTD_getErrorName(status));
    gb_decoder_advance(decoder, input.pos, output.pos);
    zstd->left -= GB_MIN(input.pos, zstd->left);
    decoder->in_frame = status != 0;
    return true;
}

static bool detect(gb_bytes head)
{
    return gb_bytes_starts(head, GB_ZSTD_FRAME_MAGIC) || gb_is_skippable_frame(head);
}

const gb_codec gb_zstd_codec = {"zstd", ".zst .zstd", detect, begin, step, release};
