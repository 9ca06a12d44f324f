/* MP4, QuickTime, AVIF and HEIC: one container under four names. The boxes that describe the content are
 * read, and the content is stepped over. */
#include "parsers/core/decoders.h"
#include "parsers/media/formats.h"
#include "parsers/media/tracks/boxes.h"

#define MAX_BRANDS 32

typedef struct {
    gb_tracks tracks;
    gb_source *source;
    bool has_description;
    bool needs_data; /* the description places samples in this file */
    bool has_data;
} walk;

/* Version 1 of a header has times of 8 bytes, where version 0 has 4. */
static size_t time_size(gb_bytes header)
{
    return gb_box_version(header) == 1 ? 8 : 4;
}

static void take_length(gb_tracks *tracks, gb_bytes movie)
{
    gb_bytes header = gb_box_find(movie, "mvhd");
    gb_bytes fragments = gb_box_find(movie, "mvex/mehd");
    size_t size = time_size(header);
    uint64_t ticks_per_second = gb_bytes_be(header, GB_BOX_VERSION_BYTES + 2 * size, 4);
    uint64_t ticks = gb_bytes_be(header, GB_BOX_VERSION_BYTES + 2 * size + 4, size);
    bool is_unknown = ticks == (size == 8 ? UINT64_MAX : UINT32_MAX);
    ticks =
        GB_MAX(is_unknown ? 0 : ticks, gb_bytes_be(fragments, GB_BOX_VERSION_BYTES, time_size(fragments)));
    if (ticks_per_second > 0)
        tracks->seconds = (double)ticks / (double)ticks_per_second;
}

/* A matrix whose first number is zero turns the picture by a quarter. */
static bool is_turned(gb_bytes track_header)
{
    size_t matrix_at = GB_BOX_VERSION_BYTES + 3 * time_size(track_header) + 24;
    return gb_bytes_be(track_header, matrix_at, 4) == 0 && gb_bytes_be(track_header, matrix_at + 4, 4) != 0;
}

static void take_track(gb_tracks *tracks, gb_bytes track)
{
    gb_bytes handler = gb_bytes_slice(gb_box_find(track, "mdia/hdlr"), GB_BOX_VERSION_BYTES + 4, 4);
    bool is_visual = gb_bytes_is(handler, "vide") || gb_bytes_is(handler, "pict");
    bool swaps = is_turned(gb_box_find(track, "tkhd"));
    gb_bytes table = gb_box_find(track, "mdia/minf/stbl/stsd");
    gb_cursor entries = gb_cursor_over(gb_bytes_slice(table, GB_BOX_VERSION_BYTES + 4, SIZE_MAX));
    for (gb_box_view entry; gb_box_next(&entries, &entry);) {
        uint64_t width = gb_bytes_be(entry.content, 24, 2);
        uint64_t height = gb_bytes_be(entry.content, 26, 2);
        gb_tracks_add_codec(tracks, entry.type);
        if (is_visual)
            gb_tracks_offer_size(tracks, swaps ? height : width, swaps ? width : height);
    }
}

static bool take_movie(walk *state, gb_bytes movie, uint64_t offset)
{
    gb_parse *parse = state->tracks.parse;
    gb_cursor boxes = gb_cursor_over(movie);
    for (gb_box_view box; gb_box_next(&boxes, &box);) {
        if (!gb_bytes_is(box.type, "trak"))
            continue;
        take_track(&state->tracks, box.content);
        state->needs_data |=
            gb_bytes_be(gb_box_find(box.content, "mdia/minf/stbl/stsc"), GB_BOX_VERSION_BYTES, 4) > 0;
    }
    if (boxes.left >= GB_BOX_HEADER_BYTES)
        return gb_fail(parse, GB_MALFORMED_TRACKS, GB_AT_OFFSET(offset + movie.size - boxes.left),
                       "a box is larger than what holds it");
    take_length(&state->tracks, movie);
    return true;
}

static bool take_box(walk *state, const char *type, uint64_t size)
{
    gb_source *source = state->source;
    uint64_t offset = source->position;
    gb_bytes content;
    if (size == UINT64_MAX && !gb_source_fill(source, SIZE_MAX))
        return false;
    if (!gb_media_take(state->tracks.parse, source, size == UINT64_MAX ? source->window.size : size, "a box",
                       &content) ||
        !gb_boxes_report_references(&state->tracks, content, offset))
        return false;
    /* References could hide in it. */
    if (memmem(content.data, content.size, "dcomzlib", 8))
        return gb_fail(state->tracks.parse, GB_UNSUPPORTED_MEDIA, GB_AT_OFFSET(offset),
                       "the movie's header is compressed");
    if (strcmp(type, "meta") == 0) {
        gb_bytes boxes = gb_bytes_slice(content, GB_BOX_VERSION_BYTES, SIZE_MAX);
        bool has_items = gb_box_find(boxes, "pitm").size > 0;
        gb_items_describe(&state->tracks, content);
        state->has_description |= has_items;
        state->needs_data |= has_items && gb_box_find(boxes, "idat").size == 0;
    }
    state->has_description |= strcmp(type, "moov") == 0;
    return strcmp(type, "moov") != 0 || take_movie(state, content, offset);
}

/* FFmpeg takes free space that starts as a movie does for one. */
static bool is_stepped_over(const char *type, gb_bytes content)
{
    bool starts_as_movie =
        gb_bytes_hold(content, 4, GB_LITERAL("mvhd")) || gb_bytes_hold(content, 4, GB_LITERAL("cmov"));
    return strcmp(type, "mdat") == 0 || (strcmp(type, "free") == 0 && !starts_as_movie);
}

static bool take_top_box(walk *state)
{
    gb_source *source = state->source;
    uint64_t offset = source->position;
    gb_bytes header;
    char type[5] = "";
    if (!gb_media_take(state->tracks.parse, source, GB_BOX_HEADER_BYTES, "the header of a box", &header))
        return false;
    memcpy(type, header.data + 4, 4);
    uint64_t size = gb_bytes_be(header, 0, 4);
    if (size == 1) {
        if (!gb_media_take(state->tracks.parse, source, 8, "the header of a box", &header))
            return false;
        size = gb_bytes_be(header, 0, 8);
    }
    if (size != 0 && size < source->position - offset)
        return gb_fail(state->tracks.parse, GB_MALFORMED_TRACKS, GB_AT_OFFSET(offset),
                       "a box is smaller than its header");
    size = size == 0 ? UINT64_MAX : size - (source->position - offset);
    state->has_data |= strcmp(type, "mdat") == 0;
    if (!gb_source_fill(source, GB_BOX_HEADER_BYTES))
        return false;
    if (!is_stepped_over(type, source->window))
        return take_box(state, type, size);
    return size == UINT64_MAX ? gb_source_drain(source)
                              : gb_media_skip(state->tracks.parse, source, size, "a box");
}

/* Cameras append data of their own, which is no box. */
static bool is_box_header(gb_bytes bytes)
{
    for (size_t i = 4; i < GB_BOX_HEADER_BYTES; i++) {
        if (bytes.size < GB_BOX_HEADER_BYTES || bytes.data[i] < ' ' || bytes.data[i] > '~')
            return false;
    }
    return true;
}

static bool parse_boxes(gb_parse *parse, gb_source *source)
{
    walk state = {.tracks.parse = parse, .source = source};
    do {
        if (!take_top_box(&state) || !gb_source_fill(source, GB_BOX_HEADER_BYTES))
            return false;
    } while (source->window.size > 0 &&
             (!state.has_description || !state.has_data || is_box_header(source->window)));
    uint64_t end = source->position;
    gb_media_note_rest(parse, end, source->window);
    if (source->window.size > 0 && !take_box(&state, "", UINT64_MAX))
        return false;
    if (!state.has_description || (state.needs_data && !state.has_data && parse->rejection.buffer.size == 0))
        return gb_fail(parse, GB_MALFORMED_TRUNCATED, GB_AT_OFFSET(end), "it has no %s box",
                       state.has_description ? "mdat" : "moov or meta");
    return gb_tracks_finish(&state.tracks, source);
}

static bool has_brand(gb_bytes head, const char *const *brands)
{
    gb_bytes list =
        gb_bytes_slice(gb_bytes_slice(head, 0, gb_bytes_be(head, 0, 4)), GB_BOX_HEADER_BYTES, 4 * MAX_BRANDS);
    for (size_t at = 0; at < list.size; at += 4) {
        if (gb_word_index(brands, gb_bytes_slice(list, at, 4)) >= 0)
            return true;
    }
    return false;
}

/* QuickTime files from before the ftyp box start with one of a few others. */
static const gb_format *format_of(const gb_sample *sample)
{
    static const char *const first_boxes[] = {"moov", "mdat", "wide", "free", "skip", "pnot", NULL};
    gb_bytes head = sample->head;
    if (sample->is_text)
        return NULL;
    if (!gb_bytes_hold(head, 4, GB_LITERAL("ftyp"))) {
        bool could_be_name = head.size > 0 && head.data[0] >= ' ' &&
                             !gb_format_is_promised(&gb_mov_format, sample->parse->name);
        bool has_box = gb_word_index(first_boxes, gb_bytes_slice(head, 4, 4)) >= 0;
        return has_box && !could_be_name && !gb_starts_as_manifest(head) ? &gb_mov_format : NULL;
    }
    if (gb_bytes_be(head, 0, 2) != 0)
        return NULL;
    if (has_brand(head, (const char *const[]){"avif", "avis", NULL}))
        return &gb_avif_format;
    if (has_brand(head, (const char *const[]){"heic", "heix", "hevc", "hevx", "mif1", "msf1", NULL}))
        return &gb_heic_format;
    return gb_bytes_hold(head, GB_BOX_HEADER_BYTES, GB_LITERAL("qt  ")) ? &gb_mov_format : &gb_mp4_format;
}

static gb_match detect_mp4(const gb_sample *sample)
{
    return format_of(sample) == &gb_mp4_format ? GB_MATCH_MAGIC : GB_MATCH_NONE;
}

static gb_match detect_mov(const gb_sample *sample)
{
    return format_of(sample) == &gb_mov_format ? GB_MATCH_WEAK_MAGIC : GB_MATCH_NONE;
}

static gb_match detect_avif(const gb_sample *sample)
{
    return format_of(sample) == &gb_avif_format ? GB_MATCH_MAGIC : GB_MATCH_NONE;
}

static gb_match detect_heic(const gb_sample *sample)
{
    return format_of(sample) == &gb_heic_format ? GB_MATCH_MAGIC : GB_MATCH_NONE;
}

const gb_format gb_mp4_format = {.name = "mp4",
                                 .suffixes = ".mp4 .m4v .m4a .3gp",
                                 .gives = GB_GIVES_VIDEO,
                                 .detect = detect_mp4,
                                 .parse = parse_boxes};
const gb_format gb_mov_format = {
    .name = "mov", .suffixes = ".mov", .gives = GB_GIVES_VIDEO, .detect = detect_mov, .parse = parse_boxes};
const gb_format gb_avif_format = {.name = "avif",
                                  .suffixes = ".avif",
                                  .gives = GB_GIVES_IMAGE,
                                  .detect = detect_avif,
                                  .parse = parse_boxes};
const gb_format gb_heic_format = {.name = "heic",
                                  .suffixes = ".heic .heif",
                                  .gives = GB_GIVES_IMAGE,
                                  .detect = detect_heic,
                                  .parse = parse_boxes};
