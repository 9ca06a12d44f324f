#include "parsers/rows/reader.h"

#include <inttypes.h>

#include "worker/base/utf8.h"
#include "worker/wire/families/table.h"

/* With its marks and positions, a block stays in the processor's second cache. */
#define BLOCK_BYTES (64 * GB_KIB)
#define QUICK_BYTES GB_MIB
#define LONGEST_CHARACTER_BYTES 4

/* Python keeps to the encoding that is named, whatever mark the file has, and guesses none. */
static bool is_agreed(gb_encoding named, gb_encoding found, bool has_mark)
{
    return has_mark ? named == found : named == GB_ENCODING_UTF8 || named >= GB_ENCODING_WINDOWS_1252;
}

/* We read some legacy encodings as their larger kin, which Python keeps apart. */
static bool has_ascii_names(const void *context, const gb_feature *column, bool is_alone)
{
    for (const char *at = column->field.name; at && *at; at++) {
        if ((uint8_t)*at >= 0x80)
            return false;
    }
    for (size_t i = 0; i < column->child_count; i++) {
        if (!has_ascii_names(context, &column->children[i], is_alone))
            return false;
    }
    return true;
}

bool gb_reader_open(gb_reader *reader, gb_parse *parse, gb_table *table, gb_source *source, bool strict)
{
    *reader = (gb_reader){.parse = parse, .table = table, .source = source, .strict = strict};
    if (!gb_source_fill(source, 4 * LONGEST_CHARACTER_BYTES))
        return false;
    gb_encoding found = gb_encoding_detect(source->window);
    bool has_mark = gb_encoding_mark_size(source->window, found) > 0;
    const char *name = gb_table_option(table, "encoding");
    if (name && !gb_encoding_find(gb_bytes_of(name), &reader->encoding))
        return gb_fail(parse, GB_UNSUPPORTED_ENCODING, NULL, "%s", name);
    if (!name && strict && found != GB_ENCODING_UTF8)
        return gb_fail(parse, GB_UNSUPPORTED_ENCODING, NULL, "%s; --encoding reads it",
                       gb_encoding_name(found));
    /* Unless it is told the encoding, Python fails at the mark of UTF-16 or UTF-32. */
    if (name ? !is_agreed(reader->encoding, found, has_mark) : found != GB_ENCODING_UTF8 && !has_mark)
        gb_table_doubt_paths(table, "Python may decode this file in another way");
    if (name && reader->encoding >= GB_ENCODING_WINDOWS_1252)
        gb_table_doubt_unless(table, has_ascii_names, NULL, "Python may decode a name in another way");
    if (!name || has_mark)
        reader->encoding = found;
    reader->assumed = !name;
    return true;
}

gb_reader gb_reader_of_part(const gb_reader *whole, gb_source *part, bool is_later)
{
    return (gb_reader){
        .parse = part->parse, .table = whole->table, .source = part, .is_later_part = is_later};
}

void gb_reader_clear(gb_reader *reader)
{
    gb_buffer_clear(&reader->buffer);
    gb_buffer_clear(&reader->line_ends);
    gb_buffer_clear(&reader->marks);
    gb_buffer_clear(&reader->more_marks);
}

/* Marks the last byte of each line break. */
static const uint64_t *mark_line_ends(gb_reader *reader, gb_bytes text)
{
    uint64_t *feeds = gb_mark(text, GB_EITHER_BYTE('\n', '\n'), &reader->marks);
    if (!memchr(text.data, '\r', text.size))
        return feeds;
    const uint64_t *returns = gb_mark(text, GB_EITHER_BYTE('\r', '\r'), &reader->more_marks);
    for (size_t i = 0; i < gb_mark_words(text.size); i++)
        feeds[i] |= returns[i] & ~(feeds[i] >> 1 | feeds[i + 1] << 63);
    return feeds;
}

uint64_t gb_reader_line(gb_reader *reader, const uint8_t *text, size_t position)
{
    const uint64_t *ends = mark_line_ends(reader, gb_bytes_at(text, position));
    bool within_break = position > 0 && text[position - 1] == '\r' && text[position] == '\n';
    return reader->line + gb_vector_best()->count(ends, gb_mark_words(position)) - within_break;
}

uint64_t gb_reader_look_up_line(gb_reader *reader, gb_bytes text, size_t position)
{
    if (reader->line_ends.size == 0)
        gb_mark_positions(mark_line_ends(reader, text), gb_mark_words(text.size), &reader->line_ends);
    const uint32_t *ends = (const uint32_t *)(const void *)reader->line_ends.data;
    size_t low = 0;
    for (size_t high = reader->line_ends.size / sizeof *ends; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (ends[middle] < position)
            low = middle + 1;
        else
            high = middle;
    }
    return reader->line + low;
}

size_t gb_after_line(gb_bytes text, size_t position)
{
    for (size_t at = position; at < text.size; at++) {
        if (text.data[at] == '\n' || text.data[at] == '\r')
            return at + 1 + gb_bytes_starts(gb_bytes_slice(text, at, 2), GB_LITERAL("\r\n"));
    }
    return SIZE_MAX;
}

static void publish_text(gb_reader *reader)
{
    gb_buffer_reserve(&reader->buffer, GB_TEXT_PADDING);
    memset(reader->buffer.data + reader->buffer.size, 0, GB_TEXT_PADDING);
    reader->text = gb_buffer_bytes(&reader->buffer);
}

static bool fail_encoding(gb_reader *reader, const gb_code *code, size_t position)
{
    return gb_fail(reader->parse, code, GB_AT(.line = gb_reader_line(reader, reader->text.data, position)),
                   "it is not %s; --encoding names the right one", gb_encoding_name(reader->encoding));
}

/* Western text has its accents mostly one by one. Other scripts, and damaged UTF-8, have runs. */
static bool looks_western(gb_bytes text)
{
    size_t high = 0;
    size_t clustered = 0;
    for (size_t i = 0; i < text.size; i++) {
        if (text.data[i] < 0x80)
            continue;
        uint32_t code_point;
        bool starts_run = text.data[i + 1] >= 0x80 && text.data[i + 2] >= 0x80;
        clustered += starts_run || gb_utf8_decode(gb_bytes_slice(text, i, SIZE_MAX), &code_point) > 0;
        high++;
    }
    return clustered * 4 < high;
}

static bool refuse_utf8(gb_reader *reader, size_t position)
{
    if (!reader->may_guess)
        return fail_encoding(reader, GB_MALFORMED_ENCODING, position);
    if (!looks_western(reader->text))
        return fail_encoding(reader, GB_UNSUPPORTED_ENCODING, position);
    reader->encoding = GB_ENCODING_WINDOWS_1252;
    reader->again = true;
    return false;
}

static bool check_utf8(gb_reader *reader, size_t start)
{
    gb_bytes fresh = gb_bytes_slice(reader->text, start, SIZE_MAX);
    const uint64_t *high = gb_mark(fresh, GB_BYTE_RANGE(0x80, 0xFF), &reader->marks);
    size_t checked = 0;
    for (size_t i = 0; i < gb_mark_words(fresh.size); i++) {
        if (high[i] == 0)
            continue;
        size_t from = GB_MAX(checked, i * 64 + (size_t)__builtin_ctzll(high[i]));
        while (high[i + 1] != 0)
            i++;
        size_t to = i * 64 + 64 - (size_t)__builtin_clzll(high[i]);
        while (to < fresh.size && gb_utf8_is_continuation(fresh.data[to]))
            to++;
        if (from >= to)
            continue;
        checked = from + gb_utf8_prefix(gb_bytes_at(fresh.data + from, to - from));
        if (checked < to)
            return refuse_utf8(reader, start + checked);
    }
    reader->may_guess &= checked == 0;
    return true;
}

static bool add_text(gb_reader *reader, size_t wanted)
{
    gb_source *source = reader->source;
    if (!gb_source_fill(source, wanted + 1))
        return false;
    gb_bytes piece = gb_bytes_slice(source->window, 0, wanted);
    size_t used;
    gb_buffer_reserve(&reader->buffer, piece.size + GB_TEXT_PADDING + 1);
    if (reader->encoding == GB_ENCODING_UTF8) {
        used = gb_utf8_cut(source->window, wanted).size;
        gb_buffer_add(&reader->buffer, piece.data, used);
    } else {
        used = gb_encoding_convert(piece, reader->encoding, &reader->buffer);
    }
    reader->ended = piece.size == source->window.size;
    gb_source_consume(source, used);
    if (piece.size - used < (reader->ended ? 1 : LONGEST_CHARACTER_BYTES))
        return true;
    publish_text(reader);
    return fail_encoding(reader, GB_MALFORMED_ENCODING, reader->text.size);
}

static void mend_end(gb_reader *reader)
{
    gb_buffer *buffer = &reader->buffer;
    uint8_t last = buffer->size > 0 ? buffer->data[buffer->size - 1] : '\n';
    reader->held_return = last == '\r' && !reader->ended;
    buffer->size -= reader->held_return;
    if (reader->ended && last != '\n' && last != '\r')
        gb_buffer_add_byte(buffer, '\n');
}

bool gb_reader_advance(gb_reader *reader, size_t used)
{
    return gb_reader_advance_lines(reader, used, 0);
}

bool gb_reader_advance_lines(gb_reader *reader, size_t used, size_t lines)
{
    gb_buffer *buffer = &reader->buffer;
    if (used > 0) {
        if (reader->counts_lines)
            reader->line = lines > 0 ? reader->line + lines : gb_reader_line(reader, buffer->data, used);
        reader->used += used;
        buffer->size -= used;
        memmove(buffer->data, buffer->data + used, buffer->size);
    }
    size_t kept = buffer->size;
    reader->line_ends.size = 0;
    if (!reader->ended) {
        if (kept > GB_MIN(reader->parse->limits->max_memory_bytes / 12, GB_GIB / 4) + BLOCK_BYTES)
            return gb_fail(reader->parse, GB_LIMIT_MEMORY, GB_AT(.line = reader->line),
                           "the row that starts here is very long; a quote may have been left open");
        if (reader->held_return)
            gb_buffer_add_byte(buffer, '\r');
        if (!add_text(reader, GB_MAX(kept, BLOCK_BYTES)))
            return false;
        mend_end(reader);
    }
    publish_text(reader);
    return !reader->inferring || reader->encoding != GB_ENCODING_UTF8 || check_utf8(reader, kept);
}

static bool start_pass(gb_reader *reader, bool inferring)
{
    gb_source *source = reader->source;
    if (!gb_source_rewind(source) || !gb_source_fill(source, LONGEST_CHARACTER_BYTES))
        return false;
    size_t mark_size = reader->is_later_part ? 0 : gb_encoding_mark_size(source->window, reader->encoding);
    gb_source_consume(source, mark_size);
    reader->may_guess = reader->assumed && !reader->strict && mark_size == 0;
    reader->inferring = inferring;
    reader->counts_lines = inferring;
    reader->buffer.size = 0;
    reader->line = 1;
    reader->used = 0;
    reader->ended = false;
    reader->held_return = false;
    reader->again = false;
    return gb_reader_advance(reader, 0);
}

bool gb_reader_infer(gb_reader *reader, bool (*pass)(void *context), void *context)
{
    while (!start_pass(reader, true) || !pass(context)) {
        if (!reader->again)
            return false;
    }
    if (reader->assumed && reader->encoding != GB_ENCODING_UTF8)
        gb_add_finding(reader->parse, GB_NOTE_TABLE_ENCODING, NULL, "read as %s",
                       gb_encoding_name(reader->encoding));
    return true;
}

bool gb_reader_start_once(gb_reader *reader)
{
    return start_pass(reader, true);
}

bool gb_reader_restart(gb_reader *reader)
{
    return start_pass(reader, false);
}

bool gb_reader_review(gb_reader *reader)
{
    bool started = start_pass(reader, false);
    reader->counts_lines = true;
    return started;
}

bool gb_reader_seen_enough(const gb_reader *reader, uint64_t rows)
{
    return reader->used >= QUICK_BYTES && rows > gb_table_rows_wanted(reader->table) &&
           gb_table_is_quick(reader->table);
}

void gb_occurrence_report(gb_parse *parse, gb_occurrence occurrence, const gb_code *code, const char *what)
{
    if (occurrence.count > 0)
        gb_add_finding(parse, code, GB_AT(.line = occurrence.line), "%s: %" PRIu64, what, occurrence.count);
}
