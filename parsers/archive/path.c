#include "parsers/archive/path.h"

#include "parsers/archive/text.h"
#include "worker/base/suffix.h"
#include "worker/base/utf8.h"

gb_bytes gb_path_next(gb_bytes *rest, bool splits_backslash)
{
    while (rest->size > 0) {
        size_t size = splits_backslash ? gb_bytes_span_not(*rest, "/\\") : gb_bytes_index(*rest, '/');
        gb_bytes part = gb_bytes_slice(*rest, 0, size);
        *rest = gb_bytes_from(*rest, size + 1);
        if (size > 0 && !gb_bytes_is(part, "."))
            return part;
    }
    return GB_LITERAL("");
}

static bool is_clean(gb_bytes path)
{
    gb_bytes rest = path;
    size_t size = 0;
    for (gb_bytes part; (part = gb_path_next(&rest, false)).size > 0; size += part.size + 1) {
        if (gb_bytes_is(part, ".."))
            return false;
    }
    return size == path.size + 1;
}

gb_bytes gb_path_clean(gb_region *region, gb_bytes path, bool splits_backslash)
{
    if (gb_bytes_starts(path, GB_LITERAL("./")))
        path = gb_bytes_from(path, 2);
    if (gb_bytes_ends(path, GB_LITERAL("/")))
        path.size--;
    if (is_clean(path) && !(splits_backslash && gb_bytes_has(path, '\\')))
        return path;
    uint8_t *clean = gb_region_alloc(region, path.size + 1, 1);
    size_t size = 0;
    for (gb_bytes part; (part = gb_path_next(&path, splits_backslash)).size > 0;) {
        if (gb_bytes_is(part, "..")) {
            const uint8_t *slash = memrchr(clean, '/', size);
            size = slash ? (size_t)(slash - clean) : 0;
            continue;
        }
        if (size > 0)
            clean[size++] = '/';
        memcpy(clean + size, part.data, part.size);
        size += part.size;
    }
    return gb_bytes_at(clean, size);
}

bool gb_path_is_absolute(gb_bytes path)
{
    if (path.size >= 2 && path.data[1] == ':' && (uint8_t)((path.data[0] | 0x20) - 'a') < 26)
        return true;
    return path.size > 0 && (path.data[0] == '/' || path.data[0] == '\\');
}

static bool climbs_out(gb_bytes path, bool splits_backslash)
{
    ptrdiff_t depth = 0;
    for (gb_bytes part; depth >= 0 && (part = gb_path_next(&path, splits_backslash)).size > 0;)
        depth += gb_bytes_is(part, "..") ? -1 : 1;
    return depth < 0;
}

bool gb_path_escapes(gb_bytes path)
{
    return gb_text_has(path, "..") && (climbs_out(path, false) || climbs_out(path, true));
}

bool gb_path_has_parent_part(gb_bytes path)
{
    if (!gb_text_has(path, ".."))
        return false;
    for (gb_bytes part; (part = gb_path_next(&path, true)).size > 0;) {
        if (gb_bytes_is(part, ".."))
            return true;
    }
    return false;
}

gb_bytes gb_path_last_part(gb_bytes path)
{
    const uint8_t *slash = path.size > 0 ? memrchr(path.data, '/', path.size) : NULL;
    return slash ? gb_bytes_from(path, (size_t)(slash - path.data) + 1) : path;
}

bool gb_path_ends_in_dot(gb_bytes path)
{
    while (gb_bytes_ends(path, GB_LITERAL("/")))
        path.size--;
    return gb_bytes_is(gb_path_last_part(path), ".");
}

bool gb_path_has_byte_that_unzip_drops(gb_bytes path)
{
    for (size_t i = 0; i < path.size; i++) {
        if (path.data[i] < ' ' || path.data[i] == 0x7F || path.data[i] == 0xFF)
            return true;
    }
    return false;
}

gb_bytes gb_name_on_windows(gb_bytes name)
{
    static const char main_stream[] = "::$DATA";
    if (gb_name_has_suffix(name, main_stream))
        name.size -= strlen(main_stream);
    while (gb_bytes_ends(name, GB_LITERAL(".")) || gb_bytes_ends(name, GB_LITERAL(" ")))
        name.size--;
    return name;
}

size_t gb_path_depth(gb_bytes path)
{
    size_t depth = 0;
    for (size_t i = 0; i < path.size; i++)
        depth += path.data[i] == '/';
    return depth;
}

gb_bytes gb_path_ascii_end(gb_bytes path)
{
    size_t start = path.size;
    while (start > 0 && path.data[start - 1] < 0x80)
        start--;
    return gb_bytes_from(path, start);
}

static gb_bytes extension_of(gb_bytes path)
{
    const uint8_t *dot = memrchr(path.data, '.', path.size);
    gb_bytes extension = dot ? gb_bytes_from(path, (size_t)(dot - path.data)) : GB_LITERAL("");
    return gb_ascii_prefix(extension) == extension.size ? extension : GB_LITERAL("");
}

bool gb_path_could_be_transcribed(gb_bytes path, gb_bytes other)
{
    return gb_ascii_prefix(path) < path.size &&
           (gb_ascii_prefix(other) < other.size || gb_bytes_has(other, '?')) &&
           gb_path_depth(path) == gb_path_depth(other) &&
           gb_bytes_equal(extension_of(path), extension_of(other));
}
