/* Words in a text that a loader would read as JSON or YAML, and that need not be either. */
#pragma once

#include "worker/base/bytes.h"

/* Whether it holds this ASCII name as a word of its own, plainly or with escapes. */
bool gb_spells_word(gb_bytes text, const char *word);
