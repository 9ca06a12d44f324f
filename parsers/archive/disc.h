/* A disc image as one archive. libarchive lists the tree that most readers take. After that comes every file
 * that only another tree has, so that no reader finds one that was not examined. */
#pragma once

#include "parsers/archive/disc_tree.h"
#include "parsers/core/format.h"
#include "parsers/table/names.h"

typedef struct {
    gb_source *source;
    gb_disc_trees trees;
    gb_disc_file **by_place; /* the files in the order of their content */
    size_t count;
    bool has_main_tree;
    gb_name_index links;   /* of those that were listed: the path, a NUL and the target */
    gb_name_index targets; /* the last part of each target in the other trees, in lower case */
    gb_name_index placed;  /* of the main tree's files with such a name: the extent and the path */
} gb_disc;

gb_match gb_disc_detect(const gb_sample *sample);
/* Reads the trees. Clear `disc` either way. */
GB_MUST_USE bool gb_disc_open(gb_disc *disc, gb_parse *parse, gb_source *source);
void gb_disc_clear(gb_disc *disc);
GB_MUST_USE bool gb_disc_walk(gb_walk *walk, gb_disc *disc);
