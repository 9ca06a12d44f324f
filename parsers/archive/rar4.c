#include "parsers/archive/disc_tree.h"
#include "parsers/archive/rar.h"
#include "parsers/archive/text.h"

enum {
    COMMON_BYTES = 7,
    MAIN_BLOCK = 0x73,
    FILE_BLOCK = 0x74,
    OLD_SERVICE_BLOCK = 0x77,
    RECOVERY_BLOCK = 0x78,
    SERVICE_BLOCK = 0x7A,
    END_BLOCK = 0x7B,
    IS_VOLUME = 1,
    IS_SPLIT = 1 | 2,
    HAS_LARGE_SIZES = 0x100,
    HAS_UNICODE_NAME = 0x200,
    HAS_DATA = 0x8000,
    SIZE_OFFSET = 11,
    SYSTEM_OFFSET = 15,
    CRC_OFFSET = 16,
    METHOD_OFFSET = 25,
    NAME_SIZE_OFFSET = 26,
    ATTRIBUTES_OFFSET = 28,
    HIGH_SIZE_OFFSET = 32,
    UNIX = 3,
    STORED = 0x30,
    HIGH_BYTE_OF_ACCENTS = 3,
    OLD_STREAM = 0x105,
    MAX_NAME_UNITS = 1023, /* 7-Zip cuts a longer one */
};

typedef struct {
    uint8_t type;
    uint16_t flags;
    gb_bytes header;
    gb_bytes data;
} rar_block;

static bool is_like_file(const rar_block *block)
{
    return block->type == FILE_BLOCK || block->type == SERVICE_BLOCK;
}

/* A block starts with its CRC, type, flags and size. The file's signature is such a block too. */
static bool take_block(gb_cursor *blocks, rar_block *ret_block)
{
    gb_cursor common = *blocks;
    uint16_t size;
    if (!gb_cursor_skip(&common, 2) || !gb_cursor_u8(&common, &ret_block->type) ||
        !gb_cursor_le16(&common, &ret_block->flags) || !gb_cursor_le16(&common, &size) ||
        size < COMMON_BYTES || !gb_cursor_take(blocks, size, &ret_block->header))
        return false;
    bool has_data = is_like_file(ret_block) || ret_block->flags & HAS_DATA;
    uint64_t data_size = has_data ? gb_disc_number(ret_block->header, COMMON_BYTES, 4) : 0;
    if (is_like_file(ret_block) && ret_block->flags & HAS_LARGE_SIZES)
        data_size |= gb_disc_number(ret_block->header, HIGH_SIZE_OFFSET, 4) << 32;
    return gb_cursor_take(blocks, data_size, &ret_block->data);
}

bool gb_rar_next_crc(gb_cursor *blocks, uint32_t *ret_crc)
{
    rar_block block;
    while (take_block(blocks, &block)) {
        *ret_crc = (uint32_t)gb_disc_number(block.header, CRC_OFFSET, 4);
        if (block.type == FILE_BLOCK)
            return true;
    }
    return false;
}

static gb_bytes name_of(const rar_block *block)
{
    return gb_bytes_slice(block->header, HIGH_SIZE_OFFSET + (block->flags & HAS_LARGE_SIZES ? 8 : 0),
                          gb_disc_number(block->header, NAME_SIZE_OFFSET, 2));
}

/* Counts the units that one step of a packed name gives: a low byte, a low byte under the usual high one,
 * both bytes, or a run from the plain name. Zero if it is cut short, or gives a NUL. */
static size_t take_units(gb_cursor *packed, unsigned step, uint8_t high, gb_bytes plain_rest)
{
    uint8_t first;
    uint8_t second = 0;
    if (!gb_cursor_u8(packed, &first))
        return 0;
    bool has_second = step == 2 || (step == 3 && first & 0x80);
    if (has_second && !gb_cursor_u8(packed, &second))
        return 0;
    if (step < 3)
        return first != 0 || (step == 1 ? high : second) != 0;
    gb_bytes run = gb_bytes_slice(plain_rest, 0, (first & 0x7FU) + 2);
    bool has_nul = high == 0 && gb_bytes_has(run, (uint8_t)-second);
    return run.size == (first & 0x7FU) + 2 && !has_nul ? run.size : 0;
}

/* A Unicode name follows the plain one, and every reader prefers it. But each has its own limit to its
 * length, and its own way with a step that reaches too far. */
static bool has_one_name(const rar_block *block)
{
    gb_bytes field = name_of(block);
    gb_bytes plain = gb_bytes_before(field, 0);
    if (!(block->flags & HAS_UNICODE_NAME) || plain.size == field.size)
        return true;
    gb_cursor packed = gb_cursor_over(gb_bytes_from(field, plain.size + 1));
    uint8_t high;
    uint8_t steps = 0;
    size_t count = 0;
    if (!gb_cursor_u8(&packed, &high))
        return false;
    for (unsigned i = 0; packed.left > 0; i = (i + 1) % 4) {
        if (i == 0 && !gb_cursor_u8(&packed, &steps))
            return false;
        size_t units = take_units(&packed, steps >> (6 - 2 * i) & 3, high, gb_bytes_from(plain, count));
        if (units == 0)
            return false;
        count += units;
    }
    return count > 0 && count <= GB_MIN(field.size, MAX_NAME_UNITS);
}

/* libarchive takes the packed bytes for the target, whatever their method and on any system like Unix. */
static bool is_plain_link(const rar_block *block, const gb_entry *entry)
{
    return gb_disc_number(block->header, SYSTEM_OFFSET, 1) == UNIX &&
           gb_disc_number(block->header, METHOD_OFFSET, 1) == STORED &&
           gb_disc_number(block->header, SIZE_OFFSET, 4) == block->data.size &&
           gb_bytes_equal(block->data, entry->target);
}

static bool member_agrees(const rar_block *block, const gb_entry *entry, const uint8_t *position)
{
    if (!has_one_name(block) || gb_rar_hides_link(gb_disc_number(block->header, ATTRIBUTES_OFFSET, 4)))
        return false;
    const uint8_t *end = block->header.data + block->header.size;
    if (entry->type == GB_ENTRY_SYMLINK)
        return position == end + block->data.size && is_plain_link(block, entry);
    return position == end;
}

static gb_header_doubt check_member(const rar_block *block, gb_entry *entry, const uint8_t *position)
{
    if (!entry || !member_agrees(block, entry, position))
        return GB_HEADER_DIFFERS;
    entry->has_joined_accent =
        gb_rar_has_loose_accent(name_of(block)) || gb_bytes_has(name_of(block), HIGH_BYTE_OF_ACCENTS);
    bool is_stored = gb_disc_number(block->header, METHOD_OFFSET, 1) == STORED;
    return is_stored || (block->data.size == 0 && entry->size == 0) ? GB_HEADER_AGREES
                                                                    : GB_HEADER_IS_COMPRESSED;
}

/* To tell whether data follows, unrar goes by the type and 7-Zip by the flag. */
static bool has_sure_size(const rar_block *block)
{
    bool is_service =
        block->type == SERVICE_BLOCK || block->type == OLD_SERVICE_BLOCK || block->type == RECOVERY_BLOCK;
    return is_service ? block->flags & HAS_DATA && block->data.size <= UINT32_MAX : block->data.size == 0;
}

/* unrar also goes on to the next volume for the rest of a comment, and then stays there. */
static bool asks_for_volumes(const rar_block *block)
{
    if (is_like_file(block))
        return block->flags & IS_SPLIT;
    return (block->type == MAIN_BLOCK || block->type == END_BLOCK) && block->flags & IS_VOLUME;
}

static bool is_stream(const rar_block *block)
{
    if (block->type == OLD_SERVICE_BLOCK)
        return gb_disc_number(block->header, SIZE_OFFSET, 2) == OLD_STREAM;
    return block->type == SERVICE_BLOCK && gb_bytes_is(gb_bytes_before(name_of(block), 0), "STM");
}

gb_header_doubt gb_rar4_check_next(gb_cursor *blocks, gb_bytes whole, gb_entry *entry, size_t offset)
{
    gb_header_doubt doubt = GB_HEADER_AGREES;
    while (blocks->left >= COMMON_BYTES) {
        rar_block block;
        gb_cursor rest = *blocks;
        /* libarchive says best what is wrong with such a block. If it does not, the last call ends here too.
         */
        if (!take_block(&rest, &block))
            return entry ? doubt : GB_HEADER_DIFFERS;
        *blocks = rest;
        if (asks_for_volumes(&block))
            return GB_HEADER_IS_SPLIT;
        if (block.type == END_BLOCK)
            break;
        if (block.type == FILE_BLOCK) {
            gb_header_doubt own = check_member(&block, entry, whole.data + offset);
            return GB_MAX(doubt, own);
        }
        if (!has_sure_size(&block))
            return GB_HEADER_DIFFERS;
        if (is_stream(&block))
            doubt = GB_HEADER_HAS_MORE;
    }
    return entry ? GB_HEADER_DIFFERS : doubt;
}
