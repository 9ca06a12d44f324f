#include "parsers/archive/zip_records.h"

#include <isa-l/crc.h>
#include <sys/stat.h>

#include "parsers/archive/text.h"
#include "parsers/codec/trailer.h"
#include "parsers/core/format.h"

enum {
    EMPTY_DEFLATE_BYTES = 2,
    END_BYTES = 22,
    LOCATOR_BYTES = 20,
    LOCATOR_SEARCH_BYTES = 64,
    END64_BYTES = 56,
    FULL_ZIP64_FIELD_BYTES = 28,
    /* The longest comment, and as much again for what may follow it. */
    SEARCH_BYTES = 2 * (END_BYTES + UINT16_MAX),
    ZIP64_FIELD = 0x0001,
    TIMESTAMP_FIELD = 0x5455,
    ATTRIBUTES_FIELD = 0x6C78,
    ASI_UNIX_FIELD = 0x756E,
    UNICODE_PATH_FIELD = 0x7075,
};

typedef struct {
    uint64_t disk;
    uint64_t directory_disk;
    uint64_t count_here;
    uint64_t count;
    uint64_t size;
    uint64_t offset;
} end_fields;

static bool read_number(gb_cursor *cursor, size_t size, uint64_t *ret_value)
{
    *ret_value = 0;
    return gb_cursor_copy(cursor, ret_value, size);
}

static bool read_end_fields(gb_cursor *cursor, bool is_zip64, end_fields *ret_fields)
{
    size_t disk_bytes = is_zip64 ? 4 : 2;
    size_t count_bytes = is_zip64 ? 8 : 2;
    size_t size_bytes = is_zip64 ? 8 : 4;
    return read_number(cursor, disk_bytes, &ret_fields->disk) &&
           read_number(cursor, disk_bytes, &ret_fields->directory_disk) &&
           read_number(cursor, count_bytes, &ret_fields->count_here) &&
           read_number(cursor, count_bytes, &ret_fields->count) &&
           read_number(cursor, size_bytes, &ret_fields->size) &&
           read_number(cursor, size_bytes, &ret_fields->offset);
}

static bool read_end64(gb_bytes whole, uint64_t position, end_fields *ret_fields)
{
    gb_cursor cursor;
    return gb_cursor_within(whole, position, END64_BYTES, &cursor) &&
           gb_cursor_accept(&cursor, GB_LITERAL("PK\6\6")) && gb_cursor_skip(&cursor, 12) &&
           read_end_fields(&cursor, true, ret_fields);
}

static bool narrow_agrees(uint64_t narrow, uint64_t wide, uint64_t full)
{
    return narrow == full || narrow == (wide & full);
}

static bool directory_starts_at(gb_bytes whole, uint64_t position)
{
    return gb_bytes_starts(gb_bytes_from(whole, position), GB_ZIP_CENTRAL_MAGIC);
}

static bool is_same_or_full(uint64_t narrow, uint64_t wide, uint64_t full)
{
    return narrow == full || narrow == wide;
}

/* UnZip drops the zip64 record unless all of this holds. */
static bool repeats_fields(const end_fields *narrow, const end_fields *wide)
{
    return wide->disk == 0 && is_same_or_full(narrow->disk, 0, UINT16_MAX) &&
           is_same_or_full(narrow->directory_disk, wide->directory_disk, UINT16_MAX) &&
           is_same_or_full(narrow->count_here, wide->count_here, UINT16_MAX) &&
           is_same_or_full(narrow->count, wide->count, UINT16_MAX) &&
           is_same_or_full(narrow->size, wide->size, UINT32_MAX) &&
           is_same_or_full(narrow->offset, wide->offset, UINT32_MAX);
}

static bool has_usual_size(gb_bytes whole, uint64_t position)
{
    return gb_bytes_starts(gb_bytes_from(whole, position), GB_LITERAL("PK\6\6\x2C\0\0\0\0\0\0\0"));
}

/* Java drops a zip64 record that the locator misses, and Go one that no full field calls for. Unless the
 * stored offset leads to the directory, they then count back from the plain record. */
static bool is_in_place(const end_fields *wide, uint64_t pointed, uint64_t adjacent)
{
    return pointed == adjacent && wide->offset + wide->size == adjacent;
}

/* Some readers look just before the locator for the zip64 record, and others where the locator points. */
static void apply_zip64(gb_bytes whole, end_fields *fields, gb_zip_end *end)
{
    gb_cursor locator;
    uint32_t disk;
    uint64_t pointed;
    uint32_t disks;
    if (end->start < LOCATOR_BYTES + END64_BYTES ||
        !gb_cursor_within(whole, end->start - LOCATOR_BYTES, LOCATOR_BYTES, &locator) ||
        !gb_cursor_accept(&locator, GB_LITERAL("PK\6\7")) || !gb_cursor_le32(&locator, &disk) ||
        !gb_cursor_le64(&locator, &pointed) || !gb_cursor_le32(&locator, &disks))
        return;
    uint64_t adjacent = end->start - LOCATOR_BYTES - END64_BYTES;
    end_fields wide;
    if (pointed > adjacent && gb_bytes_starts(gb_bytes_from(whole, pointed), GB_LITERAL("PK\6\6")))
        end->conflict = "the locator points at a later zip64 end record";
    bool is_pointed = pointed < adjacent && read_end64(whole, pointed, &wide);
    bool is_adjacent = read_end64(whole, adjacent, &wide);
    if (!is_pointed && !is_adjacent)
        return;
    /* A reader that drops an unusual record counts back from the plain one. */
    bool is_usual =
        is_adjacent && pointed <= adjacent && disk == 0 && disks == 1 && repeats_fields(fields, &wide);
    bool is_counted = fields->size <= end->start && directory_starts_at(whole, end->start - fields->size);
    bool is_stored = fields->offset != wide.offset && directory_starts_at(whole, fields->offset);
    if (is_stored || (is_counted && !(is_usual && is_in_place(&wide, pointed, adjacent))))
        end->conflict = "there is another central directory for a reader that drops the zip64 record";
    if (is_pointed && is_adjacent)
        end->conflict = "there are two zip64 end records";
    if (!narrow_agrees(fields->count, wide.count, UINT16_MAX) ||
        !narrow_agrees(fields->size, wide.size, UINT32_MAX) ||
        !narrow_agrees(fields->offset, wide.offset, UINT32_MAX))
        end->conflict = "the zip64 end record disagrees with the plain one";
    if (is_usual && fields->disk == UINT16_MAX && has_usual_size(whole, adjacent))
        end->names_other_disk = false;
    end->names_other_disk |= wide.disk != 0;
    end->start = is_adjacent ? adjacent : pointed;
    *fields = wide;
}

/* Some readers trust the stored offset, and others count back from the end record. */
static bool place_directory(gb_bytes whole, const end_fields *fields, gb_zip_end *end)
{
    if (fields->size > end->start || fields->offset > INT64_MAX)
        return false;
    uint64_t counted = end->start - fields->size;
    bool is_counted = fields->size == 0 ? fields->count == 0 : directory_starts_at(whole, counted);
    bool is_stored = fields->offset < counted && directory_starts_at(whole, fields->offset);
    if (is_counted && fields->offset != counted && directory_starts_at(whole, fields->offset))
        end->conflict = "there are two central directories";
    end->directory_start = is_counted ? counted : fields->offset;
    end->directory = gb_bytes_slice(whole, end->directory_start, fields->size);
    end->shift = (int64_t)end->directory_start - (int64_t)fields->offset;
    return is_counted || is_stored;
}

/* For a full count or offset, .NET searches back for a locator. Writers fill only the count without one. */
static bool may_find_stray_locator(gb_bytes whole, uint64_t position, const end_fields *fields)
{
    size_t size = GB_MIN(position, LOCATOR_SEARCH_BYTES);
    return fields->offset == UINT32_MAX ||
           (fields->count == UINT16_MAX &&
            gb_bytes_contains(gb_bytes_slice(whole, position - size, size), GB_LITERAL("PK\6\7")));
}

static bool read_end(gb_bytes whole, uint64_t position, gb_zip_end *ret_end)
{
    gb_cursor cursor = gb_cursor_over(gb_bytes_from(whole, position + GB_ZIP_END_MAGIC.size));
    end_fields fields;
    uint16_t comment_size;
    if (!read_end_fields(&cursor, false, &fields) || !gb_cursor_le16(&cursor, &comment_size) ||
        !gb_cursor_skip(&cursor, comment_size))
        return false;
    *ret_end = (gb_zip_end){
        .start = position, .comment_start = position + END_BYTES, .end = whole.size - cursor.left};
    ret_end->names_other_disk = fields.disk != 0;
    apply_zip64(whole, &fields, ret_end);
    if (ret_end->start == position && may_find_stray_locator(whole, position, &fields))
        ret_end->conflict = ".NET looks for a zip64 record that the end record does not have";
    ret_end->count = fields.count;
    ret_end->is_split = fields.disk != 0 && fields.disk != UINT16_MAX;
    if (fields.count_here != fields.count && fields.count_here != 0 && !ret_end->is_split)
        ret_end->conflict = "the end record gives two counts of members";
    return place_directory(whole, &fields, ret_end);
}

/* Unless its comment ends the file, ZipFile wants a directory before the record and a member at offset 0. The
 * zip file system, through which javac reads, takes no padded record at all. */
static bool is_end_to_java(gb_bytes whole, size_t position, bool takes_padding)
{
    gb_cursor cursor = gb_cursor_over(gb_bytes_from(whole, position));
    end_fields fields;
    uint16_t comment_size;
    if (!gb_cursor_accept(&cursor, GB_ZIP_END_MAGIC) || !read_end_fields(&cursor, false, &fields) ||
        !gb_cursor_le16(&cursor, &comment_size))
        return false;
    uint64_t span = fields.size + fields.offset;
    return comment_size == cursor.left ||
           (takes_padding && span <= position && directory_starts_at(whole, position - fields.size) &&
            gb_bytes_starts(gb_bytes_from(whole, position - span), GB_ZIP_LOCAL_MAGIC));
}

static bool java_takes_earlier_end(gb_bytes whole, size_t position, bool takes_padding)
{
    for (size_t at = position + 1; at-- > 0 && whole.size - at <= SEARCH_BYTES;) {
        if (whole.data[at] == 'P' && is_end_to_java(whole, at, takes_padding))
            return at != position;
    }
    return false;
}

bool gb_zip_find_end(gb_bytes whole, gb_zip_end *ret_end)
{
    if (whole.size < END_BYTES)
        return false;
    size_t high = whole.size - gb_zero_suffix(whole);
    size_t low = GB_MAX(high, SEARCH_BYTES + 3) - SEARCH_BYTES;
    bool passed_one = false;
    /* The signature's last byte is the rarest. */
    for (const uint8_t *last; high > low && (last = memrchr(whole.data + low, '\6', high - low));) {
        high = (size_t)(last - whole.data);
        gb_bytes record = gb_bytes_from(whole, high - 3);
        if (!gb_bytes_starts(record, GB_ZIP_END_MAGIC) || record.size < END_BYTES)
            continue;
        if (read_end(whole, high - 3, ret_end)) {
            if (passed_one)
                ret_end->conflict = "a second end record follows the first";
            else if (java_takes_earlier_end(whole, high - 3, true) ||
                     java_takes_earlier_end(whole, high - 3, false))
                ret_end->conflict = "Java passes over the end record, and takes an earlier one";
            return true;
        }
        passed_one = true;
    }
    return false;
}

/* What lies before the tail is out of sight, and may be a directory. */
static bool may_start_directory(gb_bytes tail, uint64_t offset, uint64_t position)
{
    return position < offset || directory_starts_at(tail, position - offset);
}

static bool follows_locator(gb_bytes tail, size_t start)
{
    return start >= LOCATOR_BYTES &&
           gb_bytes_starts(gb_bytes_from(tail, start - LOCATOR_BYTES), GB_LITERAL("PK\6\7"));
}

static bool may_have_directory(gb_bytes tail, uint64_t offset, size_t start, const end_fields *fields)
{
    uint64_t end = offset + start;
    if (follows_locator(tail, start))
        return true;
    if (fields->size < GB_ZIP_CENTRAL_BYTES || fields->size > end)
        return false;
    return may_start_directory(tail, offset, end - fields->size) ||
           (fields->offset < end && may_start_directory(tail, offset, fields->offset));
}

/* A zip that is a member counts its offsets from its own start. Some readers count them from the file's. */
static bool has_two_directories(gb_bytes tail, uint64_t offset, size_t start, const end_fields *fields)
{
    return fields->offset >= offset && fields->offset + fields->size != offset + start &&
           !follows_locator(tail, start) && directory_starts_at(tail, fields->offset - offset);
}

size_t gb_zip_find(gb_bytes tail, uint64_t offset)
{
    size_t high = tail.size;
    size_t low = GB_MAX(high, GB_TAIL_BYTES + 3) - GB_TAIL_BYTES;
    for (const uint8_t *last; high > low && (last = memrchr(tail.data + low, '\6', high - low));) {
        high = (size_t)(last - tail.data);
        gb_cursor cursor = gb_cursor_over(gb_bytes_from(tail, high - 3));
        end_fields fields;
        uint16_t comment_size;
        if (gb_cursor_accept(&cursor, GB_ZIP_END_MAGIC) && read_end_fields(&cursor, false, &fields) &&
            gb_cursor_le16(&cursor, &comment_size) && may_have_directory(tail, offset, high - 3, &fields))
            /* Such a zip is not the one that a member holds, so it is given another end. */
            return has_two_directories(tail, offset, high - 3, &fields)
                       ? high
                       : tail.size - cursor.left + GB_MIN(comment_size, cursor.left);
    }
    return SIZE_MAX;
}

/* The field holds only the numbers that did not fit, in this order. */
static bool apply_zip64_field(gb_cursor field, gb_zip_header *header)
{
    return (header->size != UINT32_MAX || gb_cursor_le64(&field, &header->size)) &&
           (header->packed_size != UINT32_MAX || gb_cursor_le64(&field, &header->packed_size)) &&
           (header->offset != UINT32_MAX || gb_cursor_le64(&field, &header->offset));
}

static bool is_in_slot(gb_cursor *field, uint64_t narrow, uint64_t wide)
{
    uint64_t slot;
    return gb_cursor_le64(field, &slot) && (narrow != UINT32_MAX || slot == wide);
}

/* In a field with room for every number, .NET takes each from a fixed place. */
static bool read_zip64_field(gb_cursor field, gb_zip_header *header)
{
    gb_zip_header narrow = *header;
    if (!apply_zip64_field(field, header))
        return false;
    header->has_two_numbers = field.left >= FULL_ZIP64_FIELD_BYTES &&
                              !(is_in_slot(&field, narrow.size, header->size) &&
                                is_in_slot(&field, narrow.packed_size, header->packed_size) &&
                                is_in_slot(&field, narrow.offset, header->offset));
    return true;
}

/* Only version 1 is defined, but UnZip and 7-Zip take 0 as well, and libarchive takes any. */
static void apply_unicode_field(gb_cursor field, gb_zip_header *header)
{
    uint32_t crc;
    if (!gb_cursor_skip(&field, 1) || !gb_cursor_le32(&field, &crc))
        return;
    if (crc == crc32_gzip_refl(0, header->name.data, header->name.size))
        header->unicode_name = gb_cursor_rest(&field);
    else
        header->stale_name = gb_cursor_rest(&field);
}

static void apply_timestamp_field(gb_cursor field, gb_zip_header *header)
{
    uint8_t present;
    uint32_t seconds;
    if (gb_cursor_u8(&field, &present) && present & 1 && gb_cursor_le32(&field, &seconds))
        header->unix_time = seconds;
}

static void apply_asi_field(gb_cursor field, gb_zip_header *header)
{
    uint16_t mode;
    header->has_link_field |= gb_cursor_skip(&field, 4) && gb_cursor_le16(&field, &mode) && S_ISLNK(mode);
}

/* libarchive's field brings a central header's attributes to a streaming reader. It starts with a bitmap of
 * the parts that follow. */
static void apply_attributes_field(gb_cursor field, gb_zip_header *header)
{
    enum {
        HAS_HOST = 1,
        HAS_INTERNAL = 2,
        HAS_EXTERNAL = 4,
        BITMAP_GOES_ON = 0x80
    };
    uint8_t parts;
    uint16_t made_by = UINT16_MAX;
    uint32_t attributes;
    if (!gb_cursor_u8(&field, &parts) || !(parts & HAS_EXTERNAL))
        return;
    for (uint8_t last = parts; last & BITMAP_GOES_ON;) {
        if (!gb_cursor_u8(&field, &last))
            return;
    }
    if ((parts & HAS_HOST && !gb_cursor_le16(&field, &made_by)) ||
        !gb_cursor_skip(&field, parts & HAS_INTERNAL ? 2 : 0) || !gb_cursor_le32(&field, &attributes))
        return;
    header->attributes_fields++;
    header->field_host = made_by >> 8;
    header->field_attributes = attributes;
    header->has_link_attributes |= S_ISLNK(attributes >> 16);
}

bool gb_zip_field_overrides(const gb_zip_header *header, uint8_t host, uint32_t attributes)
{
    if (header->attributes_fields != 1)
        return header->attributes_fields > 1;
    return header->field_host == UINT8_MAX || header->field_host != host ||
           header->field_attributes != attributes;
}

/* Whatever is left that is not a whole field is padding, as zipalign writes it. */
static bool apply_extra_fields(gb_cursor extra, gb_zip_header *header)
{
    unsigned zip64_fields = 0;
    unsigned unicode_fields = 0;
    uint16_t kind;
    uint16_t size;
    gb_cursor field;
    while (gb_cursor_le16(&extra, &kind) && gb_cursor_le16(&extra, &size) &&
           gb_cursor_split(&extra, size, &field)) {
        if (kind == ZIP64_FIELD && zip64_fields++ == 0 && !read_zip64_field(field, header))
            return false;
        if (kind == UNICODE_PATH_FIELD && unicode_fields++ == 0)
            apply_unicode_field(field, header);
        if (kind == ASI_UNIX_FIELD)
            apply_asi_field(field, header);
        if (kind == ATTRIBUTES_FIELD)
            apply_attributes_field(field, header);
        if (kind == TIMESTAMP_FIELD)
            apply_timestamp_field(field, header);
    }
    header->has_zip64_field = zip64_fields > 0;
    header->repeats_field = zip64_fields > 1 || unicode_fields > 1;
    return true;
}

/* From "version needed" to the length of the extra fields, the two headers are alike. */
static bool read_shared_fields(gb_cursor *cursor, gb_zip_header *header, uint16_t *ret_name_size,
                               uint16_t *ret_extra_size)
{
    return gb_cursor_skip(cursor, 2) && gb_cursor_le16(cursor, &header->flags) &&
           gb_cursor_le16(cursor, &header->method) && gb_cursor_le32(cursor, &header->dos_time) &&
           gb_cursor_le32(cursor, &header->crc) && read_number(cursor, 4, &header->packed_size) &&
           read_number(cursor, 4, &header->size) && gb_cursor_le16(cursor, ret_name_size) &&
           gb_cursor_le16(cursor, ret_extra_size);
}

static bool read_name_and_extra(gb_cursor *cursor, gb_zip_header *header, uint16_t name_size,
                                uint16_t extra_size)
{
    gb_cursor extra;
    if (!gb_cursor_take(cursor, name_size, &header->name) || !gb_cursor_split(cursor, extra_size, &extra) ||
        !apply_extra_fields(extra, header))
        return false;
    /* Some writers copy a folder's size from the file system. */
    if (gb_bytes_ends(header->name, GB_LITERAL("/")) && header->packed_size <= EMPTY_DEFLATE_BYTES &&
        header->crc == 0) {
        header->folder_size = header->size;
        header->size = 0;
    }
    return true;
}

bool gb_zip_read_central(gb_cursor *cursor, gb_zip_header *ret_header)
{
    uint16_t name_size;
    uint16_t extra_size;
    uint16_t comment_size;
    *ret_header = (gb_zip_header){0};
    return gb_cursor_accept(cursor, GB_ZIP_CENTRAL_MAGIC) && gb_cursor_skip(cursor, 1) &&
           gb_cursor_u8(cursor, &ret_header->host) &&
           read_shared_fields(cursor, ret_header, &name_size, &extra_size) &&
           gb_cursor_le16(cursor, &comment_size) && gb_cursor_skip(cursor, 4) &&
           gb_cursor_le32(cursor, &ret_header->attributes) && read_number(cursor, 4, &ret_header->offset) &&
           read_name_and_extra(cursor, ret_header, name_size, extra_size) &&
           gb_cursor_skip(cursor, comment_size);
}

bool gb_zip_read_local(gb_cursor *cursor, gb_zip_header *ret_header)
{
    uint16_t name_size;
    uint16_t extra_size;
    *ret_header = (gb_zip_header){0};
    return gb_cursor_accept(cursor, GB_ZIP_LOCAL_MAGIC) &&
           read_shared_fields(cursor, ret_header, &name_size, &extra_size) &&
           read_name_and_extra(cursor, ret_header, name_size, extra_size);
}
