/* Whole-file compression, as streams. */
#pragma once

#include "parsers/core/source.h"

#define GB_CODEC_SAMPLE_BYTES 512

typedef struct {
    const char *name;
    const char *suffixes; /* as gb_name_has_suffix takes them */
    bool (*detect)(gb_bytes head);
    /* A stream of the plain bytes. `packed` is at its start, and outlives the stream. */
    gb_source (*open)(gb_parse *parse, gb_source *packed);
} gb_codec;

/* `head` holds GB_CODEC_SAMPLE_BYTES, unless the source is shorter. NULL if it is not compressed. */
const gb_codec *gb_codec_detect(gb_bytes head);
