/* Lightning imports and calls the name that a checkpoint's settings give as `_instantiator`, and
 * LightningCLI each `class_path` in them. */
#pragma once

#include "parsers/pickle/machine.h"

/* Adds those names to the machine's imports, except Lightning's own and torch's layers and optimizers. */
GB_MUST_USE bool gb_lightning_check(gb_pickle *machine, gb_py root);
