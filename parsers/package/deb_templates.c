#include "parsers/package/deb_templates.h"

#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define METHOD_LETTERS LETTERS "0123456789_"

/* debconf calls each field's name as a method of Perl, and so reaches functions that open or empty any file.
 * No function has a name with a dash, as translations have. An underscore marks a text for translators. */
static bool may_name_function(gb_bytes key)
{
    static const char *const fields[] = {
        "choices", "default", "defaultchoice", "description", "extended_description",
        "help",    "indices", "template",      "type"};
    bool found = key.size > 0 && gb_bytes_span(key, METHOD_LETTERS) == key.size;
    key = gb_bytes_from(key, gb_bytes_span(key, "_"));
    for (size_t i = 0; i < GB_COUNT(fields); i++)
        found &= !gb_bytes_is_caseless(key, fields[i]);
    return found;
}

/* Perl takes a dash for a minus, or for the quotes around a command. Debian's installer has one such type. */
static bool is_plain_type(gb_bytes type)
{
    return gb_bytes_span(type, METHOD_LETTERS) == type.size || gb_bytes_is(type, "detect-keyboard");
}

/* When any package asks the question, debconf pastes its type into a line of Perl. It prefers a translated
 * type, which it converts from any encoding. */
static bool may_be_code(gb_bytes line)
{
    gb_bytes key = gb_bytes_split(&line, ':');
    gb_bytes value = gb_text_trim(line);
    if (gb_bytes_is_caseless(key, "type"))
        return !is_plain_type(value);
    return gb_bytes_starts_caseless(key, "type-") || may_name_function(key);
}

void gb_deb_read_templates(gb_package *package, const gb_record *templates)
{
    if (!templates->kept.data) {
        gb_package_add_hook(package, "unknown", templates, GB_NO_TEXT);
        return;
    }
    for (gb_bytes rest = templates->kept; rest.size > 0;) {
        gb_bytes line = gb_bytes_split(&rest, '\n');
        if (may_be_code(line)) {
            gb_package_add_hook(package, "unknown", templates, line);
            return;
        }
    }
}
