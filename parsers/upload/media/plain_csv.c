#include "parsers/upload/media/plain_csv.h"

#include "parsers/core/decoders.h"
#include "parsers/text/text.h"
#include "parsers/upload/misreading.h"

#define BYTE_ORDER_MARK "\xEF\xBB\xBF"

typedef enum {
    BEFORE_ROW,
    IN_INDENT,
    BEFORE_CELL,
    IN_CELL,
    IN_QUOTES,
    AFTER_QUOTE,
} place;

typedef struct {
    gb_shard *shard;
    gb_name_index declared; /* the columns that features make files */
    gb_region region;
    uint8_t delimiter;
    place place;
    uint8_t previous;
    gb_buffer cell;
    size_t column;
    uint64_t row;          /* the header is row 0 */
    gb_buffer names_files; /* a byte for each column of the header */
    gb_buffer first_row;   /* its cells, each a gb_bytes, wait until the shift is known */
    size_t shift;          /* the extra cells of the first row make an index of the leading ones */
    bool has_file_names;
    bool has_declared;
    bool is_doubtful;
} reading;

static void reading_clear(reading *csv)
{
    gb_name_index_clear(&csv->declared);
    gb_region_clear(&csv->region);
    gb_buffer_clear(&csv->cell);
    gb_buffer_clear(&csv->names_files);
    gb_buffer_clear(&csv->first_row);
}

/* pandas makes up names such as a.1, Unnamed: 0 and __index_level_0__, and may lose an indent. */
static bool may_be_made_up(gb_bytes name)
{
    return name.size == 0 || gb_text_has(name, ".") || gb_text_has(name, "Unnamed") ||
           gb_text_has(name, "__index") || gb_text_is_space(name.data[0]);
}

static void find_declared(reading *csv)
{
    GB_EACH_ITEM (declared, csv->shard->job.declarations) {
        gb_feature columns = gb_features_read(&csv->region, declared);
        for (size_t i = 0; i < columns.child_count; i++) {
            gb_bytes name = gb_bytes_of(columns.children[i].field.name);
            if (!gb_feature_has(&columns.children[i], GB_FEATURE_MEDIA))
                continue;
            gb_name_index_add(&csv->declared, name, 0);
            csv->has_declared |= may_be_made_up(name);
        }
    }
}

/* Until its first line ends, pandas drops a byte order mark at the start of every buffer. */
static void take_name(reading *csv)
{
    gb_bytes name = csv->cell.data ? gb_text_skip_space(gb_buffer_bytes(&csv->cell)) : GB_LITERAL("");
    csv->is_doubtful |= gb_text_has(name, BYTE_ORDER_MARK);
    csv->has_declared |= gb_name_index_find(&csv->declared, name) != GB_NO_POSITION;
    name.size -= gb_bytes_ends(name, GB_LITERAL("s"));
    bool names_files = gb_bytes_is(name, "file_name") || gb_bytes_ends(name, GB_LITERAL("_file_name"));
    gb_buffer_add_byte(&csv->names_files, names_files);
    csv->has_file_names |= names_files;
}

static bool holds_file_name(const reading *csv, size_t column)
{
    size_t named = column - csv->shift;
    return column >= csv->shift && named < csv->names_files.size && csv->names_files.data[named];
}

/* At the end of its buffer, pandas loses any number of the spaces that begin a row. */
static void check_cell(reading *csv, size_t column, gb_bytes cell)
{
    if (!holds_file_name(csv, column))
        return;
    gb_bytes bare = column == 0 ? gb_text_skip_space(cell) : cell;
    csv->is_doubtful |= !gb_metadata_name_file(csv->shard, cell);
    if (bare.size < cell.size)
        csv->is_doubtful |= !gb_metadata_name_file(csv->shard, bare);
    if (bare.size > 0 && bare.size + 1 < cell.size)
        csv->is_doubtful |= !gb_path_promises_media(bare);
}

static void end_cell(reading *csv)
{
    gb_bytes cell = gb_buffer_bytes(&csv->cell);
    if (csv->row == 0) {
        take_name(csv);
    } else if (csv->row == 1) {
        cell = gb_bytes_at(gb_region_copy(&csv->region, cell), cell.size);
        gb_buffer_add(&csv->first_row, &cell, sizeof cell);
    } else {
        check_cell(csv, csv->column, cell);
    }
    csv->cell.size = 0;
    csv->column++;
    csv->place = BEFORE_CELL;
}

static void check_first_row(reading *csv)
{
    const gb_bytes *cells = (const gb_bytes *)(const void *)csv->first_row.data;
    csv->shift = csv->column - GB_MIN(csv->column, csv->names_files.size);
    for (size_t i = 0; i < csv->column; i++)
        check_cell(csv, i, cells[i]);
}

/* A line of spaces and tabs is no row. */
static void end_line(reading *csv)
{
    if (csv->place != BEFORE_ROW && csv->place != IN_INDENT) {
        end_cell(csv);
        if (csv->row == 1)
            check_first_row(csv);
        csv->row++;
    }
    csv->cell.size = 0;
    csv->column = 0;
    csv->place = BEFORE_ROW;
}

/* After a carriage return alone, pandas may drop a comma or go back to the last line feed. A quote after an
 * indent may open a cell, and a NUL ends a name. */
static bool is_unsure(const reading *csv, uint8_t byte)
{
    if (csv->place == BEFORE_ROW && csv->previous == '\r' &&
        (byte == ' ' || byte == '\t' || byte == csv->delimiter))
        return true;
    return (csv->place == IN_INDENT && byte == '"') || (csv->row == 0 && byte == 0);
}

static void take_byte(reading *csv, uint8_t byte)
{
    bool starts_cell = csv->place == BEFORE_ROW || csv->place == BEFORE_CELL;
    bool starts_row = csv->place == BEFORE_ROW || csv->place == IN_INDENT;
    if (csv->place == IN_QUOTES && byte == '"') {
        csv->place = AFTER_QUOTE;
    } else if (csv->place == IN_QUOTES || (csv->place == AFTER_QUOTE && byte == '"')) {
        gb_buffer_add_byte(&csv->cell, byte);
        csv->place = IN_QUOTES;
    } else if (byte == '\n' || byte == '\r') {
        end_line(csv);
    } else if (byte == csv->delimiter) {
        end_cell(csv);
    } else if (byte == '"' && starts_cell) {
        csv->place = IN_QUOTES;
    } else {
        gb_buffer_add_byte(&csv->cell, byte);
        csv->place = starts_row && (byte == ' ' || byte == '\t') ? IN_INDENT : IN_CELL;
    }
}

/* Under a header without file names, no cell is opened as one. */
static bool is_settled(const reading *csv)
{
    return csv->is_doubtful || (csv->row > 0 && !csv->has_file_names);
}

static bool read_rows(reading *csv, gb_source *source)
{
    gb_bytes piece;
    do {
        if (!gb_source_next(source, GB_MIB, &piece))
            return false;
        for (size_t i = 0; i < piece.size && !is_settled(csv); i++) {
            csv->is_doubtful |= is_unsure(csv, piece.data[i]);
            take_byte(csv, piece.data[i]);
            csv->previous = piece.data[i];
        }
    } while (piece.size > 0 && !is_settled(csv));
    end_line(csv);
    return true;
}

bool gb_plain_csv_check(gb_shard *shard, gb_source *source, bool *ret_is_all)
{
    GB_AUTO(reading) csv = {.shard = shard, .delimiter = ','};
    gb_bytes mark = GB_LITERAL(BYTE_ORDER_MARK);
    *ret_is_all = true;
    if (!gb_source_fill(source, 2 * mark.size))
        return false;
    /* pandas cannot decode UTF-16. */
    if (gb_bytes_starts(source->window, GB_LITERAL("\xFF\xFE")) ||
        gb_bytes_starts(source->window, GB_LITERAL("\xFE\xFF")))
        return true;
    if (gb_bytes_starts(source->window, mark))
        gb_source_consume(source, mark.size);
    csv.is_doubtful = gb_bytes_starts(source->window, mark);
    find_declared(&csv);
    if (!read_rows(&csv, source))
        return false;
    if (csv.is_doubtful)
        gb_misreading_report(shard->parse, (gb_bytes){0});
    *ret_is_all = !csv.has_declared;
    return gb_source_rewind(source);
}

bool gb_plain_csv_lacks_declared(gb_shard *shard, gb_bytes start, uint8_t delimiter)
{
    GB_AUTO(reading) csv = {.shard = shard, .delimiter = delimiter};
    if (gb_bytes_starts(start, GB_LITERAL(BYTE_ORDER_MARK)))
        start = gb_bytes_slice(start, strlen(BYTE_ORDER_MARK), SIZE_MAX);
    find_declared(&csv);
    for (size_t i = 0; i < start.size && csv.row == 0; i++) {
        csv.is_doubtful |= is_unsure(&csv, start.data[i]);
        take_byte(&csv, start.data[i]);
        csv.previous = start.data[i];
    }
    return csv.row > 0 && !csv.is_doubtful && !csv.has_declared;
}
