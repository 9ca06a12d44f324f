#include "parsers/package/npm_commands.h"

#include "parsers/package/npm_paths.h"

void gb_npm_check_commands(const gb_listing *part, const gb_record *manifest, gb_value commands)
{
    if (gb_value_kind(commands) != GB_MAP)
        return;
    GB_EACH_ENTRY (name, file, commands) {
        if (gb_path_escapes(gb_value_bytes(name)))
            gb_package_refuse_command(part, manifest, gb_value_bytes(name));
    }
}

/* npm links commands into a folder that is first on the PATH when it starts the shell for any package's
 * script, its own node-gyp, or Node for that. It takes their names from a path, where a colon parts folders
 * too. */
static bool names_interpreter(gb_bytes path)
{
    while (path.size > 0) {
        gb_bytes part = gb_bytes_slice(path, 0, gb_bytes_span_not(path, "/\\:"));
        if (gb_bytes_is_caseless(part, "sh") || gb_bytes_is_caseless(part, "node") ||
            gb_bytes_is_caseless(part, "node-gyp"))
            return true;
        path = gb_bytes_from(path, part.size + 1);
    }
    return false;
}

static void add_if_interpreter(gb_package *package, const gb_record *manifest, gb_bytes name)
{
    if (names_interpreter(name))
        gb_package_add_hook(package, "unknown", manifest, name);
}

/* A lone command is named after the package. */
void gb_npm_add_interpreters(gb_package *package, const gb_record *manifest, gb_value root)
{
    gb_value commands = gb_value_get(root, "bin");
    if (gb_value_kind(commands) == GB_MAP) {
        GB_EACH_ENTRY (name, file, commands)
            add_if_interpreter(package, manifest, gb_value_bytes(name));
    } else if (gb_value_kind(commands) == GB_LIST) {
        GB_EACH_ITEM (file, commands)
            add_if_interpreter(package, manifest, gb_value_bytes(file));
    } else if (gb_value_bytes(commands).size > 0) {
        add_if_interpreter(package, manifest, gb_text_of(root, "name"));
    }
}

bool gb_npm_has_folder_of_commands(gb_value root)
{
    return gb_value_present(gb_value_get(gb_value_get(root, "directories"), "bin"));
}

void gb_npm_add_interpreter_files(gb_package *package, const gb_listing *part)
{
    GB_EACH_RECORD (record, part) {
        if (record->entry.type != GB_ENTRY_DIR &&
            (names_interpreter(gb_path_last_part(record->entry.path)) ||
             names_interpreter(gb_path_last_part(record->entry.other_path))))
            gb_package_add_hook(package, "unknown", record, GB_NO_TEXT);
    }
}

static bool is_linked_interpreter(gb_bytes path)
{
    gb_bytes file = gb_npm_take_last_part(&path);
    return gb_npm_is_called(path, ".bin") && names_interpreter(gb_bytes_before(file, '.'));
}

/* A tarball may bring such a folder ready made, for the dependencies that npm puts beneath it. One at the top
 * is on the PATH of a whole scope, if the package is installed as @scope/node_modules. */
void gb_npm_add_planted_interpreters(gb_package *package, const gb_listing *part)
{
    GB_EACH_RECORD (record, part) {
        GB_AUTO(gb_region) region = {0};
        const gb_bytes paths[] = {record->name, record->entry.path, record->entry.other_path};
        bool is_found = false;
        for (size_t i = 0; i < GB_COUNT(paths); i++)
            is_found |= is_linked_interpreter(gb_path_clean(&region, paths[i], false));
        if (is_found && record->has_digest)
            gb_package_add_hook(package, "unknown", record, GB_NO_TEXT);
    }
}
