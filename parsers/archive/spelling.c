#include "parsers/archive/spelling.h"

#include <ctype.h>
#include <utf8proc.h>

#include "parsers/archive/path.h"
#include "parsers/archive/text.h"
#include "worker/base/utf8.h"

#define LONGEST_UNZIP_PATH_BYTES 4095
#define LONGEST_SHORT_AR_BYTES 15
#define LONGEST_DECOMPOSITION 4
#define UNRAR_MARK GB_LITERAL("\xEF\xBF\xBE")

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

/* UnZip converts code page 850 to Latin-1, with stand-ins for what that lacks. */
static uint8_t from_dos(uint8_t byte)
{
    static const uint8_t upper_half[] = "\xC7\xFC\xE9\xE2\xE4\xE0\xE5\xE7\xEA\xEB\xE8\xEF\xEE\xEC\xC4\xC5"
                                        "\xC9\xE6\xC6\xF4\xF6\xF2\xFB\xF9\xFF\xD6\xDC\xF8\xA3\xD8\xD7\x83"
                                        "\xE1\xED\xF3\xFA\xF1\xD1\xAA\xBA\xBF\xAE\xAC\xBD\xBC\xA1\xAB\xBB"
                                        "\xA6\xA6\xA6\xA6\xA6\xC1\xC2\xC0\xA9\xA6\xA6\x2B\x2B\xA2\xA5\x2B"
                                        "\x2B\x2D\x2D\x2B\x2D\x2B\xE3\xC3\x2B\x2B\x2D\x2D\xA6\x2D\x2B\xA4"
                                        "\xF0\xD0\xCA\xCB\xC8\x69\xCD\xCE\xCF\x2B\x2B\xA6\x5F\xA6\xCC\xAF"
                                        "\xD3\xDF\xD4\xD2\xF5\xD5\xB5\xFE\xDE\xDA\xDB\xD9\xFD\xDD\xAF\xB4"
                                        "\xAD\xB1\x3D\xBE\xB6\xA7\xF7\xB8\xB0\xA8\xB7\xB9\xB3\xB2\xA6\xA0";
    return byte < 0x80 ? byte : upper_half[byte - 0x80];
}

static bool becomes_ascii(gb_bytes run)
{
    for (size_t i = 0; i < run.size; i++) {
        uint8_t byte = from_dos(run.data[i]);
        if (byte >= 0x80 && byte != 0xFF)
            return false;
    }
    return true;
}

/* Beside other bytes outside ASCII, a stand-in makes no name that a check knows. */
static void convert_to_stand_ins(uint8_t *text, size_t size)
{
    for (size_t at = 0; at < size; at++) {
        gb_bytes run = gb_bytes_at(text + at, high_prefix(gb_bytes_at(text + at, size - at)));
        bool converts = becomes_ascii(run);
        for (size_t i = 0; converts && i < run.size; i++)
            text[at + i] = from_dos(run.data[i]);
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

static gb_bytes without_dropped_bytes(gb_buffer *storage)
{
    size_t kept = 0;
    for (size_t i = 0; i < storage->size; i++) {
        if (!gb_path_has_byte_that_unzip_drops(gb_bytes_at(storage->data + i, 1)))
            storage->data[kept++] = storage->data[i];
    }
    storage->size = kept;
    return gb_buffer_bytes(storage);
}

static gb_bytes spell_as_unzip(gb_bytes path, bool is_from_dos, gb_buffer *storage)
{
    storage->size = 0;
    gb_buffer_add_bytes(storage, path);
    if (!storage->data)
        return path;
    if (is_from_dos)
        convert_to_stand_ins(storage->data, storage->size);
    return without_version(last_part(without_dropped_bytes(storage)));
}

gb_bytes gb_unzip_path_from_dos(gb_bytes path, gb_buffer *storage)
{
    storage->size = 0;
    for (size_t i = 0; i < path.size; i++)
        gb_buffer_add_byte(storage, from_dos(path.data[i]));
    return without_version(without_dropped_bytes(storage));
}

/* Outside a UTF-8 locale, unrar cuts no name that has a mark, and writes "_" for each character it lacks. */
static gb_bytes spell_as_unrar(gb_bytes path, bool is_ascii_only, gb_buffer *storage)
{
    storage->size = 0;
    while (path.size > 0) {
        bool is_mark = gb_bytes_starts(path, UNRAR_MARK);
        bool is_replaced = path.data[0] == '\\' || (is_ascii_only && path.data[0] >= 0x80);
        if (!is_mark && !(is_replaced && gb_utf8_is_continuation(path.data[0])))
            gb_buffer_add_byte(storage, is_replaced ? '_' : path.data[0]);
        path = gb_bytes_from(path, is_mark ? UNRAR_MARK.size : 1);
    }
    return last_part(gb_buffer_bytes(storage));
}

/* The start in ASCII, with the letter that the next character is made of. Empty if there is none. */
static gb_bytes cut_before_accent(gb_bytes path, gb_buffer *storage)
{
    size_t size = gb_ascii_prefix(path);
    uint32_t code_point = 0;
    utf8proc_int32_t parts[LONGEST_DECOMPOSITION] = {0};
    if (size == path.size || gb_utf8_decode(gb_bytes_from(path, size), &code_point) == 0 ||
        utf8proc_decompose_char((utf8proc_int32_t)code_point, parts, LONGEST_DECOMPOSITION,
                                UTF8PROC_DECOMPOSE, NULL) < 2 ||
        parts[0] >= 0x80)
        return GB_LITERAL("");
    storage->size = 0;
    gb_buffer_add_bytes(storage, gb_bytes_slice(path, 0, size));
    gb_buffer_add_byte(storage, (uint8_t)parts[0]);
    return gb_buffer_bytes(storage);
}

gb_bytes gb_unrar_cut_path(const gb_entry *entry, gb_unrar_cut place, gb_buffer *storage)
{
    if (place == GB_CUT_BEFORE_ACCENT)
        return entry->has_joined_accent ? cut_before_accent(entry->path, storage) : GB_LITERAL("");
    gb_bytes cut = gb_bytes_slice(entry->path, 0, entry->may_be_cut ? gb_ascii_prefix(entry->path) : 0);
    return cut.size < entry->path.size && gb_path_last_part(cut).size > 0 ? cut : GB_LITERAL("");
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
    for (gb_unrar_cut place = GB_CUT_BEFORE_LETTER; place <= GB_CUT_BEFORE_ACCENT; place++) {
        GB_AUTO(gb_buffer) cut_storage = {0};
        gb_bytes cut = gb_unrar_cut_path(entry, place, &cut_storage);
        add(listing, entry, last_part(cut), &spellings);
        if (entry->has_frail_name && cut.data)
            add(listing, entry, spell_as_unrar(cut, false, &storage), &spellings);
    }
    if (listing->zip) {
        const gb_bytes paths[] = {entry->path, entry->other_path};
        for (size_t i = 0; i < GB_COUNT(paths); i++) {
            add(listing, entry, spell_as_unzip(paths[i], false, &storage), &spellings);
            if (entry->has_frail_name)
                add(listing, entry, spell_as_unzip(paths[i], true, &storage), &spellings);
        }
    } else if (entry->has_frail_name) {
        add(listing, entry, spell_as_unrar(entry->path, false, &storage), &spellings);
        add(listing, entry, spell_as_unrar(entry->path, true, &storage), &spellings);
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
