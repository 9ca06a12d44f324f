/* How far back the matches of a zstd block reach, after RFC 8878.
 *
 * libzstd does not hold them to the frame's window. Beyond it, a match copies whatever its buffer has there,
 * which depends on the version and on how the program calls it.
 */
#pragma once

#include "parsers/codec/zstd_table.h"

#define GB_ZSTD_CODE_KINDS 3

/* A block may use the tables of the one before it. */
typedef struct {
    uint64_t window;
    gb_zstd_table tables[GB_ZSTD_CODE_KINDS];
} gb_zstd_reach;

/* Takes what follows the literals, for each compressed block in turn. Also false if it is not well formed. */
bool gb_zstd_stays_in_window(gb_zstd_reach *reach, gb_bytes sequences);
