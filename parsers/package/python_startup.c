/* What site.py runs when Python starts: .pth files, the .start files of PEP 829, and customizing modules. */
#include <ctype.h>

#include "parsers/archive/node.h"
#include "parsers/package/python.h"
#include "parsers/table/names.h"

static size_t line_end_size(gb_bytes text)
{
    if (text.size == 0 || (text.data[0] >= ' ' && text.data[0] < 0x80))
        return 0;
    if (gb_bytes_starts(text, GB_LITERAL("\xC2\x85")))
        return 2;
    if (gb_bytes_starts(text, GB_LITERAL("\xE2\x80\xA8")) ||
        gb_bytes_starts(text, GB_LITERAL("\xE2\x80\xA9")))
        return 3;
    return gb_bytes_span(gb_bytes_slice(text, 0, 1), "\n\r\v\f\x1C\x1D\x1E");
}

gb_bytes gb_python_take_line(gb_bytes *rest)
{
    size_t size = 0;
    while (size < rest->size && line_end_size(gb_bytes_from(*rest, size)) == 0)
        size++;
    gb_bytes line = gb_bytes_slice(*rest, 0, size);
    *rest = gb_bytes_from(*rest, size + line_end_size(gb_bytes_from(*rest, size)));
    return line;
}

static gb_bytes folder_of(gb_bytes path)
{
    size_t size = path.size - gb_path_last_part(path).size;
    return gb_bytes_slice(path, 0, size > 0 ? size - 1 : 0);
}

/* On Windows the root of the environment is one too. */
static bool is_site_folder(gb_bytes folder)
{
    gb_bytes last = gb_path_last_part(folder);
    return folder.size == 0 || gb_bytes_is_caseless(last, "site-packages") ||
           gb_bytes_is_caseless(last, "dist-packages");
}

static bool is_library_folder(gb_bytes folder)
{
    gb_bytes last = gb_path_last_part(folder);
    bool is_in_lib = gb_bytes_starts_caseless(gb_path_last_part(folder_of(folder)), "lib");
    return gb_bytes_is_caseless(folder, "lib") || gb_bytes_is_caseless(folder, "DLLs") ||
           gb_bytes_is(last, "lib-dynload") || (is_in_lib && gb_bytes_starts_caseless(last, "python"));
}

static bool is_in_site(const gb_python_layout *layout, gb_bytes name)
{
    gb_bytes path = layout->path_in_environment(name);
    return path.size > 0 ? is_site_folder(folder_of(path)) : gb_path_depth(name) == 0;
}

bool gb_python_is_startup_file(const gb_python_layout *layout, gb_bytes name)
{
    return gb_name_has_suffix(name, ".pth .start") && is_in_site(layout, name);
}

/* Which line ends count, and whether a byte order mark is dropped, depends on the version and the locale. */
static gb_bytes first_import(gb_bytes text)
{
    for (size_t at = 0; at < text.size; at++) {
        gb_bytes rest = gb_bytes_from(text, at);
        uint8_t before = at > 0 ? text.data[at - 1] : '\n';
        bool starts_line = (before < ' ' && before != '\t') || before >= 0x80;
        if (starts_line &&
            (gb_bytes_starts(rest, GB_LITERAL("import ")) || gb_bytes_starts(rest, GB_LITERAL("import\t"))))
            return gb_text_trim(gb_bytes_before(rest, '\n'));
    }
    return GB_NO_TEXT;
}

/* Takes lines up to one that is neither blank nor a comment. */
static gb_bytes next_entry(gb_bytes *rest)
{
    while (rest->size > 0) {
        gb_bytes line = gb_text_trim(gb_python_take_line(rest));
        if (line.size > 0 && line.data[0] != '#')
            return line;
    }
    return GB_NO_TEXT;
}

/* Takes lines up to one that some version of Python puts on the path. A comment starts in the first column.
 * Versions differ on line ends, so any ends a comment, and only CR or LF ends a path. */
static gb_bytes next_path(gb_bytes *rest)
{
    while (rest->size > 0) {
        if (rest->data[0] == '#') {
            gb_python_take_line(rest);
            continue;
        }
        gb_bytes line = gb_bytes_slice(*rest, 0, gb_bytes_span_not(*rest, "\r\n"));
        *rest = gb_bytes_from(*rest, GB_MIN(line.size + 1, rest->size));
        if (gb_text_trim(line).size > 0)
            return line;
    }
    return GB_NO_TEXT;
}

bool gb_python_is_plain_name(gb_bytes name)
{
    for (size_t i = 0; i < name.size; i++) {
        if (!isalnum(name.data[i]) && gb_bytes_span(gb_bytes_slice(name, i, 1), "_-+. ") == 0)
            return false;
    }
    return gb_bytes_is(name, "..") || gb_bytes_is(name, ".") ||
           (!gb_bytes_ends(name, GB_LITERAL(".")) && !gb_bytes_ends(name, GB_LITERAL(" ")));
}

static gb_bytes key_of(gb_region *region, gb_bytes name)
{
    GB_AUTO(gb_buffer) key = {0};
    gb_buffer_add_bytes(&key, gb_name_fold_to_ascii(region, name));
    for (size_t i = 0; i < key.size; i++)
        key.data[i] = (uint8_t)tolower(key.data[i]);
    return gb_bytes_keep(region, gb_buffer_bytes(&key));
}

/* The installer adds compiled modules, whose constants can spell a zip. */
static bool may_be_file(const gb_name_index *files, gb_bytes name)
{
    GB_AUTO(gb_region) region = {0};
    return !gb_python_is_plain_name(name) || gb_name_has_suffix(name, ".pyc .pyo") ||
           gb_name_index_find(files, key_of(&region, name)) != GB_NO_POSITION;
}

static bool is_own_folder(const gb_name_index *folders, const gb_record *pth, gb_bytes line)
{
    GB_AUTO(gb_region) region = {0};
    GB_AUTO(gb_buffer) path = {0};
    if (gb_path_is_absolute(line) || gb_path_has_parent_part(line))
        return false;
    gb_buffer_add_bytes(&path, folder_of(pth->entry.path));
    gb_buffer_add_string(&path, "/");
    gb_buffer_add_bytes(&path, line);
    gb_bytes folder = gb_path_clean(&region, gb_buffer_bytes(&path), false);
    return folder.size == 0 || gb_name_index_find(folders, folder) != GB_NO_POSITION;
}

/* Only in the package's own folders do we see every customizing module. Elsewhere one may be a command that
 * the installer writes. Any file may be a zip that holds one, and a link may lead anywhere. */
static gb_bytes first_unknown_path(const gb_name_index *files, const gb_name_index *folders,
                                   const gb_record *pth, gb_bytes text)
{
    for (gb_bytes line; (line = next_path(&text)).size > 0;) {
        if (!is_own_folder(folders, pth, line))
            return line;
        gb_bytes rest = line;
        for (gb_bytes part; (part = gb_path_next(&rest, true)).size > 0;) {
            if (may_be_file(files, part))
                return line;
        }
    }
    return GB_NO_TEXT;
}

static void index_files(gb_name_index *files, const gb_listing *part)
{
    GB_EACH_RECORD (record, part) {
        if (record->entry.type != GB_ENTRY_DIR)
            gb_name_index_add(files, key_of(&part->parse->region, gb_path_last_part(record->name)), 0);
    }
}

/* pip makes no empty folder. */
static void index_folders(gb_name_index *folders, const gb_listing *part)
{
    GB_EACH_RECORD (record, part) {
        if (record->entry.type == GB_ENTRY_DIR)
            continue;
        gb_bytes folder = folder_of(gb_path_clean(&part->parse->region, record->entry.path, false));
        while (folder.size > 0 && gb_name_index_add(folders, folder, 0))
            folder = folder_of(folder);
    }
}

/* Returns whether a .pth file adds to the path. */
static bool add_startup_files(gb_package *package, const gb_listing *part, const gb_python_layout *layout)
{
    GB_AUTO(gb_name_index) files = {0};
    GB_AUTO(gb_name_index) folders = {0};
    bool extends_path = false;
    GB_EACH_RECORD (record, part) {
        if (record->entry.type == GB_ENTRY_DIR || !gb_python_is_startup_file(layout, record->name))
            continue;
        gb_bytes text = record->kept;
        gb_bytes rest = text;
        bool is_pth = gb_name_has_suffix(record->name, ".pth");
        gb_bytes entry = is_pth ? next_path(&rest) : next_entry(&rest);
        gb_bytes line = is_pth ? first_import(text) : entry;
        if (is_pth && line.size == 0 && entry.size > 0) {
            if (!extends_path) {
                index_files(&files, part);
                index_folders(&folders, part);
            }
            extends_path = true;
            line = first_unknown_path(&files, &folders, record, text);
        }
        if (line.size > 0 || !text.data || layout->is_partial)
            gb_package_add_hook(package, is_pth ? "pth" : "start", record, line);
    }
    return extends_path;
}

/* The name of a customizing module's file or folder, or no text. Debian's own imports the third. */
static gb_bytes customizer_of(gb_bytes name)
{
    static const char *const modules[] = {"sitecustomize", "usercustomize", "apport_python_hook"};
    if (gb_bytes_starts(gb_path_last_part(name), GB_LITERAL("__init__.")))
        name = folder_of(name);
    for (size_t i = 0; i < GB_COUNT(modules); i++) {
        if (gb_bytes_is_caseless(gb_bytes_before(gb_path_last_part(name), '.'), modules[i]))
            return name;
    }
    return GB_NO_TEXT;
}

/* The standard library may lie in a zip that comes first on the path, or where one of two files says. */
static bool moves_library(gb_bytes path)
{
    gb_bytes last = gb_path_last_part(path);
    bool is_zip = gb_name_has_suffix(last, ".zip") && gb_bytes_starts_caseless(last, "python3");
    return gb_path_depth(path) <= 1 &&
           (is_zip || gb_bytes_is_caseless(last, "pyvenv.cfg") || gb_name_has_suffix(last, "._pth"));
}

void gb_python_add_startup_hooks(gb_package *package, const gb_listing *part, const gb_python_layout *layout)
{
    bool extends_path = add_startup_files(package, part, layout);
    GB_EACH_RECORD (record, part) {
        gb_bytes module = record->entry.type == GB_ENTRY_DIR ? GB_NO_TEXT : customizer_of(record->name);
        gb_bytes path = layout->path_in_environment(module.size > 0 ? module : record->name);
        bool is_found =
            module.size > 0 &&
            (extends_path || (layout->is_partial && !gb_bytes_starts(module, GB_LITERAL("info/"))) ||
             is_in_site(layout, module) || (path.size > 0 && is_library_folder(folder_of(path))));
        if (is_found || moves_library(path))
            gb_package_add_hook(package, "sitecustomize", record, GB_NO_TEXT);
    }
}

/* The path by which a member is imported, with any suffix. No text if it is no module. */
static gb_bytes module_of(const gb_record *record, bool has_packages)
{
    gb_bytes name = record->name;
    if (record->entry.type == GB_ENTRY_DIR)
        return GB_NO_TEXT;
    if (gb_name_has_suffix(name, ".py .pyc .pyo .pyw .pyd .so"))
        return gb_bytes_starts_caseless(gb_path_last_part(name), "__init__.") ? folder_of(name) : name;
    return has_packages && record->entry.type != GB_ENTRY_FILE ? name : GB_NO_TEXT;
}

static bool is_module_called(gb_bytes module, const char *name)
{
    return gb_bytes_is_caseless(gb_bytes_before(gb_path_last_part(module), '.'), name);
}

static bool is_on_default_path(const gb_python_layout *layout, gb_bytes name)
{
    gb_bytes path = layout->path_in_environment(name);
    return is_in_site(layout, name) || (path.size > 0 && is_library_folder(folder_of(path)));
}

static bool has_path_suffix(gb_bytes name)
{
    return gb_name_has_suffix(name, ".pth");
}

/* For no names, setuptools writes one line break. */
static bool names_namespaces(const gb_record *record)
{
    return gb_bytes_is_caseless(gb_path_last_part(record->name), "namespace_packages.txt") &&
           record->entry.type != GB_ENTRY_DIR &&
           (record->entry.size > 1 || record->entry.type != GB_ENTRY_FILE);
}

/* pip may start pkg_resources, which runs a package that this file names if another of that name is loaded.
 */
static void add_namespace_hooks(gb_package *package, const gb_listing *part, const gb_python_layout *layout)
{
    bool extends_path = gb_find_member(part, has_path_suffix) != NULL;
    GB_EACH_RECORD (record, part) {
        gb_bytes folder = folder_of(record->name);
        if (names_namespaces(record) && (extends_path || is_on_default_path(layout, folder)))
            gb_package_add_hook(package, "sitecustomize", record, GB_NO_TEXT);
    }
}

/* pip checks for a newer pip when it is done, and asks this module which wheels the system takes. */
void gb_python_add_pip_hooks(gb_package *package, const gb_listing *part, const gb_python_layout *layout)
{
    GB_EACH_RECORD (record, part) {
        gb_bytes module = module_of(record, false);
        if (is_module_called(module, "_manylinux") && is_on_default_path(layout, module))
            gb_package_add_hook(package, "sitecustomize", record, GB_NO_TEXT);
    }
    add_namespace_hooks(package, part, layout);
}

/* The standard library tries to import these, which only another system or Jython has. */
static bool is_probed(gb_bytes module)
{
    static const char *const names[] = {
        "_posixsubprocess", "_winapi", "fcntl", "grp", "msvcrt", "nt", "org", "posix", "pwd"};
    bool found = false;
    for (size_t i = 0; i < GB_COUNT(names); i++)
        found |= is_module_called(module, names[i]);
    return found;
}

/* Jython's is org.python.core, whose folders need no __init__. */
static gb_bytes without_jython_parts(gb_bytes module)
{
    gb_bytes rest = is_module_called(module, "core") ? folder_of(module) : module;
    return is_module_called(rest, "python") && is_module_called(folder_of(rest), "org") ? folder_of(rest)
                                                                                        : module;
}

static bool is_initializer(gb_bytes name)
{
    return gb_bytes_starts_caseless(gb_path_last_part(name), "__init__.");
}

static bool is_path_file(gb_bytes name)
{
    return gb_name_has_suffix(name, ".pth") && is_site_folder(folder_of(name));
}

void gb_python_add_compiler_hooks(gb_package *package, const gb_listing *part, bool is_partial)
{
    bool has_packages = is_partial || gb_find_member(part, is_initializer);
    bool extends_path = gb_find_member(part, is_path_file) != NULL;
    GB_EACH_RECORD (record, part) {
        gb_bytes module = without_jython_parts(module_of(record, has_packages));
        bool is_at_root = module.size > 0 && gb_path_depth(module) == 0;
        bool is_on_path = extends_path || is_site_folder(folder_of(module)) ||
                          (is_partial && !gb_bytes_starts(module, GB_LITERAL("info/")));
        if (customizer_of(record->name).size == 0 && (is_at_root || (is_on_path && is_probed(module))))
            gb_package_add_hook(package, "sitecustomize", record, GB_NO_TEXT);
    }
}
