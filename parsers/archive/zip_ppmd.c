/* libarchive decodes PPMd only as part of a zip, so it is shown one: a header of ours, then the data. */
#include <archive.h>

#include "parsers/archive/library.h"
#include "parsers/archive/zip_records.h"
#include "parsers/codec/decoder.h"

typedef struct {
    struct archive *reader;
    gb_buffer header;
    gb_bytes pieces[3];
    size_t next_piece;
} ppmd_state;

static void release(void *context)
{
    ppmd_state *state = context;
    archive_read_free(state->reader);
    gb_buffer_clear(&state->header);
    free(state);
}

static void add_number(gb_buffer *out, uint64_t number, size_t size)
{
    gb_buffer_add(out, &number, size);
}

static void write_header(gb_buffer *out, uint64_t packed_size, uint64_t size)
{
    gb_buffer_add_bytes(out, GB_ZIP_LOCAL_MAGIC);
    gb_buffer_add_zeros(out, 4); /* version, flags */
    add_number(out, GB_ZIP_PPMD, 2);
    gb_buffer_add_zeros(out, 8);    /* time, CRC */
    add_number(out, UINT64_MAX, 8); /* both sizes are in the zip64 field */
    gb_buffer_add_bytes(out, GB_LITERAL("\1\0\24\0"
                                        "a"
                                        "\1\0\20\0")); /* lengths, name, the field's own header */
    add_number(out, size, 8);
    add_number(out, packed_size, 8);
}

static la_ssize_t feed(struct archive *reader, void *context, const void **ret_data)
{
    (void)reader;
    ppmd_state *state = context;
    gb_bytes piece = state->pieces[state->next_piece];
    state->next_piece += piece.size > 0;
    *ret_data = piece.data;
    return (la_ssize_t)piece.size;
}

static bool fail(gb_decoder *decoder)
{
    return gb_decoder_fail(decoder, GB_MALFORMED_COMPRESSION, "invalid data");
}

static bool begin(gb_decoder *decoder)
{
    ppmd_state *state = decoder->state = gb_alloc(1, sizeof *state);
    gb_bytes packed = decoder->packed->window;
    gb_decoder_advance(decoder, packed.size, 0);
    write_header(&state->header, packed.size, decoder->plain_size);
    state->pieces[0] = gb_buffer_bytes(&state->header);
    state->pieces[1] = packed;
    state->reader = archive_read_new();
    archive_read_support_format_zip_streamable(state->reader);
    archive_read_set_format_option(state->reader, "zip", "ignorecrc32", "1");
    struct archive_entry *header;
    return (archive_read_open(state->reader, state, NULL, feed, NULL) == ARCHIVE_OK &&
            archive_read_next_header(state->reader, &header) == ARCHIVE_OK) ||
           fail(decoder);
}

static bool step(gb_decoder *decoder)
{
    ppmd_state *state = decoder->state;
    la_ssize_t size = archive_read_data(state->reader, decoder->out, decoder->room);
    if (size < 0)
        return fail(decoder);
    gb_decoder_advance(decoder, 0, (size_t)size);
    decoder->in_frame = size > 0;
    return true;
}

const gb_codec gb_zip_ppmd_codec = {"ppmd", "", NULL, begin, step, release};
