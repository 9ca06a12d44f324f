#include "parsers/codec/decoder.h"

#include <inttypes.h>

#include "parsers/codec/trailer.h"

/* Enough for a signature in PGP's armour. */
#define LONGEST_REMARK_BYTES (4 * GB_KIB)

static bool begin_frame(gb_decoder *decoder)
{
    decoder->frames++;
    decoder->parse->has_second_frame |= decoder->frames > 1;
    decoder->in_frame = true;
    return decoder->codec->begin(decoder);
}

static bool frame_follows(const gb_decoder *decoder)
{
    gb_bytes head = decoder->packed->window;
    return decoder->codec->detect(head) || (decoder->codec == &gb_lz4_codec && gb_is_skippable_frame(head));
}

/* RFC 1950: the method is deflate, and the two bytes are a multiple of 31. */
static bool starts_zlib(gb_bytes head)
{
    return head.size >= 2 && (head.data[0] & 0x8F) == 8 && (head.data[0] << 8 | head.data[1]) % 31 == 0;
}

static bool is_plain_text(gb_bytes bytes)
{
    for (size_t i = 0; i < bytes.size; i++) {
        uint8_t byte = bytes.data[i];
        if ((byte < ' ' || byte > '~') && byte != '\t' && byte != '\n' && byte != '\r')
            return false;
    }
    return true;
}

/* gzip, zstd, Node, pyarrow and Python's lzma tell each frame's form afresh, and each knows forms of its own.
 * So only what real files end in is trusted: zeros, or a short remark such as a line end or a signature. Of
 * those forms only zlib can be spelled in plain text. Zeros and text together can spell bare LZMA. */
static bool is_idle_rest(gb_bytes rest, bool follows_zeros)
{
    if (follows_zeros)
        return rest.size == 0;
    return rest.size <= LONGEST_REMARK_BYTES && is_plain_text(rest) && !starts_zlib(rest);
}

/* Linux's build appends the plain size to all but gzip, whose readers alone know forms that are so short. */
static bool is_appended_size(const gb_decoder *decoder, uint64_t frames_end)
{
    const gb_source *packed = decoder->packed;
    uint64_t size = packed->position - frames_end + packed->window.size;
    return size == sizeof(uint32_t) && decoder->codec != &gb_gzip_codec;
}

static bool end_stream(gb_decoder *decoder, uint64_t frames_end)
{
    decoder->ended = true;
    if (decoder->seen_to_end || decoder->is_member)
        return true;
    decoder->seen_to_end = true;
    if (decoder->frames > 1 && decoder->codec == &gb_gzip_codec)
        gb_add_finding(decoder->parse, GB_NOTE_ARCHIVE_LAYOUT, NULL, "%" PRIu64 " gzip members",
                       decoder->frames);
    gb_source *packed = decoder->packed;
    if (!gb_source_fill(packed, LONGEST_REMARK_BYTES + 1))
        return false;
    if (!is_idle_rest(packed->window, packed->position > frames_end) &&
        !is_appended_size(decoder, frames_end)) {
        gb_add_finding(decoder->parse, GB_NOTE_SECOND_READING, GB_AT_OFFSET(frames_end),
                       "some programs may decompress what follows the %s data, which was not checked",
                       decoder->codec->name);
        decoder->parse->session->incomplete = true;
        decoder->parse->has_unchecked_rest = true;
    }
    return gb_trailer_read(decoder->parse, packed, frames_end, decoder->codec->name);
}

/* Begins the next frame, or ends the stream. */
static bool cross_boundary(gb_decoder *decoder)
{
    gb_source *packed = decoder->packed;
    if (decoder->frames == 0)
        return begin_frame(decoder);
    if (!decoder->codec->detect) {
        decoder->ended = true;
        return true;
    }
    uint64_t frames_end = packed->position;
    if (!gb_source_skip_zeros(packed, 1) || !gb_source_fill(packed, GB_CODEC_SAMPLE_BYTES))
        return false;
    if (!frame_follows(decoder))
        return end_stream(decoder, frames_end);
    /* Python stops after a zip member's first stream, and a CRC can be made to fit that much too. */
    if (decoder->is_member && decoder->codec == &gb_bzip2_codec)
        gb_decoder_doubt(decoder, "a second stream in a member");
    /* Only xz defines padding. After gzip's, Python reads on while gzip and Node stop. */
    uint64_t padding = packed->position - frames_end;
    bool is_allowed = padding == 0 || (decoder->codec == &gb_xz_codec && padding % 4 == 0);
    if (!is_allowed && !decoder->seen_to_end)
        gb_add_finding(decoder->parse, GB_AMBIGUOUS_SECOND_ARCHIVE, GB_AT_OFFSET(packed->position),
                       "%s data goes on after zeros", decoder->codec->name);
    return begin_frame(decoder);
}

static bool take_step(gb_decoder *decoder)
{
    uint64_t position = decoder->packed->position;
    size_t room = decoder->room;
    if (!gb_source_fill(decoder->packed, 1) || !decoder->codec->step(decoder))
        return false;
    return !decoder->in_frame || decoder->packed->position > position || decoder->room < room ||
           gb_decoder_fail_short(decoder);
}

bool gb_decoder_read(gb_decoder *decoder, uint8_t *to, size_t capacity, size_t *ret_size)
{
    decoder->out = to;
    decoder->room = GB_MIN(capacity, GB_GIB);
    while (decoder->out == to && !decoder->ended) {
        if (!(decoder->in_frame ? take_step(decoder) : cross_boundary(decoder)))
            return false;
    }
    *ret_size = (size_t)(decoder->out - to);
    return true;
}

bool gb_decoder_restart(gb_decoder *decoder)
{
    gb_decoder_clear(decoder);
    decoder->frames = 0;
    decoder->in_frame = false;
    decoder->ended = false;
    return gb_source_rewind(decoder->packed);
}

static bool read_stream(void *decoder, uint8_t *to, size_t capacity, size_t *ret_size)
{
    return gb_decoder_read(decoder, to, capacity, ret_size);
}

static bool restart_stream(void *decoder)
{
    return gb_decoder_restart(decoder);
}

static void close_stream(void *decoder)
{
    gb_decoder_clear(decoder);
    free(decoder);
}

gb_source gb_codec_open(const gb_codec *codec, gb_parse *parse, gb_source *packed)
{
    static const gb_stream_ops ops = {read_stream, restart_stream, close_stream, .expands = true};
    gb_decoder *decoder = gb_alloc(1, sizeof *decoder);
    *decoder = (gb_decoder){.codec = codec, .parse = parse, .packed = packed};
    return gb_source_of_stream(parse, &ops, decoder);
}
