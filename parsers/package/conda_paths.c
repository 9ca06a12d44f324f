#include "parsers/package/conda_paths.h"

#include <ctype.h>

#include "parsers/archive/anomaly.h"
#include "parsers/archive/tree.h"

#define SITE "lib/python/site-packages"

typedef struct {
    gb_region region;
    gb_name_index stored;
    gb_name_index leaving;
    gb_name_index placed[2]; /* by whether the installer moves them */
} links;

static void links_clear(links *all)
{
    gb_name_index_clear(&all->stored);
    gb_name_index_clear(&all->leaving);
    gb_name_index_clear(&all->placed[false]);
    gb_name_index_clear(&all->placed[true]);
    gb_region_clear(&all->region);
}

/* A noarch package has these folders in place of the environment's own. */
static bool is_moved(gb_bytes path)
{
    gb_bytes top = gb_bytes_before(path, '/');
    return gb_bytes_is(top, "site-packages") || gb_bytes_is(top, "python-scripts");
}

/* The installer compiles a noarch package's modules, and all their constants go into what it writes. */
static bool is_compiled(gb_bytes path)
{
    return gb_bytes_starts(path, GB_LITERAL("site-packages")) && gb_name_has_suffix(path, ".py");
}

void gb_conda_add_path(gb_package *package, const gb_listing *part, const gb_record *list, gb_bytes path)
{
    const gb_where *where = GB_AT(.member = list->entry.path, .target = path);
    gb_bytes joined = is_moved(path) ? gb_text_after(path, "/") : path;
    if (gb_path_escapes(path) || gb_path_is_absolute(joined))
        gb_add_finding(part->parse, gb_path_escapes(path) ? GB_UNSAFE_PATH_ESCAPE : GB_UNSAFE_PATH_ABSOLUTE,
                       where, "the installer would link this path outside the environment");
    else if (gb_path_has_parent_part(path))
        gb_add_finding(part->parse, GB_AMBIGUOUS_MEMBER_NAME, where, "a listed path has a .. part");
    else
        gb_tape_bytes(gb_package_list(&package->listed_paths), path);
    if (is_compiled(path))
        gb_conda_add_copy(package, path);
}

void gb_conda_add_command(gb_package *package, gb_bytes name)
{
    GB_AUTO(gb_buffer) path = {0};
    gb_buffer_add_string(&path, "python-scripts/");
    gb_buffer_add_bytes(&path, name);
    gb_tape_bytes(gb_package_list(&package->listed_paths), gb_buffer_bytes(&path));
}

void gb_conda_add_copy(gb_package *package, gb_bytes path)
{
    gb_tape_bytes(gb_package_list(&package->copied_paths), path);
}

static gb_bytes key_of(gb_region *region, gb_bytes path)
{
    GB_AUTO(gb_buffer) key = {0};
    gb_buffer_add_bytes(&key, gb_name_fold_to_ascii(region, gb_path_clean(region, path, false)));
    for (size_t i = 0; i < key.size; i++)
        key.data[i] = (uint8_t)tolower(key.data[i]);
    return gb_bytes_keep(region, gb_buffer_bytes(&key));
}

/* Takes from `rest` the folders whose names depend on the system or on Python's version, and gives one name
 * for them all. */
static const char *take_home(gb_bytes *rest)
{
    gb_bytes top = gb_bytes_split(rest, '/');
    if (gb_bytes_is(top, "python-scripts") || gb_bytes_is(top, "scripts") || gb_bytes_is(top, "bin"))
        return "bin";
    if (gb_bytes_is(top, "site-packages"))
        return SITE;
    if (!gb_bytes_is(top, "lib"))
        return NULL;
    if (gb_bytes_starts(*rest, GB_LITERAL("python")))
        gb_bytes_split(rest, '/');
    return "lib/python";
}

/* Where a key lies in the environment. No text if nothing is ever moved there. */
static gb_bytes place_of(gb_region *region, gb_bytes key)
{
    const char *home = take_home(&key);
    if (!home)
        return GB_NO_TEXT;
    GB_AUTO(gb_buffer) place = {0};
    gb_buffer_add_string(&place, home);
    gb_buffer_add_string(&place, key.size > 0 ? "/" : "");
    gb_buffer_add_bytes(&place, key);
    return gb_bytes_keep(region, gb_buffer_bytes(&place));
}

/* The installer writes these itself, in the environment and in the unpacked package. Any package's script may
 * write the messages, which the installer then prints. */
static bool is_installers_record(gb_bytes key)
{
    return gb_bytes_is(gb_bytes_before(key, '/'), "conda-meta") || gb_bytes_is(key, ".messages.txt") ||
           gb_bytes_is(gb_path_last_part(key), "repodata_record.json");
}

/* The installer opens files at the top of info/, such as the icon. conda also prints all that it finds in the
 * folder of messages, so a link for either folder may lead to one with further links. */
static bool may_show_outside_file(gb_bytes key, bool leaves)
{
    if (!gb_bytes_is(gb_bytes_split(&key, '/'), "info"))
        return false;
    return key.size == 0 || gb_bytes_is(gb_bytes_before(key, '/'), "prelink_messages") ||
           (leaves && !gb_bytes_has(key, '/'));
}

static void refuse_link(const gb_package *package, gb_bytes path, const char *action)
{
    gb_add_finding(package->parse, GB_UNSAFE_PATH_LINK, GB_AT(.target = path),
                   "the installer would %s this path through a link", action);
}

static void index_links(const gb_package *package, links *all, const gb_listing *whole)
{
    GB_AUTO(gb_buffer) path = {0};
    GB_EACH_RECORD (record, whole) {
        if (!record->node || gb_record_origin(record)->entry.type != GB_ENTRY_SYMLINK)
            continue;
        gb_node_path(record->node, &path);
        gb_bytes key = key_of(&all->region, gb_buffer_bytes(&path));
        gb_bytes place = place_of(&all->region, key);
        gb_name_index_add(&all->stored, key, 0);
        bool leaves = (record->anomalies | gb_record_origin(record)->anomalies) & GB_ANOMALY_LINK_LEAVES;
        if (leaves)
            gb_name_index_add(&all->leaving, key, 0);
        if (is_installers_record(key))
            refuse_link(package, record->entry.path, "write");
        if (may_show_outside_file(key, leaves))
            refuse_link(package, record->entry.path, "read");
        if (place.size > 0)
            gb_name_index_add(&all->placed[is_moved(gb_buffer_bytes(&path))], place, 0);
    }
}

static bool names_installers_record(gb_bytes path)
{
    GB_AUTO(gb_region) region = {0};
    return is_installers_record(key_of(&region, gb_name_on_windows(gb_path_clean(&region, path, true))));
}

static bool is_second_name_of_manifest(gb_record *link)
{
    return link->origin && gb_record_origin(link)->is_manifest;
}

/* The installer writes its record and a package's commands in place, and so into each file that is linked to
 * them. libmamba copies every key of the index into the record, which could thus become the list of paths. */
static void check_hard_links(const gb_package *package, const gb_listing *whole)
{
    GB_EACH_RECORD (record, whole) {
        const gb_entry *entry = &record->entry;
        if (entry->type != GB_ENTRY_HARDLINK)
            continue;
        if (is_second_name_of_manifest(record) || names_installers_record(entry->path) ||
            names_installers_record(entry->target))
            refuse_link(package, entry->path, "write");
    }
}

static bool is_behind(const gb_name_index *index, gb_bytes path)
{
    for (size_t i = 0; i < path.size; i++) {
        if (path.data[i] == '/' && gb_name_index_find(index, gb_bytes_slice(path, 0, i)) != GB_NO_POSITION)
            return true;
    }
    return false;
}

/* The installer compiles a noarch package's modules into these folders. */
static bool is_linked_cache(const links *all, gb_bytes key)
{
    return gb_bytes_is(gb_path_last_part(key), "__pycache__") &&
           gb_name_index_find(&all->stored, key) != GB_NO_POSITION;
}

static bool meets_link(const links *all, gb_bytes path)
{
    GB_AUTO(gb_region) region = {0};
    gb_bytes key = key_of(&region, path);
    gb_bytes place = place_of(&region, key);
    const gb_name_index *others = &all->placed[!is_moved(path)];
    return is_behind(&all->stored, key) || is_linked_cache(all, key) || is_behind(others, place) ||
           (place.size > 0 && gb_name_index_find(others, place) != GB_NO_POSITION);
}

/* A link leads to one place from the unpacked package, and to another from the environment. */
void gb_conda_check_links(gb_package *package, const gb_listing *whole)
{
    GB_AUTO(links) all = {0};
    index_links(package, &all, whole);
    check_hard_links(package, whole);
    gb_refuse_writes_through_links(whole);
    GB_EACH_ITEM (path, gb_package_finish_list(&package->listed_paths)) {
        if (meets_link(&all, gb_value_bytes(path)))
            refuse_link(package, gb_value_bytes(path), "write");
    }
    GB_EACH_ITEM (path, gb_package_finish_list(&package->copied_paths)) {
        GB_AUTO(gb_region) region = {0};
        if (gb_name_index_find(&all.leaving, key_of(&region, gb_value_bytes(path))) != GB_NO_POSITION)
            refuse_link(package, gb_value_bytes(path), "read");
    }
}
