/* When npm looks for a package's bundled dependencies, it takes its workspaces for packages too. A registry
 * or a lock file can say that there is a bundle, whatever the tarball says. */
#include "parsers/package/npm_workspaces.h"

#include "parsers/package/npm.h"
#include "parsers/package/npm_manifest.h"
#include "parsers/package/npm_paths.h"

#define NAME_LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_.@"

static void add_folders(gb_npm_folders *folders, gb_bytes path)
{
    if (!gb_npm_is_called(path, GB_NPM_MANIFEST))
        return;
    gb_npm_take_last_part(&path);
    path = gb_name_in_lower_case(&folders->region, path);
    for (gb_bytes part; (part = gb_path_next(&path, true)).size > 0;)
        gb_name_index_add(&folders->names, part, 0);
}

void gb_npm_folders_fill(gb_npm_folders *folders, const gb_listing *part)
{
    GB_EACH_RECORD (record, part) {
        add_folders(folders, record->name);
        add_folders(folders, record->entry.other_path);
    }
}

void gb_npm_folders_clear(gb_npm_folders *folders)
{
    gb_name_index_clear(&folders->names);
    gb_region_clear(&folders->region);
}

/* Most packages that have workspaces were published without them. */
static bool finds_nothing(const gb_npm_folders *folders, gb_bytes pattern)
{
    GB_AUTO(gb_region) region = {0};
    pattern = gb_bytes_from(pattern, gb_bytes_span(pattern, "!"));
    if (gb_bytes_span(pattern, NAME_LETTERS "/*") < pattern.size || gb_path_has_parent_part(pattern))
        return false;
    gb_bytes top = gb_name_in_lower_case(&region, gb_name_on_windows(gb_path_next(&pattern, false)));
    if (top.size == 0)
        return true;
    if (gb_bytes_has(top, '*'))
        return !folders->names.root;
    return !gb_bytes_is(top, "node_modules") && gb_name_index_find(&folders->names, top) == GB_NO_POSITION;
}

static bool may_have_workspace(const gb_npm_folders *folders, gb_value workspaces)
{
    gb_value patterns =
        gb_value_kind(workspaces) == GB_MAP ? gb_value_get(workspaces, "packages") : workspaces;
    if (gb_value_kind(patterns) != GB_LIST)
        return false;
    GB_EACH_ITEM (pattern, patterns) {
        if (!finds_nothing(folders, gb_value_bytes(pattern)))
            return true;
    }
    return false;
}

void gb_npm_add_workspaces(gb_package *package, const gb_npm_folders *folders, const gb_record *manifest,
                           gb_value root)
{
    if (!gb_npm_has_workspaces_in_bundle(root) &&
        may_have_workspace(folders, gb_value_get(root, "workspaces")))
        gb_package_add_hook(package, "local-dependency", manifest, GB_LITERAL("workspaces"));
}
