#include "parsers/package/deb_headers.h"

#include "parsers/archive/tar_header.h"

static bool is_extension(uint8_t type)
{
    return type == 'x' || type == 'g' || type == 'L' || type == 'K';
}

/* apt knows no prefix and no PAX path, forgets a long name at a PAX header, and skips as many bytes as a
 * folder claims. */
static bool is_misread(const gb_tar_block *block, uint64_t size, const gb_record *record)
{
    static const char *const files[] = {"config", "control", "templates", NULL};
    GB_AUTO(gb_region) region = {0};
    gb_bytes file = gb_path_clean(&region, gb_bytes_before(GB_TAR_FIELD(block->name), 0), false);
    if (gb_word_index(files, file) >= 0 && !gb_bytes_equal(file, record->name))
        return true;
    return size > 0 && record->entry.type != GB_ENTRY_FILE;
}

/* The listing does not say how its headers were written. */
bool gb_deb_check_headers(const gb_listing *control)
{
    gb_source *source = control->source;
    gb_tar_block block;
    uint64_t size;
    if (!gb_source_rewind(source))
        return false;
    for (size_t next = 0; next < control->count;) {
        const gb_record *record = &control->records[next];
        if (!gb_source_fill(source, sizeof block))
            return false;
        if (!gb_tar_is_header(source->window))
            return true;
        memcpy(&block, source->window.data, sizeof block);
        bool is_member = !is_extension(block.type);
        if (!gb_tar_number(GB_TAR_FIELD(block.size), &size) || size > UINT32_MAX ||
            (is_member && is_misread(&block, size, record))) {
            gb_add_finding(control->parse, GB_AMBIGUOUS_MEMBER_HEADER, GB_AT(.member = record->entry.path),
                           "apt reads this header in its own way");
            return true;
        }
        if (!gb_source_seek(source, source->position + sizeof block + size + -size % sizeof block))
            return false;
        next += is_member;
    }
    return true;
}
