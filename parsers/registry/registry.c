/* The one place that knows every family of formats. */
#include "parsers/core/format.h"
#include "worker/base/assert.h"

extern const gb_family gb_archive_family;
extern const gb_family gb_array_family;
extern const gb_family gb_columnar_family;
extern const gb_family gb_document_family;
extern const gb_family gb_media_family;
extern const gb_family gb_model_family;
extern const gb_family gb_known_family;
extern const gb_family gb_policy_family;
extern const gb_family gb_table_family;
extern const gb_family gb_template_family;
extern const gb_family gb_upload_family;

/* Archives come first: a tar whose first member is an HDF5 file has that file's signature at offset 512. */
static const gb_family *const families[] = {
    &gb_archive_family, &gb_array_family, &gb_columnar_family, &gb_template_family,
    &gb_table_family,   &gb_model_family, &gb_document_family, &gb_upload_family,
    &gb_policy_family,  &gb_media_family, &gb_known_family,
};

void gb_formats_warm(void)
{
    gb_formats();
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

const gb_format *const *gb_formats(void)
{
    static const gb_format *all[GB_MAX_FORMATS + 1];
    if (all[0])
        return all;
    size_t count = 0;
    for (size_t i = 0; i < GB_COUNT(families); i++) {
        for (const gb_format *const *format = families[i]->formats; *format; format++) {
            GB_ASSERT(count < GB_MAX_FORMATS);
            all[count++] = *format;
        }
    }
    return all;
}

const gb_format *gb_format_find(const char *name)
{
    for (const gb_format *const *format = gb_formats(); *format; format++) {
        if (!(*format)->detected_only && (*format)->parse && strcmp((*format)->name, name) == 0)
            return *format;
    }
    return NULL;
}

const gb_format *gb_format_promised(gb_bytes name)
{
    for (const gb_format *const *format = gb_formats(); *format; format++) {
        if (gb_format_is_promised(*format, name))
            return *format;
    }
    return NULL;
}

const gb_format *gb_format_detect(const gb_sample *sample, gb_match *ret_match)
{
    const gb_format *best = NULL;
    *ret_match = GB_MATCH_NONE;
    for (const gb_format *const *format = gb_formats(); *format; format++) {
        gb_match match = (*format)->detect ? (*format)->detect(sample) : GB_MATCH_NONE;
        if (match > *ret_match && match >= GB_MATCH_FALLBACK) {
            *ret_match = match;
            best = *format;
        }
    }
    return best;
}
