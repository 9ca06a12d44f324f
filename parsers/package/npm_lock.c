#include "parsers/package/npm_lock.h"

#include "parsers/package/npm_fields.h"
#include "parsers/package/npm_manifest.h"
#include "parsers/package/npm_paths.h"
#include "parsers/package/npm_specs.h"

/* npm takes an entry of a lock file for that package's manifest, scripts and all. It says where the package
 * comes from under "resolved", or under "version" in the first form. Its "dev" is not believed, since npm
 * works that out again. */
static void add_locked(gb_package *package, const gb_listing *part, const gb_record *lock, gb_bytes name,
                       gb_value entry)
{
    if (gb_value_kind(entry) != GB_MAP)
        return;
    gb_bytes resolved = gb_text_of(entry, "resolved");
    gb_bytes source = resolved.size > 0 ? resolved : gb_text_of(entry, "version");
    if (gb_value_bool(gb_value_get(entry, "link")))
        gb_package_add_hook(package, "local-dependency", lock, source);
    else
        gb_npm_add_source(package, lock, name, source);
    gb_npm_add_scripts(package, part, lock, entry);
    gb_npm_add_sources_of(package, lock, gb_value_get(entry, "requires"));
    GB_EACH_ENTRY (key, value, entry)
        add_locked(package, part, lock, gb_value_bytes(key), value);
}

/* npm 2 to 4 wrote "name@range" there, which is a path only if the name has a scope. */
static bool is_request(gb_bytes name, gb_bytes from)
{
    return gb_bytes_equal(gb_bytes_split(&from, '@'), name) && gb_npm_is_package_name(name) &&
           gb_npm_is_range(from);
}

/* In the first form of a lock file, "version" can win over "resolved", and "from" over "version". */
static void add_other_source(gb_package *package, const gb_record *lock, gb_bytes name, gb_value entry)
{
    gb_bytes resolved = gb_text_of(entry, "resolved");
    gb_bytes other = gb_text_of(entry, resolved.size > 0 ? "version" : "from");
    if (!gb_bytes_equal(other, resolved) && !is_request(name, other))
        gb_npm_add_source(package, lock, name, other);
}

static void check_first_form(gb_package *package, const gb_record *lock, gb_value parent)
{
    gb_value entries = gb_value_get(parent, "dependencies");
    if (gb_value_kind(entries) != GB_MAP)
        return;
    GB_EACH_ENTRY (key, entry, entries) {
        gb_bytes name = gb_value_bytes(key);
        if (!gb_npm_is_package_name(name) || !gb_npm_is_usual_old_entry(entry))
            gb_package_add_hook(package, "unknown", lock, name);
        add_other_source(package, lock, name, entry);
        check_first_form(package, lock, entry);
    }
}

/* The end of a bundled package's folder: one part, or two with a scope. */
static gb_bytes package_name_of(gb_bytes folder)
{
    gb_bytes rest = folder;
    gb_npm_take_last_part(&rest);
    if (gb_bytes_starts(gb_path_last_part(rest), GB_LITERAL("@")))
        gb_npm_take_last_part(&rest);
    return gb_bytes_from(folder, rest.size + 1);
}

static bool has_usual_names(gb_bytes folder)
{
    return gb_npm_is_plain_folder(folder) && gb_npm_is_package_name(package_name_of(folder));
}

/* npm seeks these anywhere, even in the strings of sound JSON. It then drops their lines and merges the rest.
 */
static bool has_conflict_marks(gb_bytes text)
{
    return gb_text_has(text, "<<<<<<<") && gb_text_has(text, "=======") && gb_text_has(text, ">>>>>>>");
}

/* A lock file can make a package of any folder, where we do not look for hooks. */
void gb_npm_read_lock(gb_package *package, const gb_listing *part, const gb_record *lock, gb_value root)
{
    gb_value folders = gb_value_get(root, "packages");
    add_locked(package, part, lock, GB_NO_TEXT, root);
    check_first_form(package, lock, root);
    if (!gb_npm_is_usual_lock(root) || has_conflict_marks(lock->kept))
        gb_package_add_hook(package, "unknown", lock, GB_NO_TEXT);
    if (gb_value_kind(folders) != GB_MAP)
        return;
    GB_EACH_ENTRY (key, entry, folders) {
        gb_bytes folder = gb_value_bytes(key);
        bool is_usual = gb_npm_is_bundled_package(folder) && !gb_path_has_parent_part(folder) &&
                        !gb_path_is_absolute(folder);
        if (folder.size == 0)
            gb_npm_add_odd_fields(package, lock, entry);
        else if (!is_usual)
            gb_package_add_hook(package, "local-dependency", lock, folder);
        else if (!has_usual_names(folder) || !gb_npm_is_usual_entry(entry))
            gb_package_add_hook(package, "unknown", lock, folder);
    }
}
