/* How far back the matches of a zstd block reach, after RFC 8878.
 *
 * libzstd does not hold them to the frame's window. Beyond it, a match copies whatever its buffer has there,
 * which depends on the version and on how the program calls it.
 */
#pragma once

#include "worker/base/bytes.h"

#define GB_ZSTD_CODE_KINDS 3
#define GB_ZSTD_MOST_CODES 53
#define GB_ZSTD_MOST_STATES 512

/* How many of the 2^log states each code has. -1 stands for a rare code, which has one. */
typedef struct {
    unsigned log;
    unsigned size;
    int16_t shares[GB_ZSTD_MOST_CODES];
} gb_zstd_shares;

typedef struct {
    uint8_t code;
    uint8_t bits; /* to be read and added to `next` */
    uint16_t next;
} gb_zstd_state;

typedef struct {
    gb_zstd_shares codes;
    bool is_built;
    gb_zstd_state states[GB_ZSTD_MOST_STATES];
} gb_zstd_table;

/* A block may use the tables of the one before it. */
typedef struct {
    uint64_t window;
    gb_zstd_table tables[GB_ZSTD_CODE_KINDS];
} gb_zstd_reach;

/* Takes each compressed block of a frame in turn. Also false if the block is not well formed. */
bool gb_zstd_stays_in_window(gb_zstd_reach *reach, gb_bytes block);
