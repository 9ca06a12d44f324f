/* A sealed worker's one way out. */
#pragma once

#include "worker/wire/bytes.h"
#include "worker/wire/frame.h"

/* Takes frames in pieces, each header as one piece. Small ones are gathered. It allocates nothing, and ends
 * the worker if the supervisor has gone. `unused` is there to make it a parser's sink. */
void gb_channel_write(void *unused, gb_bytes piece);
void gb_channel_frame(gb_frame_kind kind, gb_bytes body);
void gb_channel_flush(void);
