/* Recognising ONNX, which has no signature, and whose fields may come in any order. */
#pragma once

#include "parsers/core/format.h"

#define GB_ONNX_SUFFIXES ".onnx"

gb_match gb_onnx_detect(const gb_sample *sample);
bool gb_onnx_probe(gb_source *source, gb_match *ret_match);
