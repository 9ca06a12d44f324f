/* Python source distributions. */
#include "parsers/package/ecosystem.h"
#include "parsers/package/toml.h"

static bool is_metadata(gb_bytes name)
{
    return gb_is_in_top_folder(name, "PKG-INFO");
}

static bool keeps(gb_bytes name)
{
    return is_metadata(name) || gb_is_in_top_folder(name, "pyproject.toml");
}

static gb_fit detect(const gb_listing *listing, gb_bytes *ret_root)
{
    const gb_record *metadata = gb_find_member(listing, is_metadata);
    if (!metadata)
        return GB_FIT_NONE;
    *ret_root = gb_bytes_slice(metadata->name, 0, gb_bytes_index(metadata->name, '/') + 1);
    return gb_only_folder(listing).size > 0 ? GB_FIT_SURE : GB_FIT_IF_CLAIMED;
}

/* Before metadata 2.2 (PEP 643), saying nothing did not mean that there are none. */
static bool lists_dependencies(const gb_listing *part, const gb_record *metadata)
{
    gb_bytes version = gb_fields_get(part, metadata, "Metadata-Version");
    bool is_listed = gb_bytes_compare(version, GB_LITERAL("2.2")) >= 0;
    gb_bytes rest = metadata->kept;
    for (gb_bytes key, value; gb_fields_next(&rest, &key, &value);) {
        if (gb_bytes_is_caseless(key, "Dynamic") && gb_bytes_is_caseless(value, "Requires-Dist"))
            return false;
        is_listed |= gb_bytes_is_caseless(key, "Requires-Dist");
    }
    return is_listed;
}

/* A project that names no backend is built by setuptools, which runs setup.py if there is one. */
static void read_build_system(gb_package *package, const gb_listing *part, const gb_record *project,
                              bool has_setup)
{
    GB_AUTO(gb_toml) toml = {0};
    bool is_read = project->kept.data && gb_toml_read(&toml, project->kept);
    const gb_toml_node *system = is_read ? gb_toml_get(toml.root, "build-system") : NULL;
    gb_bytes backend = gb_toml_text(system, "build-backend");
    if (backend.size > 0 || !is_read || !has_setup)
        gb_package_add_hook(package, "build-backend", project, backend);
    GB_EACH_TOML (requirement, gb_toml_get(system, "requires"))
        gb_python_add_requirement(package, part, project, requirement->text, "build");
}

static bool read_sdist(gb_package *package, const gb_listing *part, gb_layer_kind kind)
{
    (void)kind;
    const gb_record *metadata = gb_listing_find(part, GB_LITERAL("PKG-INFO"));
    if (!gb_require_manifest(part, metadata, "PKG-INFO"))
        return false;
    gb_package_identify(package, gb_fields_get(part, metadata, "Name"),
                        gb_fields_get(part, metadata, "Version"));
    package->knows_dependencies = lists_dependencies(part, metadata);
    gb_python_add_requirements(package, part, metadata);
    bool has_setup = false;
    GB_EACH_RECORD (record, part) {
        if (gb_bytes_is_caseless(record->name, "setup.py")) {
            gb_package_add_hook(package, "setup.py", record, GB_NO_TEXT);
            has_setup = true;
        }
    }
    GB_EACH_RECORD (record, part) {
        if (gb_bytes_is_caseless(record->name, "pyproject.toml"))
            read_build_system(package, part, record, has_setup);
    }
    return true;
}

const gb_ecosystem gb_sdist_ecosystem = {
    .name = "sdist",
    .suffixes = "",
    .containers = GB_IN_TAR | GB_IN_ZIP,
    .rules = {.is_package = true},
    .keeps = keeps,
    .detect = detect,
    .installed_path = gb_path_beneath_root,
    .read = read_sdist,
};
