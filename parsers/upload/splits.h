/* Which files are in which split of one config. */
#pragma once

#include "parsers/table/names.h"
#include "parsers/upload/listing.h"

typedef struct {
    gb_bytes name;
    gb_selection files;
    unsigned named_kinds; /* a bit for each gb_file_kind that a pattern without wildcards names */
    bool is_everything;   /* no pattern and no name chose its files */
} gb_split;

/* All zero is empty. Names are borrowed. */
typedef struct {
    gb_split *items;
    size_t count;
    gb_name_index names;
} gb_splits;

void gb_splits_clear(gb_splits *splits);
/* Finds the split, or adds it. Valid until the next call. */
gb_split *gb_splits_named(gb_splits *splits, gb_bytes name);

/* Adds the data files that a tidy pattern matches, in order, leaving out what loaders leave out. `folder` is
 * empty or ends in a slash, and has no wildcards. */
void gb_files_matching(const gb_listing *listing, gb_bytes folder, gb_bytes pattern, gb_selection *out);
/* Divides the data files beneath `folder` by their names, as loaders do when a card does not say. */
void gb_splits_by_name(const gb_listing *listing, const gb_name_index *pictures, gb_bytes folder,
                       gb_splits *out);

/* Whether loaders pass over this file for its name, which the pattern does not spell out. */
bool gb_path_is_ignored(gb_bytes pattern, gb_bytes path);

#define GB_FIVE_DIGITS "[0-9][0-9][0-9][0-9][0-9]"
#define GB_SHARD_NUMBER "-" GB_FIVE_DIGITS "-of-" GB_FIVE_DIGITS "*.*"
#define GB_SHARDS "data/?*" GB_SHARD_NUMBER

/* Divides the files that match GB_SHARDS, with the usual splits first. */
void gb_splits_of_shards(const gb_listing *listing, const gb_selection *shards, gb_splits *out);

#define GB_USUAL_SPLITS 3

/* The usual splits, by rank, and a bit for each whose keyword is in this part of a path. */
const char *gb_usual_split(size_t rank);
const char *const *gb_split_keywords(size_t rank);
unsigned gb_split_ranks_in(gb_bytes text);
