/* node-tar searches a compression that it cannot take off, block by block, and unpacks what any header there
 * describes. Data that does not compress is stored as it is, so sound files show one now and then. */
#pragma once

#include "parsers/archive/tar_header.h"

typedef struct {
    bool has_found;
    size_t filled; /* of `block` */
    uint8_t block[GB_TAR_BLOCK_BYTES];
} gb_tar_amid;

/* Takes the next of the compressed bytes. */
void gb_tar_amid_add(gb_tar_amid *search, gb_bytes piece);
