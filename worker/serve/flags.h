/* The command line of glovebox-serve. */
#pragma once

#include "worker/serve/serve.h"

#include <stdio.h>

/* Sets the pool's flags in `config` and the others in `settings`, whose `limits` has room for `argc` entries.
 * The settings borrow from `argv`. Logs its failure. */
GB_MUST_USE bool flags_parse(int argc, char **argv, gb_config *config, serve_settings *settings);
void flags_print_help(FILE *out);
