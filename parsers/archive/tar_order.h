/* The grammar of what packers write before a tar's member. */
#pragma once

#include "parsers/archive/tar_header.h"

/* Zero before the first header. */
typedef struct {
    char types[sizeof "gLKx"];
    bool is_odd;       /* no packer writes these headers */
    bool needs_member; /* one of them is meant for a member */
} gb_tar_order;

/* Takes the next extension header. */
void gb_tar_order_add(gb_tar_order *order, const gb_tar_block *block, gb_bytes body);
