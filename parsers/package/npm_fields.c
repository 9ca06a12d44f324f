#include "parsers/package/npm_fields.h"

#include "parsers/package/npm_paths.h"
#include "parsers/package/npm_specs.h"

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

static bool is_list(gb_value value)
{
    return gb_value_kind(value) == GB_LIST;
}

static bool is_scalar(gb_value value)
{
    return !is_map(value) && !is_list(value);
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
    return is_text(value);
}

static bool is_own_name(gb_value value)
{
    return is_name(value) || gb_npm_is_title(gb_value_bytes(value));
}

/* What lies in a node_modules and is no part of the bundle, npm fetches as "name@version". */
static bool is_version(gb_value value)
{
    return is_scalar(value) && gb_npm_is_range(gb_value_bytes(value));
}

static bool is_file(gb_value value)
{
    return is_text(value) && gb_npm_is_plain_folder(gb_value_bytes(value));
}

/* For a command, npm takes a colon or a backslash for a slash. */
static bool is_command(gb_value value)
{
    gb_bytes rest = gb_value_bytes(value);
    while (rest.size > 0) {
        gb_bytes part = gb_bytes_slice(rest, 0, gb_bytes_span_not(rest, ":\\"));
        if (!gb_npm_is_plain_folder(part))
            return false;
        rest = gb_bytes_from(rest, part.size + 1);
    }
    return is_text(value);
}

typedef bool value_test(gb_value value);

static bool is_list_of(gb_value list, value_test *fits)
{
    if (!is_list(list))
        return false;
    GB_EACH_ITEM (item, list) {
        if (!fits(item))
            return false;
    }
    return true;
}

static bool is_map_of(gb_value map, value_test *key_fits, value_test *value_fits)
{
    if (!is_map(map))
        return false;
    GB_EACH_ENTRY (key, value, map) {
        if (!key_fits(key) || !value_fits(value))
            return false;
    }
    return true;
}

/* The texts are checked as sources. */
static bool is_requirements(gb_value value)
{
    return is_map_of(value, is_name, is_text);
}

/* The oldest packages only list names. */
static bool is_section(gb_value value)
{
    return is_requirements(value) || is_list_of(value, is_name);
}

static bool is_bundle(gb_value value)
{
    return is_flag(value) || is_section(value);
}

static bool is_map_of_commands(gb_value value)
{
    return is_map_of(value, is_command, is_command);
}

static bool is_commands(gb_value value)
{
    return is_command(value) || is_list_of(value, is_command) || is_map_of_commands(value);
}

static bool is_manuals(gb_value value)
{
    return is_file(value) || is_list_of(value, is_file) || is_map_of(value, is_text, is_file);
}

static bool is_directories(gb_value value)
{
    gb_value commands = gb_value_get(value, "bin");
    gb_value manuals = gb_value_get(value, "man");
    return (!gb_value_present(commands) || is_command(commands)) &&
           (!gb_value_present(manuals) || is_file(manuals));
}

static bool is_workspaces(gb_value value)
{
    gb_value patterns = is_map(value) ? gb_value_get(value, "packages") : value;
    return !gb_value_present(patterns) || is_list_of(patterns, is_text);
}

/* A key, and the form of its value. A list of these ends with one that has no key. */
typedef struct {
    const char *key;
    value_test *fits;
} field;

/* Those that say what npm fetches, links or runs. Others at most make it refuse, or reach a listed script. */
static const field manifest_fields[] = {
    {"acceptDependencies", is_requirements},
    {"bin", is_commands},
    {"bundleDependencies", is_bundle},
    {"bundledDependencies", is_bundle},
    {"dependencies", is_section},
    {"directories", is_directories},
    {"man", is_manuals},
    {"name", is_own_name},
    {"optionalDependencies", is_section},
    {"peerDependencies", is_section},
    {"peerDependenciesMeta", is_map},
    {"scripts", is_map},
    {"version", is_version},
    {"workspaces", is_workspaces},
    {0},
};

static const field top_fields[] = {
    {"dependencies", is_map},      {"lockfileVersion", is_scalar}, {"name", is_scalar},
    {"packageIntegrity", is_text}, {"packages", is_map},           {"preserveSymlinks", is_scalar},
    {"requires", is_flag},         {"version", is_scalar},         {0},
};

static const field first_form_fields[] = {
    {"bundled", is_flag},
    {"dependencies", is_map},
    {"dev", is_flag},
    {"devOptional", is_flag},
    {"extraneous", is_flag},
    {"from", is_text},
    {"integrity", is_scalar},
    {"optional", is_flag},
    {"peer", is_flag},
    {"requires", is_requirements},
    {"resolved", is_source},
    {"version", is_text},
    {0},
};

/* Those that take anything are copied from a manifest as they stand. */
static const field folder_fields[] = {
    {"acceptDependencies", is_requirements},
    {"bin", is_map_of_commands},
    {"bundleDependencies", is_bundle},
    {"cpu", is_anything},
    {"dependencies", is_requirements},
    {"deprecated", is_anything},
    {"dev", is_flag},
    {"devDependencies", is_map},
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
    {"optionalDependencies", is_requirements},
    {"os", is_anything},
    {"peer", is_flag},
    {"peerDependencies", is_requirements},
    {"peerDependenciesMeta", is_map},
    {"resolved", is_source},
    {"version", is_text},
    {"workspaces", is_anything},
    {0},
};

static bool is_usual_field(const field *fields, gb_bytes key, gb_value value)
{
    for (; fields->key; fields++) {
        if (gb_bytes_is(key, fields->key))
            return gb_value_kind(value) == GB_NULL || fields->fits(value);
    }
    return false;
}

/* npm checks nothing in an entry, and uses it as a manifest. So what it would not write may do anything. */
static bool has_only(const field *fields, gb_value entry)
{
    if (!is_map(entry))
        return false;
    GB_EACH_ENTRY (key, value, entry) {
        if (!is_usual_field(fields, gb_value_bytes(key), value))
            return false;
    }
    return true;
}

bool gb_npm_is_usual_lock(gb_value root)
{
    return has_only(top_fields, root);
}

bool gb_npm_is_usual_entry(gb_value entry)
{
    return has_only(folder_fields, entry);
}

bool gb_npm_is_usual_old_entry(gb_value entry)
{
    return has_only(first_form_fields, entry);
}

static bool says_nothing(gb_value value)
{
    if (is_list(value))
        return !gb_value_present(gb_value_item(value, 0));
    return !gb_value_present(value) || gb_value_kind(value) == GB_NULL || gb_value_is(value, "") ||
           (is_flag(value) && !gb_value_bool(value));
}

void gb_npm_add_odd_fields(gb_package *package, const gb_record *manifest, gb_value root)
{
    for (const field *known = manifest_fields; known->key; known++) {
        gb_value value = gb_value_get(root, known->key);
        if (!says_nothing(value) && !known->fits(value))
            gb_package_add_hook(package, "unknown", manifest, gb_bytes_of(known->key));
    }
}
