#include "parsers/package/npm_manifest.h"

#include "parsers/package/npm_commands.h"
#include "parsers/package/npm_specs.h"
#include "parsers/table/names.h"

/* A registry's copy of the manifest may keep a script that is not text. */
static bool has_script(gb_value scripts, const char *event)
{
    gb_value script = gb_value_get(scripts, event);
    return gb_value_present(script) && gb_value_kind(script) != GB_NULL && !gb_value_is(script, "");
}

/* A dependency on a path brings in a package that may lie in this one, and npm runs its scripts. */
static void add_source(gb_package *package, const gb_record *file, gb_bytes name, gb_bytes source,
                       bool is_noted)
{
    bool is_registry = gb_bytes_starts(source, GB_LITERAL("https://registry.npmjs.org/")) ||
                       gb_bytes_starts(source, GB_LITERAL("http://registry.npmjs.org/"));
    if (gb_npm_is_path(source)) {
        gb_package_add_hook(package, "local-dependency", file, source);
        return;
    }
    if (!gb_npm_is_plain_source(source))
        gb_package_add_hook(package, "unknown", file, source);
    if (gb_npm_is_outside_registry(source) && !is_registry && !is_noted)
        gb_add_finding(gb_package_host(package), GB_NOTE_URL_DEPENDENCY,
                       GB_AT(.member = file->entry.path, .object = name, .target = source), NULL);
}

/* The package's own URLs are noted with its dependencies. */
void gb_npm_add_source(gb_package *package, const gb_record *file, gb_bytes name, gb_bytes source)
{
    add_source(package, file, name, source, !package->is_rival && gb_bytes_is(file->name, GB_NPM_MANIFEST));
}

/* "$name" stands for what some other manifest says of that name. */
static void add_override(gb_package *package, const gb_record *manifest, gb_bytes name, gb_bytes source)
{
    if (gb_bytes_starts(source, GB_LITERAL("$")))
        gb_package_add_hook(package, "unknown", manifest, source);
    else
        add_source(package, manifest, name, source, false);
}

/* A key is "name" or "name@source", and gives the source if its rule has none. */
void gb_npm_add_overrides(gb_package *package, const gb_record *manifest, gb_value rules)
{
    if (gb_value_kind(rules) == GB_LIST && gb_value_present(gb_value_item(rules, 0)))
        gb_package_add_hook(package, "unknown", manifest, GB_LITERAL("overrides"));
    if (gb_value_kind(rules) != GB_MAP)
        return;
    GB_EACH_ENTRY (key, rule, rules) {
        gb_bytes name = gb_value_bytes(key);
        add_override(package, manifest, name, gb_text_after(gb_bytes_from(name, 1), "@"));
        add_override(package, manifest, name, gb_value_bytes(rule));
        gb_npm_add_overrides(package, manifest, rule);
    }
}

void gb_npm_add_sources_of(gb_package *package, const gb_record *manifest, gb_value section)
{
    if (gb_value_kind(section) != GB_MAP)
        return;
    GB_EACH_ENTRY (name, requirement, section)
        gb_npm_add_source(package, manifest, gb_value_bytes(name), gb_value_bytes(requirement));
}

static void add_sources(gb_package *package, const gb_record *manifest, gb_value root)
{
    static const char *const sections[] = {"dependencies", "optionalDependencies", "peerDependencies"};
    for (size_t i = 0; i < GB_COUNT(sections); i++)
        gb_npm_add_sources_of(package, manifest, gb_value_get(root, sections[i]));
}

/* When npm looks for a package's bundled dependencies, it takes its workspaces for packages too. */
bool gb_npm_has_workspaces_in_bundle(gb_value root)
{
    return gb_value_present(gb_value_get(root, "workspaces")) &&
           (gb_value_present(gb_value_get(root, "bundleDependencies")) ||
            gb_value_present(gb_value_get(root, "bundledDependencies")));
}

bool gb_npm_add_scripts(gb_package *package, const gb_listing *part, const gb_record *manifest, gb_value root)
{
    static const char *const events[] = {"preinstall", "install", "postinstall"};
    gb_value scripts = gb_value_get(root, "scripts");
    for (size_t i = 0; i < GB_COUNT(events); i++) {
        if (has_script(scripts, events[i]))
            gb_package_add_hook(package, events[i], manifest, gb_text_of(scripts, events[i]));
    }
    /* Copying such an object can make that key its prototype, with scripts of its own. */
    if (gb_value_present(gb_value_get(root, "__proto__")) ||
        gb_value_present(gb_value_get(scripts, "__proto__")))
        gb_package_add_hook(package, "unknown", manifest, GB_NO_TEXT);
    add_sources(package, manifest, root);
    if (gb_npm_has_workspaces_in_bundle(root))
        gb_package_add_hook(package, "local-dependency", manifest, GB_LITERAL("workspaces"));
    gb_npm_check_commands(part, manifest, gb_value_get(root, "bin"));
    gb_npm_add_interpreters(package, manifest, root);
    return gb_text_of(scripts, "preinstall").size > 0 || gb_text_of(scripts, "install").size > 0;
}
