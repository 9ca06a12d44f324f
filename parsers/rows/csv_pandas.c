/* Cells that pandas spells otherwise than we do. They matter only in a column of paths.
 *
 * To pandas the delimiter '\t', in two characters, is a regular expression. It then strips each line, divides
 * it at every tab, and heeds no quotes. Otherwise it drops the quotes of a cell that goes on after them. */
#include <ctype.h>

#include "parsers/rows/csv_file.h"
#include "parsers/text/text.h"
#include "worker/base/utf8.h"

#define REASON "pandas may find other cells in this file"
#define ELLIPSIS GB_LITERAL("\u2026")

/* What Python strips, and the byte order mark. */
static bool is_space(uint32_t code)
{
    static const uint32_t others[] = {0x85, 0xA0, 0x1680, 0x2028, 0x2029, 0x202F, 0x205F, 0x3000, 0xFEFF};
    for (size_t i = 0; i < GB_COUNT(others); i++) {
        if (code == others[i])
            return true;
    }
    return code <= ' ' || (code >= 0x2000 && code <= 0x200A);
}

static bool has_space_at(gb_bytes cell, size_t position)
{
    uint32_t code = 0;
    gb_utf8_decode(gb_bytes_slice(cell, position, SIZE_MAX), &code);
    return is_space(code);
}

static bool ends_in_space(gb_bytes cell)
{
    size_t last = cell.size - 1;
    while (last > 0 && gb_utf8_is_continuation(cell.data[last]))
        last--;
    return has_space_at(cell, last);
}

static uint64_t bit_of(size_t column)
{
    return UINT64_C(1) << column % 64;
}

/* We read Latin-1 as Windows-1252, so our ellipsis may be a line break to Python. */
static bool is_legacy(const gb_table *table)
{
    const char *name = gb_table_option(table, "encoding");
    gb_encoding encoding;
    return name && gb_encoding_find(gb_bytes_of(name), &encoding) && encoding >= GB_ENCODING_WINDOWS_1252;
}

/* A line that loses its first tab, or a header that loses its last, moves the cells to other columns. */
static void check_by_pattern(gb_csv_file *file, gb_csv_record record, bool is_header, bool strips_ellipsis)
{
    const gb_csv_block *block = &file->block;
    for (size_t i = 0; i < record.count; i++) {
        gb_bytes raw = gb_csv_raw(block, record, i);
        bool is_bare =
            raw.size == 0 || has_space_at(raw, 0) || (strips_ellipsis && gb_bytes_starts(raw, ELLIPSIS));
        bool is_odd =
            raw.size > 0 && (is_bare || gb_bytes_starts(raw, GB_LITERAL("\"")) || ends_in_space(raw) ||
                             (strips_ellipsis && gb_bytes_ends(raw, ELLIPSIS)));
        bool may_move = is_header ? is_bare || is_odd : is_bare && i == 0;
        if (may_move || gb_text_has(raw, "\t") || gb_text_has(raw, "\n") || gb_text_has(raw, "\r"))
            gb_table_doubt_paths(file->reader->table, REASON);
        if (is_odd)
            file->progress.odd_columns |= bit_of(i);
    }
}

/* We keep such a cell as it is written, so it starts with its quote. */
static void check_strays(gb_csv_file *file, gb_csv_record record, bool is_header)
{
    for (size_t i = 0; i < record.count; i++) {
        gb_bytes cell = gb_csv_cell(&file->block, record, i);
        if (cell.size == 0 || (cell.data[0] != '"' && cell.data[0] != '\''))
            continue;
        if (is_header)
            gb_table_doubt_paths(file->reader->table, REASON);
        file->progress.odd_columns |= bit_of(i);
    }
}

void gb_csv_pandas_check(gb_csv_file *file)
{
    const gb_csv_block *block = &file->block;
    bool is_header = !file->progress.has_header;
    bool is_pattern = gb_table_option_is(file->reader->table, "delimiter", "\\t");
    bool strips_ellipsis = is_legacy(file->reader->table);
    if (!file->reader->inferring || (!is_pattern && block->strays == 0))
        return;
    for (size_t i = 0; i < block->record_count; i++) {
        gb_csv_record record = block->records[i];
        if (record.count == 1 && gb_csv_raw(block, record, 0).size == 0)
            continue;
        if (is_pattern)
            check_by_pattern(file, record, is_header, strips_ellipsis);
        else
            check_strays(file, record, is_header);
        is_header = false;
    }
}

/* At the start of a buffer pandas drops a byte order mark until the first line has ended. At the end of one,
 * which skipped lines can reach, it drops an indent. */
void gb_csv_pandas_check_first_row(gb_csv_file *file, gb_csv_record record)
{
    gb_bytes first = gb_csv_cell(&file->block, record, 0);
    bool is_indented = gb_text_skip_space(first).size < first.size;
    bool may_differ = is_indented && file->skipped_lines > 0;
    for (size_t i = 0; i < record.count; i++)
        may_differ |= gb_text_has(gb_csv_raw(&file->block, record, i), "\xEF\xBB\xBF");
    if (may_differ)
        gb_table_doubt_paths(file->reader->table, REASON);
}

/* To pandas a NUL ends the cell. */
static bool has_letter(gb_bytes cell)
{
    for (size_t i = 0; i < cell.size && cell.data[i] != 0; i++) {
        if (isalpha(cell.data[i]))
            return true;
    }
    return false;
}

/* If the first row is too long, its leading cells become an index and the others move. The index is one more
 * column, unless it holds whole numbers. */
void gb_csv_pandas_check_long_row(gb_csv_file *file, gb_csv_record record)
{
    gb_bytes first = gb_csv_cell(&file->block, record, 0);
    if (!gb_table_refuses_index(file->reader->table) || (first.size > 0 && !has_letter(first)))
        gb_table_doubt_paths(file->reader->table, REASON);
}

/* A lone column may be given to a feature of another name. */
static bool is_even(const void *context, const gb_feature *column, bool is_alone)
{
    const gb_csv_file *file = context;
    (void)is_alone;
    for (size_t i = 0; i < file->width; i++) {
        if (gb_bytes_is(gb_shape_member_at(&file->columns, i)->name, column->field.name))
            return !(file->progress.odd_columns & bit_of(i));
    }
    return false;
}

void gb_csv_pandas_report(gb_csv_file *file)
{
    if (file->progress.odd_columns == 0)
        return;
    const gb_parse *parse = file->reader->parse;
    if (parse->declarations || !parse->context.table || parse->context.table->is_renamed)
        gb_table_doubt_paths(file->reader->table, REASON);
    else
        gb_table_doubt_unless(file->reader->table, is_even, file, REASON);
}
