/* One file of a split, on its way to rows. A reader is a format that takes a gb_shard in its context. */
#pragma once

#include "parsers/core/format.h"
#include "parsers/table/table.h"
#include "parsers/upload/listing.h"
#include "parsers/upload/media/survey.h"
#include "parsers/upload/reshape.h"
#include "parsers/upload/totals.h"

typedef struct gb_shard {
    gb_table_job job;
    gb_value request;
    gb_value shared;
    gb_value guess; /* the split's shape, if that does not rest on this shard */
    bool is_misfit;
    gb_row_range range;
    gb_tape shape;
    gb_bytes path;         /* in the upload */
    gb_listing files;      /* media, by their paths in the upload */
    bool lists_media;      /* it is metadata, and `files` has what it may name */
    bool has_file_name;    /* a column that names media was seen */
    bool has_postscript;   /* a text starts so, and the planner knows whether Pillow could get it */
    unsigned decoders;     /* those that the metadata of its tables asks for */
    gb_parse *parse;       /* of the table in hand */
    gb_value own_features; /* likewise */
    gb_region batch;       /* the columns that were rewritten */
    gb_region schemas;     /* copies that outlast the parse of one table */
    gb_tape schema;
    gb_tape cells;  /* an open list: the paths that the planner is to look for */
    gb_tape sizes;  /* an open list: the rows and the bytes of each batch */
    gb_tape survey; /* an open map: what the planner asked to know before it lays the upload out */
    gb_reshape reshape;
    gb_totals totals;
    gb_media_survey media;
} gb_shard;

void gb_shard_init(gb_shard *shard, gb_value request, gb_value shared);
void gb_shard_clear(gb_shard *shard);
/* Ends the list of `cells`, and adds it to an open map. */
void gb_shard_put_cells(gb_shard *shard, gb_tape *result);

/* The loaders of WebDataset and of media's metadata drop a cell's bytes if its path names a file. */
static inline void gb_shard_prefer_paths(gb_shard *shard, bool prefers_paths)
{
    shard->job.prefers_paths = prefers_paths;
    shard->reshape.prefers_paths = prefers_paths;
}

static inline gb_context gb_shard_context(gb_shard *shard)
{
    return (gb_context){.table = &shard->job, .shard = shard};
}

/* Whether the step's request has this flag. */
static inline bool gb_shard_is_asked(const gb_shard *shard, const char *key)
{
    return gb_value_bool(gb_value_get(shard->request, key));
}

extern const gb_format gb_table_reader;
extern const gb_format gb_media_reader; /* a row for each of shard->files */
extern const gb_format gb_webdataset_reader;
extern const gb_format gb_zip_reader;

/* For a file name that only a loader finds in metadata. False if it breaks the path rule. */
bool gb_metadata_name_file(gb_shard *shard, gb_bytes cell);
/* For a batch of metadata: holds every file_name to the path rule, and gives it from the top of the upload
 * instead of from the metadata's folder. */
const gb_column *gb_metadata_rewrite(gb_shard *shard, const gb_field *schema, const gb_column *batch,
                                     uint64_t first_row);
