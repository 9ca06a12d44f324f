/* Files that a loader hands to a decoder, and that are not media. See parsers/core/decoders.h. */
#pragma once

#include "parsers/core/source.h"
#include "parsers/upload/round.h"

/* Whether a file that starts so may go to a decoder. Its name promises nothing. */
bool gb_file_suits_decoders(const gb_parse *parse, gb_bytes path, gb_bytes head);
/* For any step: what we take for a table, a checksum or an annotation may be media to a loader. */
void gb_strangers_check_name(gb_parse *parse, gb_bytes head);
/* For the step that scans a file: the first before it is opened, and the second with what that gave. They
 * add to the open map of its result's "content". */
GB_MUST_USE bool gb_strangers_put_start(gb_parse *parse, gb_source *source, gb_tape *out);
void gb_strangers_put_member(const gb_parse *parse, gb_value nested, gb_tape *out);

/* For the result of a step on the file `path`: marks the files that its cells send to a decoder, and the file
 * itself if it is a text of PostScript. */
void gb_strangers_mark(gb_round *round, gb_bytes path, gb_value result);
/* Takes that "content". */
void gb_strangers_take(gb_round *round, size_t file, gb_value content);
/* Once all files are scanned. `has_media_split` is whether any split is of archives or of media. */
void gb_strangers_report(gb_round *round, bool has_media_split);
/* Then too, if a loader may hand files to Pillow. */
void gb_strangers_report_postscript(gb_round *round, bool loads_media);
