/* A policy file as a worker hands it over. docs/policy.md describes the file. */
#pragma once

#include "worker/wire/codes.h"
#include "worker/wire/rule.h"

#define GB_POLICY_VERSION "1"

/* Every scalar is a text. The worker walks the file by this rule too, so that it can name a line. */
extern const gb_rule gb_policy_rule;

/* What the rule cannot say. Each gives NULL, or what is wrong. */
const char *gb_policy_limit_problem(gb_bytes setting, gb_bytes value);
/* `name` is a code or a class, and `ruling` is "reject" or "note". */
const char *gb_policy_ruling_problem(gb_bytes name, gb_bytes ruling);
const char *gb_policy_approval_problem(gb_bytes key, gb_bytes value);
