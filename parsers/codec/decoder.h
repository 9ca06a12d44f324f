/* One compressed stream on its way through a codec.
 *
 * A codec's `begin` runs at the start of each frame, and makes `state` if that is still NULL. Its `step`
 * reads from `packed`, whose window is empty only at the end, and writes to `out`. A step that neither reads,
 * writes nor ends the frame says that the stream was cut short.
 */
#pragma once

#include "parsers/codec/codec.h"
#include "parsers/core/memory.h"
#include "worker/base/cursor.h"
#include "worker/wire/families/archive.h"

struct gb_decoder {
    const gb_codec *codec;
    gb_parse *parse;
    gb_source *packed;
    gb_bytes member;     /* named in faults, if the stream is a member of `parse` */
    uint64_t plain_size; /* for a bare stream that need not mark its end */
    bool is_member;      /* what follows its last frame is left in `packed`, for the container to judge */
    void *state;
    uint8_t *out;
    size_t room;
    bool in_frame;   /* the codec clears this after the frame's last byte */
    size_t overread; /* bytes past the end of a bare stream that the codec has consumed */
    uint64_t frames; /* begun so far */
    bool ended;
    bool seen_to_end; /* so that reading it again repeats no finding */
    bool is_doubted;
};

void gb_decoder_clear(gb_decoder *decoder);
/* As gb_stream_ops. */
GB_MUST_USE bool gb_decoder_read(gb_decoder *decoder, uint8_t *to, size_t capacity, size_t *ret_size);
GB_MUST_USE bool gb_decoder_restart(gb_decoder *decoder);

/* For codecs. */
void gb_decoder_advance(gb_decoder *decoder, size_t consumed, size_t written);
/* Consumes exactly `size` bytes, which stay valid until the next read. */
GB_MUST_USE bool gb_decoder_take(gb_decoder *decoder, size_t size, gb_bytes *ret_bytes);
bool gb_decoder_fail(gb_decoder *decoder, const gb_code *code, const char *reason);
bool gb_decoder_fail_short(gb_decoder *decoder);
/* Says, once, that some programs decode the stream to other bytes. */
void gb_decoder_doubt(gb_decoder *decoder, const char *what);

/* As much of the input as a library with 32-bit lengths can be given. */
static inline gb_bytes gb_decoder_input(const gb_decoder *decoder)
{
    return gb_bytes_slice(decoder->packed->window, 0, GB_GIB);
}

/* Whether `head` starts a skippable frame of zstd or lz4. */
static inline bool gb_is_skippable_frame(gb_bytes head)
{
    return head.size >= 8 && (head.data[0] & 0xF0) == 0x50 && memcmp(head.data + 1, "\x2A\x4D\x18", 3) == 0;
}
