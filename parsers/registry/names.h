/* What a file's names say about it, and whether it was read as each of them asks. */
#pragma once

#include "parsers/core/open.h"

/* The last part, as programs that unpack write it. */
gb_bytes gb_name_of_path(gb_bytes path);
gb_bytes gb_name_without_suffix(gb_bytes name);
/* Without the suffixes of compression. */
gb_bytes gb_name_plain(gb_bytes name);
/* What a compressed file that is not named as one is unpacked to. It may be empty. */
gb_bytes gb_name_unpacked(gb_bytes name);
/* onnx or TensorFlow may load it as a graph, whatever it starts with. */
bool gb_names_a_graph(gb_bytes name);
bool gb_names_a_volume(gb_bytes name);
bool gb_names_a_copy_of_a_document(gb_bytes name);
/* Whether `name` sends the content to a reader that `own_name` does not, where no detector would tell. */
bool gb_name_brings_more(gb_bytes name, gb_bytes own_name, const char *format, gb_bytes content);

/* Before the parse: whether 7-Zip may take the source for a disk, under one of these names. */
GB_MUST_USE bool gb_other_names_find_disk(const gb_other_name *others, gb_source *source, bool *ret_is_disk);

/* After the parse, each of these makes the report incomplete if a name asks for a reading that was not made.
 */
void gb_check_stored_name(gb_parse *parse, gb_bytes stored, const char *origin);
void gb_check_unpacked_name(gb_parse *parse, gb_bytes unpacked);
void gb_other_names_check(gb_parse *parse, const gb_other_name *others, bool is_disk);

/* Counts the file as unread if `stored` may bring a check that its own name did not. */
void gb_count_under_stored_name(gb_parse *parse, gb_bytes stored, uint64_t size);
