#include "parsers/core/format.h"

#include <strings.h>

/* Archives come first: a tar whose first member is an HDF5 file has that file's signature at offset 512. */
static const gb_family *const families[] = {
    &gb_archive_family, &gb_array_family,    &gb_columnar_family, &gb_template_family,
    &gb_table_family,   &gb_document_family, &gb_upload_family,   &gb_policy_family,
};

void gb_formats_warm(void)
{
    for (size_t i = 0; i < GB_COUNT(families); i++) {
        if (families[i]->warm)
            families[i]->warm();
    }
}

void gb_formats_versions(gb_buffer *out)
{
    for (size_t i = 0; i < GB_COUNT(families); i++) {
        if (families[i]->versions)
            families[i]->versions(out);
    }
}

const gb_format *gb_format_find(const char *name)
{
    for (size_t i = 0; i < GB_COUNT(families); i++) {
        for (const gb_format *const *format = families[i]->formats; *format; format++) {
            if (!(*format)->detected_only && strcmp((*format)->name, name) == 0)
                return *format;
        }
    }
    return NULL;
}

const gb_format *gb_format_detect(const gb_sample *sample, gb_match *ret_match)
{
    const gb_format *best = NULL;
    *ret_match = GB_MATCH_NONE;
    for (size_t i = 0; i < GB_COUNT(families); i++) {
        for (const gb_format *const *format = families[i]->formats; *format; format++) {
            gb_match match = (*format)->detect ? (*format)->detect(sample) : GB_MATCH_NONE;
            if (match > *ret_match) {
                *ret_match = match;
                best = *format;
            }
        }
    }
    return best;
}

static bool looks_like_text(gb_bytes head)
{
    if (gb_bytes_starts(head, GB_LITERAL("\xFF\xFE")) || gb_bytes_starts(head, GB_LITERAL("\xFE\xFF")) ||
        gb_bytes_starts(head, GB_LITERAL("\0\0\xFE\xFF")))
        return true;
    head = gb_bytes_slice(head, 0, GB_KIB);
    size_t controls = 0;
    for (size_t i = 0; head.data && i < head.size; i++) {
        uint8_t byte = head.data[i];
        if (byte == 0)
            return false;
        controls += byte < '\t' || (byte > '\r' && byte < ' ' && byte != '\x1B');
    }
    return controls <= 1 + head.size / 32;
}

bool gb_sample_take(gb_parse *parse, gb_source *source, gb_sample *ret_sample)
{
    if (!gb_source_fill(source, GB_SAMPLE_BYTES))
        return false;
    *ret_sample = (gb_sample){
        .parse = parse,
        .head = source->window,
        .is_whole = source->ended,
        .is_text = looks_like_text(source->window),
    };
    return true;
}

bool gb_sample_is_lfs_pointer(const gb_sample *sample)
{
    return sample->head.size < GB_KIB &&
           gb_bytes_starts(sample->head, GB_LITERAL("version https://git-lfs.github.com/spec/"));
}

bool gb_name_has_suffix(gb_bytes name, const char *suffixes)
{
    while (*suffixes) {
        size_t length = strcspn(suffixes, " ");
        if (name.size >= length &&
            strncasecmp((const char *)name.data + name.size - length, suffixes, length) == 0)
            return true;
        suffixes += length + (suffixes[length] == ' ');
    }
    return false;
}
