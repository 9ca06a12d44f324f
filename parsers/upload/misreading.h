/* Where declared features make cells paths, it matters how a loader reads each file, and it may not read it
 * as we do. It picks one format for the whole upload, by a vote among the files of the first config, and
 * reads every file of a listed config, or of a zip, in that format. We do not imitate that: where it could
 * differ, the report is not complete. */
#pragma once

#include "parsers/upload/listing.h"

typedef enum {
    GB_WAY_CSV,
    GB_WAY_TSV,
    GB_WAY_JSON,
    GB_WAY_LINES,
    GB_WAY_FOREIGN, /* XML, CoNLL and the like, which we do not read as rows */
    GB_WAY_BINARY,  /* whatever is not text */
    GB_WAYS,
} gb_way;

/* How many files would be read in each way. All zero is empty. */
typedef struct {
    size_t files[GB_WAYS];
    gb_bytes suffixes[8]; /* the first few of those that are not text; they are borrowed */
    size_t suffix_count;  /* no fewer than there are */
    bool has_name_of_two; /* such as a.jsonl.txt, which a loader keeps whichever way wins */
} gb_ways;

void gb_ways_add(gb_ways *ways, gb_bytes path);
/* For a file of the upload, which a loader chooses by all of its path. `kind` is that of the members. */
void gb_ways_add_file(gb_ways *ways, gb_bytes path);
void gb_ways_add_zip(gb_ways *ways, gb_bytes path, gb_file_kind kind);
/* Those of the files that no split of ours can have, though a loader's may. */
gb_ways gb_ways_of_strays(const gb_listing *listing);
/* A bit for each way of reading text that could win a vote among these files. */
unsigned gb_ways_that_may_win(const gb_ways *matched, const gb_ways *strays);
/* Whether a loader that took one of the `winners` would read some of these files in another way than we do.
 * If it `reads_all`, it does not leave out the files of other formats. */
bool gb_ways_may_differ(unsigned winners, const gb_ways *matched, const gb_ways *strays, bool reads_all);
/* Whether a file of this format is a table that its name hides from us, and not from a loader. */
bool gb_table_is_disguised(gb_bytes path, gb_value format);
/* `member` may be empty. */
void gb_misreading_report(gb_parse *parse, gb_bytes member);
