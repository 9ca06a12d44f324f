#include "parsers/core/source.h"

/* A stream's buffer starts small, since every fresh page costs a fault, and grows to suit the cache. */
#define FIRST_READ_BYTES (16 * GB_KIB)
#define LARGEST_READ_BYTES (256 * GB_KIB)

gb_source gb_source_of_bytes(gb_parse *parse, gb_bytes bytes)
{
    if (bytes.size == 0)
        bytes = GB_LITERAL("");
    return (gb_source){.parse = parse, .whole = bytes, .window = bytes, .ended = true};
}

gb_source gb_source_of_stream(gb_parse *parse, const gb_stream_ops *ops, void *state)
{
    return (gb_source){.parse = parse, .ops = ops, .state = state, .window = GB_LITERAL("")};
}

static void close_stream(gb_source *source)
{
    if (source->ops && source->ops->close)
        source->ops->close(source->state);
    source->ops = NULL;
}

void gb_source_clear(gb_source *source)
{
    close_stream(source);
    gb_buffer_clear(&source->buffer);
}

static bool charge(gb_source *source)
{
    uint64_t end = source->position + source->window.size;
    if (!source->ops->expands || end <= source->charged)
        return true;
    uint64_t fresh = end - source->charged;
    source->charged = end;
    return gb_charge_expanded(source->parse, fresh);
}

static bool read_more(gb_source *source)
{
    gb_buffer *buffer = &source->buffer;
    if (source->window.size > 0 && source->window.data != buffer->data)
        memmove(buffer->data, source->window.data, source->window.size);
    buffer->size = source->window.size;
    uint64_t seen = source->position + source->window.size;
    size_t wanted = GB_MIN(GB_MAX(seen, FIRST_READ_BYTES), LARGEST_READ_BYTES);
    /* A small stream has most likely ended, and finding that out needs no more room. */
    if (seen < FIRST_READ_BYTES && buffer->capacity > buffer->size)
        wanted = buffer->capacity - buffer->size;
    gb_buffer_reserve(buffer, wanted);
    source->window = gb_buffer_bytes(buffer);
    size_t size = 0;
    if (!source->ops->read(source->state, buffer->data + buffer->size, wanted, &size))
        return false;
    buffer->size += size;
    source->window = gb_buffer_bytes(buffer);
    source->ended = size == 0;
    return charge(source);
}

bool gb_source_fill(gb_source *source, size_t size)
{
    while (!source->broken && !source->ended && source->window.size < size)
        source->broken = !read_more(source);
    return !source->broken;
}

void gb_source_consume(gb_source *source, size_t size)
{
    source->window.data += size;
    source->window.size -= size;
    source->position += size;
}

bool gb_source_next(gb_source *source, uint64_t max_size, gb_bytes *ret_piece)
{
    if (!gb_source_fill(source, 1))
        return false;
    *ret_piece = gb_bytes_slice(source->window, 0, max_size);
    gb_source_consume(source, ret_piece->size);
    return true;
}

bool gb_source_drain(gb_source *source)
{
    gb_bytes piece;
    do {
        if (!gb_source_next(source, UINT64_MAX, &piece))
            return false;
    } while (piece.size > 0);
    return true;
}

bool gb_source_rewind(gb_source *source)
{
    if (source->broken)
        return false;
    bool start_is_buffered = source->position + source->window.size == source->buffer.size;
    source->position = 0;
    if (gb_source_is_view(source)) {
        source->window = source->whole;
    } else if (start_is_buffered) {
        source->window = source->buffer.size > 0 ? gb_buffer_bytes(&source->buffer) : GB_LITERAL("");
    } else {
        source->buffer.size = 0;
        source->window = GB_LITERAL("");
        source->ended = false;
        source->broken = !source->ops->restart(source->state);
    }
    return !source->broken;
}

bool gb_source_view(gb_source *source, gb_bytes *ret_whole)
{
    if (!gb_source_is_view(source)) {
        if (!gb_source_rewind(source) || !gb_source_fill(source, SIZE_MAX))
            return false;
        close_stream(source);
        source->whole = source->window;
    }
    *ret_whole = source->whole;
    return true;
}
