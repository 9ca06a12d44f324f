#include <brotli/decode.h>

#include "parsers/columnar/formats.h"

static const gb_format *const formats[] = {&gb_parquet_format, &gb_arrow_format, NULL};

static void versions(gb_buffer *out)
{
    uint32_t brotli = BrotliDecoderVersion();
    gb_buffer_printf(out, "brotli %u.%u.%u\n", brotli >> 24, (brotli >> 12) & 0xFFF, brotli & 0xFFF);
}

const gb_family gb_columnar_family = {.formats = formats, .versions = versions};
