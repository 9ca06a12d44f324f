#include "parsers/archive/witness.h"

#include <archive.h>
#include <archive_entry.h>
#include <ctype.h>

#include "parsers/archive/library.h"
#include "parsers/archive/text.h"
#include "parsers/codec/codec.h"
#include "parsers/core/format.h"
#include "worker/base/utf8.h"

static uint8_t as_slash(uint8_t byte)
{
    return byte == '\\' ? '/' : byte;
}

/* libarchive composes Unicode, turns backslashes and adds a slash to a folder, none of which is a dispute. */
static bool same_name(gb_bytes ours, gb_bytes theirs)
{
    if (theirs.size == 0 || gb_ascii_prefix(ours) < ours.size || gb_bytes_has(ours, 0))
        return true;
    if (theirs.size == ours.size + 1 && gb_bytes_ends(theirs, GB_LITERAL("/")))
        theirs.size--;
    size_t same = 0;
    while (same < GB_MIN(ours.size, theirs.size) && as_slash(ours.data[same]) == as_slash(theirs.data[same]))
        same++;
    return same == ours.size && same == theirs.size;
}

static bool agrees(const gb_entry *ours, const gb_entry *theirs)
{
    bool is_named = same_name(ours->path, theirs->path) ||
                    (ours->other_path.size > 0 && same_name(ours->other_path, theirs->path));
    if (!is_named || (ours->target.size > 0 && !same_name(ours->target, theirs->target)))
        return false;
    if (theirs->type == GB_ENTRY_SYMLINK)
        return ours->type == GB_ENTRY_SYMLINK;
    /* It has no size for a member that it takes for a folder, or whose sizes follow its data. */
    return ours->type != GB_ENTRY_FILE || theirs->type != GB_ENTRY_FILE || theirs->size == ours->size ||
           theirs->size == 0;
}

/* Compares the next member that libarchive sees. False if there is no point in going on. */
static bool compare_next(gb_parse *parse, struct archive *reader, const gb_entry *ours)
{
    const gb_where *where = GB_AT(.member = ours->path);
    struct archive_entry *header;
    int status = archive_read_next_header(reader, &header);
    if (status == ARCHIVE_EOF)
        gb_add_finding(parse, GB_AMBIGUOUS_READERS, where, "it does not find the member");
    /* bsdtar goes on after a member that has merely failed. */
    if (status != ARCHIVE_OK && status != ARCHIVE_WARN)
        return status == ARCHIVE_FAILED;
    gb_entry theirs = gb_library_describe(header);
    if (agrees(ours, &theirs))
        return true;
    gb_add_finding(parse, GB_AMBIGUOUS_READERS, where, "it finds %s %.*s",
                   theirs.type == GB_ENTRY_SYMLINK ? "the link" : "the member", GB_SHOW(theirs.path));
    return false;
}

void gb_witness_tar_member(gb_parse *parse, gb_bytes headers, const gb_entry *entry)
{
    struct archive *reader = archive_read_new();
    archive_read_support_format_tar(reader);
    if (archive_read_open_memory(reader, headers.data, headers.size) == ARCHIVE_OK)
        compare_next(parse, reader, entry);
    archive_read_free(reader);
}

bool gb_witness_doubts_ustar(const gb_tar_block *block)
{
    gb_bytes whole = gb_bytes_at(block, sizeof *block);
    gb_bytes magic = gb_bytes_slice(whole, offsetof(gb_tar_block, magic), 8);
    if (!gb_bytes_starts(magic, GB_LITERAL("ustar")) || gb_bytes_equal(magic, GB_LITERAL("ustar  \0")))
        return false;
    if (!gb_bytes_equal(gb_bytes_from(magic, sizeof "ustar"), GB_LITERAL("00")) || !gb_tar_is_ustar(block))
        return true;
    struct archive *reader = archive_read_new();
    archive_read_support_format_tar(reader);
    bool is_doubted = archive_read_open_memory(reader, whole.data, whole.size) != ARCHIVE_OK;
    archive_read_free(reader);
    return is_doubted;
}

/* Opening only lets the formats bid. No header is read, so no file that an mtree list names is looked for. */
static bool is_mtree_or_warc(gb_bytes head)
{
    struct archive *reader = archive_read_new();
    archive_read_support_format_mtree(reader);
    archive_read_support_format_warc(reader);
    bool is_known = archive_read_open_memory(reader, head.data, head.size) == ARCHIVE_OK;
    archive_read_free(reader);
    return is_known;
}

static bool is_uuencoded(gb_bytes head)
{
    struct archive *reader = archive_read_new();
    archive_read_support_filter_uu(reader);
    archive_read_support_format_raw(reader);
    bool is_plain = archive_read_open_memory(reader, head.data, head.size) == ARCHIVE_OK &&
                    archive_filter_code(reader, 0) == ARCHIVE_FILTER_NONE;
    archive_read_free(reader);
    return !is_plain;
}

bool gb_witness_finds_text_archive(gb_bytes head)
{
    gb_bytes text = gb_bytes_before(gb_bytes_slice(head, 0, GB_MAX_BID_BYTES), 0);
    if (gb_bytes_starts(text, GB_LITERAL("#mtree")))
        return true;
    if (gb_bytes_span_not(text, "\r\n") == text.size)
        return false;
    head = gb_bytes_slice(head, 0, GB_MAX_BID_BYTES);
    return is_mtree_or_warc(head) || is_uuencoded(head);
}

static bool wins_bid(gb_bytes head, int (*enable)(struct archive *))
{
    struct archive *reader = archive_read_new();
    enable(reader);
    bool is_known = archive_read_open_memory(reader, head.data, head.size) == ARCHIVE_OK;
    archive_read_free(reader);
    return is_known;
}

/* The cut may fall within a keyword, and the path that ends the line may be still to come. */
static bool may_go_on_as_mtree(gb_bytes head, const char *ending)
{
    GB_AUTO(gb_buffer) text = {0};
    while (head.size > 0 && (isalnum(head.data[head.size - 1]) || strchr("=\\\n", head.data[head.size - 1])))
        head.size--;
    gb_buffer_add_bytes(&text, head);
    gb_buffer_printf(&text, "%s\na\na\na\n", ending);
    return wins_bid(gb_buffer_bytes(&text), archive_read_support_format_mtree);
}

bool gb_witness_may_see_mtree(gb_bytes head, bool is_whole)
{
    is_whole &= head.size <= GB_SAMPLE_BYTES;
    head = gb_bytes_slice(head, 0, GB_SAMPLE_BYTES);
    if (gb_bytes_has(gb_bytes_before(head, '\n'), 0))
        return false;
    if (is_whole)
        return wins_bid(head, archive_read_support_format_mtree);
    return may_go_on_as_mtree(head, "") || may_go_on_as_mtree(head, "a a/a");
}

/* Every file is asked, so libarchive bids only where a signature gives it a chance. */
bool gb_witness_finds_unread_archive(gb_bytes head)
{
    head = gb_bytes_slice(head, 0, GB_MAX_BID_BYTES);
    if (gb_bytes_starts(head, GB_LITERAL("#mtree")) || gb_bytes_starts(head, GB_LITERAL("xar!\0\x1C")) ||
        gb_starts_unread_codec(head))
        return true;
    if (gb_bytes_starts(head, GB_LITERAL("WARC/")) && wins_bid(head, archive_read_support_format_warc))
        return true;
    if (gb_bytes_starts(gb_bytes_from(head, 2), GB_LITERAL("-l")) &&
        wins_bid(head, archive_read_support_format_lha))
        return true;
    return gb_text_has(gb_bytes_before(head, 0), "begin") && is_uuencoded(head);
}

void gb_witness_note_other_archive(gb_parse *parse)
{
    gb_add_finding(parse, GB_NOTE_SECOND_READING, GB_AT_OFFSET(0),
                   "it starts as another kind of archive, which was not checked");
    parse->session->incomplete = true;
}

bool gb_witness_sees_program(gb_bytes head)
{
    return gb_bytes_starts(head, GB_LITERAL("MZ")) || gb_bytes_starts(head, GB_LITERAL("\177ELF"));
}

bool gb_witness_finds_self_extractor(gb_bytes whole)
{
    if (!gb_witness_sees_program(whole))
        return false;
    struct archive *reader = archive_read_new();
    struct archive_entry *header;
    archive_read_support_format_cab(reader);
    archive_read_support_format_7zip(reader);
    archive_read_support_format_rar(reader);
    archive_read_support_format_lha(reader);
    bool is_found = archive_read_open_memory(reader, whole.data, whole.size) == ARCHIVE_OK &&
                    archive_read_next_header(reader, &header) != ARCHIVE_FATAL;
    archive_read_free(reader);
    return is_found;
}

/* Having read a file's header, libarchive stands at its data. Another directory may repeat names and sizes.
 */
static bool is_at_data(const gb_zip *zip, struct archive *reader, const gb_zip_entry *ours)
{
    if (ours->entry.type != GB_ENTRY_FILE ||
        archive_filter_bytes(reader, 0) == ours->packed.data - zip->whole.data)
        return true;
    gb_add_finding(zip->parse, GB_AMBIGUOUS_READERS, GB_AT(.member = ours->entry.path),
                   "it finds the member in another place");
    return false;
}

/* libarchive reads central headers up to an end record, whatever count and size that gives. */
static void refuse_more(gb_parse *parse, struct archive *reader)
{
    struct archive_entry *header;
    int status = archive_read_next_header(reader, &header);
    if (status != ARCHIVE_EOF && status != ARCHIVE_FATAL)
        gb_add_finding(parse, GB_AMBIGUOUS_READERS, NULL, "it finds more members");
}

void gb_witness_zip(const gb_zip *zip, size_t size, gb_zip_entry *const *order)
{
    struct archive *reader = archive_read_new();
    archive_read_support_format_zip_seekable(reader);
    bool goes_on = archive_read_open_memory(reader, zip->whole.data, size) == ARCHIVE_OK;
    for (size_t i = 0; goes_on && i < zip->count; i++)
        goes_on = compare_next(zip->parse, reader, &order[i]->entry) && is_at_data(zip, reader, order[i]);
    if (goes_on)
        refuse_more(zip->parse, reader);
    archive_read_free(reader);
}
