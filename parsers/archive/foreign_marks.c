#include "parsers/archive/foreign_marks.h"

#include <ctype.h>
#include <isa-l/crc.h>

#include "parsers/archive/disc_tree.h"
#include "parsers/archive/tar_header.h"
#include "parsers/archive/text.h"
#include "parsers/codec/codec.h"
#include "parsers/codec/trailer.h"

#define MARK(text)                                \
    {                                             \
        (const uint8_t *)(text), sizeof(text) - 1 \
    }
#define DMG_MARK "koly\0\0\0\4\0\0\2\0"
#define SECTOR_BYTES 512

/* Places are counted from the start of the container. */
typedef struct {
    size_t place;
    gb_bytes magic;
    size_t field_place;
    gb_bytes field;
    bool (*fits)(gb_bytes container);
} mark;

static bool has_at(gb_bytes bytes, size_t place, gb_bytes text)
{
    return gb_bytes_starts(gb_bytes_from(bytes, place), text);
}

static bool is_between(gb_bytes bytes, size_t place, size_t size, uint64_t least, uint64_t most)
{
    uint64_t number = gb_disc_number(bytes, place, size);
    return bytes.size >= place + size && number >= least && number <= most;
}

static bool is_power(gb_bytes bytes, size_t place, size_t size)
{
    return __builtin_popcountll(gb_disc_number(bytes, place, size)) == 1;
}

/* The method, and the size of the name. */
static bool fits_zip(gb_bytes bytes)
{
    return is_between(bytes, 8, 2, 0, 99) && is_between(bytes, 26, 2, 0, 4096);
}

static bool fits_cpio(gb_bytes bytes)
{
    gb_bytes rest = gb_bytes_slice(bytes, 0, 4 * GB_KIB);
    return gb_bytes_span(gb_bytes_slice(bytes, 0, 76), "0123456789abcdefABCDEF") == 76 &&
           gb_bytes_has(rest, 0);
}

/* The flags, and the effort that the packer made. */
static bool fits_gzip(gb_bytes bytes)
{
    return is_between(bytes, 3, 1, 0, 31) && is_between(bytes, 8, 1, 0, 4) && bytes.data[8] % 2 == 0;
}

static bool fits_bzip2(gb_bytes bytes)
{
    return gb_bzip2_codec.detect(bytes);
}

static bool fits_arj(gb_bytes bytes)
{
    uint64_t size = gb_disc_number(bytes, 2, 2);
    return size >= 30 && size <= 2600 && bytes.size >= size + 8 &&
           crc32_gzip_refl(0, bytes.data + 4, size) == gb_disc_number(bytes, 4 + size, 4);
}

/* The method, and the level of the header. */
static bool fits_lha(gb_bytes bytes)
{
    return is_between(bytes, 20, 1, 0, 3) && (isdigit(bytes.data[5]) || bytes.data[5] == 'd');
}

/* The size of a block, the first block of data, and two counts for a group. */
static bool fits_ext(gb_bytes bytes)
{
    return is_between(bytes, 1048, 4, 0, 6) &&
           gb_disc_number(bytes, 1044, 4) == (gb_disc_number(bytes, 1048, 4) == 0) &&
           is_between(bytes, 1056, 4, GB_MAX(gb_disc_number(bytes, 1060, 4), 1),
                      gb_disc_number(bytes, 1060, 4));
}

/* A jump, the sizes of a sector and a cluster, and the number of tables. */
static bool fits_fat(gb_bytes bytes)
{
    return (bytes.data[0] == 0xE9 || bytes.data[0] == 0xEB) && is_between(bytes, 11, 2, 512, 4096) &&
           is_power(bytes, 11, 2) && is_power(bytes, 13, 1) && is_between(bytes, 16, 1, 1, 4);
}

/* The size of a block, whose bytes have the other order. */
static bool fits_hfs(gb_bytes bytes)
{
    return is_power(bytes, 1064, 4);
}

/* The version, in either order of bytes. */
static bool fits_squashfs(gb_bytes bytes)
{
    return is_between(bytes, 28, 2, 1, 4) ||
           (is_between(bytes, 28, 1, 0, 0) && is_between(bytes, 29, 1, 1, 4));
}

static bool fits_pe(gb_bytes bytes)
{
    return has_at(bytes, gb_disc_number(bytes, 60, 4), GB_LITERAL("PE\0\0"));
}

/* The number of sections, and the subsystem. */
static bool fits_te(gb_bytes bytes)
{
    return is_between(bytes, 4, 1, 1, 32) && is_between(bytes, 5, 1, 0, 16) &&
           gb_bytes_has(gb_bytes_slice(bytes, 0, 40), 0);
}

/* The version and the size. Text has no NUL, and a short name in a tar has nothing after it. */
static bool fits_flash(gb_bytes bytes)
{
    gb_bytes start = gb_bytes_slice(bytes, 0, sizeof((gb_tar_block *)0)->name);
    return is_between(bytes, 3, 1, 0, 63) && is_between(bytes, 4, 4, 0, 1 << 29) &&
           !gb_all_zeros(gb_bytes_from(start, gb_bytes_index(start, 0)));
}

static bool fits_intel_hex(gb_bytes bytes)
{
    gb_bytes digits = gb_bytes_slice(bytes, 1, GB_KIB);
    digits.size = gb_bytes_span(digits, "0123456789abcdefABCDEF");
    unsigned sum = 0;
    for (size_t i = 0; i < digits.size; i++) {
        unsigned value = isdigit(digits.data[i]) ? digits.data[i] - '0' : (digits.data[i] | 0x20) - 'a' + 10;
        sum += i % 2 == 0 ? value << 4 : value;
    }
    return digits.size >= 12 && has_at(digits, 6, GB_LITERAL("0")) && sum % 256 == 0;
}

/* At the start of a file, these are readings like any other. */
static const mark read_here[] = {
    {0, MARK("7z\xBC\xAF\x27\x1C")},
    {0, MARK("Rar!\x1A\x07")},
    {0, MARK("MSCF\0\0\0\0")},
    {0, MARK("!<arch>\n"), 66, MARK("`\n")},
    {0, MARK("\xED\xAB\xEE\xDB"), 96, MARK("\x8E\xAD\xE8\1")},
    {0, MARK("PK\3\4"), .fits = fits_zip},
    {0, MARK("07070"), .fits = fits_cpio},
    {257, MARK("ustar"), .fits = gb_tar_is_header},
    {0, MARK("\x1F\x8B\x08"), .fits = fits_gzip},
    {0, MARK("BZh"), .fits = fits_bzip2},
    {0, MARK("\3757zXZ\0")},
    {0, MARK("\x28\xB5\x2F\xFD")},
    /* The first descriptor of an ISO or UDF disc lies beyond reach of the disc's start. */
    {1, MARK("CD001\1"), 0, MARK("\1")},
    {1, MARK("BEA01\1\0"), 0, MARK("\0")},
};

static const mark foreign[] = {
    {0, MARK("\x60\xEA"), 10, MARK("\2"), fits_arj},
    {2, MARK("-lh"), 6, MARK("-"), fits_lha},
    {2, MARK("-lz"), 6, MARK("-"), fits_lha},
    {0, MARK("xar!\0"), 6, MARK("\0")},
    {0, MARK("MSWIM\0\0\0")},
    {0, MARK("ITSF\3\0\0\0\x60\0\0\0")},
    {0, MARK("ITOLITLS\1\0\0\0")},
    {0, MARK("\xD0\xCF\x11\xE0\xA1\xB1\x1A\xE1")},
    {0, MARK("SZDD\x88\xF0\x27\x33")},
    {4, MARK("\xEF\xBE\xAD\xDENullsoftInst")},
    {0, MARK("FLV\1"), 5, MARK("\0\0\0\x09\0\0\0\0")},
    {0, MARK("hsqs"), .fits = fits_squashfs},
    {0, MARK("sqsh"), .fits = fits_squashfs},
    {0, MARK("shsq"), .fits = fits_squashfs},
    {0, MARK("qshs"), .fits = fits_squashfs},
    {16, MARK("Compressed ROMFS"), 0, MARK("\x45\x3D\xCD\x28")},
    {16, MARK("Compressed ROMFS"), 0, MARK("\x28\xCD\x3D\x45")},
    {1080, MARK("\x53\xEF"), .fits = fits_ext},
    {510, MARK("\x55\xAA"), .fits = fits_fat},
    {3, MARK("NTFS    \0")},
    {32, MARK("NXSB\0"), 39, MARK("\0")},
    {1024, MARK("H+\0\4"), .fits = fits_hfs},
    {1024, MARK("HX\0\5"), .fits = fits_hfs},
    {512, MARK("EFI PART\0\0\1\0")},
    {0, MARK("ER\2\0"), 512, MARK("PM\0\0")},
    {0, MARK("ER\4\0"), 1024, MARK("PM\0\0")},
    {0, MARK("ER\x08\0"), 2048, MARK("PM\0\0")},
    {0, MARK("gDla4\0\0\0")},
    {0, MARK("\x3A\xFF\x26\xED\1\0")},
    {0, MARK("QFI\xFB\0\0\0")},
    {0, MARK("KDMV"), 5, MARK("\0\0\0")},
    {0, MARK("conectix\0\0")},
    {0, MARK("vhdxfile"), 511, MARK("\0")},
    {64, MARK("\x7F\x10\xDA\xBE"), 70, MARK("\1\0")},
    {0, MARK(DMG_MARK)},
    /* The capsules and volumes of UEFI. */
    {0, MARK("\xBD\x86\x66\x3B\x76\x0D\x30\x40")},
    {0, MARK("\x8B\xA6\x3C\x4A\x23\x77\xFB\x48")},
    {0, MARK("\xB9\x82\x91\x53\xB5\xAB\x91\x43")},
    {16, MARK("\xD9\x54\x93\x7A\x68\x04\x4A\x44")},
    {16, MARK("\x78\xE5\x8C\x8C\x3D\x8A\x1C\x4F")},
};

/* 7-Zip seeks these nowhere else, or they are too short to be sought. */
static const mark only_at_start[] = {
    {0, MARK("MZ"), .fits = fits_pe},
    {0, MARK("VZ"), .fits = fits_te},
    {0, MARK("\177ELF")},
    {1, MARK("\xFA\xED\xFE")},
    {0, MARK("\xFE\xED\xFA")},
    {0, MARK("\xCA\xFE\xBA\xBE\0\0\0")},
    {0, MARK("\xB9\xFA\xF1\x0E")},
    {0, MARK("\x8F\xAF\xAC\x84")},
    {0, MARK("FWS"), .fits = fits_flash},
    {0, MARK("CWS"), .fits = fits_flash},
    {0, MARK("ZWS"), .fits = fits_flash},
    {0, MARK("vhdxfile"), 64 << 10, MARK("head")},
    {0, MARK(":"), .fits = fits_intel_hex},
    {0, MARK("# Disk DescriptorFile")},
};

/* The marks of this many bytes are still part of a header at the very start. */
#define FIRST_BYTES 16

static bool starts(gb_bytes container, const mark *row)
{
    return has_at(container, row->place, row->magic) &&
           (row->field.size == 0 || has_at(container, row->field_place, row->field)) &&
           (!row->fits || row->fits(container));
}

static bool starts_any(gb_bytes head, const mark *rows, size_t count, bool lies_first)
{
    for (size_t i = 0; i < count; i++) {
        if ((rows[i].place <= FIRST_BYTES) == lies_first && starts(head, &rows[i]))
            return true;
    }
    return false;
}

bool gb_marks_start_foreign(gb_bytes head)
{
    return starts_any(head, foreign, GB_COUNT(foreign), true) ||
           starts_any(head, only_at_start, GB_COUNT(only_at_start), true);
}

bool gb_marks_lie_within(gb_bytes head)
{
    return starts_any(head, foreign, GB_COUNT(foreign), false);
}

static const mark *sought_row(size_t index)
{
    return index < GB_COUNT(read_here) ? &read_here[index] : &foreign[index - GB_COUNT(read_here)];
}

#define SOUGHT_ROWS (GB_COUNT(read_here) + GB_COUNT(foreign))
_Static_assert(SOUGHT_ROWS <= 64, "a row is a bit");

/* The rows that have each byte first, and second, rule out nearly every place at once. */
bool gb_marks_show_container(gb_bytes bytes)
{
    uint64_t first[256] = {0};
    uint64_t second[256] = {0};
    for (size_t i = 0; i < SOUGHT_ROWS; i++) {
        first[sought_row(i)->magic.data[0]] |= UINT64_C(1) << i;
        second[sought_row(i)->magic.data[1]] |= UINT64_C(1) << i;
    }
    for (size_t at = 0; at + 1 < bytes.size; at++) {
        for (uint64_t rows = first[bytes.data[at]] & second[bytes.data[at + 1]]; rows; rows &= rows - 1) {
            const mark *row = sought_row((size_t)__builtin_ctzll(rows));
            if (at >= row->place && starts(gb_bytes_from(bytes, at - row->place), row))
                return true;
        }
    }
    return false;
}

/* Four entries, each with its state first and its type at 4. */
bool gb_marks_show_partitions(gb_bytes head)
{
    bool has_partition = false;
    if (!has_at(head, SECTOR_BYTES - 2, GB_LITERAL("\x55\xAA")))
        return false;
    for (size_t at = 446; at < SECTOR_BYTES - 2; at += 16) {
        if (head.data[at] & 0x7F)
            return false;
        has_partition |= head.data[at + 4] != 0;
    }
    return has_partition;
}

bool gb_marks_end_dmg(gb_bytes tail)
{
    return tail.size >= SECTOR_BYTES && has_at(tail, tail.size - SECTOR_BYTES, GB_LITERAL(DMG_MARK));
}
