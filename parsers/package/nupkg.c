/* NuGet packages. */
#include <stdlib.h>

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

/* NuGet decodes "%2E" and the like, and takes a backslash for a slash. */
static gb_bytes installed_path(const gb_package *package, gb_bytes path)
{
    if (gb_bytes_span_not(path, "%\\") == path.size)
        return path;
    uint8_t *decoded = gb_region_alloc(&package->parse->region, path.size, 1);
    size_t size = 0;
    for (size_t i = 0; i < path.size; i++) {
        uint8_t byte = path.data[i];
        if (byte == '%' && gb_bytes_span(gb_bytes_slice(path, i + 1, 2), "0123456789abcdefABCDEF") == 2) {
            byte = (uint8_t)strtoul((char[]){(char)path.data[i + 1], (char)path.data[i + 2], 0}, NULL, 16);
            i += 2;
        }
        decoded[size++] = byte == '\\' ? '/' : byte;
    }
    return gb_bytes_at(decoded, size);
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

static void add_hooks(gb_package *package, const gb_listing *part)
{
    GB_EACH_RECORD (record, part) {
        if (gb_bytes_starts_caseless(record->name, "tools/") && gb_name_has_suffix(record->name, ".ps1"))
            gb_package_add_hook(package, "powershell", record, GB_NO_TEXT);
        else if (gb_name_has_suffix(record->name, ".props .targets"))
            gb_package_add_hook(package, "msbuild", record, GB_NO_TEXT);
    }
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
    gb_package_identify(package, gb_value_bytes(gb_xml_child_text(metadata, "id")),
                        gb_value_bytes(gb_xml_child_text(metadata, "version")));
    package->knows_dependencies = true;
    add_dependencies(package, gb_xml_child(metadata, "dependencies"), false);
    add_hooks(package, part);
    return true;
}

const gb_ecosystem gb_nupkg_ecosystem = {
    .name = "nupkg",
    .suffixes = ".nupkg .snupkg",
    .containers = GB_IN_ZIP,
    .rules = {.is_package = true, .forbids_prefix = true},
    .keeps = is_manifest,
    .detect = detect,
    .installed_path = installed_path,
    .read = read_nupkg,
};
