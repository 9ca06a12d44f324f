/* The central directory. */
#include "parsers/archive/zip.h"

#include <inttypes.h>
#include <sys/stat.h>
#include <time.h>

#include "parsers/archive/text.h"
#include "parsers/archive/zip_layout.h"
#include "parsers/core/memory.h"

enum {
    HOST_DOS = 0,
    HOST_UNIX = 3,
    HOST_NTFS = 10,
    HOST_VFAT = 14,
    HOST_MACOS = 19,
    DOS_READ_ONLY = 0x01,
    DOS_FOLDER = 0x10,
};

gb_match gb_zip_detect(const gb_sample *sample)
{
    gb_bytes head = sample->head;
    if (gb_bytes_starts(head, GB_ZIP_LOCAL_MAGIC) || gb_bytes_starts(head, GB_ZIP_END_MAGIC) ||
        gb_bytes_starts(head, GB_LITERAL("PK\7\10PK\3\4")) || gb_bytes_starts(head, GB_LITERAL("PK00PK\3\4")))
        return GB_MATCH_MAGIC;
    /* Something comes first, such as a launch script. The end of a long stream is out of sight. */
    if (!sample->is_whole)
        return gb_name_has_suffix(sample->parse->name, ".zip .jar .war") ? GB_MATCH_NAME : GB_MATCH_NONE;
    gb_zip_end end;
    return gb_zip_find_end(head, &end) && end.directory.size > 0 ? GB_MATCH_WEAK_MAGIC : GB_MATCH_NONE;
}

static bool some_name_gives(gb_bytes whole, bool (*test)(gb_bytes name), bool answer, bool *ret_is_zip)
{
    gb_zip_end end;
    *ret_is_zip = gb_zip_find_end(whole, &end) && end.directory.size > 0;
    if (!*ret_is_zip)
        return false;
    gb_cursor cursor = gb_cursor_over(end.directory);
    gb_zip_header header;
    while (gb_zip_read_central(&cursor, &header)) {
        if (test(header.name) == answer)
            return true;
    }
    return false;
}

bool gb_zip_all_names(gb_bytes whole, bool (*test)(gb_bytes name))
{
    bool is_zip;
    return !some_name_gives(whole, test, false, &is_zip) && is_zip;
}

bool gb_zip_any_name(gb_bytes whole, bool (*test)(gb_bytes name))
{
    bool is_zip;
    return some_name_gives(whole, test, true, &is_zip);
}

/* A DOS time has no zone, and is taken as UTC. */
static int64_t mtime_of(const gb_zip_header *header)
{
    uint32_t packed = header->dos_time;
    if (header->unix_time != 0)
        return header->unix_time;
    struct tm fields = {
        .tm_year = 80 + (int)(packed >> 25),
        .tm_mon = (int)(packed >> 21 & 15) - 1,
        .tm_mday = (int)(packed >> 16 & 31),
        .tm_hour = (int)(packed >> 11 & 31),
        .tm_min = (int)(packed >> 5 & 63),
        .tm_sec = (int)(packed & 31) * 2,
    };
    return timegm(&fields);
}

/* `zip -` records the pipe that it read from, so no type but a folder or a link is believed. */
static gb_entry describe(const gb_zip_header *header)
{
    gb_entry entry = {.path = header->name, .size = header->size, .mtime = mtime_of(header)};
    if (header->unicode_name.size > 0 && !gb_bytes_equal(header->unicode_name, header->name)) {
        entry.path = header->unicode_name;
        entry.other_path = header->name;
    }
    bool is_dos = header->host == HOST_DOS || header->host == HOST_NTFS || header->host == HOST_VFAT;
    uint32_t mode = header->host == HOST_UNIX || header->host == HOST_MACOS ? header->attributes >> 16 : 0;
    entry.uses_backslash = is_dos && !gb_bytes_has(entry.path, '/');
    bool is_named_folder =
        gb_bytes_ends(entry.path, entry.uses_backslash ? GB_LITERAL("\\") : GB_LITERAL("/"));
    bool is_marked_folder = S_ISDIR(mode) || (is_dos && header->attributes & DOS_FOLDER);
    if (is_named_folder || (is_marked_folder && entry.size == 0))
        entry.type = GB_ENTRY_DIR;
    else if (S_ISLNK(mode))
        entry.type = GB_ENTRY_SYMLINK;
    if (mode == 0)
        mode = entry.type == GB_ENTRY_DIR ? 0755 : header->attributes & DOS_READ_ONLY ? 0444 : 0644;
    entry.mode = mode & 07777;
    return entry;
}

static void add_entry(gb_zip *zip, const gb_zip_header *header, int64_t shift)
{
    gb_zip_entry *entry = &zip->entries[zip->count++];
    *entry = (gb_zip_entry){
        .entry = describe(header),
        .packed.size = header->packed_size,
        .offset = header->offset + (uint64_t)shift,
        .crc = header->crc,
        .method = header->method,
        .flags = header->flags,
    };
    const gb_where *where = GB_AT(.member = entry->entry.path);
    if (header->repeats_field)
        gb_find(zip->parse, GB_AMBIGUOUS_MEMBER_HEADER, where, "a zip64 or Unicode Path field is repeated");
    if (entry->entry.type == GB_ENTRY_DIR && header->size > 0)
        gb_find(zip->parse, GB_AMBIGUOUS_MEMBER_HEADER, where, "a folder has content");
}

static bool read_directory(gb_zip *zip, const gb_zip_end *end)
{
    size_t most = GB_MIN(end->directory.size / GB_ZIP_CENTRAL_BYTES, zip->parse->limits->max_members);
    size_t capacity = GB_MIN(end->count, most);
    zip->entries = gb_resize(NULL, capacity, sizeof *zip->entries);
    gb_cursor cursor = gb_cursor_over(end->directory);
    /* PKZIP may sign the directory, at its end. */
    while (cursor.left > 0 && !gb_cursor_accept(&cursor, GB_LITERAL("PK\5\5"))) {
        uint64_t offset = end->directory_start + end->directory.size - cursor.left;
        gb_zip_header header;
        if (!gb_zip_read_central(&cursor, &header))
            return gb_fail(zip->parse, GB_MALFORMED_ARCHIVE, GB_AT_OFFSET(offset), "invalid central header");
        if (!gb_charge_member(zip->parse))
            return false;
        if (zip->count == capacity) {
            capacity = most;
            zip->entries = gb_resize(zip->entries, capacity, sizeof *zip->entries);
        }
        add_entry(zip, &header, end->shift);
    }
    /* Writers that know no zip64 let the count wrap, or stick at its largest value. */
    bool has_overflowed =
        zip->count > UINT16_MAX && (end->count == (uint16_t)zip->count || end->count == UINT16_MAX);
    if (zip->count != end->count && !has_overflowed)
        gb_find(zip->parse, GB_AMBIGUOUS_HIDDEN_MEMBER, GB_AT_OFFSET(end->start),
                "the end record counts %" PRIu64 " members, and the directory has %zu", end->count,
                zip->count);
    return true;
}

static void skip_unreadable(gb_zip *zip)
{
    for (gb_zip_entry *entry = zip->entries; entry < zip->entries + zip->count; entry++) {
        const gb_where *where = GB_AT(.member = entry->entry.path);
        bool is_encrypted = entry->flags & GB_ZIP_ENCRYPTED;
        if (is_encrypted)
            gb_find(zip->parse, GB_UNSUPPORTED_ENCRYPTED, where, NULL);
        else if (!gb_zip_method_is_known(entry->method))
            gb_find(zip->parse, GB_UNSUPPORTED_METHOD, where, "zip method %u", entry->method);
        entry->is_skipped |= is_encrypted || !gb_zip_method_is_known(entry->method);
        zip->parse->session->incomplete |= entry->is_skipped;
    }
}

bool gb_zip_open(gb_zip *zip, gb_parse *parse, gb_bytes whole)
{
    *zip = (gb_zip){.parse = parse, .whole = whole};
    gb_zip_end end;
    if (!gb_zip_find_end(whole, &end))
        return gb_fail(parse, GB_MALFORMED_TRUNCATED, NULL, "the zip has no central directory");
    if (end.is_split)
        return gb_fail(parse, GB_UNSUPPORTED_FORMAT, NULL, "one part of a split zip");
    if (end.conflict)
        gb_find(parse, GB_AMBIGUOUS_SECOND_ARCHIVE, GB_AT_OFFSET(end.start), "%s", end.conflict);
    if (!read_directory(zip, &end) || !gb_zip_check_layout(zip, &end))
        return false;
    skip_unreadable(zip);
    return true;
}

void gb_zip_clear(gb_zip *zip)
{
    free(zip->entries);
    *zip = (gb_zip){0};
}
