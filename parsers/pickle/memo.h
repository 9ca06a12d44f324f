/* A loader's numbered places for values. All zero is an empty memo. */
#pragma once

#include "parsers/pickle/opcodes.h"
#include "parsers/pickle/values.h"
#include "worker/base/buffer.h"

typedef struct {
    gb_py value;
    bool is_set;
} gb_memo_entry;

typedef struct {
    gb_buffer entries;
    size_t count; /* of those that are set */
    bool is_sparse;
    gb_buffer groups; /* which places of a sparse memo have entries */
} gb_memo;

void gb_memo_clear(gb_memo *memo);
/* A writer puts every value in the memo, and takes few again. Has an empty memo keep only the values that
 * this pickle will take. */
void gb_memo_make_sparse(gb_memo *memo, gb_cursor pickle, uint64_t last_index);
/* How many places a put at `index` would add. */
uint64_t gb_memo_growth(const gb_memo *memo, uint64_t index);
void gb_memo_put(gb_memo *memo, uint64_t index, gb_py value);
/* NULL if nothing was put there, or if it was not kept. */
const gb_memo_entry *gb_memo_find(const gb_memo *memo, uint64_t index);
