/* Small helpers for names and for the line-based text of headers and manifests. */
#pragma once

#include <strings.h>

#include "parsers/text/text.h"
#include "worker/base/region.h"

/* The arguments for "%.*s". */
#define GB_SHOW(bytes) (int)GB_MIN((bytes).size, 200), (bytes).size > 0 ? (const char *)(bytes).data : ""

/* The position of the first `byte`, or the size if there is none. */
static inline size_t gb_bytes_index(gb_bytes bytes, uint8_t byte)
{
    const uint8_t *found = bytes.size > 0 ? memchr(bytes.data, byte, bytes.size) : NULL;
    return found ? (size_t)(found - bytes.data) : bytes.size;
}

/* The position of the first `part`, or the size if there is none. */
static inline size_t gb_bytes_search(gb_bytes bytes, gb_bytes part)
{
    const uint8_t *found = bytes.data ? memmem(bytes.data, bytes.size, part.data, part.size) : NULL;
    return found ? (size_t)(found - bytes.data) : bytes.size;
}

static inline bool gb_bytes_has(gb_bytes bytes, uint8_t byte)
{
    return gb_bytes_index(bytes, byte) < bytes.size;
}

static inline bool gb_bytes_contains(gb_bytes bytes, gb_bytes part)
{
    return gb_bytes_search(bytes, part) < bytes.size;
}

/* All that comes before the first `separator`, or everything. */
static inline gb_bytes gb_bytes_before(gb_bytes bytes, uint8_t separator)
{
    return gb_bytes_slice(bytes, 0, gb_bytes_index(bytes, separator));
}

/* As gb_bytes_before, and moves `rest` past the separator. */
static inline gb_bytes gb_bytes_split(gb_bytes *rest, uint8_t separator)
{
    gb_bytes part = gb_bytes_before(*rest, separator);
    *rest = gb_bytes_from(*rest, part.size + 1);
    return part;
}

static inline bool gb_bytes_is_caseless(gb_bytes bytes, const char *text)
{
    return bytes.size == strlen(text) &&
           (bytes.size == 0 || strncasecmp((const char *)bytes.data, text, bytes.size) == 0);
}

static inline int gb_bytes_compare(gb_bytes a, gb_bytes b)
{
    int order = a.size > 0 && b.size > 0 ? memcmp(a.data, b.data, GB_MIN(a.size, b.size)) : 0;
    return order != 0 ? order : (a.size > b.size) - (a.size < b.size);
}

/* A copy that lasts as long as the region. */
static inline gb_bytes gb_bytes_keep(gb_region *region, gb_bytes bytes)
{
    return bytes.size > 0 ? gb_bytes_at(gb_region_copy(region, bytes), bytes.size) : GB_LITERAL("");
}

static inline bool gb_bytes_starts_caseless(gb_bytes bytes, const char *text)
{
    return gb_bytes_is_caseless(gb_bytes_slice(bytes, 0, strlen(text)), text);
}
