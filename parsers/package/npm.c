/* npm tarballs. */
#include "parsers/package/npm.h"

#include "parsers/package/npm_hidden.h"
#include "parsers/package/npm_specs.h"

/* npm drops the first part of every path, whatever it is, even ".". */
static const gb_record *find_manifest(const gb_listing *listing, gb_bytes *ret_root)
{
    const gb_record *found = NULL;
    GB_EACH_RECORD (record, listing) {
        bool starts_with_dot = gb_bytes_starts(record->entry.path, GB_LITERAL("./"));
        bool is_direct = starts_with_dot ? gb_bytes_is(record->name, GB_NPM_MANIFEST)
                                         : gb_is_in_top_folder(record->name, GB_NPM_MANIFEST);
        if (record->entry.type == GB_ENTRY_DIR ||
            !(is_direct || gb_is_in_top_folder(record->name, GB_NPM_MANIFEST)))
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
    if (manifest && gb_bytes_starts(manifest->name, GB_LITERAL("package/")))
        return GB_FIT_SURE;
    bool is_where_npm_looks = manifest && gb_path_depth(*ret_root) == 1;
    if (!is_where_npm_looks && gb_npm_may_find_hooks(listing)) {
        *ret_root = GB_LITERAL("package/");
        return GB_FIT_INSTALLABLE;
    }
    if (!manifest)
        return GB_FIT_NONE;
    bool is_publishable =
        gb_text_has(manifest->kept, "\"name\"") && gb_text_has(manifest->kept, "\"version\"");
    bool is_announced = gb_name_has_suffix(listing->parse->name, ".tgz");
    bool is_wrapped = gb_path_depth(manifest->name) > 0 && (is_announced || gb_only_folder(listing).size > 0);
    return is_publishable && is_wrapped ? GB_FIT_LIKELY : GB_FIT_IF_CLAIMED;
}

static void add_dependencies(gb_package *package, const gb_record *manifest, gb_value root)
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
            if (gb_npm_is_outside_registry(gb_value_bytes(requirement)))
                gb_package_note_url(package, manifest, gb_value_bytes(name), gb_value_bytes(requirement));
        }
    }
}

static bool read_npm(gb_package *package, const gb_listing *part, gb_layer_kind kind)
{
    (void)kind;
    gb_npm_add_misplaced_members(package, part);
    if (package->is_rival)
        return package->root_parts > 1 || gb_npm_add_hooks(package, part, NULL, (gb_value){0});
    const gb_record *manifest = gb_listing_find(part, GB_LITERAL(GB_NPM_MANIFEST));
    GB_AUTO(gb_tape) tape = {0};
    if (!gb_require_manifest(part, manifest, GB_NPM_MANIFEST) ||
        !gb_read_json_manifest(part, manifest, &tape))
        return false;
    gb_value root = gb_tape_root(&tape);
    gb_package_identify(package, gb_text_of(root, "name"), gb_text_of(root, "version"));
    gb_node_add_licenses(package, root);
    package->knows_dependencies = true;
    add_dependencies(package, manifest, root);
    return gb_npm_add_hooks(package, part, manifest, root);
}

const gb_ecosystem gb_npm_ecosystem = {
    .name = "npm",
    .suffixes = "",
    .usual_suffixes = ".tgz",
    .purl_type = "npm",
    .namespace_end = '/',
    .containers = GB_IN_TAR,
    .rules = {.is_package = true,
              .notes_outside_links = true,
              .drops_hard_links = true,
              .forms = GB_FORMS_OF_PAX | GB_FORM_NAN | GB_FORM_TIMES_IN_PREFIX},
    .takes_any_archive = true,
    .only_compression = "gzip",
    .keeps = gb_npm_declares_hooks,
    .detect = detect,
    .installed_path = gb_path_without_top,
    .read = read_npm,
};
