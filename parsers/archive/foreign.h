/* What 7-Zip or bsdtar would unpack from a file that is no archive to us. 7-Zip searches such a file for any
 * container, and bsdtar takes lines of single words for an mtree list. */
#pragma once

#include "worker/base/buffer.h"

typedef struct {
    bool may_be_mtree;
    bool has_found;
    bool skips_start; /* where the file has its own mark */
    uint64_t offset;  /* of `pending` in the file */
    gb_buffer pending;
} gb_foreign_search;

void gb_foreign_start(gb_foreign_search *search, gb_bytes head, bool is_whole);
/* Takes the next bytes of a stream. `context` is the search. */
void gb_foreign_add(void *context, gb_bytes piece);
/* `whole` is the file if none of it was added, and otherwise empty. */
bool gb_foreign_finish(gb_foreign_search *search, gb_bytes whole);
void gb_foreign_search_clear(gb_foreign_search *search);
