/* A link whose name asks for checks lends that name to the member that it leads to. This holds only if every
 * reader leaves the same member there. */
#pragma once

#include "parsers/archive/tree.h"

/* Whether a file is checked further for having that name. */
bool gb_link_name_asks(gb_bytes name);
/* Marks each such link that may reach another member, since some reader spells a name otherwise. */
void gb_mark_named_links(gb_listing *listing, gb_member_tree *tree);
