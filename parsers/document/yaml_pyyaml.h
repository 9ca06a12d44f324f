/* Where PyYAML, which most next readers use, makes something else of a scalar than libyaml does. */
#pragma once

#include <yaml.h>

#include "worker/base/buffer.h"

typedef struct {
    const yaml_event_t *event;
    gb_bytes text;
    bool is_key;
    bool is_name; /* it lies under one of the options' `name_keys` */
} gb_yaml_scalar;

bool gb_pyyaml_is_merge_key(const yaml_event_t *event, gb_bytes text);
/* Why PyYAML may take it for another structure, key or type, or NULL. */
const char *gb_pyyaml_doubt(const gb_yaml_scalar *scalar);
/* Whether it is a name, or has an anchor, and may be false under YAML 1.1. */
bool gb_pyyaml_may_see_false(const gb_yaml_scalar *scalar);
/* Whether a comma follows its tag at once. `parser` has just given the scalar. */
bool gb_pyyaml_reads_on_in_tag(const gb_yaml_scalar *scalar, const yaml_parser_t *parser);
