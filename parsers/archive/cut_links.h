#pragma once

#include "parsers/archive/tree.h"

/* bsdtar decodes a zip's compressed link only as far as the block that it has read, so the target may end at
 * any byte. node-tar keeps only the start of a link's long name or target that bsdtar wrote in GNU's form.
 * This marks a link that could then lead outside, or to a file that is not checked under its name. */
void gb_mark_cut_links(gb_listing *listing, gb_member_tree *tree);
