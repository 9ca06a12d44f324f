/* What npm runs when it installs a tarball. */
#include "parsers/archive/node.h"
#include "parsers/package/npm.h"
#include "parsers/package/npm_commands.h"
#include "parsers/package/npm_fields.h"
#include "parsers/package/npm_lock.h"
#include "parsers/package/npm_manifest.h"
#include "parsers/package/npm_paths.h"
#include "parsers/package/npm_workspaces.h"
#include "parsers/package/npm_yarn.h"
#include "parsers/table/names.h"
#include "parsers/text/json.h"
#include "worker/base/utf8.h"

static bool is_in_bundled_package(gb_bytes name)
{
    gb_npm_take_last_part(&name);
    return gb_npm_is_bundled_package(name);
}

/* npm believes this record of what a node_modules holds, in place of the manifests there. */
static bool is_hidden_lock(gb_bytes name)
{
    return gb_npm_is_called(name, ".package-lock.json");
}

/* When a registry says that a package has a shrinkwrap and it has none, npm reads its package-lock.json. */
static bool is_json_of_hooks(gb_bytes name)
{
    return gb_npm_is_called(name, GB_NPM_MANIFEST) || gb_npm_is_called(name, "npm-shrinkwrap.json") ||
           gb_npm_is_called(name, "package-lock.json") || is_hidden_lock(name);
}

static bool is_yarn_lock(gb_bytes name)
{
    return gb_npm_is_called(name, "yarn.lock");
}

bool gb_npm_declares_hooks(gb_bytes name)
{
    return (is_json_of_hooks(name) || is_yarn_lock(name) || gb_name_has_suffix(name, ".gyp")) &&
           (gb_path_depth(name) <= 1 || is_in_bundled_package(name) || is_hidden_lock(name));
}

/* A tarball of "./package/" is read beneath that folder, but npm drops only the dot. */
static bool is_in_a_package(const gb_package *package, const gb_record *record, gb_bytes *ret_name)
{
    gb_bytes stored = gb_path_clean(&package->parse->region, record->entry.path, true);
    bool is_at_dot = package->root_parts > 1 && (gb_path_depth(stored) == 0 || is_in_bundled_package(stored));
    *ret_name = is_at_dot ? stored : record->name;
    return gb_path_depth(*ret_name) == 0 || is_in_bundled_package(*ret_name) || is_hidden_lock(*ret_name);
}

/* One that is not JSON cannot be installed, and is most likely a test fixture. `out` then stays empty. */
static bool read_leniently(const gb_listing *part, const gb_record *manifest, gb_tape *out)
{
    gb_text_fault fault = {0};
    GB_AUTO(gb_buffer) text = {0};
    if (!gb_require_manifest(part, manifest, GB_NPM_MANIFEST))
        return false;
    gb_utf8_repair(&text, manifest->kept);
    return gb_json_read(part->parse, gb_buffer_bytes(&text), &(gb_json_options){manifest->entry.path, &fault},
                        out) ||
           fault.code;
}

static gb_bytes folder_of(gb_bytes name)
{
    gb_npm_take_last_part(&name);
    return name;
}

static bool has_lock(const gb_listing *part)
{
    GB_EACH_RECORD (record, part) {
        if (is_json_of_hooks(record->name) && !gb_npm_is_called(record->name, GB_NPM_MANIFEST))
            return true;
    }
    return false;
}

/* A script spares only a .gyp file that lies beside it on every system, so these are the stored names. */
static void add_self_building(gb_name_index *folders, const gb_record *manifest)
{
    if (manifest->entry.other_path.size == 0 &&
        gb_bytes_is(gb_path_last_part(manifest->entry.path), GB_NPM_MANIFEST))
        gb_name_index_add(folders, folder_of(manifest->entry.path), 0);
}

static bool is_spared(const gb_name_index *folders, const gb_record *gyp)
{
    return gyp->entry.other_path.size == 0 &&
           gb_name_index_find(folders, folder_of(gyp->entry.path)) != GB_NO_POSITION;
}

/* node-tar may fall back on a member's other name, under which it may be in a package after all. */
static void add_stand_ins(gb_package *package, const gb_listing *part)
{
    gb_bytes name;
    GB_EACH_RECORD (record, part) {
        gb_bytes other = record->entry.other_path;
        if (other.size > 0 && gb_npm_declares_hooks(gb_path_clean(&package->parse->region, other, true)) &&
            !is_in_a_package(package, record, &name))
            gb_package_add_hook(package, "unknown", record, GB_NO_TEXT);
    }
}

static void add_yarn_sources(gb_package *package, const gb_listing *part)
{
    gb_bytes name;
    GB_EACH_RECORD (record, part) {
        bool is_lock = is_yarn_lock(record->name) || is_yarn_lock(record->entry.path);
        if (is_lock && record->has_digest && is_in_a_package(package, record, &name))
            gb_npm_read_yarn_lock(package, record);
    }
}

static bool has_odd_package_name(gb_bytes path)
{
    for (; path.size > 0; gb_npm_take_last_part(&path)) {
        if (!gb_npm_is_plain_folder(gb_path_last_part(path)) && gb_npm_is_bundled_package(path))
            return true;
    }
    return false;
}

/* npm checks no name that it finds in a node_modules. An odd one can make a bundled package of another
 * folder, or put one on the PATH. */
static void add_redirections(gb_package *package, const gb_listing *part)
{
    GB_AUTO(gb_region) region = {0};
    GB_EACH_RECORD (record, part) {
        const gb_bytes paths[] = {record->entry.path, record->entry.other_path};
        bool is_found = false;
        for (size_t i = 0; i < GB_COUNT(paths); i++) {
            if (!gb_npm_is_plain_folder(paths[i]))
                is_found |= has_odd_package_name(
                    gb_name_fold_to_ascii(&region, gb_path_clean(&region, paths[i], false)));
        }
        if (is_found)
            gb_package_add_hook(package, "unknown", record, GB_NO_TEXT);
    }
}

static bool may_be_bundled(const gb_record *record)
{
    return is_in_bundled_package(record->name) || is_in_bundled_package(record->entry.other_path) ||
           is_hidden_lock(record->name);
}

static bool has_bundle(const gb_listing *part)
{
    GB_EACH_RECORD (record, part) {
        if (may_be_bundled(record))
            return true;
    }
    return false;
}

/* npm reads a bundle as a project. Its overrides can stay on the bundled packages, and pass from those to
 * what they depend on. */
static void add_overrides(gb_package *package, const gb_record *manifest, gb_value root, bool is_bundle)
{
    if (is_bundle)
        gb_npm_add_overrides(package, manifest, gb_value_get(root, "overrides"));
}

bool gb_npm_add_hooks(gb_package *package, const gb_listing *part, const gb_record *own, gb_value root)
{
    GB_AUTO(gb_name_index) self_building = {0};
    /* A lock file may stand in for a bundled package's manifest, and leave its script out. */
    bool is_locked = has_lock(part);
    bool links_files = gb_npm_has_folder_of_commands(root);
    bool is_bundle = has_bundle(part);
    gb_bytes name;
    GB_AUTO(gb_npm_folders) folders = {0};
    gb_npm_folders_fill(&folders, part);
    gb_npm_add_workspaces(package, &folders, own, root);
    add_overrides(package, own, root, own && is_bundle);
    gb_npm_add_odd_fields(package, own, root);
    if (own && gb_npm_add_scripts(package, part, own, root))
        add_self_building(&self_building, own);
    GB_EACH_RECORD (record, part) {
        bool is_json = is_json_of_hooks(record->name) || is_json_of_hooks(record->entry.path);
        bool repeats_own = own && gb_bytes_equal(record->name, own->name);
        if (!is_json || repeats_own || !record->has_digest || !is_in_a_package(package, record, &name))
            continue;
        GB_AUTO(gb_tape) tape = {0};
        if (!read_leniently(part, record, &tape))
            return false;
        links_files |= gb_npm_has_folder_of_commands(gb_tape_root(&tape));
        gb_npm_add_workspaces(package, &folders, record, gb_tape_root(&tape));
        add_overrides(package, record, gb_tape_root(&tape), is_bundle && gb_path_depth(name) == 0);
        if (gb_npm_is_called(name, GB_NPM_MANIFEST))
            gb_npm_add_odd_fields(package, record, gb_tape_root(&tape));
        if (!gb_npm_is_called(name, GB_NPM_MANIFEST))
            gb_npm_read_lock(package, part, record, gb_tape_root(&tape));
        else if (gb_npm_add_scripts(package, part, record, gb_tape_root(&tape)) &&
                 !(is_locked && gb_path_depth(name) > 0))
            add_self_building(&self_building, record);
    }
    GB_EACH_RECORD (record, part) {
        bool is_gyp =
            gb_name_has_suffix(record->name, ".gyp") || gb_name_has_suffix(record->entry.path, ".gyp");
        if (is_gyp && is_in_a_package(package, record, &name) && !is_spared(&self_building, record))
            gb_package_add_hook(package, "install", record, GB_LITERAL("node-gyp rebuild"));
    }
    if (links_files)
        gb_npm_add_interpreter_files(package, part);
    gb_npm_add_planted_interpreters(package, part);
    add_yarn_sources(package, part);
    add_stand_ins(package, part);
    add_redirections(package, part);
    return true;
}
