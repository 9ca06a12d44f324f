/* Debian packages, as deb(5) has them. */
#include "parsers/archive/node.h"
#include "parsers/archive/tar_form.h"
#include "parsers/archive/tree.h"
#include "parsers/codec/codec.h"
#include "parsers/package/deb_headers.h"
#include "parsers/package/deb_templates.h"
#include "parsers/package/ecosystem.h"

#define OLD_HEADER_BYTES 128
#define NAME_LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789+-._"

/* The last two are run by the menu of Debian's installer. */
static const char *const scripts[] = {"preinst", "postinst",      "prerm",    "postrm",
                                      "config",  "isinstallable", "menutest", NULL};

static bool is_control_part(gb_bytes name)
{
    return gb_bytes_starts(name, GB_LITERAL("control.tar"));
}

static bool is_data_part(gb_bytes name)
{
    return gb_bytes_starts(name, GB_LITERAL("data.tar"));
}

static bool is_control(gb_bytes name)
{
    return gb_bytes_is(name, "control");
}

static bool is_list_of_settings(gb_bytes name)
{
    return gb_bytes_is(name, "conffiles");
}

static bool is_templates(gb_bytes name)
{
    return gb_bytes_is(name, "templates");
}

static bool keeps(gb_bytes name)
{
    return is_control(name) || is_list_of_settings(name) || is_templates(name);
}

static bool starts_with_member(const gb_listing *listing, const char *name)
{
    return listing->count > 0 && gb_bytes_is(listing->records[0].name, name);
}

/* dpkg keeps each part of a split package, and installs the whole when the last has come. */
static gb_fit detect(const gb_listing *listing, gb_bytes *ret_root)
{
    (void)ret_root;
    if (starts_with_member(listing, "debian-split"))
        return GB_FIT_INSTALLABLE;
    return starts_with_member(listing, "debian-binary") ? GB_FIT_SURE : GB_FIT_NONE;
}

/* The oldest format is two lines of numbers, then the tars, with or without gzip. dpkg may read past a line's
 * end, so each counts. */
void gb_package_check_old_deb(gb_parse *parse, gb_bytes head)
{
    if (!gb_bytes_starts(head, GB_LITERAL("0.93")))
        return;
    for (size_t i = 0; i < GB_MIN(head.size, OLD_HEADER_BYTES); i++) {
        gb_bytes rest = gb_bytes_from(head, i + 1);
        if (head.data[i] == '\n' && (gb_gzip_codec.detect(rest) || gb_tar_may_be_header(rest))) {
            gb_add_finding(parse, GB_AMBIGUOUS_POLYGLOT, NULL, "it is also a deb of the oldest format");
            return;
        }
    }
}

static gb_layer_kind layer(const gb_package *package, gb_bytes name)
{
    (void)package;
    return is_control_part(name) ? GB_LAYER_MANIFEST : is_data_part(name) ? GB_LAYER_PAYLOAD : GB_LAYER_NONE;
}

/* "a (>= 1), b:any | c". Each alternative is listed. */
static void add_relations(gb_package *package, gb_bytes text, const char *scope)
{
    while (text.size > 0) {
        size_t size = gb_bytes_span_not(text, ",|");
        gb_bytes relation = gb_text_trim(gb_bytes_slice(text, 0, size));
        gb_bytes name = gb_bytes_slice(relation, 0, gb_bytes_span_not(relation, " \t\r\n(:"));
        gb_package_add_dependency(package, name, gb_bytes_before(gb_text_after(relation, "("), ')'), scope);
        text = gb_bytes_from(text, size + 1);
    }
}

/* To dpkg a CR ends no line, a Control-Z ends one, and a NUL ends a value. */
static bool has_plain_lines(gb_bytes text)
{
    if (gb_bytes_has(text, 0) || gb_bytes_has(text, 0x1A))
        return false;
    for (gb_bytes_split(&text, '\r'); text.size > 0; gb_bytes_split(&text, '\r')) {
        if (text.data[0] != '\n')
            return false;
    }
    return true;
}

/* dpkg refuses any other text, but apt reads it first. It seeks a field's colon past blank lines, and lets a
 * value go on after any kind of space. */
static bool is_one_paragraph(gb_bytes text)
{
    for (text = gb_text_trim(text); text.size > 0;) {
        gb_bytes line = gb_bytes_split(&text, '\n');
        bool is_field = gb_bytes_has(line, ':') && gb_bytes_span(line, "\v\f\r") == 0;
        if (!is_field && gb_bytes_span(line, " \t") == 0)
            return false;
    }
    return true;
}

/* dpkg moves these members into its database, and then opens names there to write its own records. Packers
 * link only scripts, which are hooks. */
static void check_control_types(const gb_listing *part)
{
    GB_EACH_RECORD (record, part) {
        const gb_entry *entry = &gb_record_origin(record)->entry;
        bool is_plain = entry->type == GB_ENTRY_FILE || entry->type == GB_ENTRY_DIR;
        if (!is_plain && gb_word_index(scripts, record->name) < 0)
            gb_add_finding(part->parse, GB_UNSAFE_PATH_LINK,
                           GB_AT(.member = record->entry.path, .target = entry->target),
                           "dpkg may read or write through a control member that is no plain file");
    }
}

/* Any other member is filed beside the scripts, where some program may seek it by name. */
static const char *hook_kind(const gb_record *record)
{
    static const char *const data[] = {"changelog", "clilibs",    "conffiles", "control",  "copyright",
                                       "md5sums",   "sha256sums", "shlibs",    "starlibs", "symbols",
                                       "templates", "triggers",   NULL};
    int script = gb_word_index(scripts, gb_path_last_part(record->name));
    if (script >= 0)
        return scripts[script];
    return record->entry.type == GB_ENTRY_DIR || gb_word_index(data, record->name) >= 0 ? NULL : "unknown";
}

/* dpkg refuses any other name, but debconf comes first. It takes the name's third and fourth words for files
 * to read, run and delete. */
static void check_name(const gb_listing *part, const gb_record *control, gb_bytes name)
{
    if (gb_bytes_span(name, NAME_LETTERS) < name.size)
        gb_add_finding(part->parse, GB_AMBIGUOUS_MANIFEST,
                       GB_AT(.member = control->entry.path, .target = name),
                       "installers may take part of this name for a path or a command");
}

/* A line is a path, which may follow a flag. For "remove-on-upgrade" dpkg moves away a file that is not in
 * the payload, even on a first installation and through the payload's links. */
static void read_list_of_settings(gb_package *package, const gb_listing *part, const gb_record *list)
{
    if (!list->kept.data) {
        gb_package_add_hook(package, "unknown", list, GB_NO_TEXT);
        return;
    }
    for (gb_bytes rest = list->kept; rest.size > 0;) {
        gb_bytes line = gb_text_trim(gb_bytes_split(&rest, '\n'));
        if (gb_path_has_parent_part(line))
            gb_add_finding(part->parse, GB_UNSAFE_PATH_ESCAPE,
                           GB_AT(.member = list->entry.path, .target = line),
                           "dpkg may move or remove this file outside its root");
        else if (line.size > 0 && line.data[0] != '/')
            gb_package_add_hook(package, "unknown", list, line);
    }
}

static bool read_control(gb_package *package, const gb_listing *part)
{
    static const char *const relations[][2] = {{"Pre-Depends", "runtime"},
                                               {"Depends", "runtime"},
                                               {"Recommends", "optional"},
                                               {"Suggests", "optional"}};
    const gb_record *control = gb_find_member(part, is_control);
    if (!gb_require_manifest(part, control, "control file"))
        return false;
    check_control_types(part);
    if (!has_plain_lines(control->kept) || !is_one_paragraph(control->kept))
        gb_add_finding(part->parse, GB_AMBIGUOUS_MANIFEST, GB_AT(.member = control->entry.path),
                       "readers differ on where its lines or fields end");
    gb_package_identify(package, gb_fields_get(part, control, "Package"),
                        gb_fields_get(part, control, "Version"));
    check_name(part, control, package->name);
    gb_package_add_license(package, gb_fields_get(part, control, "License"));
    package->knows_dependencies = true;
    for (size_t i = 0; i < GB_COUNT(relations); i++)
        add_relations(package, gb_fields_get(part, control, relations[i][0]), relations[i][1]);
    GB_EACH_RECORD (record, part) {
        if (hook_kind(record))
            gb_package_add_hook(package, hook_kind(record), record, GB_NO_TEXT);
        if (is_list_of_settings(record->name))
            read_list_of_settings(package, part, record);
        if (is_templates(record->name))
            gb_deb_read_templates(package, record);
    }
    return true;
}

/* dpkg keeps the scripts in tmp.ci while it unpacks the payload, and then takes all that it finds there. The
 * system's own links may lead to that folder, so its name alone counts. */
static bool is_in_database(gb_bytes path)
{
    if (gb_text_has(path, "var/lib/dpkg/"))
        return true;
    for (gb_bytes part; (part = gb_path_next(&path, false)).size > 0;) {
        if (gb_bytes_is(part, "tmp.ci"))
            return true;
    }
    return false;
}

/* These can name commands or libraries, and are read again at each of the several runs of one installation.
 */
static bool is_installers_setting(gb_bytes path)
{
    return gb_text_has(path, "etc/dpkg/dpkg.cfg") || gb_text_has(path, "etc/apt/apt.conf") ||
           gb_name_has_suffix(path, ".dpkg.cfg etc/ld.so.preload etc/ld.so.cache");
}

/* dpkg seeks these on the PATH, so a package need not replace another's file to have its own run. */
static bool is_installers_command(gb_bytes path)
{
    static const char *const commands[] = {"debsig-verify", "diff", "dpkg-deb", "dpkg-split", "rm", "sh",
                                           "tar",           NULL};
    gb_bytes file = gb_path_last_part(path);
    return gb_word_index(commands, file) >= 0 &&
           gb_text_has(gb_bytes_slice(path, 0, path.size - file.size), "bin/");
}

static bool is_run_by_installer(gb_bytes path)
{
    return is_in_database(path) || is_installers_setting(path) || is_installers_command(path);
}

/* After one of the system's links, ".." may lead to any of these places. */
static void add_planted_scripts(gb_package *package, const gb_listing *payload)
{
    GB_AUTO(gb_buffer) path = {0};
    GB_EACH_RECORD (record, payload) {
        if (record->entry.type == GB_ENTRY_DIR || !record->node)
            continue;
        gb_node_path(record->node, &path);
        if (is_run_by_installer(record->name) || is_run_by_installer(gb_buffer_bytes(&path)) ||
            gb_path_has_parent_part(record->entry.path))
            gb_package_add_hook(package, "unknown", record, GB_NO_TEXT);
    }
}

/* dpkg renames whatever it finds under such a name to the name without the suffix. */
static bool is_working_name(gb_bytes part)
{
    return gb_name_has_suffix(part, ".dpkg-new .dpkg-tmp");
}

/* dpkg reads such a name on into its own memory, where the end of an earlier name lies. */
static void refuse_open_names(const gb_listing *payload)
{
    GB_EACH_RECORD (record, payload) {
        if (record->entry.forms & GB_FORM_OPEN_NAME)
            gb_add_finding(payload->parse, GB_AMBIGUOUS_MEMBER_HEADER, GB_AT(.member = record->entry.path),
                           "its long name or target has no NUL, so dpkg makes it longer");
    }
}

/* dpkg goes by a layer's suffix and we by its content, and one stream can be both LZMA and zstd. */
static void check_compression(gb_parse *layer)
{
    static const char *const codecs[][2] = {
        {".tar.gz", "gzip"},   {".tar.xz", "xz"},     {".tar.zst", "zstd"},
        {".tar.bz2", "bzip2"}, {".tar.lzma", "lzma"},
    };
    bool fits = layer->compression_count == 0 && gb_name_has_suffix(layer->member, ".tar");
    for (size_t i = 0; i < GB_COUNT(codecs) && layer->compression_count == 1; i++)
        fits |= gb_name_has_suffix(layer->member, codecs[i][0]) &&
                strcmp(layer->compression[0], codecs[i][1]) == 0;
    if (!fits)
        gb_add_finding(layer, GB_AMBIGUOUS_SECOND_ARCHIVE, NULL, "it is not compressed as its name says");
}

static bool read_deb(gb_package *package, const gb_listing *part, gb_layer_kind kind)
{
    if (package->is_rival) {
        gb_package_add_hook(package, "unknown", &part->records[0], GB_NO_TEXT);
        return true;
    }
    if (kind == GB_LAYER_NONE)
        return gb_require_layer(part, is_control_part, "control.tar") &&
               gb_require_layer(part, is_data_part, "data.tar");
    check_compression(part->parse);
    if (kind == GB_LAYER_MANIFEST)
        return read_control(package, part) && gb_deb_check_headers(part);
    refuse_open_names(part);
    gb_refuse_working_names(part, "dpkg", is_working_name);
    gb_refuse_foreign_hard_links(part, "dpkg");
    add_planted_scripts(package, part);
    return true;
}

const gb_ecosystem gb_deb_ecosystem = {
    .name = "deb",
    .suffixes = GB_DEB_SUFFIXES,
    .purl_type = "deb",
    .containers = GB_IN_AR,
    .rules = {.is_package = true,
              .is_system = true,
              .forms = GB_FORMS_OF_PAX | GB_FORM_TIMES_IN_PREFIX | GB_FORM_BINARY_PAX_PATH |
                       GB_FORM_REPEATED_TARGET},
    .takes_any_archive = true,
    .extracts_payload = true,
    .keeps = keeps,
    .detect = detect,
    .layer = layer,
    .read = read_deb,
};
