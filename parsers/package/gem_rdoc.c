#include "parsers/package/gem_rdoc.h"

#include <stdlib.h>
#include <sys/stat.h>

#include "parsers/archive/tree.h"
#include "parsers/core/memory.h"

#define SPACES " \t\n\v\f\r"
#define PATH_LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_./"
#define PIECE_BYTES (64 * GB_KIB)
#define MAX_LINE_BYTES (4 * GB_KIB)

static void add_hook(gb_package *package, const gb_record *member, gb_bytes text)
{
    gb_package_add_hook(package, "rdoc", member, text);
}

/* RDoc takes every folder's path for a pattern, drops a leading "./", and then expands a tilde. Before Ruby
 * 3.1, ".*" matches "..". */
static bool may_leave(gb_bytes pattern)
{
    gb_bytes lead = gb_bytes_slice(pattern, 0, gb_bytes_span(pattern, "./"));
    if (gb_path_has_parent_part(pattern) || gb_bytes_span_not(pattern, "{\\") < pattern.size ||
        gb_path_is_absolute(pattern) || gb_text_has(lead, "//") ||
        gb_bytes_starts(gb_bytes_from(pattern, lead.size), GB_LITERAL("~")))
        return true;
    for (gb_bytes part; (part = gb_path_next(&pattern, false)).size > 0;) {
        if (part.data[0] == '.' && gb_bytes_span_not(part, "*?[") < part.size)
            return true;
    }
    return false;
}

/* These name no file that RDoc opens. RubyGems sets the folder of the output again. */
static bool is_harmless_option(gb_bytes argument)
{
    static const char options[] =
        "--all --charset --diagram --exclude --force-update --hyperlink-all"
        " --inline-source --line-numbers --main --markup --op --output --promiscuous"
        " --quiet --show-hash --tab-width --title --visibility --webcvs"
        " -A -H -N -S -U -a -c -m -o -q -t -w -x";
    bool is_long = gb_bytes_starts(argument, GB_LITERAL("--"));
    gb_bytes name = is_long ? gb_bytes_before(argument, '=') : argument;
    bool found = gb_bytes_is_caseless(argument, "--encoding=UTF-8");
    for (gb_bytes rest = gb_bytes_of(options); rest.size > 0;)
        found |= gb_bytes_equal(gb_bytes_split(&rest, ' '), name);
    return found;
}

/* An option's value counts as a path too, since another option may swallow the one before it. */
void gb_rdoc_add_argument(gb_package *package, const gb_record *manifest, gb_value argument)
{
    gb_bytes text = gb_value_bytes(argument);
    bool is_collection = gb_value_kind(argument) == GB_MAP || gb_value_kind(argument) == GB_LIST;
    bool is_option = gb_bytes_starts(text, GB_LITERAL("-"));
    if (is_collection || may_leave(text) || (is_option && !is_harmless_option(text)))
        add_hook(package, manifest, text);
}

void gb_rdoc_add_arguments(gb_package *package, const gb_record *manifest, gb_value arguments)
{
    if (gb_value_kind(arguments) == GB_MAP) {
        add_hook(package, manifest, GB_NO_TEXT);
    } else if (gb_value_kind(arguments) == GB_LIST) {
        GB_EACH_ITEM (argument, arguments)
            gb_rdoc_add_argument(package, manifest, argument);
    }
}

static bool is_called(const gb_record *record, const char *name)
{
    return gb_bytes_is_caseless(gb_path_last_part(record->name), name);
}

static bool is_settings(const gb_record *record)
{
    return is_called(record, ".document") || is_called(record, ".rdoc_options");
}

/* The words of a .document are patterns. Those of the options are YAML, which may quote or encode a path. */
static bool has_leaving_word(const gb_record *settings, gb_bytes text)
{
    bool is_yaml = is_called(settings, ".rdoc_options");
    if (gb_bytes_has(text, 0) || (is_yaml && gb_text_has(text, "binary")))
        return true;
    while (text.size > 0) {
        gb_bytes word =
            gb_bytes_slice(text, 0, gb_bytes_span_not(text, is_yaml ? SPACES "\"'[]," : SPACES "#"));
        if (may_leave(word))
            return true;
        text = gb_bytes_from(text, word.size + 1);
    }
    return false;
}

/* RDoc seeks an included file beside the one that names it, and then from the top of the gem. So ".." is safe
 * only if the first search finds it. */
static bool is_own_file(const gb_listing *payload, const gb_record *includer, gb_bytes target)
{
    GB_AUTO(gb_buffer) path = {0};
    gb_bytes folder = includer->entry.path;
    gb_buffer_add(&path, folder.data, folder.size - gb_path_last_part(folder).size);
    gb_buffer_add_bytes(&path, target);
    while (gb_bytes_starts(target, GB_LITERAL("../")))
        target = gb_bytes_from(target, strlen("../"));
    if (gb_bytes_span(target, PATH_LETTERS) < target.size || gb_path_has_parent_part(target) ||
        gb_bytes_ends(target, GB_LITERAL("/")) || gb_bytes_ends(target, GB_LITERAL(".")) ||
        gb_path_escapes(gb_buffer_bytes(&path)))
        return false;
    const gb_record *found = gb_listing_open(payload, gb_buffer_bytes(&path));
    return found && found->entry.mode & S_IRUSR;
}

/* RDoc converts from these, and a directive would not show in the stored bytes. */
static bool names_wide_encoding(gb_bytes text)
{
    static const char *const names[] = {"utf-16",  "utf-32", "ucs-",   "iso-2022",
                                        "iso2022", "cp5022", "ibm037", "ebcdic"};
    text = gb_bytes_from(text, gb_bytes_span(text, SPACES "\"'"));
    bool found = text.size == 0;
    for (size_t i = 0; i < GB_COUNT(names); i++)
        found |= gb_bytes_starts_caseless(text, names[i]);
    return found;
}

typedef struct {
    gb_package *package;
    const gb_listing *payload;
    bool has_links;         /* so a file may be seen from another folder */
    gb_name_index included; /* the last parts of what directives name, in lower case */
    bool *climbs;           /* for each member: it includes a file of the gem by way of ".." */
} sources;

static void sources_clear(sources *all)
{
    gb_name_index_clear(&all->included);
    free(all->climbs);
}

/* What the search of one file has found so far. */
typedef struct {
    sources *all;
    const gb_record *file;
    size_t resume; /* in the next piece, after a line that has been judged */
    bool includes_outside;
    bool names_wide_encoding;
    bool has_odd_bytes;
} search;

static void note_included(sources *all, gb_bytes target)
{
    GB_AUTO(gb_region) region = {0};
    gb_bytes name = gb_path_last_part(gb_bytes_slice(target, 0, gb_bytes_span_not(target, SPACES)));
    gb_bytes key = gb_name_in_lower_case(&region, name);
    if (gb_name_index_find(&all->included, key) == GB_NO_POSITION)
        gb_name_index_add(&all->included, gb_bytes_keep(&all->payload->parse->region, key), 0);
}

/* Gives the size of what it has judged. */
static size_t read_include(search *find, gb_bytes rest)
{
    sources *all = find->all;
    gb_bytes line = gb_bytes_before(rest, '\n');
    gb_bytes target = gb_text_trim(line);
    bool climbs = gb_text_has(line, "..");
    if (line.size == MAX_LINE_BYTES ||
        (climbs && (all->has_links || !is_own_file(all->payload, find->file, target))))
        find->includes_outside = true;
    else
        note_included(all, target);
    all->climbs[find->file - all->payload->records] |= climbs && !find->includes_outside;
    return line.size;
}

static gb_bytes line_room(gb_bytes window, size_t position)
{
    return gb_bytes_slice(window, position, MAX_LINE_BYTES);
}

static void search_piece(search *find, gb_bytes window, size_t size)
{
    size_t judged = find->resume;
    for (size_t i = 0; i < size; i++) {
        uint8_t byte = window.data[i];
        gb_bytes rest = gb_bytes_from(window, i);
        find->has_odd_bytes |= byte == 0 || byte == '\x1B' || byte >= 0x80;
        if (byte == ':' && i >= judged && gb_bytes_starts_caseless(rest, ":include:"))
            judged = i + read_include(find, line_room(rest, strlen(":include:")));
        else if ((byte == 'c' || byte == 'C') &&
                 (gb_bytes_starts_caseless(rest, "coding:") || gb_bytes_starts_caseless(rest, "coding=")))
            find->names_wide_encoding |= names_wide_encoding(line_room(rest, strlen("coding:")));
    }
    find->resume = judged - GB_MIN(judged, size);
}

/* Any file may be documented, whatever its name. */
static bool read_file(void *context, const gb_record *file, gb_source *content)
{
    search find = {context, file};
    if (!gb_source_fill(content, PIECE_BYTES))
        return false;
    bool is_hook =
        is_settings(file) && (file->entry.size > PIECE_BYTES || has_leaving_word(file, content->window));
    do {
        if (!gb_source_fill(content, 2 * PIECE_BYTES))
            return false;
        size_t size = GB_MIN(content->window.size, PIECE_BYTES);
        search_piece(&find, content->window, size);
        gb_source_consume(content, size);
    } while (content->window.size > 0);
    if (is_hook || find.includes_outside || (find.names_wide_encoding && find.has_odd_bytes))
        add_hook(find.all->package, file, GB_NO_TEXT);
    return true;
}

/* A link may stand for a folder, and a file at the top may start with a tilde. */
static bool has_leaving_name(const gb_record *record)
{
    gb_bytes path = record->entry.path;
    if (record->entry.type == GB_ENTRY_FILE)
        path.size -= gb_path_last_part(path).size;
    return may_leave(path) || gb_bytes_starts(record->name, GB_LITERAL("~"));
}

/* RDoc may go through a comment twice, and then follows an included file's paths from the includer's folder.
 */
static void add_included_climbers(const sources *all)
{
    GB_AUTO(gb_region) region = {0};
    GB_EACH_RECORD (record, all->payload) {
        if (!all->climbs[record - all->payload->records])
            continue;
        gb_bytes key = gb_name_in_lower_case(&region, gb_path_last_part(record->entry.path));
        if (gb_name_index_find(&all->included, key) != GB_NO_POSITION)
            add_hook(all->package, record, GB_NO_TEXT);
    }
}

bool gb_rdoc_read_payload(gb_package *package, const gb_listing *payload)
{
    GB_AUTO(sources) all = {package, payload, .climbs = gb_alloc(payload->count + 1, sizeof(bool))};
    GB_EACH_RECORD (record, payload) {
        bool is_link = record->entry.type == GB_ENTRY_SYMLINK;
        all.has_links |= is_link;
        if (has_leaving_name(record) || (is_link && is_settings(record)))
            add_hook(package, record, GB_NO_TEXT);
    }
    if (!gb_read_files_again(payload, read_file, &all))
        return false;
    add_included_climbers(&all);
    return true;
}
