/* Repeated and merged keys in a map that was just written. */
#pragma once

#include "worker/base/tape.h"

typedef enum {
    GB_NO_REPEATS,
    GB_REPEATS_AGREE, /* each has the same value every time */
    GB_REPEATS_DIFFER,
} gb_repeats;

/* The map was written from `start` on, and is closed. If keys repeat, this leaves each at its first place
 * with its last value, and puts one of them in `key`: one whose values differ, if there is any. Nothing is
 * hashed, so no choice of keys makes it slower than a sort. Unless `dropped` is NULL, each entry that gives
 * way to another value is added to that open map. */
gb_repeats gb_map_drop_repeats(gb_tape *tape, gb_tape_mark start, gb_buffer *key, gb_tape *dropped);

/* Gathers the value of one of YAML's `<<` keys in `merged`, which starts empty. False if it is neither a map
 * nor a list of maps. */
bool gb_merge_add(gb_tape *merged, gb_value value);
/* Gives the closed map at `start` the gathered entries whose keys it lacks. `dropped` is as above. */
void gb_merge_finish(gb_tape *merged, gb_tape *tape, gb_tape_mark start, gb_tape *dropped);

/* The complete value that was written from `start` on. Valid until the next write. */
static inline gb_value gb_tape_value_at(const gb_tape *tape, gb_tape_mark start)
{
    return (gb_value){tape->buffer.failed ? NULL : tape->buffer.data + start.size};
}
