/* What the JSON and YAML files of a model ask of its loader: code to import, and files to open. */
#pragma once

#include "parsers/core/custom_code.h"

/* Whether the check looks at all of this file. If not, it looks only at the top-level entries that it needs.
 */
bool gb_model_config_is_whole(const gb_parse *parse);
bool gb_model_config_needs(gb_bytes key);
/* Whether a loader takes this file as a document even if it is a list of objects. */
bool gb_model_config_may_be_list(const gb_parse *parse);
/* Any document that is no model's passes. It returns false only when a budget has failed the parse. */
GB_MUST_USE bool gb_model_config_check(gb_parse *parse, gb_value root);
/* Hydra composes its configuration from YAML files of any name. */
void gb_model_config_check_yaml(gb_parse *parse, gb_value root);
/* Whether a document gets some check under `name` that it does not get under `other`. */
bool gb_model_config_asks_more(const gb_parse *parse, gb_bytes name, gb_bytes other);
/* For the map of texts in a safetensors file, which some loaders give to Hydra. */
void gb_model_config_check_metadata(gb_parse *parse, gb_value metadata);
