#include "parsers/package/npm_lock.h"

#include "parsers/package/npm_manifest.h"
#include "parsers/package/npm_paths.h"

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

static bool is_text(gb_value value)
{
    return gb_value_kind(value) == GB_TEXT;
}

static bool is_flag(gb_value value)
{
    return gb_value_kind(value) == GB_BOOL;
}

static bool is_map(gb_value value)
{
    return gb_value_kind(value) == GB_MAP;
}

static bool is_scalar(gb_value value)
{
    return !gb_npm_is_collection(value);
}

static bool is_anything(gb_value value)
{
    (void)value;
    return true;
}

static bool is_name(gb_value value)
{
    return gb_npm_is_package_name(gb_value_bytes(value));
}

/* npm 5 and 6 wrote false for a source that they did not know. */
static bool is_source(gb_value value)
{
    if (is_flag(value))
        return !gb_value_bool(value);
    return is_text(value) && !gb_npm_hides_folder(gb_value_bytes(value));
}

static bool holds_only_text(gb_value collection)
{
    bool is_usual = true;
    GB_EACH_ITEM (item, collection)
        is_usual &= is_text(item);
    return is_usual;
}

static bool is_map_of_text(gb_value value)
{
    return is_map(value) && holds_only_text(value);
}

static bool is_bundle(gb_value value)
{
    return is_flag(value) || (gb_value_kind(value) == GB_LIST && holds_only_text(value));
}

/* A key that npm writes, and the form of its value. A list of these ends with one that has no key. */
typedef struct {
    const char *key;
    bool (*fits)(gb_value value);
} lock_field;

static const lock_field top_fields[] = {
    {"dependencies", is_map},      {"lockfileVersion", is_scalar}, {"name", is_scalar},
    {"packageIntegrity", is_text}, {"packages", is_map},           {"preserveSymlinks", is_scalar},
    {"requires", is_flag},         {"version", is_scalar},         {0},
};

static const lock_field first_form_fields[] = {
    {"bundled", is_flag},
    {"dependencies", is_map},
    {"dev", is_flag},
    {"devOptional", is_flag},
    {"extraneous", is_flag},
    {"from", is_text},
    {"integrity", is_scalar},
    {"optional", is_flag},
    {"peer", is_flag},
    {"requires", is_map_of_text},
    {"resolved", is_source},
    {"version", is_text},
    {0},
};

/* Those that take anything are copied from a manifest as they stand. */
static const lock_field folder_fields[] = {
    {"acceptDependencies", is_map_of_text},
    {"bin", is_map_of_text},
    {"bundleDependencies", is_bundle},
    {"cpu", is_anything},
    {"dependencies", is_map_of_text},
    {"deprecated", is_anything},
    {"dev", is_flag},
    {"devDependencies", is_map_of_text},
    {"devOptional", is_flag},
    {"engines", is_anything},
    {"extraneous", is_flag},
    {"funding", is_anything},
    {"hasInstallScript", is_flag},
    {"hasShrinkwrap", is_flag},
    {"ideallyInert", is_flag},
    {"inBundle", is_flag},
    {"integrity", is_text},
    {"libc", is_anything},
    {"license", is_anything},
    {"link", is_flag},
    {"name", is_name},
    {"optional", is_flag},
    {"optionalDependencies", is_map_of_text},
    {"os", is_anything},
    {"peer", is_flag},
    {"peerDependencies", is_map_of_text},
    {"peerDependenciesMeta", is_map},
    {"resolved", is_source},
    {"version", is_text},
    {"workspaces", is_anything},
    {0},
};

static bool is_usual_field(const lock_field *fields, gb_bytes key, gb_value value)
{
    for (; fields->key; fields++) {
        if (gb_bytes_is(key, fields->key))
            return gb_value_kind(value) == GB_NULL || fields->fits(value);
    }
    return false;
}

/* npm checks nothing in an entry, and uses it as a manifest. So what it would not write may do anything. */
static bool has_only(const lock_field *fields, gb_value entry)
{
    if (!is_map(entry))
        return false;
    GB_EACH_ENTRY (key, value, entry) {
        if (!is_usual_field(fields, gb_value_bytes(key), value))
            return false;
    }
    return true;
}

/* In the first form of a lock file, "version" can win over "resolved", and "from" over "version". */
static void add_other_source(gb_package *package, const gb_record *lock, gb_bytes name, gb_value entry)
{
    gb_bytes resolved = gb_text_of(entry, "resolved");
    gb_bytes other = gb_text_of(entry, resolved.size > 0 ? "version" : "from");
    if (!gb_bytes_equal(other, resolved))
        gb_npm_add_source(package, lock, name, other);
}

static void check_first_form(gb_package *package, const gb_record *lock, gb_value parent)
{
    gb_value entries = gb_value_get(parent, "dependencies");
    if (gb_value_kind(entries) != GB_MAP)
        return;
    GB_EACH_ENTRY (key, entry, entries) {
        gb_bytes name = gb_value_bytes(key);
        if (!gb_npm_is_package_name(name) || !has_only(first_form_fields, entry))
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
    if (!has_only(top_fields, root) || has_conflict_marks(lock->kept))
        gb_package_add_hook(package, "unknown", lock, GB_NO_TEXT);
    if (gb_value_kind(folders) != GB_MAP)
        return;
    GB_EACH_ENTRY (key, entry, folders) {
        gb_bytes folder = gb_value_bytes(key);
        bool is_usual = gb_npm_is_bundled_package(folder) && !gb_path_has_parent_part(folder) &&
                        !gb_path_is_absolute(folder);
        if (folder.size > 0 && !is_usual)
            gb_package_add_hook(package, "local-dependency", lock, folder);
        else if (folder.size > 0 && (!has_usual_names(folder) || !has_only(folder_fields, entry)))
            gb_package_add_hook(package, "unknown", lock, folder);
    }
}
