#include "parsers/upload/media/manifests.h"

#include "parsers/archive/zip.h"
#include "parsers/archive/zip_records.h"
#include "parsers/core/decoders.h"
#include "parsers/core/open.h"
#include "parsers/table/feature.h"
#include "parsers/text/text.h"
#include "parsers/upload/media/mesh_paths.h"
#include "parsers/upload/vote.h"

/* FFmpeg looks at no more than this to choose a format. */
#define PROBED_BYTES GB_MIB

static unsigned decoders_of(const gb_feature *feature)
{
    if (feature->kind == GB_FEATURE_MEDIA)
        return strcmp(feature->report_name, "image") == 0 ? GB_DECODES_PICTURES : GB_DECODES_OTHERS;
    unsigned decoders = 0;
    for (size_t i = 0; i < feature->child_count; i++)
        decoders |= decoders_of(&feature->children[i]);
    return decoders;
}

unsigned gb_decoders_of_features(gb_value features)
{
    GB_AUTO(gb_region) region = {0};
    gb_feature columns = gb_features_read(&region, features);
    return decoders_of(&columns);
}

unsigned gb_decoders_of_loaders(unsigned loaders)
{
    unsigned decoders = 0;
    if (loaders & (1U << GB_FILE_IMAGE | 1U << GB_FILE_TAR))
        decoders |= GB_DECODES_PICTURES | GB_DECODES_UNNAMED;
    if (loaders & GB_LOADERS_OF_MEDIA & ~(1U << GB_FILE_IMAGE))
        decoders |= GB_DECODES_OTHERS | GB_DECODES_UNNAMED;
    return decoders;
}

/* nibabel goes by the name, and undoes these kinds of compression. */
static bool is_named_gifti(gb_bytes path)
{
    return gb_name_has_suffix(path, ".gii .gii.gz .gii.bz2 .gii.zst");
}

/* `datasets` cuts a path at a question mark before it tells trimesh the format. */
static bool is_named_mesh(gb_bytes path, const char *suffixes)
{
    return gb_name_has_suffix(path, suffixes) || gb_name_has_suffix(gb_text_before(path, "?"), suffixes);
}

/* The scan holds a file that is named as media to be so. */
bool gb_path_may_hold_manifest(gb_bytes path)
{
    return !gb_path_promises_media(path) || is_named_mesh(path, ".glb .ply");
}

bool gb_file_may_hold_manifest(gb_bytes path, gb_bytes head)
{
    return is_named_gifti(path) || is_named_mesh(path, ".glb .ply") || gb_name_has_suffix(path, ".zip") ||
           gb_starts_as_manifest(head);
}

static void doubt(gb_parse *parse, gb_bytes member)
{
    gb_add_finding(parse, GB_NOTE_SECOND_READING, GB_AT(.member = member),
                   "a loader may hand it to a decoder of media, which would open the files that it names");
    parse->session->incomplete = true;
}

/* Annotations in XML and plain lists of songs lie beside many recordings. FFmpeg follows neither: it wants
 * one of these words for DASH, IMF, HLS or a concatenation. */
static bool has_word_of_manifest(gb_bytes start)
{
    static const char *const words[] = {"dash:profile", "3gpp:pss:profile:dash", "<compositionplaylist",
                                        "#ext-x-", "ffconcat"};
    GB_AUTO(gb_buffer) lower = {0};
    gb_buffer_add_bytes(&lower, start);
    for (size_t i = 0; i < lower.size; i++) {
        if (lower.data[i] >= 'A' && lower.data[i] <= 'Z')
            lower.data[i] += 'a' - 'A';
    }
    for (size_t i = 0; i < GB_COUNT(words); i++) {
        if (gb_text_has(gb_buffer_bytes(&lower), words[i]))
            return true;
    }
    return false;
}

/* Writers leave the attribute empty. UTF-16 or an entity could spell it in another way. */
static bool gifti_names_files(gb_bytes text)
{
    const char *attribute = "ExternalFileName";
    if ((text.size > 0 && memchr(text.data, 0, text.size)) || gb_text_has(text, "<!ENTITY"))
        return true;
    for (size_t at; (at = gb_text_find(text, attribute)) != SIZE_MAX;) {
        text = gb_bytes_slice(text, at + strlen(attribute), SIZE_MAX);
        if (!gb_bytes_starts(text, GB_LITERAL("=\"\"")))
            return true;
    }
    return false;
}

static bool read_gifti(gb_parse *parse, gb_source *source)
{
    gb_bytes text;
    if (!gb_source_view(source, &text))
        return false;
    /* No XML starts as macOS's ._NAME does. */
    if (!gb_bytes_starts(text, GB_LITERAL("\0\x05")) && gifti_names_files(text))
        doubt(parse, (gb_bytes){0});
    return true;
}

static bool check_mesh(gb_parse *parse, gb_source *source, gb_bytes path, gb_bytes member)
{
    gb_bytes whole;
    if (!gb_source_view(source, &whole))
        return false;
    if ((is_named_mesh(path, ".ply") && gb_ply_leads_out(whole)) ||
        (is_named_mesh(path, ".glb") && gb_glb_leads_out(parse, whole)))
        doubt(parse, member);
    return true;
}

/* `member` is empty for a loose file. */
static bool check_file(gb_parse *parse, gb_source *source, gb_bytes member)
{
    static const gb_format gifti = {.name = "xml", .internal = true, .parse = read_gifti};
    GB_AUTO(gb_tape) nested = {0};
    gb_bytes path = member.size > 0 ? member : gb_bytes_of(parse->session->task->name);
    if (is_named_mesh(path, ".glb .ply") && !check_mesh(parse, source, path, member))
        return false;
    if (!gb_source_fill(source, GB_SAMPLE_BYTES))
        return false;
    if (gb_starts_as_manifest(source->window)) {
        if (!gb_source_fill(source, PROBED_BYTES))
            return false;
        if (has_word_of_manifest(gb_bytes_slice(source->window, 0, PROBED_BYTES)))
            doubt(parse, member);
    }
    gb_member surface = {.path = member.size > 0 ? member : parse->name, .format = &gifti};
    return !is_named_gifti(path) || gb_open_member(parse, &surface, source, &nested);
}

/* Hidden members count too, and so do links, which Python unpacks as files. */
static bool read_zip(gb_parse *parse, gb_source *source)
{
    GB_AUTO(gb_zip) zip = {0};
    gb_bytes whole;
    gb_zip_end end;
    if (!gb_source_view(source, &whole))
        return false;
    if (!gb_zip_find_end(whole, &end))
        return true;
    if (!gb_zip_open(&zip, parse, whole))
        return false;
    for (const gb_zip_entry *each = zip.entries; each < zip.entries + zip.count; each++) {
        gb_check_decoded_path(parse, each->entry.path);
        gb_check_decoded_path(parse, each->entry.other_path);
        if (each->is_skipped || each->entry.size == 0 || !gb_path_may_hold_manifest(each->entry.path))
            continue;
        GB_AUTO(gb_source) content = gb_zip_content(&zip, each);
        if (!check_file(parse, &content, each->entry.path))
            return false;
    }
    return true;
}

bool gb_manifests_check(gb_parse *parse, gb_source *source)
{
    static const gb_format zip = {.name = "zip", .internal = true, .parse = read_zip};
    GB_AUTO(gb_tape) nested = {0};
    gb_tape_map(&parse->result);
    gb_tape_end(&parse->result);
    /* Another step reads the file to its end. */
    parse->partial = true;
    if (!check_file(parse, source, (gb_bytes){0}))
        return false;
    return !gb_name_has_suffix(parse->name, ".zip") ||
           gb_open_member(parse, &(gb_member){.path = parse->name, .format = &zip}, source, &nested);
}
