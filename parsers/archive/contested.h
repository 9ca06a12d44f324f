/* A place in the tree is contested if some reader may write another member there, whose name it spells
 * otherwise. People write such names, so only a link whose way passes such a place is doubted. */
#pragma once

#include "parsers/archive/tree.h"

/* Sets `is_contested` in the nodes. Returns whether there is any such. */
bool gb_mark_contested(const gb_listing *listing, gb_member_tree *tree);
