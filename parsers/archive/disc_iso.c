/* ISO 9660's plain tree and Joliet's, after ECMA-119. Rock Ridge is libarchive's to read, but 7-Zip reads
 * less of it, and that is a further tree. */
#include <limits.h>
#include <sys/stat.h>

#include "parsers/archive/disc_form.h"
#include "parsers/archive/text.h"
#include "parsers/core/unread.h"
#include "parsers/text/encoding.h"

/* The parts of a link's target. */
enum {
    PART_IS_SELF = 0x02,
    PART_IS_PARENT = 0x04,
    PART_IS_ROOT = 0x08,
};

typedef struct {
    gb_disc_trees *trees;
    uint64_t block_bytes;
    bool is_joliet;
    bool has_fields;
    size_t skipped_bytes; /* before the first field of a record */
} iso_tree;

static gb_bytes descriptor_at(gb_bytes image, uint64_t sector)
{
    gb_bytes descriptor = gb_bytes_slice(image, sector * GB_SECTOR_BYTES, GB_SECTOR_BYTES);
    return gb_bytes_is(gb_bytes_slice(descriptor, 1, 5), "CD001") ? descriptor : GB_LITERAL("");
}

bool gb_disc_has_iso(gb_bytes head)
{
    return descriptor_at(head, GB_FIRST_DESCRIPTOR_SECTOR).size > 0;
}

/* Where a folder ends within a record, 7-Zip reads the rest of that record all the same. */
static bool is_whole(gb_bytes record)
{
    return record.size >= GB_ISO_NAME + gb_disc_number(record, GB_ISO_NAME_SIZE, 1) &&
           record.size == record.data[0];
}

static bool content_of(const iso_tree *tree, gb_bytes record, gb_bytes *ret_content)
{
    uint64_t block =
        gb_disc_number(record, GB_ISO_BLOCK, 4) + gb_disc_number(record, GB_ISO_ATTRIBUTE_BLOCKS, 1);
    uint64_t size = gb_disc_number(record, GB_ISO_SIZE, 4);
    *ret_content = gb_bytes_slice(tree->trees->image, block * tree->block_bytes, size);
    return ret_content->size == size;
}

/* Readers end a name at a NUL. */
static gb_bytes name_of(const iso_tree *tree, gb_bytes stored, gb_buffer *storage)
{
    storage->size = 0;
    if (tree->is_joliet)
        gb_disc_decode_name(stored, GB_ENCODING_UTF16BE, storage);
    gb_bytes name = tree->is_joliet ? gb_buffer_bytes(storage) : stored;
    return gb_bytes_before(name, 0);
}

/* Readers drop the version, and a dot that has nothing after it. A link needs the very name, so the tree of
 * links follows 7-Zip: it leaves a folder's name alone, and takes one dot from any file's. */
static gb_bytes trimmed(const iso_tree *tree, gb_bytes name, gb_entry_type type)
{
    if (tree->has_fields && type == GB_ENTRY_DIR)
        return name;
    name.size -= gb_bytes_ends(name, GB_LITERAL(";1")) ? 2 : 0;
    if (tree->has_fields && gb_bytes_is(name, "..."))
        return GB_LITERAL("_");
    bool keeps_dot = !tree->has_fields && gb_bytes_ends(name, GB_LITERAL(".."));
    name.size -= gb_bytes_ends(name, GB_LITERAL(".")) && !keeps_dot ? 1 : 0;
    return name;
}

/* A record never crosses a sector, so zeros may fill the rest of one. Gives no bytes at the end. */
static gb_bytes next_record(gb_bytes *rest)
{
    while (rest->size > 0 && rest->data[0] == 0)
        *rest = gb_bytes_from(*rest, 1);
    gb_bytes record = gb_bytes_slice(*rest, 0, gb_disc_number(*rest, 0, 1));
    *rest = gb_bytes_from(*rest, record.size);
    return record;
}

/* A file of 4 GiB or more has a record for each part. Writers lay the parts end to end. */
static bool join_extents(const iso_tree *tree, gb_bytes record, gb_bytes *rest, gb_bytes *ret_content)
{
    if (!content_of(tree, record, ret_content))
        return false;
    while (gb_disc_number(record, GB_ISO_FLAGS, 1) & GB_ISO_HAS_MORE_EXTENTS) {
        gb_bytes part;
        gb_bytes next = next_record(rest);
        tree->trees->is_unusual |= !gb_iso_is_usual_part(record, next);
        record = next;
        if (!is_whole(record) || !content_of(tree, record, &part) || part.size == 0 ||
            ret_content->size == 0 || part.data != ret_content->data + ret_content->size)
            return false;
        ret_content->size += part.size;
    }
    return true;
}

/* 7-Zip takes the first field of a kind, even after the field that ends them, and never a continuation. */
static bool find_field(const iso_tree *tree, gb_bytes record, const char *kind, uint8_t *ret_flags,
                       gb_bytes *ret_data)
{
    gb_bytes rest = gb_bytes_from(gb_iso_system_use(record), tree->skipped_bytes);
    while (tree->has_fields && rest.size >= GB_ISO_FIELD_DATA &&
           rest.data[GB_ISO_FIELD_SIZE] > GB_ISO_FIELD_SIZE) {
        gb_bytes field = gb_bytes_slice(rest, 0, rest.data[GB_ISO_FIELD_SIZE]);
        if (field.size < rest.data[GB_ISO_FIELD_SIZE])
            return false;
        *ret_flags = rest.data[GB_ISO_FIELD_FLAGS];
        *ret_data = gb_bytes_from(field, GB_ISO_FIELD_DATA);
        if (gb_bytes_starts(field, gb_bytes_of(kind)) && rest.data[GB_ISO_FIELD_VERSION] == 1)
            return field.size >= GB_ISO_FIELD_DATA;
        rest = gb_bytes_from(rest, field.size);
    }
    return false;
}

static const char *start_of_part(uint8_t flags)
{
    if (flags & PART_IS_SELF)
        return "./";
    if (flags & PART_IS_PARENT)
        return "../";
    return flags & PART_IS_ROOT ? "/" : "";
}

/* Each part has flags, the size of its name, and the name. 7-Zip ends a part even if its flags say that it
 * goes on. */
static gb_bytes target_of(const iso_tree *tree, gb_bytes parts)
{
    GB_AUTO(gb_buffer) target = {0};
    while (parts.size >= 2) {
        const char *start = start_of_part(parts.data[0]);
        gb_bytes name = gb_bytes_slice(parts, 2, parts.data[1]);
        parts = gb_bytes_from(parts, 2 + name.size);
        gb_buffer_add_string(&target, start);
        gb_buffer_add_bytes(&target, name);
        if (parts.size > 0 && !start[0])
            gb_buffer_add_byte(&target, '/');
        /* libarchive puts no slash after the last dots, which leads to the same place. */
        target.size -= parts.size == 0 && name.size == 0 && start[0] == '.';
    }
    return gb_bytes_keep(&tree->trees->parse->region, gb_buffer_bytes(&target));
}

/* 7-Zip makes no link of a target that goes on in another field. */
static bool find_link(const iso_tree *tree, gb_bytes record, gb_bytes *ret_parts)
{
    uint8_t flags;
    return find_field(tree, record, "SL", &flags, ret_parts) && flags == 0;
}

/* The mode starts where other fields have their flags, so its type is in the first byte of the data. */
static bool has_mode_of_link(const iso_tree *tree, gb_bytes record)
{
    uint8_t low_byte;
    gb_bytes field;
    return find_field(tree, record, "PX", &low_byte, &field) && S_ISLNK(gb_disc_number(field, 0, 1) << 8);
}

/* Where 7-Zip finds no target in a link's fields, it takes the content for one. */
static void take_link(const iso_tree *tree, gb_bytes record, gb_disc_file *file)
{
    gb_bytes parts;
    bool has_parts = find_link(tree, record, &parts);
    gb_bytes target = has_parts ? target_of(tree, parts) : GB_LITERAL("");
    if (target.size == 0 && has_mode_of_link(tree, record))
        target = gb_bytes_slice(file->content, 0, PATH_MAX);
    if (has_parts || target.size > 0)
        *file = (gb_disc_file){.content = target, .type = GB_ENTRY_SYMLINK, .is_copy = true};
}

static bool add_file(const iso_tree *tree, gb_bytes record, gb_bytes folder, gb_bytes name,
                     gb_disc_file *file)
{
    GB_AUTO(gb_buffer) storage = {0};
    uint8_t flags;
    gb_bytes field;
    if (file->type == GB_ENTRY_FILE)
        take_link(tree, record, file);
    file->may_be_target = tree->has_fields;
    bool is_renamed = !tree->is_joliet && find_field(tree, record, "NM", &flags, &field);
    name = name_of(tree, is_renamed ? field : name, &storage);
    return gb_disc_add(tree->trees, folder, trimmed(tree, name, file->type), file);
}

static bool read_folder(const iso_tree *tree, gb_bytes records, gb_bytes folder, size_t depth)
{
    if (depth > tree->trees->parse->limits->max_depth || !gb_disc_spend(tree->trees, records.size))
        return false;
    size_t index = 0;
    for (gb_bytes record; (record = next_record(&records)).size > 0; index++) {
        gb_bytes name = gb_iso_name(record);
        bool is_folder = gb_disc_number(record, GB_ISO_FLAGS, 1) & GB_ISO_IS_FOLDER;
        bool is_self_or_parent = name.size == 1 && name.data[0] <= 1;
        gb_disc_file file = {.type = is_folder ? GB_ENTRY_DIR : GB_ENTRY_FILE};
        if (!is_whole(record))
            return false;
        tree->trees->is_unusual |= !gb_iso_is_usual_record(tree->trees, record, index);
        if (is_self_or_parent)
            continue;
        if (!join_extents(tree, record, &records, &file.content) ||
            !add_file(tree, record, folder, name, &file) ||
            (is_folder && !read_folder(tree, file.content, file.path, depth + 1)))
            return false;
    }
    return true;
}

/* The root's first record says that records have fields, and where those start. */
static bool find_fields(iso_tree *tree, gb_bytes root)
{
    gb_bytes mark = gb_iso_system_use(next_record(&root));
    if (!gb_bytes_starts(mark, GB_ISO_SHARING_MARK))
        mark = gb_bytes_from(mark, GB_ISO_XA_BYTES);
    tree->has_fields = gb_bytes_starts(mark, GB_ISO_SHARING_MARK);
    tree->skipped_bytes = gb_disc_number(mark, GB_ISO_SHARING_MARK.size, 1);
    return tree->has_fields;
}

/* 7-Zip prefers Joliet's tree to Rock Ridge's, and takes links from the fields of that tree too. */
static bool has_joliet(gb_bytes image)
{
    for (uint64_t sector = GB_FIRST_DESCRIPTOR_SECTOR;; sector++) {
        gb_bytes descriptor = descriptor_at(image, sector);
        if (descriptor.size == 0 || descriptor.data[0] == GB_ISO_TERMINATOR)
            return false;
        if (gb_iso_is_joliet(descriptor))
            return true;
    }
}

static bool read_volume(gb_disc_trees *trees, gb_bytes descriptor, bool minds_fields)
{
    iso_tree tree = {
        .trees = trees,
        .block_bytes = gb_disc_number(descriptor, GB_ISO_VOLUME_BLOCK_SIZE, 2),
        .is_joliet = gb_bytes_is(gb_bytes_slice(descriptor, GB_ISO_VOLUME_ESCAPES, 2), "%/"),
    };
    gb_bytes root;
    if (!content_of(&tree, gb_bytes_from(descriptor, GB_ISO_VOLUME_ROOT), &root) ||
        !read_folder(&tree, root, GB_LITERAL(""), 0))
        return false;
    return !minds_fields || !find_fields(&tree, root) || read_folder(&tree, root, GB_LITERAL(""), 0);
}

bool gb_disc_read_iso(gb_disc_trees *trees)
{
    bool is_read = true;
    bool minds_fields = !has_joliet(trees->image);
    for (uint64_t sector = GB_FIRST_DESCRIPTOR_SECTOR;; sector++) {
        gb_bytes descriptor = descriptor_at(trees->image, sector);
        if (descriptor.size == 0 || descriptor.data[0] == GB_ISO_TERMINATOR)
            return is_read;
        trees->is_unusual |= !gb_iso_is_usual_descriptor(descriptor, sector == GB_FIRST_DESCRIPTOR_SECTOR);
        /* 7-Zip writes the images that it leads to into a folder of this name. */
        if (descriptor.data[0] == GB_ISO_BOOT)
            gb_count_unread(trees->parse, GB_LITERAL("[BOOT]"), descriptor.size, GB_UNREAD_UNSUPPORTED);
        if (descriptor.data[0] == GB_ISO_PRIMARY || descriptor.data[0] == GB_ISO_SUPPLEMENTARY)
            is_read &= read_volume(trees, descriptor, minds_fields || gb_iso_is_joliet(descriptor));
    }
}
