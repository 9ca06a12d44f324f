#include <stdlib.h>
#include <utf8proc.h>

#include "parsers/archive/path.h"
#include "parsers/archive/rar.h"
#include "parsers/archive/text.h"
#include "worker/base/utf8.h"

#define SIGNATURE GB_LITERAL("Rar!\x1A\x07\x01\0")

enum {
    CRC_BYTES = 4,
    TIME_BYTES = 4,
    SMALLEST_BLOCK_BYTES = 7,
    NUMBER_BITS = 56,

    MAIN_BLOCK = 1,
    FILE_BLOCK = 2,
    SERVICE_BLOCK = 3,
    END_BLOCK = 5,

    HAS_EXTRA = 1,
    HAS_DATA = 2,
    IS_SPLIT = 8 | 16,
    IS_VOLUME = 1,
    HAS_VOLUME_NUMBER = 2,
    HAS_QUICK_OPEN = 1,
    HAS_RECOVERY = 2,
    IS_FOLDER = 1,
    HAS_TIME = 2,
    HAS_CRC = 4,
    METHOD_MASK = 7 << 7,

    LOCATOR = 1,
    HASH = 2,
    VERSION = 4,
    REDIRECTION = 5,

    UNIX_SYMLINK = 1,
    WINDOWS_SYMLINK = 2,
    HARD_LINK = 4,
};

typedef struct {
    const uint8_t *start;
    const uint8_t *header_end;
    uint64_t type;
    bool is_split;
    gb_cursor fields;
    gb_cursor extra;
    gb_cursor data;
} rar_block;

/* A service has the header of a file. */
typedef struct {
    uint64_t flags;
    uint64_t size;
    uint64_t attributes;
    uint32_t crc;
    uint64_t compression;
    gb_bytes name;
} file_fields;

/* libarchive reads eight bytes of a number and skips a ninth. A tenth would start its next field. */
static bool take_number(gb_cursor *cursor, uint64_t *ret_value)
{
    uint8_t byte;
    *ret_value = 0;
    for (unsigned shift = 0; shift < NUMBER_BITS && gb_cursor_u8(cursor, &byte); shift += 7) {
        *ret_value |= (uint64_t)(byte & 0x7F) << shift;
        if (byte < 0x80)
            return true;
    }
    return gb_cursor_u8(cursor, &byte) && byte == 0;
}

static bool take_sized(gb_cursor *cursor, gb_cursor *ret_part)
{
    uint64_t size;
    return take_number(cursor, &size) && gb_cursor_split(cursor, size, ret_part);
}

/* The extra records end the block's header. */
static bool take_block(gb_cursor *blocks, rar_block *ret_block)
{
    gb_cursor *header = &ret_block->extra;
    uint64_t flags;
    uint64_t extra_size = 0;
    uint64_t data_size = 0;
    ret_block->start = gb_cursor_rest(blocks).data;
    if (!gb_cursor_skip(blocks, CRC_BYTES) || !take_sized(blocks, header) ||
        !take_number(header, &ret_block->type) || !take_number(header, &flags) ||
        (flags & HAS_EXTRA && !take_number(header, &extra_size)) ||
        (flags & HAS_DATA && !take_number(header, &data_size)))
        return false;
    ret_block->is_split = flags & IS_SPLIT;
    ret_block->header_end = gb_cursor_rest(blocks).data;
    return extra_size <= header->left &&
           gb_cursor_split(header, header->left - extra_size, &ret_block->fields) &&
           gb_cursor_split(blocks, data_size, &ret_block->data);
}

/* In any bytes that follow the name, libarchive would read on. */
static bool read_file_fields(gb_cursor fields, file_fields *ret_file)
{
    uint64_t system;
    gb_cursor name;
    ret_file->crc = 0;
    if (!take_number(&fields, &ret_file->flags) || !take_number(&fields, &ret_file->size) ||
        !take_number(&fields, &ret_file->attributes) ||
        !gb_cursor_skip(&fields, ret_file->flags & HAS_TIME ? TIME_BYTES : 0) ||
        (ret_file->flags & HAS_CRC && !gb_cursor_le32(&fields, &ret_file->crc)) ||
        !take_number(&fields, &ret_file->compression) || !take_number(&fields, &system) ||
        !take_sized(&fields, &name))
        return false;
    ret_file->name = gb_bytes_before(gb_cursor_rest(&name), 0);
    return fields.left == 0;
}

/* ---- The main block ---- */

/* unrar reads these copies in place of the bytes that they stand for. Each says how far before the service
 * those lie. */
static bool copies_are_true(gb_bytes whole, size_t offset)
{
    gb_cursor rest = gb_cursor_over(gb_bytes_from(whole, offset));
    rar_block service;
    file_fields file;
    if (!take_block(&rest, &service) || !read_file_fields(service.fields, &file) ||
        file.size != service.data.left)
        return false;
    while (service.data.left > 0) {
        gb_cursor record;
        gb_cursor copy;
        uint64_t flags;
        uint64_t distance;
        if (!gb_cursor_skip(&service.data, CRC_BYTES) || !take_sized(&service.data, &record) ||
            !take_number(&record, &flags) || !take_number(&record, &distance) ||
            !take_sized(&record, &copy) || distance > offset ||
            !gb_bytes_starts(gb_bytes_from(whole, offset - distance), gb_cursor_rest(&copy)))
            return false;
    }
    return true;
}

/* libarchive reads one locator, and takes whatever follows it for the next block. */
static bool locator_agrees(gb_cursor extra, gb_bytes whole)
{
    gb_cursor record;
    uint64_t type;
    uint64_t flags;
    uint64_t copies = 0;
    uint64_t recovery;
    if (!take_sized(&extra, &record) || !take_number(&record, &type) || !take_number(&record, &flags) ||
        (flags & HAS_QUICK_OPEN && !take_number(&record, &copies)) ||
        (flags & HAS_RECOVERY && !take_number(&record, &recovery)))
        return false;
    if (type != LOCATOR || record.left > 0 || extra.left > 0)
        return false;
    return copies == 0 || (copies < whole.size && copies_are_true(whole, SIGNATURE.size + copies));
}

static bool main_agrees(rar_block *block, gb_bytes whole)
{
    uint64_t flags;
    if (block->start != whole.data + SIGNATURE.size || !take_number(&block->fields, &flags) ||
        flags & HAS_VOLUME_NUMBER)
        return false;
    return block->fields.left == 0 && block->data.left == 0 &&
           (block->extra.left == 0 || locator_agrees(block->extra, whole));
}

/* unrar and 7-Zip go on to the files beside it that are named as its volumes. */
static bool asks_for_volumes(const rar_block *block)
{
    gb_cursor fields = block->fields;
    uint64_t flags;
    return (block->type == MAIN_BLOCK || block->type == END_BLOCK) && take_number(&fields, &flags) &&
           flags & IS_VOLUME;
}

/* ---- Members ---- */

/* unrar drops U+FFFE, which marks bytes that it has mapped, and has its own way with what is not UTF-8. */
static bool is_decoded_otherwise(gb_bytes text)
{
    return !gb_utf8_valid(text) || gb_text_has(text, "\xEF\xBF\xBE");
}

/* unrar also writes "_" for a backslash in a name from Windows. */
bool gb_rar_respells(const gb_entry *entry)
{
    return is_decoded_otherwise(entry->path) || is_decoded_otherwise(entry->target) ||
           gb_bytes_has(entry->path, '\\');
}

/* libarchive joins the letters of a target with their accents, as it does those of a name. */
static bool is_composed_from(gb_bytes target, gb_bytes stored)
{
    uint8_t *composed = NULL;
    utf8proc_ssize_t size = utf8proc_map(stored.data, (utf8proc_ssize_t)stored.size, &composed,
                                         UTF8PROC_STABLE | UTF8PROC_COMPOSE);
    bool is_same = size > 0 && gb_bytes_equal(gb_bytes_at(composed, (size_t)size), target);
    free(composed);
    return is_same;
}

/* libarchive gives a junction, or a copy of another file, as an empty file. */
static bool redirection_agrees(gb_cursor record, gb_entry *entry)
{
    uint64_t type;
    uint64_t flags;
    gb_cursor target;
    if (!take_number(&record, &type) || !take_number(&record, &flags) || !take_sized(&record, &target))
        return false;
    bool is_symlink = type == UNIX_SYMLINK || type == WINDOWS_SYMLINK;
    bool is_respelled = !gb_bytes_equal(gb_cursor_rest(&target), entry->target);
    entry->has_joined_target |= is_respelled;
    return (is_symlink || type == HARD_LINK) && is_symlink == (entry->type == GB_ENTRY_SYMLINK) &&
           (!is_respelled || is_composed_from(entry->target, gb_cursor_rest(&target)));
}

/* unrar turns the backslashes of any target but that of a symlink from Unix. */
static bool has_turned_target(gb_cursor record, const gb_entry *entry)
{
    uint64_t type;
    return take_number(&record, &type) && type != UNIX_SYMLINK && gb_bytes_has(entry->target, '\\');
}

/* libarchive stops at a record that it does not know, and ignores the size of one that it knows. It adds a
 * version to the member's name, where 7-Zip keeps the name. */
static gb_header_doubt check_records(gb_cursor extra, gb_entry *entry)
{
    bool is_link = false;
    bool is_turned = false;
    bool has_version = false;
    while (extra.left > 0) {
        gb_cursor record;
        uint64_t type;
        if (!take_sized(&extra, &record) || !take_number(&record, &type) ||
            (type == REDIRECTION && !redirection_agrees(record, entry)))
            return GB_HEADER_DIFFERS;
        is_link |= type == REDIRECTION;
        is_turned |= type == REDIRECTION && has_turned_target(record, entry);
        has_version |= type == VERSION;
    }
    if (is_link != (entry->target.size > 0))
        return GB_HEADER_DIFFERS;
    if (is_turned)
        return GB_HEADER_HAS_OTHER_TARGET;
    return has_version ? GB_HEADER_HAS_MORE : GB_HEADER_AGREES;
}

/* The decoders differ on data that no packer writes, such as a match from before the window. libarchive takes
 * a CRC of zero for none, and may not reach a hash that is not the first record. unrar prefers any hash. */
static bool has_checked_sum(const file_fields *file, gb_cursor extra)
{
    gb_cursor record;
    uint64_t type;
    bool has_hash = false;
    for (bool is_first = true; take_sized(&extra, &record) && take_number(&record, &type); is_first = false) {
        if (type == HASH && !is_first)
            return false;
        has_hash |= type == HASH;
    }
    return has_hash || file->crc != 0;
}

/* libarchive joins letters with their accents. It also adds any version that it finds in the slack of another
 * record, which the others do not see. */
static bool names_agree(gb_bytes stored, gb_bytes path)
{
    return gb_ascii_prefix(stored) == stored.size
               ? gb_bytes_equal(stored, path)
               : gb_bytes_equal(gb_path_ascii_end(stored), gb_path_ascii_end(path));
}

/* libarchive knows a folder by its attributes, and the others by a flag. */
static gb_header_doubt check_member(const rar_block *block, gb_entry *entry, const uint8_t *position)
{
    file_fields file;
    if (!entry || position != block->header_end || !read_file_fields(block->fields, &file))
        return GB_HEADER_DIFFERS;
    if (gb_rar_hides_link(file.attributes) || (entry->type == GB_ENTRY_DIR && !(file.flags & IS_FOLDER)) ||
        (entry->type == GB_ENTRY_FILE && entry->size != file.size))
        return GB_HEADER_DIFFERS;
    entry->has_joined_accent = gb_rar_has_loose_accent(file.name);
    gb_header_doubt doubt = check_records(block->extra, entry);
    if (doubt != GB_HEADER_HAS_MORE && !names_agree(file.name, entry->path))
        return GB_HEADER_DIFFERS;
    if (!(file.compression & METHOD_MASK) || (block->data.left == 0 && entry->size == 0))
        return doubt;
    /* The CRC of an empty file is zero. */
    bool has_sum = entry->size == 0 || has_checked_sum(&file, block->extra);
    return GB_MAX(doubt, has_sum ? GB_HEADER_IS_COMPRESSED : GB_HEADER_HAS_NO_SUM);
}

/* 7-Zip writes a stream of NTFS as a file of its own. */
static gb_header_doubt check_service(const rar_block *block)
{
    file_fields file;
    if (!read_file_fields(block->fields, &file))
        return GB_HEADER_DIFFERS;
    return gb_bytes_is(file.name, "STM") ? GB_HEADER_HAS_MORE : GB_HEADER_AGREES;
}

gb_header_doubt gb_rar5_check_next(gb_cursor *blocks, gb_bytes whole, gb_entry *entry, size_t offset)
{
    gb_header_doubt doubt = GB_HEADER_AGREES;
    if (blocks->left == whole.size && !gb_cursor_accept(blocks, SIGNATURE))
        return GB_HEADER_DIFFERS;
    while (blocks->left >= SMALLEST_BLOCK_BYTES) {
        rar_block block;
        gb_cursor rest = *blocks;
        /* libarchive says best what is wrong with such a block. If it does not, the last call ends here too.
         */
        if (!take_block(&rest, &block))
            return entry ? doubt : GB_HEADER_DIFFERS;
        *blocks = rest;
        if (block.is_split || asks_for_volumes(&block))
            return GB_HEADER_IS_SPLIT;
        if (block.type == END_BLOCK)
            break;
        gb_header_doubt own = GB_HEADER_DIFFERS;
        if (block.type == FILE_BLOCK)
            own = check_member(&block, entry, whole.data + offset);
        else if (block.type == SERVICE_BLOCK)
            own = check_service(&block);
        else if (block.type == MAIN_BLOCK && main_agrees(&block, whole))
            own = GB_HEADER_AGREES;
        doubt = GB_MAX(doubt, own);
        if (block.type == FILE_BLOCK)
            return doubt;
    }
    return entry ? GB_HEADER_DIFFERS : doubt;
}
