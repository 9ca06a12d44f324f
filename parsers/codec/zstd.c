#include <zstd.h>
#include <zstd_errors.h>

#include "parsers/codec/decoder.h"

static void release(void *state)
{
    ZSTD_freeDCtx(state);
}

static bool begin(gb_decoder *decoder)
{
    if (decoder->state)
        return true;
    decoder->state = ZSTD_createDCtx();
    if (!decoder->state)
        return gb_decoder_fail(decoder, GB_LIMIT_MEMORY, "no room for the decoder");
    /* The budget takes the place of the library's own bound of 128 MiB. */
    ZSTD_bounds bounds = ZSTD_dParam_getBounds(ZSTD_d_windowLogMax);
    int budget_log = 63 - __builtin_clzll(decoder->parse->limits->max_memory_bytes | 1);
    ZSTD_DCtx_setParameter(decoder->state, ZSTD_d_windowLogMax,
                           GB_MAX(bounds.lowerBound, GB_MIN(bounds.upperBound, budget_log)));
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
    ZSTD_inBuffer input = {decoder->packed->window.data, decoder->packed->window.size, 0};
    ZSTD_outBuffer output = {decoder->out, decoder->room, 0};
    size_t status = ZSTD_decompressStream(decoder->state, &output, &input);
    if (ZSTD_isError(status))
        return gb_decoder_fail(decoder, code_of(status), ZSTD_getErrorName(status));
    gb_decoder_advance(decoder, input.pos, output.pos);
    decoder->in_frame = status != 0;
    return true;
}

static bool detect(gb_bytes head)
{
    return gb_bytes_starts(head, GB_LITERAL("\x28\xB5\x2F\xFD")) || gb_is_skippable_frame(head);
}

const gb_codec gb_zstd_codec = {"zstd", ".zst .zstd", detect, begin, step, release};
