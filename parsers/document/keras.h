/* What the description of a Keras model makes its loader import, call or open. */
#pragma once

#include "parsers/core/parse.h"

/* Checks the JSON text of a description, which HDF5 keeps as an attribute. */
void gb_keras_check(gb_parse *parse, gb_bytes json, const gb_where *where);
/* Checks a document that may be a description. That of a model may also hold some, at any depth. */
void gb_keras_check_document(gb_parse *parse, gb_value root, bool is_of_model);
/* Keras loads this file from any folder, and from a zip that a link or an outer file may name. It builds what
 * it finds at any depth, even in a list. */
bool gb_keras_is_description(gb_bytes name);
bool gb_keras_may_name_class(gb_bytes json);
