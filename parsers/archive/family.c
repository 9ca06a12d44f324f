#include "parsers/codec/codec.h"
#include "parsers/core/format.h"

static const gb_format *const formats[] = {NULL};

const gb_family gb_archive_family = {formats, gb_codecs_warm, gb_codecs_versions};
