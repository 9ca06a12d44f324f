/* The pickles that PyTables and pandas keep in HDF5 files. */
#pragma once

#include "parsers/pickle/known.h"

/* One of the names that they write beyond those of plain data; otherwise NULL. */
const gb_known_import *gb_pandas_find(gb_bytes module, gb_bytes name);
/* Each sets the machine's `other_reading` or an import's `misuse`, if pandas could act on what it is shown.
 */
void gb_pandas_watch_operands(uint8_t opcode, const gb_py *operands, size_t count);
void gb_pandas_watch_value(gb_pickle *machine, gb_py value);
