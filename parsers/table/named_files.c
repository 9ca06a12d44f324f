#include "parsers/table/named_files.h"

#include "parsers/core/decoders.h"

void gb_named_file_write(gb_named_file named, gb_tape *out)
{
    if (named.uses & GB_FILE_IS_DECODED && gb_path_promises_media(named.path))
        named.uses &= ~(unsigned)GB_FILE_IS_DECODED;
    if (named.path.size == 0 || named.uses == 0)
        return;
    gb_tape_bytes(out, named.path);
    gb_tape_text(out, named.column);
    gb_tape_uint(out, named.row);
    gb_tape_uint(out, named.uses);
}

gb_named_file gb_named_file_read(gb_iter *items)
{
    gb_named_file named = {.path = gb_value_bytes(gb_iter_next(items))};
    named.column = gb_value_bytes(gb_iter_next(items));
    named.row = gb_value_uint(gb_iter_next(items));
    named.uses = (unsigned)gb_value_uint(gb_iter_next(items));
    return named;
}
