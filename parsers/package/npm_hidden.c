#include "parsers/package/npm_hidden.h"

#include "parsers/package/npm.h"

/* After the first folder, node-tar takes off a drive or a share of Windows, on every system. */
static bool loses_a_root(gb_bytes path)
{
    gb_bytes_split(&path, '/');
    size_t slashes = gb_bytes_span(path, "/");
    return slashes > 1 || gb_path_is_absolute(gb_bytes_from(path, slashes));
}

/* What lies in these folders can stand in for the shell of another package's script. */
static bool is_in_npms_folder(gb_bytes name, bool may_lose_start)
{
    for (gb_bytes part = gb_bytes_split(&name, '/'); name.size > 0; part = gb_bytes_split(&name, '/')) {
        if (!may_lose_start)
            return gb_bytes_is_caseless(part, "node_modules") || gb_bytes_is_caseless(part, ".bin");
        if (gb_name_has_suffix(part, "node_modules .bin"))
            return true;
    }
    return false;
}

/* npm needs no package.json if a registry or a lock file describes the package. `beneath` is a path without
 * its first folder. */
static bool declares_hooks(gb_bytes beneath, bool may_lose_start)
{
    GB_AUTO(gb_region) region = {0};
    gb_bytes name = gb_name_on_any_system(&region, beneath);
    if (is_in_npms_folder(name, may_lose_start) ||
        is_in_npms_folder(gb_path_clean(&region, beneath, false), may_lose_start))
        return true;
    if (may_lose_start)
        return gb_name_has_suffix(name, "package.json shrinkwrap.json lock.json yarn.lock .gyp");
    return (gb_path_depth(name) == 0 || gb_bytes_starts_caseless(name, "node_modules/")) &&
           gb_npm_declares_hooks(name);
}

static bool declares_hooks_on_unix(gb_bytes path)
{
    return declares_hooks(gb_text_after(path, "/"), loses_a_root(path));
}

static bool declares_hooks_only_on_windows(gb_bytes path)
{
    size_t top = gb_bytes_span_not(path, "/\\");
    return top < gb_bytes_index(path, '/') && declares_hooks(gb_bytes_from(path, top + 1), true);
}

static bool has_path(const gb_record *record, bool (*test)(gb_bytes path))
{
    return record->entry.type != GB_ENTRY_DIR && (test(record->entry.path) || test(record->entry.other_path));
}

bool gb_npm_may_find_hooks(const gb_listing *listing)
{
    GB_EACH_RECORD (record, listing) {
        if (has_path(record, declares_hooks_on_unix) || has_path(record, declares_hooks_only_on_windows))
            return true;
    }
    return false;
}

/* A tarball of "./package/" is read beneath that folder. Outside it, only plain names at the dot are read. */
static bool is_beside_root(const gb_package *package, const gb_record *record)
{
    gb_bytes path = record->entry.path;
    bool is_read = !package->is_rival && gb_bytes_starts(path, GB_LITERAL("./")) &&
                   gb_npm_declares_hooks(gb_text_after(path, "/"));
    return package->root_parts > 1 && !is_read && has_path(record, declares_hooks_on_unix);
}

void gb_npm_add_misplaced_members(gb_package *package, const gb_listing *part)
{
    GB_EACH_RECORD (record, part) {
        if (has_path(record, loses_a_root) || has_path(record, declares_hooks_only_on_windows) ||
            is_beside_root(package, record))
            gb_package_add_hook(package, "unknown", record, GB_NO_TEXT);
    }
}
