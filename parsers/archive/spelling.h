/* The names under which readers write a member whose own name they respell. */
#pragma once

#include "parsers/archive/listing.h"

#define GB_MAX_SPELLINGS 6

typedef struct {
    gb_bytes names[GB_MAX_SPELLINGS]; /* last parts, which lie in the region of the parse */
    size_t count;
} gb_spellings;

typedef enum {
    GB_CUT_BEFORE_LETTER,
    GB_CUT_BEFORE_ACCENT,
} gb_unrar_cut;

/* Only those that differ from the name as stored, so there are usually none. */
gb_spellings gb_spellings_of(const gb_listing *listing, const gb_entry *entry);
/* Where UnZip writes a member whose name it takes for one from DOS. Replaces the content of `storage`. */
gb_bytes gb_unzip_path_from_dos(gb_bytes path, gb_buffer *storage);
/* What unrar may leave of the path. Empty if it cuts nothing, or is left without a name to write to. It may
 * lie in `storage`. */
gb_bytes gb_unrar_cut_path(const gb_entry *entry, gb_unrar_cut place, gb_buffer *storage);
/* Whether UnZip may write only the start of the path. */
bool gb_unzip_may_cut(gb_bytes path);
/* Whether UnZip may spell a path outside ASCII like this one. */
bool gb_has_unzip_escape(gb_bytes path);
