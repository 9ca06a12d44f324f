/* A dataset loader hands a cell's file to a decoder such as FFmpeg or nibabel. That takes it for whatever it
 * seems to be, and follows a manifest to other files. So only what we know for media is vouched for.
 * parsers/registry answers these questions. */
#pragma once

#include "parsers/core/format.h"

/* A picture, a sound, a video, a PDF, a scan or a mesh. `format` may be NULL. */
bool gb_format_is_media(const gb_format *format);
/* Whether the scan of a file by this name holds it to be one of those. */
bool gb_path_promises_media(gb_bytes path);
/* Whether these first bytes are those of one, under any name. */
bool gb_starts_as_media(const gb_parse *parse, gb_bytes head);
/* Whether they could be those of a manifest, which is XML or a playlist. */
bool gb_starts_as_manifest(gb_bytes head);
/* Whether Pillow could find PostScript in a file that starts so, under any name. It has Ghostscript run that.
 */
bool gb_starts_as_postscript(gb_bytes head);
/* Whether the name is that of an ordinary figure in PostScript. */
bool gb_path_names_postscript(gb_bytes path);
/* Makes the report incomplete if FFmpeg could take the folders of this path for a pattern. */
void gb_check_decoded_path(gb_parse *parse, gb_bytes path);
/* Makes the report incomplete. */
void gb_doubt_media(gb_parse *parse, const gb_where *where);
