/* Members' paths as text, with no regard for links. */
#pragma once

#include "worker/base/region.h"

/* Takes the next part from `rest`, passing over empty ones and ".". Empty at the end. */
gb_bytes gb_path_next(gb_bytes *rest, bool splits_backslash);
/* Relative, with single slashes and no "." or ".." part. It may lie in `path`. */
gb_bytes gb_path_clean(gb_region *region, gb_bytes path, bool splits_backslash);
/* On any system: it starts with a slash, a backslash or a drive. */
bool gb_path_is_absolute(gb_bytes path);
/* Whether it climbs above where it starts, with or without backslashes as separators. */
bool gb_path_escapes(gb_bytes path);
bool gb_path_has_parent_part(gb_bytes path);
gb_bytes gb_path_last_part(gb_bytes path);
/* What follows the last byte outside ASCII. */
gb_bytes gb_path_ascii_end(gb_bytes path);
/* Whether its last part is ".". Most readers make a folder of what comes before that. */
bool gb_path_ends_in_dot(gb_bytes path);
bool gb_path_has_byte_that_unzip_drops(gb_bytes path);
/* Without what Windows drops from the end of a file's name: dots, spaces and the name of its main stream. */
gb_bytes gb_name_on_windows(gb_bytes name);
/* How many slashes it has. */
size_t gb_path_depth(gb_bytes path);
/* A name in an old code page, or with "?" for what that lacks, is what a Unicode Path field is for. */
bool gb_path_could_be_transcribed(gb_bytes path, gb_bytes other);
