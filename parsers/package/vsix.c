/* Extensions for Visual Studio Code and Visual Studio. */
#include "parsers/document/xml.h"
#include "parsers/package/ecosystem.h"
#include "parsers/package/vsix_setup.h"

static bool is_manifest(gb_bytes name)
{
    return gb_bytes_is_caseless(name, "extension.vsixmanifest");
}

/* The editor takes a backslash for a slash, whichever system made the zip. */
static bool is_code_manifest(gb_bytes name)
{
    return gb_bytes_is_caseless(name, "extension/package.json") ||
           gb_bytes_is_caseless(name, "extension\\package.json");
}

static bool keeps(gb_bytes name)
{
    return is_manifest(name) || is_code_manifest(name);
}

/* Visual Studio Code drops the word "extension" from the start of a path, with or without a slash after it.
 */
static gb_bytes installed_path(const gb_package *package, gb_bytes path)
{
    gb_bytes folder = GB_LITERAL("extension");
    path = gb_path_decoded(package, path);
    gb_bytes rest = gb_bytes_from(path, folder.size);
    if (!gb_bytes_starts(path, folder) || rest.size == 0 || rest.data[0] == '/' || is_manifest(path))
        return path;
    GB_AUTO(gb_buffer) moved = {0};
    gb_buffer_add_string(&moved, "extension/");
    gb_buffer_add_bytes(&moved, rest);
    return gb_bytes_keep(&package->parse->region, gb_buffer_bytes(&moved));
}

/* Visual Studio Code needs only its package.json. */
static gb_fit detect(const gb_listing *listing, gb_bytes *ret_root)
{
    (void)ret_root;
    if (gb_find_member(listing, is_manifest))
        return GB_FIT_SURE;
    return gb_find_member(listing, is_code_manifest) ? GB_FIT_IF_CLAIMED : GB_FIT_NONE;
}

/* The store reads one manifest and the editor the other, so they must name one extension. */
static void identify(gb_package *package, const gb_listing *part, const gb_record *manifest,
                     gb_bytes publisher, gb_bytes id, gb_bytes version)
{
    GB_AUTO(gb_buffer) name = {0};
    if (id.size == 0)
        return;
    gb_buffer_add_bytes(&name, publisher);
    gb_buffer_add_string(&name, publisher.size > 0 ? "." : "");
    gb_buffer_add_bytes(&name, id);
    if (package->name.size > 0 && !(gb_bytes_is_caseless(package->name, gb_buffer_string(&name)) &&
                                    gb_bytes_equal(package->version, version)))
        gb_add_finding(part->parse, GB_AMBIGUOUS_MANIFEST, GB_AT(.member = manifest->entry.path),
                       "the other manifest says %.*s %.*s", GB_SHOW(package->name),
                       GB_SHOW(package->version));
    gb_package_identify(package, gb_buffer_bytes(&name), version);
}

static gb_bytes attribute(gb_value element, const char *name)
{
    return gb_value_bytes(gb_xml_attribute(element, name));
}

/* Assets of other types are what the store shows, or belong to Visual Studio Code. */
static void add_asset(gb_package *package, const gb_record *manifest, gb_value asset)
{
    gb_bytes type = attribute(asset, "Type");
    if (!gb_bytes_starts(type, GB_LITERAL("Microsoft.VisualStudio.Services.")) &&
        !gb_bytes_starts(type, GB_LITERAL("Microsoft.VisualStudio.Code.")))
        gb_package_add_hook(package, "asset", manifest, attribute(asset, "Path"));
}

/* A dependency may lie in the package, and is then installed with assets of its own. */
static void add_nested_extension(gb_package *package, const gb_record *manifest, gb_value dependency)
{
    gb_value location = gb_xml_attribute(dependency, "Location");
    if (!gb_value_present(location))
        location = gb_xml_child_text(dependency, "VsixPath");
    if (gb_value_present(location))
        gb_package_add_hook(package, "asset", manifest, gb_value_bytes(location));
}

/* Every section counts, since the first of a name may be in a namespace that the installer passes over. */
static void add_assets(gb_package *package, const gb_record *manifest, gb_value root)
{
    GB_EACH_ITEM (section, gb_value_get(root, "children")) {
        gb_value name = gb_value_get(section, "name");
        GB_EACH_ITEM (item, gb_value_get(section, "children")) {
            if (gb_value_is(name, "Assets"))
                add_asset(package, manifest, item);
            else if (gb_value_is(name, "Content"))
                gb_package_add_hook(package, "asset", manifest, gb_text_of(item, "text"));
            else if (gb_value_is(name, "Dependencies") || gb_value_is(name, "References"))
                add_nested_extension(package, manifest, item);
        }
    }
}

/* The first version of the schema has Identifier and Content, and the second Identity and Assets. */
static bool read_manifest(gb_package *package, const gb_listing *part, const gb_record *manifest)
{
    GB_AUTO(gb_tape) tape = {0};
    if (!gb_require_manifest(part, manifest, "extension.vsixmanifest") ||
        !gb_xml_read(part->parse, manifest->kept, &(gb_xml_options){manifest->entry.path}, &tape))
        return false;
    gb_value root = gb_tape_root(&tape);
    gb_value identity = gb_xml_child(gb_xml_child(root, "Metadata"), "Identity");
    gb_value identifier = gb_xml_child(root, "Identifier");
    if (gb_value_present(identity))
        identify(package, part, manifest, attribute(identity, "Publisher"), attribute(identity, "Id"),
                 attribute(identity, "Version"));
    else
        identify(package, part, manifest, gb_value_bytes(gb_xml_child_text(identifier, "Author")),
                 attribute(identifier, "Id"), gb_value_bytes(gb_xml_child_text(identifier, "Version")));
    GB_EACH_ITEM (dependency, gb_value_get(gb_xml_child(root, "Dependencies"), "children"))
        gb_package_add_dependency(package, attribute(dependency, "Id"), attribute(dependency, "Version"),
                                  "runtime");
    add_assets(package, manifest, root);
    return true;
}

/* The editor replaces "%key%" with what a file of translations holds, even if that is a map. */
static bool is_translated(gb_value value)
{
    return gb_bytes_starts(gb_value_bytes(value), GB_LITERAL("%"));
}

/* A setting can name a program that the editor or another extension starts. Those of a language are a map
 * under its name in brackets. */
static bool may_name_program(gb_value settings)
{
    bool found = false;
    if (gb_value_kind(settings) != GB_MAP)
        return is_translated(settings);
    GB_EACH_ENTRY (key, value, settings) {
        gb_bytes name = gb_value_bytes(key);
        if (gb_bytes_starts(name, GB_LITERAL("[")))
            found |= may_name_program(value);
        else
            found |=
                !gb_bytes_starts(name, GB_LITERAL("editor.")) && !gb_bytes_starts(name, GB_LITERAL("files."));
    }
    return found;
}

/* These have the editor start an extension's code, even if that is never activated. */
static void add_contributions(gb_package *package, const gb_record *manifest, gb_value contributions)
{
    static const char *const points[] = {"debuggers", "typescriptServerPlugins", "notebookRenderer",
                                         "notebookPreload", "markdown.previewScripts"};
    for (size_t i = 0; i < GB_COUNT(points); i++) {
        if (gb_value_present(gb_value_get(contributions, points[i])))
            gb_package_add_hook(package, "contribution", manifest, gb_bytes_of(points[i]));
    }
    if (may_name_program(gb_value_get(contributions, "configurationDefaults")))
        gb_package_add_hook(package, "contribution", manifest, GB_LITERAL("configurationDefaults"));
}

/* The editor joins these into a folder's name, unchecked, and replaces that folder. It makes text of a list,
 * and puts a dot even after an empty publisher. */
static void check_folder_name(const gb_listing *part, const gb_record *manifest, gb_value root)
{
    static const char *const keys[] = {"publisher", "name", "version"};
    for (size_t i = 0; i < GB_COUNT(keys); i++) {
        gb_value value = gb_value_get(root, keys[i]);
        gb_bytes text = gb_value_bytes(value);
        if (gb_value_kind(value) == GB_LIST || is_translated(value) ||
            gb_bytes_span_not(text, "/\\") < text.size)
            gb_add_finding(part->parse, GB_UNSAFE_PATH_ESCAPE,
                           GB_AT(.member = manifest->entry.path, .target = text),
                           "its %s may lead the editor out of the folder of extensions", keys[i]);
    }
}

static bool read_code_manifest(gb_package *package, const gb_listing *part, const gb_record *manifest)
{
    static const char *const entries[] = {"main", "browser"};
    GB_AUTO(gb_tape) tape = {0};
    if (!gb_require_manifest(part, manifest, "package.json") || !gb_read_json_manifest(part, manifest, &tape))
        return false;
    gb_value root = gb_tape_root(&tape);
    identify(package, part, manifest, gb_text_of(root, "publisher"), gb_text_of(root, "name"),
             gb_text_of(root, "version"));
    check_folder_name(part, manifest, root);
    gb_node_add_licenses(package, root);
    GB_EACH_ITEM (name, gb_value_get(root, "extensionDependencies"))
        gb_package_add_dependency(package, gb_value_bytes(name), GB_NO_TEXT, "runtime");
    GB_EACH_ITEM (name, gb_value_get(root, "extensionPack"))
        gb_package_add_dependency(package, gb_value_bytes(name), GB_NO_TEXT, "optional");
    for (size_t i = 0; i < GB_COUNT(entries); i++) {
        if (gb_value_present(gb_value_get(root, entries[i])))
            gb_package_add_hook(package, "activation", manifest, gb_text_of(root, entries[i]));
    }
    add_contributions(package, manifest, gb_value_get(root, "contributes"));
    if (is_translated(gb_value_get(root, "scripts")) || is_translated(gb_value_get(root, "contributes")))
        gb_package_add_hook(package, "unknown", manifest, GB_NO_TEXT);
    gb_bytes uninstall = gb_text_of(gb_value_get(root, "scripts"), "vscode:uninstall");
    if (uninstall.size > 0)
        gb_package_add_hook(package, "uninstall", manifest, uninstall);
    return true;
}

/* The gallery serves a file with no suffix, and the editor installs it if it names the expected publisher.
 * Other projects have a folder of this name too. */
static bool may_name_publisher(const gb_listing *part)
{
    GB_EACH_RECORD (record, part) {
        gb_bytes text = record->kept;
        if (is_code_manifest(record->name) && (record->entry.size > 0 || record->entry.target.size > 0) &&
            (!text.data || gb_text_has(text, "\"publisher\"") || gb_text_has(text, "\\u00")))
            return true;
    }
    return false;
}

/* No rule for paths sees a rival's names, and one that the editor moves may replace another or lead out. */
static void add_moved_members(gb_package *package, const gb_listing *part)
{
    GB_EACH_RECORD (record, part) {
        gb_bytes path = record->entry.path;
        if (gb_bytes_starts(path, GB_LITERAL("extension")) &&
            !gb_bytes_starts(path, GB_LITERAL("extension/")) && !is_manifest(path))
            gb_package_add_hook(package, "unknown", record, GB_NO_TEXT);
    }
}

static bool read_vsix(gb_package *package, const gb_listing *part, gb_layer_kind kind)
{
    (void)kind;
    const gb_record *manifest = gb_find_only_member(part, is_manifest);
    const gb_record *code_manifest = gb_find_only_member(part, is_code_manifest);
    if (package->is_rival && !manifest && !may_name_publisher(part))
        return true;
    if (package->is_rival)
        add_moved_members(package, part);
    package->knows_dependencies = true;
    return (!manifest || read_manifest(package, part, manifest)) &&
           (!code_manifest || read_code_manifest(package, part, code_manifest)) &&
           gb_vsix_read_setup(package, part);
}

const gb_ecosystem gb_vsix_ecosystem = {
    .name = "vsix",
    .suffixes = ".vsix",
    .purl_type = "vscode-extension",
    .namespace_end = '.',
    .containers = GB_IN_ZIP,
    .rules = {.is_package = true, .forbids_prefix = true},
    .takes_any_archive = true,
    .keeps = keeps,
    .detect = detect,
    .installed_path = installed_path,
    .read = read_vsix,
};
