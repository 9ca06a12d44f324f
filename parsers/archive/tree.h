/* Unpacks an archive in thought: where each member lands, what it replaces, and where its links lead. */
#pragma once

#include "parsers/archive/node.h"

/* An installer's own view of the paths. It gives an empty path for a member that is left out. It
 * may run on Windows, so a backslash parts folders in this view. */
typedef struct {
    gb_bytes (*installed_path)(const void *context, gb_bytes path);
    const void *context;
} gb_member_tree_view;

typedef struct {
    gb_nodes nodes;
    const gb_member_tree_view *view; /* NULL for the paths as they are stored */
    uint64_t steps_left; /* for following links, so that tangled ones cost no more than their size */
    bool has_one_top;    /* all members lie in one folder, which pip and others drop */
    bool may_lose_top;   /* or they may, as Python reads them */
} gb_member_tree;

/* Sets `node` and `origin` in every record, and adds to its `anomalies`. */
void gb_member_tree_build(gb_member_tree *tree, gb_listing *listing, const gb_member_tree_view *view);
void gb_member_tree_clear(gb_member_tree *tree);
/* The file that opening `path` would give, by way of any links that stay inside. NULL if there is none. */
gb_record *gb_member_tree_open(gb_member_tree *tree, gb_bytes path);
/* The same for a reader that resolves a symlink before it makes a hard link to it, as newer Python does. */
gb_record *gb_member_tree_open_by_origins(gb_member_tree *tree, gb_bytes path);
/* The same on a system that ignores case. */
gb_record *gb_member_tree_open_case_blind(gb_member_tree *tree, gb_bytes path);
/* The same, in the tree that the listing's records were last placed in, which must still be there. */
gb_record *gb_listing_open(const gb_listing *listing, gb_bytes path);
/* The member whose type and content this one has: itself, unless it is a hard link to another. */
gb_record *gb_record_origin(gb_record *record);
/* Whether a hard link's target is, byte for byte, the path of an earlier plain file. */
bool gb_names_file_exactly(gb_record *link);
/* These three say yes where there are too many links to tell. Whether a member has that place: */
bool gb_listing_may_hold(const gb_listing *listing, gb_bytes text);
/* Whether the way to a file passes a contested place. */
bool gb_listing_may_meet_contested(const gb_listing *listing, gb_bytes text);
/* Whether the path leads to a file whose own differs from another's only in case or Unicode form. */
bool gb_listing_may_reach_twin(const gb_listing *listing, gb_bytes text);
