#include "parsers/registry/unread_readings.h"

#include "parsers/archive/disc_tree.h"
#include "parsers/archive/disk_image.h"
#include "parsers/archive/foreign_marks.h"
#include "parsers/archive/sure_start.h"
#include "parsers/archive/text.h"
#include "parsers/archive/witness.h"
#include "parsers/codec/codec.h"
#include "parsers/core/open.h"
#include "parsers/core/unread.h"
#include "parsers/registry/names.h"
#include "worker/base/cursor.h"
#include "worker/wire/families/archive.h"

/* An ar or cpio can be text for long, and bsdtar looks far into text for uuencoded data. */
bool gb_readings_ask_witness(gb_readings *readings)
{
    gb_source *source = readings->source;
    const gb_format *best = gb_readings_best(readings, GB_MATCH_MAGIC);
    bool may_be_text_archive = best && best->gives & GB_GIVES_MEMBERS &&
                               !gb_bytes_has(gb_bytes_slice(source->window, 0, GB_SAMPLE_BYTES), 0);
    if (may_be_text_archive && !gb_source_fill(source, GB_MAX_BID_BYTES))
        return false;
    readings->starts_unread_archive = gb_witness_finds_unread_archive(source->window);
    readings->starts_foreign =
        gb_marks_start_foreign(source->window) || gb_name_has_suffix(readings->name, ".b64");
    return true;
}

/* A disc has its own reader look for anchors, and 7-Zip prefers it to an image that no suffix names. */
bool gb_readings_ask_disk(gb_readings *readings)
{
    gb_source *source = readings->source;
    gb_bytes name = readings->name;
    const gb_format *best = gb_readings_best(readings, GB_MATCH_WEAK_MAGIC);
    bool is_disc = best && strcmp(best->name, "iso") == 0;
    if (!gb_disk_image_is_named(name)) {
        bool is_container = readings->is_packed || (best && best->gives & GB_GIVES_MEMBERS);
        bool is_named = readings->is_named_as_compressed || gb_format_promised(name);
        readings->may_be_disk_image =
            is_container && !is_disc && !is_named &&
            (gb_disk_image_is_marked(source->window) || gb_marks_lie_within(source->window));
        return true;
    }
    if (!gb_source_fill(source, GB_DISK_IMAGE_HEAD_BYTES))
        return false;
    bool is_text = !best && !readings->is_packed;
    readings->may_be_disk_image = gb_disk_image_fits_name(source->window, name, is_text) ||
                                  (!is_disc && gb_disc_count_anchors(source->window) > 0);
    return true;
}

/* Arrow's older stream has no signature. pyarrow takes a codec's for the length of a message, and the next
 * four bytes for the offset of its root. The root starts with the distance back to its layout. */
void gb_readings_ask_arrow(gb_readings *readings, gb_bytes head)
{
    gb_cursor cursor = gb_cursor_over(head);
    uint32_t length;
    uint32_t root;
    uint32_t distance;
    if (!gb_name_has_suffix(gb_name_plain(readings->parse->name), ".arrow .arrows .feather .ipc") ||
        !gb_cursor_le32(&cursor, &length) || !gb_cursor_le32(&cursor, &root))
        return;
    if (length > INT32_MAX || root == 0 || root >= length || root % sizeof root != 0)
        return;
    bool is_in_head = gb_cursor_skip(&cursor, root - sizeof root) && gb_cursor_le32(&cursor, &distance);
    if (!is_in_head || distance <= root || distance > INT32_MAX)
        readings->arrow_bytes = length;
}

/* 7-Zip goes by the path as it is stored. The name of the readings may be a link's, or shortened as on
 * Windows. */
static gb_bytes stored_path(const gb_parse *parse)
{
    return parse->parent ? parse->member : gb_bytes_of(parse->session->task->name);
}

/* 7-Zip searches no further once it has opened a file. Data that shows its format, by a signature or a
 * suffix, goes to its own reader. It may well hold archives as values, and is spared the time. */
static bool may_be_searched(const gb_readings *readings)
{
    const gb_codec *codec = readings->is_packed ? gb_codec_detect(readings->source->window) : NULL;
    gb_bytes path = stored_path(readings->parse);
    bool is_named_as_zstd = readings->parse->compression_count == 1 && gb_name_has_suffix(path, ".zst .tzst");
    if (codec)
        return !gb_is_sure_stream(codec, readings->source->window, is_named_as_zstd);
    const gb_format *best = gb_readings_best(readings, GB_MATCH_FALLBACK);
    if (best && (best->gives & GB_GIVES_MEMBERS || best->built_on))
        return !gb_is_sure_archive(best->built_on ? best->built_on : best->name, readings->source->window,
                                   gb_format_is_promised(best, path));
    return !gb_readings_best(readings, GB_MATCH_NAME) && !gb_format_promised(readings->name);
}

static void start_foreign_search(gb_readings *readings)
{
    const gb_format *best = gb_readings_best(readings, GB_MATCH_FALLBACK);
    bool is_archive = !readings->is_packed && best && (best->gives & GB_GIVES_MEMBERS || best->built_on);
    readings->foreign.skips_start = is_archive || readings->is_packed;
    if (!is_archive)
        gb_foreign_start(&readings->foreign, readings->source->window, readings->source->ended);
}

static void search_piece(void *context, gb_bytes piece)
{
    gb_readings *readings = context;
    if (readings->is_searched)
        gb_foreign_add(&readings->foreign, piece);
    if (readings->stays_packed_for_npm)
        gb_tar_amid_add(&readings->tar_amid, piece);
}

/* A view is searched last, so that the workers of its slices need not. */
void gb_readings_start_search(gb_readings *readings)
{
    const gb_parse *parse = readings->parse;
    readings->stays_packed_for_npm =
        readings->is_packed && (parse->compression_count > 1 || strcmp(parse->compression[0], "gzip") != 0);
    readings->is_searched = may_be_searched(readings);
    if (readings->is_searched)
        start_foreign_search(readings);
    if (gb_source_is_view(readings->source)) {
        readings->whole = readings->source->window;
    } else {
        readings->watch.listener = search_piece;
        readings->watch.context = readings;
    }
}

/* A WARC is sound text, whose members nobody has listed. In an archive, the listing itself is in doubt. A zip
 * answers for what precedes it. */
static void report_unread_archive(gb_readings *readings, const gb_format *main)
{
    gb_parse *parse = readings->parse;
    if (!main || (!main->parse && !readings->is_packed) || parse->rejection.buffer.size > 0)
        return;
    bool is_archive = main->gives & GB_GIVES_MEMBERS;
    bool starts_another = readings->starts_unread_archive ||
                          (readings->starts_foreign && !(is_archive && main->lies == GB_LIES_AT_END));
    if (starts_another && is_archive)
        gb_witness_note_other_archive(parse);
    else if (starts_another ||
             (readings->is_searched && gb_foreign_finish(&readings->foreign, readings->whole)))
        gb_count_unread(parse, GB_LITERAL(""), readings->watch.size, GB_UNREAD_UNSUPPORTED);
}

static void report_tar_amid(gb_readings *readings)
{
    gb_parse *parse = readings->parse;
    if (!readings->stays_packed_for_npm || !parse->format || strcmp(parse->format, "tar") != 0)
        return;
    gb_tar_amid_add(&readings->tar_amid, readings->whole);
    if (readings->tar_amid.has_found)
        gb_count_unread(parse, GB_LITERAL(""), readings->watch.size, GB_UNREAD_UNSUPPORTED);
}

static void report_disk_image(const gb_readings *readings, const gb_format *main)
{
    gb_parse *parse = readings->parse;
    bool is_chosen = !parse->parent && parse->session->task->format;
    bool ends_as_dmg =
        readings->watch.has_ended && gb_marks_end_dmg(gb_buffer_bytes(&readings->watch.recent));
    if (!(readings->may_be_disk_image || ends_as_dmg) || !main || is_chosen ||
        parse->rejection.buffer.size > 0)
        return;
    gb_add_finding(parse, GB_NOTE_SECOND_READING, NULL, "as the image of a disk, which was not checked");
    parse->session->incomplete = true;
}

static void report_arrow(const gb_readings *readings)
{
    if (readings->arrow_bytes == 0 || readings->watch.size < readings->arrow_bytes)
        return;
    gb_add_finding(readings->parse, GB_NOTE_SECOND_READING, NULL,
                   "pyarrow may read the compressed bytes as a stream, which was not checked");
    readings->parse->session->incomplete = true;
}

/* A graph in text can hide another format in its comments, even a tar. The artifact itself is checked by
 * gb_program_check_name, unless it is compressed. */
static void report_graph(const gb_readings *readings, const gb_format *main)
{
    gb_parse *parse = readings->parse;
    bool is_checked = !parse->parent && parse->compression_count == 0;
    bool is_counted = !main || !main->parse;
    if (readings->name_binds && !is_checked && !is_counted && gb_names_a_graph(readings->name))
        gb_count_unread(parse, GB_LITERAL(""), readings->watch.size, GB_UNREAD_UNKNOWN);
}

/* A list of words can spell a pickle that calls something. To refuse it would refuse sound text. */
static void report_chance(const gb_readings *readings, const gb_format *main)
{
    const gb_format *const *formats = gb_formats();
    gb_parse *parse = readings->parse;
    for (size_t i = 0; formats[i]; i++) {
        bool is_counted = parse->is_unread || !main || !main->parse;
        if (readings->matches[i] == GB_MATCH_CHANCE && !is_counted)
            gb_count_unread(parse, GB_LITERAL(""), readings->watch.size, GB_UNREAD_UNKNOWN);
    }
}

void gb_readings_report_unread(gb_readings *readings, const gb_format *main)
{
    report_unread_archive(readings, main);
    report_tar_amid(readings);
    report_disk_image(readings, main);
    report_arrow(readings);
    report_graph(readings, main);
    report_chance(readings, main);
}
