/* Follows the readers that a tar header misleads, to see whether they find what the listing lacks. */
#pragma once

#include "parsers/archive/tar_header.h"

/* The readers that believe the size of a member without content. */
enum {
    GB_TAR_BELIEVES_LINKS,
    GB_TAR_BELIEVES_FOLDERS,
    GB_TAR_BELIEVES_BOTH,
    GB_TAR_BELIEVERS,
};

/* What earlier headers leave behind in other readers. */
typedef struct {
    uint64_t offsets[GB_TAR_BELIEVERS]; /* where each last went on, after a size that it believed */
    bool has_pax;
    bool has_spare_target; /* from the extensions of a header that node-tar passed over */
} gb_tar_strays;

/* A member whose headers have been read. */
typedef struct {
    gb_parse *parse;
    gb_source *source; /* at the start of the content */
    const gb_entry *entry;
    const gb_tar_block *block;
    const gb_tar_extensions *extensions;
    uint64_t start;  /* of the first header */
    uint64_t offset; /* of `block` */
    uint64_t size;   /* as the headers give it */
    uint64_t stored_size;
} gb_tar_member;

/* Whether a reader that has skipped the extension header at `offset` may find a header in its body, which is
 * the first `size` bytes of `window`. */
bool gb_tar_strays_into_extension(const gb_tar_strays *strays, uint64_t offset, gb_bytes window,
                                  uint64_t size);
/* Takes each member once, in order. It may move the source's window, and consumes nothing. */
GB_MUST_USE bool gb_tar_follow_strays(gb_tar_strays *strays, const gb_tar_member *member);
