#include "parsers/archive/tar.h"

#include <inttypes.h>

#include "parsers/archive/tar_content.h"
#include "parsers/archive/tar_folder_list.h"
#include "parsers/archive/tar_form.h"
#include "parsers/archive/tar_group.h"
#include "parsers/archive/tar_python.h"
#include "parsers/archive/text.h"
#include "parsers/archive/witness.h"
#include "parsers/codec/trailer.h"
#include "worker/base/cursor.h"
#include "worker/base/digits.h"
#include "worker/base/utf8.h"

#define LZMA_SETTINGS_BYTES 5
#define MAX_OCTAL_SIZE (8 * GB_GIB - 1)
#define USUAL_RECORD_BYTES 10240

gb_match gb_tar_detect(const gb_sample *sample)
{
    gb_bytes head = sample->head;
    if (gb_tar_is_header(head) || gb_tar_opens_in_python(head))
        return GB_MATCH_MAGIC;
    gb_bytes magic = gb_bytes_slice(head, offsetof(gb_tar_block, magic), 8);
    if (gb_bytes_starts(magic, GB_LITERAL("ustar\0")) || gb_bytes_equal(magic, GB_LITERAL("ustar  \0")))
        return GB_MATCH_WEAK_MAGIC;
    /* An empty tar is nothing but zeros, so something else must speak for it. */
    bool could_be_empty =
        sample->is_whole && (head.size == 2 * GB_TAR_BLOCK_BYTES || head.size == USUAL_RECORD_BYTES);
    bool is_announced = gb_name_has_suffix(sample->parse->name, ".tar .tgz");
    return could_be_empty && is_announced && gb_all_zeros(head) ? GB_MATCH_WEAK_MAGIC : GB_MATCH_NONE;
}

static gb_entry_type type_of(uint8_t flag, gb_bytes path)
{
    switch (flag) {
    case '1':
        return GB_ENTRY_HARDLINK;
    case '2':
        return GB_ENTRY_SYMLINK;
    case '3':
    case '4':
        return GB_ENTRY_DEVICE;
    case '5':
    case 'D':
        return GB_ENTRY_DIR;
    case '6':
        return GB_ENTRY_PIPE;
    default:
        return gb_bytes_ends(path, GB_LITERAL("/")) ? GB_ENTRY_DIR : GB_ENTRY_FILE;
    }
}

static void rename_entry(gb_entry *entry, gb_bytes path, bool keeps_stand_in)
{
    keeps_stand_in &= !gb_bytes_equal(entry->path, path);
    entry->other_path = keeps_stand_in ? entry->path : GB_LITERAL("");
    entry->forms |= keeps_stand_in ? GB_FORM_STAND_IN : 0;
    entry->path = path;
}

/* node-tar keeps the header's own name if a character of the PAX path falls between two of its buffers, and
 * it knows no sparse records. */
static void apply_names(gb_entry *entry, const gb_tar_extensions *extensions)
{
    gb_bytes path = gb_buffer_bytes(&extensions->path);
    bool may_be_missed =
        gb_ascii_prefix(path) < path.size || extensions->are_lost || extensions->has_skipped_name;
    if (path.size > 0)
        rename_entry(entry, path, may_be_missed);
    if (extensions->are_lost && entry->forms & GB_FORM_STAND_IN)
        entry->forms |= GB_FORM_LOST_NAME;
    if (extensions->sparse_path.size > 0)
        rename_entry(entry, gb_buffer_bytes(&extensions->sparse_path), true);
}

static gb_entry describe(gb_tar_group *group)
{
    const gb_tar_extensions *extensions = &group->extensions;
    gb_tar_block_paths(&group->block, &group->path, &group->other_path);
    gb_entry entry = {.path = gb_buffer_bytes(&group->path),
                      .other_path = gb_buffer_bytes(&group->other_path)};
    entry.forms = (uint16_t)(extensions->forms | gb_tar_block_forms(&group->block));
    if (extensions->is_sparse || group->block.type == 'S')
        entry.forms |= GB_FORM_SPARSE;
    apply_names(&entry, extensions);
    entry.type = type_of(group->block.type, entry.path);
    if (entry.type == GB_ENTRY_SYMLINK || entry.type == GB_ENTRY_HARDLINK)
        entry.target = extensions->target.size > 0 ? gb_buffer_bytes(&extensions->target)
                                                   : gb_bytes_before(GB_TAR_FIELD(group->block.target), 0);
    entry.has_frail_target = extensions->has_skipped_target;
    uint64_t number;
    entry.mode = gb_tar_number(GB_TAR_FIELD(group->block.mode), &number) ? number & 07777 : 0644;
    if (extensions->has_mtime)
        entry.mtime = extensions->mtime;
    else if (gb_tar_number(GB_TAR_FIELD(group->block.mtime), &number))
        entry.mtime = (int64_t)number;
    return entry;
}

static bool apply_pax_size(gb_tar_group *group, gb_bytes path)
{
    uint64_t size;
    if (group->extensions.size.size == 0)
        return true;
    if (!gb_digits_parse(gb_buffer_bytes(&group->extensions.size), &size) || size > INT64_MAX)
        return gb_tar_group_fail(group, GB_MALFORMED_ARCHIVE, "invalid PAX size");
    if (size != group->size && size <= MAX_OCTAL_SIZE)
        gb_tar_group_find(group, GB_AMBIGUOUS_MEMBER_HEADER, path, "the PAX size differs from the header's");
    group->size = size;
    return true;
}

/* Only files have content, and GNU's incremental folders. Old writers left a size on folders and hard links,
 * which most readers know to ignore. On any other type, GNU tar skips that many bytes and Python does not. */
static uint64_t stored_size_of(const gb_tar_group *group, gb_entry *entry)
{
    uint8_t flag = group->block.type;
    if (entry->type == GB_ENTRY_FILE || flag == 'D' || group->size == 0)
        return group->size;
    if (flag == '1' || flag == '5')
        entry->has_idle_size = true;
    else
        gb_tar_group_find(group, GB_AMBIGUOUS_MEMBER_HEADER, entry->path,
                          "a member that has no content has a size");
    return 0;
}

static bool open_sparse(gb_tar_group *group, gb_tar_content *content)
{
    if (!gb_tar_read_sparse_map(content, &group->block, &group->extensions))
        return false;
    if (group->walk->is_repeat)
        return true;
    gb_add_finding(content->parse, GB_NOTE_SPARSE_MEMBER, GB_AT(.member = content->path),
                   "%" PRIu64 " bytes stand for %" PRIu64, content->stored_size, content->size);
    return gb_charge_expanded(content->parse, content->size - content->stored_size);
}

static void cross_check(gb_tar_group *group, const gb_entry *entry, const char *fault)
{
    const gb_tar_extensions *extensions = &group->extensions;
    if (fault) {
        gb_tar_group_find(group, GB_AMBIGUOUS_MEMBER_HEADER, entry->path, fault);
    } else if (gb_tar_extensions_matter(extensions) && !extensions->is_sparse) {
        gb_buffer_add(&group->raw, &group->block, sizeof group->block);
        gb_witness_tar_member(group->walk->parse, gb_buffer_bytes(&group->raw), entry);
    }
}

static const char *member_fault(const gb_tar_group *group, const gb_entry *entry)
{
    if (entry->forms & GB_FORM_SPARSE && entry->type == GB_ENTRY_DIR)
        return "a folder is sparse";
    const char *fault =
        group->extensions.conflict ? group->extensions.conflict : gb_tar_block_fault(&group->block);
    return fault ? fault : gb_tar_member_fault(&group->block, &group->extensions);
}

static bool follow_strays(const gb_tar_group *group, const gb_entry *entry, uint64_t stored_size)
{
    gb_tar_member member = {
        .parse = group->walk->parse,
        .source = group->source,
        .entry = entry,
        .block = &group->block,
        .extensions = &group->extensions,
        .start = group->start,
        .offset = group->offset,
        .size = group->size,
        .stored_size = stored_size,
    };
    return gb_tar_follow_strays(group->strays, &member);
}

static void check_holes(const gb_tar_group *group, const gb_tar_content *content)
{
    if (!gb_tar_extents_start_blocks(content))
        gb_tar_group_doubt(group, content->path, "GNU tar reads its extents from other places");
    else if (!gb_tar_map_is_usual(content))
        gb_tar_group_doubt(group, content->path, "some readers make another file of its sparse map");
    if (content->extents && group->extensions.size.size > 0)
        gb_tar_group_doubt(group, content->path,
                           "Python mixes up its two sizes, and reads on from another place");
    if (group->extensions.has_foreign_holes)
        gb_tar_group_doubt(group, content->path, "bsdtar gives it another size or holes");
}

static void check_own_target(const gb_tar_group *group, const gb_entry *entry)
{
    if (gb_tar_may_redirect_link(&group->block, &group->extensions) ||
        (entry->has_frail_target && !gb_tar_has_cut_target(&group->block, &group->extensions)))
        gb_tar_group_doubt(group, entry->path, "node-tar may fall back on another target in its header");
}

static void check_own_name(const gb_tar_group *group, const gb_entry *entry)
{
    if (group->extensions.has_skipped_name && !gb_tar_has_cut_name(&group->block, entry))
        gb_tar_group_doubt(group, entry->path, "node-tar falls back on another name in its header");
}

static bool finish_member(const gb_tar_group *group, gb_tar_content *content)
{
    if (!gb_tar_skip_content(content))
        return false;
    if (content->tail_may_hold_header)
        gb_tar_group_doubt(group, content->path, "node-tar ends it early, and may find a member in the rest");
    return gb_tar_skip_padding(group->source);
}

static bool visit_member(gb_tar_group *group)
{
    gb_walk *walk = group->walk;
    gb_visit member = {.entry = describe(group)};
    gb_entry *entry = &member.entry;
    if ((!walk->is_repeat && !gb_charge_member(walk->parse)) || !apply_pax_size(group, entry->path))
        return false;
    gb_tar_content content = {walk->parse, group->source, entry->path, group->source->position};
    content.size = content.stored_size = stored_size_of(group, entry);
    const char *fault = walk->is_repeat ? NULL : member_fault(group, entry);
    if (!walk->is_repeat && !follow_strays(group, entry, content.stored_size))
        return false;
    entry->has_list = group->block.type == 'D' && group->size > 0;
    if (!walk->is_repeat && entry->has_list && !gb_tar_check_folder_list(group, entry->path))
        return false;
    GB_AUTO(gb_source) source = {0};
    if (entry->type == GB_ENTRY_FILE) {
        bool is_sparse = group->extensions.is_sparse || group->block.type == 'S';
        if ((is_sparse && !open_sparse(group, &content)) || !gb_tar_open_content(&content, &source))
            return false;
        entry->size = content.size;
        /* node-tar and 7-Zip may write what is stored, without the holes. */
        entry->has_frail_content = is_sparse;
        member.content = &source;
        member.offset = is_sparse ? 0 : content.start;
        member.rewind_cost = gb_source_is_view(group->source) ? 0 : content.start;
    }
    if (!walk->is_repeat) {
        cross_check(group, entry, fault);
        check_holes(group, &content);
        check_own_target(group, entry);
        check_own_name(group, entry);
        if (gb_tar_misleads_7_zip(&group->block, &group->extensions, entry))
            gb_tar_group_doubt(group, entry->path,
                               "7-Zip goes by its header alone, which says something else");
    }
    return walk->visit(walk, &member) && (walk->stop || finish_member(group, &content));
}

static bool is_at_end(const gb_source *source)
{
    return gb_all_zeros(gb_bytes_slice(source->window, 0, GB_TAR_BLOCK_BYTES));
}

/* Rust's tar applies a member's extensions to a global header instead, and may so find members in its body.
 */
static bool end_without_member(const gb_tar_group *group)
{
    group->walk->closing_forms |= group->extensions.forms;
    return !group->order.needs_member ||
           gb_tar_group_fail(group, GB_MALFORMED_TRUNCATED, "no member follows an extension header");
}

static bool read_member(gb_walk *walk, gb_source *source, gb_tar_strays *strays)
{
    GB_AUTO(gb_tar_group) group = {.walk = walk, .source = source, .start = source->position};
    group.strays = strays;
    while (gb_tar_read_block(&group)) {
        if (!gb_tar_is_extension(group.block.type))
            return visit_member(&group);
        strays->has_pax |= strchr("xXgA", group.block.type) != NULL;
        if (!gb_tar_read_extension(&group) || !gb_source_fill(source, GB_TAR_BLOCK_BYTES))
            return false;
        if (is_at_end(source))
            return end_without_member(&group);
    }
    return false;
}

/* Most readers stop at a block of zeros, but node-tar and `tar -i` go on to the next valid header. So does
 * this, leaving the window empty if there is none. */
static bool pass_end_blocks(gb_walk *walk, gb_source *source)
{
    uint64_t start = source->position;
    if (!gb_source_skip_zeros(source, GB_TAR_BLOCK_BYTES))
        return false;
    gb_trailer trailer = {.start = source->position};
    while (source->window.size > 0 && !gb_tar_may_be_header(source->window)) {
        gb_bytes block = gb_bytes_slice(source->window, 0, GB_TAR_BLOCK_BYTES);
        gb_trailer_add(&trailer, block);
        gb_source_consume(source, block.size);
        if (!gb_source_fill(source, GB_TAR_BLOCK_BYTES))
            return false;
    }
    if (walk->is_repeat)
        return true;
    if (source->window.size > 0)
        gb_add_finding(walk->parse, GB_AMBIGUOUS_HIDDEN_MEMBER, GB_AT_OFFSET(source->position),
                       "a tar header follows the end mark");
    else if (trailer.has_data)
        gb_trailer_report(&trailer, walk->parse, source->position, "tar");
    else if (start > 0 && trailer.start - start < 2 * GB_TAR_BLOCK_BYTES)
        gb_add_finding(walk->parse, GB_NOTE_ARCHIVE_LAYOUT, GB_AT_OFFSET(start),
                       "the tar lacks its two end blocks");
    return true;
}

/* To libarchive, such a name starts a program, which may hold a cab. Only a sound ustar header outweighs
 * that. */
static bool may_be_self_extractor(gb_bytes head)
{
    if (head.size < GB_TAR_BLOCK_BYTES || !gb_witness_sees_program(head))
        return false;
    const gb_tar_block *block = (const gb_tar_block *)head.data;
    bool has_magic = gb_bytes_starts(GB_TAR_FIELD(block->magic), GB_LITERAL("ustar"));
    return !has_magic || gb_tar_block_forms(block) & GB_FORM_NAN || gb_witness_doubts_ustar(block);
}

/* Bare LZMA has no signature, and Python tries it before tar. Its header ends in a size, which is unknown or
 * under 256 GiB, and its data starts with a zero. So the rest of that data lies after the name's end. */
static bool may_be_bare_lzma(gb_bytes head)
{
    gb_cursor cursor = gb_cursor_over(gb_bytes_slice(head, 0, sizeof((gb_tar_block *)0)->name));
    uint64_t size;
    return gb_cursor_skip(&cursor, LZMA_SETTINGS_BYTES) && gb_cursor_le64(&cursor, &size) &&
           (size == UINT64_MAX || size < 256 * GB_GIB) && gb_cursor_accept(&cursor, GB_LITERAL("\0")) &&
           !gb_all_zeros(gb_cursor_rest(&cursor));
}

/* A tar starts with a name, which can spell the start of another archive. */
static bool check_first_name(gb_walk *walk, gb_source *source)
{
    if (!gb_source_fill(source, GB_TAR_BLOCK_BYTES))
        return false;
    if (!walk->is_repeat &&
        (gb_witness_finds_text_archive(source->window) || may_be_self_extractor(source->window)))
        gb_add_finding(walk->parse, GB_AMBIGUOUS_SECOND_ARCHIVE, GB_AT_OFFSET(0),
                       "bsdtar may take the first name for the start of another archive");
    else if (!walk->is_repeat && may_be_bare_lzma(source->window))
        gb_witness_note_other_archive(walk->parse);
    return true;
}

bool gb_tar_walk(gb_walk *walk, gb_source *source)
{
    gb_tar_strays strays = {0};
    if (!gb_source_rewind(source) || !check_first_name(walk, source))
        return false;
    while (!walk->stop) {
        if (!gb_source_fill(source, GB_TAR_BLOCK_BYTES) ||
            (is_at_end(source) && !pass_end_blocks(walk, source)))
            return false;
        if (source->window.size == 0)
            return true;
        if (!read_member(walk, source, &strays))
            return false;
    }
    return true;
}
