#include "parsers/archive/rpm.h"

#include "parsers/archive/disc_tree.h"
#include "parsers/archive/disk_image.h"
#include "parsers/archive/foreign_marks.h"
#include "parsers/archive/text.h"
#include "parsers/codec/codec.h"
#include "parsers/codec/sha256.h"
#include "parsers/codec/trailer.h"
#include "worker/wire/families/archive.h"
#include "worker/wire/families/package.h"

#define SIGNATURE_IS_HEADER GB_LITERAL("\0\5")

enum {
    LEAD_BYTES = 96,
    SIGNATURE_KIND_OFFSET = 78,
    INDEX_ROW_BYTES = 16,
    MAX_INDEX_ROWS = 0xFFFF, /* as rpm has it */
    TYPE_INT16 = 3,
    TYPE_INT64 = 5,
    TYPE_STRING = 6,
    TYPE_STRING_ARRAY = 8,
    TYPE_I18N_STRING = 9,
    TAG_HEADER_SHA256 = 273,
    TAG_SIGNED_SIZE = 1000, /* of the signature */
    TAG_PAYLOAD_FORMAT = 1124,
    TAG_COMPRESSOR = 1125,
    TAG_PAYLOAD_DIGEST = 5092,
    FIRST_PACKAGE_TAG = 1000,
};

typedef struct {
    uint32_t tag;
    uint32_t type;
    uint32_t offset;
    uint32_t count;
} index_row;

static bool next_row(gb_cursor *index, index_row *ret_row)
{
    return gb_cursor_be32(index, &ret_row->tag) && gb_cursor_be32(index, &ret_row->type) &&
           gb_cursor_be32(index, &ret_row->offset) && gb_cursor_be32(index, &ret_row->count);
}

gb_rpm_values gb_rpm_find(const gb_rpm_header *header, uint32_t tag)
{
    gb_cursor index = gb_cursor_over(header->index);
    for (index_row row; next_row(&index, &row);) {
        bool is_text =
            row.type == TYPE_STRING || row.type == TYPE_STRING_ARRAY || row.type == TYPE_I18N_STRING;
        bool is_number = row.type >= TYPE_INT16 && row.type <= TYPE_INT64;
        if (row.tag == tag && (is_text || is_number))
            return (gb_rpm_values){gb_cursor_over(gb_bytes_from(header->store, row.offset)), row.count,
                                   is_text, is_number ? 2 << (row.type - TYPE_INT16) : 0};
    }
    return (gb_rpm_values){0};
}

uint32_t gb_rpm_type(const gb_rpm_header *header, uint32_t tag)
{
    gb_cursor index = gb_cursor_over(header->index);
    for (index_row row; next_row(&index, &row);) {
        if (row.tag == tag)
            return row.type;
    }
    return 0;
}

bool gb_rpm_next_text(gb_rpm_values *values, gb_bytes *ret_text)
{
    gb_bytes text = gb_bytes_before(gb_cursor_rest(&values->data), 0);
    if (values->left == 0 || !values->is_text || !gb_cursor_skip(&values->data, text.size + 1))
        return false;
    values->left--;
    *ret_text = text;
    return true;
}

bool gb_rpm_next_wide(gb_rpm_values *values, uint64_t *ret_number)
{
    gb_bytes bytes;
    if (values->left == 0 || values->is_text || !gb_cursor_take(&values->data, values->number_bytes, &bytes))
        return false;
    values->left--;
    *ret_number = 0;
    for (size_t i = 0; i < bytes.size; i++)
        *ret_number = *ret_number << 8 | bytes.data[i];
    return true;
}

bool gb_rpm_next_number(gb_rpm_values *values, uint32_t *ret_number)
{
    uint64_t number;
    if (!gb_rpm_next_wide(values, &number))
        return false;
    *ret_number = (uint32_t)number;
    return true;
}

gb_bytes gb_rpm_text(const gb_rpm_header *header, uint32_t tag)
{
    gb_rpm_values values = gb_rpm_find(header, tag);
    gb_bytes text = {0};
    gb_rpm_next_text(&values, &text);
    return text;
}

static bool read_header(gb_parse *parse, gb_cursor *cursor, gb_rpm_header *ret_header)
{
    uint32_t rows = 0;
    uint32_t store_size = 0;
    if (cursor->left >= 4 && !gb_cursor_accept(cursor, GB_LITERAL("\x8E\xAD\xE8\x01")))
        return gb_fail(parse, GB_MALFORMED_ARCHIVE, NULL, "an rpm header has no signature");
    if (!gb_cursor_skip(cursor, 4) || !gb_cursor_be32(cursor, &rows) ||
        !gb_cursor_be32(cursor, &store_size) ||
        !gb_cursor_take(cursor, (uint64_t)rows * INDEX_ROW_BYTES, &ret_header->index) ||
        !gb_cursor_take(cursor, store_size, &ret_header->store))
        return gb_fail(parse, GB_MALFORMED_TRUNCATED, NULL, "an rpm header is cut short");
    return rows <= MAX_INDEX_ROWS ||
           gb_fail(parse, GB_MALFORMED_ARCHIVE, NULL, "an rpm header has too many tags");
}

/* rpm looks a tag up by bisection, so of two it may find either. */
static void check_unique_tags(gb_parse *parse, const gb_rpm_header *header)
{
    uint8_t seen[1024] = {0};
    gb_cursor index = gb_cursor_over(header->index);
    for (index_row row; next_row(&index, &row);) {
        if (row.tag < FIRST_PACKAGE_TAG || row.tag >= 8 * sizeof seen)
            continue;
        if (seen[row.tag / 8] >> row.tag % 8 & 1)
            gb_add_finding(parse, GB_AMBIGUOUS_MANIFEST, NULL, "the header has tag %u twice", row.tag);
        seen[row.tag / 8] |= 1 << row.tag % 8;
    }
}

static bool check_digest(gb_parse *parse, gb_bytes stored, gb_bytes content, const char *what)
{
    char hex[2 * sizeof(gb_sha256) + 1];
    if (stored.size != sizeof hex - 1)
        return true;
    gb_sha256 digest = gb_sha256_of(content);
    gb_digits_hex(hex, gb_bytes_at(digest.bytes, sizeof digest.bytes));
    return gb_bytes_is_caseless(stored, hex) ||
           gb_fail(parse, GB_MALFORMED_CHECKSUM, NULL, "wrong SHA-256 of the rpm's %s", what);
}

/* libarchive takes any other byte here for the start of the payload. */
static bool skip_padding(gb_parse *parse, gb_cursor *cursor, size_t size)
{
    gb_bytes padding;
    if (!gb_cursor_take(cursor, size, &padding))
        return gb_fail(parse, GB_MALFORMED_TRUNCATED, NULL, NULL);
    for (size_t i = 0; i < padding.size; i++) {
        if (padding.data[i] != 0)
            return gb_fail(parse, GB_MALFORMED_ARCHIVE, NULL,
                           "the padding between an rpm's headers is not zeros");
    }
    return true;
}

static void doubt(gb_parse *parse, const char *reason)
{
    gb_add_finding(parse, GB_NOTE_SECOND_READING, NULL, "%s", reason);
    parse->session->incomplete = true;
}

static bool names_its_compressor(const gb_rpm *rpm)
{
    /* rpm's gzip also reads what is not compressed. */
    static const char *const plain[] = {"gzip", "none", "identity", "uncompressed", NULL};
    gb_bytes name = gb_rpm_text(&rpm->header, TAG_COMPRESSOR);
    const gb_codec *codec = gb_codec_detect(rpm->payload);
    return name.size == 0 || (codec ? gb_bytes_is(name, codec->name) : gb_word_index(plain, name) >= 0);
}

static bool has_marks_of_a_disk(gb_bytes payload)
{
    gb_bytes head = gb_bytes_slice(payload, 0, GB_DISK_IMAGE_HEAD_BYTES);
    return gb_disc_has_iso(head) || gb_disc_has_udf(head) || gb_disc_count_anchors(head) > 0 ||
           gb_disk_image_is_marked(head) || gb_marks_lie_within(head);
}

/* 7-Zip opens the payload as a file that has the compressor's name for a suffix. Where that fits nothing, a
 * disk's marks come before the first bytes. Another kind of signature makes it look for both elsewhere. */
static void check_payload_for_7_zip(gb_parse *parse, const gb_rpm *rpm, gb_bytes whole)
{
    if (gb_bytes_starts(gb_bytes_from(whole, SIGNATURE_KIND_OFFSET), SIGNATURE_IS_HEADER) &&
        names_its_compressor(rpm) && !has_marks_of_a_disk(rpm->payload))
        return;
    doubt(parse, "7-Zip may take the payload for another kind of archive");
}

/* 7-Zip writes a compressed payload as a file. That has the name in its gzip header, or else the format for a
 * suffix. */
static bool is_named_as_cpio(const gb_rpm *rpm)
{
    gb_bytes format = gb_rpm_text(&rpm->header, TAG_PAYLOAD_FORMAT);
    bool is_gzip = gb_codec_detect(rpm->payload) == &gb_gzip_codec;
    gb_bytes name = is_gzip ? gb_gzip_stored_name(rpm->payload) : GB_LITERAL("");
    return (format.size == 0 || gb_bytes_is(format, "cpio")) &&
           (name.size == 0 || gb_bytes_ends(name, GB_LITERAL(".cpio")));
}

/* 7-Zip reads no more of the header and the payload than the last of these sizes says. */
static bool is_cut_by_signature(const gb_rpm_header *signature, gb_bytes signed_bytes)
{
    size_t needed = signed_bytes.size - gb_zero_suffix(signed_bytes);
    gb_cursor index = gb_cursor_over(signature->index);
    for (index_row row; next_row(&index, &row);) {
        gb_cursor value = gb_cursor_over(gb_bytes_from(signature->store, row.offset));
        uint32_t size;
        if (row.tag == TAG_SIGNED_SIZE && gb_cursor_be32(&value, &size) && size < needed)
            return true;
    }
    return false;
}

bool gb_rpm_open(gb_rpm *rpm, gb_parse *parse, gb_bytes whole)
{
    gb_cursor cursor = gb_cursor_over(whole);
    gb_rpm_header signature = {0};
    if (!gb_bytes_starts(whole, GB_RPM_MAGIC))
        return gb_fail(parse, GB_MALFORMED_ARCHIVE, NULL, "not an rpm");
    if (!gb_cursor_skip(&cursor, LEAD_BYTES))
        return gb_fail(parse, GB_MALFORMED_TRUNCATED, NULL, NULL);
    if (!read_header(parse, &cursor, &signature))
        return false;
    if (!skip_padding(parse, &cursor, -signature.store.size % 8))
        return false;
    gb_bytes stored_header = gb_cursor_rest(&cursor);
    if (!read_header(parse, &cursor, &rpm->header))
        return false;
    rpm->payload = gb_cursor_rest(&cursor);
    if (is_cut_by_signature(&signature, stored_header))
        doubt(parse, "7-Zip ends the payload early, where the signature says");
    if (!is_named_as_cpio(rpm))
        doubt(parse, "7-Zip writes the payload under a name that was not checked");
    stored_header.size -= rpm->payload.size;
    check_unique_tags(parse, &rpm->header);
    check_payload_for_7_zip(parse, rpm, whole);
    return check_digest(parse, gb_rpm_text(&signature, TAG_HEADER_SHA256), stored_header, "header") &&
           check_digest(parse, gb_rpm_text(&rpm->header, TAG_PAYLOAD_DIGEST), rpm->payload, "payload");
}
