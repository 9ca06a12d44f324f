#include "parsers/rows/csv_file.h"

#include <inttypes.h>

#include "parsers/core/format.h"
#include "parsers/text/text.h"
#include "worker/base/digits.h"
#include "worker/wire/families/table.h"

#define SAMPLE_LINES 8
#define LARGEST_SAMPLE_BYTES GB_MIB

static const char *const quoting_names[] = {"double", "single", "backslash", "none", NULL};

void gb_csv_file_clear(gb_csv_file *file)
{
    gb_csv_block_clear(&file->block);
    gb_shape_clear(&file->columns);
}

static const char *option(const gb_csv_file *file, const char *name)
{
    return gb_table_option(file->reader->table, name);
}

static bool option_is(const gb_csv_file *file, const char *name, const char *text)
{
    return gb_table_option_is(file->reader->table, name, text);
}

static uint8_t expected_delimiter(gb_bytes name)
{
    if (gb_name_has_suffix(name, ".psv"))
        return '|';
    return gb_name_has_suffix(name, ".tsv .tab") ? '\t' : ',';
}

static bool can_delimit(uint8_t byte)
{
    return byte > 0 && byte < 0x80 && byte != '"' && byte != '\n' && byte != '\r';
}

static bool read_hints(gb_csv_file *file, gb_csv_hints *ret_hints)
{
    gb_parse *parse = file->reader->parse;
    const char *delimiter = option(file, "delimiter");
    int quoting =
        option(file, "quote") ? gb_word_index(quoting_names, gb_bytes_of(option(file, "quote"))) : -1;
    if (delimiter && (strcmp(delimiter, "tab") == 0 || strcmp(delimiter, "\\t") == 0))
        delimiter = "\t";
    *ret_hints = (gb_csv_hints){
        .dialect.delimiter = delimiter ? (uint8_t)delimiter[0] : 0,
        .dialect.quoting = quoting >= 0 ? (gb_csv_quoting)quoting : file->assumed_quoting,
        .dialect.trim = option_is(file, "spaces", "trim"),
        .expected = expected_delimiter(parse->name),
        .may_trim = !option(file, "spaces"),
        .may_have_title = !option(file, "skip-lines") && !option_is(file, "header", "none"),
        .may_have_row_names = !option_is(file, "header", "none") && !option(file, "ragged"),
    };
    if (delimiter && (!can_delimit((uint8_t)delimiter[0]) || delimiter[1]))
        return gb_fail(parse, GB_UNSUPPORTED_REQUEST, NULL,
                       "the delimiter must be one ASCII character, and no quote or line break");
    return true;
}

/* pandas heeds quotes in the lines that it skips, and may miss the end of one at a carriage return alone. */
static void check_skipped(gb_reader *reader, gb_bytes lines)
{
    for (size_t i = 0; gb_table_has_paths(reader->table) && i < lines.size; i++) {
        bool is_quote = lines.data[i] == '"' ||
                        (lines.data[i] == '\'' && gb_table_option_is(reader->table, "quote", "single"));
        if (is_quote || (lines.data[i] == '\r' && lines.data[i + 1] != '\n'))
            gb_table_doubt_paths(reader->table, "pandas may skip other lines");
    }
}

static bool skip_lines(gb_reader *reader, uint64_t count)
{
    while (count > 0 && !gb_reader_is_done(reader)) {
        size_t used = 0;
        for (size_t next; count > 0 && (next = gb_after_line(reader->text, used)) != SIZE_MAX; count--)
            used = next;
        check_skipped(reader, gb_bytes_slice(reader->text, 0, used));
        if (!gb_reader_advance(reader, used))
            return false;
    }
    return true;
}

static bool gather_sample(gb_reader *reader)
{
    for (;;) {
        uint64_t lines = gb_reader_line(reader, reader->text.data, reader->text.size) - reader->line;
        if (reader->ended || lines >= (reader->text.size < LARGEST_SAMPLE_BYTES ? SAMPLE_LINES : 1))
            return true;
        if (!gb_reader_advance(reader, 0))
            return false;
    }
}

/* Excel's way to name the delimiter: a first line of "sep=" and one character. */
static bool take_sep_line(gb_csv_file *file, gb_csv_hints *hints)
{
    gb_bytes text = file->reader->text;
    file->names_delimiter = hints->may_have_title && gb_bytes_starts(text, GB_LITERAL("sep=")) &&
                            can_delimit(text.data[4]) && (text.data[5] == '\n' || text.data[5] == '\r');
    if (file->names_delimiter && !hints->dialect.delimiter)
        hints->dialect.delimiter = text.data[4];
    return skip_lines(file->reader, file->names_delimiter);
}

static bool find_layout(gb_csv_file *file)
{
    gb_reader *reader = file->reader;
    gb_csv_hints hints;
    uint64_t given = 0;
    if (option(file, "skip-lines") && !gb_digits_parse(gb_bytes_of(option(file, "skip-lines")), &given))
        return gb_fail(reader->parse, GB_UNSUPPORTED_REQUEST, NULL, "skip-lines takes a count");
    if (!read_hints(file, &hints) || !skip_lines(reader, given) || !take_sep_line(file, &hints) ||
        !gather_sample(reader))
        return false;
    file->layout = gb_csv_sniff(reader->text, hints);
    file->skipped_lines = given + file->names_delimiter + file->layout.title_lines;
    gb_shape_clear(&file->columns);
    file->width = 0;
    return skip_lines(reader, file->layout.title_lines);
}

gb_csv_file gb_csv_file_of_part(const gb_csv_file *whole, gb_reader *reader)
{
    return (gb_csv_file){
        .reader = reader,
        .layout = whole->layout,
        .assumed_quoting = whole->assumed_quoting,
        .skipped_lines = reader->is_later_part ? 0 : whole->skipped_lines,
        .width = whole->width,
        .is_part = true,
    };
}

void gb_csv_progress_absorb(gb_csv_progress *progress, const gb_csv_progress *later, uint64_t lines_before)
{
    bool is_all_empty = later->rows == 0 && later->skipped.count == 0 && progress->has_header;
    progress->has_header |= later->has_header;
    progress->rows += later->rows;
    progress->trailing_blanks = later->trailing_blanks + (is_all_empty ? progress->trailing_blanks : 0);
    progress->odd_columns |= later->odd_columns;
    progress->needs_quotes |= later->needs_quotes;
    gb_occurrence_absorb(&progress->empty_rows, later->empty_rows, lines_before);
    gb_occurrence_absorb(&progress->padded, later->padded, lines_before);
    gb_occurrence_absorb(&progress->shortened, later->shortened, lines_before);
    gb_occurrence_absorb(&progress->skipped, later->skipped, lines_before);
    gb_occurrence_absorb(&progress->strays, later->strays, lines_before);
    gb_occurrence_absorb(&progress->filled, later->filled, lines_before);
    gb_occurrence_absorb(&progress->swallowing, later->swallowing, lines_before);
}

bool gb_csv_file_start(gb_csv_file *file)
{
    file->progress = (gb_csv_progress){.has_header = file->reader->is_later_part};
    file->block.used = 0;
    file->block.lines = 0;
    return file->reader->inferring && !file->is_part ? find_layout(file)
                                                     : skip_lines(file->reader, file->skipped_lines);
}

static void count(gb_csv_file *file, gb_occurrence *what, gb_csv_record record)
{
    gb_reader_count(file->reader, what, file->block.text, gb_csv_start(&file->block, record));
}

static bool is_all_quoted(const gb_csv_block *block, gb_csv_record record)
{
    for (size_t i = 0; i < record.count; i++) {
        if (!gb_csv_is_quoted(block, gb_csv_raw(block, record, i)))
            return false;
    }
    return true;
}

static void name_columns(gb_csv_file *file, gb_csv_record header, bool is_data)
{
    gb_region *region = &file->reader->parse->region;
    GB_AUTO(gb_buffer) name = {0};
    if (file->layout.has_row_names)
        gb_shape_append(region, &file->columns, GB_LITERAL("row_name"));
    for (size_t i = 0; i < header.count; i++) {
        name.size = 0;
        if (is_data)
            gb_buffer_printf(&name, "column_%zu", i + 1);
        else
            gb_csv_unescape(&file->block, gb_csv_raw(&file->block, header, i), &name);
        gb_shape_append(region, &file->columns,
                        gb_bytes_at(gb_region_copy(region, gb_buffer_bytes(&name)), name.size));
    }
    file->width = gb_shape_member_count(&file->columns);
    file->header_line =
        gb_reader_line(file->reader, file->block.text.data, gb_csv_start(&file->block, header));
}

/* Returns whether the record is a row too. */
static bool take_header(gb_csv_file *file, gb_csv_record record)
{
    bool is_data = option_is(file, "header", "none");
    file->progress.has_header = true;
    gb_csv_pandas_check_first_row(file, record);
    if (file->reader->inferring && !file->is_part)
        name_columns(file, record, is_data);
    return is_data;
}

static bool take_empty(gb_csv_file *file, gb_csv_record record)
{
    gb_csv_progress *progress = &file->progress;
    if (progress->has_header && option_is(file, "empty-rows", "keep"))
        return true;
    if (!progress->has_header)
        gb_table_doubt_paths(file->reader->table, "pandas may take an empty row for the header");
    count(file, &progress->empty_rows, record);
    progress->trailing_blanks += record.count == 1;
    return false;
}

static bool take_ragged(gb_csv_file *file, gb_csv_record record, bool *ret_is_row)
{
    gb_parse *parse = file->reader->parse;
    gb_csv_progress *progress = &file->progress;
    size_t width = file->width;
    bool loses = false;
    for (size_t i = width; i < record.count && !loses; i++)
        loses = gb_text_skip_space(gb_csv_cell(&file->block, record, i)).size > 0;
    *ret_is_row = !option_is(file, "ragged", "skip");
    if (*ret_is_row && (loses || option_is(file, "ragged", "reject"))) {
        uint64_t line =
            gb_reader_line(file->reader, file->block.text.data, gb_csv_start(&file->block, record));
        return gb_fail(parse, GB_MALFORMED_RAGGED_ROW, GB_AT(.line = line),
                       "%" PRIu32 " cells, and the header on line %" PRIu64
                       " has %zu; see --delimiter, --skip-lines and --ragged skip",
                       record.count, file->header_line, width);
    }
    count(file,
          !*ret_is_row           ? &progress->skipped
          : record.count < width ? &progress->padded
                                 : &progress->shortened,
          record);
    return true;
}

/* At the end of its buffer, pandas loses the spaces that begin a row. */
static void check_indent(gb_csv_file *file, gb_csv_record record)
{
    gb_bytes raw = gb_csv_raw(&file->block, record, 0);
    /* Such a cell has been put in quotes if it holds one. */
    gb_bytes cell = gb_csv_inside(&file->block, raw);
    gb_bytes rest = gb_text_skip_space(cell);
    if (rest.size > 0 && rest.size < cell.size && strchr("\"/.~", rest.data[0]))
        gb_table_doubt_paths(file->reader->table, "pandas may drop the spaces that begin a row");
}

/* After a carriage return alone, pandas may drop a delimiter or go back to the last line feed. */
static void check_returns(gb_csv_file *file)
{
    gb_bytes text = file->reader->text;
    const uint8_t *end = text.data + text.size;
    for (const uint8_t *at = text.data; (at = memchr(at, '\r', (size_t)(end - at))) && ++at < end;) {
        if (*at == ' ' || *at == '\t' || *at == file->layout.dialect.delimiter)
            gb_table_doubt_paths(file->reader->table, "pandas may misread a row after a carriage return");
    }
}

static bool take_unusual(gb_csv_file *file, gb_csv_record record, bool *ret_is_row)
{
    size_t width = file->width;
    *ret_is_row = true;
    check_indent(file, record);
    if (file->progress.has_header && record.count > width)
        gb_csv_pandas_check_long_row(file, record);
    if (gb_csv_is_empty(&file->block, record)) {
        *ret_is_row = take_empty(file, record);
    } else {
        file->progress.trailing_blanks = 0;
        if (!file->progress.has_header)
            *ret_is_row = take_header(file, record);
        else if (record.count != width && !take_ragged(file, record, ret_is_row))
            return false;
    }
    /* Padding makes cells out of nothing, as compression does. */
    bool is_padded = *ret_is_row && file->reader->inferring && record.count < width;
    return !is_padded || gb_charge_expanded(file->reader->parse, (width - record.count) * sizeof(int64_t));
}

/* Leaves only the rows among the block's records. */
static bool take_rows(gb_csv_file *file)
{
    gb_csv_block *block = &file->block;
    size_t width = file->progress.has_header ? file->width : 0;
    size_t rows = 0;
    for (size_t i = 0; i < block->record_count; i++) {
        gb_csv_record record = block->records[i];
        gb_bytes first = gb_csv_cell(block, record, 0);
        bool is_row = true;
        if (record.count == width && first.size > 0 && first.data[0] > ' ')
            file->progress.trailing_blanks = 0;
        else if (take_unusual(file, record, &is_row))
            width = file->progress.has_header ? file->width : 0;
        else
            return false;
        block->records[rows] = record;
        rows += is_row;
    }
    if (file->progress.rows == 0 && rows > 0)
        file->quotes_all = is_all_quoted(block, block->records[0]) && width > 1;
    block->record_count = rows;
    file->progress.rows += rows;
    return true;
}

static void count_filled(gb_csv_file *file)
{
    const gb_csv_block *block = &file->block;
    if (block->filled_cells == 0)
        return;
    gb_reader_count(file->reader, &file->progress.filled, block->text, block->first_filled);
    file->progress.filled.count += block->filled_cells - 1;
}

bool gb_csv_file_next(gb_csv_file *file)
{
    gb_reader *reader = file->reader;
    do {
        if (!gb_reader_advance_lines(reader, file->block.used, file->block.lines))
            return false;
        if (gb_table_has_paths(reader->table))
            check_returns(file);
        gb_csv_split(&file->block, file->layout.dialect, reader->text);
        count_filled(file);
        if (gb_table_has_paths(reader->table))
            gb_csv_pandas_check(file);
        if (!gb_csv_check_quotes(file) || !take_rows(file))
            return false;
    } while (file->block.record_count == 0 && !gb_reader_is_done(reader));
    return true;
}

static void report_layout(gb_csv_file *file)
{
    gb_parse *parse = file->reader->parse;
    const gb_csv_layout *layout = &file->layout;
    uint8_t delimiter = layout->dialect.delimiter;
    if (!option(file, "delimiter") && (file->names_delimiter || delimiter != expected_delimiter(parse->name)))
        gb_add_finding(parse, GB_NOTE_DELIMITER, NULL, "%s",
                       delimiter == '\t' ? "tab" : (char[]){(char)delimiter, 0});
    if (layout->title_lines > 0)
        gb_add_finding(parse, GB_NOTE_TITLE, GB_AT(.line = 1), "the header is on line %" PRIu64,
                       file->header_line);
    if (layout->has_row_names)
        gb_add_finding(parse, GB_NOTE_ROW_NAMES, GB_AT(.line = file->header_line), NULL);
    if (!option(file, "spaces") && (layout->dialect.trim || layout->spaced))
        gb_add_finding(parse, GB_NOTE_SPACES, NULL,
                       layout->dialect.trim ? "they were trimmed, since quotes follow them"
                                            : "they were kept in names and texts");
    if (file->assumed_quoting != GB_QUOTE_DOUBLE)
        gb_add_finding(parse, GB_NOTE_QUOTING, NULL, "read as with --quote %s",
                       quoting_names[file->assumed_quoting]);
}

/* It guesses no dialect. */
static bool may_differ_in_pandas(const gb_csv_file *file)
{
    const gb_csv_layout *layout = &file->layout;
    bool is_guessed = (!option(file, "delimiter") &&
                       layout->dialect.delimiter != expected_delimiter(file->reader->parse->name)) ||
                      file->assumed_quoting != GB_QUOTE_DOUBLE || layout->dialect.trim;
    /* It skips only the lines that the card tells it to. */
    bool skips_more = file->names_delimiter || layout->title_lines > 0 ||
                      (file->skipped_lines > 0 && gb_parse_option(file->reader->parse, "skip-lines"));
    return is_guessed || skips_more || layout->has_row_names || file->progress.filled.count > 0;
}

void gb_csv_file_report(gb_csv_file *file)
{
    gb_parse *parse = file->reader->parse;
    gb_csv_progress *progress = &file->progress;
    report_layout(file);
    gb_csv_pandas_report(file);
    if (may_differ_in_pandas(file))
        gb_table_doubt_paths(file->reader->table, "pandas may find other cells in this file");
    progress->empty_rows.count -= progress->trailing_blanks;
    gb_occurrence_report(parse, progress->empty_rows, GB_NOTE_EMPTY_ROWS, "rows");
    gb_occurrence_report(parse, progress->padded, GB_NOTE_RAGGED_ROW, "short rows, padded with nulls");
    gb_occurrence_report(parse, progress->shortened, GB_NOTE_RAGGED_ROW, "rows whose extra cells were empty");
    gb_occurrence_report(parse, progress->skipped, GB_NOTE_RAGGED_ROW, "rows left out");
    gb_occurrence_report(parse, progress->strays, GB_NOTE_QUOTING,
                         "cells with text after the closing quote, kept as written");
    if (file->layout.dialect.delimiter == '\t' || !progress->needs_quotes)
        gb_occurrence_report(parse, progress->swallowing, GB_NOTE_QUOTING,
                             "quoted cells whose lines look like rows, as --quote none would read them");
    gb_occurrence_report(parse, progress->filled, GB_NOTE_FILLER, "cells");
    if (!progress->has_header)
        gb_add_finding(parse, GB_NOTE_EMPTY_TABLE, NULL, NULL);
}
