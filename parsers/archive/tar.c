#include "parsers/archive/tar.h"

#include <inttypes.h>

#include "parsers/archive/tar_content.h"
#include "parsers/archive/text.h"
#include "parsers/archive/witness.h"
#include "parsers/codec/trailer.h"
#include "worker/wire/digits.h"

#define MAX_EXTENSION_BYTES (16 * GB_MIB)
#define MAX_OCTAL_SIZE (8 * GB_GIB - 1)
#define USUAL_RECORD_BYTES 10240

/* The headers of one member. */
typedef struct {
    gb_walk *walk;
    gb_source *source;
    uint64_t offset; /* of `block` */
    gb_tar_block block;
    uint64_t size; /* as `block` gives it */
    gb_tar_extensions extensions;
    gb_buffer raw; /* the extension headers, as stored */
    gb_buffer path;
    gb_buffer other_path;
} header_group;

static void header_group_clear(header_group *group)
{
    gb_tar_extensions_clear(&group->extensions);
    gb_buffer_clear(&group->raw);
    gb_buffer_clear(&group->path);
    gb_buffer_clear(&group->other_path);
}

gb_match gb_tar_detect(const gb_sample *sample)
{
    gb_bytes head = sample->head;
    if (gb_tar_is_header(head))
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

static void find(const header_group *group, const gb_code *code, gb_bytes path, const char *detail)
{
    gb_where where = {.member = path, .offset = group->offset, .has_offset = true};
    if (!group->walk->is_repeat)
        gb_find(group->walk->parse, code, &where, "%s", detail);
}

static bool fail(const header_group *group, const gb_code *code, const char *detail)
{
    return gb_fail(group->walk->parse, code, GB_AT_OFFSET(group->offset), "%s", detail);
}

/* The last block may lack its padding. */
static bool skip_padding(gb_source *source)
{
    size_t size = -source->position % GB_TAR_BLOCK_BYTES;
    if (!gb_source_fill(source, size))
        return false;
    gb_source_consume(source, GB_MIN(size, source->window.size));
    return true;
}

static bool read_block(header_group *group)
{
    gb_source *source = group->source;
    group->offset = source->position;
    if (!gb_source_fill(source, GB_TAR_BLOCK_BYTES))
        return false;
    if (source->window.size < GB_TAR_BLOCK_BYTES)
        return fail(group, GB_MALFORMED_TRUNCATED, "a tar header is cut short");
    if (!gb_tar_is_header(source->window))
        return fail(group, GB_MALFORMED_CHECKSUM, "not a valid tar header");
    memcpy(&group->block, source->window.data, GB_TAR_BLOCK_BYTES);
    gb_source_consume(source, GB_TAR_BLOCK_BYTES);
    return gb_tar_number(GB_TAR_FIELD(group->block.size), &group->size) ||
           fail(group, GB_MALFORMED_ARCHIVE, "invalid size in a tar header");
}

static bool apply_global(header_group *group, gb_bytes records)
{
    GB_AUTO(gb_tar_extensions) global = {0};
    if (!gb_tar_read_pax(&global, records))
        return false;
    if (gb_tar_extensions_matter(&global) || global.conflict)
        find(group, GB_AMBIGUOUS_MEMBER_HEADER, GB_LITERAL(""), "a global PAX header sets a path or size");
    if (gb_tar_extensions_matter(&group->extensions))
        group->extensions.conflict = "a global PAX header parts a member from its extensions";
    return true;
}

static bool apply_extension(header_group *group, gb_bytes body)
{
    gb_tar_extensions *extensions = &group->extensions;
    switch (group->block.type) {
    case 'L':
    case 'K':
        gb_tar_extend(extensions, group->block.type == 'L' ? &extensions->path : &extensions->target,
                      gb_bytes_before(body, 0));
        return true;
    case 'x':
    case 'X':
        return gb_tar_read_pax(extensions, body);
    case 'g':
        return apply_global(group, body);
    default:
        return true;
    }
}

/* Besides long names and PAX: Solaris's access lists, and GNU's volume label. */
static bool is_extension(uint8_t type)
{
    return type != 0 && strchr("LKxXgAV", type);
}

static bool read_extension(header_group *group)
{
    gb_source *source = group->source;
    if (group->size + group->raw.size > MAX_EXTENSION_BYTES)
        return fail(group, GB_MALFORMED_ARCHIVE, "more than 16 MiB of extension headers");
    if (!gb_source_fill(source, group->size))
        return false;
    gb_bytes body = gb_bytes_slice(source->window, 0, group->size);
    if (body.size < group->size)
        return fail(group, GB_MALFORMED_TRUNCATED, "an extension header is cut short");
    if (group->extensions.size.size > 0)
        group->extensions.conflict = "a PAX size comes before another extension header";
    if (!apply_extension(group, body))
        return fail(group, GB_MALFORMED_ARCHIVE, "invalid PAX record");
    gb_buffer_add(&group->raw, &group->block, sizeof group->block);
    gb_buffer_add_bytes(&group->raw, body);
    gb_buffer_add_zeros(&group->raw, -body.size % GB_TAR_BLOCK_BYTES);
    gb_source_consume(source, body.size);
    return skip_padding(source);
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

static gb_entry describe(header_group *group)
{
    const gb_tar_extensions *extensions = &group->extensions;
    gb_tar_block_paths(&group->block, &group->path, &group->other_path);
    gb_entry entry = {.path = gb_buffer_bytes(&extensions->sparse_path)};
    if (entry.path.size == 0)
        entry.path = gb_buffer_bytes(&extensions->path);
    if (entry.path.size == 0) {
        entry.path = gb_buffer_bytes(&group->path);
        entry.other_path = gb_buffer_bytes(&group->other_path);
    }
    entry.type = type_of(group->block.type, entry.path);
    if (entry.type == GB_ENTRY_SYMLINK || entry.type == GB_ENTRY_HARDLINK)
        entry.target = extensions->target.size > 0 ? gb_buffer_bytes(&extensions->target)
                                                   : gb_bytes_before(GB_TAR_FIELD(group->block.target), 0);
    uint64_t number;
    entry.mode = gb_tar_number(GB_TAR_FIELD(group->block.mode), &number) ? number & 07777 : 0644;
    if (extensions->has_mtime)
        entry.mtime = extensions->mtime;
    else if (gb_tar_number(GB_TAR_FIELD(group->block.mtime), &number))
        entry.mtime = (int64_t)number;
    return entry;
}

static bool apply_pax_size(header_group *group, gb_bytes path)
{
    uint64_t size;
    if (group->extensions.size.size == 0)
        return true;
    if (!gb_digits_parse(gb_buffer_bytes(&group->extensions.size), &size) || size > INT64_MAX)
        return fail(group, GB_MALFORMED_ARCHIVE, "invalid PAX size");
    if (size != group->size && size <= MAX_OCTAL_SIZE)
        find(group, GB_AMBIGUOUS_MEMBER_HEADER, path, "the PAX size differs from the header's");
    group->size = size;
    return true;
}

/* Only files have content, and GNU's incremental folders. Old writers left a size on folders and hard links,
 * which most readers know to ignore. On any other type, GNU tar skips that many bytes and Python does not. */
static uint64_t stored_size_of(const header_group *group, gb_entry *entry)
{
    uint8_t flag = group->block.type;
    if (entry->type == GB_ENTRY_FILE || flag == 'D' || group->size == 0)
        return group->size;
    if (flag == '1' || flag == '5')
        entry->has_idle_size = true;
    else
        find(group, GB_AMBIGUOUS_MEMBER_HEADER, entry->path, "a member that has no content has a size");
    return 0;
}

static bool open_sparse(header_group *group, gb_tar_content *content)
{
    if (!gb_tar_read_sparse_map(content, &group->block, &group->extensions))
        return false;
    if (group->walk->is_repeat)
        return true;
    gb_find(content->parse, GB_NOTE_SPARSE_MEMBER, GB_AT(.member = content->path),
            "%" PRIu64 " bytes stand for %" PRIu64, content->stored_size, content->size);
    return gb_charge_expanded(content->parse, content->size - content->stored_size);
}

static void cross_check(header_group *group, const gb_entry *entry)
{
    const gb_tar_extensions *extensions = &group->extensions;
    if (extensions->conflict) {
        find(group, GB_AMBIGUOUS_MEMBER_HEADER, entry->path, extensions->conflict);
    } else if (!group->walk->is_repeat && gb_tar_extensions_matter(extensions) && !extensions->is_sparse) {
        gb_buffer_add(&group->raw, &group->block, sizeof group->block);
        gb_witness_tar_member(group->walk->parse, gb_buffer_bytes(&group->raw), entry);
    }
}

static bool visit_member(header_group *group)
{
    gb_walk *walk = group->walk;
    gb_visit member = {.entry = describe(group)};
    gb_entry *entry = &member.entry;
    if ((!walk->is_repeat && !gb_charge_member(walk->parse)) || !apply_pax_size(group, entry->path))
        return false;
    gb_tar_content content = {walk->parse, group->source, entry->path, group->source->position};
    content.size = content.stored_size = stored_size_of(group, entry);
    GB_AUTO(gb_source) source = {0};
    if (entry->type == GB_ENTRY_FILE) {
        bool is_sparse = group->extensions.is_sparse || group->block.type == 'S';
        if ((is_sparse && !open_sparse(group, &content)) || !gb_tar_open_content(&content, &source))
            return false;
        entry->size = content.size;
        member.content = &source;
        member.rewind_cost = gb_source_is_view(group->source) ? 0 : content.start;
    }
    cross_check(group, entry);
    return walk->visit(walk, &member) &&
           (walk->stop || (gb_tar_skip_content(&content) && skip_padding(group->source)));
}

static bool is_at_end(const gb_source *source)
{
    return gb_all_zeros(gb_bytes_slice(source->window, 0, GB_TAR_BLOCK_BYTES));
}

static bool read_member(gb_walk *walk, gb_source *source)
{
    GB_AUTO(header_group) group = {.walk = walk, .source = source};
    while (read_block(&group)) {
        if (!is_extension(group.block.type))
            return visit_member(&group);
        if (!read_extension(&group) || !gb_source_fill(source, GB_TAR_BLOCK_BYTES))
            return false;
        if (is_at_end(source))
            return group.block.type == 'g' || group.block.type == 'V' ||
                   fail(&group, GB_MALFORMED_TRUNCATED, "no member follows an extension header");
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
    while (source->window.size > 0 && !gb_tar_is_header(source->window)) {
        gb_bytes block = gb_bytes_slice(source->window, 0, GB_TAR_BLOCK_BYTES);
        gb_trailer_add(&trailer, block);
        gb_source_consume(source, block.size);
        if (!gb_source_fill(source, GB_TAR_BLOCK_BYTES))
            return false;
    }
    if (walk->is_repeat)
        return true;
    if (source->window.size > 0)
        gb_find(walk->parse, GB_AMBIGUOUS_HIDDEN_MEMBER, GB_AT_OFFSET(source->position),
                "a tar header follows the end mark");
    else if (trailer.has_data)
        gb_trailer_report(&trailer, walk->parse, source->position, "tar");
    else if (start > 0 && trailer.start - start < 2 * GB_TAR_BLOCK_BYTES)
        gb_find(walk->parse, GB_NOTE_ARCHIVE_LAYOUT, GB_AT_OFFSET(start), "the tar lacks its two end blocks");
    return true;
}

bool gb_tar_walk(gb_walk *walk, gb_source *source)
{
    if (!gb_source_rewind(source))
        return false;
    while (!walk->stop) {
        if (!gb_source_fill(source, GB_TAR_BLOCK_BYTES) ||
            (is_at_end(source) && !pass_end_blocks(walk, source)))
            return false;
        if (source->window.size == 0)
            return true;
        if (!read_member(walk, source))
            return false;
    }
    return true;
}
