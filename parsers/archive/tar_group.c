#include "parsers/archive/tar_group.h"

#include <ctype.h>

#include "parsers/archive/path.h"
#include "parsers/archive/tar_form.h"
#include "parsers/archive/text.h"
#include "parsers/codec/trailer.h"
#include "parsers/text/text.h"

#define MAX_EXTENSION_BYTES (16 * GB_MIB)
/* node-tar, Go and libarchive read no larger one. */
#define USUAL_EXTENSION_BYTES GB_MIB

void gb_tar_group_clear(gb_tar_group *group)
{
    gb_tar_extensions_clear(&group->extensions);
    gb_buffer_clear(&group->raw);
    gb_buffer_clear(&group->path);
    gb_buffer_clear(&group->other_path);
}

void gb_tar_group_find(const gb_tar_group *group, const gb_code *code, gb_bytes path, const char *detail)
{
    gb_where where = {.member = path, .offset = group->offset, .has_offset = true};
    if (!group->walk->is_repeat)
        gb_add_finding(group->walk->parse, code, &where, "%s", detail);
}

void gb_tar_group_doubt(const gb_tar_group *group, gb_bytes path, const char *reason)
{
    gb_tar_group_find(group, GB_NOTE_SECOND_READING, path, reason);
    group->walk->parse->session->incomplete = true;
}

bool gb_tar_group_fail(const gb_tar_group *group, const gb_code *code, const char *detail)
{
    return gb_fail(group->walk->parse, code, GB_AT_OFFSET(group->offset), "%s", detail);
}

/* The last block may lack its padding. */
bool gb_tar_skip_padding(gb_source *source)
{
    size_t size = -source->position % GB_TAR_BLOCK_BYTES;
    if (!gb_source_fill(source, size))
        return false;
    gb_source_consume(source, GB_MIN(size, source->window.size));
    return true;
}

bool gb_tar_read_block(gb_tar_group *group)
{
    gb_source *source = group->source;
    group->offset = source->position;
    if (!gb_source_fill(source, GB_TAR_BLOCK_BYTES))
        return false;
    if (source->window.size < GB_TAR_BLOCK_BYTES)
        return gb_tar_group_fail(group, GB_MALFORMED_TRUNCATED, "a tar header is cut short");
    if (!gb_tar_is_header(source->window))
        return gb_tar_group_fail(group, GB_MALFORMED_CHECKSUM, "not a valid tar header");
    memcpy(&group->block, source->window.data, GB_TAR_BLOCK_BYTES);
    gb_source_consume(source, GB_TAR_BLOCK_BYTES);
    return gb_tar_number(GB_TAR_FIELD(group->block.size), &group->size) ||
           gb_tar_group_fail(group, GB_MALFORMED_ARCHIVE, "invalid size in a tar header");
}

static bool apply_global(gb_tar_group *group, gb_bytes records)
{
    GB_AUTO(gb_tar_extensions) global = {0};
    if (!gb_tar_read_pax(&global, records))
        return false;
    if (gb_tar_extensions_matter(&global) || global.has_empty_target || global.conflict)
        gb_tar_group_find(group, GB_AMBIGUOUS_MEMBER_HEADER, GB_LITERAL(""),
                          "a global PAX header sets a path or size");
    group->extensions.forms |= global.forms;
    group->extensions.has_foreign_holes |= global.has_foreign_holes;
    if (gb_tar_extensions_matter(&group->extensions))
        group->extensions.conflict = "a global PAX header parts a member from its extensions";
    return true;
}

static bool apply_extension(gb_tar_group *group, gb_bytes body)
{
    gb_tar_extensions *extensions = &group->extensions;
    switch (group->block.type) {
    case 'L':
    case 'K':
        gb_tar_read_long_name(extensions, group->block.type == 'L' ? &extensions->path : &extensions->target,
                              body);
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

/* Besides long names and PAX: GNU's volume label. */
bool gb_tar_is_extension(uint8_t type)
{
    return type != 0 && strchr("LKxXgV", type);
}

/* A reader that does not know a label takes it for a member. */
static const char *extension_fault(gb_tar_group *group, unsigned forms)
{
    const gb_tar_block *block = &group->block;
    gb_bytes name = gb_bytes_before(GB_TAR_FIELD(block->name), 0);
    if (forms & GB_FORM_ODD_CHECKSUM || name.size == 0)
        return "some readers pass over one of its extension headers";
    if (block->type == 'V' && (group->offset > 0 || group->size > 0 || block->prefix[0] != 0 ||
                               gb_path_is_absolute(name) || gb_path_escapes(name)))
        return "a volume label is not one that GNU tar would write";
    return gb_tar_block_fault(block);
}

/* bsdtar repeats a link's target in the header of its long name or target. node-tar then passes over that
 * header, and looks for the next one in the body. */
static void check_repeated_target(gb_tar_group *group)
{
    if (group->block.target[0] == 0 || (group->block.type != 'L' && group->block.type != 'K'))
        return;
    group->extensions.forms |= GB_FORM_REPEATED_TARGET;
    bool is_one_block = group->size > 0 && group->size <= GB_TAR_BLOCK_BYTES;
    if (!is_one_block || gb_tar_may_be_header(group->source->window))
        gb_tar_group_doubt(group, GB_LITERAL(""),
                           "node-tar passes over a long name whose header has a target");
    else if (group->block.type == 'K')
        group->extensions.has_skipped_target = true;
    else
        group->extensions.has_skipped_name = true;
}

/* An empty file can matter only by a folder that it brings, or by a name such as setup.py. */
static bool is_idle_name(gb_bytes name)
{
    for (size_t i = 1; i < name.size; i++) {
        if (name.data[i - 1] == '.' && isalpha(name.data[i]))
            return false;
    }
    return gb_bytes_span_not(name, "/\\") == name.size;
}

static void check_label(const gb_tar_group *group)
{
    const char *detail = "Python and 7-Zip unpack the volume label as an empty file";
    gb_bytes name = gb_bytes_before(GB_TAR_FIELD(group->block.name), 0);
    if (is_idle_name(name))
        gb_tar_group_find(group, GB_NOTE_ARCHIVE_LAYOUT, name, detail);
    else
        gb_tar_group_doubt(group, name, detail);
}

/* Rust's tar takes such a header for a member, as Go does with Solaris's. Old Java tools wrote an odd
 * version, but in a header called "././@LongLink", at which Cargo stops unless an earlier one renames it. */
static bool may_pass_for_member(const gb_tar_group *group)
{
    const gb_tar_block *block = &group->block;
    bool stops_cargo =
        gb_bytes_starts(GB_TAR_FIELD(block->name), GB_LITERAL("./")) && !group->extensions.has_heeded_header;
    return block->type == 'X' ||
           (strchr("LKx", block->type) && !gb_tar_has_known_version(block) && !stops_cargo);
}

static void judge_extension(gb_tar_group *group)
{
    gb_tar_extensions *extensions = &group->extensions;
    unsigned forms = gb_tar_block_forms(&group->block);
    const char *fault = extension_fault(group, forms);
    if (fault)
        gb_tar_group_find(group, GB_AMBIGUOUS_MEMBER_HEADER, GB_LITERAL(""), fault);
    else if (group->block.type == 'V')
        check_label(group);
    forms |= may_pass_for_member(group) ? GB_FORM_MISSED_EXTENSION : 0;
    forms |= group->order.is_odd ? GB_FORM_ODD_ORDER : 0;
    extensions->has_heeded_header |=
        strchr("Lx", group->block.type) && gb_tar_has_known_version(&group->block);
    extensions->is_huge |= group->size > USUAL_EXTENSION_BYTES;
    extensions->forms |= forms | GB_FORM_BEYOND_USTAR | (extensions->is_huge ? GB_FORM_RARE_RECORD : 0);
}

/* GNU tar and Python take in whole blocks, and read on until a NUL. */
static bool runs_into_padding(gb_bytes body, gb_bytes next)
{
    return body.size % GB_TAR_BLOCK_BYTES != 0 && body.data[body.size - 1] != 0 && !gb_all_zeros(next);
}

bool gb_tar_read_extension(gb_tar_group *group)
{
    gb_source *source = group->source;
    if (group->size + group->raw.size > MAX_EXTENSION_BYTES)
        return gb_tar_group_fail(group, GB_MALFORMED_ARCHIVE, "more than 16 MiB of extension headers");
    if (!gb_source_fill(source, group->size + GB_TAR_BLOCK_BYTES))
        return false;
    gb_bytes body = gb_bytes_slice(source->window, 0, group->size);
    if (body.size < group->size)
        return gb_tar_group_fail(group, GB_MALFORMED_TRUNCATED, "an extension header is cut short");
    if (group->extensions.size.size > 0)
        group->extensions.conflict = "a PAX size comes before another extension header";
    if (runs_into_padding(body, gb_bytes_slice(source->window, body.size, 1)))
        group->extensions.conflict = "an extension header goes on in its padding";
    if (gb_tar_strays_into_extension(group->strays, group->offset, source->window, body.size))
        gb_tar_group_find(group, GB_AMBIGUOUS_HIDDEN_MEMBER, GB_LITERAL(""),
                          "after an old form of header, some readers find a member in this extension");
    gb_tar_order_add(&group->order, &group->block, body);
    judge_extension(group);
    check_repeated_target(group);
    if (!apply_extension(group, body))
        return gb_tar_group_fail(group, GB_MALFORMED_ARCHIVE, "invalid PAX record");
    gb_buffer_add(&group->raw, &group->block, sizeof group->block);
    gb_buffer_add_bytes(&group->raw, body);
    gb_buffer_add_zeros(&group->raw, -body.size % GB_TAR_BLOCK_BYTES);
    gb_source_consume(source, body.size);
    return gb_tar_skip_padding(source);
}
