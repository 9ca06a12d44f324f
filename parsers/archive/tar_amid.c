#include "parsers/archive/tar_amid.h"

#include "parsers/archive/tar_form.h"
#include "parsers/archive/text.h"

void gb_tar_amid_add(gb_tar_amid *search, gb_bytes piece)
{
    while (piece.size > 0 && !search->has_found) {
        gb_bytes part = gb_bytes_slice(piece, 0, sizeof search->block - search->filled);
        memcpy(search->block + search->filled, part.data, part.size);
        piece = gb_bytes_from(piece, part.size);
        search->filled = (search->filled + part.size) % sizeof search->block;
        if (search->filled == 0)
            search->has_found = gb_tar_may_be_header(gb_bytes_at(search->block, sizeof search->block));
    }
}
