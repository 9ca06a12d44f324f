/* Ruby gems. */
#include "parsers/archive/node.h"
#include "parsers/package/ecosystem.h"
#include "parsers/package/gem_rdoc.h"
#include "parsers/package/gem_specification.h"

#define SPACES " \t\v\f"

static bool is_specification(gb_bytes name)
{
    return gb_bytes_is(name, "metadata.gz") || gb_bytes_is(name, "metadata");
}

static bool is_data(gb_bytes name)
{
    return gb_bytes_is(name, "data.tar.gz");
}

static gb_fit detect(const gb_listing *listing, gb_bytes *ret_root)
{
    (void)ret_root;
    if (!gb_find_member(listing, is_specification))
        return GB_FIT_NONE;
    return gb_find_member(listing, is_data) ? GB_FIT_SURE : GB_FIT_IF_CLAIMED;
}

static gb_layer_kind layer(const gb_package *package, gb_bytes name)
{
    (void)package;
    return is_data(name) ? GB_LAYER_PAYLOAD : GB_LAYER_NONE;
}

/* A Gem::Version is a map with one key. Some generators write the text alone. */
static gb_bytes version_text(gb_value version)
{
    return gb_value_kind(version) == GB_MAP ? gb_text_of(version, "version") : gb_value_bytes(version);
}

static void add_dependency(gb_package *package, gb_value dependency)
{
    gb_value requirement = gb_value_get(dependency, "requirement");
    if (gb_value_kind(requirement) != GB_MAP)
        requirement = gb_value_get(dependency, "version_requirements");
    GB_AUTO(gb_buffer) text = {0};
    GB_EACH_ITEM (bound, gb_value_get(requirement, "requirements")) {
        gb_buffer_printf(&text, "%s%.*s %.*s", text.size > 0 ? ", " : "",
                         GB_SHOW(gb_value_bytes(gb_value_item(bound, 0))),
                         GB_SHOW(version_text(gb_value_item(bound, 1))));
    }
    bool is_development = gb_value_is(gb_value_get(dependency, "type"), ":development");
    gb_package_add_dependency(package, gb_text_of(dependency, "name"), gb_buffer_bytes(&text),
                              is_development ? "dev" : "runtime");
}

/* Whatever is not a list of none is a hook, since Ruby can go through other things than lists. */
static void add_extensions(gb_package *package, const gb_record *manifest, gb_value extensions)
{
    gb_kind kind = gb_value_kind(extensions);
    bool is_nil = !gb_value_present(extensions) || kind == GB_NULL || gb_value_is(extensions, "~") ||
                  gb_value_is(extensions, "null");
    if (kind != GB_LIST && !is_nil)
        gb_package_add_hook(package, "extension", manifest, gb_value_bytes(extensions));
    if (kind != GB_LIST)
        return;
    GB_EACH_ITEM (extension, extensions)
        gb_package_add_hook(package, "extension", manifest, gb_value_bytes(extension));
}

/* Psych can make a string from a map, Ruby joins a list into a path, and ".." may follow a link. */
static bool may_leave(gb_value path)
{
    return gb_value_kind(path) == GB_MAP || gb_value_kind(path) == GB_LIST ||
           gb_path_has_parent_part(gb_value_bytes(path));
}

/* RubyGems reads the folders back from a line that it parts at spaces, so a path may start after any. */
static bool has_climbing_word(gb_bytes path)
{
    while (path.size > 0) {
        gb_bytes word = gb_bytes_slice(path, 0, gb_bytes_span_not(path, SPACES));
        if (gb_path_has_parent_part(word))
            return true;
        path = gb_bytes_from(path, word.size + 1);
    }
    return false;
}

/* RubyGems looks for plugins in each of these folders, whose names it takes for patterns. */
static void add_outside_plugins(gb_package *package, const gb_record *manifest, gb_value folders)
{
    GB_EACH_ITEM (folder, folders) {
        gb_bytes path = gb_value_bytes(folder);
        /* In that line a NUL parts two folders. */
        if (may_leave(folder) || has_climbing_word(path) || gb_bytes_has(path, 0) ||
            gb_bytes_span_not(path, "{},[*?\\") < path.size)
            gb_package_add_hook(package, "plugin", manifest, path);
        else
            gb_rdoc_add_argument(package, manifest, folder);
    }
}

static void check_executables(const gb_listing *part, const gb_record *manifest, gb_value root)
{
    gb_value folder = gb_value_get(root, "bindir");
    GB_EACH_ITEM (executable, gb_value_get(root, "executables")) {
        gb_bytes name = gb_value_bytes(executable);
        if (may_leave(executable) || gb_path_is_absolute(name))
            gb_package_refuse_command(part, manifest, name);
        if (may_leave(folder))
            gb_package_refuse_command(part, manifest, gb_value_bytes(folder));
    }
}

/* RubyGems joins the name, the version and the platform into a folder's name, and takes that for a pattern
 * too. With a slash, the gem lands in the folder of another. After a space, the rest is read back as a folder
 * of code. Each is text, or an object of several texts. */
static void check_folder_name(const gb_package *package, gb_value value)
{
    gb_bytes text = gb_value_bytes(value);
    if (gb_bytes_span_not(text, "/\\{}[*?") < text.size ||
        (gb_bytes_span_not(text, SPACES) < text.size && gb_text_has(text, "..")))
        gb_add_finding(package->parse, GB_UNSAFE_PATH_ESCAPE, GB_AT(.target = text),
                       "RubyGems may take this part of the gem's full name for another folder");
    else
        gb_package_check_folder_name(package, text);
    if (gb_value_kind(value) == GB_MAP) {
        GB_EACH_ENTRY (key, part, value)
            check_folder_name(package, part);
    } else if (gb_value_kind(value) == GB_LIST) {
        GB_EACH_ITEM (part, value)
            check_folder_name(package, part);
    }
}

static bool is_in_full_name(gb_bytes key)
{
    return gb_bytes_is(key, "name") || gb_bytes_is(key, "version") ||
           gb_bytes_ends(key, GB_LITERAL("platform"));
}

static bool read_specification(gb_package *package, const gb_listing *part, const gb_record *manifest)
{
    GB_AUTO(gb_tape) tape = {0};
    if (!gb_gem_read_specification(part, manifest, &tape))
        return false;
    gb_value root = gb_tape_root(&tape);
    gb_package_identify(package, gb_text_of(root, "name"), version_text(gb_value_get(root, "version")));
    GB_EACH_ENTRY (key, value, root) {
        if (is_in_full_name(gb_value_bytes(key)))
            check_folder_name(package, value);
    }
    GB_EACH_ITEM (license, gb_value_get(root, "licenses"))
        gb_package_add_license(package, gb_value_bytes(license));
    package->knows_dependencies = true;
    GB_EACH_ITEM (dependency, gb_value_get(root, "dependencies"))
        add_dependency(package, dependency);
    add_extensions(package, manifest, gb_value_get(root, "extensions"));
    add_outside_plugins(package, manifest, gb_value_get(root, "require_paths"));
    gb_rdoc_add_arguments(package, manifest, gb_value_get(root, "rdoc_options"));
    gb_rdoc_add_arguments(package, manifest, gb_value_get(root, "extra_rdoc_files"));
    check_executables(part, manifest, root);
    return true;
}

/* A folder counts too: RubyGems writes its path into a line of Ruby, unescaped, and loads that. */
static bool is_in_plugin(gb_bytes name)
{
    for (gb_bytes part; (part = gb_path_next(&name, true)).size > 0;) {
        if (gb_bytes_is_caseless(gb_bytes_before(part, '.'), "rubygems_plugin"))
            return true;
    }
    return false;
}

/* A link in place of the folder may lead to such a file anywhere. */
static bool may_be_feature(const gb_record *record, const char *folder, const char *stem)
{
    gb_bytes rest = record->name;
    bool is_in_folder = false;
    for (gb_bytes part; (part = gb_path_next(&rest, true)).size > 0;) {
        if (is_in_folder && gb_bytes_is_caseless(gb_bytes_before(part, '.'), stem))
            return true;
        is_in_folder = gb_bytes_is_caseless(part, folder);
    }
    return is_in_folder && record->entry.type == GB_ENTRY_SYMLINK;
}

/* `gem install` runs RDoc, which seeks the first in every gem, and the second if the gem's options name a
 * locale. */
static bool is_loaded_by_rdoc(const gb_record *record)
{
    return may_be_feature(record, "rdoc", "discover") || may_be_feature(record, "gettext", "po_parser");
}

static void add_plugins(gb_package *package, const gb_listing *payload)
{
    GB_EACH_RECORD (record, payload) {
        if (is_in_plugin(record->name) || is_in_plugin(record->entry.path) || is_loaded_by_rdoc(record))
            gb_package_add_hook(package, "plugin", record, GB_NO_TEXT);
    }
}

/* RubyGems takes a leading tilde for a home folder, from where a path may lead onto another member. */
static void refuse_home_paths(const gb_listing *payload)
{
    GB_EACH_RECORD (record, payload) {
        if (gb_bytes_starts(record->entry.path, GB_LITERAL("~")))
            gb_add_finding(payload->parse, GB_AMBIGUOUS_MEMBER_NAME, GB_AT(.member = record->entry.path),
                           "RubyGems starts this path in a home folder");
    }
}

static bool lands_on_earlier_folder(const gb_record *record)
{
    const gb_node *node = record->node;
    return node && node->twin->creator != record && (node->is_folder || node->twin->is_folder);
}

/* RubyGems removes whatever lies at a member's path. If a link goes with a folder, then paths that passed
 * through it lead elsewhere. */
static void refuse_removed_links(const gb_listing *payload)
{
    bool has_link = false;
    GB_EACH_RECORD (record, payload) {
        if (has_link && lands_on_earlier_folder(record))
            gb_add_finding(payload->parse, GB_AMBIGUOUS_DUPLICATE_MEMBER, GB_AT(.member = record->entry.path),
                           "RubyGems empties this folder, and other links may then lead outside");
        has_link |= record->entry.type == GB_ENTRY_SYMLINK;
    }
}

static void refuse_hard_links(const gb_listing *payload)
{
    GB_EACH_RECORD (record, payload) {
        if (record->entry.type == GB_ENTRY_HARDLINK)
            gb_add_finding(payload->parse, GB_AMBIGUOUS_MEMBER_HEADER, GB_AT(.member = record->entry.path),
                           "RubyGems neither packs nor makes a hard link");
    }
}

static bool read_gem(gb_package *package, const gb_listing *part, gb_layer_kind kind)
{
    if (kind == GB_LAYER_PAYLOAD) {
        refuse_home_paths(part);
        refuse_removed_links(part);
        refuse_hard_links(part);
        add_plugins(package, part);
        gb_refuse_writes_through_links(part);
        return gb_rdoc_read_payload(package, part);
    }
    if (gb_text_has(part->records[0].entry.path, "MD5SUM ="))
        gb_add_finding(part->parse, GB_AMBIGUOUS_SECOND_ARCHIVE, GB_AT_OFFSET(0),
                       "RubyGems reads a file that starts so in its oldest format");
    const gb_record *manifest = gb_find_only_member(part, is_specification);
    return gb_require_manifest(part, manifest, "metadata.gz") &&
           gb_require_layer(part, is_data, "data.tar.gz") && read_specification(package, part, manifest);
}

const gb_ecosystem gb_gem_ecosystem = {
    .name = "gem",
    .suffixes = ".gem",
    .purl_type = "gem",
    .containers = GB_IN_TAR,
    .rules = {.is_package = true, .follows_links = true, .skips_folder_size = true},
    .keeps = is_specification,
    .detect = detect,
    .layer = layer,
    .read = read_gem,
};
