/* Visual Studio hands an extension for all users to its setup engine, with two files that say where it goes
 * and what else to install. What the engine makes of them is not published, so each is a hook. */
#include "parsers/package/vsix_setup.h"

#include "parsers/package/ecosystem.h"
#include "parsers/text/json.h"

static bool is_setup_file(gb_bytes name)
{
    return gb_bytes_is_caseless(name, "manifest.json") || gb_bytes_is_caseless(name, "catalog.json");
}

/* The engine moves what lies in "$MSBuild" and the like to that folder of Visual Studio's own. */
static bool is_moved(gb_bytes name)
{
    return gb_bytes_starts(name, GB_LITERAL("$")) && gb_path_depth(name) > 0;
}

static bool leaves(gb_bytes key, gb_bytes path)
{
    if (gb_bytes_is_caseless(key, "fileName"))
        return gb_path_has_parent_part(path);
    if (!gb_bytes_is_caseless(key, "extensionDir") || path.size == 0)
        return false;
    gb_bytes top = gb_bytes_slice(path, 0, gb_bytes_span_not(path, "/\\"));
    return !gb_bytes_is_caseless(top, "[installdir]") || gb_path_has_parent_part(path);
}

static void check_paths(const gb_listing *part, const gb_record *file, gb_value value)
{
    if (gb_value_kind(value) == GB_LIST) {
        GB_EACH_ITEM (item, value)
            check_paths(part, file, item);
    }
    if (gb_value_kind(value) != GB_MAP)
        return;
    GB_EACH_ENTRY (key, item, value) {
        if (leaves(gb_value_bytes(key), gb_value_bytes(item)))
            gb_add_finding(part->parse, GB_UNSAFE_PATH_ESCAPE,
                           GB_AT(.member = file->entry.path, .target = gb_value_bytes(item)),
                           "this path may lead out of Visual Studio's folder");
        check_paths(part, file, item);
    }
}

/* These are read in a second pass, since their names are too common to keep from every zip. */
static bool read_file(void *context, const gb_record *file, gb_source *content)
{
    const gb_listing *part = context;
    const gb_json_options options = {file->entry.path, .duplicate_code = GB_AMBIGUOUS_MANIFEST};
    GB_AUTO(gb_tape) tape = {0};
    gb_bytes text;
    if (!is_setup_file(file->name))
        return true;
    if (!gb_source_view(content, &text) || !gb_json_read(part->parse, text, &options, &tape))
        return false;
    check_paths(part, file, gb_tape_root(&tape));
    return true;
}

bool gb_vsix_read_setup(gb_package *package, const gb_listing *part)
{
    GB_EACH_RECORD (record, part) {
        if (record->entry.type == GB_ENTRY_DIR || !(is_setup_file(record->name) || is_moved(record->name)))
            continue;
        gb_package_add_hook(package, "asset", record, GB_NO_TEXT);
        if (is_setup_file(record->name) && record->entry.type != GB_ENTRY_FILE)
            return gb_fail_manifest(part, record, "it is not a readable file");
    }
    return !gb_find_member(part, is_setup_file) || gb_read_files_again(part, read_file, (void *)part);
}
