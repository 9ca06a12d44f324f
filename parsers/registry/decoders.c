#include "parsers/core/decoders.h"

#include "parsers/core/open.h"
#include "parsers/core/quiet.h"
#include "parsers/document/xml_encoding.h"
#include "parsers/media/formats.h"
#include "parsers/media/sound/id3.h"
#include "parsers/text/text.h"

bool gb_format_is_media(const gb_format *format)
{
    return format && (format->gives & (GB_GIVES_MEDIA | GB_GIVES_PAGES) || format == &gb_nifti_format ||
                      format == &gb_mesh_format);
}

bool gb_path_promises_media(gb_bytes path)
{
    return gb_format_is_media(gb_path_promise(path));
}

/* XML has no NUL. Space or tags that outlast `head` could be followed by anything. */
bool gb_starts_as_manifest(gb_bytes head)
{
    const gb_bytes mark = GB_LITERAL("\xEF\xBB\xBF");
    const size_t shortest = strlen("<MPD dash:profile");
    gb_bytes rest = gb_id3_after(head);
    if (gb_bytes_starts(rest, mark))
        rest = gb_bytes_slice(rest, mark.size, SIZE_MAX);
    rest = gb_bytes_slice(gb_text_skip_space(rest), 0, shortest);
    if (rest.size == 0)
        return head.size >= GB_SAMPLE_BYTES;
    if (rest.data[0] == '<')
        return !memchr(rest.data, 0, rest.size);
    /* libxml2 reads EBCDIC too. */
    if (gb_bytes_starts(rest, GB_XML_EBCDIC_START))
        return true;
    /* A tag that is left is of an unknown version. */
    return gb_bytes_starts(rest, GB_LITERAL("#EXTM3U")) || gb_bytes_starts(rest, GB_LITERAL("ffconcat")) ||
           gb_bytes_starts(rest, GB_LITERAL("ID3"));
}

/* An IPTC file is a run of tagged fields, and Pillow opens those of the picture as a file of any format. A
 * TGA or NIfTI file may start with the same byte. */
static bool starts_as_iptc(gb_bytes head)
{
    const size_t field_bytes = 5;
    const unsigned marker = 0x1C;
    const unsigned picture = 0x080A;
    const unsigned long_form = 0x8000;
    size_t at = 0;
    while (at + field_bytes <= head.size) {
        size_t size = gb_bytes_be(head, at + 3, 2);
        if (head.data[at] != marker)
            return false;
        if (gb_bytes_be(head, at + 1, 2) == picture || size >= long_form)
            return true;
        at += field_bytes + size;
    }
    return head.size >= GB_SAMPLE_BYTES;
}

bool gb_starts_as_postscript(gb_bytes head)
{
    return gb_bytes_starts(head, GB_LITERAL("%!PS")) ||
           gb_bytes_starts(head, GB_LITERAL("\xC5\xD0\xD3\xC6")) || starts_as_iptc(head);
}

bool gb_path_names_postscript(gb_bytes path)
{
    /* Tidied, a.eps/. is a.eps. */
    while (gb_bytes_ends(path, GB_LITERAL("/")) || gb_bytes_ends(path, GB_LITERAL("/.")))
        path.size--;
    return gb_name_has_suffix(path, ".eps .ps");
}

/* Short signatures count only under a name of their kind, and MP3 may need its own. */
bool gb_starts_as_media(const gb_parse *parse, gb_bytes head)
{
    GB_AUTO(gb_quiet) quiet = {0};
    gb_quiet_start(&quiet, parse);
    quiet.parse.name = GB_LITERAL(".mp3");
    GB_AUTO(gb_source) source = gb_source_of_bytes(&quiet.parse, head);
    gb_sample sample;
    if (gb_starts_as_manifest(head) || !gb_sample_take(&quiet.parse, &source, &sample))
        return false;
    for (const gb_format *const *format = gb_formats(); *format; format++) {
        if (gb_format_is_media(*format) && (*format)->detect && (*format)->detect(&sample) != GB_MATCH_NONE)
            return true;
    }
    return false;
}

/* In the path of a picture, FFmpeg 7 expands the characters of a glob that follow a percent sign. So %{..,a%}
 * is the folder above. */
static bool has_glob_of_folders(gb_bytes path)
{
    bool has_glob = false;
    for (size_t i = 1; i < path.size; i++) {
        if (has_glob && path.data[i] == '/')
            return true;
        has_glob |= path.data[i - 1] == '%' && path.data[i] != 0 && strchr("*?[]{}", path.data[i]);
    }
    return false;
}

void gb_check_decoded_path(gb_parse *parse, gb_bytes path)
{
    if (!has_glob_of_folders(path))
        return;
    gb_add_finding(parse, GB_NOTE_SECOND_READING, GB_AT(.target = path),
                   "FFmpeg may take it for a pattern, because of a percent sign; rename it");
    parse->session->incomplete = true;
}

void gb_doubt_media(gb_parse *parse, const gb_where *where)
{
    gb_add_finding(
        parse, GB_NOTE_SECOND_READING, where,
        "a loader hands it to a decoder of media, and it is in no format of media that glovebox knows");
    parse->session->incomplete = true;
}
