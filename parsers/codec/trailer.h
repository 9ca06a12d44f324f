/* The bytes that follow a compressed stream or an archive. */
#pragma once

#include "parsers/core/source.h"

typedef struct {
    uint64_t start;
    bool has_data;   /* not only zeros */
    bool has_zip;    /* a zip reader, which starts from the end, would find its record here */
    uint32_t recent; /* the last four bytes */
} gb_trailer;

void gb_trailer_add(gb_trailer *trailer, gb_bytes piece);
/* Reports the bytes from its start to `end`, if there are any. `after` names what they follow. */
void gb_trailer_report(const gb_trailer *trailer, gb_parse *parse, uint64_t end, const char *after);

/* How many leading bytes are zero. */
size_t gb_zero_prefix(gb_bytes bytes);
/* Consumes the zeros that come next, in whole multiples of `unit`. */
GB_MUST_USE bool gb_source_skip_zeros(gb_source *source, size_t unit);

static inline bool gb_all_zeros(gb_bytes bytes)
{
    return gb_zero_prefix(bytes) == bytes.size;
}
