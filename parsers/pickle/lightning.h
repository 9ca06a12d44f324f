/* Lightning imports and calls the name that a checkpoint's settings give as `_instantiator`, and
 * LightningCLI each `class_path` in them. Other loaders do so with a `class_path` or a `_target_` anywhere,
 * which counts where custom code is rejected. */
#pragma once

#include "parsers/pickle/machine.h"

/* Adds those names to the machine's imports, except Lightning's own and torch's layers and optimizers. */
GB_MUST_USE bool gb_lightning_check(gb_pickle *machine, gb_py root);
/* True for a class such as "torch.nn.ReLU": a layer, an optimizer or a scheduler. */
bool gb_is_part_of_torch(gb_bytes path);
/* True if importing this text could load a module, and false for a path such as "data/classes.txt". */
bool gb_starts_with_package(gb_bytes path);
