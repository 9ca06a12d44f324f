#include "parsers/archive/spelling.h"

#include <ctype.h>

#include "parsers/archive/path.h"
#include "parsers/archive/text.h"
#include "worker/base/utf8.h"

#define LONGEST_UNZIP_PATH_BYTES 4095
#define LONGEST_SHORT_AR_BYTES 15
#define UNRAR_MARK GB_LITERAL("\xEF\xBF\xBE")
/* UnZip converts a name from DOS to Latin-1, with these stand-ins in ASCII. It drops the last. */
#define DOS_BYTES "\xD5\xDC\xC1\xC2\xC4\xCA\xCB\xCD\x98"
#define DOS_STAND_INS "i_------\xFF"

/* bsdtar and UnZip may take a backslash in a zip for a slash. */
static gb_bytes last_part(gb_bytes path)
{
    gb_bytes last = GB_LITERAL("");
    for (gb_bytes part; (part = gb_path_next(&path, true)).size > 0;)
        last = part;
    return last;
}

static size_t high_prefix(gb_bytes text)
{
    size_t size = 0;
    while (size < text.size && text.data[size] >= 0x80)
        size++;
    return size;
}

/* Beside other bytes outside ASCII, a stand-in makes no name that a check knows. */
static void convert_from_dos(uint8_t *text, size_t size)
{
    for (size_t at = 0; at < size; at++) {
        gb_bytes run = gb_bytes_at(text + at, high_prefix(gb_bytes_at(text + at, size - at)));
        bool becomes_ascii = gb_bytes_span(run, DOS_BYTES "\xFF") == run.size;
        for (size_t i = 0; becomes_ascii && i < run.size; i++) {
            size_t index = gb_bytes_index(GB_LITERAL(DOS_BYTES), run.data[i]);
            if (index < strlen(DOS_BYTES))
                text[at + i] = (uint8_t)DOS_STAND_INS[index];
        }
        at += run.size;
    }
}

static gb_bytes without_version(gb_bytes name)
{
    gb_bytes stem = name;
    while (stem.size > 0 && isdigit(stem.data[stem.size - 1]))
        stem.size--;
    return gb_bytes_ends(stem, GB_LITERAL(";")) ? gb_bytes_slice(stem, 0, stem.size - 1) : name;
}

static gb_bytes spell_as_unzip(gb_bytes path, bool is_from_dos, gb_buffer *storage)
{
    storage->size = 0;
    gb_buffer_add_bytes(storage, path);
    if (!storage->data)
        return path;
    if (is_from_dos)
        convert_from_dos(storage->data, storage->size);
    size_t kept = 0;
    for (size_t i = 0; i < storage->size; i++) {
        if (!gb_path_has_byte_that_unzip_drops(gb_bytes_at(storage->data + i, 1)))
            storage->data[kept++] = storage->data[i];
    }
    storage->size = kept;
    return without_version(last_part(gb_buffer_bytes(storage)));
}

static gb_bytes spell_as_unrar(gb_bytes path, gb_buffer *storage)
{
    while (path.size > 0) {
        bool is_mark = gb_bytes_starts(path, UNRAR_MARK);
        if (!is_mark)
            gb_buffer_add_byte(storage, path.data[0] == '\\' ? '_' : path.data[0]);
        path = gb_bytes_from(path, is_mark ? UNRAR_MARK.size : 1);
    }
    return last_part(gb_buffer_bytes(storage));
}

static void add(const gb_listing *listing, const gb_entry *entry, gb_bytes name, gb_spellings *spellings)
{
    bool is_known =
        name.size == 0 || gb_bytes_equal(name, gb_path_last_part(entry->other_path)) ||
        gb_bytes_equal(name, entry->uses_backslash ? last_part(entry->path) : gb_path_last_part(entry->path));
    for (size_t i = 0; i < spellings->count; i++)
        is_known |= gb_bytes_equal(name, spellings->names[i]);
    if (!is_known)
        spellings->names[spellings->count++] = gb_bytes_keep(&listing->parse->region, name);
}

static bool is_plain(gb_bytes path)
{
    return gb_ascii_prefix(path) == path.size && !gb_bytes_has(path, '\\') &&
           !gb_path_has_byte_that_unzip_drops(path);
}

gb_spellings gb_spellings_of(const gb_listing *listing, const gb_entry *entry)
{
    GB_AUTO(gb_buffer) storage = {0};
    gb_spellings spellings = {0};
    /* GNU ar ends a name that lies in the header at its first slash. */
    if (listing->container == GB_IN_AR && entry->path.size <= LONGEST_SHORT_AR_BYTES)
        add(listing, entry, gb_bytes_before(entry->path, '/'), &spellings);
    if (entry->type == GB_ENTRY_DIR || (is_plain(entry->path) && is_plain(entry->other_path)))
        return spellings;
    if (listing->zip) {
        const gb_bytes paths[] = {entry->path, entry->other_path};
        for (size_t i = 0; i < GB_COUNT(paths); i++) {
            add(listing, entry, spell_as_unzip(paths[i], false, &storage), &spellings);
            if (entry->has_frail_name)
                add(listing, entry, spell_as_unzip(paths[i], true, &storage), &spellings);
        }
    } else if (entry->has_frail_name) {
        add(listing, entry, spell_as_unrar(entry->path, &storage), &spellings);
    }
    return spellings;
}

/* Outside a UTF-8 locale, UnZip writes a character as #U and four digits, or as #L and six. */
static size_t escaped_size(gb_bytes path)
{
    size_t size = 0;
    for (size_t i = 0; i < path.size; i++) {
        if (path.data[i] < 0x80)
            size++;
        else if (path.data[i] >= 0xC0)
            size += path.data[i] < 0xF0 ? strlen("#U0000") : strlen("#L000000");
    }
    return size;
}

bool gb_unzip_may_cut(gb_bytes path)
{
    return GB_MAX(path.size, escaped_size(path)) > LONGEST_UNZIP_PATH_BYTES;
}

bool gb_has_unzip_escape(gb_bytes path)
{
    return gb_text_has(path, "#U") || gb_text_has(path, "#L");
}
