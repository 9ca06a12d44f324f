/* Looks for the formats that lie away from a file's start, in its bytes as they pass. It holds only the last
 * of them, so a stream of any length can be watched. All zero is a watch that has seen nothing. */
#pragma once

#include "parsers/core/format.h"

/* `offset` is where the format starts or, if it lies at the end, where it stops. */
typedef struct {
    const gb_format *format;
    uint64_t offset;
} gb_sighting;

typedef struct gb_watch {
    bool tries_every_block; /* for GB_LIES_AT_BLOCKS, which is otherwise left out */
    /* Is given each new piece of a stream, in order. May be NULL. */
    void (*listener)(void *context, gb_bytes piece);
    void *context;
    bool has_ended;
    uint64_t size;       /* seen so far */
    gb_buffer recent;    /* ends in at least the last GB_PLACE_BYTES */
    gb_buffer sightings; /* the first of each format, since that is the one that its readers take */
    gb_buffer members;   /* the sightings in members, at their offsets in this file */
} gb_watch;

void gb_watch_clear(gb_watch *watch);
/* `piece` lies at `offset`. Bytes that were seen before are passed over, and so are those behind a gap. */
void gb_watch_add(gb_watch *watch, uint64_t offset, gb_bytes piece, bool is_last);
/* Watches a source that is still at its start, for as long as source->watch is left as it is. */
void gb_watch_source(gb_watch *watch, gb_source *source);
/* NULL if the format was not seen. */
const gb_sighting *gb_watch_find(const gb_watch *watch, const gb_format *format);
bool gb_watch_saw_an_end(const gb_watch *watch);

/* Says that a member is stored as it is, from `offset` on. */
void gb_watch_add_member(gb_watch *watch, uint64_t offset, const gb_watch *member);
/* Whether a member has the same sighting, so that reading the member covers it. */
bool gb_watch_is_in_member(const gb_watch *watch, const gb_sighting *sighting);
