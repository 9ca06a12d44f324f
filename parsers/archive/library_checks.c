#include "parsers/archive/library_checks.h"

#include <archive.h>
#include <archive_entry.h>

#include "parsers/archive/named_links.h"
#include "parsers/archive/path.h"
#include "parsers/archive/text.h"
#include "parsers/core/open.h"

typedef enum {
    INODE_IS_USED,
    INODE_HAS_EMPTY_MEMBER,
    INODE_HAS_UNLINKED_MEMBERS,
} inode_fact;

/* libarchive believes a member's mode. 7-Zip and ar write a file wherever there is content, and 7-Zip takes
 * the content of a link that has no target for its target. */
static void check_idle_content(const gb_header_checks *state, struct archive_entry *header,
                               const gb_entry *entry)
{
    bool is_sized_folder = entry->type == GB_ENTRY_DIR && state->format->sizes_folders;
    if (entry->type == GB_ENTRY_FILE || entry->target.size > 0 || is_sized_folder)
        return;
    if (archive_entry_size(header) > 0 || entry->type == GB_ENTRY_SYMLINK)
        gb_add_finding(state->parse, GB_AMBIGUOUS_MEMBER_HEADER, GB_AT(.member = entry->path),
                       "its mode does not fit its content");
}

/* bsdtar makes a link of any member that has a target, whatever its type. */
static void check_stray_target(const gb_header_checks *state, struct archive_entry *header,
                               const gb_entry *entry)
{
    if (entry->type != GB_ENTRY_SYMLINK && archive_entry_symlink(header))
        gb_add_finding(state->parse, GB_AMBIGUOUS_MEMBER_HEADER, GB_AT(.member = entry->path),
                       "it has a target, but not the mode of a link");
}

/* Returns whether no member of this type and target had that path before. */
static bool remember_shared(gb_header_checks *state, gb_bytes path, const gb_entry *entry)
{
    GB_AUTO(gb_buffer) key = {0};
    gb_buffer_add_byte(&key, (uint8_t)entry->type);
    gb_buffer_add_bytes(&key, path);
    gb_buffer_add_byte(&key, 0);
    gb_buffer_add_bytes(&key, entry->target);
    return gb_name_index_add(&state->shared, gb_bytes_keep(&state->parse->region, gb_buffer_bytes(&key)), 0);
}

/* In a cpio, bsdtar links a member of any type to the first that has its inode. Others go by its header. */
static void check_shared_inode(gb_header_checks *state, struct archive_entry *header, const gb_entry *entry)
{
    const char *first = archive_entry_hardlink(header);
    if (!state->is_cpio || entry->type == GB_ENTRY_FILE || entry->type == GB_ENTRY_HARDLINK ||
        archive_entry_nlink(header) < 2)
        return;
    if (remember_shared(state, first ? gb_bytes_of(first) : entry->path, entry) && first)
        gb_add_finding(state->parse, GB_AMBIGUOUS_MEMBER_HEADER, GB_AT(.member = entry->path),
                       "it shares its inode with a member of another type or target");
}

/* Returns whether the fact was known before. */
static bool recall(gb_header_checks *state, struct archive_entry *header, inode_fact fact, bool is_now_true)
{
    uint64_t fields[] = {archive_entry_dev(header), (uint64_t)archive_entry_ino64(header), fact};
    gb_bytes key = gb_bytes_at(fields, sizeof fields);
    if (gb_name_index_find(&state->inodes, key) != GB_NO_POSITION)
        return true;
    if (is_now_true)
        gb_name_index_add(&state->inodes, gb_bytes_keep(&state->parse->region, key), 0);
    return false;
}

/* 7-Zip gives an empty member the content of the next that has its inode, whatever their counts of links. */
static void check_filled_member(gb_header_checks *state, struct archive_entry *header, const gb_entry *entry)
{
    if (!state->format->fills_empty_members)
        return;
    bool is_empty = archive_entry_size(header) == 0;
    bool is_unlinked = recall(state, header, INODE_IS_USED, true) && !archive_entry_hardlink(header);
    bool is_mixed = recall(state, header, INODE_HAS_UNLINKED_MEMBERS, is_unlinked) || is_unlinked;
    bool follows_empty =
        recall(state, header, INODE_HAS_EMPTY_MEMBER, is_empty && entry->type != GB_ENTRY_DIR);
    if (is_empty || !follows_empty || !is_mixed)
        return;
    gb_add_finding(state->parse, GB_NOTE_SECOND_READING, GB_AT(.member = entry->path),
                   "7-Zip may give its content to an empty member with the same inode");
    state->parse->session->incomplete = true;
}

/* libarchive ends a target at its first NUL and skips the rest, where rpm would read the next header. */
static void check_link_size(const gb_header_checks *state, struct archive_entry *header,
                            const gb_entry *entry)
{
    if (state->is_cpio && entry->type == GB_ENTRY_SYMLINK &&
        (uint64_t)archive_entry_size(header) > entry->target.size + 1)
        gb_add_finding(state->parse, GB_AMBIGUOUS_MEMBER_HEADER, GB_AT(.member = entry->path),
                       "bytes follow its target");
}

void gb_check_header(gb_header_checks *state, struct archive *reader, struct archive_entry *header,
                     const gb_entry *entry)
{
    state->is_cpio = (archive_format(reader) & ARCHIVE_FORMAT_BASE_MASK) == ARCHIVE_FORMAT_CPIO;
    check_idle_content(state, header, entry);
    check_stray_target(state, header, entry);
    check_shared_inode(state, header, entry);
    check_filled_member(state, header, entry);
    check_link_size(state, header, entry);
}

/* libarchive compares a name with cpio's end mark only after it has read a link's target, which may have
 * replaced the name in its buffer. So where it stops depends on the size of its reads. */
void gb_check_end_mark(gb_parse *parse, struct archive *reader, struct archive_entry *header)
{
    if ((archive_format(reader) & ARCHIVE_FORMAT_BASE_MASK) != ARCHIVE_FORMAT_CPIO ||
        archive_entry_filetype(header) != AE_IFLNK)
        return;
    gb_add_finding(parse, GB_NOTE_SECOND_READING, NULL,
                   "the end mark is a link, and bsdtar may read past it");
    parse->session->incomplete = true;
}

/* Whether a member that is named after the archive's other name would be read otherwise than under `own`. */
static bool names_it_otherwise(const gb_parse *parse, gb_bytes other, gb_bytes own)
{
    gb_bytes name = gb_path_last_part(other);
    const uint8_t *dot = memrchr(name.data, '.', name.size);
    gb_bytes stem = gb_bytes_slice(name, 0, dot ? (size_t)(dot - name.data) : 0);
    if (!gb_link_name_asks(stem) || gb_bytes_equal(stem, own))
        return false;
    const gb_format *promised = gb_path_promise(stem);
    return !promised || promised != gb_path_promise(own) || gb_path_asks_more(parse, stem, own);
}

void gb_check_nameless(gb_parse *parse, const gb_entry *entry)
{
    for (const gb_other_name *other = parse->other_names; other; other = other->next) {
        if (!names_it_otherwise(parse, other->path, entry->path))
            continue;
        gb_add_finding(parse, GB_NOTE_SECOND_READING, GB_AT(.member = entry->path, .target = other->path),
                       "7-Zip names it after a link to the archive, which was not checked");
        parse->session->incomplete = true;
        return;
    }
}

void gb_header_checks_clear(gb_header_checks *state)
{
    gb_name_index_clear(&state->shared);
    gb_name_index_clear(&state->inodes);
}
