#include "parsers/package/npm_paths.h"

#include <ctype.h>

gb_bytes gb_npm_take_last_part(gb_bytes *path)
{
    gb_bytes part = gb_path_last_part(*path);
    path->size -= GB_MIN(part.size + 1, path->size);
    return part;
}

/* npm also runs the scripts of dependencies that are bundled as node_modules/[@scope/]name/. */
bool gb_npm_is_bundled_package(gb_bytes name)
{
    gb_npm_take_last_part(&name);
    gb_bytes folder = gb_npm_take_last_part(&name);
    if (gb_bytes_starts(folder, GB_LITERAL("@")))
        folder = gb_npm_take_last_part(&name);
    return gb_bytes_is_caseless(folder, "node_modules");
}

/* npm puts a package's folder on the PATH of scripts, where a colon or a semicolon starts another folder. It
 * puts the folder's name before a URL to say what it fetches, and takes a backslash in it for a slash. */
bool gb_npm_is_plain_folder(gb_bytes path)
{
    const char *signs = "-_.@/+~'!()* ";
    for (size_t i = 0; i < path.size; i++) {
        uint8_t byte = path.data[i];
        if (byte < 0x80 && !isalnum(byte) && gb_bytes_span(gb_bytes_slice(path, i, 1), signs) == 0)
            return false;
    }
    return true;
}

bool gb_npm_is_called(gb_bytes name, const char *file)
{
    return gb_bytes_is_caseless(gb_path_last_part(name), file);
}
