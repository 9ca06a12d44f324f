/* Small helpers for text. White space is a space, a tab, CR or LF, as in both JSON and XML. */
#pragma once

#include <strings.h>

#include "worker/base/bytes.h"

static inline bool gb_text_is_space(uint8_t byte)
{
    return byte == ' ' || byte == '\t' || byte == '\r' || byte == '\n';
}

static inline gb_bytes gb_text_skip_space(gb_bytes text)
{
    while (text.size > 0 && gb_text_is_space(text.data[0]))
        text = gb_bytes_at(text.data + 1, text.size - 1);
    return text;
}

static inline gb_bytes gb_text_trim(gb_bytes text)
{
    while (text.size > 0 && gb_text_is_space(text.data[text.size - 1]))
        text.size--;
    return gb_text_skip_space(text);
}

/* The position of the first `part`, or SIZE_MAX. */
static inline size_t gb_text_find(gb_bytes text, const char *part)
{
    const uint8_t *at = text.data ? memmem(text.data, text.size, part, strlen(part)) : NULL;
    return at ? (size_t)(at - text.data) : SIZE_MAX;
}

static inline bool gb_text_has(gb_bytes text, const char *part)
{
    return gb_text_find(text, part) != SIZE_MAX;
}

/* What follows the first `part`; empty if there is none. */
static inline gb_bytes gb_text_after(gb_bytes text, const char *part)
{
    size_t at = gb_text_find(text, part);
    return gb_bytes_slice(text, at == SIZE_MAX ? at : at + strlen(part), SIZE_MAX);
}

/* What comes before the first `part`; everything if there is none. */
static inline gb_bytes gb_text_before(gb_bytes text, const char *part)
{
    return gb_bytes_slice(text, 0, gb_text_find(text, part));
}

static inline gb_bytes gb_bytes_from(gb_bytes bytes, size_t start)
{
    return gb_bytes_slice(bytes, start, SIZE_MAX);
}

/* How many leading bytes are among `set`, and how many are not. */
static inline size_t gb_bytes_span(gb_bytes bytes, const char *set)
{
    size_t count = 0;
    while (bytes.data && count < bytes.size && bytes.data[count] != 0 && strchr(set, bytes.data[count]))
        count++;
    return count;
}

static inline size_t gb_bytes_span_not(gb_bytes bytes, const char *set)
{
    size_t count = 0;
    while (bytes.data && count < bytes.size && (bytes.data[count] == 0 || !strchr(set, bytes.data[count])))
        count++;
    return count;
}

/* Whether a column or a key is named for versions: "version", "python-version", "apiVersions". */
static inline bool gb_text_names_version(gb_bytes name)
{
    size_t size = strlen("version");
    name.size -= gb_bytes_ends(name, GB_LITERAL("s")) || gb_bytes_ends(name, GB_LITERAL("S"));
    if (name.size < size || strncasecmp((const char *)name.data + name.size - size, "version", size) != 0)
        return false;
    /* A conversion is not one. */
    const uint8_t *word = name.data + name.size - size;
    return word == name.data || (word[-1] | 0x20) < 'a' || (word[-1] | 0x20) > 'z' ||
           (*word == 'V' && word[-1] >= 'a');
}
