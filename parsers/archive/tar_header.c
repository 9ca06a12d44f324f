#include "parsers/archive/tar_header.h"

#include "parsers/archive/text.h"
#include "parsers/codec/trailer.h"
#include "worker/wire/digits.h"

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
    /* Digits after a leading NUL are the number to GNU tar, and nothing to Python. */
    if (field.data[0] == 0 && field.data[1] > '0' && field.data[1] <= '7')
        return false;
    at += gb_bytes_span(gb_bytes_from(field, at), " ");
    if (at < field.size && field.data[at] != 0)
        return false;
    *ret_value = value;
    return true;
}

/* Old writers summed signed bytes. */
bool gb_tar_is_header(gb_bytes block)
{
    uint64_t stored;
    gb_bytes field = gb_bytes_slice(block, offsetof(gb_tar_block, checksum), 8);
    if (block.size < GB_TAR_BLOCK_BYTES || !gb_tar_number(field, &stored) || stored == 0)
        return false;
    uint32_t sum = 0;
    uint32_t high_bytes = 0;
    for (size_t i = 0; i < GB_TAR_BLOCK_BYTES; i++) {
        sum += block.data[i];
        high_bytes += block.data[i] >> 7;
    }
    for (size_t i = 0; i < field.size; i++)
        sum += ' ' - field.data[i];
    return stored == sum || stored == sum - 256 * high_bytes;
}

static void join(gb_buffer *out, gb_bytes prefix, gb_bytes name)
{
    gb_buffer_add_bytes(out, prefix);
    if (prefix.size > 0 && prefix.data[prefix.size - 1] != '/')
        gb_buffer_add_byte(out, '/');
    gb_buffer_add_bytes(out, name);
}

void gb_tar_block_paths(const gb_tar_block *block, gb_buffer *path, gb_buffer *other_path)
{
    gb_bytes name = gb_bytes_before(GB_TAR_FIELD(block->name), 0);
    gb_bytes prefix = gb_bytes_before(GB_TAR_FIELD(block->prefix), 0);
    path->size = 0;
    other_path->size = 0;
    bool is_ustar = memcmp(block->magic, "ustar", sizeof "ustar") == 0;
    join(path, is_ustar ? prefix : GB_LITERAL(""), name);
    /* Python takes even GNU's access time for a prefix, but too many sound archives have one. */
    bool is_access_time = gb_bytes_span(prefix, "01234567") == 11;
    if (!is_ustar && prefix.size > 0 && !is_access_time)
        join(other_path, prefix, name);
    else if (is_ustar && prefix.size > 0 && memcmp(block->magic + sizeof "ustar", "00", 2) != 0)
        gb_buffer_add_bytes(other_path, name);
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
    field->size = 0;
    gb_buffer_add_bytes(field, value);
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
    bool wants_offset = extensions->sparse_map.size % sizeof(gb_tar_extent) == 0;
    extensions->is_sparse = true;
    if (gb_bytes_is(key, "name"))
        gb_tar_extend(extensions, &extensions->sparse_path, value);
    else if (gb_bytes_is(key, "size") || gb_bytes_is(key, "realsize"))
        return gb_digits_parse(value, &extensions->sparse_size);
    else if (gb_bytes_is(key, "offset") || gb_bytes_is(key, "map"))
        return wants_offset && add_to_map(extensions, value);
    else if (gb_bytes_is(key, "numbytes"))
        return !wants_offset && add_to_map(extensions, value);
    else if (gb_bytes_is(key, "major"))
        extensions->map_precedes_data = !gb_bytes_is(value, "0");
    return true;
}

/* node-tar splits a header at newlines, whatever the lengths say. */
static bool hides_record(gb_bytes value)
{
    gb_bytes_split(&value, '\n');
    while (value.size > 0) {
        gb_bytes line = gb_bytes_split(&value, '\n');
        size_t size = line.size;
        uint64_t claimed;
        if (!gb_digits_parse(gb_bytes_split(&line, ' '), &claimed) || claimed != size + 1)
            continue;
        if (gb_word_index((const char *[]){"path", "linkpath", "size", NULL}, gb_bytes_before(line, '=')) >=
            0)
            return true;
    }
    return false;
}

static bool apply_record(gb_tar_extensions *extensions, gb_bytes key, gb_bytes value)
{
    gb_bytes sparse = GB_LITERAL("GNU.sparse.");
    uint64_t seconds;
    if (hides_record(value))
        extensions->conflict = "a PAX value holds another record";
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

/* A record is "LENGTH key=value\n", and the length counts all of it. */
bool gb_tar_read_pax(gb_tar_extensions *extensions, gb_bytes records)
{
    /* Some readers merge PAX headers that follow each other, and others keep only the last. */
    if (extensions->pax_headers++ > 0 && gb_tar_extensions_matter(extensions))
        extensions->conflict = "a second PAX header follows the first";
    while (records.size > 0 && records.data[0] != 0) {
        gb_bytes digits = gb_bytes_before(records, ' ');
        uint64_t size;
        if (!gb_digits_parse(digits, &size) || size > records.size || size < digits.size + 3 ||
            records.data[size - 1] != '\n')
            return false;
        gb_bytes value = gb_bytes_slice(records, digits.size + 1, size - digits.size - 2);
        if (!gb_bytes_has(value, '='))
            return false;
        gb_bytes key = gb_bytes_split(&value, '=');
        if (!apply_record(extensions, key, value))
            return false;
        records = gb_bytes_from(records, size);
    }
    return gb_all_zeros(records);
}
