/* Our own walk over the blocks of a rar, in step with libarchive. That reads field after field and trusts no
 * size, while unrar and 7-Zip go by the sizes. */
#pragma once

#include <sys/stat.h>

#include "parsers/archive/entry.h"
#include "parsers/archive/text.h"
#include "worker/base/cursor.h"

/* 7-Zip takes the upper half of the attributes of Windows for a mode. */
static inline bool gb_rar_hides_link(uint64_t attributes)
{
    return S_ISLNK(attributes >> 16);
}

/* Whether UTF-8 may hold an accent that is apart from its letter. They all lie from U+0300 to U+036F. */
static inline bool gb_rar_has_loose_accent(gb_bytes name)
{
    return gb_bytes_has(name, 0xCC) || gb_bytes_has(name, 0xCD);
}

/* libarchive stops reading a member of RAR 4 just before it would check the CRC, so we look that up. Moves
 * past the next file header and its data, and gives the CRC in it. False if there is none. */
bool gb_rar_next_crc(gb_cursor *blocks, uint32_t *ret_crc);
/* The `respells` of both versions. */
bool gb_rar_respells(const gb_entry *entry);
/* These are the `check_next` of a gb_library_format. */
gb_header_doubt gb_rar4_check_next(gb_cursor *blocks, gb_bytes whole, gb_entry *entry, size_t offset);
gb_header_doubt gb_rar5_check_next(gb_cursor *blocks, gb_bytes whole, gb_entry *entry, size_t offset);
