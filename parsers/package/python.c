#include "parsers/package/python.h"

/* An expression replaced the field License, which many leave empty in favour of classifiers. */
void gb_python_identify(gb_package *package, const gb_listing *part, const gb_record *metadata)
{
    static const char *const keys[] = {"License-Expression", "License", "Classifier"};
    gb_package_identify(package, gb_fields_get(part, metadata, "Name"),
                        gb_fields_get(part, metadata, "Version"));
    bool found = false;
    for (size_t i = 0; i < GB_COUNT(keys) && !found; i++) {
        gb_bytes rest = metadata->kept;
        for (gb_bytes key, value; gb_fields_next(&rest, &key, &value);) {
            bool is_other_classifier =
                gb_bytes_is_caseless(key, "Classifier") && !gb_bytes_starts(value, GB_LITERAL("License ::"));
            if (!gb_bytes_is_caseless(key, keys[i]) || is_other_classifier || value.size == 0 ||
                gb_bytes_is(value, "UNKNOWN"))
                continue;
            gb_package_add_license(package, value);
            found = true;
        }
    }
}

/* PEP 508: a name, then extras, versions or "@ URL", and markers after a semicolon. */
void gb_python_add_requirement(gb_package *package, const gb_record *manifest, gb_bytes text,
                               const char *scope)
{
    text = gb_text_trim(text);
    gb_bytes name = gb_bytes_slice(text, 0, gb_bytes_span_not(text, " \t\r\n[(<>=!~;@"));
    gb_bytes requirement = gb_bytes_from(text, name.size);
    gb_bytes url = gb_text_trim(gb_text_after(gb_bytes_before(requirement, ';'), "@"));
    bool is_extra = gb_text_has(gb_text_after(requirement, ";"), "extra");
    gb_package_add_dependency(package, name, requirement, is_extra ? "optional" : scope);
    if (url.size > 0)
        gb_package_note_url(package, manifest, name, url);
}

/* uv ends a line only at LF, so it joins what a lone CR parts, and reads on where pip sees a blank line. */
static bool may_hide_requirement(gb_bytes text)
{
    bool has_lone_cr = false;
    bool has_requirement = false;
    while (text.size > 0) {
        gb_bytes line = gb_bytes_split(&text, '\n');
        if (line.size == 0 || gb_bytes_is(line, "\r"))
            break;
        has_lone_cr |= gb_bytes_index(line, '\r') + 1 < line.size;
        has_requirement |= gb_bytes_starts_caseless(line, "Requires-Dist");
    }
    return has_lone_cr && has_requirement;
}

static void note_hidden_url(const gb_package *package, const gb_record *metadata, const char *detail)
{
    gb_add_finding(gb_package_host(package), GB_NOTE_URL_DEPENDENCY, GB_AT(.member = metadata->entry.path),
                   "%s", detail);
}

void gb_python_add_requirements(gb_package *package, const gb_record *metadata)
{
    gb_bytes rest = metadata->kept;
    for (gb_bytes key, value; gb_fields_next(&rest, &key, &value);) {
        if (!gb_bytes_is_caseless(key, "Requires-Dist"))
            continue;
        gb_python_add_requirement(package, metadata, value, "runtime");
        if (gb_text_has(value, "=?"))
            note_hidden_url(package, metadata, "uv decodes this requirement as a word of an email's header");
    }
    if (may_hide_requirement(metadata->kept))
        note_hidden_url(package, metadata, "uv may find other requirements than pip, because of a lone CR");
}

/* pip finds the name by a search, which may start after a space or a bracket. */
void gb_python_check_script_name(const gb_listing *part, const gb_record *manifest, gb_bytes entry)
{
    gb_bytes name = gb_text_trim(gb_bytes_before(entry, '='));
    bool leaves = gb_path_has_parent_part(name) ||
                  (gb_text_has(name, "..") && gb_bytes_span_not(name, "/\\") < name.size);
    for (size_t i = 0; i < name.size; i++) {
        bool may_start =
            i == 0 || name.data[i - 1] <= ' ' || name.data[i - 1] == '[' || name.data[i - 1] >= 0x80;
        leaves |= may_start && gb_path_is_absolute(gb_bytes_from(name, i));
    }
    if (leaves)
        gb_package_refuse_command(part, manifest, name);
    if (gb_bytes_has(gb_text_after(entry, "="), '='))
        gb_add_finding(part->parse, GB_AMBIGUOUS_MANIFEST,
                       GB_AT(.member = manifest->entry.path, .target = entry),
                       "an entry point has a second =, up to which the installer reads its name");
}
