#include "parsers/registry/names.h"

#include <ctype.h>

#include "parsers/archive/disc_tree.h"
#include "parsers/archive/disk_image.h"
#include "parsers/archive/path.h"
#include "parsers/archive/text.h"
#include "parsers/archive/zip.h"
#include "parsers/codec/codec.h"
#include "parsers/core/unread.h"
#include "parsers/document/model_config.h"
#include "parsers/document/reference_spec.h"
#include "parsers/model/program.h"
#include "parsers/pickle/detect.h"

/* Programs that unpack pass over empty parts and "." at the end of a path, and Windows drops still more. */
gb_bytes gb_name_of_path(gb_bytes path)
{
    while (gb_bytes_ends(path, GB_LITERAL("/")) || gb_bytes_ends(path, GB_LITERAL("/.")))
        path.size--;
    const uint8_t *slash = path.size > 0 ? memrchr(path.data, '/', path.size) : NULL;
    return gb_name_on_windows(slash ? gb_bytes_slice(path, (size_t)(slash - path.data) + 1, SIZE_MAX) : path);
}

gb_bytes gb_name_without_suffix(gb_bytes name)
{
    const uint8_t *dot = memrchr(name.data, '.', name.size);
    return dot ? gb_bytes_slice(name, 0, (size_t)(dot - name.data)) : name;
}

gb_bytes gb_name_plain(gb_bytes name)
{
    while (gb_codec_is_named(name))
        name = gb_name_without_suffix(name);
    return gb_name_on_windows(name);
}

const gb_format *gb_path_promise(gb_bytes path)
{
    return gb_format_promised(gb_name_plain(gb_name_of_path(path)));
}

const gb_format *gb_path_hint(gb_bytes path)
{
    gb_bytes name = gb_name_plain(gb_name_of_path(path));
    if (gb_name_has_suffix(name, ".md .markdown"))
        return gb_format_find("card");
    return gb_name_has_suffix(name, GB_DTD_SUFFIXES) ? gb_format_find("xml") : NULL;
}

bool gb_path_asks_more(const gb_parse *parse, gb_bytes path, gb_bytes other)
{
    gb_bytes name = gb_name_plain(gb_name_of_path(path));
    return gb_name_has_suffix(name, ".json") &&
           gb_model_config_asks_more(parse, name, gb_name_plain(gb_name_of_path(other)));
}

/* As `split` numbers its pieces, in digits or in letters, with or without the word "part". */
static bool is_piece_number(gb_bytes suffix)
{
    if (gb_bytes_starts(suffix, GB_LITERAL(".part")))
        return suffix.size > strlen(".part") && !gb_bytes_is(suffix, ".partial");
    gb_bytes number = gb_bytes_from(suffix, 1);
    bool is_lettered = number.size == 2 && number.data[0] == 'a' && islower(number.data[1]);
    return is_lettered || (number.size >= 2 && gb_bytes_span(number, "0123456789") == number.size);
}

/* As in a.7z.001, a.tar.gz.aa, a.z01, a.r00 and a.part2.rar. */
bool gb_names_a_volume(gb_bytes name)
{
    bool is_rar = gb_name_has_suffix(name, ".rar");
    gb_bytes stem = is_rar ? gb_name_without_suffix(name) : name;
    size_t digits = 0;
    for (; stem.size > 0 && isdigit(stem.data[stem.size - 1]); stem.size--)
        digits++;
    if (is_rar)
        return digits > 0 && gb_name_has_suffix(stem, ".part");
    if (digits == 2 && gb_name_has_suffix(stem, ".z .r"))
        return true;
    stem = gb_name_without_suffix(name);
    const gb_format *whole = is_piece_number(gb_bytes_from(name, stem.size)) ? gb_path_promise(stem) : NULL;
    return whole && whole->gives & GB_GIVES_MEMBERS;
}

/* Lines of text and cells hold no danger, so a name that promises those adds nothing. But the suffix of a
 * table of JSON is also that of a document. */
static bool adds_no_danger(const gb_format *promised, const gb_format *main, gb_bytes name)
{
    if (gb_name_has_suffix(name, ".json"))
        return strcmp(main->name, "json") == 0;
    return promised->is_text && !(promised->gives & GB_GIVES_DOCUMENT);
}

static const gb_format *named_format(gb_bytes path)
{
    const gb_format *promised = gb_path_promise(path);
    return promised ? promised : gb_path_hint(path);
}

static bool was_read_as_named(const gb_parse *parse, gb_bytes name)
{
    const gb_format *promised = gb_format_promised(name);
    const gb_format *main = parse->format ? gb_format_find(parse->format) : NULL;
    if (main && gb_path_asks_more(parse, name, parse->name))
        return false;
    if (!promised || !main || adds_no_danger(promised, main, name))
        return true;
    return gb_format_is_promised(main, name) || gb_formats_are_alike(main, promised) ||
           strcmp(main->name, promised->name) == 0 ||
           promised == gb_format_promised(gb_name_plain(parse->name));
}

/* 7-Zip drops whatever suffix a compressed file has, unless it stands for a tar. gunzip also drops these. */
gb_bytes gb_name_unpacked(gb_bytes name)
{
    const gb_format *promised = gb_format_promised(name);
    if (gb_codec_is_named(name) || (promised && promised->gives & GB_GIVES_MEMBERS))
        return GB_LITERAL("");
    if (gb_name_has_suffix(name, "-gz"))
        return gb_bytes_slice(name, 0, name.size - strlen("-gz"));
    if (gb_name_has_suffix(name, "-z _z"))
        return gb_bytes_slice(name, 0, name.size - strlen("-z"));
    return gb_name_without_suffix(name);
}

/* As wget and logrotate number their copies: a.yaml.1 and a.xml.gz.2. */
bool gb_names_a_copy_of_a_document(gb_bytes name)
{
    gb_bytes stem = gb_name_without_suffix(name);
    gb_bytes number = gb_bytes_from(name, stem.size + 1);
    const gb_format *promised = named_format(stem);
    return number.size > 0 && gb_bytes_span(number, "0123456789") == number.size && promised &&
           promised->gives & GB_GIVES_DOCUMENT;
}

/* `stored` is a name under which some program writes the content, as 7-Zip does with that in a gzip header.
 */
void gb_check_stored_name(gb_parse *parse, gb_bytes stored, const char *origin)
{
    if (stored.size == 0 || was_read_as_named(parse, gb_name_plain(gb_name_of_path(stored))))
        return;
    gb_add_finding(parse, GB_NOTE_FALSE_SUFFIX, GB_AT(.target = stored),
                   "%s names it as %s, and it was read as %s", origin, gb_path_promise(stored)->name,
                   parse->format);
    parse->session->incomplete = true;
}

bool gb_names_a_graph(gb_bytes name)
{
    return gb_name_has_suffix(name, GB_PROGRAM_NAMES " " GB_TEXT_PROTO_SUFFIXES);
}

/* These promise no format, but torch, onnx or TensorFlow load such a file without asking for a signature. */
static bool names_a_model(gb_bytes name)
{
    return gb_name_has_suffix(name, GB_CHECKPOINT_SUFFIXES) || gb_names_a_graph(name);
}

static bool has_free_start(const gb_format *format)
{
    return format->is_text || format->gives & GB_GIVES_MEMBERS || format->lies != GB_LIES_AT_START;
}

/* A pickle can pass for any format that leaves its first bytes free, and a graph for still more. */
static void check_unpacked_model(gb_parse *parse, gb_bytes unpacked)
{
    const gb_format *main = parse->format ? gb_format_find(parse->format) : NULL;
    gb_bytes name = gb_name_plain(unpacked);
    if (!main || !(has_free_start(main) ? names_a_model(name) : gb_names_a_graph(name)))
        return;
    gb_add_finding(parse, GB_NOTE_SECOND_READING, GB_AT(.target = unpacked),
                   "as a model, which was not checked");
    parse->session->incomplete = true;
}

/* A card or a DTD is found only under its own suffix. */
static void check_unpacked_hint(gb_parse *parse, gb_bytes unpacked)
{
    const gb_format *hinted = unpacked.size > 0 && !gb_path_promise(unpacked) ? gb_path_hint(unpacked) : NULL;
    if (!hinted || !parse->format || hinted == gb_path_hint(parse->name))
        return;
    gb_add_finding(parse, GB_NOTE_SECOND_READING, GB_AT(.target = unpacked), "as %s, which was not checked",
                   hinted->name);
    parse->session->incomplete = true;
}

void gb_check_unpacked_name(gb_parse *parse, gb_bytes unpacked)
{
    gb_check_stored_name(parse, unpacked, "a program that unpacks it");
    check_unpacked_hint(parse, unpacked);
    check_unpacked_model(parse, unpacked);
}

/* ---- A member's other names ---- */

static bool fits_a_disk(gb_bytes head, gb_bytes name)
{
    return gb_disk_image_is_named(name) &&
           (gb_disk_image_fits_name(head, name, false) || gb_disc_count_anchors(head) > 0);
}

bool gb_other_names_find_disk(const gb_other_name *others, gb_source *source, bool *ret_is_disk)
{
    *ret_is_disk = false;
    for (; others && !*ret_is_disk; others = others->next) {
        gb_bytes name = gb_name_plain(gb_name_of_path(others->path));
        if (gb_disk_image_is_named(name) && !gb_source_fill(source, GB_DISK_IMAGE_HEAD_BYTES))
            return false;
        *ret_is_disk = fits_a_disk(source->window, name);
    }
    return true;
}

/* These promise no format of their own, but send a file to fsspec, torch, 7-Zip or a reader of tables. */
static bool brings_a_reader(gb_bytes name, gb_bytes own_name, const char *format)
{
    if (gb_reference_spec_is_named(name))
        return !gb_reference_spec_is_named(own_name);
    if (gb_name_has_suffix(name, ".pt2"))
        return !gb_name_has_suffix(own_name, ".pt2");
    if (gb_name_has_suffix(name, ".b64"))
        return !gb_name_has_suffix(own_name, ".b64");
    if (gb_zip_is_named_as_volume(name))
        return strcmp(format, "zip") == 0;
    return gb_name_has_suffix(name, ".jsonl .ndjson .jsonlines") && strcmp(format, "jsonl") != 0;
}

bool gb_path_brings_a_reader(gb_bytes path)
{
    gb_bytes name = gb_name_plain(gb_name_of_path(path));
    return brings_a_reader(name, GB_LITERAL(""), "zip") || gb_disk_image_is_named(name) ||
           names_a_model(name);
}

static bool names_another_format(gb_bytes name, gb_bytes own_name)
{
    return name.size > 0 && named_format(name) && named_format(name) != named_format(own_name);
}

static bool adds_a_model(gb_bytes name, gb_bytes own_name)
{
    return gb_names_a_graph(name) ? !gb_names_a_graph(own_name)
                                  : names_a_model(name) && !names_a_model(own_name);
}

bool gb_name_brings_more(gb_bytes name, gb_bytes own_name, const char *format, gb_bytes content)
{
    gb_bytes plain = gb_name_plain(name);
    gb_bytes own_plain = gb_name_plain(own_name);
    if (brings_a_reader(plain, own_plain, format))
        return true;
    if (adds_a_model(plain, own_plain) && (named_format(own_plain) || gb_names_a_graph(plain)))
        return true;
    if (!gb_codec_detect(content))
        return fits_a_disk(content, plain) && !fits_a_disk(content, own_plain);
    return names_another_format(name, own_name) || names_another_format(gb_name_unpacked(name), own_name) ||
           adds_a_model(gb_name_unpacked(name), gb_name_unpacked(own_name)) ||
           (gb_disk_image_is_named(plain) && !gb_disk_image_is_named(own_plain));
}

/* Only the checks of a document look at more than the suffix. */
static bool stored_name_asks_more(const gb_parse *parse, gb_bytes stored)
{
    gb_bytes name = gb_name_plain(gb_name_of_path(stored));
    gb_bytes own_name = gb_name_plain(parse->name);
    const gb_format *named = named_format(name);
    if (gb_bytes_equal(name, own_name))
        return false;
    return (named && named->gives & GB_GIVES_DOCUMENT) || brings_a_reader(name, own_name, parse->format) ||
           adds_a_model(name, own_name) ||
           (gb_disk_image_is_named(name) && !gb_disk_image_is_named(own_name));
}

/* People rename compressed files, so this leaves the report complete. */
void gb_count_under_stored_name(gb_parse *parse, gb_bytes stored, uint64_t size)
{
    if (parse->format && stored_name_asks_more(parse, stored))
        gb_count_unread(parse, GB_LITERAL(""), size, GB_UNREAD_UNSUPPORTED);
}

static void doubt_name(gb_parse *parse, gb_bytes path, const char *reason)
{
    gb_add_finding(parse, GB_NOTE_SECOND_READING, GB_AT(.target = path), "%s, which was not checked", reason);
    parse->session->incomplete = true;
}

void gb_other_names_check(gb_parse *parse, const gb_other_name *others, bool is_disk)
{
    /* Without a format, it is counted as unread. */
    if (!parse->format || parse->failed)
        return;
    if (is_disk && strcmp(parse->format, "iso") != 0)
        doubt_name(parse, GB_LITERAL(""), "under another name it is the image of a disk");
    for (; others; others = others->next) {
        gb_bytes name = gb_name_of_path(others->path);
        if (brings_a_reader(gb_name_plain(name), parse->name, parse->format))
            doubt_name(parse, others->path, "under another name it has another reading");
        if (parse->compression_count > 0)
            gb_check_unpacked_name(parse, gb_name_unpacked(name));
    }
}
