/* Walks the pages of one column chunk. It can go back to a page, and can give up its memory in between. */
#pragma once

#include "parsers/columnar/block.h"
#include "parsers/columnar/parquet/dictionary.h"

/* What the chunks of a file share. */
typedef struct {
    gb_parse *parse;
    gb_parquet_footer footer;
    gb_meter meter;
    gb_block_decoder decoder;
    bool is_survey; /* the pages will be read again, and their checksums looked at then */
} gb_parquet_file;

/* A place before a page. */
typedef struct {
    gb_cursor rest;
    uint64_t entries_left; /* in the chunk */
} gb_parquet_place;

typedef struct {
    gb_parquet_file *file;
    const gb_parquet_node *leaf;
    gb_block_codec codec;
    gb_parquet_place current;
    gb_parquet_place next;
    const uint8_t *furthest;         /* the pages before this have been checked and counted */
    gb_parquet_page dictionary_page; /* its bytes are NULL until one is met */
    const uint8_t *declared_end;     /* of the chunk, without the slack that old writers need */
    bool may_end_early;              /* for pyarrow; see pairing.h */
    bool dictionary_is_checked;
    bool has_dictionary; /* in memory */
    gb_parquet_dictionary dictionary;
    gb_buffer plain;
    const uint8_t *plain_of; /* the stored bytes that `plain` came from */

    /* The open data page. */
    size_t entries;
    gb_runs repetitions;
    gb_runs definitions;
    gb_parquet_values values;
} gb_parquet_pages;

/* `pages` is all zero, or was used before. */
GB_MUST_USE bool gb_parquet_pages_start(gb_parquet_pages *pages, gb_parquet_file *file,
                                        const gb_parquet_node *leaf, const gb_parquet_chunk *chunk);
/* Opens the first data page from pages->next, which must have entries left. */
GB_MUST_USE bool gb_parquet_pages_open(gb_parquet_pages *pages);
/* Moves pages->next from the chunk's start past the pages that lie within its first `entries`, and takes
 * theirs off. Only their headers are read. */
GB_MUST_USE bool gb_parquet_pages_pass(gb_parquet_pages *pages, uint64_t *entries);
size_t gb_parquet_pages_memory(const gb_parquet_pages *pages);
/* Frees all memory. No page is open afterwards. */
void gb_parquet_pages_release(gb_parquet_pages *pages);
/* Fails the parse with malformed.parquet, at the current page. */
bool gb_parquet_pages_refuse(const gb_parquet_pages *pages, const char *problem);
