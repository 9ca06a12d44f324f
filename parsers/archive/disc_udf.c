/* UDF's tree, after ECMA-167, as programs write it in an image: one plain partition, and each file in one
 * run of sectors or within its own entry. Any other disc is not read to its end. */
#include "parsers/archive/disc_tree.h"
#include "parsers/archive/text.h"
#include "parsers/text/encoding.h"

enum {
    ANCHOR_SECTOR = 256,
    SMALLEST_SECTOR_BYTES = 256,
    LARGEST_SECTOR_BYTES = 4096,
    LAST_RECOGNITION_SECTOR = 31,
    TAG_ANCHOR = 2,
    TAG_POINTER = 3,
    TAG_PARTITION = 5,
    TAG_LOGICAL_VOLUME = 6,
    TAG_TERMINATOR = 8,
    TAG_FILE_SET = 256,
    TAG_FILE_NAME = 257,
    TAG_FILE = 261,
    TAG_EXTENDED_FILE = 266,
};

/* Where the fields lie. */
enum {
    TAG_SUM = 4,
    TAG_RESERVED = 5,
    TAG_CRC = 8,
    TAG_CRC_SIZE = 10,
    TAG_SECTOR = 12,
    TAG_BYTES = 16,
    ANCHOR_SEQUENCE_SIZE = 16,
    ANCHOR_SEQUENCE_SECTOR = 20,
    ANCHOR_FIELDS_BYTES = 16,
    PARTITION_START = 188,
    VOLUME_BLOCK_SIZE = 212,
    VOLUME_FILE_SET_BLOCK = 252,
    VOLUME_MAP_COUNT = 268,
    VOLUME_MAP_TYPE = 440,
    FILE_SET_ROOT_BLOCK = 404,
    FILE_STRATEGY = 20,
    FILE_TYPE = 27,
    FILE_FLAGS = 34,
    FILE_SIZE = 56,
    FILE_VARIABLE_PART = 176, /* after the sizes of the attributes and of the extents */
    EXTENDED_FILE_VARIABLE_PART = 216,
    NAME_FLAGS = 18,
    NAME_SIZE = 19,
    NAME_FILE_BLOCK = 24,
    NAME_PRIVATE_SIZE = 36,
    NAME_VARIABLE_PART = 38,
};

enum {
    DIRECT_STRATEGY = 4,
    PLAIN_MAP = 1,
    TYPE_FOLDER = 4,
    TYPE_LINK = 12,
    SHORT_EXTENTS = 0,
    LONG_EXTENTS = 1,
    CONTENT_IN_ENTRY = 3,
    LARGEST_RECORDED_EXTENT = 0x3FFFFFFF,
    IS_DELETED_OR_PARENT = 0x0C,
    WIDE_NAME = 16,
    CRC_POLYNOMIAL = 0x1021,
};

typedef struct {
    gb_disc_trees *trees;
    gb_bytes partition;
} udf_tree;

static gb_bytes sector_of(gb_bytes bytes, uint64_t sector)
{
    return gb_bytes_slice(bytes, sector * GB_SECTOR_BYTES, GB_SECTOR_BYTES);
}

static uint64_t tag_of(gb_bytes descriptor)
{
    return gb_disc_number(descriptor, 0, 2);
}

bool gb_disc_has_udf(gb_bytes head)
{
    static const char *const before[] = {"CD001", "CDW02", "BEA01", "BOOT2", "TEA01", NULL};
    for (uint64_t sector = GB_FIRST_DESCRIPTOR_SECTOR; sector <= LAST_RECOGNITION_SECTOR; sector++) {
        gb_bytes name = gb_bytes_slice(sector_of(head, sector), 1, 5);
        if (gb_word_index(before, name) < 0)
            return gb_bytes_is(name, "NSR02") || gb_bytes_is(name, "NSR03");
    }
    return false;
}

static bool is_anchor(gb_bytes descriptor)
{
    if (descriptor.size < TAG_BYTES || tag_of(descriptor) != TAG_ANCHOR)
        return false;
    uint8_t sum = 0;
    for (size_t i = 0; i < TAG_BYTES; i++)
        sum += i == TAG_SUM ? 0 : descriptor.data[i];
    return sum == descriptor.data[TAG_SUM];
}

static bool has_right_crc(gb_bytes descriptor)
{
    uint64_t size = gb_disc_number(descriptor, TAG_CRC_SIZE, 2);
    gb_bytes body = gb_bytes_slice(descriptor, TAG_BYTES, size);
    uint16_t crc = 0;
    for (size_t bit = 0; bit < 8 * body.size; bit++) {
        bool carries = (crc >> 15 ^ body.data[bit / 8] >> (7 - bit % 8)) & 1;
        crc = (uint16_t)(crc << 1 ^ (carries ? CRC_POLYNOMIAL : 0));
    }
    return body.size == size && crc == gb_disc_number(descriptor, TAG_CRC, 2);
}

static bool is_flawless(gb_bytes anchor)
{
    return anchor.data[TAG_RESERVED] == 0 && gb_disc_number(anchor, TAG_SECTOR, 4) == ANCHOR_SECTOR &&
           gb_disc_number(anchor, TAG_CRC_SIZE, 2) >= ANCHOR_FIELDS_BYTES && has_right_crc(anchor);
}

/* 7-Zip tries other sizes of sector if this anchor has any flaw. Writers pad a disc with copies of it. */
static bool is_chosen_anchor(gb_bytes anchor, gb_bytes image)
{
    return is_anchor(anchor) && (gb_disc_count_anchors(image) == 1 || is_flawless(anchor));
}

size_t gb_disc_count_anchors(gb_bytes image)
{
    size_t count = 0;
    for (size_t size = SMALLEST_SECTOR_BYTES; size <= LARGEST_SECTOR_BYTES; size *= 2)
        count += is_anchor(gb_bytes_from(image, ANCHOR_SECTOR * size));
    return count;
}

static bool join_extents(const udf_tree *tree, gb_bytes extents, size_t each_bytes, gb_bytes *ret_content)
{
    uint64_t start = gb_disc_number(extents, 4, 4) * GB_SECTOR_BYTES;
    uint64_t total = 0;
    for (uint64_t size; (size = gb_disc_number(extents, 0, 4)) > 0;
         extents = gb_bytes_from(extents, each_bytes)) {
        if (size > LARGEST_RECORDED_EXTENT ||
            gb_disc_number(extents, 4, 4) * GB_SECTOR_BYTES != start + total)
            return false;
        total += size;
    }
    *ret_content = gb_bytes_slice(tree->partition, start, total);
    return true;
}

static bool read_entry(const udf_tree *tree, uint64_t block, gb_disc_file *ret_file)
{
    gb_bytes entry = sector_of(tree->partition, block);
    if ((tag_of(entry) != TAG_FILE && tag_of(entry) != TAG_EXTENDED_FILE) ||
        gb_disc_number(entry, FILE_STRATEGY, 2) != DIRECT_STRATEGY)
        return false;
    size_t fixed = tag_of(entry) == TAG_FILE ? FILE_VARIABLE_PART : EXTENDED_FILE_VARIABLE_PART;
    gb_bytes content = gb_bytes_slice(entry, fixed + gb_disc_number(entry, fixed - 8, 4),
                                      gb_disc_number(entry, fixed - 4, 4));
    uint64_t storage = gb_disc_number(entry, FILE_FLAGS, 2) & 7;
    if (storage != CONTENT_IN_ENTRY &&
        (storage > LONG_EXTENTS || !join_extents(tree, content, storage == SHORT_EXTENTS ? 8 : 16, &content)))
        return false;
    uint64_t type = gb_disc_number(entry, FILE_TYPE, 1);
    uint64_t size = gb_disc_number(entry, FILE_SIZE, 8);
    *ret_file = (gb_disc_file){
        .content = gb_bytes_slice(content, 0, size),
        .type = type == TYPE_FOLDER ? GB_ENTRY_DIR
                : type == TYPE_LINK ? GB_ENTRY_SYMLINK
                                    : GB_ENTRY_FILE,
    };
    return size <= content.size;
}

/* The first byte says whether each character takes one byte or two. */
static void add_name(gb_buffer *out, gb_bytes stored)
{
    gb_encoding encoding =
        gb_disc_number(stored, 0, 1) == WIDE_NAME ? GB_ENCODING_UTF16BE : GB_ENCODING_WINDOWS_1252;
    gb_disc_decode_name(gb_bytes_from(stored, 1), encoding, out);
}

/* Each part of a link has a type, the size of its name, two bytes of version, and the name. */
static gb_bytes target_of(const udf_tree *tree, gb_bytes parts)
{
    static const char *const fixed_parts[] = {"", "/", "/", "../", "./"};
    GB_AUTO(gb_buffer) target = {0};
    while (parts.size > 0) {
        gb_bytes name = gb_bytes_slice(parts, 4, gb_disc_number(parts, 1, 1));
        if (parts.data[0] < GB_COUNT(fixed_parts)) {
            gb_buffer_add_bytes(&target, gb_bytes_of(fixed_parts[parts.data[0]]));
        } else {
            add_name(&target, name);
            gb_buffer_add_byte(&target, '/');
        }
        parts = gb_bytes_from(parts, 4 + name.size);
    }
    target.size -= target.size > 1;
    return gb_bytes_keep(&tree->trees->parse->region, gb_buffer_bytes(&target));
}

static bool read_folder(const udf_tree *tree, gb_bytes names, gb_bytes folder, size_t depth);

static bool read_file(const udf_tree *tree, uint64_t block, gb_bytes folder, gb_bytes stored_name,
                      size_t depth)
{
    GB_AUTO(gb_buffer) name = {0};
    gb_disc_file file;
    if (!read_entry(tree, block, &file))
        return false;
    if (file.type == GB_ENTRY_SYMLINK) {
        if (!gb_disc_spend(tree->trees, file.content.size))
            return false;
        file.content = target_of(tree, file.content);
    }
    file.may_be_target = true;
    add_name(&name, stored_name);
    return gb_disc_add(tree->trees, folder, gb_buffer_bytes(&name), &file) &&
           (file.type != GB_ENTRY_DIR || read_folder(tree, file.content, file.path, depth + 1));
}

static bool read_folder(const udf_tree *tree, gb_bytes names, gb_bytes folder, size_t depth)
{
    if (depth > tree->trees->parse->limits->max_depth || !gb_disc_spend(tree->trees, names.size))
        return false;
    while (names.size > 0) {
        size_t name_start = NAME_VARIABLE_PART + gb_disc_number(names, NAME_PRIVATE_SIZE, 2);
        gb_bytes name = gb_bytes_slice(names, name_start, gb_disc_number(names, NAME_SIZE, 1));
        if (tag_of(names) != TAG_FILE_NAME ||
            (!(gb_disc_number(names, NAME_FLAGS, 1) & IS_DELETED_OR_PARENT) &&
             !read_file(tree, gb_disc_number(names, NAME_FILE_BLOCK, 4), folder, name, depth)))
            return false;
        names = gb_bytes_from(names, (name_start + name.size + 3) / 4 * 4);
    }
    return true;
}

/* Gives the only descriptor of that kind. Of two, readers could take either. */
static gb_bytes find_descriptor(gb_bytes sequence, uint64_t tag)
{
    gb_bytes found = GB_LITERAL("");
    for (; sequence.size > 0 && tag_of(sequence) != TAG_TERMINATOR;
         sequence = gb_bytes_from(sequence, GB_SECTOR_BYTES)) {
        if (tag_of(sequence) == TAG_POINTER || (tag_of(sequence) == tag && found.size > 0))
            return GB_LITERAL("");
        if (tag_of(sequence) == tag)
            found = sector_of(sequence, 0);
    }
    return found;
}

bool gb_disc_read_udf(gb_disc_trees *trees)
{
    gb_bytes anchor = sector_of(trees->image, ANCHOR_SECTOR);
    gb_bytes sequence =
        gb_bytes_slice(trees->image, gb_disc_number(anchor, ANCHOR_SEQUENCE_SECTOR, 4) * GB_SECTOR_BYTES,
                       gb_disc_number(anchor, ANCHOR_SEQUENCE_SIZE, 4));
    gb_bytes partition = find_descriptor(sequence, TAG_PARTITION);
    gb_bytes volume = find_descriptor(sequence, TAG_LOGICAL_VOLUME);
    if (!is_chosen_anchor(anchor, trees->image) || partition.size == 0 ||
        gb_disc_number(volume, VOLUME_BLOCK_SIZE, 4) != GB_SECTOR_BYTES ||
        gb_disc_number(volume, VOLUME_MAP_COUNT, 4) != 1 ||
        gb_disc_number(volume, VOLUME_MAP_TYPE, 1) != PLAIN_MAP)
        return false;
    udf_tree tree = {
        trees, gb_bytes_from(trees->image, gb_disc_number(partition, PARTITION_START, 4) * GB_SECTOR_BYTES)};
    gb_bytes file_set = sector_of(tree.partition, gb_disc_number(volume, VOLUME_FILE_SET_BLOCK, 4));
    gb_disc_file root;
    return tag_of(file_set) == TAG_FILE_SET &&
           read_entry(&tree, gb_disc_number(file_set, FILE_SET_ROOT_BLOCK, 4), &root) &&
           read_folder(&tree, root.content, GB_LITERAL(""), 0);
}
