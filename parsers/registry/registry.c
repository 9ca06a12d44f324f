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

/* For each format, the letter_bit of each suffix's last letter. Every member's name is looked up several
 * times, and this passes over most formats at once. */
static uint32_t last_letters[GB_MAX_FORMATS];

/* The same in either case. Other characters share the letters' bits. */
static uint32_t letter_bit(uint8_t letter)
{
    return UINT32_C(1) << (letter % 32);
}

static uint32_t last_letters_of(const char *suffixes)
{
    uint32_t bits = 0;
    for (const char *at = suffixes; at && *at; at++) {
        if (at[1] == ' ' || at[1] == '\0')
            bits |= letter_bit((uint8_t)*at);
    }
    return bits;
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
            last_letters[count] = last_letters_of((*format)->suffixes);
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
    const gb_format *const *formats = gb_formats();
    uint32_t last = name.size > 0 ? letter_bit(name.data[name.size - 1]) : 0;
    for (size_t i = 0; formats[i]; i++) {
        if (last_letters[i] & last && gb_format_is_promised(formats[i], name))
            return formats[i];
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
