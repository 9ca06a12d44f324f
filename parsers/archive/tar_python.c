#include "parsers/archive/tar_python.h"

#include "parsers/archive/text.h"

/* int() allows space, a sign, the prefix 0o and underscores. Their order is not checked here. */
static bool read_spelled(gb_bytes text, int64_t *ret_value)
{
    int64_t value = 0;
    for (size_t i = 0; i < text.size; i++) {
        if (text.data[i] >= '0' && text.data[i] <= '7')
            value = value * 8 + (text.data[i] - '0');
        else if (!strchr(" \t\n\v\f\r\x1C\x1D\x1E\x1F+-_oO", text.data[i]))
            return false;
    }
    *ret_value = gb_bytes_has(text, '-') ? -value : value;
    return true;
}

static bool is_base_256(gb_bytes field)
{
    return field.data[0] == 0x80 || field.data[0] == 0xFF;
}

static bool is_number(gb_bytes field)
{
    int64_t value;
    return is_base_256(field) || read_spelled(gb_bytes_before(field, 0), &value);
}

static bool are_two_numbers(gb_bytes pair)
{
    return is_number(gb_bytes_slice(pair, 0, pair.size / 2)) && is_number(gb_bytes_from(pair, pair.size / 2));
}

static bool has_numbers(const gb_tar_block *block)
{
    return is_number(GB_TAR_FIELD(block->mode)) && are_two_numbers(GB_TAR_FIELD(block->owner)) &&
           is_number(GB_TAR_FIELD(block->size)) && is_number(GB_TAR_FIELD(block->mtime)) &&
           are_two_numbers(GB_TAR_FIELD(block->device));
}

static bool read_checksum(gb_bytes field, int64_t *ret_value)
{
    if (!is_base_256(field))
        return read_spelled(gb_bytes_before(field, 0), ret_value);
    int64_t value = field.data[0] == 0xFF ? -1 : 0;
    for (size_t i = 1; i < field.size; i++)
        value = value * 256 + field.data[i];
    *ret_value = value;
    return true;
}

static int64_t signed_sum(const gb_tar_block *block)
{
    const uint8_t *bytes = (const uint8_t *)block;
    int64_t high_bytes = 0;
    for (size_t i = 0; i < sizeof *block; i++)
        high_bytes += bytes[i] >> 7;
    for (size_t i = 0; i < sizeof block->checksum; i++)
        high_bytes -= block->checksum[i] >> 7;
    return (int64_t)gb_tar_checksum(block) - 256 * high_bytes;
}

static bool is_header(gb_bytes bytes)
{
    if (bytes.size < GB_TAR_BLOCK_BYTES)
        return false;
    const gb_tar_block *block = (const gb_tar_block *)bytes.data;
    int64_t stored;
    if (!has_numbers(block) || !read_checksum(GB_TAR_FIELD(block->checksum), &stored))
        return false;
    return stored == gb_tar_checksum(block) || stored == signed_sum(block);
}

/* An empty field is 0 to Python, so a picture or an array of mostly zeros can be a header by chance. All that
 * it then gives is one empty file. */
static bool is_by_chance(gb_bytes head)
{
    const gb_tar_block *block = (const gb_tar_block *)head.data;
    return block->checksum[0] == 0 && block->size[0] == 0 && block->type == 0 &&
           !is_header(gb_bytes_from(head, GB_TAR_BLOCK_BYTES));
}

bool gb_tar_opens_in_python(gb_bytes head)
{
    return is_header(head) && !is_by_chance(head);
}
