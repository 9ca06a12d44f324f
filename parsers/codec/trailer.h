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
/* Reads the rest of `source` as a trailer that began at `start`, and reports it. */
GB_MUST_USE bool gb_trailer_read(gb_parse *parse, gb_source *source, uint64_t start, const char *after);

/* How many bytes at the start are zero, and how many at the end. */
size_t gb_zero_prefix(gb_bytes bytes);
size_t gb_zero_suffix(gb_bytes bytes);
/* Consumes up to `position`, or to the end if that comes first. */
GB_MUST_USE bool gb_source_skip_to(gb_source *source, uint64_t position);
/* Consumes the zeros that come next, in whole multiples of `unit`. */
GB_MUST_USE bool gb_source_skip_zeros(gb_source *source, size_t unit);

static inline bool gb_all_zeros(gb_bytes bytes)
{
    return gb_zero_prefix(bytes) == bytes.size;
}
