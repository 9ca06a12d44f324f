/* conda packages: one tar.bz2, or a .conda zip of two tar.zst that are unpacked into one folder. */
#include <ctype.h>

#include "parsers/archive/node.h"
#include "parsers/package/conda_lists.h"
#include "parsers/package/conda_paths.h"
#include "parsers/package/python.h"

static bool is_index(gb_bytes name)
{
    return gb_bytes_is_caseless(name, "info/index.json");
}

static bool is_link_data(gb_bytes name)
{
    return gb_bytes_is_caseless(name, "info/link.json") ||
           gb_bytes_is_caseless(name, "info/package_metadata.json");
}

static gb_bytes path_in_environment(gb_bytes name)
{
    return name;
}

static bool is_manifest(gb_bytes name)
{
    return is_index(name) || is_link_data(name) || gb_conda_is_list(name);
}

static bool keeps(gb_bytes name)
{
    return is_manifest(name) || gb_python_is_startup_file(&(gb_python_layout){path_in_environment}, name);
}

static bool is_part(gb_bytes name, gb_bytes prefix)
{
    return gb_bytes_starts(name, prefix) && gb_bytes_ends(name, GB_LITERAL(".tar.zst"));
}

static bool is_info_part(gb_bytes name)
{
    return is_part(name, GB_LITERAL("info-"));
}

static bool is_payload_part(gb_bytes name)
{
    return is_part(name, GB_LITERAL("pkg-"));
}

static bool is_renamed_on_windows(gb_bytes path)
{
    gb_bytes last = gb_path_last_part(path);
    return gb_bytes_has(path, '\\') || gb_name_on_windows(last).size < last.size;
}

/* We follow links as Unix does, and Windows may find more. */
static bool is_odd_link_to_info(const gb_entry *entry, gb_bytes name)
{
    return entry->type == GB_ENTRY_SYMLINK && gb_bytes_is_caseless(name, "info") &&
           (is_renamed_on_windows(entry->path) || is_renamed_on_windows(entry->target));
}

/* The installer opens the index after it has unpacked all, by the system's rules for names and links. */
static bool may_open_an_index(const gb_listing *listing)
{
    bool has_odd_link = false;
    bool has_index = false;
    GB_EACH_RECORD (record, listing) {
        GB_AUTO(gb_region) region = {0};
        gb_bytes name = gb_name_on_any_system(&region, record->entry.path);
        if (record->entry.type != GB_ENTRY_DIR && is_index(name))
            return true;
        has_odd_link |= is_odd_link_to_info(&record->entry, name);
        has_index |= gb_bytes_is_caseless(gb_path_last_part(name), "index.json");
    }
    return has_index && (has_odd_link || gb_links_lead_to(listing, GB_LITERAL("info"), "index.json"));
}

/* conda takes off only bzip2. libmamba takes off any compression, from a file that is named so. */
static bool is_packed_for_conda(const gb_parse *parse)
{
    gb_bytes file_name = parse->parent ? parse->member : gb_bytes_of(parse->session->task->name);
    return (parse->compression_count > 0 && strcmp(parse->compression[0], "bzip2") == 0) ||
           gb_name_has_suffix(file_name, ".tar.bz2");
}

static gb_fit detect_in_tar(const gb_listing *listing)
{
    if (gb_find_member(listing, is_index))
        return GB_FIT_SURE;
    if (!may_open_an_index(listing))
        return GB_FIT_NONE;
    return is_packed_for_conda(listing->parse) ? GB_FIT_LIKELY : GB_FIT_IF_CLAIMED;
}

static gb_fit detect(const gb_listing *listing, gb_bytes *ret_root)
{
    (void)ret_root;
    if (listing->container == GB_IN_TAR)
        return detect_in_tar(listing);
    int parts =
        (gb_find_member(listing, is_info_part) != NULL) + (gb_find_member(listing, is_payload_part) != NULL);
    return parts == 2 ? GB_FIT_SURE : parts == 1 ? GB_FIT_IF_CLAIMED : GB_FIT_NONE;
}

/* libmamba unpacks every tar.zst that it finds, and conda goes by the start of a name alone. */
static bool is_any_payload(gb_bytes name)
{
    return !is_info_part(name) &&
           (is_part(name, GB_LITERAL("")) || gb_bytes_starts(name, GB_LITERAL("pkg-")) ||
            gb_bytes_starts(name, GB_LITERAL("info-")));
}

static gb_layer_kind layer(const gb_package *package, gb_bytes name)
{
    if (package->container != GB_IN_ZIP)
        return GB_LAYER_NONE;
    return is_info_part(name) ? GB_LAYER_MANIFEST : is_any_payload(name) ? GB_LAYER_PAYLOAD : GB_LAYER_NONE;
}

/* libmamba activates the environment to run a script or the compiler, and gives the shell the prompt that
 * these set, unescaped. */
static bool is_settings(gb_bytes name)
{
    static const char *const places[] = {".condarc", "condarc", "condarc.d", ".mambarc"};
    bool found = false;
    for (size_t i = 0; i < GB_COUNT(places); i++)
        found |= gb_bytes_is_caseless(gb_bytes_before(name, '/'), places[i]);
    return found;
}

static const char *hook_kind(gb_bytes name)
{
    static const char *const scripts[][2] = {
        {"pre-link", "-pre-link.sh -pre-link.bat"},
        {"post-link", "-post-link.sh -post-link.bat"},
        {"pre-unlink", "-pre-unlink.sh -pre-unlink.bat"},
        {"post-unlink", "-post-unlink.sh -post-unlink.bat"},
    };
    for (size_t i = 0; i < GB_COUNT(scripts); i++) {
        if (gb_name_has_suffix(name, scripts[i][1]) &&
            gb_bytes_starts(gb_path_last_part(name), GB_LITERAL(".")))
            return scripts[i][0];
    }
    if (gb_bytes_starts_caseless(name, "etc/conda/activate.d/") ||
        gb_bytes_starts_caseless(name, "etc/conda/env_vars.d/") ||
        gb_bytes_is_caseless(name, "conda-meta/state") || is_settings(name))
        return "activate";
    /* A shortcut's definition can have a command that runs when the shortcut is made. conda's pattern
     * for its name ends in "$", which allows a last line break. */
    if (gb_bytes_starts_caseless(name, "Menu/") && gb_name_has_suffix(name, ".json .json\n"))
        return "menu";
    /* A planted record names files, anywhere, that the installer deletes when it replaces that package. */
    if (gb_bytes_starts_caseless(name, "conda-meta/"))
        return "unknown";
    return gb_bytes_starts_caseless(name, "etc/conda/deactivate.d/") ? "deactivate" : NULL;
}

/* A link in place of a folder that holds hooks can lead to any member. */
static const char *hook_kind_of_link(gb_bytes name)
{
    static const char *const folders[][2] = {
        {"etc", "activate"},
        {"etc/conda", "activate"},
        {"etc/conda/activate.d", "activate"},
        {"etc/conda/deactivate.d", "deactivate"},
        {"etc/conda/env_vars.d", "activate"},
        {"Menu", "menu"},
        {"info", "unknown"},
    };
    for (size_t i = 0; i < GB_COUNT(folders); i++) {
        if (gb_bytes_is_caseless(name, folders[i][0]))
            return folders[i][1];
    }
    return gb_bytes_is_caseless(gb_path_last_part(name), "site-packages") ? "pth" : NULL;
}

/* Outside Windows a backslash is a letter of the file's name, which the record's name has lost. */
static const char *hook_kind_on_unix(gb_bytes path)
{
    gb_bytes file = gb_path_last_part(path);
    if (!gb_bytes_has(file, '\\'))
        return NULL;
    if (gb_name_has_suffix(file, ".pth"))
        return "pth";
    return gb_name_has_suffix(file, ".start") ? "start" : hook_kind(file);
}

static void add_hooks(gb_package *package, const gb_listing *part, gb_layer_kind kind)
{
    GB_EACH_RECORD (record, part) {
        bool is_link = record->entry.type == GB_ENTRY_SYMLINK || record->entry.type == GB_ENTRY_HARDLINK;
        const char *hook = record->entry.type == GB_ENTRY_DIR ? NULL : hook_kind(record->name);
        if (!hook)
            hook = hook_kind_on_unix(record->entry.path);
        /* A file named by backslashes alone is left with the name of its folder. */
        if (!hook && (is_link || gb_bytes_has(record->entry.path, '\\')))
            hook = hook_kind_of_link(record->name);
        if (hook)
            gb_package_add_hook(package, hook, record, GB_NO_TEXT);
    }
    gb_python_add_startup_hooks(package, part,
                                &(gb_python_layout){path_in_environment, kind == GB_LAYER_MANIFEST});
    gb_python_add_compiler_hooks(package, part, kind == GB_LAYER_MANIFEST);
}

/* conda trims the spaces of Unicode too. */
static gb_bytes without_odd_ends(gb_bytes text)
{
    while (text.size > 0 && !isgraph(text.data[0]))
        text = gb_bytes_from(text, 1);
    while (text.size > 0 && !isgraph(text.data[text.size - 1]))
        text.size--;
    return text;
}

/* It becomes a file in bin/, where the installer also looks for the package's scripts. */
static void add_entry_point(gb_package *package, const gb_listing *part, const gb_record *file,
                            gb_bytes entry)
{
    gb_bytes name = gb_bytes_before(entry, '=');
    gb_bytes bare = without_odd_ends(name);
    const char *hook = hook_kind(gb_name_fold_to_ascii(&part->parse->region, bare));
    gb_python_check_script_name(part, file, entry);
    if (hook)
        gb_package_add_hook(package, hook, file, entry);
    gb_conda_add_command(package, gb_text_trim(name));
    gb_conda_add_command(package, bare);
}

static bool read_entry_points(gb_package *package, const gb_listing *part, const gb_record *file)
{
    GB_AUTO(gb_tape) tape = {0};
    if (!gb_require_manifest(part, file, "link.json") || !gb_read_json_manifest(part, file, &tape))
        return false;
    gb_value entries = gb_value_get(gb_value_get(gb_tape_root(&tape), "noarch"), "entry_points");
    /* libmamba takes a text for a list of one. */
    if (gb_value_bytes(entries).size > 0)
        add_entry_point(package, part, file, gb_value_bytes(entries));
    GB_EACH_ITEM (entry, entries)
        add_entry_point(package, part, file, gb_value_bytes(entry));
    return true;
}

static bool read_index(gb_package *package, const gb_listing *part, const gb_record *index)
{
    GB_AUTO(gb_tape) tape = {0};
    if (!gb_require_manifest(part, index, "index.json") || !gb_read_json_manifest(part, index, &tape))
        return false;
    if (package->knows_dependencies)
        gb_add_finding(part->parse, GB_AMBIGUOUS_MANIFEST, GB_AT(.member = index->entry.path),
                       "two layers have one");
    gb_value root = gb_tape_root(&tape);
    gb_package_identify(package, gb_text_of(root, "name"), gb_text_of(root, "version"));
    if (gb_bytes_span_not(gb_text_of(root, "name"), "/\\") < gb_text_of(root, "name").size)
        gb_add_finding(part->parse, GB_UNSAFE_PATH_ESCAPE, GB_AT(.target = gb_text_of(root, "name")),
                       "the installer would look for scripts in another folder, by this name");
    gb_package_check_folder_name(package, gb_text_of(root, "build"));
    gb_package_check_folder_name(package, gb_text_of(root, "python_site_packages_path"));
    gb_package_add_license(package, gb_text_of(root, "license"));
    package->knows_dependencies = true;
    GB_EACH_ITEM (item, gb_value_get(root, "depends")) {
        gb_bytes text = gb_text_trim(gb_value_bytes(item));
        size_t size = gb_bytes_span_not(text, " <>=!~[");
        gb_package_add_dependency(package, gb_bytes_slice(text, 0, size), gb_bytes_from(text, size),
                                  "runtime");
    }
    return true;
}

/* libmamba makes paths of these texts, and the system ends a path at a NUL. */
static void refuse_nul(const gb_listing *part, const gb_record *manifest)
{
    if (gb_bytes_has(manifest->kept, 0) || gb_text_has(manifest->kept, "\\u0000"))
        gb_add_finding(part->parse, GB_AMBIGUOUS_MANIFEST, GB_AT(.member = manifest->entry.path),
                       "it holds a NUL, at which the installer would cut a path short");
}

/* conda ends a line there, and libmamba does not. */
static void refuse_lone_cr(const gb_listing *part, const gb_record *manifest)
{
    gb_bytes text = manifest->kept;
    for (size_t i = 0; i + 1 < text.size; i++) {
        if (text.data[i] == '\r' && text.data[i + 1] != '\n') {
            gb_add_finding(part->parse, GB_AMBIGUOUS_MANIFEST, GB_AT(.member = manifest->entry.path),
                           "it holds a lone CR, which only some installers take for the end of a line");
            return;
        }
    }
}

/* Either layer may be empty, and any file may lie in either. */
static bool read_conda(gb_package *package, const gb_listing *part, gb_layer_kind kind)
{
    if (kind == GB_LAYER_NONE && part->container == GB_IN_ZIP)
        return gb_require_layer(part, is_info_part, "info-*.tar.zst") &&
               gb_require_layer(part, is_any_payload, "pkg-*.tar.zst");
    gb_refuse_odd_hard_links(part);
    gb_resolve_names(part);
    add_hooks(package, part, kind);
    GB_EACH_RECORD (record, part) {
        if (is_manifest(record->name)) {
            refuse_nul(part, record);
            refuse_lone_cr(part, record);
        }
        if (is_link_data(record->name) && !read_entry_points(package, part, record))
            return false;
        if (gb_conda_is_list(record->name) && record->entry.type != GB_ENTRY_DIR)
            gb_conda_read_list(package, part, record);
    }
    if (kind == GB_LAYER_NONE)
        gb_conda_check_links(package, part);
    const gb_record *index = gb_find_member(part, is_index);
    return !index || read_index(package, part, index);
}

/* Real releases have stray links that lead outside, and ncurses has links that differ only in case. */
const gb_ecosystem gb_conda_ecosystem = {
    .name = "conda",
    .suffixes = GB_CONDA_SUFFIXES,
    .usual_suffixes = ".tar.bz2",
    .naming = GB_NAMED_WITH_BUILD,
    .purl_type = "conda",
    .containers = GB_IN_TAR | GB_IN_ZIP,
    .rules = {.is_package = true,
              .notes_outside_links = true,
              .allows_twin_links = true,
              .follows_links = true,
              .forms = GB_FORMS_OF_PAX | GB_FORM_SPARSE | GB_FORM_BINARY_PAX_PATH | GB_FORM_REPEATED_TARGET,
              .forbids_prefix = true},
    .check_merged = gb_conda_check_links,
    .keeps = keeps,
    .detect = detect,
    .layer = layer,
    .read = read_conda,
};
