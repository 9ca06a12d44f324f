/* The rule for a path that a dataset names, in its card, its metadata or a cell. */
#pragma once

#include "worker/base/bytes.h"

/* True if it is relative, with no ".." part, "://", "::", leading "/", "~", "scheme:/", "file:", "local:" or
 * "subfile,...:", drive letter, backslash or control character. */
bool gb_path_stays_inside(gb_bytes path);

/* True if it has no colon, or only such as loaders take for text, as in "12:30.png" or "Part 1: Tea/a.png".
 */
bool gb_path_has_plain_colons(gb_bytes path);
/* True if it leads into the .git folder at an upload's top, which is neither listed nor scanned. */
bool gb_path_enters_git(gb_bytes path);
