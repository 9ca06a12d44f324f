#include "parsers/archive/unsure_links.h"

#include "parsers/archive/anomaly.h"
#include "parsers/archive/named_links.h"
#include "parsers/archive/path.h"
#include "parsers/archive/spelling.h"
#include "parsers/archive/text.h"
#include "parsers/archive/top_folder.h"
#include "parsers/archive/tree.h"
#include "worker/base/utf8.h"

/* macOS and XFS make no link with so long a target, and Linux none with a target or path of 4 KiB. */
#define REFUSED_PATH_BYTES 1024

/* NULL unless the member is a symlink, or a hard link to one. */
static const gb_entry *symlink_of(gb_record *record)
{
    const gb_entry *entry = &gb_record_origin(record)->entry;
    return record->node && entry->type == GB_ENTRY_SYMLINK ? entry : NULL;
}

static bool climbs_after_a_name(gb_bytes target)
{
    gb_bytes part = gb_path_next(&target, true);
    while (gb_bytes_is(part, ".."))
        part = gb_path_next(&target, true);
    return gb_path_has_parent_part(target);
}

/* Whether the link's staying inside may depend on what becomes of another. */
static bool leans_on_others(const gb_record *record, gb_bytes target)
{
    return record->anomalies & GB_ANOMALY_BEHIND_LINK ? gb_path_has_parent_part(target)
                                                      : climbs_after_a_name(target);
}

/* Whether some reader may leave the link out, or respell its name. */
static bool may_be_missed(const gb_record *record)
{
    gb_bytes path = record->entry.path;
    return record->origin || path.size >= REFUSED_PATH_BYTES || record->anomalies & GB_ANOMALY_BEHIND_LINK ||
           record->entry.forms & (GB_FORM_TIMES_IN_PREFIX | GB_FORM_STAND_IN) ||
           gb_ascii_prefix(path) < path.size || gb_bytes_has(path, '\\') ||
           gb_path_has_byte_that_unzip_drops(path);
}

/* Whether some reader may make a folder where the archive has a link. node-tar leaves out a link that leads
 * to or through another. A member that is renamed can take a link's place with one of its folders. */
static bool may_displace_link(const gb_record *record)
{
    const gb_entry *entry = &record->entry;
    return record->leads_to_link || entry->other_path.size > 0 || entry->forms & GB_FORM_TIMES_IN_PREFIX ||
           gb_path_has_parent_part(entry->path) || gb_path_has_byte_that_unzip_drops(entry->path);
}

/* A ".." from such a folder starts at another depth. */
static bool may_climb_from_folder(const gb_record *record, gb_bytes target, size_t displacing_count)
{
    bool is_behind = record->anomalies & GB_ANOMALY_BEHIND_LINK;
    bool climbs = record->climbs_from_link || (is_behind && gb_path_has_parent_part(target));
    return climbs && displacing_count > (may_displace_link(record) ? 1 : 0);
}

/* If unrar cuts a folder's name, the link takes that folder's place, and its target starts higher up. */
static bool may_rise_by_a_cut(const gb_entry *entry, gb_bytes target)
{
    GB_AUTO(gb_buffer) storage = {0};
    for (gb_unrar_cut place = GB_CUT_BEFORE_LETTER; place <= GB_CUT_BEFORE_ACCENT; place++) {
        gb_bytes cut = gb_unrar_cut_path(entry, place, &storage);
        if (cut.size > 0 && gb_path_depth(cut) < gb_path_depth(entry->path) &&
            (gb_path_has_parent_part(target) || gb_link_name_asks(cut)))
            return true;
    }
    return false;
}

/* Whether some reader may make the link in another folder. */
static bool may_move(const gb_listing *listing, const gb_record *record, gb_bytes target)
{
    const gb_entry *entry = &record->entry;
    bool is_stand_in = entry->forms & GB_FORM_STAND_IN && !(entry->forms & GB_FORM_SPARSE);
    bool has_second_name = entry->other_path.size > 0 && !is_stand_in;
    bool may_lose_folder = listing->zip && gb_path_has_byte_that_unzip_drops(entry->path);
    /* Under a stand-in node-tar checks the target as text, and a later link may then stand for that name. */
    if (is_stand_in && climbs_after_a_name(target))
        return true;
    return has_second_name || gb_path_has_parent_part(entry->path) || gb_path_ends_in_dot(entry->path) ||
           (may_lose_folder && gb_path_has_parent_part(target)) || may_rise_by_a_cut(entry, target);
}

/* Where the system refuses a link, Python copies the member that it names, even if that is a link. */
static bool may_be_refused(gb_bytes target)
{
    return target.size == 0 || target.size >= REFUSED_PATH_BYTES;
}

static bool is_unsure(const gb_listing *listing, gb_record *record, size_t missed_count,
                      size_t displacing_count)
{
    /* GNU tar drops all of a hard link's target up to its last "..". */
    if (record->entry.type == GB_ENTRY_HARDLINK && gb_path_has_parent_part(record->entry.target))
        return true;
    const gb_entry *link = symlink_of(record);
    if (!link)
        return false;
    bool is_another_missed = missed_count > (may_be_missed(record) ? 1 : 0);
    return may_be_refused(link->target) || may_move(listing, record, link->target) ||
           may_climb_from_folder(record, link->target, displacing_count) ||
           (is_another_missed && leans_on_others(record, link->target));
}

/* pip drops a first folder that ends in a backslash, which can put the member behind another's link. */
static bool may_lose_first_folder(const gb_entry *entry)
{
    return !entry->uses_backslash && gb_bytes_has(gb_bytes_before(entry->path, '/'), '\\');
}

/* tar writes these for a tree that `cp -al` made, and for a path that it is given twice. The copy of a
 * symlink has been followed from its own folder. */
static bool is_usual_hard_link(gb_record *record)
{
    const gb_record *origin = record->origin;
    if (!origin || !gb_bytes_equal(record->entry.target, origin->entry.path))
        return gb_names_file_exactly(record);
    if (origin->entry.type != GB_ENTRY_SYMLINK)
        return origin->entry.type != GB_ENTRY_HARDLINK;
    bool is_behind = (record->anomalies | origin->anomalies) & GB_ANOMALY_BEHIND_LINK;
    return !is_behind && !record->leaves_top && !origin->leaves_top &&
           !climbs_after_a_name(origin->entry.target);
}

/* pip drops the top folder from paths, and from a target only if that is spelled alike. So any other hard
 * link may become a symlink that leaves the folder, and Python sets a time on whatever that leads to. */
static void mark_odd_hard_links(gb_listing *listing)
{
    bool may_climb = false;
    GB_EACH_RECORD (record, listing)
        may_climb |= record->entry.type == GB_ENTRY_SYMLINK && gb_path_has_parent_part(record->entry.target);
    if (!may_climb || listing->container != GB_IN_TAR)
        return;
    GB_EACH_RECORD (record, listing) {
        if (record->entry.type == GB_ENTRY_HARDLINK && !is_usual_hard_link(record))
            record->anomalies |= GB_ANOMALY_LINK_UNSURE;
    }
}

void gb_mark_unsure_links(gb_listing *listing, gb_member_tree *tree)
{
    size_t missed_count = 0;
    size_t displacing_count = 0;
    bool has_link = false;
    gb_record *timed = NULL;
    GB_EACH_RECORD (record, listing) {
        has_link |= symlink_of(record) != NULL;
        missed_count += symlink_of(record) && may_be_missed(record);
        displacing_count += may_displace_link(record);
        if (record->node && record->entry.forms & GB_FORM_TIMES_IN_PREFIX)
            timed = record;
    }
    if (timed && has_link && gb_has_time_for_a_name(listing))
        timed->anomalies |= GB_ANOMALY_LINK_UNSURE;
    GB_EACH_RECORD (record, listing) {
        if (is_unsure(listing, record, missed_count, displacing_count) ||
            (has_link && may_lose_first_folder(&record->entry)))
            record->anomalies |= GB_ANOMALY_LINK_UNSURE;
    }
    gb_mark_named_links(listing, tree);
    mark_odd_hard_links(listing);
}
