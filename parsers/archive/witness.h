/* libarchive's second opinion on what our own walks found. It reads headers only, and where it cannot read
 * them at all it has no opinion. */
#pragma once

#include "parsers/archive/tar_header.h"
#include "parsers/archive/zip.h"

/* libarchive chooses a format by no more than this. */
#define GB_MAX_BID_BYTES (256 * GB_KIB)

/* `headers` are the member's extension headers and its own. */
void gb_witness_tar_member(gb_parse *parse, gb_bytes headers, const gb_entry *entry);
/* Whether libarchive reads the header as ustar, but would not know a tar by it. */
bool gb_witness_doubts_ustar(const gb_tar_block *block);
/* Whether bsdtar may take a file that starts so for an mtree list, a WARC or uuencoded data. */
bool gb_witness_finds_text_archive(gb_bytes head);
/* Whether bsdtar takes the file for an mtree list, or may do so once it has seen more than `head`. */
bool gb_witness_may_see_mtree(gb_bytes head, bool is_whole);
/* Whether the first bytes show bsdtar or gzip a kind of archive or compression that we do not read. */
bool gb_witness_finds_unread_archive(gb_bytes head);
/* For an archive that such a reader would take for another. */
void gb_witness_note_other_archive(gb_parse *parse);
/* Whether libarchive takes a file that starts so for a program, and searches it for an archive. */
bool gb_witness_sees_program(gb_bytes head);
/* Whether it then finds a cab, 7z, rar or lha that it can read. */
bool gb_witness_finds_self_extractor(gb_bytes whole);
/* `order` has the entries by their place in the file. `size` leaves out the comment and all that follows,
 * since libarchive looks for the end record only in the last 16 KiB. */
void gb_witness_zip(const gb_zip *zip, size_t size, gb_zip_entry *const *order);
