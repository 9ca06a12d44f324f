/* A streaming reader sees the local records, and any other sees the directory. They must tell one story. */
#include "parsers/archive/zip_layout.h"

#include <inttypes.h>
#include <isa-l/crc.h>

#include "parsers/archive/embedded.h"
#include "parsers/archive/path.h"
#include "parsers/archive/tar_header.h"
#include "parsers/archive/text.h"
#include "parsers/archive/witness.h"
#include "parsers/codec/codec.h"
#include "parsers/codec/trailer.h"
#include "parsers/core/memory.h"
#include "parsers/core/unread.h"
#include "worker/base/utf8.h"

/* Some writers count the two bytes that end an empty deflate stream twice. A streaming reader then misses the
 * next signature, and searches what follows for another. */
#define FORGIVEN_OVERLAP_BYTES 2
#define LOCAL_METHOD_AT 8
#define LOCAL_SIZES_AT 18
#define SEARCH_BLOCK_BYTES 256

static int by_offset(const void *left, const void *right)
{
    const gb_zip_entry *a = *(gb_zip_entry *const *)left;
    const gb_zip_entry *b = *(gb_zip_entry *const *)right;
    if (a->offset != b->offset)
        return a->offset < b->offset ? -1 : 1;
    return (a > b) - (a < b);
}

/* Where a descriptor follows, the local header may leave a number out. */
static bool number_agrees(const gb_zip_header *local, uint64_t stored, uint64_t central)
{
    return stored == central ||
           (local->flags & GB_ZIP_HAS_DESCRIPTOR && (stored == 0 || stored == UINT32_MAX));
}

static const char *disagreement(const gb_zip_entry *entry, const gb_zip_header *local)
{
    gb_bytes name = entry->entry.other_path.size > 0 ? entry->entry.other_path : entry->entry.path;
    if (!gb_bytes_equal(local->name, name))
        return "name";
    if (local->unicode_name.size > 0 && !gb_bytes_equal(local->unicode_name, entry->entry.path))
        return "Unicode name";
    if (local->method != entry->method)
        return "method";
    if ((local->flags ^ entry->flags) & GB_ZIP_ENCRYPTED)
        return "encryption";
    if (!(entry->flags & GB_ZIP_ENCRYPTED) && !number_agrees(local, local->crc, entry->crc))
        return "CRC";
    if (!number_agrees(local, local->size, entry->entry.size) ||
        !number_agrees(local, local->packed_size, entry->packed.size))
        return "size";
    return local->repeats_field ? "extra fields" : NULL;
}

static bool descriptor_matches(gb_cursor cursor, const gb_zip_entry *entry, size_t width)
{
    uint32_t crc;
    uint64_t packed_size = 0;
    uint64_t size = 0;
    uint64_t mask = width == 4 ? UINT32_MAX : UINT64_MAX;
    return gb_cursor_le32(&cursor, &crc) && gb_cursor_copy(&cursor, &packed_size, width) &&
           gb_cursor_copy(&cursor, &size, width) && crc == entry->crc &&
           packed_size == (entry->packed.size & mask) && size == (entry->entry.size & mask);
}

/* The signature is optional, and nothing reliable says whether sizes take four bytes or eight. 0 if no form
 * matches. */
static size_t descriptor_size(gb_bytes after, const gb_zip_entry *entry)
{
    size_t signature_size = gb_bytes_starts(after, GB_ZIP_DESCRIPTOR_MAGIC) ? 4 : 0;
    for (size_t width = 8; width >= 4; width -= 4) {
        if (descriptor_matches(gb_cursor_over(gb_bytes_from(after, signature_size)), entry, width))
            return signature_size + 4 + 2 * width;
        if (descriptor_matches(gb_cursor_over(after), entry, width))
            return 4 + 2 * width;
    }
    return 0;
}

/* Passes over whole blocks in which no signature starts. The compiler makes vector code of this, which is
 * several times as fast as memmem on the gigabytes of a checkpoint. */
static size_t skip_to_signature(gb_bytes data, size_t at)
{
    for (; data.size - at > SEARCH_BLOCK_BYTES; at += SEARCH_BLOCK_BYTES) {
        const uint8_t *block = data.data + at;
        uint8_t found = 0;
        for (size_t i = 0; i < SEARCH_BLOCK_BYTES; i++)
            found |= (block[i] == 'P') & (block[i + 1] == 'K');
        if (found)
            break;
    }
    return at;
}

/* The CRC of a member's data, as far as it was needed. */
typedef struct {
    size_t size;
    uint32_t crc;
} running_crc;

/* Some readers go by the size in a descriptor, and libarchive by its CRC alone. */
static bool ends_member_at(gb_bytes data, size_t at, running_crc *sum)
{
    gb_cursor cursor = gb_cursor_over(gb_bytes_from(data, at));
    uint32_t crc;
    uint32_t packed_size;
    if (!gb_cursor_accept(&cursor, GB_ZIP_DESCRIPTOR_MAGIC) || !gb_cursor_le32(&cursor, &crc))
        return false;
    sum->crc = crc32_gzip_refl(sum->crc, data.data + sum->size, at - sum->size);
    sum->size = at;
    return crc == sum->crc || (at > 0 && gb_cursor_le32(&cursor, &packed_size) && packed_size == at);
}

/* A streaming reader can only find the end of stored data by looking for a descriptor that fits. */
static bool holds_early_descriptor(gb_bytes data)
{
    running_crc sum = {0};
    for (size_t at = 0; at < data.size;) {
        at = skip_to_signature(data, at);
        for (size_t end = GB_MIN(at + SEARCH_BLOCK_BYTES, data.size); at < end; at++) {
            if (data.data[at] == 'P' && ends_member_at(data, at, &sum))
                return true;
        }
    }
    return false;
}

/* libarchive needs the signature to end stored data, and takes wide sizes after a zip64 field. Having read
 * into the next header, it searches that member's data for another. */
static bool is_overrun(const gb_zip_header *local, gb_bytes after, size_t size)
{
    bool is_signed = gb_bytes_starts(after, GB_ZIP_DESCRIPTOR_MAGIC);
    size_t taken = (is_signed ? 8 : 4) + (local->has_zip64_field ? 16 : 8);
    return (local->method == GB_ZIP_STORED && !is_signed) || size < taken;
}

/* A reader that takes less for the descriptor, or has found one already, searches it for the next header. */
static bool holds_signature(gb_bytes after, size_t size)
{
    return gb_bytes_contains(gb_bytes_slice(after, 0, size + GB_ZIP_LOCAL_MAGIC.size - 1),
                             GB_ZIP_LOCAL_MAGIC);
}

static bool ends_as_folder(gb_bytes name)
{
    return gb_bytes_ends(name, GB_LITERAL("/")) || gb_bytes_ends(name, GB_LITERAL("\\"));
}

/* libarchive reads the data of a plain file only. Unless it can inflate any other, it takes the next
 * signature for that of the descriptor, whether or not the numbers fit. */
static bool is_skipped_amiss(const gb_zip_entry *entry, const gb_zip_header *local, gb_bytes after)
{
    bool is_plain_file =
        local->attributes_fields == 0 && !ends_as_folder(local->name) && !ends_as_folder(local->unicode_name);
    if (is_plain_file || entry->method == GB_ZIP_DEFLATED)
        return false;
    return !gb_bytes_starts(after, GB_ZIP_DESCRIPTOR_MAGIC) ||
           gb_bytes_contains(entry->packed, GB_ZIP_DESCRIPTOR_MAGIC);
}

/* Python leaves a stale Unicode Path field when it copies a member and respells the name from a code page. */
static bool is_respelling(gb_bytes name, gb_bytes stale)
{
    if (gb_bytes_has(stale, 0) || gb_bytes_has(stale, '\\'))
        return false;
    gb_bytes last = gb_path_last_part(stale);
    return gb_bytes_ends(name, gb_path_ascii_end(stale)) && gb_path_could_be_transcribed(stale, name) &&
           ends_as_folder(stale) == ends_as_folder(name) &&
           (gb_ascii_prefix(last) < last.size || gb_bytes_equal(last, gb_path_last_part(name)));
}

/* libarchive normalises a name in UTF-8 before it compares the field's CRC, and compares nothing if the
 * locale lacks a letter. Even a respelled member may take the place of one that a link leads to. */
static bool may_take_stale_name(const gb_zip *zip, const gb_zip_header *local)
{
    if (!(local->flags & GB_ZIP_UTF8) || gb_ascii_prefix(local->name) == local->name.size ||
        local->stale_name.size == 0 || gb_bytes_equal(local->stale_name, local->name))
        return false;
    return zip->has_symlink || !is_respelling(local->name, local->stale_name);
}

static void doubt(const gb_zip *zip, const gb_zip_entry *entry, const char *reason)
{
    gb_add_finding(zip->parse, GB_NOTE_SECOND_READING, GB_AT(.member = entry->entry.path), "%s", reason);
    zip->parse->session->incomplete = true;
}

static size_t check_descriptor(const gb_zip *zip, const gb_zip_entry *entry, const gb_zip_header *local,
                               gb_bytes after)
{
    const gb_where *where = GB_AT(.member = entry->entry.path);
    size_t size = descriptor_size(after, entry);
    if (size == 0) {
        gb_add_finding(zip->parse, GB_AMBIGUOUS_MEMBER_HEADER, where,
                       "the data descriptor differs from the directory");
    } else if (is_overrun(local, after, size) || holds_signature(after, size) ||
               is_skipped_amiss(entry, local, after)) {
        doubt(zip, entry, "a streaming reader would misread its descriptor");
    }
    /* Writers put this in place of a size only together with a zip64 field, which replaces it. */
    if (local->size == UINT32_MAX && entry->entry.size < UINT32_MAX)
        doubt(zip, entry, "a streaming reader would fill it up to 4 GiB with zeros");
    if (local->packed_size == UINT32_MAX && entry->packed.size < UINT32_MAX)
        doubt(zip, entry, "a streaming reader may skip 4 GiB for it");
    if (entry->method == GB_ZIP_STORED && holds_early_descriptor(entry->packed))
        gb_add_finding(zip->parse, GB_AMBIGUOUS_HIDDEN_MEMBER, where,
                       "a streaming reader would end this member early");
    return size;
}

/* Gives where the record ends. */
static bool check_local(gb_zip *zip, gb_zip_entry *entry, uint64_t *ret_end)
{
    const gb_where *where = GB_AT(.member = entry->entry.path, .offset = entry->offset, .has_offset = true);
    gb_cursor cursor = gb_cursor_over(gb_bytes_from(zip->whole, entry->offset));
    gb_zip_header local;
    if (!gb_zip_read_local(&cursor, &local))
        return gb_fail(zip->parse, GB_MALFORMED_ARCHIVE, where, "invalid local header");
    if (!gb_cursor_take(&cursor, entry->packed.size, &entry->packed))
        return gb_fail(zip->parse, GB_MALFORMED_TRUNCATED, where, NULL);
    if (local.folder_size > 0 &&
        gb_bytes_starts(gb_bytes_from(gb_cursor_rest(&cursor), local.folder_size), GB_ZIP_LOCAL_MAGIC))
        gb_add_finding(zip->parse, GB_AMBIGUOUS_HIDDEN_MEMBER, where,
                       "a streaming reader would skip this folder's size");
    if (local.has_link_attributes && entry->entry.type != GB_ENTRY_SYMLINK)
        gb_add_finding(zip->parse, GB_AMBIGUOUS_READERS, where, "it makes a link of the member");
    else if (entry->is_overridden || gb_zip_field_overrides(&local, entry->host, entry->attributes))
        doubt(zip, entry, "an extra field gives it another type or mode for bsdtar");
    else if (local.has_link_attributes && entry->entry.has_frail_target)
        doubt(zip, entry, "from a pipe, bsdtar would skip this link's data twice");
    if (may_take_stale_name(zip, &local))
        doubt(zip, entry, "bsdtar may rename it by a Unicode Path field that others take for stale");
    const char *field = disagreement(entry, &local);
    if (field)
        gb_add_finding(zip->parse, GB_AMBIGUOUS_MEMBER_HEADER, where,
                       "the local and the central header differ in %s", field);
    if (entry->method == GB_ZIP_STORED && !(entry->flags & GB_ZIP_ENCRYPTED) &&
        entry->packed.size != entry->entry.size) {
        gb_add_finding(zip->parse, GB_AMBIGUOUS_MEMBER_HEADER, where, "a stored member has two sizes");
        entry->is_skipped = true;
    }
    *ret_end = zip->whole.size - cursor.left;
    if (local.flags & GB_ZIP_HAS_DESCRIPTOR)
        *ret_end += check_descriptor(zip, entry, &local, gb_cursor_rest(&cursor));
    return true;
}

/* Android's tools fill free space with local headers that have no name and no data. */
static gb_bytes without_fillers(gb_bytes gap)
{
    gb_cursor cursor = gb_cursor_over(gap);
    gb_zip_header header;
    while (gb_zip_read_local(&cursor, &header) && header.name.size == 0 && header.unicode_name.size == 0 &&
           header.packed_size == 0 && header.size == 0 && header.flags == 0)
        gap = gb_cursor_rest(&cursor);
    return gap;
}

static void check_gap(gb_zip *zip, uint64_t start, uint64_t end)
{
    if (end <= start)
        return;
    gb_bytes gap = gb_bytes_slice(zip->whole, start, end - start);
    gb_bytes rest = without_fillers(gap);
    zip->gap = gap;
    size_t local = gap.size - rest.size + gb_bytes_search(rest, GB_ZIP_LOCAL_MAGIC);
    if (gb_bytes_contains(gap, GB_ZIP_END_MAGIC))
        gb_add_finding(zip->parse, GB_AMBIGUOUS_SECOND_ARCHIVE, GB_AT_OFFSET(start),
                       "an end record lies among the members");
    else if (local < gap.size)
        gb_add_finding(zip->parse, GB_AMBIGUOUS_HIDDEN_MEMBER, GB_AT_OFFSET(start + local),
                       "a local header is missing from the directory");
    else
        gb_add_finding(zip->parse, GB_NOTE_EXTRA_BYTES, GB_AT_OFFSET(start), "%zu bytes between zip records",
                       gap.size);
}

static bool starts_an_archive(gb_bytes head)
{
    static const char *const signatures[] = {"!<arch>\n", "7z\xBC\xAF\x27\x1C", "Rar!\x1A\x07", "MSCF",
                                             "0707",      "\xED\xAB\xEE\xDB"};
    for (size_t i = 0; i < GB_COUNT(signatures); i++) {
        if (gb_bytes_starts(head, gb_bytes_of(signatures[i])))
            return true;
    }
    return gb_tar_is_header(head) || gb_codec_detect(head);
}

/* Whether a local header starts here that has a name, a known method, and room for all that it states. */
static bool starts_a_record(gb_bytes bytes)
{
    gb_cursor method_on = gb_cursor_over(gb_bytes_from(bytes, LOCAL_METHOD_AT));
    gb_cursor sizes_on = gb_cursor_over(gb_bytes_from(bytes, LOCAL_SIZES_AT));
    uint16_t method;
    uint32_t packed_size;
    uint32_t size;
    uint16_t name_size;
    uint16_t extra_size;
    return gb_cursor_le16(&method_on, &method) && gb_zip_method_is_known(method) &&
           gb_cursor_le32(&sizes_on, &packed_size) && gb_cursor_le32(&sizes_on, &size) &&
           gb_cursor_le16(&sizes_on, &name_size) && gb_cursor_le16(&sizes_on, &extra_size) && name_size > 0 &&
           (uint64_t)name_size + extra_size + (packed_size == UINT32_MAX ? 0 : packed_size) <= sizes_on.left;
}

/* 7-Zip starts at the first such record, wherever the directory says that the zip starts. */
static bool holds_a_record(gb_bytes prefix)
{
    for (size_t at = 0; at < prefix.size; at++) {
        at += gb_bytes_search(gb_bytes_from(prefix, at), GB_ZIP_LOCAL_MAGIC);
        if (starts_a_record(gb_bytes_from(prefix, at)))
            return true;
    }
    return false;
}

/* A self-extractor has zip's signatures among its constants, so only whole records count. */
static void check_prefix(gb_zip *zip, uint64_t size)
{
    gb_bytes prefix = gb_bytes_slice(zip->whole, 0, size);
    gb_zip_end earlier;
    if (gb_bytes_equal(prefix, GB_ZIP_DESCRIPTOR_MAGIC) || gb_bytes_is(prefix, "PK00") || size == 0)
        return;
    /* What comes before a second reading belongs to the main one. */
    if (zip->parse->is_second)
        return;
    if ((gb_zip_find_end(prefix, &earlier) && earlier.directory.size > 0) || starts_an_archive(prefix) ||
        gb_holds_embedded_archive(prefix) || gb_witness_finds_text_archive(zip->whole) ||
        gb_witness_finds_self_extractor(zip->whole)) {
        gb_add_finding(zip->parse, GB_AMBIGUOUS_SECOND_ARCHIVE, GB_AT_OFFSET(0),
                       "another archive comes before the zip");
    } else if (gb_bytes_contains(gb_bytes_slice(prefix, 0, 8), GB_ZIP_LOCAL_MAGIC) ||
               holds_a_record(prefix)) {
        check_gap(zip, 0, size);
    } else {
        zip->prefix = prefix;
        gb_add_finding(zip->parse, GB_NOTE_EXTRA_BYTES, GB_AT_OFFSET(0), "%" PRIu64 " bytes before the zip",
                       size);
        /* 7-Zip searches them for more formats than we know. */
        gb_count_unread(zip->parse, GB_LITERAL(""), size, GB_UNREAD_UNKNOWN);
    }
}

/* An entry that starts inside an earlier one is not read, which is what defuses an overlapping bomb. */
static bool check_records(gb_zip *zip, gb_zip_entry **order, uint64_t directory_start)
{
    uint64_t end = zip->count > 0 ? order[0]->offset : directory_start;
    check_prefix(zip, GB_MIN(end, directory_start));
    for (size_t i = 0; i < zip->count; i++)
        zip->has_symlink |= order[i]->entry.type == GB_ENTRY_SYMLINK;
    for (size_t i = 0; i < zip->count; i++) {
        gb_zip_entry *entry = order[i];
        const gb_where *where = GB_AT(.member = entry->entry.path);
        if (entry->offset < end && end - entry->offset > FORGIVEN_OVERLAP_BYTES) {
            gb_add_finding(zip->parse, GB_AMBIGUOUS_OVERLAP, where, "it starts inside %.*s",
                           GB_SHOW(order[i - 1]->entry.path));
            entry->packed = GB_LITERAL("");
            entry->is_skipped = true;
            continue;
        }
        if (entry->offset < end)
            doubt(zip, entry, "it overlaps the end of the member before it");
        check_gap(zip, end, GB_MIN(entry->offset, directory_start));
        if (!check_local(zip, entry, &end))
            return false;
        if (end > directory_start + FORGIVEN_OVERLAP_BYTES)
            gb_add_finding(zip->parse, GB_AMBIGUOUS_OVERLAP, where, "it runs into the central directory");
        else if (end > directory_start)
            doubt(zip, entry, "it overlaps the start of the central directory");
    }
    check_gap(zip, end, directory_start);
    return true;
}

/* libarchive and Go read on for as long as central headers follow. */
static void check_gap_after_directory(gb_zip *zip, const gb_zip_end *end)
{
    uint64_t start = end->directory_start + end->directory.size;
    if (start < end->start &&
        gb_bytes_contains(gb_bytes_slice(zip->whole, start, end->start - start), GB_ZIP_CENTRAL_MAGIC))
        gb_add_finding(zip->parse, GB_AMBIGUOUS_HIDDEN_MEMBER, GB_AT_OFFSET(start),
                       "a central header follows the directory");
    check_gap(zip, start, end->start);
}

bool gb_zip_check_layout(gb_zip *zip, const gb_zip_end *end)
{
    gb_zip_entry **order = gb_resize(NULL, zip->count, sizeof(gb_zip_entry *));
    for (size_t i = 0; i < zip->count; i++)
        order[i] = &zip->entries[i];
    qsort(order, zip->count, sizeof(gb_zip_entry *), by_offset);
    bool checked = check_records(zip, order, end->directory_start);
    /* A fault that we have named needs no second opinion. */
    if (checked && zip->parse->rejection.buffer.size == 0)
        gb_witness_zip(zip, end->comment_start, order);
    /* A long comment keeps libarchive from finding the end, but zip64 records can lead it into a short one.
     */
    if (checked && zip->parse->rejection.buffer.size == 0 && end->comment_start < zip->whole.size)
        gb_witness_zip(zip, zip->whole.size, order);
    free(order);
    if (!checked)
        return false;
    check_gap_after_directory(zip, end);
    zip->trailer = gb_bytes_from(zip->whole, end->end);
    gb_trailer trailer = {.start = end->end, .has_data = !gb_all_zeros(zip->trailer)};
    gb_trailer_report(&trailer, zip->parse, zip->whole.size, "zip");
    return true;
}
