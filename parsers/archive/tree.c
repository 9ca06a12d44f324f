#include "parsers/archive/tree.h"

#include "parsers/archive/anomaly.h"
#include "parsers/archive/path.h"
#include "parsers/archive/text.h"
#include "parsers/archive/top_folder.h"
#include "worker/base/utf8.h"

/* As many as Linux follows. */
#define MAX_LINK_DEPTH 40
#define STEPS_PER_BYTE 64

enum {
    HAS_LINK = 1,
    HAS_FOLDER = 2,
    HAS_MANIFEST = 4,
};

typedef enum {
    INSIDE,
    ABOVE_ROOT,
    IN_LOOP,
    TANGLED,
} fate;

/* A walk through the tree. */
typedef struct {
    gb_member_tree *tree;
    gb_node *node;
    size_t missing;     /* how far beneath `node` it has gone, through names that no member has */
    gb_record *creator; /* if not NULL, such names are made instead */
    bool splits_backslash;
    bool is_case_blind;    /* a name finds its twin, as on macOS and Windows */
    bool skips_parents;    /* ".." is left out, as Python's zipfile does */
    bool starts_at_origin; /* a hard link to a symlink leads where that symlink does */
    bool met_link;
    bool met_contested;
    bool followed_link;     /* one that it found on its way */
    bool climbed_from_link; /* by a ".." in the outermost target */
    bool climbed_to_root;
    unsigned link_depth;
    fate fate;
} trail;

gb_record *gb_record_origin(gb_record *record)
{
    while (record->origin)
        record = record->origin;
    return record;
}

bool gb_names_file_exactly(gb_record *link)
{
    const gb_entry *file = &gb_record_origin(link)->entry;
    return file->type == GB_ENTRY_FILE && gb_bytes_equal(link->entry.target, file->path);
}

static const gb_entry *link_at(const gb_node *node)
{
    const gb_entry *entry = node->record && !node->is_folder ? &gb_record_origin(node->record)->entry : NULL;
    return entry && entry->type == GB_ENTRY_SYMLINK ? entry : NULL;
}

static uint32_t folder_clash(gb_record *record)
{
    const gb_entry *entry = &gb_record_origin(record)->entry;
    return entry->type == GB_ENTRY_FILE && entry->size == 0 ? GB_ANOMALY_EMPTY_AND_FOLDER
                                                            : GB_ANOMALY_ALSO_FOLDER;
}

static void make_folder(gb_node *node)
{
    if (node->record && !node->is_folder)
        node->record->anomalies |= folder_clash(node->record);
    node->is_folder = true;
}

static void walk(trail *path, gb_bytes text, bool follows_last);

/* The trail is at the folder that holds the link. */
static void walk_target(trail *path, gb_bytes target)
{
    gb_member_tree *tree = path->tree;
    uint64_t steps = GB_MIN(target.size + 1, tree->steps_left);
    tree->steps_left -= steps;
    path->met_link = true;
    if (gb_path_is_absolute(target)) {
        path->fate = ABOVE_ROOT;
    } else if (steps <= target.size || path->link_depth == MAX_LINK_DEPTH) {
        path->fate = TANGLED;
    } else {
        path->link_depth++;
        walk(path, target, true);
        path->link_depth--;
    }
}

static void follow_link(trail *path, gb_node *link)
{
    path->followed_link = true;
    if (link->is_being_followed) {
        path->fate = IN_LOOP;
        return;
    }
    link->is_being_followed = true;
    path->node = (path->starts_at_origin ? gb_record_origin(link->record)->node : link)->parent;
    walk_target(path, link_at(link)->target);
    link->is_being_followed = false;
}

static void step_up(trail *path)
{
    if (path->missing > 0)
        path->missing--;
    else if (path->node->parent)
        path->node = path->node->parent;
    else
        path->fate = ABOVE_ROOT;
    path->climbed_from_link |= path->followed_link && path->link_depth == 1;
    path->climbed_to_root |= path->met_link && !path->node->parent;
}

static void step_down(trail *path, gb_bytes part, bool follows)
{
    gb_node *child = NULL;
    if (path->creator) {
        make_folder(path->node);
        child = gb_node_make(&path->tree->nodes, path->node, part, path->creator);
    } else if (path->missing == 0) {
        child = gb_node_find(path->node, part, path->is_case_blind);
    }
    path->met_contested |= child && child->is_contested;
    if (!child)
        path->missing++;
    else if (follows && link_at(child))
        follow_link(path, child);
    else
        path->node = child;
}

static void walk(trail *path, gb_bytes text, bool follows_last)
{
    gb_bytes part = gb_path_next(&text, path->splits_backslash);
    while (part.size > 0 && path->fate == INSIDE) {
        gb_bytes next = gb_path_next(&text, path->splits_backslash);
        bool is_parent = gb_bytes_is(part, "..");
        if (is_parent && !(path->skips_parents && path->link_depth == 0))
            step_up(path);
        else if (!is_parent)
            step_down(path, part, follows_last || next.size > 0);
        part = next;
    }
}

static gb_bytes path_in_view(const gb_member_tree *tree, gb_bytes path)
{
    return tree->view ? tree->view->installed_path(tree->view->context, path) : path;
}

static bool same_content(gb_record *left, gb_record *right)
{
    const gb_record *a = gb_record_origin(left);
    const gb_record *b = gb_record_origin(right);
    if (a->entry.type != b->entry.type)
        return false;
    if (a->entry.type != GB_ENTRY_FILE)
        return gb_bytes_equal(a->entry.target, b->entry.target);
    return a->has_digest && b->has_digest && memcmp(&a->digest, &b->digest, sizeof a->digest) == 0;
}

/* cpio may keep the content of linked files with the last of them. The first then becomes the link. */
static void share_late_content(gb_record *record, gb_record *first)
{
    if (first->entry.type != GB_ENTRY_FILE || first->entry.size > 0) {
        record->anomalies |= same_content(first, record) ? 0 : GB_ANOMALY_DIFFERS;
        return;
    }
    first->entry.type = GB_ENTRY_HARDLINK;
    first->entry.target = record->entry.path;
    first->has_digest = false;
    first->is_known = false;
    first->origin = record;
}

/* A hard link names an earlier member, from the root. */
static void link_to_origin(gb_member_tree *tree, gb_record *record)
{
    gb_bytes target = path_in_view(tree, record->entry.target);
    trail path = {tree, tree->nodes.root};
    walk(&path, target, false);
    bool is_found = path.fate == INSIDE && path.missing == 0 && !path.node->is_folder && path.node->record;
    gb_record *origin = is_found ? gb_record_origin(path.node->record) : NULL;
    /* An archive of absolute paths names its own members that way. */
    bool is_foreign = gb_path_is_absolute(target) && !(origin && gb_path_is_absolute(origin->entry.path));
    if (record->entry.type == GB_ENTRY_FILE) {
        if (origin)
            share_late_content(record, origin);
    } else if (path.fate == ABOVE_ROOT || path.fate == TANGLED || is_foreign || gb_path_escapes(target)) {
        record->anomalies |= GB_ANOMALY_LINK_LEAVES;
    } else if (origin) {
        record->origin = origin;
    } else {
        record->anomalies |= GB_ANOMALY_DANGLES;
    }
}

static void occupy(gb_node *node, gb_record *record)
{
    record->node = node;
    /* The list would fill an empty file there, and with it that file's hard links. */
    if (record->entry.has_list && node->record)
        record->anomalies |= GB_ANOMALY_LINK_UNSURE;
    if (record->entry.type == GB_ENTRY_DIR) {
        make_folder(node);
        return;
    }
    if (node->is_folder)
        record->anomalies |= folder_clash(record);
    else if (node->record)
        record->anomalies |= same_content(node->record, record) ? GB_ANOMALY_REPEATS : GB_ANOMALY_DIFFERS;
    node->record = record;
}

static void place(gb_member_tree *tree, gb_record *record)
{
    const gb_entry *entry = &record->entry;
    gb_bytes text = path_in_view(tree, entry->path);
    record->node = NULL;
    record->origin = NULL;
    record->anomalies |= (gb_path_escapes(text) ? GB_ANOMALY_ESCAPES : 0) |
                         (gb_path_is_absolute(text) ? GB_ANOMALY_ABSOLUTE : 0);
    if (record->anomalies & GB_ANOMALY_ESCAPES)
        return;
    if (entry->type == GB_ENTRY_HARDLINK || (entry->type == GB_ENTRY_FILE && entry->target.size > 0))
        link_to_origin(tree, record);
    trail path = {tree, tree->nodes.root, .creator = record,
                  .splits_backslash = entry->uses_backslash || tree->view};
    walk(&path, text, false);
    if (path.fate != INSIDE)
        record->anomalies |= GB_ANOMALY_BEHIND_OUTSIDE_LINK;
    else if (path.node->parent)
        occupy(path.node, record);
    else if (entry->type != GB_ENTRY_DIR && !tree->view)
        record->anomalies |= GB_ANOMALY_NAMELESS;
    if (path.climbed_to_root && tree->has_one_top)
        record->anomalies |= GB_ANOMALY_BEHIND_OUTSIDE_LINK;
    else if (path.climbed_to_root && tree->may_lose_top)
        record->anomalies |= GB_ANOMALY_LINK_UNSURE;
    if (path.fate == INSIDE && path.met_link)
        record->anomalies |= GB_ANOMALY_BEHIND_LINK;
}

static uint32_t anomaly_of_link(gb_member_tree *tree, gb_record *record, gb_bytes target,
                                bool splits_backslash)
{
    trail path = {tree, record->node->parent, .splits_backslash = splits_backslash, .is_case_blind = true};
    walk_target(&path, target);
    record->leads_to_link |= path.followed_link;
    record->climbs_from_link |= path.climbed_from_link;
    record->leaves_top |= path.climbed_to_root && tree->may_lose_top;
    if (path.fate == ABOVE_ROOT || path.fate == TANGLED)
        return path.fate == TANGLED ? GB_ANOMALY_LINK_TANGLED : GB_ANOMALY_LINK_LEAVES;
    return !splits_backslash && (path.fate == IN_LOOP || path.missing > 0) ? GB_ANOMALY_DANGLES : 0;
}

/* A hard link to a symlink is one more symlink, whose target starts from another folder. */
static void check_link(gb_member_tree *tree, gb_record *record)
{
    const gb_entry *entry = &gb_record_origin(record)->entry;
    if (!record->node || entry->type != GB_ENTRY_SYMLINK)
        return;
    record->anomalies |= anomaly_of_link(tree, record, entry->target, false);
    if (gb_bytes_has(entry->target, '\\'))
        record->anomalies |= anomaly_of_link(tree, record, entry->target, true);
}

/* 7-Zip makes hard links last, so it also finds a target that comes later. */
static void check_late_target(gb_member_tree *tree, gb_record *record)
{
    if (record->entry.type != GB_ENTRY_HARDLINK || record->origin || tree->view)
        return;
    trail path = {tree, tree->nodes.root};
    walk(&path, record->entry.target, false);
    if (path.missing == 0 && path.node->record && path.node->record != record)
        record->anomalies |= GB_ANOMALY_LINK_UNSURE;
}

/* Of the readers that may fall back on a mangled stand-in, only an installer matters. */
static bool has_other_path(const gb_member_tree *tree, const gb_entry *entry)
{
    bool is_mangled = entry->forms & GB_FORM_STAND_IN && !(entry->forms & GB_FORM_SPARSE);
    bool is_for_7_zip = entry->forms & GB_FORM_LOST_NAME && gb_ascii_prefix(entry->path) == entry->path.size;
    return entry->other_path.size > 0 && (!is_mangled || (tree->view && !is_for_7_zip));
}

/* A reader that goes by the other name must not overwrite another member with it. */
static void check_other_path(gb_member_tree *tree, gb_record *record, gb_bytes text, bool skips_parents)
{
    trail path = {tree, tree->nodes.root, .skips_parents = skips_parents};
    walk(&path, path_in_view(tree, text), false);
    gb_record *there = path.missing == 0 ? path.node->record : NULL;
    if (path.fate == ABOVE_ROOT)
        record->anomalies |= GB_ANOMALY_ESCAPES;
    else if (there && there != record && !same_content(there, record))
        record->anomalies |= GB_ANOMALY_DIFFERS;
    else if (path.climbed_to_root && tree->may_lose_top)
        record->anomalies |= GB_ANOMALY_LINK_UNSURE;
}

static void check_collisions(const gb_member_tree *tree)
{
    for (const gb_node *node = tree->nodes.newest; node; node = node->older) {
        bool is_manifest = node->record && node->record->is_manifest;
        node->twin->twin_kinds |= (link_at(node) ? HAS_LINK : 0) | (node->is_folder ? HAS_FOLDER : 0) |
                                  (is_manifest ? HAS_MANIFEST : 0);
    }
    for (const gb_node *node = tree->nodes.newest; node; node = node->older) {
        uint8_t kinds = node->twin->twin_kinds;
        if (node->twin == node)
            continue;
        if (kinds & HAS_MANIFEST || (kinds & HAS_LINK && kinds & HAS_FOLDER))
            node->creator->anomalies |= GB_ANOMALY_COLLIDES_GRAVELY;
        else if (kinds & HAS_LINK)
            node->creator->anomalies |= GB_ANOMALY_COLLIDES_WITH_LINK;
        else if (node->twin->parent == node->parent || !node->is_folder)
            node->creator->anomalies |= GB_ANOMALY_COLLIDES;
    }
}

static bool has_one_top(const gb_listing *listing)
{
    gb_bytes top = listing->count > 0 ? gb_bytes_before(listing->records[0].entry.path, '/') : GB_LITERAL("");
    GB_EACH_RECORD (record, listing) {
        if (!gb_bytes_equal(gb_bytes_before(record->entry.path, '/'), top))
            return false;
    }
    return top.size > 0 && !gb_bytes_is(top, ".");
}

void gb_member_tree_build(gb_member_tree *tree, gb_listing *listing, const gb_member_tree_view *view)
{
    *tree =
        (gb_member_tree){.view = view, .steps_left = GB_MIB, .has_one_top = !view && has_one_top(listing)};
    tree->may_lose_top = !view && gb_may_drop_top_folder(listing);
    gb_nodes_start(&tree->nodes);
    listing->root = tree->nodes.root;
    GB_EACH_RECORD (record, listing)
        tree->steps_left += STEPS_PER_BYTE * (record->entry.path.size + record->entry.target.size);
    GB_EACH_RECORD (record, listing)
        place(tree, record);
    GB_EACH_RECORD (record, listing) {
        check_link(tree, record);
        check_late_target(tree, record);
        if (has_other_path(tree, &record->entry))
            check_other_path(tree, record, record->entry.other_path, false);
        if (listing->zip && gb_path_has_parent_part(record->entry.path))
            check_other_path(tree, record, record->entry.path, true);
    }
    check_collisions(tree);
}

void gb_member_tree_clear(gb_member_tree *tree)
{
    gb_nodes_clear(&tree->nodes);
}

static gb_record *open_file(trail path, gb_bytes text)
{
    walk(&path, text, true);
    if (path.fate != INSIDE || path.missing > 0 || path.node->is_folder || !path.node->record)
        return NULL;
    gb_record *record = gb_record_origin(path.node->record);
    return record->entry.type == GB_ENTRY_FILE ? record : NULL;
}

gb_record *gb_member_tree_open(gb_member_tree *tree, gb_bytes text)
{
    return open_file((trail){tree, tree->nodes.root}, text);
}

gb_record *gb_member_tree_open_by_origins(gb_member_tree *tree, gb_bytes text)
{
    return open_file((trail){tree, tree->nodes.root, .starts_at_origin = true}, text);
}

gb_record *gb_member_tree_open_case_blind(gb_member_tree *tree, gb_bytes text)
{
    return open_file((trail){tree, tree->nodes.root, .is_case_blind = true}, text);
}

static gb_member_tree tree_for(const gb_listing *listing, gb_bytes path)
{
    return (gb_member_tree){.nodes.root = listing->root, .steps_left = STEPS_PER_BYTE * path.size};
}

gb_record *gb_listing_open(const gb_listing *listing, gb_bytes path)
{
    gb_member_tree tree = tree_for(listing, path);
    return gb_member_tree_open(&tree, path);
}

bool gb_listing_may_hold(const gb_listing *listing, gb_bytes text)
{
    gb_member_tree tree = tree_for(listing, text);
    trail path = {&tree, listing->root};
    walk(&path, text, false);
    return path.fate == TANGLED || (path.missing == 0 && path.node->record);
}

bool gb_listing_may_meet_contested(const gb_listing *listing, gb_bytes text)
{
    gb_member_tree tree = tree_for(listing, text);
    trail path = {&tree, listing->root};
    walk(&path, text, true);
    return path.fate == TANGLED || path.met_contested || listing->root->is_contested;
}

bool gb_listing_may_reach_twin(const gb_listing *listing, gb_bytes text)
{
    gb_member_tree tree = tree_for(listing, text);
    trail path = {&tree, listing->root, .is_case_blind = true};
    walk(&path, text, true);
    return path.fate == TANGLED || (path.missing == 0 && !path.node->is_folder && path.node->twin->variants);
}
