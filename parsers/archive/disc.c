#include "parsers/archive/disc.h"

#include <archive.h>
#include <ctype.h>
#include <stdlib.h>
#include <strings.h>

#include "parsers/archive/library.h"
#include "parsers/archive/path.h"
#include "parsers/archive/tar_header.h"
#include "parsers/archive/text.h"
#include "parsers/codec/codec.h"
#include "parsers/core/open.h"
#include "parsers/core/unread.h"

#define VOLUME_SECTORS_OFFSET (GB_FIRST_DESCRIPTOR_SECTOR * GB_SECTOR_BYTES + 80)
#define ZISOFS_MAGIC GB_LITERAL("\x37\xE4\x53\x96\xC9\xDB\xD6\x07")
/* A path is stored once for each tree, but is spelled out here for each file beneath it. */
#define BUDGET_PER_IMAGE_BYTE 8

typedef struct {
    uint64_t place;
    uint64_t size; /* 0 for zisofs, whose size differs between the trees */
} extent;

typedef struct {
    gb_disc *disc;
    gb_walk *outer;
    extent last; /* of the last file, which its hard links follow */
} main_walk;

gb_match gb_disc_detect(const gb_sample *sample)
{
    return gb_disc_has_iso(sample->head) || gb_disc_has_udf(sample->head) ? GB_MATCH_WEAK_MAGIC
                                                                          : GB_MATCH_NONE;
}

/* The image starts with sectors that belong to no file, so 0 stands for no content. */
static uint64_t place_of(const gb_disc *disc, const gb_disc_file *file)
{
    bool has_content = file->type == GB_ENTRY_FILE && file->content.size > 0;
    return has_content ? (uint64_t)(file->content.data - disc->trees.image.data) : 0;
}

static int by_place(const void *left, const void *right, void *disc)
{
    const gb_disc_file *a = *(gb_disc_file *const *)left;
    const gb_disc_file *b = *(gb_disc_file *const *)right;
    if (place_of(disc, a) != place_of(disc, b))
        return place_of(disc, a) < place_of(disc, b) ? -1 : 1;
    return (a > b) - (a < b);
}

static void note_unread(gb_parse *parse, const char *what)
{
    gb_add_finding(parse, GB_NOTE_SECOND_READING, NULL, "by %s, which could not be checked in full", what);
    parse->session->incomplete = true;
}

/* The last part in lower case, since a link finds a name in any case on macOS and Windows. */
static gb_bytes target_key(gb_bytes path, gb_buffer *storage)
{
    gb_bytes name = gb_path_last_part(path);
    storage->size = 0;
    for (size_t i = 0; i < name.size; i++)
        gb_buffer_add_byte(storage, (uint8_t)tolower(name.data[i]));
    return gb_buffer_bytes(storage);
}

static void remember_targets(gb_disc *disc)
{
    GB_AUTO(gb_buffer) storage = {0};
    for (size_t i = 0; i < disc->count; i++) {
        if (disc->by_place[i]->type != GB_ENTRY_SYMLINK)
            continue;
        gb_bytes key = target_key(disc->by_place[i]->content, &storage);
        gb_name_index_add(&disc->targets, gb_bytes_keep(&disc->trees.parse->region, key), 0);
    }
}

static bool read_trees(gb_disc *disc)
{
    gb_disc_trees *trees = &disc->trees;
    trees->bytes_left = BUDGET_PER_IMAGE_BYTE * trees->image.size;
    bool has_udf = gb_disc_has_udf(trees->image) || gb_disc_count_anchors(trees->image) > 0;
    if (has_udf && !gb_disc_read_udf(trees)) {
        if (!disc->has_main_tree)
            return gb_fail(trees->parse, GB_UNSUPPORTED_FORMAT, NULL,
                           "a UDF disc that is damaged, scatters its files or has no plain partition");
        note_unread(trees->parse, "its UDF tree");
    }
    if (!gb_disc_read_iso(trees))
        note_unread(trees->parse, "its plain or Joliet tree");
    else if (trees->is_unusual)
        note_unread(trees->parse, "a form that no packer of discs writes");
    disc->count = trees->files.size / sizeof(gb_disc_file);
    disc->by_place = gb_region_alloc(&trees->parse->region, disc->count + 1, sizeof(gb_disc_file *));
    for (size_t i = 0; i < disc->count; i++)
        disc->by_place[i] = (gb_disc_file *)trees->files.data + i;
    qsort_r(disc->by_place, disc->count, sizeof(gb_disc_file *), by_place, disc);
    remember_targets(disc);
    return true;
}

bool gb_disc_open(gb_disc *disc, gb_parse *parse, gb_source *source)
{
    *disc = (gb_disc){.source = source, .trees.parse = parse};
    if (!gb_source_fill(source, GB_SAMPLE_BYTES))
        return false;
    disc->has_main_tree = gb_disc_has_iso(source->window) || !gb_disc_has_udf(source->window);
    uint64_t size = gb_disc_number(source->window, VOLUME_SECTORS_OFFSET, 4) * GB_SECTOR_BYTES;
    if (gb_source_is_view(source) || !disc->has_main_tree || size <= parse->limits->max_memory_bytes / 4)
        return gb_source_view(source, &disc->trees.image) && read_trees(disc);
    note_unread(parse, "the other trees of a compressed image that does not fit in memory");
    return true;
}

void gb_disc_clear(gb_disc *disc)
{
    gb_buffer_clear(&disc->trees.files);
    gb_name_index_clear(&disc->links);
    gb_name_index_clear(&disc->targets);
    gb_name_index_clear(&disc->placed);
}

static size_t first_at(const gb_disc *disc, uint64_t place)
{
    size_t low = 0;
    for (size_t high = disc->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (place_of(disc, disc->by_place[middle]) < place)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static bool is_unsafe(gb_bytes path)
{
    return gb_path_is_absolute(path) || gb_path_escapes(path);
}

static gb_bytes suffix_of(gb_bytes path)
{
    const uint8_t *dot = path.size > 0 ? memrchr(path.data, '.', path.size) : NULL;
    return dot ? gb_bytes_from(path, (size_t)(dot - path.data)) : GB_LITERAL("");
}

static bool has_cut_suffix(gb_bytes path, gb_bytes other)
{
    gb_bytes cut = suffix_of(path);
    gb_bytes whole = suffix_of(other);
    return cut.size > 0 && cut.size < whole.size &&
           strncasecmp((const char *)cut.data, (const char *)whole.data, cut.size) == 0;
}

static bool may_hold_tar(gb_disc *disc, gb_bytes content)
{
    if (gb_codec_detect(content) || !gb_disc_spend(&disc->trees, content.size))
        return true;
    while (content.size > 0 && !gb_tar_is_header(content))
        content = gb_bytes_from(content, GB_TAR_BLOCK_BYTES);
    return content.size > 0;
}

/* The plain tree cuts README.Debian to README.DEB, and a.gemspec to A.GEM. Such a promise adds no reading,
 * since every archive is found under any name, except for a tar behind junk. */
static bool promises_by_chance(gb_disc *disc, const gb_format *promised, const gb_disc_file *copy,
                               gb_bytes path)
{
    return promised->gives & GB_GIVES_MEMBERS && has_cut_suffix(copy->path, path) &&
           !may_hold_tar(disc, copy->content);
}

static bool promises_more(gb_disc *disc, const gb_disc_file *copy, gb_bytes path)
{
    const gb_format *promised = gb_path_promise(copy->path);
    if (promised == gb_path_promise(path))
        return promised && gb_path_asks_more(disc->trees.parse, copy->path, path);
    return promised && !promises_by_chance(disc, promised, copy, path);
}

static bool stands_for(gb_disc *disc, gb_bytes path, const gb_disc_file *copy)
{
    return path.size > 0 && !promises_more(disc, copy, path) &&
           !gb_path_shows_more(disc->trees.parse, copy->path, path, copy->content);
}

/* A member stands for the same bytes in other trees, if its names bring all the readings that theirs do. It
 * has room for one other name. Any other copy becomes a member itself. */
static void cover_copies(gb_disc *disc, gb_entry *entry, uint64_t place, bool is_packed)
{
    for (size_t i = first_at(disc, place); i < disc->count && place_of(disc, disc->by_place[i]) == place;
         i++) {
        gb_disc_file *copy = disc->by_place[i];
        if (!gb_disc_spend(&disc->trees, 1) || copy->is_listed ||
            (copy->content.size != entry->size && !is_packed) || is_unsafe(copy->path))
            continue;
        bool is_new = !is_packed && promises_more(disc, copy, entry->path);
        if (is_new && entry->other_path.size == 0)
            entry->other_path = copy->path;
        copy->is_listed =
            is_packed || stands_for(disc, entry->path, copy) || stands_for(disc, entry->other_path, copy);
    }
}

/* Returns whether the link is new. */
static bool remember_link(gb_disc *disc, gb_bytes path, gb_bytes target)
{
    GB_AUTO(gb_buffer) key = {0};
    gb_buffer_add_bytes(&key, path);
    gb_buffer_add_byte(&key, 0);
    gb_buffer_add_bytes(&key, target);
    return gb_name_index_add(&disc->links, gb_bytes_keep(&disc->trees.parse->region, gb_buffer_bytes(&key)),
                             0);
}

static bool starts_zisofs(const gb_disc *disc, uint64_t place)
{
    return gb_bytes_starts(gb_bytes_from(disc->trees.image, place), ZISOFS_MAGIC);
}

static extent extent_of(const gb_disc *disc, uint64_t place, uint64_t size)
{
    return (extent){place, starts_zisofs(disc, place) ? 0 : size};
}

/* Returns whether a link may lead to that path, and these bytes were not yet listed under it. */
static bool remember_target(gb_disc *disc, gb_bytes path, extent bytes)
{
    GB_AUTO(gb_buffer) key = {0};
    GB_AUTO(gb_buffer) storage = {0};
    if (gb_name_index_find(&disc->targets, target_key(path, &storage)) == GB_NO_POSITION)
        return false;
    gb_buffer_add(&key, &bytes, sizeof bytes);
    gb_buffer_add_bytes(&key, path);
    return gb_name_index_add(&disc->placed, gb_bytes_keep(&disc->trees.parse->region, gb_buffer_bytes(&key)),
                             0);
}

static bool visit_main(gb_walk *walk, const gb_visit *stored)
{
    main_walk *state = walk->context;
    gb_disc *disc = state->disc;
    gb_visit member = *stored;
    bool is_packed = starts_zisofs(disc, member.offset);
    if (!walk->is_repeat && member.content && member.entry.size > 0 && member.offset > 0)
        cover_copies(disc, &member.entry, member.offset, is_packed);
    if (!walk->is_repeat && member.entry.type == GB_ENTRY_SYMLINK)
        remember_link(disc, member.entry.path, member.entry.target);
    if (member.content)
        state->last = extent_of(disc, member.offset, member.entry.size);
    if (!walk->is_repeat && (member.content || member.entry.type == GB_ENTRY_HARDLINK))
        remember_target(disc, member.entry.path, state->last);
    /* The other trees give a zisofs file as it is stored. */
    if (!walk->is_repeat && is_packed && member.content)
        gb_count_unread(walk->parse, member.entry.path, member.entry.size, GB_UNREAD_UNKNOWN);
    member.offset = is_packed ? 0 : member.offset;
    bool visited = state->outer->visit(state->outer, &member);
    walk->stop = state->outer->stop;
    return visited;
}

/* What has no content matters only for where it leads. */
static bool is_wanted(gb_disc *disc, const gb_disc_file *file)
{
    if (file->type == GB_ENTRY_SYMLINK) {
        bool is_new = remember_link(disc, file->path, file->content);
        if (is_new && file->is_copy)
            note_unread(disc->trees.parse, "a link as 7-Zip reads it");
        return is_new && !file->is_copy;
    }
    bool has_content = file->type == GB_ENTRY_FILE && file->content.size > 0;
    /* A link that the trees share must find in the listing what it finds in this tree. */
    if (has_content && file->may_be_target &&
        remember_target(disc, file->path, extent_of(disc, place_of(disc, file), file->content.size)))
        return true;
    return !file->is_listed && (has_content || !disc->has_main_tree || is_unsafe(file->path));
}

static bool visit_other(gb_walk *walk, gb_disc *disc, gb_disc_file *file)
{
    GB_AUTO(gb_source) content = gb_source_of_bytes(walk->parse, file->content);
    gb_visit member = {{.path = file->path, .mode = 0555, .type = file->type},
                       .offset = place_of(disc, file)};
    if (file->type == GB_ENTRY_SYMLINK)
        member.entry.target = file->content;
    if (file->type == GB_ENTRY_FILE) {
        member.entry.size = file->content.size;
        member.content = &content;
    }
    if (walk->is_repeat)
        return walk->visit(walk, &member);
    if (disc->has_main_tree)
        gb_add_finding(walk->parse, GB_NOTE_SECOND_READING, GB_AT(.member = file->path),
                       "only some of the disc's trees have this member");
    if (member.offset > 0)
        cover_copies(disc, &member.entry, member.offset, false);
    /* Files may share their bytes, so these count as if they were expanded. */
    return gb_charge_member(walk->parse) && gb_charge_expanded(walk->parse, member.entry.size) &&
           walk->visit(walk, &member);
}

bool gb_disc_walk(gb_walk *walk, gb_disc *disc)
{
    static const gb_library_format iso = {archive_read_support_format_iso9660, .compresses = true,
                                          .drops_last_zeros = true, .tells_offsets = true,
                                          .sizes_folders = true};
    gb_walk inner = {walk->parse, visit_main, &(main_walk){disc, walk}, walk->is_repeat};
    if (disc->has_main_tree && !gb_library_walk(&inner, &iso, disc->source))
        return false;
    for (size_t i = 0; i < disc->count && !walk->stop; i++) {
        gb_disc_file *file = (gb_disc_file *)disc->trees.files.data + i;
        if (!walk->is_repeat)
            file->is_added = is_wanted(disc, file);
        if (file->is_added && !visit_other(walk, disc, file))
            return false;
    }
    return true;
}
