/* Which of the files that a split matches are its data, and how they become rows. */
#pragma once

#include "parsers/upload/description.h"
#include "parsers/upload/splits.h"

typedef struct {
    gb_bytes name;
    gb_file_kind kind;
    gb_selection files;
    gb_selection metadata; /* those of `files` that have the rows of the others */
    gb_selection dropped;  /* what it matched and did not take */
    int member_rank;       /* of a zip that holds several splits, the one to read; else -1 */
} gb_choice;

void gb_choice_clear(gb_choice *choice);
/* `pictures` has the names of those that the card shows. */
gb_choice gb_choice_make(const gb_listing *listing, const gb_name_index *pictures, const gb_split *split,
                         bool takes_metadata);
const gb_selection *gb_choice_shards(const gb_choice *choice);
const char *gb_choice_reader(const gb_choice *choice);

/* Adds to an open map what a config's columns of file names and labels stand for, if it has any. */
void gb_choices_write_marks(const gb_descriptions *descriptions, const gb_choice *choices, size_t count,
                            gb_tape *out);
