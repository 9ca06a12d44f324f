#include "parsers/upload/media/split.h"

#include "parsers/table/preview.h"
#include "worker/base/digits.h"

const char *const gb_media_forms[] = {"", "jpeg", "png", "wav", NULL};

gb_media_wishes gb_media_wishes_of(gb_value options)
{
    gb_value embed = gb_value_get(options, "embed");
    gb_media_wishes wishes = {.embeds = gb_value_present(embed), .cleans = gb_value_is(embed, "clean")};
    if (!gb_digits_parse(gb_value_bytes(gb_value_get(options, "thumbnails")), &wishes.thumbnail_side))
        wishes.thumbnail_side = 0;
    return wishes;
}

bool gb_round_can_give_media(const gb_round *round)
{
    gb_media_wishes wishes = gb_media_wishes_of(round->options);
    if (gb_round_option(round, "thumbnails") && wishes.thumbnail_side == 0)
        return gb_fail(round->parse, GB_UNSUPPORTED_REQUEST, NULL, "--thumbnails takes a number from 1");
    return round->writes || (wishes.thumbnail_side == 0 && !wishes.embeds) ||
           gb_fail(round->parse, GB_UNSUPPORTED_REQUEST, NULL,
                   "--thumbnails and --embed need dataset -o DIR");
}

void gb_round_load_media(gb_round *round)
{
    gb_bytes saved = gb_value_bytes(gb_value_get(round->state, "media"));
    round->media = gb_region_alloc(&round->parse->region, round->listing.count, sizeof *round->media);
    if (saved.size > 0 && saved.size <= round->listing.count * sizeof *round->media)
        memcpy(round->media, saved.data, saved.size);
}

static bool is_blank(const gb_file_media *file)
{
    return file->measure.kind == GB_MEDIA_UNKNOWN && !file->is_scanned && !file->is_decoded &&
           !file->suits_decoders && !file->holds_stranger && !file->lacks_manifest && !file->is_postscript &&
           !file->holds_postscript;
}

void gb_round_put_media(const gb_round *round, gb_tape *state)
{
    size_t count = round->listing.count;
    while (count > 0 && is_blank(&round->media[count - 1]))
        count--;
    gb_put_bytes(state, "media", gb_bytes_at(round->media, count * sizeof *round->media));
}

void gb_split_media_clear(gb_split_media *media)
{
    for (size_t i = 0; i < media->columns.count; i++)
        gb_media_stats_clear(&media->stats[i]);
    gb_buffer_clear(&media->named);
    gb_buffer_clear(&media->cells);
    gb_buffer_clear(&media->jobs);
    gb_buffer_clear(&media->order);
    *media = (gb_split_media){0};
}

void gb_split_media_begin(gb_split_media *media, gb_region *region, gb_value schema, gb_value features)
{
    const gb_field *fields = media->columns.schema ? NULL : gb_schema_read(schema, region);
    if (!fields)
        return;
    media->schema = schema;
    media->features = features;
    media->columns = gb_media_columns_of(region, fields, features);
    media->stats = gb_region_alloc(region, media->columns.count, sizeof *media->stats);
    for (size_t i = 0; i < media->columns.count; i++)
        gb_media_stats_init(&media->stats[i]);
}

static bool absorb_stats(gb_split_media *media, gb_value saved)
{
    gb_iter items = gb_value_iter(saved);
    for (size_t i = 0; i < media->columns.count; i++) {
        if (!gb_media_stats_absorb(&media->stats[i], gb_iter_next(&items)))
            return false;
    }
    return true;
}

/* From the top of the upload, or else from the shard's folder. */
static uint32_t find_file(const gb_listing *listing, size_t shard, gb_bytes path)
{
    gb_bytes folders[] = {GB_LITERAL(""),
                          gb_path_folder(shard == SIZE_MAX ? GB_LITERAL("") : listing->paths[shard])};
    for (size_t i = 0; i < GB_COUNT(folders); i++) {
        size_t index = gb_listing_find_beneath(listing, folders[i], path);
        if (index != GB_NO_POSITION)
            return (uint32_t)index;
    }
    return GB_NO_NUMBER;
}

static void set_origin(gb_split_cell *cell, const gb_listing *listing, size_t shard, gb_value origin)
{
    if (gb_value_kind(origin) == GB_BYTES) {
        cell->file = find_file(listing, shard, gb_value_bytes(origin));
        cell->origin = cell->file == GB_NO_NUMBER ? GB_ORIGIN_NOWHERE : GB_ORIGIN_FILE;
    } else if (gb_value_kind(origin) != GB_NULL && shard != SIZE_MAX) {
        cell->file = (uint32_t)shard;
        cell->entry = (uint32_t)gb_value_uint(origin);
        cell->origin = GB_ORIGIN_ZIP;
    } else {
        cell->file = GB_NO_NUMBER;
        cell->origin = GB_ORIGIN_CELL;
    }
}

static gb_media_kind kind_of_feature(gb_value name)
{
    if (gb_value_is(name, "image"))
        return GB_MEDIA_PICTURE;
    return gb_value_is(name, "audio") ? GB_MEDIA_SOUND : GB_MEDIA_UNKNOWN;
}

static void keep_cell(gb_split_media *media, gb_split_cell *cell)
{
    size_t count = gb_split_cell_count(media);
    const gb_split_cell *last = count > 0 ? &gb_split_cells(media)[count - 1] : NULL;
    if (last && last->row == cell->row && last->column == cell->column)
        cell->place = last->place + 1;
    gb_buffer_add(&media->cells, cell, sizeof *cell);
}

bool gb_split_media_absorb(gb_split_media *media, const gb_round *round, size_t file, uint64_t rows_before,
                           gb_value surveyed)
{
    gb_media_wishes wishes = gb_media_wishes_of(round->options);
    if (!gb_value_present(surveyed))
        return true;
    for (gb_iter items = gb_value_iter(gb_value_get(surveyed, "cells")); items.left > 0;) {
        gb_split_cell cell = {.row = rows_before + gb_value_uint(gb_iter_next(&items))};
        cell.column = (uint32_t)gb_value_uint(gb_iter_next(&items));
        cell.declared = (uint8_t)kind_of_feature(gb_iter_next(&items));
        set_origin(&cell, &round->listing, file, gb_iter_next(&items));
        cell.measure = gb_measure_of(gb_iter_next(&items));
        if (cell.column >= media->columns.count || cell.row < rows_before)
            return false;
        if (cell.origin == GB_ORIGIN_FILE)
            gb_buffer_add(&media->named, (uint32_t[]){cell.column, cell.file}, 2 * sizeof(uint32_t));
        if (wishes.embeds || (wishes.thumbnail_side > 0 && cell.row < GB_PREVIEW_ROWS))
            keep_cell(media, &cell);
    }
    return absorb_stats(media, gb_value_get(surveyed, "stats"));
}

void gb_split_media_save(const gb_split_media *media, gb_tape *out)
{
    if (media->columns.count == 0) {
        gb_tape_null(out);
        return;
    }
    gb_tape_map(out);
    gb_put_value(out, "schema", media->schema);
    gb_put_value(out, "features", media->features);
    gb_put_list(out, "stats");
    for (size_t i = 0; i < media->columns.count; i++)
        gb_media_stats_save(&media->stats[i], out);
    gb_tape_end(out);
    gb_put_bytes(out, "named", gb_buffer_bytes(&media->named));
    gb_put_bytes(out, "cells", gb_buffer_bytes(&media->cells));
    gb_put_bytes(out, "course", gb_bytes_at(&media->course, sizeof media->course));
    gb_tape_end(out);
}

bool gb_split_media_load(gb_split_media *media, gb_region *region, gb_value saved)
{
    gb_bytes course = gb_value_bytes(gb_value_get(saved, "course"));
    if (course.size != sizeof media->course)
        return true;
    gb_split_media_begin(media, region, gb_value_get(saved, "schema"), gb_value_get(saved, "features"));
    gb_buffer_add_bytes(&media->named, gb_value_bytes(gb_value_get(saved, "named")));
    gb_buffer_add_bytes(&media->cells, gb_value_bytes(gb_value_get(saved, "cells")));
    memcpy(&media->course, course.data, course.size);
    return absorb_stats(media, gb_value_get(saved, "stats"));
}
