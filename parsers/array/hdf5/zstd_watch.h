/* Looks for zstd data that another version of libzstd decodes to other bytes, which could be other pickles,
 * links or paths. The library gives its filters no context, so this is kept for the process. */
#pragma once

#include "parsers/core/parse.h"

/* The check is slow, so it is paused while numbers are decoded. Those are only data. */
void gb_hdf5_pause_watch(bool is_paused);
/* Each takes what was just decoded without a fault. */
void gb_hdf5_watch_zstd(gb_bytes frames);
void gb_hdf5_watch_blosc(gb_bytes frame);
/* Makes the report incomplete if any was seen since the last call. */
void gb_hdf5_report_watch(gb_parse *parse);
