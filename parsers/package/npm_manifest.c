#include "parsers/package/npm_manifest.h"

#include "parsers/package/npm_commands.h"
#include "parsers/table/names.h"

#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"

/* A registry's copy of the manifest may keep a script that is not text. */
static bool has_script(gb_value scripts, const char *event)
{
    gb_value script = gb_value_get(scripts, event);
    return gb_value_present(script) && gb_value_kind(script) != GB_NULL && !gb_value_is(script, "");
}

static bool has_scheme(gb_bytes requirement)
{
    if (gb_bytes_starts_caseless(requirement, "git+"))
        requirement = gb_bytes_from(requirement, strlen("git+"));
    size_t size = gb_bytes_span(requirement, LETTERS);
    return size > 0 && gb_bytes_starts(gb_bytes_from(requirement, size), GB_LITERAL(":"));
}

static bool is_plain_word(gb_bytes text)
{
    return text.size > 0 && gb_bytes_span(text, LETTERS "0123456789-_.") == text.size;
}

/* "user/repo#commit", alone or after the SSH address of a host that npm knows. npm's parser gives up on a
 * wrong escape or on two slashes, and the whole is then a path. */
static bool is_hosted_repository(gb_bytes requirement)
{
    static const char *const hosts[] = {"git@github.com", "git@gitlab.com", "git@bitbucket.org", NULL};
    gb_bytes path = gb_bytes_before(requirement, '#');
    if (gb_word_index(hosts, gb_bytes_before(path, ':')) >= 0)
        gb_bytes_split(&path, ':');
    gb_bytes user = gb_bytes_split(&path, '/');
    return is_plain_word(user) && user.data[0] != '.' && is_plain_word(path) && path.data[0] != '.' &&
           !gb_bytes_has(requirement, '%') && !gb_text_has(requirement, "//");
}

/* npm hands git whatever follows this scheme, if it has a colon. Only after a host's name does git take that
 * for an SSH address, and not for a path, a URL or an option. */
static bool is_false_ssh_address(gb_bytes requirement)
{
    const char *scheme = "git+ssh://";
    gb_bytes rest = gb_bytes_before(gb_bytes_from(requirement, strlen(scheme)), '#');
    if (!gb_bytes_starts_caseless(requirement, scheme) || !gb_bytes_has(rest, ':'))
        return false;
    gb_bytes host = gb_bytes_split(&rest, ':');
    bool is_host =
        host.size > 1 && host.data[0] != '-' && gb_bytes_span(host, LETTERS "0123456789-_.@") == host.size;
    return !is_host || gb_bytes_starts(rest, GB_LITERAL("//")) || gb_bytes_starts(rest, GB_LITERAL(":"));
}

/* It may lie in the package, and npm runs the scripts of what it clones. */
static bool is_local_repository(gb_bytes requirement)
{
    return gb_bytes_starts_caseless(requirement, "git+file:") || is_false_ssh_address(requirement);
}

/* Some versions of npm take any character, of up to three bytes, for the second dot of ".tar.gz". */
static bool has_tarball_suffix(gb_bytes text)
{
    if (gb_name_has_suffix(text, ".tgz .tar"))
        return true;
    if (!gb_name_has_suffix(text, "gz"))
        return false;
    text.size -= strlen("gz");
    bool found = false;
    for (size_t size = 1; size <= 3 && size <= text.size; size++)
        found |= gb_name_has_suffix(gb_bytes_slice(text, 0, text.size - size), ".tar");
    return found;
}

/* npm fetches "name@address", which is a path if the name looks like one, as "a.tgz" does. Only ".." leads
 * anywhere from there, but npm may first decode the address and drop characters from it. */
bool gb_npm_may_climb(gb_bytes address)
{
    bool found = gb_text_has(address, "..") || gb_text_has(address, "%2e") || gb_text_has(address, "%2E");
    for (size_t i = 0; i < address.size; i++)
        found |= address.data[i] < ' ' || address.data[i] > '~';
    return found;
}

/* npm takes for a path whatever has a slash or a tarball's suffix, and is neither a URL nor a repository. */
static bool is_folder_specifier(gb_bytes requirement)
{
    gb_bytes trimmed = gb_text_trim(requirement);
    if (gb_bytes_starts_caseless(trimmed, "file:") || gb_bytes_starts_caseless(trimmed, "link:") ||
        gb_bytes_starts(trimmed, GB_LITERAL(".")) || gb_path_is_absolute(trimmed) ||
        is_local_repository(trimmed))
        return true;
    if (has_scheme(requirement))
        return gb_npm_may_climb(requirement);
    if (has_tarball_suffix(trimmed))
        return true;
    if (is_hosted_repository(requirement))
        return gb_npm_may_climb(requirement);
    return gb_bytes_span_not(trimmed, "/\\") < trimmed.size;
}

/* "user/repo" is GitHub's. An "npm:" alias still comes from the registry. */
bool gb_npm_is_outside_registry(gb_bytes requirement)
{
    return !gb_bytes_starts(requirement, GB_LITERAL("npm:")) &&
           !gb_bytes_starts(requirement, GB_LITERAL("workspace:")) &&
           (gb_bytes_has(requirement, ':') || gb_bytes_has(requirement, '/'));
}

/* A dependency on a path brings in a package that may lie in this one, and npm runs its scripts. */
static void add_source(gb_package *package, const gb_record *file, gb_bytes name, gb_bytes source,
                       bool is_noted)
{
    bool is_registry = gb_bytes_starts(source, GB_LITERAL("https://registry.npmjs.org/")) ||
                       gb_bytes_starts(source, GB_LITERAL("http://registry.npmjs.org/"));
    if (is_folder_specifier(source))
        gb_package_add_hook(package, "local-dependency", file, source);
    else if (gb_npm_is_outside_registry(source) && !is_registry && !is_noted)
        gb_add_finding(package->is_rival ? package->host : package->parse, GB_NOTE_URL_DEPENDENCY,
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

/* npm goes through a list as through a map, and through a text letter by letter. */
void gb_npm_add_sources_of(gb_package *package, const gb_record *manifest, gb_value section)
{
    gb_bytes letters = gb_value_bytes(section);
    if (gb_value_kind(section) == GB_MAP) {
        GB_EACH_ENTRY (name, requirement, section)
            gb_npm_add_source(package, manifest, gb_value_bytes(name), gb_value_bytes(requirement));
    } else if (gb_value_kind(section) == GB_LIST) {
        GB_EACH_ITEM (requirement, section) {
            gb_bytes source = gb_value_bytes(requirement);
            if (gb_npm_is_outside_registry(source) || is_folder_specifier(source))
                gb_package_add_hook(package, "unknown", manifest, source);
        }
    } else if (gb_bytes_span_not(letters, "./") < letters.size) {
        gb_package_add_hook(package, "unknown", manifest, letters);
    }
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

/* npm puts a name into a path, and before a version to say what it fetches. */
bool gb_npm_is_package_name(gb_bytes name)
{
    if (gb_bytes_starts(name, GB_LITERAL("@"))) {
        gb_bytes scope = gb_bytes_split(&name, '/');
        if (!is_plain_word(gb_bytes_from(scope, 1)))
            return false;
    }
    return is_plain_word(name) && name.data[0] != '.';
}

bool gb_npm_is_collection(gb_value value)
{
    return gb_value_kind(value) == GB_MAP || gb_value_kind(value) == GB_LIST;
}

/* npm reads "resolved" as it does its command line, where "name@" may come before a path. */
bool gb_npm_hides_folder(gb_bytes resolved)
{
    return !has_scheme(resolved) && gb_bytes_has(resolved, '@') && !is_hosted_repository(resolved);
}

/* What lies in a node_modules and is no part of the bundle, npm fetches as "name@version". */
void gb_npm_add_refetched(gb_package *package, const gb_record *manifest, gb_value root)
{
    gb_value name = gb_value_get(root, "name");
    gb_value version = gb_value_get(root, "version");
    if (!gb_value_present(name) || !gb_value_present(version))
        return;
    if (gb_npm_is_package_name(gb_value_bytes(name)) && !gb_npm_is_collection(version))
        gb_npm_add_source(package, manifest, gb_value_bytes(name), gb_value_bytes(version));
    else
        gb_package_add_hook(package, "unknown", manifest, gb_value_bytes(name));
}
