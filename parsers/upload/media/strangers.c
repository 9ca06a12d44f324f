#include "parsers/upload/media/strangers.h"

#include "parsers/core/decoders.h"
#include "parsers/table/named_files.h"
#include "parsers/upload/media/manifests.h"
#include "parsers/upload/media/split.h"

static gb_bytes last_suffix(gb_bytes name)
{
    const uint8_t *dot = name.size > 0 ? memrchr(name.data, '.', name.size) : NULL;
    return gb_bytes_slice(name, dot ? (size_t)(dot - name.data) : name.size, SIZE_MAX);
}

static gb_file_kind last_kind(gb_bytes path)
{
    return gb_file_kind_for_loaders(last_suffix(gb_path_name(path)));
}

/* The loader of a folder takes a file by its last suffix but one too. */
static bool is_named_for_decoders(gb_bytes path)
{
    gb_bytes stem = gb_bytes_slice(path, 0, path.size - last_suffix(gb_path_name(path)).size);
    return last_kind(path) > GB_FILE_IMAGE || last_kind(stem) > GB_FILE_IMAGE;
}

/* Pillow reads many more formats of pictures than we know. */
bool gb_file_suits_decoders(const gb_parse *parse, gb_bytes path, gb_bytes head)
{
    if (head.size == 0 || gb_starts_as_media(parse, head))
        return true;
    return last_kind(path) == GB_FILE_IMAGE && !gb_starts_as_manifest(head);
}

void gb_strangers_check_name(gb_parse *parse, gb_bytes head)
{
    gb_bytes name = gb_bytes_of(parse->session->task->name);
    if (is_named_for_decoders(name) && !gb_path_promises_media(name) && gb_starts_as_manifest(head))
        gb_doubt_media(parse, NULL);
}

bool gb_strangers_put_start(gb_parse *parse, gb_source *source, gb_tape *out)
{
    gb_bytes name = gb_bytes_of(parse->session->task->name);
    if (!gb_source_fill(source, GB_SAMPLE_BYTES))
        return false;
    gb_put_bool(out, "is_postscript", gb_starts_as_postscript(source->window));
    if (gb_path_promises_media(name))
        return true;
    gb_put_bool(out, "suits", gb_file_suits_decoders(parse, name, source->window));
    gb_put_bool(out, "lacks_manifest", !gb_file_may_hold_manifest(name, source->window));
    return true;
}

/* The loaders of zips and of WebDataset go by a member's last suffix. */
static bool is_stranger(gb_value member)
{
    gb_bytes path = gb_value_bytes(gb_value_get(member, "path"));
    gb_value format = gb_value_get(gb_value_get(member, "nested"), "format");
    if (last_kind(path) <= GB_FILE_IMAGE || gb_path_promises_media(path) ||
        gb_value_is(format, "appledouble") || gb_value_is(gb_value_get(member, "type"), "directory"))
        return false;
    for (const gb_format *const *known = gb_formats(); *known; known++) {
        if (gb_value_is(format, (*known)->name))
            return !gb_format_is_media(*known);
    }
    return true;
}

/* Python unpacks a zip's link as a file that holds its target. */
static bool has_link_of_postscript(gb_value nested)
{
    GB_EACH_ITEM (member, gb_value_get(gb_value_get(nested, "result"), "members")) {
        if (gb_starts_as_postscript(gb_value_bytes(gb_value_get(member, "target"))))
            return true;
    }
    return false;
}

void gb_strangers_put_member(const gb_parse *parse, gb_value nested, gb_tape *out)
{
    gb_put_bool(out, "holds_postscript", parse->session->has_postscript || has_link_of_postscript(nested));
    GB_EACH_ITEM (member, gb_value_get(gb_value_get(nested, "result"), "members")) {
        if (is_stranger(member)) {
            gb_put_bool(out, "holds_stranger", true);
            return;
        }
    }
}

static void mark_beneath(gb_round *round, gb_bytes folder, gb_bytes path)
{
    size_t file = gb_listing_find_beneath(&round->listing, folder, path);
    if (file != GB_NO_POSITION)
        round->media[file].is_decoded = true;
}

static void mark_postscript(gb_round *round, gb_bytes path)
{
    size_t file = gb_listing_find_beneath(&round->listing, GB_LITERAL(""), path);
    if (file != GB_NO_POSITION)
        round->media[file].is_postscript = true;
}

void gb_strangers_mark(gb_round *round, gb_bytes path, gb_value result)
{
    if (round->media && gb_value_bool(gb_value_get(gb_value_get(result, "content"), "has_postscript_text")))
        mark_postscript(round, path);
    for (gb_iter cells = gb_value_iter(gb_value_get(result, "cells")); round->media && cells.left > 0;) {
        gb_named_file named = gb_named_file_read(&cells);
        if (!(named.uses & GB_FILE_IS_DECODED))
            continue;
        mark_beneath(round, GB_LITERAL(""), named.path);
        mark_beneath(round, gb_path_folder(path), named.path);
    }
}

void gb_strangers_take(gb_round *round, size_t file, gb_value content)
{
    gb_file_media *media = &round->media[file];
    media->suits_decoders = gb_value_bool(gb_value_get(content, "suits"));
    media->holds_stranger = gb_value_bool(gb_value_get(content, "holds_stranger"));
    media->lacks_manifest = gb_value_bool(gb_value_get(content, "lacks_manifest"));
    media->is_postscript = gb_value_bool(gb_value_get(content, "is_postscript"));
    media->holds_postscript = gb_value_bool(gb_value_get(content, "holds_postscript"));
}

/* A figure may lie beside a table, since a cell that names one is doubted. Only the loaders of media unpack.
 */
void gb_strangers_report_postscript(gb_round *round, bool loads_media)
{
    for (size_t i = 0; i < round->listing.count; i++) {
        const gb_file_media *media = &round->media[i];
        gb_bytes path = round->listing.paths[i];
        if ((media->is_postscript && !gb_path_names_postscript(path)) ||
            (media->holds_postscript && loads_media))
            gb_doubt_media(round->parse, GB_AT(.member = path));
    }
}

/* A loader that reads media reads the archives beside them, whether or not we gave those a split. */
void gb_strangers_report(gb_round *round, bool has_media_split)
{
    const gb_listing *listing = &round->listing;
    bool reads_archives = has_media_split;
    for (size_t i = 0; i < listing->count; i++)
        reads_archives |= is_named_for_decoders(listing->paths[i]);
    for (size_t i = 0; i < listing->count; i++) {
        const gb_file_media *media = &round->media[i];
        bool suits = media->suits_decoders || media->measure.kind != GB_MEDIA_UNKNOWN ||
                     gb_path_promises_media(listing->paths[i]);
        if ((media->is_decoded && !suits) || (media->holds_stranger && reads_archives))
            gb_doubt_media(round->parse, GB_AT(.member = listing->paths[i]));
    }
}
