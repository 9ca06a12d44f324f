/* The folders that save_to_disk writes. load_from_disk reads the files that a state.json names, with the
 * features of the dataset_info.json beside it, whichever splits and features load_dataset would find. */
#pragma once

#include "parsers/upload/description.h"

/* Writes a list of the folders whose features declare files. Each has those `declarations`, and the `files`
 * that no split of the layout holds to them. */
void gb_saved_write(const gb_descriptions *descriptions, gb_value layout, gb_tape *out);
/* The decoders that the folders of that list may use. */
unsigned gb_saved_decoders(gb_value saved);
/* Asks for the paths in their files. `*count` counts such steps, of which `answered` are done. */
void gb_saved_ask(gb_round *round, gb_value saved, size_t answered, size_t *count);
