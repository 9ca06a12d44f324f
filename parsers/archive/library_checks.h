/* Where other readers would make something else of a header that libarchive has read. */
#pragma once

#include "parsers/archive/library.h"
#include "parsers/table/names.h"

typedef struct {
    gb_parse *parse;
    const gb_library_format *format;
    bool is_cpio;
    gb_name_index shared; /* members of a cpio that are no files and may have further names */
    gb_name_index inodes; /* each fact that is known of an inode */
} gb_header_checks;

/* Call it once for each member, in their order. */
void gb_check_header(gb_header_checks *state, struct archive *reader, struct archive_entry *header,
                     const gb_entry *entry);
/* For a member that takes the name of its archive. */
void gb_check_nameless(gb_parse *parse, const gb_entry *entry);
/* `header` is what libarchive had read when it reported the end. */
void gb_check_end_mark(gb_parse *parse, struct archive *reader, struct archive_entry *header);
void gb_header_checks_clear(gb_header_checks *state);
