/* One file of a split, on its way to rows. A reader is a format that takes a gb_shard as parse->context. */
#pragma once

#include "parsers/core/format.h"
#include "parsers/table/preview.h"
#include "parsers/table/table.h"
#include "parsers/upload/listing.h"

typedef struct {
    gb_table_job job; /* first, so that a table format takes the shard for its job */
    gb_tape shape;
    gb_bytes path;      /* in the upload */
    gb_listing files;   /* media, by their paths in the upload */
    bool lists_media;   /* it is metadata, and `files` has what it may name */
    bool has_file_name; /* a column that names media was seen */
    gb_parse *parse;    /* of the table in hand */
    gb_region batch;    /* the columns that were rewritten */
    uint64_t rows;
    uint64_t *nulls;
    size_t column_count;
    gb_preview preview;
} gb_shard;

void gb_shard_init(gb_shard *shard, gb_value request);
void gb_shard_clear(gb_shard *shard);

extern const gb_format gb_table_reader;
extern const gb_format gb_media_reader; /* a row for each of shard->files */
extern const gb_format gb_webdataset_reader;
extern const gb_format gb_zip_reader;

/* The job's `rewrite` for metadata: holds every file_name to the path rule, and gives it from the top of the
 * upload instead of from the metadata's folder. */
const gb_column *gb_metadata_rewrite(void *context, const gb_field *schema, const gb_column *batch,
                                     uint64_t first_row);
