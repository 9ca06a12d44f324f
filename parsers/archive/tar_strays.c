#include "parsers/archive/tar_strays.h"

#include "parsers/archive/tar_form.h"
#include "parsers/archive/text.h"
#include "parsers/archive/witness.h"

#define MAX_SEARCHED_BYTES (16 * GB_MIB)

static void find(const gb_tar_member *member, const gb_code *code, const char *detail)
{
    gb_where where = {.member = member->entry->path, .offset = member->offset, .has_offset = true};
    gb_add_finding(member->parse, code, &where, "%s", detail);
}

static void doubt_content(const gb_tar_member *member, const char *reason)
{
    find(member, GB_NOTE_SECOND_READING, reason);
    member->parse->session->incomplete = true;
}

/* Whether the content may hold a header after its first `skipped` bytes. */
static bool search_content(gb_source *source, uint64_t skipped, uint64_t stored_size, bool *ret_is_found)
{
    if (skipped >= stored_size)
        return true;
    if (!gb_source_fill(source, GB_MIN(stored_size + GB_TAR_BLOCK_BYTES, MAX_SEARCHED_BYTES)))
        return false;
    *ret_is_found |= source->window.size < stored_size && !source->ended;
    for (uint64_t at = skipped; at < GB_MIN(stored_size, source->window.size); at += GB_TAR_BLOCK_BYTES)
        *ret_is_found |= gb_tar_may_be_header(gb_bytes_from(source->window, at));
    return true;
}

static bool believes_size(size_t believer, const gb_entry *entry)
{
    return entry->has_idle_size &&
           believer != (entry->type == GB_ENTRY_DIR ? GB_TAR_BELIEVES_LINKS : GB_TAR_BELIEVES_FOLDERS);
}

/* A reader that skips a header with an odd checksum, or believes an idle size, searches on from there. That
 * is harmless if the next header that it meets is the start of a member. */
static bool check_strays(gb_tar_strays *strays, const gb_tar_member *member)
{
    const gb_entry *entry = member->entry;
    uint64_t position = member->source->position;
    bool has_odd_checksum = entry->forms & GB_FORM_ODD_CHECKSUM;
    uint64_t skipped = has_odd_checksum ? 0 : member->stored_size;
    bool is_misled = has_odd_checksum && entry->has_idle_size;
    for (size_t believer = 0; believer < GB_TAR_BELIEVERS; believer++) {
        uint64_t *stray = &strays->offsets[believer];
        if (*stray > member->offset) {
            skipped = GB_MIN(skipped, *stray - GB_MIN(*stray, position));
            continue;
        }
        is_misled |= *stray > member->start && gb_tar_extensions_matter(member->extensions);
        if (believes_size(believer, entry))
            *stray = position + member->size + -member->size % GB_TAR_BLOCK_BYTES;
    }
    if (!search_content(member->source, skipped, member->stored_size, &is_misled))
        return false;
    if (is_misled)
        find(member, GB_AMBIGUOUS_HIDDEN_MEMBER,
             "after an old form of header, some readers find another member here");
    return true;
}

/* A header that is passed over leaves its PAX size to the next member. */
static bool check_stand_in(const gb_tar_member *member)
{
    if (!gb_tar_may_lose_file(member->block, member->extensions))
        return true;
    bool is_misled = member->block->name[0] == 0 && member->extensions->size.size > 0;
    if (!search_content(member->source, 0, member->stored_size, &is_misled))
        return false;
    if (is_misled)
        doubt_content(member, "node-tar may take it for no file, and find a member in what follows");
    return true;
}

/* libarchive believes a hard link's size after a PAX header, and in a ustar header that it doubts. */
static void check_link_size(const gb_tar_strays *strays, const gb_tar_member *member)
{
    const gb_entry *entry = member->entry;
    if (entry->has_idle_size && entry->type == GB_ENTRY_HARDLINK &&
        (strays->has_pax || gb_witness_doubts_ustar(member->block)))
        find(member, GB_AMBIGUOUS_MEMBER_HEADER,
             "a hard link has a size, so libarchive writes what follows over its target");
}

/* node-tar passes over a link whose own header has no target, and keeps its extensions. */
static void check_spare_target(gb_tar_strays *strays, const gb_tar_member *member)
{
    const gb_entry *entry = member->entry;
    bool is_link = entry->type == GB_ENTRY_SYMLINK || entry->type == GB_ENTRY_HARDLINK;
    bool has_long_target = member->extensions->target.size > 0 && !member->extensions->has_skipped_target;
    bool may_be_passed = (is_link && member->block->target[0] == 0) || member->block->name[0] == 0;
    if (strays->has_spare_target && is_link && !has_long_target)
        doubt_content(member, "node-tar gives it the target of the link before it");
    strays->has_spare_target = may_be_passed && (has_long_target || strays->has_spare_target);
}

bool gb_tar_strays_into_extension(const gb_tar_strays *strays, uint64_t offset, gb_bytes window,
                                  uint64_t size)
{
    bool is_skipped = false;
    bool is_found = false;
    for (size_t believer = 0; believer < GB_TAR_BELIEVERS; believer++)
        is_skipped |= strays->offsets[believer] > offset;
    for (uint64_t at = 0; is_skipped && at < size; at += GB_TAR_BLOCK_BYTES)
        is_found |= gb_tar_may_be_header(gb_bytes_from(window, at));
    return is_found;
}

bool gb_tar_follow_strays(gb_tar_strays *strays, const gb_tar_member *member)
{
    if (!check_strays(strays, member) || !check_stand_in(member))
        return false;
    check_link_size(strays, member);
    check_spare_target(strays, member);
    return true;
}
