/* The rows of a CSV file, a block at a time: its title, header, empty rows and ragged rows are seen to. */
#pragma once

#include "parsers/rows/csv_sniff.h"
#include "parsers/rows/reader.h"

/* What one pass has met so far. */
typedef struct {
    bool has_header;
    uint64_t rows;
    gb_occurrence empty_rows;
    uint64_t trailing_blanks; /* the empty rows that are bare line breaks with nothing after them yet */
    gb_occurrence padded;
    gb_occurrence shortened;
    gb_occurrence skipped;
    gb_occurrence strays;
    gb_occurrence filled;
    gb_occurrence swallowing; /* quoted cells over lines that would each be a whole row without the quotes */
    uint64_t odd_columns;     /* a bit for each, modulo 64, that has quotes or spaces around a cell */
    bool needs_quotes;        /* some other cell has a delimiter or a line break between its quotes */
} gb_csv_progress;

/* Set `reader`, which is borrowed, and leave the rest zero. */
typedef struct {
    gb_reader *reader;
    gb_csv_layout layout;
    gb_csv_quoting assumed_quoting;
    uint64_t skipped_lines;
    bool names_delimiter; /* by a first line such as sep=; */
    bool quotes_all;
    gb_csv_block block; /* its records are the rows */
    gb_shape columns;   /* named, once the header has been passed */
    size_t width;
    bool is_part; /* the layout and the columns are known, and the latter are not kept here */
    uint64_t header_line;
    gb_csv_progress progress;
} gb_csv_file;

void gb_csv_file_clear(gb_csv_file *file);
/* For a part of a file whose header has been read. */
gb_csv_file gb_csv_file_of_part(const gb_csv_file *whole, gb_reader *reader);
/* Adds what the pass over the next part has met. */
void gb_csv_progress_absorb(gb_csv_progress *progress, const gb_csv_progress *later, uint64_t lines_before);
/* Starts a pass, with the reader at its start. A pass that infers works out the layout. */
GB_MUST_USE bool gb_csv_file_start(gb_csv_file *file);
/* Moves on to the next block with rows. It has none only at the end. */
GB_MUST_USE bool gb_csv_file_next(gb_csv_file *file);
/* For gb_csv_file_next: judges the quotes of a new block. It may fail the parse, or ask for another pass. */
GB_MUST_USE bool gb_csv_check_quotes(gb_csv_file *file);
/* For gb_csv_file_next and gb_csv_file_report: they doubt paths that pandas spells otherwise. */
void gb_csv_pandas_check(gb_csv_file *file);
void gb_csv_pandas_check_first_row(gb_csv_file *file, gb_csv_record record);
void gb_csv_pandas_check_long_row(gb_csv_file *file, gb_csv_record record);
void gb_csv_pandas_report(gb_csv_file *file);
/* Notes all that the last pass assumed or left out. */
void gb_csv_file_report(gb_csv_file *file);
