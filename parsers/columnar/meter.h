/* Keeps the batches of a columnar file small, and counts what the file expands to.
 *
 * Dictionaries, runs and views let a few stored bytes stand for any amount of data, so the size of a batch is
 * known only once it is decoded. Its row count is therefore a guess from the batch before. A reader takes
 * room for all that it writes; when there is none left, it drops the batch and tries again with fewer rows.
 */
#pragma once

#include "parsers/table/table.h"

typedef struct {
    gb_parse *parse;
    gb_table *table;
    size_t target_bytes; /* of one batch */
    size_t most_rows;
    size_t next_rows;
    size_t rows; /* of the current batch */
    size_t room; /* what it may take in all */
    size_t taken;
    bool overflowed;
    uint64_t stored;   /* bytes of the file that were read */
    uint64_t unpacked; /* bytes that came out of decompression */
    uint64_t decoded;  /* bytes of finished batches */
    uint64_t charged;
} gb_meter;

gb_meter gb_meter_for(gb_parse *parse, gb_table *table, size_t column_count);
/* From here on batches are as large as memory allows, because each has a high fixed cost. */
void gb_meter_enlarge(gb_meter *meter);
/* Starts a batch, and gives its row count: at least 1, and at most `rows_left`. */
size_t gb_meter_start(gb_meter *meter, uint64_t rows_left);
/* After a batch has failed: true if it only ran out of room, and is to be tried again. */
GB_MUST_USE bool gb_meter_retry(gb_meter *meter);
GB_MUST_USE bool gb_meter_finish(gb_meter *meter);
/* Resets the builder of a batch that was sent or dropped. */
void gb_meter_recycle(const gb_meter *meter, gb_builder *builder);

/* Counts bytes that are about to be decompressed. */
GB_MUST_USE bool gb_meter_unpack(gb_meter *meter, uint64_t bytes);
/* Fails at once if the wanted ones of the next `rows` rows cannot fit the budget, at `row_bytes` each.
 * They are stored in `stored` bytes at most. */
GB_MUST_USE bool gb_meter_expect(gb_meter *meter, uint64_t rows, uint64_t row_bytes, uint64_t stored);

/* Every value takes at least a byte, so that no length or offset can pass INT32_MAX. This is the one place
 * where false comes without gb_fail: callers pass it on to gb_meter_retry. */
GB_MUST_USE static inline bool gb_meter_take(gb_meter *meter, uint64_t count, uint64_t bytes_each)
{
    uint64_t bytes;
    if (__builtin_mul_overflow(count, bytes_each, &bytes) || bytes > meter->room - meter->taken) {
        meter->overflowed = true;
        return false;
    }
    meter->taken += bytes;
    return true;
}

/* The least room that a value of this type takes, null or not. It saturates. */
uint64_t gb_least_bytes(const gb_field *field);
/* Fails with limit.depth for a field that lies too deep. A column is at depth 1. */
GB_MUST_USE bool gb_check_field_depth(gb_parse *parse, size_t depth, gb_bytes name);
