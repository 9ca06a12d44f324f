#include "parsers/codec/codec.h"

static const gb_codec *const codecs[] = {NULL};

const gb_codec *gb_codec_detect(gb_bytes head)
{
    for (const gb_codec *const *codec = codecs; *codec; codec++) {
        if ((*codec)->detect(head))
            return *codec;
    }
    return NULL;
}
