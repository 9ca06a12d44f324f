/* Python source distributions. */
#include "parsers/archive/anomaly.h"
#include "parsers/archive/node.h"
#include "parsers/archive/top_folder.h"
#include "parsers/package/python.h"
#include "parsers/package/toml.h"

static bool is_metadata(gb_bytes name)
{
    return gb_is_in_top_folder(name, "PKG-INFO");
}

static bool keeps(gb_bytes name)
{
    return is_metadata(name) || gb_is_in_top_folder(name, "pyproject.toml") ||
           gb_bytes_is(name, "pyproject.toml");
}

/* On a system that ignores case, the first letter of setup.py may be one outside ASCII. */
bool gb_python_may_be_build_file(gb_bytes name)
{
    return gb_name_has_suffix(gb_name_on_windows(name), "etup.py pyproject.toml");
}

static bool has_build_file(const gb_listing *listing)
{
    GB_EACH_RECORD (record, listing) {
        if (gb_python_may_be_build_file(record->name) ||
            gb_python_may_be_build_file(record->entry.other_path))
            return true;
    }
    return false;
}

static gb_fit detect(const gb_listing *listing, gb_bytes *ret_root)
{
    const gb_record *metadata = gb_find_member(listing, is_metadata);
    if (!metadata) {
        if (!has_build_file(listing))
            return GB_FIT_NONE;
        *ret_root = gb_may_drop_top_folder(listing) ? GB_LITERAL("folder/") : GB_NO_TEXT;
        return GB_FIT_INSTALLABLE;
    }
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

/* For a link, or a file that we cannot parse and pip might. */
static bool may_name_url(const gb_record *project)
{
    if (!project->kept.data)
        return project->entry.type != GB_ENTRY_DIR;
    return gb_bytes_span_not(project->kept, "@\\") < project->kept.size;
}

/* A project that names no backend is built by setuptools, which runs setup.py if there is one. pip looks
 * even for that backend in the folders that the project names. */
static void read_build_system(gb_package *package, const gb_record *project, bool has_setup)
{
    GB_AUTO(gb_toml) toml = {0};
    bool is_read = project->kept.data && gb_toml_read(&toml, project->kept);
    const gb_toml_node *system = is_read ? gb_toml_get(toml.root, "build-system") : NULL;
    gb_bytes backend = gb_toml_text(system, "build-backend");
    if (backend.size > 0 || gb_toml_get(system, "backend-path") || !is_read || !has_setup)
        gb_package_add_hook(package, "build-backend", project, backend);
    if (!is_read && may_name_url(project))
        gb_add_finding(gb_package_host(package), GB_NOTE_URL_DEPENDENCY, GB_AT(.member = project->entry.path),
                       "pip may find a requirement on a URL in it");
    GB_EACH_TOML (requirement, gb_toml_get(system, "requires"))
        gb_python_add_requirement(package, project, requirement->text, "build");
}

/* On Windows, pip joins "c:setup.py" to a folder of that drive as if it were "setup.py". The name of
 * "c:./setup.py" has lost its dot by now. */
static gb_bytes without_drive(gb_bytes name)
{
    if (!gb_path_is_absolute(name))
        return name;
    name = gb_bytes_from(name, strlen("c:"));
    return gb_bytes_from(name, gb_bytes_span(name, "/"));
}

/* pip drops the top folder only if all members share it, so a file beside that folder counts as well. Which
 * of a member's two names it takes depends on the version of Python. */
static bool is_at_top(const gb_listing *part, const gb_record *record, const char *file)
{
    gb_bytes other = record->entry.other_path;
    if (gb_python_may_be_build_file(other)) {
        other = gb_name_on_any_system(&part->parse->region, other);
        if (gb_path_depth(other) <= 1 && gb_bytes_is_caseless(gb_path_last_part(other), file))
            return true;
    }
    const gb_node *node = record->node;
    bool is_beside =
        node && !node->parent->parent && gb_bytes_is_caseless(gb_name_on_windows(node->name), file);
    return is_beside || gb_bytes_is_caseless(without_drive(record->name), file);
}

static gb_bytes stored_folder(const gb_record *record)
{
    gb_bytes path = record->entry.path;
    return gb_bytes_slice(path, 0, path.size - gb_path_last_part(path).size);
}

static void add_hooks(gb_package *package, const gb_listing *part)
{
    const gb_record *setup = NULL;
    GB_EACH_RECORD (record, part) {
        if (!is_at_top(part, record, "setup.py"))
            continue;
        gb_package_add_hook(package, "setup.py", record, GB_NO_TEXT);
        /* A name that only some systems take for it does not spare the others the backend. */
        if (record->entry.other_path.size == 0 &&
            gb_bytes_is(gb_path_last_part(record->entry.path), "setup.py"))
            setup = record;
    }
    GB_EACH_RECORD (record, part) {
        if (is_at_top(part, record, "pyproject.toml"))
            read_build_system(package, record,
                              setup && gb_bytes_equal(stored_folder(setup), stored_folder(record)));
    }
}

static void check_links(const gb_listing *part)
{
    gb_refuse_odd_hard_links(part);
    gb_refuse_writes_through_links(part);
}

/* pip drops the top folder of any tar, so a link that stays in the archive may leave the project. */
static void doubt_links_of_rival(gb_package *package, const gb_listing *part)
{
    const uint32_t leaving =
        GB_ANOMALY_LINK_LEAVES | GB_ANOMALY_LINK_TANGLED | GB_ANOMALY_BEHIND_OUTSIDE_LINK;
    if (part->container != GB_IN_TAR || package->hooks.buffer.size == 0)
        return;
    check_links(part);
    bool is_unsafe = part->parse->rejection.buffer.size > 0;
    GB_EACH_RECORD (record, part)
        is_unsafe |= (record->anomalies & leaving) != 0;
    if (!is_unsafe)
        return;
    gb_add_finding(package->host, GB_NOTE_SECOND_READING, NULL,
                   "pip would build it, and a link may then lead outside the project");
    package->host->session->incomplete = true;
}

static bool read_sdist(gb_package *package, const gb_listing *part, gb_layer_kind kind)
{
    (void)kind;
    const gb_record *metadata = gb_listing_find(part, GB_LITERAL("PKG-INFO"));
    if (package->is_rival) {
        if (metadata)
            gb_python_add_requirements(package, metadata);
        add_hooks(package, part);
        doubt_links_of_rival(package, part);
        return true;
    }
    if (!gb_require_manifest(part, metadata, "PKG-INFO"))
        return false;
    check_links(part);
    gb_python_identify(package, part, metadata);
    package->knows_dependencies = lists_dependencies(part, metadata);
    gb_python_add_requirements(package, metadata);
    add_hooks(package, part);
    return true;
}

const gb_ecosystem gb_sdist_ecosystem = {
    .name = "sdist",
    .suffixes = "",
    .usual_suffixes = ".tar.gz .zip .tar.bz2 .tgz",
    .purl_type = "pypi",
    .containers = GB_IN_TAR | GB_IN_ZIP,
    .rules = {.is_package = true,
              .follows_links = true,
              .forms = GB_FORMS_OF_PAX | GB_FORM_BINARY_PAX_PATH | GB_FORM_REPEATED_TARGET},
    .takes_any_archive = true,
    .keeps = keeps,
    .detect = detect,
    .installed_path = gb_path_beneath_root,
    .read = read_sdist,
};
