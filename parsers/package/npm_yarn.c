#include "parsers/package/npm_yarn.h"

#include "parsers/package/npm_manifest.h"
#include "parsers/package/npm_specs.h"

#define SOURCE_KEY "resolved"

/* npm drops the spaces within a quoted key, and also takes a source from a nested key or an object. */
static bool may_name_source(gb_bytes line)
{
    if (!gb_bytes_starts(line, GB_LITERAL(" ")))
        return false;
    for (const char *letter = SOURCE_KEY; *letter; letter++) {
        line = gb_bytes_from(line, gb_bytes_span(line, " \""));
        if (line.size == 0 || line.data[0] != (uint8_t)*letter)
            return false;
        line = gb_bytes_from(line, 1);
    }
    return true;
}

/* What npm keeps of it. No text if Yarn would not write the line so. */
static gb_bytes source_of(gb_bytes line)
{
    const gb_bytes start = GB_LITERAL("  " SOURCE_KEY " ");
    const gb_bytes quote = GB_LITERAL("\"");
    if (!gb_bytes_starts(line, start))
        return GB_NO_TEXT;
    gb_bytes source = gb_bytes_from(line, start.size);
    if (source.size > 1 && gb_bytes_starts(source, quote) && gb_bytes_ends(source, quote))
        source = gb_bytes_slice(source, 1, source.size - 2);
    for (size_t i = 0; i < source.size; i++) {
        if (source.data[i] <= ' ' || source.data[i] > '~' || source.data[i] == '"')
            return GB_NO_TEXT;
    }
    return gb_bytes_before(source, '#');
}

/* npm asks its own registry for what is on Yarn's. */
static void add_source(gb_package *package, const gb_record *lock, gb_bytes line)
{
    gb_bytes source = source_of(line);
    if (!gb_npm_is_outside_registry(source) || !(gb_npm_is_plain_source(source) || gb_npm_is_path(source)))
        gb_package_add_hook(package, "unknown", lock, gb_text_trim(line));
    else if (!gb_bytes_starts(source, GB_LITERAL("https://registry.yarnpkg.com/")) || gb_npm_is_path(source))
        gb_npm_add_source(package, lock, GB_NO_TEXT, source);
}

/* What lies in a node_modules and is no part of the bundle, npm fetches from where this file says. */
void gb_npm_read_yarn_lock(gb_package *package, const gb_record *lock)
{
    if (!lock->kept.data && lock->entry.size > 0)
        gb_package_add_hook(package, "unknown", lock, GB_NO_TEXT);
    for (gb_bytes rest = lock->kept; rest.size > 0;) {
        gb_bytes line = gb_take_line(&rest);
        if (may_name_source(line))
            add_source(package, lock, line);
    }
}
