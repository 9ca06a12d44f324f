#include "parsers/archive/disc_tree.h"

#include "parsers/archive/text.h"
#include "worker/base/utf8.h"

#define REPLACEMENT_CHARACTER 0xFFFD

bool gb_disc_spend(gb_disc_trees *trees, uint64_t bytes)
{
    bool has_enough = bytes <= trees->bytes_left;
    trees->bytes_left -= GB_MIN(bytes, trees->bytes_left);
    return has_enough;
}

void gb_disc_decode_name(gb_bytes stored, gb_encoding encoding, gb_buffer *out)
{
    size_t unit = encoding == GB_ENCODING_UTF16BE ? 2 : 1;
    size_t size = 0;
    while (size + unit <= stored.size && gb_disc_number(stored, size, unit) != 0)
        size += unit;
    gb_bytes rest = gb_bytes_slice(stored, 0, size);
    for (; rest.size > 0; rest = gb_bytes_from(rest, unit)) {
        rest = gb_bytes_from(rest, gb_encoding_convert(rest, encoding, out));
        if (rest.size > 0)
            gb_utf8_encode(out, REPLACEMENT_CHARACTER);
    }
}

/* 7-Zip respells any other name, and gives a file that is left with none the name of the disc. */
static bool is_one_part(gb_bytes name)
{
    return name.size > 0 && !gb_bytes_has(name, '/') && !gb_bytes_is(name, ".") && !gb_bytes_is(name, "..");
}

bool gb_disc_add(gb_disc_trees *trees, gb_bytes folder, gb_bytes name, gb_disc_file *file)
{
    GB_AUTO(gb_buffer) path = {0};
    if (!gb_disc_spend(trees, folder.size + name.size))
        return false;
    trees->is_unusual |= !is_one_part(name);
    gb_buffer_add_bytes(&path, folder);
    if (folder.size > 0)
        gb_buffer_add_byte(&path, '/');
    gb_buffer_add_bytes(&path, name);
    file->path = gb_bytes_keep(&trees->parse->region, gb_buffer_bytes(&path));
    gb_buffer_add(&trees->files, file, sizeof *file);
    return true;
}
