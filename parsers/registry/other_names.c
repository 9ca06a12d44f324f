#include "parsers/registry/other_names.h"

#include "parsers/archive/text.h"
#include "parsers/core/unread.h"
#include "parsers/registry/names.h"

/* A file above this size is read under only so many names, which keeps the time linear. */
#define SMALL_FILE_BYTES (64 * GB_KIB)
#define MAX_NAMES_OF_LARGE_FILE 8

static gb_bytes suffix_of(gb_bytes name)
{
    return gb_bytes_from(name, gb_name_without_suffix(name).size);
}

/* Only the checks of text look at more than the suffix, and not those of XML: an icon has many names. */
static bool says_the_same(gb_bytes name, gb_bytes own_name, const gb_format *main)
{
    bool goes_by_suffix = !main->is_text || strcmp(main->name, "xml") == 0;
    if (!goes_by_suffix || suffix_of(name).size == 0)
        return gb_bytes_equal(name, own_name);
    return gb_bytes_equal(suffix_of(name), suffix_of(own_name)) &&
           gb_format_promised(name) == gb_format_promised(own_name);
}

/* Lines and cells hold no danger. A document is read again even as the same format, since its name says which
 * rules apply. */
static bool may_show_more(const gb_format *format, gb_match match, gb_match own_match, const gb_format *main)
{
    if (match == GB_MATCH_NONE || (format->is_text && format->gives & GB_GIVES_TABLE))
        return false;
    if (gb_formats_are_alike(format, main))
        return format->is_text;
    if (!format->is_text && strcmp(format->name, main->name) == 0)
        return false;
    if (match == GB_MATCH_UNDECIDED)
        return own_match < GB_MATCH_NAME;
    return match > own_match || match == GB_MATCH_REFINED;
}

/* A fault in a weak reading counts only if the name hints at it. A promise is the caller's to compare. */
bool gb_readings_show_more(const gb_readings *other, const gb_readings *own)
{
    const gb_format *const *formats = gb_formats();
    for (size_t i = 0; formats[i]; i++) {
        const gb_format *format = formats[i];
        gb_match match = other->matches[i];
        bool is_there = match >= GB_MATCH_NAME || match == GB_MATCH_UNDECIDED;
        bool is_hinted = gb_path_hint(other->name) == format && gb_path_hint(own->name) != format;
        bool is_new = match >= GB_MATCH_NAME && own->matches[i] < GB_MATCH_NAME;
        if ((is_there && is_hinted) || (is_new && !gb_format_is_promised(format, other->name)))
            return true;
    }
    return false;
}

static void doubt(gb_parse *parse, gb_bytes name, const char *reason)
{
    gb_add_finding(parse, GB_NOTE_SECOND_READING, GB_AT(.target = name), "%s, which was not checked", reason);
    parse->session->incomplete = true;
}

/* A member of that name would be unread, or break its promise. Its suffix may still send it to a reader that
 * asks for no signature, as torch, onnx and GNU tar do. */
static bool stays_unread(const gb_readings *other, const gb_readings *own, const gb_format *main)
{
    const gb_format *const *formats = gb_formats();
    const gb_format *promised = gb_format_promised(other->name);
    if (gb_names_a_graph(other->name))
        return true;
    if (promised && gb_formats_are_alike(promised, main))
        return false;
    for (size_t i = 0; formats[i]; i++) {
        bool is_there = other->matches[i] >= GB_MATCH_NAME || gb_watch_find(&own->watch, formats[i]);
        if (is_there && (!promised || gb_format_is_promised(formats[i], other->name)))
            return false;
    }
    return suffix_of(other->name).size > 0;
}

static bool read_as_named(const gb_readings *own, const gb_format *main, gb_bytes name, bool *is_unread)
{
    const gb_format *const *formats = gb_formats();
    const gb_format *promised = gb_format_promised(name);
    gb_readings other = {own->parse, own->source, name, .name_binds = true};
    gb_sample sample;
    if (!gb_source_rewind(own->source) || !gb_sample_take(own->parse, own->source, &sample))
        return false;
    gb_readings_ask(&other, &sample);
    for (size_t i = 0; formats[i]; i++) {
        if (may_show_more(formats[i], other.matches[i], own->matches[i], main) &&
            !gb_readings_check_one(&other, main, i))
            return false;
        /* Only this name promises the format, and the content does not even start as that. */
        if (formats[i] == promised && promised == gb_path_hint(own->name) &&
            other.matches[i] == GB_MATCH_NONE)
            doubt(own->parse, name, "under another name it is a document");
    }
    *is_unread |= stays_unread(&other, own, main);
    return true;
}

bool gb_read_under_other_names(const gb_readings *own, const gb_format *main)
{
    gb_parse *parse = own->parse;
    bool is_small = own->watch.has_ended && own->watch.size <= SMALL_FILE_BYTES;
    bool is_unread = false;
    size_t count = 0;
    for (const gb_other_name *other = parse->other_names; other; other = other->next) {
        gb_bytes name = gb_name_of_path(other->path);
        gb_bytes unpacked = parse->compression_count > 0 ? gb_name_unpacked(name) : GB_LITERAL("");
        name = gb_name_plain(gb_path_promise(unpacked) && !gb_path_promise(name) ? unpacked : name);
        if (says_the_same(name, own->name, main))
            continue;
        if (!is_small && ++count > MAX_NAMES_OF_LARGE_FILE) {
            doubt(parse, name, "it has one more name");
            return true;
        }
        parse->name = name;
        bool is_read = read_as_named(own, main, name, &is_unread);
        parse->name = own->name;
        if (!is_read)
            return false;
    }
    if (is_unread)
        gb_count_unread(parse, GB_LITERAL(""), own->watch.size, GB_UNREAD_UNKNOWN);
    return true;
}
