/* xz, lzip and the two bare forms of LZMA, on liblzma. */
#include <lzma.h>

#include "parsers/codec/decoder.h"

enum {
    PROPERTIES_BYTES = 5,
    USUAL_PROPERTIES = 0x5D,
    MAX_PROPERTIES = 9 * 5 * 5 - 1,
};

static void release(void *state)
{
    lzma_end(state);
    free(state);
}

static lzma_stream *stream_of(gb_decoder *decoder)
{
    if (!decoder->state)
        decoder->state = gb_alloc(1, sizeof(lzma_stream));
    return decoder->state;
}

static bool check(gb_decoder *decoder, lzma_ret status)
{
    switch (status) {
    case LZMA_OK:
    case LZMA_STREAM_END:
    case LZMA_BUF_ERROR:
        return true;
    case LZMA_MEM_ERROR:
    case LZMA_MEMLIMIT_ERROR:
        return gb_decoder_fail(decoder, GB_LIMIT_MEMORY, "the dictionary does not fit");
    case LZMA_OPTIONS_ERROR:
        return gb_decoder_fail(decoder, GB_UNSUPPORTED_METHOD, "unknown filter or options");
    default:
        return gb_decoder_fail(decoder, GB_MALFORMED_COMPRESSION, "invalid data or wrong checksum");
    }
}

static bool step(gb_decoder *decoder)
{
    lzma_stream *stream = decoder->state;
    gb_bytes input = decoder->packed->window;
    stream->next_in = input.data;
    stream->avail_in = input.size;
    stream->next_out = decoder->out;
    stream->avail_out = decoder->room;
    lzma_ret status = lzma_code(stream, LZMA_RUN);
    gb_decoder_advance(decoder, input.size - stream->avail_in, decoder->room - stream->avail_out);
    decoder->in_frame = status != LZMA_STREAM_END;
    return check(decoder, status);
}

static bool begin_xz(gb_decoder *decoder)
{
    return check(decoder,
                 lzma_stream_decoder(stream_of(decoder), decoder->parse->limits->max_memory_bytes, 0));
}

static bool begin_lzip(gb_decoder *decoder)
{
    return check(decoder, lzma_lzip_decoder(stream_of(decoder), decoder->parse->limits->max_memory_bytes, 0));
}

static bool begin_lzma(gb_decoder *decoder)
{
    return check(decoder, lzma_alone_decoder(stream_of(decoder), decoder->parse->limits->max_memory_bytes));
}

/* zip has a version and a length before the properties, and no size after them: APPNOTE 5.8.8. */
static bool begin_zip_lzma(gb_decoder *decoder)
{
    gb_bytes stored;
    if (!gb_decoder_take(decoder, 4 + PROPERTIES_BYTES, &stored) || !begin_lzma(decoder))
        return false;
    uint8_t header[PROPERTIES_BYTES + sizeof decoder->plain_size];
    memcpy(header, stored.data + 4, PROPERTIES_BYTES);
    memcpy(header + PROPERTIES_BYTES, &decoder->plain_size, sizeof decoder->plain_size);
    /* The dictionary need be no larger than the member. */
    uint32_t dictionary;
    memcpy(&dictionary, header + 1, sizeof dictionary);
    dictionary = (uint32_t)GB_MIN(dictionary, decoder->plain_size);
    memcpy(header + 1, &dictionary, sizeof dictionary);
    lzma_stream *stream = decoder->state;
    stream->next_in = header;
    stream->avail_in = sizeof header;
    stream->next_out = decoder->out;
    stream->avail_out = decoder->room;
    lzma_ret status = lzma_code(stream, LZMA_RUN);
    stream->next_in = NULL;
    return check(decoder, status);
}

static bool detect_xz(gb_bytes head)
{
    return gb_bytes_starts(head, GB_LITERAL("\xFD"
                                            "7zXZ\0"));
}

static bool detect_lzip(gb_bytes head)
{
    return gb_bytes_starts(head, GB_LITERAL("LZIP")) && head.size > 4 && head.data[4] <= 1;
}

/* There is no signature, so the header must be one that an encoder would write. */
static bool detect_lzma(gb_bytes head)
{
    gb_cursor cursor = gb_cursor_over(head);
    uint8_t properties;
    uint32_t dictionary;
    uint64_t size;
    if (!gb_cursor_u8(&cursor, &properties) || !gb_cursor_le32(&cursor, &dictionary) ||
        !gb_cursor_le64(&cursor, &size) || !gb_cursor_accept(&cursor, GB_LITERAL("\0")))
        return false;
    /* joblib takes an empty frame, and goes on to the next. */
    if (size == 0 && properties == USUAL_PROPERTIES && dictionary % 256 == 0 &&
        gb_bytes_starts(gb_cursor_rest(&cursor), GB_LITERAL("\0\0\0\0")))
        return true;
    /* No encoder writes so small a dictionary, but joblib takes one. A pickle's first byte is no zero. */
    if (dictionary < 4 * GB_KIB)
        return properties == USUAL_PROPERTIES && dictionary % 256 == 0 && cursor.left > 0 &&
               cursor.at[0] != 0 && (size == UINT64_MAX || (size > 0 && size < 256 * GB_GIB));
    if (properties == 0 || properties > MAX_PROPERTIES)
        return false;
    uint32_t factor = dictionary >> __builtin_ctz(dictionary);
    bool is_round = factor == 1 || factor == 3;
    if (properties == USUAL_PROPERTIES)
        return size == UINT64_MAX || (size < 256 * GB_GIB && (is_round || dictionary % GB_MIB == 0));
    return is_round && dictionary <= 64 * GB_MIB &&
           (size == UINT64_MAX || (dictionary >= 64 * GB_KIB && size > 0 && size < 16 * GB_MIB));
}

const gb_codec gb_xz_codec = {"xz", ".xz", detect_xz, begin_xz, step, release};
const gb_codec gb_lzip_codec = {"lzip", ".lz", detect_lzip, begin_lzip, step, release};
const gb_codec gb_lzma_codec = {"lzma", ".lzma", detect_lzma, begin_lzma, step, release};
const gb_codec gb_zip_lzma_codec = {"lzma", "", NULL, begin_zip_lzma, step, release};
