#include "parsers/archive/rar.h"

enum {
    COMMON_BYTES = 7,
    FILE_BLOCK = 0x74,
    SERVICE_BLOCK = 0x7A,
    HAS_LARGE_SIZES = 0x100,
    HAS_DATA = 0x8000,
    CRC_OFFSET = 16,
    HIGH_SIZE_OFFSET = 32,
};

static uint32_t field_at(gb_bytes header, size_t offset)
{
    gb_cursor cursor = gb_cursor_over(gb_bytes_slice(header, offset, sizeof(uint32_t)));
    uint32_t value;
    return gb_cursor_le32(&cursor, &value) ? value : 0;
}

/* A block starts with its CRC, type, flags and size. The file's signature is such a block too. */
bool gb_rar_next_crc(gb_cursor *blocks, uint32_t *ret_crc)
{
    for (;;) {
        gb_cursor common = *blocks;
        uint8_t type;
        uint16_t flags;
        uint16_t size;
        gb_bytes header;
        if (!gb_cursor_skip(&common, 2) || !gb_cursor_u8(&common, &type) ||
            !gb_cursor_le16(&common, &flags) || !gb_cursor_le16(&common, &size) || size < COMMON_BYTES ||
            !gb_cursor_take(blocks, size, &header))
            return false;
        bool is_like_file = type == FILE_BLOCK || type == SERVICE_BLOCK;
        uint64_t data_size = is_like_file || flags & HAS_DATA ? field_at(header, COMMON_BYTES) : 0;
        if (is_like_file && flags & HAS_LARGE_SIZES)
            data_size |= (uint64_t)field_at(header, HIGH_SIZE_OFFSET) << 32;
        if (!gb_cursor_skip(blocks, data_size))
            return false;
        *ret_crc = field_at(header, CRC_OFFSET);
        if (type == FILE_BLOCK)
            return true;
    }
}
