/* The containers: how each is recognised, and how it is walked. */
#include <archive.h>

#include "parsers/archive/ar.h"
#include "parsers/archive/cab.h"
#include "parsers/archive/disc.h"
#include "parsers/archive/library.h"
#include "parsers/archive/rar.h"
#include "parsers/archive/rpm_stripped.h"
#include "parsers/archive/seven_zip.h"
#include "parsers/archive/tar.h"
#include "parsers/archive/tar_header.h"
#include "parsers/archive/text.h"
#include "parsers/archive/witness.h"
#include "parsers/archive/zip_records.h"
#include "parsers/unpack/archive.h"
#include "parsers/unpack/selection.h"
#include "worker/wire/families/package.h"

#define BINARY_CPIO_HEADER_BYTES 26

static bool walk_tar(gb_walk *walk, const gb_listing *listing)
{
    return gb_tar_walk(walk, listing->source);
}

static bool walk_library(gb_walk *walk, const gb_listing *listing)
{
    return gb_library_walk(walk, listing->format, listing->source);
}

static bool parse_tar_as(gb_parse *parse, gb_source *source, const gb_layer *layer)
{
    GB_AUTO(gb_listing) listing = {parse, GB_IN_TAR, walk_tar, source};
    return gb_archive_parse(&listing, layer);
}

static bool parse_tar(gb_parse *parse, gb_source *source)
{
    return parse_tar_as(parse, source, NULL);
}

static bool parse_layer(gb_parse *parse, gb_source *source)
{
    return parse_tar_as(parse, source, parse->context.layer);
}

static bool parse_zip(gb_parse *parse, gb_source *source)
{
    gb_bytes whole;
    GB_AUTO(gb_zip) zip = {0};
    GB_AUTO(gb_listing) listing = {parse, GB_IN_ZIP, gb_listing_walk_zip, source, .zip = &zip};
    if (!gb_source_view(source, &whole) || !gb_zip_read_records(&zip, parse, whole))
        return false;
    gb_pass_over_unselected(&zip);
    gb_zip_skip_unreadable(&zip);
    return gb_archive_parse(&listing, NULL);
}

static bool parse_with(gb_parse *parse, gb_source *source, gb_container container, gb_library_format format)
{
    GB_AUTO(gb_listing) listing = {parse, container, walk_library, source, &format};
    return gb_archive_parse(&listing, NULL);
}

static bool parse_ar(gb_parse *parse, gb_source *source)
{
    gb_library_format format = {archive_read_support_format_ar};
    return gb_ar_check_headers(parse, source, &format.ar_table) &&
           parse_with(parse, source, GB_IN_AR, format);
}

static bool parse_cpio(gb_parse *parse, gb_source *source)
{
    return parse_with(parse, source, GB_IN_OTHER,
                      (gb_library_format){archive_read_support_format_cpio, .fills_empty_members = true});
}

static bool parse_7z(gb_parse *parse, gb_source *source)
{
    gb_library_format format = {
        archive_read_support_format_7zip, .seeks = true,          .compresses = true,
        .hides_reparse_points = true,     .may_lack_names = true, .explain = gb_seven_zip_explain};
    GB_AUTO(gb_listing) listing = {parse, GB_IN_OTHER, walk_library, source, &format};
    gb_bytes whole;
    return gb_archive_parse(&listing, NULL) && gb_source_view(source, &whole) &&
           gb_seven_zip_check(&listing, whole);
}

static bool parse_rar(gb_parse *parse, gb_source *source)
{
    gb_library_format old = {archive_read_support_format_rar,
                             .seeks = true,
                             .compresses = true,
                             .hides_reparse_points = true,
                             .next_crc = gb_rar_next_crc,
                             .respells = gb_rar_respells,
                             .has_cut_names = true,
                             .check_next = gb_rar4_check_next};
    gb_library_format current = {archive_read_support_format_rar5,
                                 .seeks = true,
                                 .compresses = true,
                                 .hides_reparse_points = true,
                                 .sizes_folders = true,
                                 .respells = gb_rar_respells,
                                 .has_cut_names = true,
                                 .check_next = gb_rar5_check_next};
    return gb_source_fill(source, GB_CODEC_SAMPLE_BYTES) &&
           parse_with(parse, source, GB_IN_OTHER,
                      gb_bytes_starts(source->window, GB_LITERAL("Rar!\x1A\x07\0")) ? old : current);
}

static bool parse_cab(gb_parse *parse, gb_source *source)
{
    gb_bytes whole;
    if (!gb_source_view(source, &whole))
        return false;
    gb_cab_folders folders = gb_cab_check_folders(whole);
    gb_library_format format = {archive_read_support_format_cab, .compresses = true,
                                .hides_reparse_points = true, .skips_wrongly = true,
                                .has_frail_content = folders != GB_CAB_AGREES};
    if (!parse_with(parse, source, GB_IN_OTHER, format))
        return false;
    if (folders == GB_CAB_DIFFERS) {
        gb_add_finding(parse, GB_NOTE_SECOND_READING, NULL, "7-Zip may find other content in it");
        parse->session->incomplete = true;
    }
    return true;
}

static bool walk_disc(gb_walk *walk, const gb_listing *listing)
{
    return gb_disc_walk(walk, (gb_disc *)listing->format);
}

static bool parse_iso(gb_parse *parse, gb_source *source)
{
    GB_AUTO(gb_disc) disc = {0};
    GB_AUTO(gb_listing) listing = {parse, GB_IN_OTHER, walk_disc, source, &disc};
    if (!gb_disc_open(&disc, parse, source))
        return false;
    if (gb_witness_finds_self_extractor(disc.trees.image))
        gb_witness_note_other_archive(parse);
    return gb_archive_parse(&listing, NULL);
}

static bool walk_stripped(gb_walk *walk, const gb_listing *listing)
{
    return gb_rpm_stripped_walk(walk, listing->format, listing->source);
}

static bool parse_stripped(gb_parse *parse, const gb_rpm *rpm, gb_source *payload)
{
    gb_rpm_files files;
    GB_AUTO(gb_listing) listing = {parse, GB_IN_RPM, walk_stripped, payload, &files, .rpm = rpm};
    return gb_rpm_files_read(parse, &rpm->header, &files) && gb_archive_parse(&listing, NULL);
}

static bool parse_rpm_payload(gb_parse *parse, const gb_rpm *rpm, gb_source *payload)
{
    static const gb_library_format cpio = {archive_read_support_format_cpio};
    if (!gb_source_fill(payload, GB_MAX_BID_BYTES))
        return false;
    if (gb_witness_finds_unread_archive(payload->window))
        gb_witness_note_other_archive(parse);
    if (payload->window.size == 0)
        return gb_fail(parse, GB_MALFORMED_TRUNCATED, NULL, "the rpm has no payload");
    if (gb_bytes_starts(payload->window, GB_LITERAL("DLT")))
        return gb_fail(parse, GB_UNSUPPORTED_FORMAT, NULL, "the rpm's payload is a delta");
    if (gb_bytes_starts(payload->window, GB_RPM_STRIPPED_MAGIC))
        return parse_stripped(parse, rpm, payload);
    GB_AUTO(gb_listing) listing = {parse, GB_IN_RPM, walk_library, payload, &cpio, .rpm = rpm};
    return gb_archive_parse(&listing, NULL);
}

static bool parse_rpm(gb_parse *parse, gb_source *source)
{
    gb_bytes whole;
    gb_rpm rpm;
    if (!gb_source_view(source, &whole) || !gb_rpm_open(&rpm, parse, whole))
        return false;
    GB_AUTO(gb_source) packed = gb_source_of_bytes(parse, rpm.payload);
    const gb_codec *codec = gb_codec_detect(rpm.payload);
    if (!codec)
        return parse_rpm_payload(parse, &rpm, &packed);
    GB_AUTO(gb_source) plain = gb_codec_open(codec, parse, &packed);
    return parse_rpm_payload(parse, &rpm, &plain);
}

/* A table of numbers has a block with a fitting checksum now and then, but no NUL. */
static size_t find_tar(gb_bytes block, uint64_t offset)
{
    (void)offset;
    return gb_tar_is_header(block) && gb_bytes_has(block, 0) ? 0 : SIZE_MAX;
}

static gb_match match_start(const gb_sample *sample, gb_bytes magic)
{
    return gb_bytes_starts(sample->head, magic) ? GB_MATCH_MAGIC : GB_MATCH_NONE;
}

static gb_match detect_ar(const gb_sample *sample)
{
    return match_start(sample, GB_LITERAL("!<arch>\n"));
}

static gb_match detect_7z(const gb_sample *sample)
{
    return match_start(sample, GB_LITERAL("7z\xBC\xAF\x27\x1C"));
}

static gb_match detect_rar(const gb_sample *sample)
{
    return match_start(sample, GB_LITERAL("Rar!\x1A\x07"));
}

static gb_match detect_cab(const gb_sample *sample)
{
    return match_start(sample, GB_LITERAL("MSCF\0\0\0\0"));
}

static gb_match detect_rpm(const gb_sample *sample)
{
    return match_start(sample, GB_RPM_MAGIC);
}

/* Two bytes are too little to go by, so the first name must end where the header says. */
static bool is_binary_cpio(gb_bytes head)
{
    bool is_little_endian = gb_bytes_starts(head, GB_LITERAL("\xC7\x71"));
    if (head.size <= BINARY_CPIO_HEADER_BYTES ||
        (!is_little_endian && !gb_bytes_starts(head, GB_LITERAL("\x71\xC7"))))
        return false;
    size_t name_size = head.data[20 + is_little_endian] << 8 | head.data[21 - is_little_endian];
    return name_size > 1 &&
           gb_bytes_index(gb_bytes_slice(head, BINARY_CPIO_HEADER_BYTES, name_size), 0) == name_size - 1;
}

static gb_match detect_cpio(const gb_sample *sample)
{
    gb_bytes head = sample->head;
    if (is_binary_cpio(head))
        return GB_MATCH_WEAK_MAGIC;
    /* A text header has at least 76 digits, and then a name that ends in a NUL. */
    bool is_text_header = gb_bytes_starts(head, GB_LITERAL("07070")) &&
                          gb_bytes_span(gb_bytes_slice(head, 0, 18), "0123456789abcdefABCDEF") == 18;
    return is_text_header && gb_bytes_has(gb_bytes_slice(head, 76, 4 * GB_KIB), 0) ? GB_MATCH_MAGIC
                                                                                   : GB_MATCH_NONE;
}

#define ARCHIVE .gives = GB_GIVES_MEMBERS, .abilities = GB_CAN_READ | GB_CAN_EXTRACT

const gb_format gb_layer_format = {"tar", ARCHIVE, .parse = parse_layer};

/* tar comes first, since its header starts with a name, which can look like any signature. */
static const gb_format *const formats[] = {
    &(const gb_format){"tar", ".tar .tgz .taz .tbz .tbz2 .tlz .txz .tzst .gem .crate", ARCHIVE,
                       .lies = GB_LIES_AT_BLOCKS, .detect = gb_tar_detect, .find = find_tar,
                       .parse = parse_tar},
    &(const gb_format){"ar", GB_DEB_SUFFIXES, ARCHIVE, .detect = detect_ar, .parse = parse_ar},
    &(const gb_format){"7z", ".7z", ARCHIVE, .detect = detect_7z, .parse = parse_7z},
    &(const gb_format){"rar", ".rar", ARCHIVE, .detect = detect_rar, .parse = parse_rar},
    &(const gb_format){"cab", ".cab", ARCHIVE, .detect = detect_cab, .parse = parse_cab},
    &(const gb_format){"rpm", ".rpm", ARCHIVE, .detect = detect_rpm, .parse = parse_rpm},
    &(const gb_format){"cpio", ".cpio", ARCHIVE, .detect = detect_cpio, .parse = parse_cpio},
    &(const gb_format){"iso", ".iso", ARCHIVE, .detect = gb_disc_detect, .parse = parse_iso},
    &(const gb_format){"zip", ".zip .jar .war .ear .whl .nupkg .snupkg .vsix .conda", ARCHIVE,
                       .lies = GB_LIES_AT_END, .detect = gb_zip_detect, .find = gb_zip_find,
                       .parse = parse_zip},
    NULL,
};

static void add_versions(gb_buffer *out)
{
    gb_buffer_printf(out, "%s\n", archive_version_string());
    gb_codecs_versions(out);
}

const gb_family gb_archive_family = {formats, gb_codecs_warm, add_versions};
