#include "parsers/archive/tar_header.h"

#include <ctype.h>

#include "parsers/archive/text.h"
#include "parsers/codec/trailer.h"
#include "parsers/text/text.h"
#include "worker/base/digits.h"
#include "worker/base/utf8.h"

#define TIME_DIGITS 11
#define LONGEST_NAME_FOR_7_ZIP (16 * GB_KIB)

static bool read_base_256(gb_bytes field, uint64_t *ret_value)
{
    uint64_t value = field.data[0] & 0x7F;
    for (size_t i = 1; i < field.size; i++) {
        if (value > INT64_MAX >> 8)
            return false;
        value = value << 8 | field.data[i];
    }
    *ret_value = value;
    return true;
}

static bool is_blank(uint8_t byte)
{
    return byte == 0 || isspace(byte);
}

/* These are the number to Go and RubyGems, and nothing to Python. */
static bool has_digits_after_nul(gb_bytes field)
{
    size_t at = 0;
    while (at < field.size && is_blank(field.data[at]))
        at++;
    gb_bytes rest = gb_bytes_from(field, at);
    return gb_bytes_has(gb_bytes_slice(field, 0, at), 0) &&
           gb_bytes_span(rest, "01234567") > gb_bytes_span(rest, "0");
}

bool gb_tar_number(gb_bytes field, uint64_t *ret_value)
{
    if (!field.data)
        return false;
    if (field.data[0] & 0x80)
        return read_base_256(field, ret_value);
    size_t at = gb_bytes_span(field, " ");
    uint64_t value = 0;
    for (; at < field.size && field.data[at] >= '0' && field.data[at] <= '7'; at++)
        value = value << 3 | (field.data[at] - '0');
    /* GNU tar passes over one NUL, and then over any kind of space. */
    gb_bytes second = gb_bytes_from(field, 1);
    if (field.data[0] == 0 && gb_bytes_span(second, " \t\n\v\f\r01234567") > gb_bytes_span(second, " 0"))
        return false;
    if (has_digits_after_nul(field))
        return false;
    at += gb_bytes_span(gb_bytes_from(field, at), " ");
    if (at < field.size && field.data[at] != 0)
        return false;
    *ret_value = value;
    return true;
}

uint32_t gb_tar_checksum(const gb_tar_block *block)
{
    const uint8_t *bytes = (const uint8_t *)block;
    uint32_t sum = 0;
    for (size_t i = 0; i < sizeof *block; i++)
        sum += bytes[i];
    for (size_t i = 0; i < sizeof block->checksum; i++)
        sum += ' ' - block->checksum[i];
    return sum;
}

/* Old writers summed signed bytes. */
bool gb_tar_is_header(gb_bytes block)
{
    uint64_t stored;
    gb_bytes field = gb_bytes_slice(block, offsetof(gb_tar_block, checksum), 8);
    if (block.size < GB_TAR_BLOCK_BYTES || !gb_tar_number(field, &stored) || stored == 0)
        return false;
    uint32_t sum = gb_tar_checksum((const gb_tar_block *)block.data);
    if (stored == sum)
        return true;
    for (size_t i = 0; i < GB_TAR_BLOCK_BYTES; i++)
        sum -= 256 * (block.data[i] >> 7);
    return stored == sum;
}

bool gb_tar_is_ustar(const gb_tar_block *block)
{
    return memcmp(block->magic, "ustar", sizeof "ustar") == 0;
}

static void join(gb_buffer *out, gb_bytes prefix, gb_bytes name)
{
    gb_buffer_add_bytes(out, prefix);
    if (prefix.size > 0 && prefix.data[prefix.size - 1] != '/')
        gb_buffer_add_byte(out, '/');
    gb_buffer_add_bytes(out, name);
}

/* After this mark, Go takes the end of the prefix for star's times. */
static bool has_mark_of_star(const gb_tar_block *block)
{
    return gb_bytes_ends(GB_TAR_FIELD(block->padding), GB_LITERAL("tar\0"));
}

/* Python takes even GNU's access time for a prefix, but too many sound archives have one. So does Go, if the
 * time after it is no number. */
static bool has_times_for_prefix(const gb_tar_block *block)
{
    gb_bytes prefix = gb_bytes_before(GB_TAR_FIELD(block->prefix), 0);
    gb_bytes second = gb_bytes_slice(GB_TAR_FIELD(block->prefix), TIME_DIGITS + 1, TIME_DIGITS + 1);
    bool is_number = gb_bytes_span(second, "01234567") == TIME_DIGITS &&
                     (second.data[TIME_DIGITS] == 0 || second.data[TIME_DIGITS] == ' ');
    return gb_bytes_span(prefix, "01234567") == TIME_DIGITS &&
           gb_bytes_span(prefix, "01234567 ") == prefix.size && (is_number || second.data[0] == 0);
}

void gb_tar_block_paths(const gb_tar_block *block, gb_buffer *path, gb_buffer *other_path)
{
    gb_bytes name = gb_bytes_before(GB_TAR_FIELD(block->name), 0);
    gb_bytes prefix = gb_bytes_before(GB_TAR_FIELD(block->prefix), 0);
    path->size = 0;
    other_path->size = 0;
    bool is_ustar = gb_tar_is_ustar(block);
    join(path, is_ustar ? prefix : GB_LITERAL(""), name);
    if (!is_ustar && prefix.size > 0 && !has_times_for_prefix(block))
        join(other_path, prefix, name);
    else if (is_ustar && prefix.size > 0 && memcmp(block->magic + sizeof "ustar", "00", 2) != 0)
        gb_buffer_add_bytes(other_path, name);
    else if (is_ustar && prefix.size > GB_STAR_PREFIX_BYTES && has_mark_of_star(block))
        join(other_path, gb_bytes_slice(prefix, 0, GB_STAR_PREFIX_BYTES), name);
}

void gb_tar_extensions_clear(gb_tar_extensions *extensions)
{
    gb_buffer_clear(&extensions->path);
    gb_buffer_clear(&extensions->target);
    gb_buffer_clear(&extensions->size);
    gb_buffer_clear(&extensions->sparse_path);
    gb_buffer_clear(&extensions->sparse_map);
}

void gb_tar_extend(gb_tar_extensions *extensions, gb_buffer *field, gb_bytes value)
{
    if (field->size > 0 && !gb_bytes_equal(gb_buffer_bytes(field), value))
        extensions->conflict = "extension headers give two values for one field";
    /* POSIX falls back on the header, while Python takes an empty name, or a size of zero. */
    if (value.size == 0 && field != &extensions->target)
        extensions->conflict = "an extension header gives an empty path or size";
    extensions->has_empty_target |= value.size == 0 && field == &extensions->target;
    field->size = 0;
    gb_buffer_add_bytes(field, value);
}

bool gb_tar_text_resumes(gb_bytes field)
{
    gb_bytes rest = gb_bytes_from(field, gb_bytes_index(field, 0));
    return !gb_all_zeros(rest) &&
           (gb_bytes_span_not(rest, "\r\n") < rest.size || gb_text_has(rest, "\xE2\x80"));
}

void gb_tar_read_long_name(gb_tar_extensions *extensions, gb_buffer *field, gb_bytes body)
{
    gb_tar_extend(extensions, field, gb_bytes_before(body, 0));
    extensions->forms |= gb_bytes_has(body, 0) ? 0 : GB_FORM_OPEN_NAME;
    extensions->are_lost |= field->size >= LONGEST_NAME_FOR_7_ZIP;
    if (gb_tar_text_resumes(body))
        extensions->conflict = "a name goes on in a new line after its end";
}

static bool add_to_map(gb_tar_extensions *extensions, gb_bytes numbers)
{
    while (numbers.size > 0) {
        uint64_t number;
        if (!gb_digits_parse(gb_bytes_split(&numbers, ','), &number))
            return false;
        gb_buffer_add(&extensions->sparse_map, &number, sizeof number);
    }
    return true;
}

/* Version 0.0 repeats offset and numbytes, 0.1 has a map, and 1.0 keeps the map with the data. */
static bool apply_sparse(gb_tar_extensions *extensions, gb_bytes key, gb_bytes value)
{
    /* In the order of their GB_SPARSE_ bits. */
    static const char *const counted_keys[] = {"name", "size", "realsize", "offset", "map", NULL};
    bool wants_offset = extensions->sparse_map.size % sizeof(gb_tar_extent) == 0;
    extensions->is_sparse = true;
    int known = gb_word_index(counted_keys, key);
    extensions->sparse_keys |= known >= 0 ? 1U << known : 0;
    if (gb_bytes_is(key, "numblocks") && extensions->sparse_map.size > 0)
        extensions->conflict = "a count follows the sparse map, so GNU tar drops the map";
    if (gb_bytes_is(key, "name"))
        gb_tar_extend(extensions, &extensions->sparse_path, value);
    else if (gb_bytes_is(key, "size") || gb_bytes_is(key, "realsize"))
        return gb_digits_parse(value, &extensions->sparse_size);
    else if (gb_bytes_is(key, "numblocks"))
        return gb_digits_parse(value, &extensions->sparse_pairs);
    else if (gb_bytes_is(key, "offset"))
        return wants_offset && !gb_bytes_has(value, ',') && add_to_map(extensions, value);
    else if (gb_bytes_is(key, "map"))
        return extensions->sparse_map.size == 0 && add_to_map(extensions, value);
    else if (gb_bytes_is(key, "numbytes"))
        return !wants_offset && !gb_bytes_has(value, ',') && add_to_map(extensions, value);
    else if (gb_bytes_is(key, "minor"))
        extensions->sparse_keys = (extensions->sparse_keys & ~GB_SPARSE_MINOR_0) |
                                  (gb_bytes_is(value, "0") ? GB_SPARSE_MINOR_0 : 0);
    else if (gb_bytes_is(key, "major"))
        extensions->map_precedes_data = gb_bytes_is(value, "1");
    return !gb_bytes_is(key, "major") || gb_bytes_is(value, "0") || gb_bytes_is(value, "1");
}

/* node-tar splits a header at newlines, whatever the lengths say. It takes a line that starts with its own
 * length, and is lenient about the one character that parts that from the key. */
static bool hides_record(gb_bytes record)
{
    static const char *const keys[] = {"path", "linkpath", "size"};
    gb_bytes_split(&record, '\n');
    while (record.size > 0) {
        gb_bytes line = gb_bytes_split(&record, '\n');
        gb_bytes start = gb_bytes_before(gb_bytes_slice(line, 0, 24), '=');
        gb_bytes digits = gb_bytes_from(start, gb_bytes_span_not(start, "123456789"));
        uint64_t claimed;
        if (!gb_digits_parse(gb_bytes_slice(digits, 0, gb_bytes_span(digits, "0123456789")), &claimed) ||
            claimed <= line.size)
            continue;
        for (size_t i = 0; i < GB_COUNT(keys); i++) {
            if (start.size < line.size && gb_bytes_ends(start, gb_bytes_of(keys[i])))
                return true;
        }
    }
    return false;
}

/* A vendor's keys have a dot. */
static void judge_record(gb_tar_extensions *extensions, gb_bytes key, gb_bytes value)
{
    static const char *const usual[] = {"path",       "linkpath", "size",  "mtime", "atime",   "ctime",
                                        "uid",        "gid",      "uname", "gname", "comment", "charset",
                                        "hdrcharset", "dev",      "ino",   "nlink", NULL};
    bool is_name = gb_bytes_is(key, "path") || gb_bytes_is(key, "linkpath");
    if (key.size == 0 || gb_bytes_span(key, " \t") > 0 || gb_bytes_has(key, 0))
        extensions->conflict = "a PAX key is empty, starts with a space or holds a NUL";
    extensions->has_foreign_holes |= gb_bytes_is(key, "SUN.holesdata") || gb_bytes_is(key, "SCHILY.realsize");
    if (extensions->has_foreign_holes || (!gb_bytes_has(key, '.') && gb_word_index(usual, key) < 0))
        extensions->forms |= GB_FORM_RARE_RECORD;
    if (is_name && !gb_utf8_valid(value))
        extensions->forms |= GB_FORM_BINARY_PAX_PATH;
    /* Extended attributes often hold one. */
    extensions->are_lost |= gb_bytes_has(value, 0);
    extensions->has_line_break |= is_name && gb_bytes_has(value, '\n');
}

static bool apply_record(gb_tar_extensions *extensions, gb_bytes key, gb_bytes value)
{
    gb_bytes sparse = GB_LITERAL("GNU.sparse.");
    uint64_t seconds;
    judge_record(extensions, key, value);
    if (gb_bytes_starts(key, sparse))
        return apply_sparse(extensions, gb_bytes_from(key, sparse.size), value);
    if (gb_bytes_is(key, "path")) {
        gb_tar_extend(extensions, &extensions->path, value);
    } else if (gb_bytes_is(key, "linkpath")) {
        gb_tar_extend(extensions, &extensions->target, value);
    } else if (gb_bytes_is(key, "size")) {
        gb_tar_extend(extensions, &extensions->size, value);
    } else if (gb_bytes_is(key, "mtime") && gb_digits_parse(gb_bytes_before(value, '.'), &seconds)) {
        extensions->has_mtime = true;
        extensions->mtime = (int64_t)GB_MIN(seconds, INT64_MAX);
    }
    return true;
}

/* Rust's tar reads a header by lines, and stops at an empty one. */
static bool follows_empty_line(gb_bytes key, bool has_empty_line)
{
    return has_empty_line &&
           (gb_bytes_is(key, "path") || gb_bytes_is(key, "linkpath") || gb_bytes_is(key, "size"));
}

/* A record is "LENGTH key=value\n", and the length counts all of it. */
bool gb_tar_read_pax(gb_tar_extensions *extensions, gb_bytes records)
{
    /* Some readers merge PAX headers that follow each other, and others keep only the last. */
    if (extensions->pax_headers++ > 0 && gb_tar_extensions_matter(extensions))
        extensions->conflict = "a second PAX header follows the first";
    bool has_empty_line = false;
    while (records.size > 0 && records.data[0] != 0) {
        gb_bytes digits = gb_bytes_before(records, ' ');
        uint64_t size;
        if (!gb_digits_parse(digits, &size) || size > records.size || size < digits.size + 3 ||
            records.data[size - 1] != '\n')
            return false;
        gb_bytes value = gb_bytes_slice(records, digits.size + 1, size - digits.size - 2);
        if (!gb_bytes_has(value, '='))
            return false;
        if (digits.data[0] == '0')
            extensions->conflict = "a PAX length starts with a zero, so some readers pass over its record";
        if (hides_record(value))
            extensions->conflict = "a PAX value holds another record";
        gb_bytes key = gb_bytes_split(&value, '=');
        extensions->forms |= follows_empty_line(key, has_empty_line) ? GB_FORM_MISSED_EXTENSION : 0;
        has_empty_line |= gb_text_has(gb_bytes_slice(records, 0, size), "\n\n");
        if (!apply_record(extensions, key, value))
            return false;
        records = gb_bytes_from(records, size);
    }
    return gb_all_zeros(records);
}
