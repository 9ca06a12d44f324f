#include "parsers/archive/tar_form.h"

#include <stdio.h>

#include "parsers/archive/path.h"
#include "parsers/archive/text.h"
#include "parsers/codec/trailer.h"
#include "worker/base/digits.h"
#include "worker/base/utf8.h"

#define TIME_BYTES 12
#define LONGEST_LETTER_BYTES 4
/* A number in base 256 that fits in these is exact in JavaScript. */
#define EXACT_BYTES 6

static bool is_among(uint8_t flag, const char *flags)
{
    return flag != 0 && strchr(flags, flag);
}

static bool is_exact_base_256(gb_bytes field)
{
    uint8_t filler = field.data[0] == 0xFF ? 0xFF : 0;
    bool is_exact = field.data[0] == 0x80 || field.data[0] == 0xFF;
    for (size_t i = 1; i < field.size - EXACT_BYTES; i++)
        is_exact &= field.data[i] == filler;
    return is_exact;
}

/* npm on Windows once wrote this for an owner. */
static bool is_nan(gb_bytes field)
{
    return gb_bytes_starts(gb_bytes_from(field, gb_bytes_span(field, "0")), GB_LITERAL("NaN"));
}

static bool is_number(gb_bytes field)
{
    uint64_t value;
    return field.data[0] & 0x80 ? is_exact_base_256(field) : gb_tar_number(field, &value) || is_nan(field);
}

static bool any_number(const gb_tar_block *block, bool (*test)(gb_bytes field), bool answer)
{
    const gb_bytes fields[] = {
        GB_TAR_FIELD(block->mode),  {block->owner, 8},  {block->owner + 8, 8},  GB_TAR_FIELD(block->size),
        GB_TAR_FIELD(block->mtime), {block->device, 8}, {block->device + 8, 8},
    };
    for (size_t i = 0; i < GB_COUNT(fields); i++) {
        if (test(fields[i]) == answer)
            return true;
    }
    return false;
}

static bool has_odd_star_time(const gb_tar_block *block)
{
    for (size_t at = GB_STAR_PREFIX_BYTES; at < sizeof block->prefix; at += TIME_BYTES) {
        gb_bytes time = gb_bytes_at(block->prefix + at, TIME_BYTES);
        if (block->prefix[GB_STAR_PREFIX_BYTES - 1] == 0 && time.data[0] & 0x80 && !is_exact_base_256(time))
            return true;
    }
    return false;
}

const char *gb_tar_block_fault(const gb_tar_block *block)
{
    bool has_prefix = gb_tar_is_ustar(block);
    if (block->type != 0 && !is_among(block->type, "01234567DKLSVXgx"))
        return "its type is one that readers treat differently";
    if (block->type == 'S' && !gb_bytes_equal(GB_TAR_FIELD(block->magic), GB_LITERAL("ustar  \0")))
        return "it has GNU's sparse type in another kind of header";
    if (any_number(block, is_number, false) || (has_prefix && has_odd_star_time(block)))
        return "a field that should be a number is not, so some readers skip the header or stop";
    if (block->target[0] != 0 && !is_among(block->type, "12gxKL"))
        return "it names a link's target and is no link";
    if (gb_tar_text_resumes(GB_TAR_FIELD(block->name)) || gb_tar_text_resumes(GB_TAR_FIELD(block->target)) ||
        (has_prefix && gb_tar_text_resumes(GB_TAR_FIELD(block->prefix))))
        return "a name goes on in a new line after its end";
    return NULL;
}

bool gb_tar_has_known_version(const gb_tar_block *block)
{
    gb_bytes magic = GB_TAR_FIELD(block->magic);
    return gb_bytes_equal(magic, GB_LITERAL("ustar  \0")) ||
           (gb_tar_is_ustar(block) && gb_bytes_ends(magic, GB_LITERAL("00")));
}

/* Old writers summed signed bytes. node-tar knows only the unsigned sum, and reads on into the type. */
static bool has_odd_checksum(const gb_tar_block *block)
{
    gb_bytes field = GB_TAR_FIELD(block->checksum);
    uint64_t stored;
    return !gb_tar_number(field, &stored) || stored != gb_tar_checksum(block) || field.data[0] & 0x80 ||
           (field.data[field.size - 1] >= '0' && !gb_bytes_has(field, 0));
}

/* RubyGems drops the spaces at the end of a field, and takes what follows a NUL for part of it. */
static bool is_plain_text(gb_bytes field)
{
    gb_bytes text = gb_bytes_before(field, 0);
    return !gb_bytes_ends(text, GB_LITERAL(" ")) && gb_all_zeros(gb_bytes_from(field, text.size));
}

/* node-tar then puts a slash before the name, so npm drops no first folder. */
static bool has_hollow_prefix(const gb_tar_block *block)
{
    return gb_tar_is_ustar(block) && block->prefix[0] == 0 && block->prefix[GB_STAR_PREFIX_BYTES - 1] != 0;
}

unsigned gb_tar_block_forms(const gb_tar_block *block)
{
    bool is_plain = is_plain_text(GB_TAR_FIELD(block->name)) && is_plain_text(GB_TAR_FIELD(block->target)) &&
                    is_plain_text(GB_TAR_FIELD(block->prefix));
    return (has_odd_checksum(block) ? GB_FORM_ODD_CHECKSUM : 0) |
           (any_number(block, is_nan, true) ? GB_FORM_NAN : 0) |
           (is_among(block->type, "7DVX") || has_hollow_prefix(block) ? GB_FORM_RARE_TYPE : 0) |
           (is_plain ? 0 : GB_FORM_BEYOND_USTAR) |
           (block->prefix[0] != 0 && !gb_tar_is_ustar(block) ? GB_FORM_TIMES_IN_PREFIX : 0);
}

/* Version 1.0 has its map with the data. The two before it have a size, and a count of the map's pairs. */
static bool is_whole_sparse_form(const gb_tar_extensions *extensions)
{
    unsigned keys = extensions->sparse_keys & ~GB_SPARSE_NAME;
    if (extensions->map_precedes_data)
        return keys == (GB_SPARSE_MINOR_0 | GB_SPARSE_REALSIZE);
    keys &= ~GB_SPARSE_MINOR_0;
    return (keys == GB_SPARSE_SIZE || keys == (GB_SPARSE_SIZE | GB_SPARSE_OFFSET) ||
            keys == (GB_SPARSE_SIZE | GB_SPARSE_MAP)) &&
           extensions->sparse_pairs == extensions->sparse_map.size / sizeof(gb_tar_extent);
}

/* GNU tar goes by the kind of header. Without a map, it takes the file's whole size from the archive. */
static bool is_sparse_to_gnu_tar(const gb_tar_block *block, const gb_tar_extensions *extensions)
{
    bool may_be_star =
        block->prefix[GB_STAR_PREFIX_BYTES - 1] == 0 && block->prefix[GB_STAR_PREFIX_BYTES] != 0;
    bool needs_map = !extensions->map_precedes_data && extensions->sparse_size > 0;
    return gb_tar_is_ustar(block) && !may_be_star && (!needs_map || extensions->sparse_map.size > 0);
}

static const char *sparse_fault(const gb_tar_block *block, const gb_tar_extensions *extensions, gb_bytes name)
{
    gb_bytes stored_name = extensions->path.size > 0 ? gb_buffer_bytes(&extensions->path) : name;
    gb_bytes sparse_name = gb_buffer_bytes(&extensions->sparse_path);
    if ((block->type != '0' && block->type != 0) || !is_whole_sparse_form(extensions))
        return "its sparse records are of no known version";
    if (!is_sparse_to_gnu_tar(block, extensions))
        return "GNU tar does not take it for sparse, and reads on past its content";
    if (sparse_name.size > 0 && !gb_bytes_equal(sparse_name, stored_name) &&
        !gb_text_has(stored_name, "GNUSparseFile."))
        return "a sparse record renames it, which only some readers heed";
    return NULL;
}

const char *gb_tar_member_fault(const gb_tar_block *block, const gb_tar_extensions *extensions)
{
    GB_AUTO(gb_buffer) own = {0};
    GB_AUTO(gb_buffer) other = {0};
    bool is_link = is_among(block->type, "12");
    gb_bytes path = gb_buffer_bytes(&extensions->path);
    if (is_link && extensions->has_empty_target)
        return "an extension header gives an empty target, which only some readers heed";
    if (!gb_tar_extensions_matter(extensions))
        return NULL;
    gb_tar_block_paths(block, &own, &other);
    gb_bytes name = gb_buffer_bytes(&own);
    if (extensions->target.size > 0 && !is_link)
        return "it names a link's target and is no link";
    if (extensions->is_huge)
        return "an extension header is over 1 MiB, so some readers pass over it";
    if (extensions->has_line_break && !(extensions->target.size == 0 && gb_bytes_equal(path, name)))
        return "a PAX path holds a line break, so some readers pass over it";
    /* node-tar skips such a header, and gives its extensions to the next member. */
    bool has_path_or_size = path.size > 0 || extensions->size.size > 0;
    if (has_odd_checksum(block) || (is_link && block->target[0] == 0 && has_path_or_size))
        return "some readers give its extensions to the next member";
    if (block->type == 0 && path.size > 0 &&
        gb_bytes_ends(gb_bytes_before(GB_TAR_FIELD(block->name), 0), GB_LITERAL("/")) &&
        !gb_bytes_ends(path, GB_LITERAL("/")))
        return "it is a folder by its header, and a file by its extension";
    return extensions->is_sparse ? sparse_fault(block, extensions, name) : NULL;
}

/* It knows no sparse records, and can miss a PAX path outside ASCII. */
bool gb_tar_may_lose_file(const gb_tar_block *block, const gb_tar_extensions *extensions)
{
    gb_bytes name = gb_bytes_before(GB_TAR_FIELD(block->name), 0);
    gb_bytes path = gb_buffer_bytes(&extensions->path);
    bool may_miss_path = extensions->pax_headers > 0 && gb_ascii_prefix(path) < path.size;
    if (gb_bytes_ends(path, GB_LITERAL("/")))
        return true;
    return (path.size == 0 || may_miss_path) && (name.size == 0 || gb_bytes_ends(name, GB_LITERAL("/")));
}

static gb_bytes without_foreign_letters(gb_bytes text)
{
    while (text.size > 0 && (text.data[0] >= 0x80 || text.data[0] == '?'))
        text = gb_bytes_from(text, 1);
    return text;
}

/* Packers keep each letter outside ASCII, drop it or put "?" for it, and cut the end off. */
static bool is_spelling_of(gb_bytes stand_in, gb_bytes target, bool may_be_cut)
{
    for (;;) {
        stand_in = without_foreign_letters(stand_in);
        target = without_foreign_letters(target);
        if (stand_in.size == 0 || target.size == 0 || stand_in.data[0] != target.data[0])
            return stand_in.size == 0 && (target.size == 0 || may_be_cut);
        stand_in = gb_bytes_from(stand_in, 1);
        target = gb_bytes_from(target, 1);
    }
}

bool gb_tar_may_redirect_link(const gb_tar_block *block, const gb_tar_extensions *extensions)
{
    gb_bytes target = gb_buffer_bytes(&extensions->target);
    gb_bytes stand_in = gb_bytes_before(GB_TAR_FIELD(block->target), 0);
    bool may_be_cut = stand_in.size + LONGEST_LETTER_BYTES > sizeof block->target;
    if (extensions->pax_headers == 0 || gb_ascii_prefix(target) == target.size || stand_in.size == 0 ||
        gb_bytes_equal(stand_in, target) || gb_bytes_is(stand_in, "././@LongSymLink") ||
        gb_bytes_is(stand_in, "././@LongHardLink"))
        return false;
    while (gb_bytes_starts(stand_in, GB_LITERAL("../")) && gb_bytes_starts(target, GB_LITERAL("../"))) {
        stand_in = gb_bytes_from(stand_in, strlen("../"));
        target = gb_bytes_from(target, strlen("../"));
    }
    bool becomes_absolute = gb_path_is_absolute(stand_in) && !gb_path_is_absolute(target);
    return becomes_absolute || gb_path_has_parent_part(stand_in) ||
           !is_spelling_of(stand_in, target, may_be_cut);
}

bool gb_tar_has_cut_target(const gb_tar_block *block, const gb_tar_extensions *extensions)
{
    gb_bytes own = GB_TAR_FIELD(block->target);
    return is_among(block->type, "12") && extensions->pax_headers == 0 && gb_utf8_valid(own) &&
           gb_bytes_starts(gb_buffer_bytes(&extensions->target), own);
}

bool gb_tar_has_cut_name(const gb_tar_block *block, const gb_entry *entry)
{
    gb_bytes own = GB_TAR_FIELD(block->name);
    return is_among(block->type, "12") && gb_bytes_equal(entry->other_path, own) &&
           gb_bytes_starts(entry->path, own);
}

/* 7-Zip makes up a name for an empty or unsafe one, and takes a prefix from GNU's header too. */
static bool is_kept_as_stored(const gb_tar_block *block, gb_bytes stand_in)
{
    return block->name[0] != 0 && (block->prefix[0] == 0 || gb_tar_is_ustar(block)) &&
           !gb_path_is_absolute(stand_in) && !gb_path_has_parent_part(stand_in);
}

static bool has_own_size(const gb_tar_block *block, const gb_tar_extensions *extensions)
{
    uint64_t own;
    uint64_t extended;
    return extensions->size.size == 0 ||
           (gb_tar_number(GB_TAR_FIELD(block->size), &own) &&
            gb_digits_parse(gb_buffer_bytes(&extensions->size), &extended) && own == extended);
}

bool gb_tar_misleads_7_zip(const gb_tar_block *block, const gb_tar_extensions *extensions,
                           const gb_entry *entry)
{
    if (!extensions->are_lost)
        return false;
    bool is_renamed = entry->forms & GB_FORM_LOST_NAME;
    if (is_among(block->type, "12"))
        return is_renamed || !gb_bytes_equal(gb_bytes_before(GB_TAR_FIELD(block->target), 0), entry->target);
    if (!has_own_size(block, extensions))
        return true;
    /* A sparse member then has three names. */
    return extensions->path.size > 0 &&
           ((is_renamed && extensions->sparse_path.size > 0) || !is_kept_as_stored(block, entry->other_path));
}

/* Readers differ in what they allow around the digits, so any field that holds them will do. */
bool gb_tar_may_be_header(gb_bytes bytes)
{
    if (bytes.size < GB_TAR_BLOCK_BYTES || gb_all_zeros(gb_bytes_slice(bytes, 0, GB_TAR_BLOCK_BYTES)))
        return false;
    gb_bytes field = gb_bytes_slice(bytes, offsetof(gb_tar_block, checksum), 12);
    uint32_t sum = gb_tar_checksum((const gb_tar_block *)bytes.data);
    char digits[12];
    snprintf(digits, sizeof digits, "%o", sum);
    uint8_t binary[] = {(uint8_t)(sum >> 16), (uint8_t)(sum >> 8), (uint8_t)sum};
    return gb_tar_is_header(bytes) || gb_text_has(field, digits) ||
           (field.data[0] == 0x80 && field.data[1] == 0 &&
            gb_bytes_contains(field, gb_bytes_at(binary, sizeof binary)));
}
