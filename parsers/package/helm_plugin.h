/* Helm's plugins. Many other programs have a plugin.yaml too. */
#pragma once

#include "parsers/archive/listing.h"

/* Whether the tar is compressed in the one way that Helm takes off. */
bool gb_helm_unpacks_plugin(const gb_parse *parse);
/* Whether Helm could run something that this plugin.yaml names. True when in doubt. */
bool gb_helm_plugin_may_run(const gb_parse *parse, const gb_record *manifest);
