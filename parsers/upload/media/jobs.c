#include "parsers/upload/media/jobs.h"

#include <inttypes.h>
#include <stdlib.h>

#include "parsers/upload/media/steps.h"
#include "worker/wire/families/table.h"
#include "worker/wire/families/upload.h"

/* A step opens whatever compression its artifact starts with, so a pack starts with these bytes. */
#define PACK_LABEL "\0pack"

typedef enum {
    WRITE_LABEL,
    COPY_FILE,
    COPY_ENTRIES,
    COPY_CELLS,
    COPY_TABLE,
    CONVERT,
    EMBED,
} job_kind;

/* One step. Its cells are `count` numbers from `first` in media->order. */
typedef struct {
    job_kind kind;
    size_t first;
    size_t count;
} job;

static gb_media_wishes wishes_of(const gb_progress *progress)
{
    return gb_media_wishes_of(progress->round->options);
}

static const job *jobs_of(const gb_split_media *media)
{
    return (const job *)(const void *)media->jobs.data;
}

static size_t job_count(const gb_split_media *media)
{
    return media->jobs.size / sizeof(job);
}

static size_t *order_of(const gb_split_media *media)
{
    return (size_t *)(void *)media->order.data;
}

static gb_split_cell *cell_of(const gb_split_media *media, const job *step, size_t index)
{
    return &gb_split_cells(media)[order_of(media)[step->first + index]];
}

static bool writes_pack(gb_media_phase phase)
{
    return phase == GB_PHASE_STOCK || phase == GB_PHASE_CLEAN;
}

bool gb_media_delay_scans(const gb_progress *progress)
{
    gb_media_wishes wishes = wishes_of(progress);
    return wishes.thumbnail_side > 0 && !wishes.embeds && progress->stage <= GB_STAGE_MEDIA;
}

bool gb_media_pack_is_open(const gb_progress *progress)
{
    const gb_media_course *course = &progress->media.course;
    return progress->stage == GB_STAGE_MEDIA && writes_pack(course->phase) && course->answered > 0;
}

/* ---- Names ---- */

static void add_stem(const gb_progress *progress, gb_buffer *path)
{
    gb_buffer_printf(path, "%s/%s", gb_value_text(gb_value_get(progress->config, "name")),
                     gb_value_text(gb_value_get(progress->split, "name")));
}

static void write_pack(const gb_progress *progress, gb_media_phase phase, gb_tape *out)
{
    GB_AUTO(gb_buffer) path = {0};
    add_stem(progress, &path);
    gb_buffer_printf(&path, ".%s" GB_PACK_SUFFIX, phase == GB_PHASE_STOCK ? "stock" : "clean");
    gb_tape_text(out, gb_buffer_bytes(&path));
}

void gb_media_write_asset(const gb_progress *progress, const gb_split_cell *cell, gb_tape *out)
{
    GB_AUTO(gb_buffer) path = {0};
    add_stem(progress, &path);
    gb_buffer_printf(&path, ".assets/%" PRIu64 "-%zu-%" PRIu32 ".%s", cell->row,
                     progress->media.columns.items[cell->column].index, cell->place,
                     gb_media_forms[cell->asset_form]);
    gb_tape_text(out, gb_buffer_bytes(&path));
}

/* ---- The steps of a phase ---- */

/* An index into gb_media_forms; 0 if it cannot be converted. A file that has yet to be scanned is taken at
 * its feature's and its name's word. */
static uint8_t form_of(const gb_progress *progress, const gb_split_cell *cell)
{
    const gb_measure *measure = gb_split_cell_measure(progress->round, cell);
    gb_media_kind kind = measure->kind;
    bool is_jpeg = kind == GB_MEDIA_PICTURE && strcmp(gb_measure_format(measure), "jpeg") == 0;
    if (cell->origin == GB_ORIGIN_FILE && gb_media_delay_scans(progress)) {
        kind = cell->declared;
        is_jpeg = gb_name_has_suffix(progress->round->listing.paths[cell->file], ".jpg .jpeg .jpe .jfif");
    }
    const char *form = kind == GB_MEDIA_SOUND     ? "wav"
                       : kind != GB_MEDIA_PICTURE ? ""
                       : is_jpeg                  ? "jpeg"
                                                  : "png";
    return (uint8_t)gb_word_index(gb_media_forms, gb_bytes_of(form));
}

static bool is_previewed(const gb_progress *progress, const gb_split_cell *cell)
{
    return wishes_of(progress).thumbnail_side > 0 && cell->place < GB_PREVIEW_MEDIA &&
           cell->row < gb_value_size(gb_value_get(progress->summary, "preview"));
}

static bool is_in_phase(const gb_progress *progress, const gb_split_cell *cell)
{
    gb_media_wishes wishes = wishes_of(progress);
    gb_media_phase phase = progress->media.course.phase;
    bool converts = cell->origin != GB_ORIGIN_NOWHERE && form_of(progress, cell) > 0;
    if (phase == GB_PHASE_ASSETS)
        return converts && is_previewed(progress, cell);
    if (phase == GB_PHASE_CLEAN)
        return converts && wishes.cleans;
    if (wishes.embeds && !wishes.cleans && (cell->origin == GB_ORIGIN_FILE || cell->origin == GB_ORIGIN_ZIP))
        return true;
    return converts && cell->origin != GB_ORIGIN_FILE && (wishes.cleans || is_previewed(progress, cell));
}

static int by_container(const void *left, const void *right, void *cells)
{
    size_t a = *(const size_t *)left;
    size_t b = *(const size_t *)right;
    const gb_split_cell *one = (const gb_split_cell *)cells + a;
    const gb_split_cell *other = (const gb_split_cell *)cells + b;
    if (one->file != other->file)
        return one->file < other->file ? -1 : 1;
    return one->origin != other->origin ? one->origin - other->origin : (a > b) - (a < b);
}

static void add_job(gb_split_media *media, job_kind kind, size_t first)
{
    gb_buffer_add(&media->jobs, &(job){kind, first, 1}, sizeof(job));
}

/* One step copies all that lies in one file. */
static void add_copies(gb_split_media *media, size_t count)
{
    static const job_kind kinds[] = {
        [GB_ORIGIN_FILE] = COPY_FILE, [GB_ORIGIN_ZIP] = COPY_ENTRIES, [GB_ORIGIN_CELL] = COPY_CELLS};
    const gb_split_cell *last = NULL;
    if (count > 0)
        qsort_r(order_of(media), count, sizeof(size_t), by_container, gb_split_cells(media));
    for (size_t i = 0; i < count; i++) {
        const gb_split_cell *cell = &gb_split_cells(media)[order_of(media)[i]];
        if (last && last->file == cell->file && last->origin == cell->origin)
            ((job *)(void *)media->jobs.data)[job_count(media) - 1].count++;
        else
            add_job(media, kinds[cell->origin], i);
        last = cell;
    }
}

static gb_media_phase phase_of_table(gb_media_wishes wishes)
{
    return !wishes.embeds ? GB_PHASE_OVER : wishes.cleans ? GB_PHASE_CLEAN : GB_PHASE_STOCK;
}

/* The list follows from what no answer of the phase changes, so every round makes the same one. */
static void list_jobs(gb_progress *progress)
{
    gb_split_media *media = &progress->media;
    gb_media_phase phase = media->course.phase;
    bool takes_table = phase == phase_of_table(wishes_of(progress));
    media->jobs.size = 0;
    media->order.size = 0;
    if (phase == GB_PHASE_EMBED && wishes_of(progress).embeds)
        add_job(media, EMBED, 0);
    if (phase >= GB_PHASE_EMBED)
        return;
    for (size_t i = 0; i < gb_split_cell_count(media); i++) {
        if (is_in_phase(progress, &gb_split_cells(media)[i]))
            gb_buffer_add(&media->order, &i, sizeof i);
    }
    size_t count = media->order.size / sizeof(size_t);
    if (writes_pack(phase) && (count > 0 || takes_table))
        add_job(media, WRITE_LABEL, 0);
    if (phase == GB_PHASE_STOCK)
        add_copies(media, count);
    for (size_t i = 0; phase != GB_PHASE_STOCK && i < count; i++)
        add_job(media, CONVERT, i);
    if (takes_table)
        add_job(media, COPY_TABLE, 0);
}

static void discard_packs(const gb_progress *progress)
{
    write_pack(progress, GB_PHASE_STOCK, &progress->round->discarded);
    write_pack(progress, GB_PHASE_CLEAN, &progress->round->discarded);
}

bool gb_media_advance(gb_progress *progress)
{
    gb_split_media *media = &progress->media;
    gb_media_course *course = &media->course;
    gb_media_wishes wishes = wishes_of(progress);
    if (media->columns.count == 0 || (wishes.thumbnail_side == 0 && !wishes.embeds))
        return true;
    for (list_jobs(progress); course->phase < GB_PHASE_OVER && course->answered == job_count(media);
         list_jobs(progress)) {
        *course = (gb_media_course){course->phase + 1, .table = course->table};
        if (course->phase == GB_PHASE_EMBED && wishes.embeds)
            gb_progress_write_path(progress, &progress->round->discarded);
    }
    if (course->phase == GB_PHASE_OVER)
        discard_packs(progress);
    return course->phase == GB_PHASE_OVER;
}

void gb_media_discard(const gb_progress *progress)
{
    const gb_split_media *media = &progress->media;
    if (!progress->round->writes || media->columns.count == 0)
        return;
    discard_packs(progress);
    for (size_t i = 0; i < gb_split_cell_count(media); i++) {
        if (gb_split_cells(media)[i].asset_form > 0)
            gb_media_write_asset(progress, &gb_split_cells(media)[i], &progress->round->discarded);
    }
}

/* ---- Asking ---- */

static void put_span(gb_tape *out, gb_pack_span span)
{
    gb_put_uint(out, "offset", span.offset);
    gb_put_uint(out, "size", span.size);
}

static void put_source(const gb_progress *progress, const job *step, gb_tape *out)
{
    if (step->kind == WRITE_LABEL) {
        gb_put_bytes(out, "content", GB_LITERAL(PACK_LABEL));
        return;
    }
    gb_tape_string(out, "source");
    if (step->kind == COPY_CELLS || step->kind == COPY_TABLE)
        gb_progress_write_path(progress, out);
    else
        write_pack(progress, step->kind == EMBED ? phase_of_table(wishes_of(progress)) : GB_PHASE_STOCK, out);
}

static void put_destination(const gb_progress *progress, const job *step, gb_tape *out)
{
    gb_media_phase phase = progress->media.course.phase;
    gb_split_cell *cell = step->kind == CONVERT ? cell_of(&progress->media, step, 0) : NULL;
    gb_put_string(out, "to",
                  cell                  ? gb_media_forms[form_of(progress, cell)]
                  : step->kind == EMBED ? "arrow"
                                        : "raw");
    gb_tape_string(out, "output");
    if (cell && phase == GB_PHASE_ASSETS) {
        cell->asset_form = form_of(progress, cell);
        gb_media_write_asset(progress, cell, out);
    } else if (step->kind == EMBED) {
        gb_progress_write_path(progress, out);
    } else {
        write_pack(progress, phase, out);
    }
}

static void put_numbers(const gb_split_media *media, const job *step, gb_tape *out)
{
    gb_put_list(out, step->kind == COPY_CELLS ? "cells" : "entries");
    for (size_t i = 0; i < step->count; i++)
        gb_tape_uint(out, step->kind == COPY_CELLS ? order_of(media)[step->first + i]
                                                   : cell_of(media, step, i)->entry);
    gb_tape_end(out);
}

static void put_pieces(const gb_progress *progress, gb_tape *out)
{
    const gb_split_media *media = &progress->media;
    bool cleans = wishes_of(progress).cleans;
    gb_put_bool(out, "cleans", cleans);
    gb_put_list(out, "pieces");
    for (size_t i = 0; i < gb_split_cell_count(media); i++) {
        const gb_split_cell *cell = &gb_split_cells(media)[i];
        gb_tape_uint(out, cleans ? cell->clean.offset : cell->stock.offset);
        gb_tape_uint(out, cleans ? cell->clean.size : cell->stock.size);
        gb_tape_string(out, cleans ? gb_media_forms[form_of(progress, cell)] : "");
    }
    gb_tape_end(out);
}

static void put_request(const gb_progress *progress, const job *step, gb_tape *out)
{
    const gb_split_media *media = &progress->media;
    gb_put_map(out, "request");
    if (step->kind == COPY_CELLS || step->kind == COPY_ENTRIES)
        put_numbers(media, step, out);
    if (step->kind == COPY_CELLS) {
        gb_put_uint(out, "start", 0);
        gb_put_uint(out, "stop", cell_of(media, step, step->count - 1)->row + 1);
    }
    if (step->kind == CONVERT && cell_of(media, step, 0)->origin != GB_ORIGIN_FILE)
        put_span(out, cell_of(media, step, 0)->stock);
    if (step->kind == CONVERT && media->course.phase == GB_PHASE_ASSETS)
        gb_put_string(out, "fit", gb_round_option(progress->round, "thumbnails"));
    if (step->kind == EMBED) {
        put_span(out, media->course.table);
        put_pieces(progress, out);
    }
    gb_tape_end(out);
}

static void ask_for(gb_progress *progress, const job *step, size_t tag)
{
    const char *name = step->kind == CONVERT ? GB_STEP_CONVERT
                       : step->kind == EMBED ? GB_STEP_EMBED
                                             : GB_STEP_COPY;
    bool has_file = step->kind == COPY_FILE || step->kind == COPY_ENTRIES ||
                    (step->kind == CONVERT && cell_of(&progress->media, step, 0)->origin == GB_ORIGIN_FILE);
    gb_tape *out = gb_round_add_step(progress->round, name,
                                     has_file ? cell_of(&progress->media, step, 0)->file : SIZE_MAX);
    gb_put_uint(out, "tag", tag);
    gb_put_bool(out, "optional", true);
    if (!has_file)
        put_source(progress, step, out);
    put_destination(progress, step, out);
    if (step->kind == COPY_CELLS || step->kind == EMBED)
        gb_progress_put_stored(progress, out);
    else
        gb_put_null(out, "shared");
    put_request(progress, step, out);
    gb_tape_end(out);
}

void gb_media_ask(gb_progress *progress, size_t tag)
{
    for (size_t i = progress->media.course.answered; i < job_count(&progress->media); i++)
        ask_for(progress, &jobs_of(&progress->media)[i], tag);
}

/* ---- Answers ---- */

/* The sizes are the step's own word, but they can only divide what it gave. */
static bool take_copies(gb_split_media *media, const job *step, gb_value sizes, gb_pack_span left)
{
    gb_iter items = gb_value_iter(sizes);
    for (size_t i = 0; i < step->count; i++) {
        uint64_t size = gb_value_uint(gb_iter_next(&items));
        if (size > left.size)
            return false;
        cell_of(media, step, i)->stock = (gb_pack_span){left.offset, size};
        left = (gb_pack_span){left.offset + size, left.size - size};
    }
    return left.size == 0;
}

static void take_conversion(gb_progress *progress, gb_split_cell *cell, gb_value answer, gb_pack_span given)
{
    gb_value result = gb_value_get(answer, "result");
    bool is_converted = gb_value_bool(gb_value_get(result, "converted"));
    if (progress->media.course.phase == GB_PHASE_CLEAN) {
        cell->clean = is_converted ? given : (gb_pack_span){0};
        return;
    }
    cell->has_asset = is_converted;
    if (!is_converted)
        gb_media_write_asset(progress, cell, &progress->round->discarded);
    /* A file that is rejected is scanned again, so that every config that has it is told. */
    if (cell->origin == GB_ORIGIN_FILE && gb_media_delay_scans(progress) &&
        gb_value_bool(gb_value_get(result, "scanned")) && !gb_value_present(gb_value_get(answer, "code"))) {
        progress->round->media[cell->file].measure = gb_measure_of(gb_value_get(result, "media"));
        progress->round->media[cell->file].is_scanned = true;
    }
}

static bool take(gb_progress *progress, const job *step, gb_value answer, gb_pack_span given)
{
    gb_split_media *media = &progress->media;
    gb_value result = gb_value_get(answer, "result");
    if (step->kind == COPY_ENTRIES || step->kind == COPY_CELLS)
        return take_copies(media, step, gb_value_get(result, "sizes"), given);
    for (size_t i = 0; step->kind == COPY_FILE && i < step->count; i++)
        cell_of(media, step, i)->stock = given;
    if (step->kind == COPY_TABLE)
        media->course.table = given;
    if (step->kind == CONVERT)
        take_conversion(progress, cell_of(media, step, 0), answer, given);
    if (step->kind == EMBED) {
        progress->schema = gb_value_get(result, "schema");
        progress->features = gb_value_get(result, "features");
        gb_parts_clear(&progress->parts);
        return gb_parquet_parts_add(progress, result, gb_value_uint(gb_value_get(progress->summary, "rows")));
    }
    return true;
}

bool gb_media_take_answer(gb_progress *progress, gb_value answer)
{
    gb_split_media *media = &progress->media;
    gb_pack_span given = {media->course.packed, gb_value_uint(gb_value_get(answer, "written"))};
    if (job_count(media) == 0)
        list_jobs(progress);
    media->course.packed += given.size;
    return (media->course.answered < job_count(media) &&
            take(progress, &jobs_of(media)[media->course.answered++], answer, given)) ||
           gb_fail(progress->parse, GB_UNSUPPORTED_SCHEMA_MISMATCH, NULL,
                   "the sizes of its media do not add up");
}
