/* What libarchive does not tell of a cab: whether another program finds other content in it. */
#pragma once

#include "worker/base/bytes.h"

typedef enum {
    GB_CAB_AGREES,
    /* For a match from before the start, libarchive copies whatever its memory held. No checksum shows it. */
    GB_CAB_HAS_LZX,
    GB_CAB_DIFFERS, /* 7-Zip decodes some LZX otherwise */
} gb_cab_folders;

gb_cab_folders gb_cab_check_folders(gb_bytes whole);
