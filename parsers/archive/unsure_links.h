#pragma once

#include "parsers/archive/tree.h"

/* The tree resolves links as if every reader made each of them, under its name. This marks the links that
 * could lead outside where a reader leaves one out, renames it or copies another in its place. */
void gb_mark_unsure_links(gb_listing *listing, gb_member_tree *tree);
