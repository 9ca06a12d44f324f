/* `datasets` picks one loader for the whole upload, by a vote in which every suffix of every name counts. */
#pragma once

#include "parsers/archive/zip.h"
#include "parsers/upload/splits.h"

/* A set of loaders has a bit for each gb_file_kind, and these. */
#define GB_LOADER_FOREIGN (1U << GB_FILE_OTHER) /* XML, CoNLL and the like, which we do not read as rows */
#define GB_LOADER_TSV (1U << GB_FILE_KINDS)
#define GB_LOADER_LANCE (GB_LOADER_TSV << 1) /* comes with GB_LOADER_FOREIGN */
#define GB_LOADERS_OF_COLUMNS (1U << GB_FILE_PARQUET | 1U << GB_FILE_ARROW)
#define GB_LOADERS_OF_MEDIA (GB_LOADER_TSV - (1U << GB_FILE_IMAGE))
#define GB_LOADERS_OF_CELLS (1U << GB_FILE_CSV | GB_LOADER_TSV)
#define GB_LOADERS_OF_TEXT (GB_LOADERS_OF_CELLS | 1U << GB_FILE_JSON | 1U << GB_FILE_TEXT)

/* Whether any suffix of its name makes it data for `datasets`. */
bool gb_path_has_data_suffix(gb_bytes path);
/* Whether one of the `loaders` keeps this file where the card lists no configs. `top` names the upload. */
bool gb_loaders_keep(unsigned loaders, gb_bytes top, gb_bytes path);

/* Adds the votes of a zip's members to the open map of its survey. */
void gb_votes_put(const gb_zip *zip, gb_tape *out);

typedef struct {
    const gb_listing *listing;
    const gb_value *surveys; /* for each file */
    gb_selection unsurveyed; /* zips without which there is no result yet */
} gb_poll;

void gb_poll_clear(gb_poll *poll);
/* The loaders that may win; none if `datasets` refuses the upload. */
unsigned gb_vote(gb_poll *poll, const gb_splits *offered);
