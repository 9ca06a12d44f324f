#include "parsers/archive/contested.h"

#include "parsers/archive/path.h"
#include "parsers/archive/spelling.h"
#include "parsers/archive/text.h"
#include "parsers/table/names.h"
#include "worker/base/utf8.h"

#define REPLACEMENT GB_LITERAL("\xEF\xBF\xBD")

/* These readers leave out a "..", and may write through a link, which contests every place. */
static void contest(gb_node *root, const gb_record *record, gb_bytes path, bool splits_backslash)
{
    gb_node *node = root;
    for (gb_bytes part; node && node->is_folder && (part = gb_path_next(&path, splits_backslash)).size > 0;) {
        if (!gb_bytes_is(part, ".."))
            node = gb_node_find(node, part, true);
    }
    if (node && !node->is_folder && gb_path_next(&path, splits_backslash).size > 0)
        root->is_contested = true;
    if (node && node != root && node != record->node && (!node->is_folder || record->entry.target.size > 0))
        node->is_contested = true;
}

static void contest_from_dos(gb_node *root, const gb_record *record, gb_bytes path)
{
    GB_AUTO(gb_buffer) storage = {0};
    gb_bytes converted = gb_unzip_path_from_dos(path, &storage);
    contest(root, record, converted, false);
    contest(root, record, converted, true);
}

static void contest_other_places(const gb_listing *listing, const gb_record *record)
{
    const gb_entry *entry = &record->entry;
    if (entry->type == GB_ENTRY_DIR)
        return;
    /* 7-Zip and node-tar may fall back on it. */
    if (entry->forms & GB_FORM_STAND_IN)
        contest(listing->root, record, entry->other_path, false);
    GB_AUTO(gb_buffer) storage = {0};
    for (gb_unrar_cut place = GB_CUT_BEFORE_LETTER; place <= GB_CUT_BEFORE_ACCENT; place++)
        contest(listing->root, record, gb_unrar_cut_path(entry, place, &storage), false);
    if (listing->zip && entry->has_frail_name) {
        contest_from_dos(listing->root, record, entry->path);
        contest_from_dos(listing->root, record, entry->other_path);
    }
}

static bool is_outside_ascii(gb_bytes path)
{
    return gb_ascii_prefix(path) < path.size;
}

static void contest_escapes(const gb_listing *listing, gb_nodes *nodes)
{
    bool may_escape = false;
    GB_EACH_RECORD (record, listing)
        may_escape |= is_outside_ascii(record->entry.path) || is_outside_ascii(record->entry.other_path);
    for (gb_node *node = nodes->newest; may_escape && node; node = node->older)
        node->is_contested |= gb_has_unzip_escape(node->name);
}

/* Decoders differ in how many replacements they make, so a run counts as one. */
static void add_lossy_name(gb_buffer *key, gb_bytes name)
{
    bool is_in_run = false;
    while (name.size > 0) {
        uint32_t code_point = 0;
        size_t size = gb_utf8_decode(name, &code_point);
        bool is_lost = size == 0 || code_point == GB_REPLACEMENT_CHARACTER;
        if (!is_lost || !is_in_run)
            gb_buffer_add_bytes(key, is_lost ? REPLACEMENT : gb_bytes_slice(name, 0, size));
        is_in_run = is_lost;
        name = gb_bytes_from(name, GB_MAX(size, 1));
    }
}

/* The folder and the name as node-tar reads it. Empty if that loses nothing. */
static gb_bytes lossy_key(const gb_node *node, gb_buffer *storage)
{
    uintptr_t folder = (uintptr_t)node->parent;
    if (gb_utf8_valid(node->name) && !gb_bytes_contains(node->name, REPLACEMENT))
        return GB_LITERAL("");
    storage->size = 0;
    gb_buffer_add_bytes(storage, gb_bytes_at(&folder, sizeof folder));
    add_lossy_name(storage, node->name);
    return gb_buffer_bytes(storage);
}

/* node-tar writes U+FFFD for what is not UTF-8, so that two names can become one. */
static void contest_lossy_names(gb_nodes *nodes)
{
    GB_AUTO(gb_region) region = {0};
    GB_AUTO(gb_buffer) storage = {0};
    GB_AUTO(gb_name_index) seen = {0};
    GB_AUTO(gb_name_index) repeated = {0};
    for (gb_node *node = nodes->newest; node; node = node->older) {
        gb_bytes key = gb_bytes_keep(&region, lossy_key(node, &storage));
        if (key.size > 0 && !gb_name_index_add(&seen, key, 0))
            gb_name_index_add(&repeated, key, 0);
    }
    for (gb_node *node = nodes->newest; node; node = node->older) {
        gb_bytes key = lossy_key(node, &storage);
        node->is_contested |= key.size > 0 && gb_name_index_find(&repeated, key) != GB_NO_POSITION;
    }
}

/* What a cut leaves of a name, with all that the path has from that name on. */
typedef struct {
    gb_name_index names;
    gb_buffer ends; /* of gb_bytes: empty if two members differ in it */
    gb_region region;
} cut_names;

static void cut_names_clear(cut_names *cuts)
{
    gb_name_index_clear(&cuts->names);
    gb_buffer_clear(&cuts->ends);
    gb_region_clear(&cuts->region);
}

static gb_bytes *find_end(const cut_names *cuts, gb_bytes name)
{
    size_t position = gb_name_index_find(&cuts->names, name);
    return position == GB_NO_POSITION ? NULL : (gb_bytes *)(void *)cuts->ends.data + position;
}

static void add_cut_name(cut_names *cuts, const gb_entry *entry, gb_unrar_cut place)
{
    GB_AUTO(gb_buffer) storage = {0};
    gb_bytes cut = gb_unrar_cut_path(entry, place, &storage);
    gb_bytes name = gb_path_last_part(cut);
    if (name.size == 0 || entry->type == GB_ENTRY_DIR)
        return;
    gb_bytes end = gb_bytes_from(entry->path, cut.size - name.size);
    gb_bytes *known = find_end(cuts, name);
    if (!known) {
        gb_name_index_add(&cuts->names, gb_bytes_keep(&cuts->region, name), cuts->ends.size / sizeof end);
        gb_buffer_add(&cuts->ends, &end, sizeof end);
    } else if (!gb_bytes_equal(*known, end)) {
        known->size = 0;
    }
}

/* Whether another member than the link's own lies where the cut target leads, or is cut to that name too. */
static bool finds_another(const gb_listing *listing, const cut_names *cuts, const gb_record *link,
                          gb_bytes cut)
{
    GB_AUTO(gb_buffer) path = {0};
    gb_bytes target = link->entry.target;
    gb_bytes name = gb_path_last_part(cut);
    const gb_bytes *end = find_end(cuts, name);
    if (end && !gb_bytes_equal(*end, gb_bytes_from(target, cut.size - name.size)))
        return true;
    if (link->entry.type == GB_ENTRY_SYMLINK)
        gb_buffer_add_bytes(
            &path, gb_bytes_slice(link->name, 0, link->name.size - gb_path_last_part(link->name).size));
    gb_buffer_add_bytes(&path, cut);
    return gb_listing_may_hold(listing, gb_buffer_bytes(&path));
}

static bool cut_finds_another(const gb_listing *listing, const cut_names *cuts, const gb_record *link)
{
    GB_AUTO(gb_buffer) storage = {0};
    gb_entry target = {.path = link->entry.target, .has_joined_accent = link->entry.has_joined_target};
    gb_bytes before_letter = gb_bytes_slice(target.path, 0, gb_ascii_prefix(target.path));
    gb_bytes before_accent = gb_unrar_cut_path(&target, GB_CUT_BEFORE_ACCENT, &storage);
    return finds_another(listing, cuts, link, before_letter) ||
           (before_accent.size > 0 && finds_another(listing, cuts, link, before_accent));
}

/* unrar cuts a target as it cuts a path. A link that leads to no file may then lead to another folder. */
static void contest_cut_targets(const gb_listing *listing)
{
    GB_AUTO(cut_names) cuts = {0};
    bool has_chain = false;
    GB_EACH_RECORD (record, listing) {
        add_cut_name(&cuts, &record->entry, GB_CUT_BEFORE_LETTER);
        add_cut_name(&cuts, &record->entry, GB_CUT_BEFORE_ACCENT);
        has_chain |= record->leads_to_link;
    }
    GB_EACH_RECORD (record, listing) {
        if (record->node && record->entry.may_be_cut && is_outside_ascii(record->entry.target))
            record->node->is_contested |= cut_finds_another(listing, &cuts, record) ||
                                          (has_chain && !gb_listing_open(listing, record->entry.path));
    }
}

static bool has_contested(const gb_nodes *nodes)
{
    const gb_node *node = nodes->newest;
    while (node && !node->is_contested)
        node = node->older;
    return node != NULL;
}

bool gb_mark_contested(const gb_listing *listing, gb_member_tree *tree)
{
    GB_EACH_RECORD (record, listing)
        contest_other_places(listing, record);
    contest_cut_targets(listing);
    if (listing->zip)
        contest_escapes(listing, &tree->nodes);
    if (listing->container == GB_IN_TAR)
        contest_lossy_names(&tree->nodes);
    if (!has_contested(&tree->nodes))
        return false;
    /* A hard link gets whatever lies at its target, which comes earlier. */
    GB_EACH_RECORD (record, listing) {
        if (record->entry.type == GB_ENTRY_HARDLINK && record->node)
            record->node->is_contested |= gb_listing_may_meet_contested(listing, record->entry.target);
    }
    return true;
}
