/* Python wheels. */
#include <nettle/base64.h>

#include "parsers/package/python.h"
#include "parsers/table/names.h"

static bool is_in_dist_info(gb_bytes name, const char *file)
{
    return gb_is_in_top_folder(name, file) &&
           gb_bytes_ends(gb_bytes_before(name, '/'), GB_LITERAL(".dist-info"));
}

static bool is_metadata(gb_bytes name)
{
    return is_in_dist_info(name, "METADATA");
}

static bool is_record(gb_bytes name)
{
    return is_in_dist_info(name, "RECORD");
}

/* What lies beneath NAME.data/, such as "scripts/tool". Empty for any other path. */
static gb_bytes data_path(gb_bytes path)
{
    return gb_bytes_ends(gb_path_next(&path, false), GB_LITERAL(".data")) ? path : GB_NO_TEXT;
}

static gb_bytes installed_path(const gb_package *package, gb_bytes path)
{
    (void)package;
    gb_bytes rest = data_path(path);
    gb_bytes scheme = gb_path_next(&rest, false);
    /* Each scheme is a root of its own, so climbing out of one is an escape. */
    return gb_bytes_is(scheme, "purelib") || gb_bytes_is(scheme, "platlib") || gb_path_escapes(rest) ? rest
                                                                                                     : path;
}

/* The data scheme is the root of the environment, from which site-packages can be reached too. */
static gb_bytes path_in_environment(gb_bytes name)
{
    gb_bytes rest = data_path(name);
    return gb_bytes_is(gb_path_next(&rest, false), "data") ? rest : GB_NO_TEXT;
}

static const gb_python_layout layout = {path_in_environment};

static bool may_be_in_dist_info(gb_bytes name, const char *file)
{
    return gb_bytes_is_caseless(gb_path_last_part(name), file) && gb_path_depth(name) == 1 &&
           gb_name_has_suffix(gb_bytes_before(name, '/'), ".dist-info");
}

static bool is_entry_points(gb_bytes name)
{
    return may_be_in_dist_info(name, "entry_points.txt");
}

static bool is_egg_requirements(gb_bytes name)
{
    return may_be_in_dist_info(name, "requires.txt");
}

static bool keeps(gb_bytes name)
{
    return is_metadata(name) || is_record(name) || is_entry_points(name) || is_egg_requirements(name) ||
           gb_python_is_startup_file(&layout, installed_path(NULL, name));
}

/* A zip with many is a folder that pip has installed into. */
static gb_fit detect(const gb_listing *listing, gb_bytes *ret_root)
{
    (void)ret_root;
    const gb_record *last = gb_find_member(listing, is_metadata);
    GB_EACH_RECORD (record, listing) {
        if (last && is_metadata(record->name) && !gb_bytes_equal(record->name, last->name))
            return GB_FIT_IF_CLAIMED;
    }
    return last ? GB_FIT_SURE : GB_FIT_NONE;
}

static void add_scripts(gb_package *package, const gb_listing *part)
{
    GB_EACH_RECORD (record, part) {
        gb_bytes path = path_in_environment(record->name);
        bool is_script = gb_bytes_starts(data_path(record->name), GB_LITERAL("scripts/")) ||
                         gb_bytes_starts_caseless(path, "bin/") || gb_bytes_starts_caseless(path, "Scripts/");
        if (is_script && record->entry.type != GB_ENTRY_DIR)
            gb_package_add_hook(package, "script", record, GB_NO_TEXT);
    }
}

/* The folder of commands is first on pip's own path of modules, and Python looks for settings there. When pip
 * checks for a newer pip, it seeks programs on the PATH. A name that is not plain may be read as any of
 * these. */
static bool may_be_run_by_pip(gb_bytes name)
{
    static const char *const programs[] = {"lsb_release", "rustc", "uname"};
    bool found = gb_name_has_suffix(name, ".py .pyc .pyo .pyw .pyd .so ._pth pyvenv.cfg");
    for (size_t i = 0; i < GB_COUNT(programs); i++)
        found |= gb_bytes_is_caseless(gb_bytes_before(name, '.'), programs[i]);
    return found || !gb_python_is_plain_name(name) || gb_bytes_has(name, ' ');
}

static void add_command(gb_package *package, const gb_listing *part, const gb_record *file, gb_bytes entry)
{
    gb_python_check_script_name(part, file, entry);
    if (may_be_run_by_pip(gb_text_trim(gb_bytes_before(entry, '='))))
        gb_package_add_hook(package, "script", file, entry);
}

/* Only a plain header of another group ends a group of scripts, whatever else a reader takes for one. */
static void check_entry_points(gb_package *package, const gb_listing *part, const gb_record *file)
{
    bool is_script = false;
    for (gb_bytes rest = file->kept; rest.size > 0;) {
        gb_bytes line = gb_text_trim(gb_python_take_line(&rest));
        bool is_header = gb_bytes_starts(line, GB_LITERAL("[")) && gb_bytes_ends(line, GB_LITERAL("]")) &&
                         !gb_bytes_has(line, '=');
        if (is_header || !gb_bytes_has(line, '='))
            is_script = (is_script && !is_header) || gb_text_has(line, "console_scripts") ||
                        gb_text_has(line, "gui_scripts");
        else if (is_script && line.data[0] != '#')
            add_command(package, part, file, line);
    }
}

static bool check_scripts(gb_package *package, const gb_listing *part)
{
    GB_EACH_RECORD (record, part) {
        if (!is_entry_points(record->name) || record->entry.type == GB_ENTRY_DIR)
            continue;
        if (!gb_require_manifest(part, record, "entry_points.txt"))
            return false;
        check_entry_points(package, part, record);
    }
    return true;
}

/* pip takes an egg's list if the metadata has no requirements. A heading names an extra, a marker or both. */
static void add_egg_list(gb_package *package, const gb_record *list)
{
    const char *scope = "runtime";
    for (gb_bytes rest = list->kept; rest.size > 0;) {
        gb_bytes line = gb_text_trim(gb_python_take_line(&rest));
        if (gb_bytes_starts(line, GB_LITERAL("[")))
            scope = gb_bytes_span(gb_bytes_from(line, 1), ":]") > 0 ? "runtime" : "optional";
        else if (!gb_bytes_starts(line, GB_LITERAL("#")))
            gb_python_add_requirement(package, list, line, scope);
    }
}

static bool add_egg_requirements(gb_package *package, const gb_listing *part)
{
    GB_EACH_RECORD (record, part) {
        if (!is_egg_requirements(record->name) || record->entry.type == GB_ENTRY_DIR)
            continue;
        if (!gb_require_manifest(part, record, "requires.txt"))
            return false;
        add_egg_list(package, record);
    }
    return true;
}

/* A row is "path,algorithm=digest,size", and the path is quoted if it holds a comma. */
static void split_row(gb_bytes row, gb_bytes *ret_path, gb_bytes *ret_hash)
{
    bool is_quoted = gb_bytes_starts(row, GB_LITERAL("\""));
    *ret_path = is_quoted ? gb_text_before(gb_bytes_from(row, 1), "\",") : gb_bytes_before(row, ',');
    *ret_hash = gb_bytes_before(gb_bytes_from(row, ret_path->size + (is_quoted ? 3 : 1)), ',');
}

static bool hash_matches(gb_bytes hash, const gb_record *record)
{
    if (record->entry.is_passed_over || !gb_bytes_is(gb_bytes_split(&hash, '='), "sha256"))
        return true;
    char text[BASE64_ENCODE_LENGTH(sizeof record->digest)];
    struct base64_encode_ctx encoder;
    base64url_encode_init(&encoder);
    size_t size = base64_encode_update(&encoder, text, sizeof record->digest, record->digest.bytes);
    char last[BASE64_ENCODE_FINAL_LENGTH];
    base64_encode_final(&encoder, last);
    text[size++] = last[0];
    return gb_bytes_equal(gb_bytes_before(hash, '='), gb_bytes_at(text, size));
}

static void note_mismatch(const gb_listing *part, gb_bytes path, const char *detail)
{
    gb_add_finding(part->parse, GB_NOTE_RECORD_MISMATCH, GB_AT(.member = path), "%s", detail);
}

static void check_record(const gb_listing *part, gb_bytes rows)
{
    GB_AUTO(gb_name_index) files = {0};
    GB_AUTO(gb_buffer) is_listed = {0};
    gb_buffer_add_zeros(&is_listed, part->count);
    for (size_t i = part->count; i-- > 0;)
        is_listed.data[i] = !gb_name_index_add(&files, part->records[i].entry.path, i);
    while (rows.size > 0) {
        gb_bytes path;
        gb_bytes hash;
        split_row(gb_text_trim(gb_python_take_line(&rows)), &path, &hash);
        size_t position = gb_name_index_find(&files, path);
        if (position != GB_NO_POSITION)
            is_listed.data[position] = true;
        if (position == GB_NO_POSITION && (gb_path_has_parent_part(path) || gb_path_is_absolute(path)))
            note_mismatch(part, path, "it lies outside the wheel, and pip removes it with the package");
        else if (position == GB_NO_POSITION && hash.size > 0)
            note_mismatch(part, path, "it is listed, and absent");
        else if (position != GB_NO_POSITION && !hash_matches(hash, &part->records[position]))
            note_mismatch(part, path, "its digest differs");
    }
    for (size_t i = 0; i < part->count; i++) {
        const gb_record *record = &part->records[i];
        if (!is_listed.data[i] && record->has_digest &&
            !gb_name_has_suffix(record->name, "/RECORD /RECORD.jws /RECORD.p7s"))
            note_mismatch(part, record->entry.path, "it is not listed");
    }
}

static bool read_wheel(gb_package *package, const gb_listing *part, gb_layer_kind kind)
{
    (void)kind;
    const gb_record *metadata = gb_find_only_member(part, is_metadata);
    if (!gb_require_manifest(part, metadata, "METADATA"))
        return false;
    if (metadata->kept.size == 0)
        return gb_fail_manifest(part, metadata, "it is empty, so pip would read another file in its place");
    gb_python_identify(package, part, metadata);
    package->knows_dependencies = true;
    gb_python_add_requirements(package, metadata);
    gb_python_add_startup_hooks(package, part, &layout);
    gb_python_add_pip_hooks(package, part, &layout);
    add_scripts(package, part);
    const gb_record *record = gb_find_member(part, is_record);
    if (record && record->kept.data)
        check_record(part, record->kept);
    else
        note_mismatch(part, GB_NO_TEXT, "there is no RECORD that can be read");
    return add_egg_requirements(package, part) && check_scripts(package, part);
}

const gb_ecosystem gb_wheel_ecosystem = {
    .name = "wheel",
    .suffixes = ".whl",
    .purl_type = "pypi",
    .containers = GB_IN_ZIP,
    .rules = {.is_package = true, .needs_utf8 = true, .forbids_prefix = true},
    .forbids_backslash = true,
    .keeps = keeps,
    .detect = detect,
    .installed_path = installed_path,
    .read = read_wheel,
};
