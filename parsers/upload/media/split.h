/* The media of one split, as the planner knows them.
 *
 * Shards list their cells (survey.h), and every file is measured by the step that scans it. If the caller
 * wants thumbnails or embedded media, the split then goes through the phases below. Each picture or sound is
 * converted by a step of its own, so that its encoder sees nothing else. Bytes wait between phases in packs:
 * files of the output folder in which the supervisor joins what steps give, and tells the planner how much
 * each gave.
 */
#pragma once

#include "parsers/table/media_cells.h"
#include "parsers/upload/media/measure.h"
#include "parsers/upload/round.h"

#define GB_NO_NUMBER UINT32_MAX
/* A row of the preview shows so many media of one column. */
#define GB_PREVIEW_MEDIA 16

/* What the planner keeps of each file of the upload. */
typedef struct gb_file_media {
    gb_measure measure;
    bool is_scanned; /* by the step that made its thumbnail */
    bool is_decoded; /* these six are for strangers.h */
    bool suits_decoders;
    bool holds_stranger;
    bool lacks_manifest;
    bool is_postscript;
    bool holds_postscript; /* at any depth */
} gb_file_media;

typedef enum {
    GB_ORIGIN_NOWHERE,
    GB_ORIGIN_FILE,
    GB_ORIGIN_ZIP,
    GB_ORIGIN_CELL,
} gb_media_origin;

/* Where some bytes lie in a pack. The offset is 0 if there are none, since a pack starts with a label. */
typedef struct {
    uint64_t offset;
    uint64_t size;
} gb_pack_span;

/* A cell that is to be previewed or embedded. */
typedef struct {
    uint64_t row;
    gb_pack_span stock; /* its original */
    gb_pack_span clean;
    gb_measure measure; /* unless it is a file */
    uint32_t column;    /* an index into gb_media_columns */
    uint32_t place;     /* among the media of its row and column */
    uint32_t file;      /* itself, or its zip */
    uint32_t entry;     /* in that zip */
    uint8_t origin;
    uint8_t declared;   /* the gb_media_kind that its feature promises */
    uint8_t asset_form; /* an index into gb_media_forms, once a thumbnail was asked for */
    bool has_asset;
} gb_split_cell;

typedef enum {
    GB_PHASE_STOCK, /* originals that are no file of their own go into a pack; all do, if they are embedded */
    GB_PHASE_ASSETS, /* thumbnails */
    GB_PHASE_CLEAN,  /* clean copies go into a second pack */
    GB_PHASE_EMBED,  /* the table, which ends the last pack, is written again with the bytes in its cells */
    GB_PHASE_OVER,
} gb_media_phase;

typedef struct {
    gb_media_phase phase;
    size_t answered; /* steps of this phase */
    uint64_t packed; /* bytes of the pack that is being written */
    gb_pack_span table;
} gb_media_course;

/* All zero has no media. */
typedef struct {
    gb_value schema; /* these two are as the shards gave them */
    gb_value features;
    gb_media_columns columns;
    gb_media_stats *stats; /* for each of those, of what the shards measured */
    gb_buffer named;       /* pairs of uint32_t: a column, and a file that one of its cells names */
    gb_buffer cells;       /* of gb_split_cell, in the order of the table */
    gb_media_course course;
    gb_buffer jobs; /* the steps of the phase; see jobs.c */
    gb_buffer order;
} gb_split_media;

/* What the caller asked for. */
typedef struct {
    uint64_t thumbnail_side; /* 0 for none */
    bool embeds;
    bool cleans;
} gb_media_wishes;

extern const char *const gb_media_forms[];

gb_media_wishes gb_media_wishes_of(gb_value options);
GB_MUST_USE bool gb_round_can_give_media(const gb_round *round);

/* For the state of a round. The first sets round->media. */
void gb_round_load_media(gb_round *round);
void gb_round_put_media(const gb_round *round, gb_tape *state);

void gb_split_media_clear(gb_split_media *media);
/* Does nothing if it has begun. */
void gb_split_media_begin(gb_split_media *media, gb_region *region, gb_value schema, gb_value features);
/* Takes the "media" of a shard's result. `file` is SIZE_MAX if the shard is none. False if it is not valid.
 */
GB_MUST_USE bool gb_split_media_absorb(gb_split_media *media, const gb_round *round, size_t file,
                                       uint64_t rows_before, gb_value surveyed);
/* Writes one value. */
void gb_split_media_save(const gb_split_media *media, gb_tape *out);
GB_MUST_USE bool gb_split_media_load(gb_split_media *media, gb_region *region, gb_value saved);

static inline gb_split_cell *gb_split_cells(const gb_split_media *media)
{
    return (gb_split_cell *)(void *)media->cells.data;
}

static inline size_t gb_split_cell_count(const gb_split_media *media)
{
    return media->cells.size / sizeof(gb_split_cell);
}

static inline const gb_measure *gb_split_cell_measure(const gb_round *round, const gb_split_cell *cell)
{
    return cell->origin == GB_ORIGIN_FILE ? &round->media[cell->file].measure : &cell->measure;
}
