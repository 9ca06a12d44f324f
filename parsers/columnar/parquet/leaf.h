/* Reads whole rows of one leaf into builders. */
#pragma once

#include "parsers/columnar/parquet/pages.h"

/* A place between two rows. */
typedef struct {
    gb_parquet_place page;
    size_t entries; /* of that page, which come before it */
} gb_parquet_mark;

/* A field, and the builder that receives it. */
typedef struct {
    const gb_parquet_node *node;
    gb_builder *builder;
} gb_parquet_target;

/* A list above a leaf that an earlier leaf builds, and what this one has counted of it in the batch. */
typedef struct {
    gb_parquet_target target;
    size_t lists;
    size_t items;
} gb_parquet_shared_list;

typedef struct {
    gb_parquet_pages pages;
    gb_parquet_target own;
    /* Every leaf beneath a struct or a list tells of it. The first one writes it, and has it here. */
    gb_parquet_target *enclosing;
    size_t enclosing_count;
    uint8_t *item_levels; /* for each repetition level, the definition level of an item of its list */

    size_t used; /* entries of the open page */
    /* Levels of a repeated leaf that are decoded and not yet used: a row ends only where the next begins. */
    gb_buffer ahead;
    size_t ahead_start;
    size_t ahead_end;
    uint8_t last_definition;

    gb_parquet_mark batch_start;
    gb_parquet_mark resume;         /* where to go on, if no page is open */
    gb_parquet_shared_list *shared; /* innermost first, and only if the leaf bears on paths */
    size_t shared_count;
} gb_parquet_leaf;

/* `builder` is that of the leaf's column. With NULL, the caller sets leaf->own.builder, and only the leaf's
 * own values are read. */
void gb_parquet_leaf_init(gb_parquet_leaf *leaf, gb_region *region, const gb_parquet_node *node,
                          gb_builder *builder);
GB_MUST_USE bool gb_parquet_leaf_start(gb_parquet_leaf *leaf, gb_parquet_file *file,
                                       const gb_parquet_chunk *chunk);
/* It takes room from the file's meter, and may fail for want of it. */
GB_MUST_USE bool gb_parquet_leaf_read(gb_parquet_leaf *leaf, size_t rows);
/* Goes back to where the last read began. */
void gb_parquet_leaf_undo(gb_parquet_leaf *leaf);
/* Frees all memory. The next read decompresses its page again. */
void gb_parquet_leaf_release(gb_parquet_leaf *leaf);
/* After the last row of the row group, no entry may be left. */
GB_MUST_USE bool gb_parquet_leaf_finish(const gb_parquet_leaf *leaf);

/* Adds `count` values to the leaf's own builder: a null for each flag that is 0, and the page's next value
 * for each of the `present` others. `flags` is not looked at if all are present. */
GB_MUST_USE bool gb_parquet_fill(gb_parquet_pages *pages, gb_builder *builder, const uint8_t *flags,
                                 size_t count, size_t present);
/* Leaves out the first rows of a chunk that has just been started, and has more than these. */
GB_MUST_USE bool gb_parquet_leaf_skip(gb_parquet_leaf *leaf, uint64_t rows);
