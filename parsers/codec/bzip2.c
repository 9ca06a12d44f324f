#include <bzlib.h>

#include "parsers/codec/decoder.h"

static void release(void *state)
{
    BZ2_bzDecompressEnd(state);
    free(state);
}

static bool begin(gb_decoder *decoder)
{
    gb_decoder_clear(decoder);
    decoder->state = gb_alloc(1, sizeof(bz_stream));
    return BZ2_bzDecompressInit(decoder->state, 0, 0) == BZ_OK ||
           gb_decoder_fail(decoder, GB_LIMIT_MEMORY, "no room for the decoder");
}

static bool step(gb_decoder *decoder)
{
    bz_stream *stream = decoder->state;
    gb_bytes input = gb_decoder_input(decoder);
    stream->next_in = (char *)input.data;
    stream->avail_in = (unsigned)input.size;
    stream->next_out = (char *)decoder->out;
    stream->avail_out = (unsigned)decoder->room;
    int status = BZ2_bzDecompress(stream);
    gb_decoder_advance(decoder, input.size - stream->avail_in, decoder->room - stream->avail_out);
    decoder->in_frame = status == BZ_OK;
    return status == BZ_OK || status == BZ_STREAM_END ||
           gb_decoder_fail(decoder, GB_MALFORMED_COMPRESSION, "invalid data or wrong CRC");
}

/* "BZh9" could start a text, so the mark of the first block, or of the end, must follow. */
static bool detect(gb_bytes head)
{
    gb_bytes mark = gb_bytes_slice(head, 4, 6);
    return gb_bytes_starts(head, GB_LITERAL("BZh")) &&
           (gb_bytes_is(mark, "\x31\x41\x59\x26\x53\x59") || gb_bytes_is(mark, "\x17\x72\x45\x38\x50\x90"));
}

const gb_codec gb_bzip2_codec = {"bzip2", ".bz2 .bzip2", detect, begin, step, release};
