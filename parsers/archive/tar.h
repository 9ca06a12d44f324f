/* Our own walk over tar headers: v7, ustar, GNU and PAX, with every form of sparse file. libarchive
 * passes in silence over most of the forms on which readers differ. */
#pragma once

#include "parsers/archive/entry.h"
#include "parsers/core/format.h"

gb_match gb_tar_detect(const gb_sample *sample);
/* Walks from the start of `source`. It reports what readers would disagree on, but does not judge paths. */
GB_MUST_USE bool gb_tar_walk(gb_walk *walk, gb_source *source);
