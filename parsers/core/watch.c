#include "parsers/core/watch.h"

#define EACH_SIGHTING(sighting, buffer)                                    \
    for (const gb_sighting *sighting = (const gb_sighting *)(buffer).data; \
         (sighting) && (const uint8_t *)(sighting) < (buffer).data + (buffer).size; (sighting)++)

void gb_watch_clear(gb_watch *watch)
{
    gb_buffer_clear(&watch->recent);
    gb_buffer_clear(&watch->sightings);
    gb_buffer_clear(&watch->members);
}

const gb_sighting *gb_watch_find(const gb_watch *watch, const gb_format *format)
{
    EACH_SIGHTING(sighting, watch->sightings)
    {
        if (sighting->format == format)
            return sighting;
    }
    return NULL;
}

bool gb_watch_saw_an_end(const gb_watch *watch)
{
    EACH_SIGHTING(sighting, watch->sightings)
    {
        if (sighting->format->lies == GB_LIES_AT_END)
            return true;
    }
    return false;
}

static bool try_place(gb_watch *watch, const gb_format *format, uint64_t offset, gb_bytes place)
{
    size_t found = format->find(place, offset);
    if (found == SIZE_MAX)
        return false;
    gb_buffer_add(&watch->sightings, &(gb_sighting){format, offset + found}, sizeof(gb_sighting));
    return true;
}

/* The first place at or after `offset`, which is a multiple of GB_PLACE_BYTES. */
static uint64_t place_from(gb_place lies, uint64_t offset)
{
    if (lies == GB_LIES_AT_BLOCKS || offset == 0)
        return offset;
    uint64_t power = GB_PLACE_BYTES;
    while (power < offset)
        power *= 2;
    return power;
}

static void try_blocks(gb_watch *watch, uint64_t offset, gb_bytes blocks)
{
    for (const gb_format *const *row = gb_formats(); *row; row++) {
        gb_place lies = (*row)->lies;
        bool is_sought = lies == GB_LIES_AT_POWERS || (lies == GB_LIES_AT_BLOCKS && watch->tries_every_block);
        if (!is_sought || gb_watch_find(watch, *row))
            continue;
        uint64_t at = place_from(lies, offset);
        while (at - offset < blocks.size &&
               !try_place(watch, *row, at, gb_bytes_slice(blocks, at - offset, GB_PLACE_BYTES)))
            at = place_from(lies, at + GB_PLACE_BYTES);
    }
}

static void try_end(gb_watch *watch, gb_bytes tail)
{
    for (const gb_format *const *row = gb_formats(); *row; row++) {
        if ((*row)->lies == GB_LIES_AT_END)
            try_place(watch, *row, watch->size - tail.size, tail);
    }
}

static gb_bytes last_of(gb_bytes bytes, size_t size)
{
    return gb_bytes_slice(bytes, bytes.size - GB_MIN(size, bytes.size), SIZE_MAX);
}

static void remember(gb_watch *watch, gb_bytes piece)
{
    gb_buffer *recent = &watch->recent;
    if (piece.size >= GB_TAIL_BYTES) {
        recent->size = 0;
    } else if (recent->size >= 2 * GB_TAIL_BYTES) {
        memmove(recent->data, recent->data + recent->size - GB_TAIL_BYTES, GB_TAIL_BYTES);
        recent->size = GB_TAIL_BYTES;
    }
    gb_buffer_add_bytes(recent, last_of(piece, GB_TAIL_BYTES));
    watch->size += piece.size;
}

static void try_last_block(gb_watch *watch, size_t size)
{
    try_blocks(watch, watch->size - size, last_of(gb_buffer_bytes(&watch->recent), size));
}

static void add_piece(gb_watch *watch, gb_bytes piece)
{
    gb_bytes rest_of_block = gb_bytes_slice(piece, 0, -watch->size % GB_PLACE_BYTES);
    remember(watch, rest_of_block);
    if (rest_of_block.size > 0 && watch->size % GB_PLACE_BYTES == 0)
        try_last_block(watch, GB_PLACE_BYTES);
    piece = gb_bytes_slice(piece, rest_of_block.size, SIZE_MAX);
    if (piece.size >= GB_PLACE_BYTES)
        try_blocks(watch, watch->size, gb_bytes_slice(piece, 0, piece.size - piece.size % GB_PLACE_BYTES));
    remember(watch, piece);
}

void gb_watch_add(gb_watch *watch, uint64_t offset, gb_bytes piece, bool is_last)
{
    if (watch->has_ended || offset > watch->size)
        return;
    watch->has_ended = is_last;
    if (watch->listener)
        watch->listener(watch->context, gb_bytes_slice(piece, watch->size - offset, SIZE_MAX));
    if (is_last && watch->size == 0) {
        watch->size = piece.size;
        try_blocks(watch, 0, piece);
        try_end(watch, piece);
        gb_buffer_add_bytes(&watch->recent, last_of(piece, GB_PLACE_BYTES));
        return;
    }
    add_piece(watch, gb_bytes_slice(piece, watch->size - offset, SIZE_MAX));
    if (!is_last)
        return;
    try_last_block(watch, watch->size % GB_PLACE_BYTES);
    try_end(watch, gb_buffer_bytes(&watch->recent));
}

void gb_watch_source(gb_watch *watch, gb_source *source)
{
    gb_watch_add(watch, 0, source->window, source->ended);
    source->watch = watch;
}

void gb_watch_add_member(gb_watch *watch, uint64_t offset, const gb_watch *member)
{
    EACH_SIGHTING(sighting, member->sightings)
    {
        gb_sighting moved = {sighting->format, offset + sighting->offset};
        gb_buffer_add(&watch->members, &moved, sizeof moved);
    }
}

bool gb_watch_is_in_member(const gb_watch *watch, const gb_sighting *sighting)
{
    EACH_SIGHTING(other, watch->members)
    {
        if (other->format == sighting->format && other->offset == sighting->offset)
            return true;
    }
    return false;
}
