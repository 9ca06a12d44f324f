/* Recognises Python's pickles, of any protocol, by walking their opcodes. Nothing is built or run. */
#pragma once

#include "worker/wire/bytes.h"

/* `bytes` is the whole of what may be a pickle. */
bool gb_is_pickle(gb_bytes bytes);
