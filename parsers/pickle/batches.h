/* pandas puts a whole column in one row, as a list that grows by batches of items. The machine only counts
 * the items of so long a list, so what a batch made is freed, unless something else may point to it. */
#pragma once

#include "parsers/pickle/machine.h"

/* Shown each opcode of a row once it has popped its operands. `top` is what then tops the stack, or NULL. */
void gb_batches_watch(gb_pickle *machine, uint8_t opcode, const gb_py *operands, size_t count,
                      const gb_py *top);
/* The pickle will take this value from the memo again. */
void gb_batches_share(gb_pickle *machine, gb_py value);
void gb_batches_clear(gb_batches *batches);
