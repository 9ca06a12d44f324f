/* NuGet packages. */
#include "parsers/document/xml.h"
#include "parsers/package/ecosystem.h"
#include "parsers/package/nupkg_build.h"
#include "parsers/text/json.h"
#include "worker/wire/purl.h"

static bool is_manifest(gb_bytes name)
{
    return gb_name_has_suffix(name, ".nuspec") && gb_path_depth(name) == 0;
}

/* NuGet decodes the names before it seeks the manifest. */
static bool is_stored_manifest(gb_bytes name)
{
    if (is_manifest(name) || !gb_bytes_has(name, '%'))
        return is_manifest(name);
    GB_AUTO(gb_buffer) decoded = {0};
    gb_percent_decode(&decoded, name);
    return is_manifest(gb_buffer_bytes(&decoded));
}

static bool is_runtime_graph(gb_bytes name)
{
    return gb_bytes_is_caseless(name, "runtime.json");
}

static gb_fit detect(const gb_listing *listing, gb_bytes *ret_root)
{
    (void)ret_root;
    return gb_find_member(listing, is_stored_manifest) ? GB_FIT_SURE : GB_FIT_NONE;
}

/* NuGet first seeks a dependency in a folder of its name, and does not check that name. */
static void check_dependency(gb_package *package, const gb_record *file, gb_bytes id)
{
    if (gb_bytes_starts(id, GB_LITERAL(".")) || gb_bytes_span_not(id, "/\\:") < id.size)
        gb_add_finding(package->parse, GB_UNSAFE_PATH_ESCAPE, GB_AT(.target = id),
                       "NuGet would take this dependency's name for a path");
    gb_nupkg_add_odd_id(package, file, id);
}

static void add_dependency(gb_package *package, const gb_record *manifest, gb_value dependency)
{
    gb_bytes id = gb_value_bytes(gb_xml_attribute(dependency, "id"));
    check_dependency(package, manifest, id);
    gb_package_add_dependency(package, id, gb_value_bytes(gb_xml_attribute(dependency, "version")),
                              "runtime");
}

static void check_keys(gb_package *package, const gb_record *file, gb_value map)
{
    if (gb_value_kind(map) != GB_MAP)
        return;
    GB_EACH_ENTRY (key, value, map) {
        check_dependency(package, file, gb_value_bytes(key));
        check_keys(package, file, value);
    }
}

/* Its keys name more dependencies, for some platforms. NuGet's reader takes more than JSON. The file is read
 * in a second pass, since its name is too common to keep from every zip. */
static bool read_runtime_graph(void *context, const gb_record *file, gb_source *content)
{
    gb_package *package = context;
    GB_AUTO(gb_tape) tape = {0};
    gb_bytes text;
    if (!is_runtime_graph(file->name))
        return true;
    if (!gb_source_view(content, &text))
        return false;
    gb_value graph = gb_json_read_quietly(package->parse, text, &tape);
    check_keys(package, file, graph);
    if (!gb_value_present(graph))
        gb_package_add_hook(package, "unknown", file, GB_NO_TEXT);
    return true;
}

/* They stand alone, or in a group for each framework. */
static void add_dependencies(gb_package *package, const gb_record *manifest, gb_value parent, bool is_group)
{
    GB_EACH_ITEM (child, gb_value_get(parent, "children")) {
        if (gb_value_is(gb_value_get(child, "name"), "dependency"))
            add_dependency(package, manifest, child);
        else if (!is_group)
            add_dependencies(package, manifest, child, true);
    }
}

/* Chocolatey looks for its own scripts in every folder. */
static bool is_script(gb_bytes name)
{
    return gb_name_has_suffix(name, ".ps1") &&
           (gb_bytes_starts_caseless(name, "tools/") ||
            gb_bytes_starts_caseless(gb_path_last_part(name), "chocolatey"));
}

/* Chocolatey loads the code of a package that is so named whenever it installs another. Its older versions
 * load assemblies too, but the many libraries that are named in the plural are not meant for it. */
static bool is_chocolatey_plugin(const gb_package *package, gb_bytes name)
{
    if (!gb_name_has_suffix(package->name, ".hook .extension .extensions"))
        return false;
    bool loads_assembly =
        gb_name_has_suffix(package->name, ".extension") || !gb_bytes_starts_caseless(name, "lib/");
    return gb_name_has_suffix(name, loads_assembly ? ".ps1 .psm1 .dll" : ".ps1 .psm1");
}

/* NuGet writes a link's target as the content of a file, and we read only files. */
static bool is_unread_graph(const gb_record *record)
{
    return record->entry.type == GB_ENTRY_SYMLINK && is_runtime_graph(record->name);
}

static const char *hook_kind(const gb_package *package, const gb_record *record, gb_bytes name)
{
    if (is_script(name) || is_chocolatey_plugin(package, name))
        return "powershell";
    if (gb_name_has_suffix(name, ".props .targets"))
        return "msbuild";
    if (gb_bytes_starts_caseless(name, "analyzers") && gb_name_has_suffix(name, ".dll"))
        return "analyzer";
    if (record->entry.type != GB_ENTRY_DIR && (gb_nupkg_may_steer_build(name) || is_unread_graph(record)))
        return "unknown";
    return NULL;
}

/* NuGet knows no Unicode Path, so the name in the header counts as well. */
static void add_hooks(gb_package *package, const gb_listing *part)
{
    GB_EACH_RECORD (record, part) {
        const char *kind = hook_kind(package, record, record->name);
        if (!kind && record->entry.other_path.size > 0) {
            gb_bytes stored = gb_path_decoded(package, record->entry.other_path);
            kind = hook_kind(package, record, gb_name_on_any_system(&part->parse->region, stored));
        }
        if (kind)
            gb_package_add_hook(package, kind, record, GB_NO_TEXT);
    }
}

/* NuGet passes over an element of another namespace, and takes in the text of an element's children. */
static gb_bytes only_text(const gb_listing *part, const gb_record *manifest, gb_value metadata,
                          const char *name)
{
    size_t count = 0;
    GB_EACH_ITEM (child, gb_value_get(metadata, "children")) {
        if (!gb_value_is(gb_value_get(child, "name"), name))
            continue;
        count++;
        GB_EACH_ITEM (inner, gb_value_get(child, "children"))
            count++;
    }
    if (count > 1)
        gb_add_finding(part->parse, GB_AMBIGUOUS_MANIFEST, GB_AT(.member = manifest->entry.path),
                       "%s has two values", name);
    return gb_value_bytes(gb_xml_child_text(metadata, name));
}

static bool read_nupkg(gb_package *package, const gb_listing *part, gb_layer_kind kind)
{
    (void)kind;
    const gb_record *manifest = gb_find_only_member(part, is_manifest);
    GB_AUTO(gb_tape) tape = {0};
    if (!gb_require_manifest(part, manifest, ".nuspec") ||
        !gb_xml_read(part->parse, manifest->kept, &(gb_xml_options){manifest->entry.path}, &tape))
        return false;
    gb_value metadata = gb_xml_child(gb_tape_root(&tape), "metadata");
    if (!gb_value_present(metadata))
        return gb_fail_manifest(part, manifest, "it has no metadata element");
    gb_bytes id = only_text(part, manifest, metadata, "id");
    gb_package_identify(package, id, only_text(part, manifest, metadata, "version"));
    gb_nupkg_add_odd_id(package, manifest, id);
    gb_value license = gb_xml_child_text(metadata, "license");
    gb_package_add_license(
        package,
        gb_value_bytes(gb_value_present(license) ? license : gb_xml_child_text(metadata, "licenseUrl")));
    package->knows_dependencies = true;
    GB_EACH_ITEM (child, gb_value_get(metadata, "children")) {
        if (gb_value_is(gb_value_get(child, "name"), "dependencies"))
            add_dependencies(package, manifest, child, false);
        else if (gb_value_is(gb_value_get(child, "name"), "frameworkAssemblies"))
            gb_nupkg_add_odd_assemblies(package, manifest, child);
        else if (gb_value_is(gb_value_get(child, "name"), "contentFiles"))
            gb_nupkg_add_odd_actions(package, manifest, child);
    }
    add_hooks(package, part);
    if (!gb_nupkg_add_type_providers(package, part))
        return false;
    return !gb_find_member(part, is_runtime_graph) || gb_read_files_again(part, read_runtime_graph, package);
}

const gb_ecosystem gb_nupkg_ecosystem = {
    .name = "nupkg",
    .suffixes = ".nupkg .snupkg",
    .purl_type = "nuget",
    .containers = GB_IN_ZIP,
    .rules = {.is_package = true, .forbids_prefix = true},
    .keeps = is_stored_manifest,
    .detect = detect,
    .installed_path = gb_path_decoded,
    .read = read_nupkg,
};
