/* npm tarballs. */
#include "parsers/document/json.h"
#include "parsers/package/ecosystem.h"
#include "worker/wire/utf8.h"

#define MANIFEST "package.json"

/* npm also runs the scripts of dependencies that are bundled as node_modules/[@scope/]name/. */
static bool is_bundled_manifest(gb_bytes name)
{
    if (!gb_bytes_is(gb_path_last_part(name), MANIFEST))
        return false;
    gb_bytes rest = GB_NO_TEXT;
    for (; gb_text_has(name, "node_modules/"); name = rest)
        rest = gb_text_after(name, "node_modules/");
    return gb_path_depth(rest) == (gb_bytes_starts(rest, GB_LITERAL("@")) ? 2 : 1);
}

static bool keeps(gb_bytes name)
{
    return gb_bytes_is(name, MANIFEST) || gb_is_in_top_folder(name, MANIFEST) || is_bundled_manifest(name);
}

/* npm drops the first part of every path, whatever it is, even ".". */
static const gb_record *find_manifest(const gb_listing *listing, gb_bytes *ret_root)
{
    const gb_record *found = NULL;
    GB_EACH_RECORD (record, listing) {
        bool starts_with_dot = gb_bytes_starts(record->entry.path, GB_LITERAL("./"));
        bool is_direct = starts_with_dot ? gb_bytes_is(record->name, MANIFEST)
                                         : gb_is_in_top_folder(record->name, MANIFEST);
        if (record->entry.type == GB_ENTRY_DIR || !(is_direct || gb_is_in_top_folder(record->name, MANIFEST)))
            continue;
        if (is_direct && gb_bytes_starts(record->name, GB_LITERAL("package/"))) {
            *ret_root = GB_LITERAL("package/");
            return record;
        }
        if (is_direct || !found) {
            found = record;
            *ret_root = is_direct ? GB_LITERAL("package/") : GB_LITERAL("./package/");
        }
    }
    return found;
}

static gb_fit detect(const gb_listing *listing, gb_bytes *ret_root)
{
    const gb_record *manifest = find_manifest(listing, ret_root);
    if (!manifest)
        return GB_FIT_NONE;
    if (gb_bytes_starts(manifest->name, GB_LITERAL("package/")))
        return GB_FIT_SURE;
    bool is_publishable =
        gb_text_has(manifest->kept, "\"name\"") && gb_text_has(manifest->kept, "\"version\"");
    bool is_announced = gb_name_has_suffix(listing->parse->name, ".tgz");
    bool is_wrapped = gb_path_depth(manifest->name) > 0 && (is_announced || gb_only_folder(listing).size > 0);
    return is_publishable && is_wrapped ? GB_FIT_LIKELY : GB_FIT_IF_CLAIMED;
}

static gb_bytes installed_path(const gb_package *package, gb_bytes path)
{
    for (size_t parts = package->root_parts; parts > 0 && path.size > 0; parts--)
        gb_bytes_split(&path, '/');
    return gb_bytes_from(path, gb_bytes_span(path, "/"));
}

/* "user/repo" is GitHub's. An "npm:" alias still comes from the registry. */
static bool is_outside_registry(gb_bytes requirement)
{
    return !gb_bytes_starts(requirement, GB_LITERAL("npm:")) &&
           !gb_bytes_starts(requirement, GB_LITERAL("workspace:")) &&
           (gb_bytes_has(requirement, ':') || gb_bytes_has(requirement, '/'));
}

static void add_dependencies(gb_package *package, const gb_listing *part, const gb_record *manifest,
                             gb_value root)
{
    static const char *const sections[][2] = {{"dependencies", "runtime"},
                                              {"optionalDependencies", "optional"},
                                              {"peerDependencies", "peer"},
                                              {"devDependencies", "dev"}};
    for (size_t i = 0; i < GB_COUNT(sections); i++) {
        gb_value section = gb_value_get(root, sections[i][0]);
        if (gb_value_kind(section) != GB_MAP)
            continue;
        GB_EACH_ENTRY (name, requirement, section) {
            gb_package_add_dependency(package, gb_value_bytes(name), gb_value_bytes(requirement),
                                      sections[i][1]);
            if (is_outside_registry(gb_value_bytes(requirement)))
                gb_package_note_url(part, manifest, gb_value_bytes(name), gb_value_bytes(requirement));
        }
    }
}

/* Returns whether a script takes the place of the implied `node-gyp rebuild`. */
static bool add_scripts(gb_package *package, const gb_record *manifest, gb_value root)
{
    static const char *const events[] = {"preinstall", "install", "postinstall"};
    gb_value scripts = gb_value_get(root, "scripts");
    for (size_t i = 0; i < GB_COUNT(events); i++) {
        if (gb_text_of(scripts, events[i]).size > 0)
            gb_package_add_hook(package, events[i], manifest, gb_text_of(scripts, events[i]));
    }
    return gb_text_of(scripts, "preinstall").size > 0 || gb_text_of(scripts, "install").size > 0;
}

/* One that is not JSON cannot be installed, and is most likely a test fixture. */
static bool add_bundled_scripts(gb_package *package, const gb_listing *part, const gb_record *manifest)
{
    GB_AUTO(gb_tape) tape = {0};
    gb_text_fault fault = {0};
    if (!gb_require_manifest(part, manifest, MANIFEST))
        return false;
    GB_AUTO(gb_buffer) text = {0};
    gb_utf8_repair(&text, manifest->kept);
    if (!gb_json_read(part->parse, gb_buffer_bytes(&text), &(gb_json_options){manifest->entry.path, &fault},
                      &tape))
        return fault.code != NULL;
    add_scripts(package, manifest, gb_tape_root(&tape));
    return true;
}

static bool add_hooks(gb_package *package, const gb_listing *part, const gb_record *manifest, gb_value root)
{
    bool builds_itself = add_scripts(package, manifest, root);
    GB_EACH_RECORD (record, part) {
        if (!builds_itself && gb_bytes_is_caseless(record->name, "binding.gyp"))
            gb_package_add_hook(package, "install", record, GB_LITERAL("node-gyp rebuild"));
        if (record->has_digest && is_bundled_manifest(record->name) &&
            !add_bundled_scripts(package, part, record))
            return false;
    }
    return true;
}

static bool read_npm(gb_package *package, const gb_listing *part, gb_layer_kind kind)
{
    (void)kind;
    const gb_record *manifest = gb_listing_find(part, GB_LITERAL(MANIFEST));
    GB_AUTO(gb_tape) tape = {0};
    if (!gb_require_manifest(part, manifest, MANIFEST) || !gb_read_json_manifest(part, manifest, &tape))
        return false;
    gb_value root = gb_tape_root(&tape);
    gb_package_identify(package, gb_text_of(root, "name"), gb_text_of(root, "version"));
    package->knows_dependencies = true;
    add_dependencies(package, part, manifest, root);
    return add_hooks(package, part, manifest, root);
}

const gb_ecosystem gb_npm_ecosystem = {
    .name = "npm",
    .suffixes = "",
    .containers = GB_IN_TAR,
    .rules = {.is_package = true, .notes_outside_links = true, .drops_hard_links = true},
    .keeps = keeps,
    .detect = detect,
    .installed_path = installed_path,
    .read = read_npm,
};
