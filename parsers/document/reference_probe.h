/* fsspec loads a reference spec under any name, so one can pass for YAML, CSV or a template. */
#pragma once

#include "parsers/core/format.h"

/* Whether only a probe can tell. `start` is the first of the sample's text, after any white space. */
bool gb_reference_probe_is_needed(const gb_sample *sample, gb_bytes start);
/* It fits if it may be a spec, or if Python may load it as JSON although we cannot. */
GB_MUST_USE bool gb_reference_probe(gb_source *source, gb_match *ret_match);
/* Makes the report incomplete in that second case, since a weak reading that fails is otherwise dropped. */
GB_MUST_USE bool gb_reference_probe_doubt(gb_parse *parse, gb_source *source);
/* Checks the file as a spec, for a reader of JSON whose options kept it from seeing what fsspec would. */
GB_MUST_USE bool gb_reference_probe_check(gb_parse *parse, gb_source *source);
