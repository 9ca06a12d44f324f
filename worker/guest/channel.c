#include "worker/guest/channel.h"

#include <errno.h>
#include <unistd.h>

#include "sandbox/seal.h"

static struct {
    gb_frame_header frame; /* the one being sent; `size` is what it still lacks */
    size_t used;
    uint8_t gathered[64 * GB_KIB];
} channel;

static void write_all(gb_bytes bytes)
{
    while (bytes.size > 0) {
        ssize_t written = write(GB_CONTROL_FD, bytes.data, bytes.size);
        if (written < 0 && errno != EINTR)
            gb_exit(1);
        bytes = gb_bytes_slice(bytes, written < 0 ? 0 : (size_t)written, SIZE_MAX);
    }
}

void gb_channel_flush(void)
{
    write_all(gb_bytes_at(channel.gathered, channel.used));
    channel.used = 0;
}

/* These must reach the supervisor even if the parser then crashes or hangs. */
static bool is_urgent(uint32_t kind)
{
    return kind == GB_FRAME_SEALED || kind == GB_FRAME_IDENTITY || kind == GB_FRAME_FINDING ||
           kind == GB_FRAME_END;
}

void gb_channel_write(void *unused, gb_bytes piece)
{
    (void)unused;
    if (piece.size == 0)
        return;
    if (channel.frame.size == 0)
        memcpy(&channel.frame, piece.data, GB_MIN(piece.size, sizeof channel.frame));
    else
        channel.frame.size -= (uint32_t)piece.size;

    if (piece.size > sizeof channel.gathered - channel.used)
        gb_channel_flush();
    if (piece.size >= sizeof channel.gathered) {
        write_all(piece);
    } else {
        memcpy(channel.gathered + channel.used, piece.data, piece.size);
        channel.used += piece.size;
    }
    if (channel.frame.size == 0 && is_urgent(channel.frame.kind))
        gb_channel_flush();
}

void gb_channel_frame(gb_frame_kind kind, gb_bytes body)
{
    gb_frame_header header = {.kind = kind, .size = (uint32_t)body.size};
    gb_channel_write(NULL, gb_bytes_at(&header, sizeof header));
    gb_channel_write(NULL, body);
}
