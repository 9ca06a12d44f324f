#include "parsers/core/path_rule.h"

static bool has_root(gb_bytes path)
{
    unsigned letter = (path.data[0] | 0x20U) - 'a';
    return path.data[0] == '/' || path.data[0] == '~' ||
           (letter < 26 && path.size > 1 && path.data[1] == ':');
}

/* pathlib drops these, and `datasets` passes every path through it. */
static gb_bytes without_leading_dots(gb_bytes path)
{
    while (gb_bytes_starts(path, GB_LITERAL("./")) || gb_bytes_starts(path, GB_LITERAL("/")))
        path = gb_bytes_slice(path, 1, SIZE_MAX);
    return path;
}

/* fsspec takes the local schemes off a path even if no slashes follow. `datasets` makes http://a of http:/a.
 */
static bool has_scheme(gb_bytes path)
{
    if (gb_bytes_starts(path, GB_LITERAL("file:")) || gb_bytes_starts(path, GB_LITERAL("local:")))
        return true;
    size_t size = 0;
    while (size < path.size && !strchr(":/ ", path.data[size]))
        size++;
    return gb_bytes_starts(gb_bytes_slice(path, size, SIZE_MAX), GB_LITERAL(":/"));
}

/* Python sees no scheme in this protocol of FFmpeg's, so `datasets` hands it to the decoder as a local path.
 */
static bool is_subfile(gb_bytes path)
{
    return gb_bytes_starts(path, GB_LITERAL("subfile,")) && memchr(path.data, ':', path.size) != NULL;
}

static bool starts_with_parent(gb_bytes rest)
{
    return gb_bytes_is(rest, "..") || gb_bytes_starts(rest, GB_LITERAL("../"));
}

bool gb_path_stays_inside(gb_bytes path)
{
    if (path.size > 0 && (has_root(path) || has_scheme(without_leading_dots(path)) || is_subfile(path)))
        return false;
    for (size_t i = 0; i < path.size; i++) {
        gb_bytes rest = gb_bytes_slice(path, i, SIZE_MAX);
        uint8_t byte = path.data[i];
        if (byte < ' ' || byte == 0x7F || byte == '\\')
            return false;
        if (gb_bytes_starts(rest, GB_LITERAL("://")) || gb_bytes_starts(rest, GB_LITERAL("::")))
            return false;
        if ((i == 0 || path.data[i - 1] == '/') && starts_with_parent(rest))
            return false;
    }
    return true;
}

static gb_bytes without_trailing_dots(gb_bytes path)
{
    while (gb_bytes_ends(path, GB_LITERAL("/.")) || gb_bytes_ends(path, GB_LITERAL("/")))
        path.size--;
    return path;
}

/* After a colon, `datasets` hands a path to fsspec, which follows a star and reads data:,abc as its own
 * content. It makes git:// of git:, and zip://a:::/b.zip leads into a folder whose name is a colon. */
bool gb_path_has_plain_colons(gb_bytes path)
{
    path = without_trailing_dots(without_leading_dots(path));
    if (path.size == 0 || !memchr(path.data, ':', path.size))
        return true;
    bool is_between_words = path.data[0] != ':' && path.data[path.size - 1] != ':';
    bool is_address = has_scheme(path) || is_subfile(path) || gb_bytes_starts(path, GB_LITERAL("data:"));
    return is_between_words && !is_address && !memchr(path.data, '*', path.size);
}

bool gb_path_enters_git(gb_bytes path)
{
    return gb_bytes_starts(without_leading_dots(path), GB_LITERAL(".git/"));
}
