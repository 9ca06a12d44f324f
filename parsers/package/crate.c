/* Rust crates. */
#include "parsers/archive/node.h"
#include "parsers/package/ecosystem.h"
#include "parsers/package/toml.h"

static bool is_manifest(gb_bytes name)
{
    return gb_is_in_top_folder(name, "Cargo.toml");
}

static bool is_toolchain_file(gb_bytes name)
{
    return gb_bytes_is_caseless(name, "rust-toolchain") || gb_bytes_is_caseless(name, "rust-toolchain.toml");
}

static bool keeps(gb_bytes name)
{
    return is_manifest(name) || is_toolchain_file(gb_text_after(name, "/"));
}

/* The oldest crates say "project". */
static const gb_toml_node *package_table(const gb_toml *toml)
{
    const gb_toml_node *table = gb_toml_get(toml->root, "package");
    return table ? table : gb_toml_get(toml->root, "project");
}

static bool may_be_folder_of_crate(gb_bytes root)
{
    return gb_bytes_has(root, '-') && gb_bytes_has(root, '.');
}

/* Cargo may go by that member's plain header, or leave out its prefix, and so give it any name. */
static const gb_record *find_misread_member(const gb_listing *listing)
{
    GB_EACH_RECORD (record, listing) {
        const gb_entry *entry = &record->entry;
        bool has_second_name = !(entry->forms & GB_FORM_STAND_IN) && gb_bytes_has(entry->other_path, '/') &&
                               may_be_folder_of_crate(gb_bytes_before(entry->other_path, '/'));
        if (entry->forms & GB_FORM_MISSED_EXTENSION || has_second_name)
            return record;
    }
    return NULL;
}

/* Cargo opens the manifest after it has unpacked all, by the system's rules for names and links. */
static gb_fit detect_hidden_manifest(const gb_listing *listing, gb_bytes *ret_root)
{
    GB_EACH_RECORD (record, listing) {
        GB_AUTO(gb_region) region = {0};
        gb_bytes path = record->entry.path;
        if (gb_bytes_is_caseless(gb_text_after(gb_name_on_any_system(&region, path), "/"), "Cargo.toml")) {
            *ret_root = gb_bytes_slice(path, 0, gb_bytes_span_not(path, "/\\") + 1);
            return GB_FIT_INSTALLABLE;
        }
    }
    gb_bytes first = listing->count > 0 ? listing->records[0].entry.path : GB_NO_TEXT;
    *ret_root = gb_bytes_slice(first, 0, gb_bytes_index(first, '/') + 1);
    bool may_find_one = find_misread_member(listing) || gb_links_lead_to(listing, *ret_root, "Cargo.toml");
    return may_find_one ? GB_FIT_INSTALLABLE : GB_FIT_NONE;
}

/* Nothing rejects a rival in which another member takes the manifest's place, on some system. */
static bool may_be_replaced(const gb_listing *part, const gb_record *manifest)
{
    GB_EACH_RECORD (record, part) {
        bool is_twin = record->node && manifest->node && record->node->twin == manifest->node->twin;
        if (record != manifest && (is_twin || gb_bytes_is_caseless(record->name, "Cargo.toml")))
            return true;
    }
    return false;
}

static bool may_see_another_crate(const gb_package *package, const gb_listing *part,
                                  const gb_record *manifest)
{
    return find_misread_member(part) ||
           (manifest && may_be_folder_of_crate(package->root) && may_be_replaced(part, manifest));
}

/* Cargo prefers "package", but did not before 1.66. */
static bool has_two_package_tables(const gb_toml *toml)
{
    return gb_toml_get(toml->root, "package") && gb_toml_get(toml->root, "project");
}

/* A registry may serve a crate with no suffix. Cargo wants the folder to have the package's name, but trims
 * the version, or supplies one. */
static bool cargo_may_take(const gb_package *package, const gb_record *manifest)
{
    GB_AUTO(gb_toml) toml = {0};
    if (!may_be_folder_of_crate(package->root))
        return false;
    if (!manifest || !manifest->kept.data || !gb_toml_read(&toml, manifest->kept) ||
        has_two_package_tables(&toml))
        return true;
    return package_table(&toml) && gb_bytes_starts(package->root, gb_toml_text(package_table(&toml), "name"));
}

/* A crate's folder is NAME-VERSION, which sets it apart from most tarballs of Rust source. */
static gb_fit detect(const gb_listing *listing, gb_bytes *ret_root)
{
    const gb_record *manifest = gb_find_member(listing, is_manifest);
    if (!manifest)
        return detect_hidden_manifest(listing, ret_root);
    *ret_root = gb_bytes_slice(manifest->name, 0, gb_bytes_index(manifest->name, '/') + 1);
    GB_AUTO(gb_toml) toml = {0};
    if (!gb_toml_read(&toml, manifest->kept))
        return GB_FIT_IF_CLAIMED;
    GB_AUTO(gb_buffer) folder = {0};
    gb_buffer_printf(&folder, "%.*s-%.*s/", GB_SHOW(gb_toml_text(package_table(&toml), "name")),
                     GB_SHOW(gb_toml_text(package_table(&toml), "version")));
    return gb_bytes_equal(gb_buffer_bytes(&folder), *ret_root) ? GB_FIT_SURE : GB_FIT_IF_CLAIMED;
}

static void note_source(const gb_package *package, const gb_record *manifest, gb_bytes name,
                        const gb_toml_node *dependency)
{
    static const char *const keys[] = {"git", "path", "registry-index", "workspace"};
    for (size_t i = 0; i < GB_COUNT(keys); i++) {
        if (gb_toml_get(dependency, keys[i]))
            gb_package_note_url(package, manifest, name, gb_toml_text(dependency, keys[i]));
    }
}

static void add_dependencies(gb_package *package, const gb_record *manifest, const gb_toml_node *table)
{
    static const char *const sections[][2] = {
        {"dependencies", "runtime"}, {"build-dependencies", "build"}, {"build_dependencies", "build"},
        {"dev-dependencies", "dev"}, {"dev_dependencies", "dev"},
    };
    for (size_t i = 0; i < GB_COUNT(sections); i++) {
        GB_EACH_TOML (item, gb_toml_get(table, sections[i][0])) {
            gb_bytes name =
                gb_toml_text(item, "package").size > 0 ? gb_toml_text(item, "package") : item->key;
            bool is_optional = i == 0 && gb_bytes_is(gb_toml_text(item, "optional"), "true");
            gb_package_add_dependency(
                package, name, item->kind == GB_TOML_TABLE ? gb_toml_text(item, "version") : item->text,
                is_optional ? "optional" : sections[i][1]);
            note_source(package, manifest, name, item);
        }
    }
}

/* `cargo install` heeds these tables of the crate that it installs. */
static void note_replacements(const gb_package *package, const gb_record *manifest, const gb_toml *toml)
{
    GB_EACH_TOML (registry, gb_toml_get(toml->root, "patch")) {
        GB_EACH_TOML (item, registry)
            note_source(package, manifest, item->key, item);
    }
    GB_EACH_TOML (item, gb_toml_get(toml->root, "replace"))
        note_source(package, manifest, item->key, item);
}

/* `build` is a path, or a boolean. Without it, build.rs is used if it is there. */
static void add_build_script(gb_package *package, const gb_listing *part, const gb_record *manifest,
                             const gb_toml_node *build)
{
    if (build && build->kind == GB_TOML_WORD && gb_bytes_is(build->text, "false"))
        return;
    bool is_named = build && build->kind == GB_TOML_STRING;
    const gb_record *script =
        is_named ? gb_listing_find(part, gb_path_clean(&part->parse->region, build->text, false)) : NULL;
    GB_EACH_RECORD (record, part) {
        if (!is_named && gb_bytes_is_caseless(record->name, "build.rs"))
            script = record;
    }
    if (script || build)
        gb_package_add_hook(package, "build-script", script ? script : manifest, GB_NO_TEXT);
}

static bool is_proc_macro(const gb_toml_node *library)
{
    static const char *const spellings[][2] = {{"proc-macro", "crate-type"}, {"proc_macro", "crate_type"}};
    bool found = false;
    for (size_t i = 0; i < GB_COUNT(spellings); i++) {
        found |= gb_bytes_is(gb_toml_text(library, spellings[i][0]), "true");
        GB_EACH_TOML (type, gb_toml_get(library, spellings[i][1]))
            found |= gb_bytes_is(type->text, "proc-macro");
    }
    return found;
}

/* Cargo takes a list for a table too, and fills the fields in an order that changes with its version. */
static bool has_list_for_table(const gb_toml *toml)
{
    const gb_toml_node *tables[] = {package_table(toml), gb_toml_get(toml->root, "lib")};
    bool found = false;
    for (size_t i = 0; i < GB_COUNT(tables); i++)
        found |= tables[i] && tables[i]->kind == GB_TOML_ARRAY;
    GB_EACH_TOML (target, gb_toml_get(toml->root, "target"))
        found |= target->kind == GB_TOML_ARRAY;
    return found;
}

static bool holds_at_sign(const gb_toml_node *node)
{
    bool found = node && gb_bytes_has(node->text, '@');
    GB_EACH_TOML (item, node)
        found |= holds_at_sign(item);
    return found;
}

/* Cargo gives texts of these tables to rustc as whole arguments. Lints may also come from a workspace's
 * manifest, but Cargo's packer puts them in. */
static bool names_argument_file(const gb_toml *toml)
{
    static const char *const tables[] = {"lib", "bin", "example", "test", "bench", "lints"};
    bool found = gb_toml_get(gb_toml_get(toml->root, "lints"), "workspace") != NULL;
    for (size_t i = 0; i < GB_COUNT(tables); i++)
        found |= holds_at_sign(gb_toml_get(toml->root, tables[i]));
    return found;
}

/* Cargo names a target that it finds by itself after its file, or after the folder of its main.rs. */
static bool may_be_target_with_at_sign(const gb_record *record)
{
    gb_bytes path = gb_bytes_from(record->entry.path, gb_bytes_index(record->entry.path, '/'));
    return (gb_text_has(path, "/@") || gb_text_has(path, "\\@")) && gb_name_has_suffix(record->name, ".rs");
}

/* For an argument "@file" rustc reads more arguments from that file, which may name a linker to run. */
static void add_argument_files(gb_package *package, const gb_listing *part, const gb_record *manifest,
                               const gb_toml *toml)
{
    if (names_argument_file(toml))
        gb_package_add_hook(package, "unknown", manifest, GB_NO_TEXT);
    GB_EACH_RECORD (record, part) {
        if (may_be_target_with_at_sign(record))
            gb_package_add_hook(package, "unknown", record, GB_NO_TEXT);
    }
}

static bool starts_like_option(const gb_toml_node *target)
{
    gb_bytes path = gb_toml_text(target, "path");
    return gb_bytes_starts(gb_bytes_from(path, gb_bytes_span(path, "./\\ ")), GB_LITERAL("-"));
}

/* In the unpacked crate Cargo gives rustc a target's relative path, without any leading "./". rustc may take
 * that for an option, and some options write to any file. */
static bool has_option_for_path(const gb_toml *toml)
{
    static const char *const lists[] = {"bin", "example", "test", "bench"};
    bool found = starts_like_option(gb_toml_get(toml->root, "lib"));
    for (size_t i = 0; i < GB_COUNT(lists); i++) {
        GB_EACH_TOML (target, gb_toml_get(toml->root, lists[i]))
            found |= target->kind == GB_TOML_ARRAY || starts_like_option(target);
    }
    return found;
}

/* With these a nightly Cargo takes a build script or rustc's flags from the manifest. */
static void add_unstable_features(gb_package *package, const gb_record *manifest, const gb_toml *toml)
{
    GB_EACH_TOML (feature, gb_toml_get(toml->root, "cargo-features")) {
        if (!gb_bytes_starts(feature->text, GB_LITERAL("edition")))
            gb_package_add_hook(package, "unknown", manifest, feature->text);
    }
}

static bool holds_outside_path(const gb_toml_node *node)
{
    bool found = node && (gb_path_is_absolute(node->text) || gb_path_has_parent_part(node->text));
    GB_EACH_TOML (item, node)
        found |= holds_outside_path(item);
    return found;
}

/* rustc opens a target's path, or one that Cargo makes of its name. Installing builds no other targets. */
static bool has_outside_target(const gb_toml *toml)
{
    return holds_outside_path(gb_toml_get(toml->root, "lib")) ||
           holds_outside_path(gb_toml_get(toml->root, "bin"));
}

/* Cargo then reads other manifests, in the crate or outside it, and builds what they say. Its packer leaves
 * no trace of a workspace. */
static bool is_in_workspace(const gb_toml *toml)
{
    bool found = gb_toml_first(gb_toml_get(toml->root, "workspace")) != NULL;
    GB_EACH_TOML (field, package_table(toml)) {
        found |= gb_bytes_is(field->key, "workspace") ||
                 (!gb_bytes_is(field->key, "metadata") && gb_toml_get(field, "workspace"));
    }
    return found;
}

/* The file is TOML, or the name of a toolchain alone. */
static bool may_name_toolchain_folder(const gb_record *file)
{
    GB_AUTO(gb_toml) toml = {0};
    if (!file->kept.data)
        return true;
    if (!gb_toml_read(&toml, file->kept))
        return gb_bytes_span_not(file->kept, "/\\") < file->kept.size;
    const gb_toml_node *toolchain = gb_toml_get(toml.root, "toolchain");
    return gb_toml_get(toolchain, "path") || holds_outside_path(toolchain);
}

/* Cargo and rustup heed these when they are run in the unpacked crate, and either can name the compiler. */
static void add_settings(gb_package *package, const gb_listing *part)
{
    GB_EACH_RECORD (record, part) {
        bool is_config = gb_bytes_is_caseless(record->name, ".cargo") ||
                         gb_bytes_starts_caseless(record->name, ".cargo/config");
        if (record->entry.type != GB_ENTRY_DIR &&
            (is_config || (is_toolchain_file(record->name) && may_name_toolchain_folder(record))))
            gb_package_add_hook(package, "unknown", record, GB_NO_TEXT);
    }
}

/* Cargo's packer writes no link, and Cargo makes them in its own way: it skips one that is called .cargo-ok,
 * and seeks a hard link's target among all unpacked crates. A tarball of source that only looks like a crate
 * may well have links. */
static void check_links(gb_package *package, const gb_listing *part)
{
    gb_refuse_odd_hard_links(part);
    GB_EACH_RECORD (record, part) {
        if (record->entry.type != GB_ENTRY_SYMLINK && record->entry.type != GB_ENTRY_HARDLINK)
            continue;
        if (package->claimed == package->ecosystem)
            gb_add_finding(part->parse, GB_AMBIGUOUS_MEMBER_HEADER, GB_AT(.member = record->entry.path),
                           "Cargo packs no link");
        else
            gb_package_add_hook(package, "unknown", record, GB_NO_TEXT);
    }
}

static bool read_crate(gb_package *package, const gb_listing *part, gb_layer_kind kind)
{
    (void)kind;
    const gb_record *manifest = gb_listing_find(part, GB_LITERAL("Cargo.toml"));
    GB_AUTO(gb_toml) toml = {0};
    if (package->is_rival && may_see_another_crate(package, part, manifest)) {
        gb_package_add_hook(package, "unknown", find_misread_member(part), GB_NO_TEXT);
        return true;
    }
    if (package->is_rival && !cargo_may_take(package, manifest))
        return true;
    if (!gb_require_manifest(part, manifest, "Cargo.toml"))
        return false;
    if (!gb_toml_read(&toml, manifest->kept))
        return gb_fail(part->parse, GB_MALFORMED_PACKAGE,
                       GB_AT(.member = manifest->entry.path, .line = toml.line), "invalid TOML");
    const gb_toml_node *table = package_table(&toml);
    gb_package_identify(package, gb_toml_text(table, "name"), gb_toml_text(table, "version"));
    gb_package_add_license(package, gb_toml_text(table, "license"));
    package->knows_dependencies = true;
    add_dependencies(package, manifest, toml.root);
    GB_EACH_TOML (target, gb_toml_get(toml.root, "target"))
        add_dependencies(package, manifest, target);
    note_replacements(package, manifest, &toml);
    add_build_script(package, part, manifest, gb_toml_get(table, "build"));
    if (is_proc_macro(gb_toml_get(toml.root, "lib")))
        gb_package_add_hook(package, "proc-macro", manifest, GB_NO_TEXT);
    if (has_list_for_table(&toml) || has_outside_target(&toml) || has_option_for_path(&toml) ||
        is_in_workspace(&toml) || has_two_package_tables(&toml))
        gb_package_add_hook(package, "unknown", manifest, GB_NO_TEXT);
    add_argument_files(package, part, manifest, &toml);
    add_unstable_features(package, manifest, &toml);
    add_settings(package, part);
    check_links(package, part);
    return true;
}

/* Cargo skips a path with "..", and a link that is called .cargo-ok. So it does not count as following links.
 */
const gb_ecosystem gb_crate_ecosystem = {
    .name = "crate",
    .suffixes = ".crate",
    .purl_type = "cargo",
    .containers = GB_IN_TAR,
    .rules = {.is_package = true,
              .forms = GB_FORMS_OF_PAX | GB_FORM_TIMES_IN_PREFIX,
              .needs_utf8 = true,
              .skips_folder_size = true},
    .takes_any_archive = true,
    .keeps = keeps,
    .detect = detect,
    .installed_path = gb_path_beneath_root,
    .read = read_crate,
};
