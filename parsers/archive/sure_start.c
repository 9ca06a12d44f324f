#include "parsers/archive/sure_start.h"

#include <isa-l/crc.h>
#include <stdlib.h>

#include "parsers/archive/disc_tree.h"
#include "parsers/archive/tar_header.h"
#include "parsers/archive/text.h"
#include "parsers/archive/zip_records.h"
#include "parsers/codec/trailer.h"

enum {
    GZIP_FLAGS = 3,
    GZIP_EFFORT = 8,
    GZIP_FIXED_BYTES = 10,
    HAS_EXTRA = 4,
    HAS_NAME = 8,
    USUAL_FLAGS = 1 | HAS_EXTRA | HAS_NAME,
    LONGEST_NAME = 4095,
    MOST_DISTANCE_CODES = 30,
    ZIP_NAME_SIZE = 26,
    ZIP_EXTRA_SIZE = 28,
    ZIP_FIXED_BYTES = 30,
    FORGIVEN_BYTES = 512,
    OLD_CPIO_NUMBER_BYTES = 6,
    OLD_CPIO_MODE = 18,
    OLD_CPIO_NAME_SIZE = 59,
    OLD_CPIO_BYTES = 76,
    CPIO_NUMBER_BYTES = 8,
    CPIO_MODE = 14,
    CPIO_DEVICE = 78,
    CPIO_NAME_SIZE = 94,
    CPIO_SUM = 102,
    CPIO_BYTES = 110,
    SEVEN_ZIP_VERSION = 6,
    SEVEN_ZIP_CRC = 8,
    SEVEN_ZIP_FIELDS_BYTES = 20,
    CAB_SIZE = 8,
    CAB_FIRST_RESERVED = 12,
    CAB_FILES = 16,
    CAB_SECOND_RESERVED = 20,
    CAB_FLAGS = 30,
    CAB_KNOWN_FLAGS = 7,
};

/* gzip and zip lay these out alike. Gives how many bytes follow the last whole field. */
static size_t after_fields(gb_cursor fields)
{
    size_t left = fields.left;
    uint16_t size;
    while (gb_cursor_skip(&fields, 2) && gb_cursor_le16(&fields, &size) && gb_cursor_skip(&fields, size))
        left = fields.left;
    return left;
}

/* A stored block is padded with zeros, and a dynamic one counts no codes that are never used. */
static bool starts_usual_deflate(gb_bytes data)
{
    if (data.size < 2)
        return false;
    unsigned type = data.data[0] >> 1 & 3;
    return type == 0 ? data.data[0] <= 1 : type == 1 || (data.data[1] & 0x1F) < MOST_DISTANCE_CODES;
}

static bool is_usual_gzip(gb_bytes head)
{
    uint64_t flags = gb_disc_number(head, GZIP_FLAGS, 1);
    uint64_t effort = gb_disc_number(head, GZIP_EFFORT, 1);
    gb_cursor cursor = gb_cursor_over(gb_bytes_from(head, GZIP_FIXED_BYTES));
    uint16_t size;
    gb_cursor extra;
    if (flags & ~(uint64_t)USUAL_FLAGS || (effort != 0 && effort != 2 && effort != 4))
        return false;
    if (flags & HAS_EXTRA && !(gb_cursor_le16(&cursor, &size) && gb_cursor_split(&cursor, size, &extra) &&
                               after_fields(extra) == 0))
        return false;
    gb_bytes rest = gb_cursor_rest(&cursor);
    size_t name_size = flags & HAS_NAME ? gb_bytes_index(rest, 0) + 1 : 0;
    return name_size <= LONGEST_NAME && starts_usual_deflate(gb_bytes_from(rest, name_size));
}

/* 7-Zip lacks lz4 and lzip, guesses at lzma and compress, and needs the suffix if zstd starts with a
 * skippable frame, as that of pzstd does. */
bool gb_is_sure_stream(const gb_codec *codec, gb_bytes head, bool is_named_as_zstd)
{
    if (codec == &gb_gzip_codec)
        return is_usual_gzip(head);
    if (codec == &gb_zstd_codec)
        return is_named_as_zstd || gb_bytes_starts(head, GB_LITERAL("\x28\xB5\x2F\xFD"));
    return codec == &gb_bzip2_codec || codec == &gb_xz_codec;
}

/* Digits, which spaces may precede, and then a space, a NUL or the field's end. */
static bool is_plain_number(gb_bytes field)
{
    field = gb_bytes_before(field, 0);
    bool is_blank = field.size == 0;
    field = gb_bytes_from(field, gb_bytes_span(field, " "));
    size_t digits = gb_bytes_span(field, "01234567");
    return is_blank ||
           (digits > 0 && gb_bytes_span(gb_bytes_from(field, digits), " ") == field.size - digits);
}

static bool has_plain_numbers(const gb_tar_block *block)
{
    gb_bytes device = GB_TAR_FIELD(block->device);
    return is_plain_number(GB_TAR_FIELD(block->mode)) && is_plain_number(GB_TAR_FIELD(block->size)) &&
           is_plain_number(GB_TAR_FIELD(block->mtime)) && is_plain_number(GB_TAR_FIELD(block->checksum)) &&
           is_plain_number(gb_bytes_slice(device, 0, device.size / 2)) &&
           is_plain_number(gb_bytes_from(device, device.size / 2));
}

/* Once 7-Zip has read one member, it keeps to the tar. It may refuse the map of a sparse one. */
static bool is_usual_tar(gb_bytes head)
{
    while (head.size >= GB_TAR_BLOCK_BYTES && gb_tar_is_header(head)) {
        const gb_tar_block *block = (const gb_tar_block *)head.data;
        uint64_t size;
        if (!has_plain_numbers(block) || !gb_tar_number(GB_TAR_FIELD(block->size), &size))
            return false;
        if (!gb_bytes_has(GB_LITERAL("xXgLK"), block->type))
            return block->type != 'S';
        uint64_t blocks = 1 + (size + GB_TAR_BLOCK_BYTES - 1) / GB_TAR_BLOCK_BYTES;
        head = gb_bytes_from(head, blocks * GB_TAR_BLOCK_BYTES);
    }
    return false;
}

/* What precedes a zip has checks of its own. 7-Zip forgives broken extra fields in a short header only. */
static bool is_usual_zip(gb_bytes head)
{
    size_t start = gb_bytes_search(gb_bytes_slice(head, 0, 2 * GB_ZIP_LOCAL_MAGIC.size), GB_ZIP_LOCAL_MAGIC);
    head = gb_bytes_from(head, start);
    if (!gb_bytes_starts(head, GB_ZIP_LOCAL_MAGIC))
        return true;
    uint64_t name_size = gb_disc_number(head, ZIP_NAME_SIZE, 2);
    uint64_t extra_size = gb_disc_number(head, ZIP_EXTRA_SIZE, 2);
    gb_bytes extra = gb_bytes_slice(head, ZIP_FIXED_BYTES + name_size, extra_size);
    size_t left = after_fields(gb_cursor_over(extra)) + (extra_size - extra.size);
    return left < 4 || (name_size > 0 && name_size <= FORGIVEN_BYTES && left <= FORGIVEN_BYTES);
}

static uint64_t cpio_number(gb_bytes head, size_t place, size_t size, int base)
{
    char digits[CPIO_NUMBER_BYTES + 1] = {0};
    memcpy(digits, head.data + place, size);
    return strtoull(digits, NULL, base);
}

static bool has_whole_name(gb_bytes name_on, uint64_t size)
{
    return size <= LONGEST_NAME && gb_bytes_index(name_on, 0) + 1 == size;
}

static bool is_usual_old_cpio(gb_bytes head)
{
    return gb_bytes_span(head, "01234567") >= OLD_CPIO_BYTES &&
           cpio_number(head, OLD_CPIO_MODE, OLD_CPIO_NUMBER_BYTES, 8) <= UINT16_MAX &&
           has_whole_name(gb_bytes_from(head, OLD_CPIO_BYTES),
                          cpio_number(head, OLD_CPIO_NAME_SIZE, OLD_CPIO_NUMBER_BYTES, 8));
}

/* libarchive skips a broken header before the end mark in silence. 7-Zip only guesses at a binary one. */
static bool is_usual_cpio(gb_bytes head)
{
    if (gb_bytes_starts(head, GB_LITERAL("070707")))
        return is_usual_old_cpio(head);
    if (gb_bytes_span(head, "0123456789abcdefABCDEF") < CPIO_BYTES)
        return false;
    uint64_t name_size = cpio_number(head, CPIO_NAME_SIZE, CPIO_NUMBER_BYTES, 16);
    uint64_t name_end = CPIO_BYTES + name_size;
    bool may_have_sum = gb_bytes_starts(head, GB_LITERAL("070702"));
    return cpio_number(head, CPIO_MODE, CPIO_NUMBER_BYTES, 16) <= UINT16_MAX &&
           cpio_number(head, CPIO_DEVICE, CPIO_NUMBER_BYTES, 16) == 0 &&
           (may_have_sum || cpio_number(head, CPIO_SUM, CPIO_NUMBER_BYTES, 16) == 0) &&
           has_whole_name(gb_bytes_from(head, CPIO_BYTES), name_size) &&
           gb_all_zeros(gb_bytes_slice(head, name_end, -name_end % 4));
}

/* With the suffix, 7-Zip gives up on a file whose first header it knows, whatever is wrong further on. */
static bool is_known_7z(gb_bytes head)
{
    gb_bytes fields = gb_bytes_slice(head, SEVEN_ZIP_CRC + 4, SEVEN_ZIP_FIELDS_BYTES);
    return gb_disc_number(head, SEVEN_ZIP_VERSION, 1) == 0 &&
           gb_disc_number(head, SEVEN_ZIP_CRC, 4) == crc32_gzip_refl(0, fields.data, fields.size);
}

static bool is_known_cab(gb_bytes head)
{
    return gb_disc_number(head, CAB_FIRST_RESERVED, 4) == 0 &&
           gb_disc_number(head, CAB_SECOND_RESERVED, 4) == 0 &&
           gb_disc_number(head, CAB_FLAGS, 2) <= CAB_KNOWN_FLAGS &&
           gb_disc_number(head, CAB_SIZE, 4) >= gb_disc_number(head, CAB_FILES, 4);
}

/* The others are never searched, since a sound one shows the marks of its own headers or its payload. */
bool gb_is_sure_archive(const char *format, gb_bytes head, bool is_named)
{
    if (strcmp(format, "tar") == 0)
        return is_usual_tar(head);
    if (strcmp(format, "zip") == 0)
        return is_usual_zip(head);
    if (strcmp(format, "7z") == 0)
        return is_named && is_known_7z(head);
    if (strcmp(format, "cab") == 0)
        return is_named && is_known_cab(head);
    if (strcmp(format, "cpio") == 0)
        return is_usual_cpio(head);
    /* Some builds of 7-Zip lack rar. */
    return strcmp(format, "rar") != 0;
}
