/* The central directory. */
#include "parsers/archive/zip.h"

#include <ctype.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <time.h>

#include "parsers/archive/text.h"
#include "parsers/archive/zip_layout.h"
#include "parsers/core/memory.h"
#include "parsers/text/encoding.h"
#include "worker/base/utf8.h"

#define JOIN_ADVICE "zip -s 0 joins the volumes"

enum {
    HOST_DOS = 0,
    HOST_UNIX = 3,
    HOST_NTFS = 10,
    HOST_VFAT = 14,
    HOST_MACOS = 19,
    DOS_READ_ONLY = 0x01,
    DOS_FOLDER = 0x10,
    DOS_REPARSE_POINT = 0x400,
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

static bool is_from_dos(const gb_zip_header *header)
{
    return header->host == HOST_DOS || header->host == HOST_NTFS || header->host == HOST_VFAT;
}

/* The format's own encoding is code page 437. Other systems store whatever bytes a name has. */
static void transcode_name(gb_zip *zip, const gb_zip_header *header, gb_entry *entry)
{
    GB_AUTO(gb_buffer) name = {0};
    gb_encoding encoding;
    if (!is_from_dos(header) || header->flags & GB_ZIP_UTF8 || entry->other_path.size > 0 ||
        gb_utf8_valid(entry->path) || !gb_encoding_find(GB_LITERAL("cp437"), &encoding) ||
        gb_encoding_convert(entry->path, encoding, &name) < entry->path.size)
        return;
    entry->other_path = entry->path;
    entry->path = gb_bytes_keep(&zip->parse->region, gb_buffer_bytes(&name));
    entry->is_transcoded = true;
}

/* UnZip may take a name that is not from Unix for one in a code page, whatever its flags say. */
static bool may_be_converted(const gb_zip_header *header)
{
    bool is_unix = header->host == HOST_UNIX || header->host == HOST_MACOS;
    return !is_unix && gb_ascii_prefix(header->name) < header->name.size;
}

/* `zip -` records the pipe that it read from, so no type but a folder or a link is believed. */
static gb_entry describe(const gb_zip_header *header)
{
    gb_entry entry = {.path = header->name, .size = header->size, .mtime = mtime_of(header)};
    if (header->unicode_name.size > 0 && !gb_bytes_equal(header->unicode_name, header->name)) {
        entry.path = header->unicode_name;
        entry.other_path = header->name;
    }
    bool is_dos = is_from_dos(header);
    uint32_t mode = header->host == HOST_UNIX || header->host == HOST_MACOS ? header->attributes >> 16 : 0;
    entry.uses_backslash = is_dos && !gb_bytes_has(entry.path, '/');
    entry.has_frail_name = may_be_converted(header);
    bool is_named_folder =
        gb_bytes_ends(entry.path, entry.uses_backslash ? GB_LITERAL("\\") : GB_LITERAL("/"));
    bool is_marked_folder = S_ISDIR(mode) || (is_dos && header->attributes & DOS_FOLDER);
    if (is_named_folder || (is_marked_folder && entry.size == 0))
        entry.type = GB_ENTRY_DIR;
    else if (S_ISLNK(mode))
        entry.type = GB_ENTRY_SYMLINK;
    entry.has_frail_target = entry.type == GB_ENTRY_SYMLINK && header->method != GB_ZIP_STORED;
    entry.forms = (header->flags & GB_ZIP_RARE_FLAGS ? GB_FORM_RARE_FLAGS : 0) |
                  (entry.type == GB_ENTRY_DIR && !is_named_folder ? GB_FORM_FOLDER_BY_MODE : 0);
    if (mode == 0)
        mode = entry.type == GB_ENTRY_DIR ? 0755 : header->attributes & DOS_READ_ONLY ? 0444 : 0644;
    entry.mode = mode & 07777;
    return entry;
}

/* Some Java tools set every bit of the mode, and `zip -` may have read from a socket or a terminal. */
static bool has_odd_type(const gb_zip_header *header)
{
    uint32_t type = (header->attributes >> 16) & S_IFMT;
    return header->host == HOST_UNIX && type != 0 && !S_ISREG(type) && !S_ISDIR(type) && !S_ISLNK(type) &&
           !S_ISFIFO(type);
}

static void add_entry(gb_zip *zip, const gb_zip_header *header, int64_t shift)
{
    gb_zip_entry *entry = &zip->entries[zip->count++];
    *entry = (gb_zip_entry){
        .entry = describe(header),
        .packed.size = header->packed_size,
        .offset = header->offset + (uint64_t)shift,
        .crc = header->crc,
        .attributes = header->attributes,
        .method = header->method,
        .flags = header->flags,
        .host = header->host,
        .is_overridden = gb_zip_field_overrides(header, header->host, header->attributes),
    };
    transcode_name(zip, header, &entry->entry);
    const gb_where *where = GB_AT(.member = entry->entry.path);
    if (header->repeats_field)
        gb_add_finding(zip->parse, GB_AMBIGUOUS_MEMBER_HEADER, where,
                       "a zip64 or Unicode Path field is repeated");
    if (header->has_two_numbers)
        gb_add_finding(zip->parse, GB_AMBIGUOUS_MEMBER_HEADER, where,
                       ".NET takes another size or offset from its zip64 field");
    entry->entry.may_be_reparse_point = header->attributes & DOS_REPARSE_POINT;
    /* Info-ZIP's unzip believes a link's mode from more systems than others do. */
    if (entry->entry.type == GB_ENTRY_FILE && (S_ISLNK(header->attributes >> 16) || header->has_link_field))
        gb_add_finding(zip->parse, GB_AMBIGUOUS_MEMBER_HEADER, where, "only some readers make a link of it");
    entry->entry.has_frail_content = entry->entry.type == GB_ENTRY_FILE && has_odd_type(header);
    if (entry->entry.has_frail_content)
        gb_add_finding(zip->parse, GB_NOTE_SPECIAL_MEMBER, where,
                       "by its mode, bsdtar writes a device or zeros");
    if (entry->entry.type == GB_ENTRY_DIR && header->size > 0)
        gb_add_finding(zip->parse, GB_AMBIGUOUS_MEMBER_HEADER, where, "a folder has content");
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
        gb_add_finding(zip->parse, GB_AMBIGUOUS_HIDDEN_MEMBER, GB_AT_OFFSET(end->start),
                       "the end record counts %" PRIu64 " members, and the directory has %zu", end->count,
                       zip->count);
    return true;
}

void gb_zip_skip_unreadable(gb_zip *zip)
{
    for (gb_zip_entry *entry = zip->entries; entry < zip->entries + zip->count; entry++) {
        const gb_where *where = GB_AT(.member = entry->entry.path);
        if (!entry->is_skipped && (gb_zip_is_readable(entry) || entry->entry.is_passed_over))
            continue;
        if (entry->flags & GB_ZIP_ENCRYPTED)
            gb_add_finding(zip->parse, GB_UNSUPPORTED_ENCRYPTED, where, NULL);
        else if (!gb_zip_method_is_known(entry->method))
            gb_add_finding(zip->parse, GB_UNSUPPORTED_METHOD, where, "zip method %u", entry->method);
        entry->is_skipped = true;
        zip->parse->session->incomplete = true;
    }
}

/* A writer without zip64 keeps the low 32 bits of each offset. A real prefix would not start with a member.
 */
static bool has_wrapped_offsets(gb_bytes whole, const gb_zip_end *end)
{
    return end->shift > 0 && (uint32_t)end->shift == 0 && gb_bytes_starts(whole, GB_ZIP_LOCAL_MAGIC);
}

/* UnZip takes a last semicolon, with any digits after it, for a version of VMS, and drops it. */
static void add_names_without_version(gb_zip *zip)
{
    for (size_t i = 0; i < zip->count; i++) {
        gb_entry *entry = &zip->entries[i].entry;
        gb_bytes name = entry->path;
        while (name.size > 0 && isdigit(name.data[name.size - 1]))
            name.size--;
        if (!gb_bytes_ends(name, GB_LITERAL(";")))
            continue;
        if (entry->other_path.size == 0) {
            entry->other_path = gb_bytes_slice(name, 0, name.size - 1);
        } else {
            gb_add_finding(zip->parse, GB_NOTE_SECOND_READING, GB_AT(.member = entry->path),
                           "UnZip gives it a third name, which was not checked");
            zip->parse->session->incomplete = true;
        }
    }
}

bool gb_zip_is_named_as_volume(gb_bytes name)
{
    gb_bytes stem = name;
    while (stem.size > 0 && isdigit(stem.data[stem.size - 1]))
        stem.size--;
    size_t digits = name.size - stem.size;
    return (digits >= 2 && gb_name_has_suffix(stem, ".z")) ||
           (digits >= 1 && gb_name_has_suffix(stem, ".zx"));
}

static void check_for_volumes(gb_parse *parse, const gb_zip_end *end)
{
    if (!end->names_other_disk && !gb_zip_is_named_as_volume(parse->name))
        return;
    gb_add_finding(parse, GB_NOTE_SECOND_READING, GB_AT_OFFSET(end->start),
                   "7-Zip takes it for one volume, and opens the files beside it");
    parse->session->incomplete = true;
}

bool gb_zip_read_records(gb_zip *zip, gb_parse *parse, gb_bytes whole)
{
    *zip = (gb_zip){.parse = parse, .whole = whole};
    gb_zip_end end;
    if (!gb_zip_find_end(whole, &end))
        return gb_bytes_starts(whole, GB_LITERAL("PK\7\10PK\3\4"))
                   ? gb_fail(parse, GB_UNSUPPORTED_FORMAT, NULL,
                             "the first volume of a split zip; " JOIN_ADVICE)
                   : gb_fail(parse, GB_MALFORMED_TRUNCATED, NULL, "the zip has no central directory");
    if (end.is_split)
        return gb_fail(parse, GB_UNSUPPORTED_FORMAT, NULL, "the last volume of a split zip; " JOIN_ADVICE);
    if (has_wrapped_offsets(whole, &end))
        return gb_zip_refuse_wrapped(parse, GB_LITERAL(""));
    if (end.conflict)
        gb_add_finding(parse, GB_AMBIGUOUS_SECOND_ARCHIVE, GB_AT_OFFSET(end.start), "%s", end.conflict);
    if (!read_directory(zip, &end) || !gb_zip_check_layout(zip, &end))
        return false;
    add_names_without_version(zip);
    check_for_volumes(parse, &end);
    return true;
}

bool gb_zip_open(gb_zip *zip, gb_parse *parse, gb_bytes whole)
{
    if (!gb_zip_read_records(zip, parse, whole))
        return false;
    gb_zip_skip_unreadable(zip);
    return true;
}

void gb_zip_clear(gb_zip *zip)
{
    free(zip->entries);
    *zip = (gb_zip){0};
}
