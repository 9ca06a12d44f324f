/* NuGet packages. */
#include "parsers/document/xml.h"
#include "parsers/package/ecosystem.h"

static bool is_manifest(gb_bytes name)
{
    return gb_name_has_suffix(name, ".nuspec") && gb_path_depth(name) == 0;
}

static gb_fit detect(const gb_listing *listing, gb_bytes *ret_root)
{
    (void)ret_root;
    return gb_find_member(listing, is_manifest) ? GB_FIT_SURE : GB_FIT_NONE;
}

/* They stand alone, or in a group for each framework. */
static void add_dependencies(gb_package *package, gb_value parent, bool is_group)
{
    GB_EACH_ITEM (child, gb_value_get(parent, "children")) {
        if (gb_value_is(gb_value_get(child, "name"), "dependency"))
            gb_package_add_dependency(package, gb_value_bytes(gb_xml_attribute(child, "id")),
                                      gb_value_bytes(gb_xml_attribute(child, "version")), "runtime");
        else if (!is_group)
            add_dependencies(package, child, true);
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

/* NuGet applies a transform to a project's file, and it can import an assembly. Visual Studio runs a text
 * template as soon as NuGet adds it to the project, which NuGet may do under a shorter name. */
static bool is_transform(gb_bytes name)
{
    return gb_bytes_starts_caseless(name, "content") &&
           gb_name_has_suffix(name, ".install.xdt .uninstall.xdt .tt .tt.pp .tt.transform");
}

static void add_hooks(gb_package *package, const gb_listing *part)
{
    GB_EACH_RECORD (record, part) {
        if (is_script(record->name) || is_chocolatey_plugin(package, record->name))
            gb_package_add_hook(package, "powershell", record, GB_NO_TEXT);
        else if (gb_name_has_suffix(record->name, ".props .targets"))
            gb_package_add_hook(package, "msbuild", record, GB_NO_TEXT);
        else if (gb_bytes_starts_caseless(record->name, "analyzers") &&
                 gb_name_has_suffix(record->name, ".dll"))
            gb_package_add_hook(package, "analyzer", record, GB_NO_TEXT);
        else if (is_transform(record->name))
            gb_package_add_hook(package, "unknown", record, GB_NO_TEXT);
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
    gb_value license = gb_xml_child_text(metadata, "license");
    gb_package_add_license(
        package,
        gb_value_bytes(gb_value_present(license) ? license : gb_xml_child_text(metadata, "licenseUrl")));
    package->knows_dependencies = true;
    GB_EACH_ITEM (child, gb_value_get(metadata, "children")) {
        if (gb_value_is(gb_value_get(child, "name"), "dependencies"))
            add_dependencies(package, child, false);
    }
    add_hooks(package, part);
    return true;
}

const gb_ecosystem gb_nupkg_ecosystem = {
    .name = "nupkg",
    .suffixes = ".nupkg .snupkg",
    .purl_type = "nuget",
    .containers = GB_IN_ZIP,
    .rules = {.is_package = true, .forbids_prefix = true},
    .keeps = is_manifest,
    .detect = detect,
    .installed_path = gb_path_decoded,
    .read = read_nupkg,
};
