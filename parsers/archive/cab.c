/* The folders of a cab, after [MS-CAB] and [MS-PATCH]. */
#include "parsers/archive/cab.h"

#include "parsers/archive/disc_tree.h"
#include "parsers/archive/text.h"

enum {
    FOLDER_COUNT = 26,
    FLAGS = 30,
    HEADER_BYTES = 36,
    HAS_RESERVES = 4,
    RESERVE_SIZES_BYTES = 4,
    FOLDER_BLOCK_COUNT = 4,
    FOLDER_METHOD = 6,
    FOLDER_BYTES = 8,
    BLOCK_HEADER_BYTES = 8,
    METHOD_MASK = 15,
    LZX = 3,
    TRANSLATES_CALLS = 0x8000,
    HAS_HUGE_RANGE = 0x4000,
    TRANSLATED_BLOCKS = 32768,
};

/* LZX starts with a bit for whether it translates the calls of x86 code, and then their range. libarchive
 * alone takes that for a signed number, and translates past the first GiB. */
static bool is_translated_alike(gb_bytes folder, gb_bytes data)
{
    uint64_t first_bits = gb_disc_number(data, 0, 2);
    return !(first_bits & TRANSLATES_CALLS) ||
           (!(first_bits & HAS_HUGE_RANGE) &&
            gb_disc_number(folder, FOLDER_BLOCK_COUNT, 2) <= TRANSLATED_BLOCKS);
}

gb_cab_folders gb_cab_check_folders(gb_bytes whole)
{
    gb_cab_folders found = GB_CAB_AGREES;
    size_t sizes_bytes = gb_disc_number(whole, FLAGS, 2) & HAS_RESERVES ? RESERVE_SIZES_BYTES : 0;
    gb_bytes reserves = gb_bytes_slice(whole, HEADER_BYTES, sizes_bytes);
    gb_bytes folder = gb_bytes_from(whole, HEADER_BYTES + sizes_bytes + gb_disc_number(reserves, 0, 2));
    for (uint64_t count = gb_disc_number(whole, FOLDER_COUNT, 2); count > 0; count--) {
        uint64_t start = gb_disc_number(folder, 0, 4) + BLOCK_HEADER_BYTES + gb_disc_number(reserves, 3, 1);
        bool is_lzx = (gb_disc_number(folder, FOLDER_METHOD, 1) & METHOD_MASK) == LZX;
        if (is_lzx && !is_translated_alike(folder, gb_bytes_from(whole, start)))
            return GB_CAB_DIFFERS;
        if (is_lzx)
            found = GB_CAB_HAS_LZX;
        folder = gb_bytes_from(folder, FOLDER_BYTES + gb_disc_number(reserves, 2, 1));
    }
    return found;
}
