#include "parsers/package/oci_hidden.h"

#define NO_STEPS "\"OnBuild\":null"

/* No writer escapes a letter. These are those of "OnBuild", in either case. */
static bool starts_with_escaped_letter(gb_bytes text)
{
    return gb_bytes_starts(text, GB_LITERAL("\\u00")) &&
           gb_bytes_span(gb_bytes_slice(text, 4, 1), "4567") > 0 &&
           gb_bytes_span(gb_bytes_slice(text, 5, 1), "2459cefCEF") > 0;
}

static bool may_start_key(gb_bytes text)
{
    if (text.data[0] != '"')
        return starts_with_escaped_letter(text);
    return gb_bytes_starts_caseless(text, "\"OnBuild\"") && !gb_bytes_starts(text, GB_LITERAL(NO_STEPS));
}

static bool has_key_within(gb_bytes text, size_t size)
{
    for (size_t i = 0; i < size; i++) {
        if (may_start_key(gb_bytes_from(text, i)))
            return true;
    }
    return false;
}

/* A config may be of any size, so it is searched and not parsed. */
static bool search_file(void *context, const gb_record *file, gb_source *content)
{
    const size_t reach = strlen(NO_STEPS);
    if (!gb_source_fill(content, 1))
        return false;
    if (gb_bytes_span(gb_bytes_slice(content->window, 0, 1), "{ \t\r\n") == 0)
        return true;
    while (gb_source_fill(content, reach + 1)) {
        bool is_last = content->window.size <= reach;
        size_t size = content->window.size - (is_last ? 0 : reach);
        bool found = has_key_within(content->window, size);
        if (found)
            gb_package_add_hook(context, "unknown", file, GB_NO_TEXT);
        if (found || is_last)
            return true;
        gb_source_consume(content, size);
    }
    return false;
}

bool gb_oci_add_hidden_triggers(gb_package *package, const gb_listing *part)
{
    return gb_read_files_again(part, search_file, package);
}
