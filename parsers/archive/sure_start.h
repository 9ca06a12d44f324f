/* Whether 7-Zip surely opens a file as what we take it for. If it fails to,
 * it unpacks the first container that it finds further on. */
#pragma once

#include "parsers/codec/codec.h"

bool gb_is_sure_stream(const gb_codec *codec, gb_bytes head, bool is_named_as_zstd);
/* `format` names an archive's format, and `is_named` says whether the file has its suffix. */
bool gb_is_sure_archive(const char *format, gb_bytes head, bool is_named);
