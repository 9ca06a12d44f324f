#include "parsers/package/ecosystem.h"

#include <ctype.h>

#include "parsers/archive/node.h"
#include "parsers/archive/tree.h"
#include "parsers/text/json.h"
#include "worker/base/utf8.h"
#include "worker/wire/purl.h"

void gb_package_clear(gb_package *package)
{
    gb_tape_clear(&package->licenses);
    gb_tape_clear(&package->dependencies);
    gb_tape_clear(&package->hooks);
    gb_tape_clear(&package->rival_hooks);
    gb_tape_clear(&package->bundled);
    gb_tape_clear(&package->whiteouts);
    gb_tape_clear(&package->listed_paths);
    gb_tape_clear(&package->copied_paths);
    gb_name_index_clear(&package->layers);
    gb_listing_clear(&package->merged);
}

void gb_package_choose(gb_package *package, const gb_ecosystem *ecosystem, gb_bytes root)
{
    package->ecosystem = ecosystem;
    package->root = root;
    package->root_parts = gb_path_depth(root);
}

gb_layer_kind gb_package_layer(const gb_package *package, const gb_record *record)
{
    const gb_ecosystem *ecosystem = package->ecosystem;
    return ecosystem->layer ? ecosystem->layer(package, record->name) : GB_LAYER_NONE;
}

gb_parse *gb_package_host(const gb_package *package)
{
    return package->is_rival ? package->host : package->parse;
}

void gb_package_note_url(const gb_package *package, const gb_record *manifest, gb_bytes name, gb_bytes url)
{
    gb_add_finding(gb_package_host(package), GB_NOTE_URL_DEPENDENCY,
                   GB_AT(.member = manifest->entry.path, .object = name, .target = url), NULL);
}

void gb_package_refuse_command(const gb_listing *part, const gb_record *manifest, gb_bytes name)
{
    gb_add_finding(part->parse, gb_path_is_absolute(name) ? GB_UNSAFE_PATH_ABSOLUTE : GB_UNSAFE_PATH_ESCAPE,
                   GB_AT(.member = manifest->entry.path, .target = name),
                   "a command would be installed outside its folder");
}

static bool has_part(gb_bytes path, bool (*test)(gb_bytes part))
{
    for (gb_bytes part; (part = gb_path_next(&path, false)).size > 0;) {
        if (test(part))
            return true;
    }
    return false;
}

void gb_refuse_working_names(const gb_listing *payload, const char *installer, bool (*test)(gb_bytes part))
{
    GB_EACH_RECORD (record, payload) {
        const gb_entry *entry = &record->entry;
        if (has_part(entry->path, test) ||
            (entry->type == GB_ENTRY_HARDLINK && has_part(entry->target, test)))
            gb_add_finding(payload->parse, GB_AMBIGUOUS_MEMBER_NAME, GB_AT(.member = entry->path),
                           "%s uses this name for another file while it unpacks", installer);
    }
}

/* Symlinks are made last, so the package's own file is found only by the path that it is stored under. */
static bool names_own_file(const gb_listing *payload, gb_record *link)
{
    const gb_record *origin = gb_record_origin(link);
    gb_bytes target = link->entry.target;
    return origin != link && origin->entry.type != GB_ENTRY_SYMLINK && !gb_path_has_parent_part(target) &&
           gb_bytes_equal(gb_path_clean(&payload->parse->region, target, false), origin->name);
}

void gb_refuse_foreign_hard_links(const gb_listing *payload, const char *installer)
{
    GB_EACH_RECORD (record, payload) {
        if (record->entry.type == GB_ENTRY_HARDLINK && !names_own_file(payload, record))
            gb_add_finding(payload->parse, GB_UNSAFE_PATH_LINK,
                           GB_AT(.member = record->entry.path, .target = record->entry.target),
                           "%s would link to a file of the system, and change its mode", installer);
    }
}

const gb_record *gb_find_member(const gb_listing *part, bool (*test)(gb_bytes name))
{
    for (size_t i = part->count; i-- > 0;) {
        if (part->records[i].entry.type != GB_ENTRY_DIR && test(part->records[i].name))
            return &part->records[i];
    }
    return NULL;
}

const gb_record *gb_find_only_member(const gb_listing *part, bool (*test)(gb_bytes name))
{
    const gb_record *last = gb_find_member(part, test);
    GB_EACH_RECORD (record, part) {
        if (last && record->entry.type != GB_ENTRY_DIR && test(record->name) &&
            !gb_bytes_equal(record->name, last->name))
            gb_add_finding(part->parse, GB_AMBIGUOUS_MANIFEST, GB_AT(.member = last->entry.path),
                           "there is also %.*s", GB_SHOW(record->entry.path));
    }
    return last;
}

bool gb_fail_manifest(const gb_listing *part, const gb_record *manifest, const char *reason)
{
    return gb_fail(part->parse, GB_MALFORMED_PACKAGE, GB_AT(.member = manifest->entry.path), "%s", reason);
}

bool gb_require_manifest(const gb_listing *part, const gb_record *manifest, const char *what)
{
    if (!manifest)
        return gb_fail(part->parse, GB_MALFORMED_PACKAGE, NULL, "it has no %s", what);
    if (!manifest->has_digest || !manifest->is_manifest)
        return gb_fail_manifest(part, manifest, "it is not a readable file");
    return manifest->kept.data || gb_fail(part->parse, GB_LIMIT_MEMORY, GB_AT(.member = manifest->entry.path),
                                          "the manifest is too large");
}

bool gb_require_layer(const gb_listing *part, bool (*test)(gb_bytes name), const char *what)
{
    size_t count = 0;
    GB_EACH_RECORD (record, part) {
        if (!test(record->name))
            continue;
        if (!record->has_digest)
            return gb_fail_manifest(part, record, "it is not a readable file");
        if (count++ > 0)
            gb_add_finding(part->parse, GB_AMBIGUOUS_MANIFEST, GB_AT(.member = record->entry.path),
                           "a second %s", what);
    }
    return count > 0 || gb_fail(part->parse, GB_MALFORMED_PACKAGE, NULL, "it has no %s", what);
}

/* Node reads bytes that are not UTF-8 as U+FFFD, and old packages have authors' names in Latin-1. */
bool gb_read_json_manifest(const gb_listing *part, const gb_record *manifest, gb_tape *out)
{
    GB_AUTO(gb_buffer) text = {0};
    gb_utf8_repair(&text, manifest->kept);
    return gb_json_read(part->parse, gb_buffer_bytes(&text), &(gb_json_options){manifest->entry.path}, out) &&
           (gb_value_kind(gb_tape_root(out)) == GB_MAP ||
            gb_fail_manifest(part, manifest, "it is not a JSON object"));
}

static void add_node_license(gb_package *package, gb_value license)
{
    gb_package_add_license(package, gb_value_kind(license) == GB_MAP ? gb_text_of(license, "type")
                                                                     : gb_value_bytes(license));
}

/* Old manifests give a list, or an object with a type. */
void gb_node_add_licenses(gb_package *package, gb_value manifest)
{
    gb_value given = gb_value_get(manifest, "license");
    if (!gb_value_present(given))
        given = gb_value_get(manifest, "licenses");
    if (gb_value_kind(given) != GB_LIST) {
        add_node_license(package, given);
        return;
    }
    GB_EACH_ITEM (license, given)
        add_node_license(package, license);
}

typedef struct {
    const gb_listing *part;
    gb_file_reader *read;
    void *context;
    size_t next;
} second_walk;

static bool visit_again(gb_walk *walk, const gb_visit *member)
{
    second_walk *state = walk->context;
    const gb_record *record = &state->part->records[state->next++];
    walk->stop = state->next == state->part->count;
    return !member->content || state->read(state->context, record, member->content);
}

bool gb_read_files_again(const gb_listing *part, gb_file_reader *read, void *context)
{
    second_walk state = {part, read, context};
    return part->count == 0 ||
           part->walk(&(gb_walk){part->parse, visit_again, &state, .is_repeat = true}, part);
}

gb_bytes gb_only_folder(const gb_listing *listing)
{
    gb_bytes folder = GB_NO_TEXT;
    GB_EACH_RECORD (record, listing) {
        size_t slash = gb_bytes_index(record->name, '/');
        gb_bytes top = gb_bytes_slice(record->name, 0, slash + 1);
        if (slash == record->name.size || gb_bytes_is(top, "__MACOSX/"))
            continue;
        if (folder.size > 0 && !gb_bytes_equal(folder, top))
            return GB_NO_TEXT;
        folder = top;
    }
    return folder;
}

bool gb_is_in_top_folder(gb_bytes name, const char *file)
{
    gb_bytes_split(&name, '/');
    return gb_bytes_is(name, file);
}

gb_bytes gb_path_beneath_root(const gb_package *package, gb_bytes path)
{
    for (size_t parts = package->root_parts; parts > 0 && path.size > 0; parts--)
        gb_path_next(&path, true);
    return gb_bytes_from(path, gb_bytes_span(path, "/"));
}

gb_bytes gb_path_without_top(const gb_package *package, gb_bytes path)
{
    for (size_t parts = package->root_parts; parts > 0 && path.size > 0; parts--)
        gb_bytes_split(&path, '/');
    return gb_bytes_from(path, gb_bytes_span(path, "/"));
}

gb_bytes gb_path_decoded(const gb_package *package, gb_bytes path)
{
    if (gb_bytes_span_not(path, "%\\") == path.size)
        return path;
    GB_AUTO(gb_buffer) decoded = {0};
    gb_percent_decode(&decoded, path);
    for (size_t i = 0; i < decoded.size; i++)
        decoded.data[i] = decoded.data[i] == '\\' ? '/' : decoded.data[i];
    return gb_bytes_keep(&package->parse->region, gb_buffer_bytes(&decoded));
}

gb_value gb_go_field(const gb_listing *part, const gb_record *manifest, gb_value map, const char *key)
{
    if (gb_value_kind(map) != GB_MAP)
        return (gb_value){0};
    GB_AUTO(gb_region) region = {0};
    GB_EACH_ENTRY (other, value, map) {
        gb_bytes spelling = gb_value_bytes(other);
        if (!gb_bytes_is(spelling, key) &&
            gb_bytes_is_caseless(gb_name_fold_to_ascii(&region, spelling), key))
            gb_add_finding(part->parse, GB_AMBIGUOUS_MANIFEST, GB_AT(.member = manifest->entry.path),
                           "some readers take %.*s for %s", GB_SHOW(spelling), key);
    }
    return gb_value_get(map, key);
}

gb_bytes gb_name_in_lower_case(gb_region *region, gb_bytes name)
{
    uint8_t *copy = gb_region_alloc(region, name.size + 1, 1);
    for (size_t i = 0; i < name.size; i++)
        copy[i] = (uint8_t)tolower(name.data[i]);
    return gb_bytes_at(copy, name.size);
}

gb_bytes gb_take_line(gb_bytes *rest)
{
    gb_bytes line = gb_bytes_slice(*rest, 0, gb_bytes_span_not(*rest, "\r\n"));
    *rest = gb_bytes_from(*rest, line.size);
    *rest = gb_bytes_from(*rest, gb_bytes_starts(*rest, GB_LITERAL("\r\n")) ? 2 : 1);
    return line;
}

bool gb_fields_next(gb_bytes *rest, gb_bytes *ret_key, gb_bytes *ret_value)
{
    gb_bytes field = *rest;
    if (gb_take_line(rest).size == 0)
        return false;
    while (gb_bytes_span(gb_bytes_slice(*rest, 0, 1), " \t") > 0)
        gb_take_line(rest);
    field.size -= rest->size;
    *ret_key = gb_text_trim(gb_bytes_split(&field, ':'));
    *ret_value = gb_text_trim(field);
    return true;
}

gb_bytes gb_fields_get(const gb_listing *part, const gb_record *manifest, const char *wanted)
{
    gb_bytes rest = gb_text_skip_space(manifest->kept);
    gb_bytes first = GB_NO_TEXT;
    for (gb_bytes key, value; gb_fields_next(&rest, &key, &value);) {
        if (!gb_bytes_is_caseless(key, wanted))
            continue;
        if (!first.data)
            first = value;
        else if (!gb_bytes_equal(first, value))
            gb_add_finding(part->parse, GB_AMBIGUOUS_MANIFEST, GB_AT(.member = manifest->entry.path),
                           "%s has two values", wanted);
    }
    return first;
}
