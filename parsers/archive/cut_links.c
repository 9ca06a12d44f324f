#include "parsers/archive/cut_links.h"

#include "parsers/archive/anomaly.h"
#include "parsers/archive/named_links.h"
#include "parsers/archive/path.h"
#include "parsers/archive/text.h"

/* Each cut is looked up, which takes the square of the length. */
#define LONGEST_TRIED_BYTES 256

/* Any other cut climbs no higher than the whole target does on its way. */
static bool may_gain_parent_part(gb_bytes target)
{
    for (gb_bytes part; (part = gb_path_next(&target, true)).size > 0;) {
        if (gb_bytes_starts(part, GB_LITERAL("..")) && !gb_bytes_is(part, ".."))
            return true;
    }
    return false;
}

static bool may_reach_another_file(gb_member_tree *tree, const gb_record *link)
{
    GB_AUTO(gb_buffer) path = {0};
    size_t folder_size = link->name.size - gb_path_last_part(link->name).size;
    gb_buffer_add_bytes(&path, gb_bytes_slice(link->name, 0, folder_size));
    gb_buffer_add_bytes(&path, link->entry.target);
    if (path.size > LONGEST_TRIED_BYTES)
        return true;
    const gb_record *meant = gb_member_tree_open_case_blind(tree, gb_buffer_bytes(&path));
    while (path.size > folder_size) {
        path.size--;
        const gb_record *reached = gb_member_tree_open_case_blind(tree, gb_buffer_bytes(&path));
        if (reached && reached != meant)
            return true;
    }
    return false;
}

/* Which file a link leads to matters only if the name of some link brings a check. */
static bool is_unsure(gb_member_tree *tree, const gb_record *link, bool has_named_link)
{
    if (link->climbs_from_link || (has_named_link && link->leads_to_link))
        return true;
    return link->entry.has_frail_target && (may_gain_parent_part(link->entry.target) ||
                                            (has_named_link && may_reach_another_file(tree, link)));
}

/* Under the start of its name, a link may replace a member, bring a reader, or climb from a higher folder. */
static bool has_unsure_name(const gb_listing *listing, gb_record *link)
{
    gb_bytes cut = link->entry.other_path;
    if (!(link->entry.forms & GB_FORM_REPEATED_TARGET) || cut.size == 0)
        return false;
    bool rises = gb_path_depth(cut) < gb_path_depth(link->entry.path) || gb_path_ends_in_dot(cut) ||
                 gb_bytes_ends(cut, GB_LITERAL("/"));
    return gb_listing_may_hold(listing, cut) || gb_link_name_asks(cut) ||
           (rises && gb_path_has_parent_part(gb_record_origin(link)->entry.target));
}

/* A hard link with a cut target may become a copy of any member, even of a symlink. */
static void mark_other_cuts(gb_listing *listing)
{
    GB_EACH_RECORD (record, listing) {
        bool is_hard = record->entry.type == GB_ENTRY_HARDLINK;
        if ((is_hard && record->entry.has_frail_target) || has_unsure_name(listing, record))
            record->anomalies |= GB_ANOMALY_LINK_UNSURE;
    }
}

void gb_mark_cut_links(gb_listing *listing, gb_member_tree *tree)
{
    mark_other_cuts(listing);
    bool has_frail_target = false;
    bool has_named_link = false;
    GB_EACH_RECORD (record, listing) {
        if (gb_record_origin(record)->entry.type != GB_ENTRY_SYMLINK)
            continue;
        has_frail_target |= record->entry.has_frail_target;
        has_named_link |= gb_link_name_asks(record->name);
    }
    if (!has_frail_target)
        return;
    GB_EACH_RECORD (record, listing) {
        const gb_entry *origin = &gb_record_origin(record)->entry;
        bool is_frail_copy = record->origin && origin->has_frail_target;
        if (is_frail_copy || (origin->type == GB_ENTRY_SYMLINK && is_unsure(tree, record, has_named_link)))
            record->anomalies |= GB_ANOMALY_LINK_UNSURE;
    }
}
