/* Models whose loader runs a program in them, or follows paths, that glovebox does not examine. */
#pragma once

#include "parsers/core/format.h"

#define GB_PROGRAM_NAMES "saved_model.pb saved_model.pbtxt keras_metadata.pb .onnxtxt .onnxtext .onnxjson"
#define GB_TEXT_PROTO_SUFFIXES ".txtpb .textproto .prototxt .pbtxt"

/* Each gives note.program, and leaves the report incomplete, if the file is such a model. */
void gb_program_check_zip(gb_parse *parse, gb_bytes whole);
GB_MUST_USE bool gb_program_check_name(gb_parse *parse, gb_source *source);
/* Says that the file holds a program which was not examined, and makes the report incomplete. */
void gb_program_note(gb_parse *parse);
