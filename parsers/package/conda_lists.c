#include "parsers/package/conda_lists.h"

#include "parsers/package/conda_paths.h"
#include "parsers/text/json.h"
#include "worker/base/utf8.h"

static bool is_list_of_prefixed(gb_bytes name)
{
    return gb_bytes_is_caseless(name, "info/has_prefix");
}

static bool is_list_of_copies(gb_bytes name)
{
    return gb_bytes_is_caseless(name, "info/no_link") || gb_bytes_is_caseless(name, "info/no_softlink");
}

/* The first replaced the others. */
bool gb_conda_is_list(gb_bytes name)
{
    return gb_bytes_is_caseless(name, "info/paths.json") || gb_bytes_is_caseless(name, "info/files") ||
           is_list_of_prefixed(name) || is_list_of_copies(name);
}

/* The installer puts the environment's path in place of a text that the package chooses, so any line of a
 * .pth file may become a path. */
static void add_hook_if_pth(gb_package *package, const gb_record *list, gb_bytes path)
{
    GB_AUTO(gb_region) region = {0};
    if (gb_name_has_suffix(gb_name_on_windows(gb_path_clean(&region, path, false)), ".pth"))
        gb_package_add_hook(package, "pth", list, path);
}

static void add_rewritten(gb_package *package, const gb_record *list, gb_bytes path)
{
    gb_conda_add_copy(package, path);
    add_hook_if_pth(package, list, path);
}

typedef struct {
    const gb_record *list;
    enum {
        NEXT_OTHER,
        NEXT_PATH,
        NEXT_TYPE
    } next;
    int64_t depth; /* in braces */
    gb_buffer path;
    bool is_link;
    bool is_copied;
    bool is_rewritten;
} path_entry;

enum {
    ENTRY_DEPTH = 2
};

static void path_entry_clear(path_entry *entry)
{
    gb_buffer_clear(&entry->path);
}

static void end_entry(gb_package *package, path_entry *entry)
{
    if (entry->path.size > 0 && (!entry->is_link || entry->is_copied))
        gb_conda_add_copy(package, gb_buffer_bytes(&entry->path));
    if (entry->is_rewritten)
        add_hook_if_pth(package, entry->list, gb_buffer_bytes(&entry->path));
    entry->path.size = 0;
    entry->is_rewritten = false;
    entry->is_link = false;
    entry->is_copied = false;
}

/* Takes what lies before the next string, and its opening quote. */
static void take_gap(gb_package *package, path_entry *entry, gb_bytes *rest)
{
    gb_bytes gap = gb_bytes_split(rest, '"');
    for (size_t i = 0; i < gap.size; i++) {
        entry->depth += (gap.data[i] == '{') - (gap.data[i] == '}');
        if (gap.data[i] == '}' && entry->depth < ENTRY_DEPTH)
            end_entry(package, entry);
    }
}

static void note_value(path_entry *entry, gb_bytes text)
{
    if (entry->next == NEXT_PATH) {
        entry->path.size = 0;
        gb_buffer_add_bytes(&entry->path, text);
    } else if (entry->next == NEXT_TYPE) {
        entry->is_link = gb_bytes_is(text, "softlink");
    }
}

static void note_key(path_entry *entry, gb_bytes key)
{
    entry->is_rewritten |= gb_bytes_is(key, "prefix_placeholder");
    entry->is_copied |= entry->is_rewritten || gb_bytes_is(key, "no_link");
    if (gb_bytes_is(key, "_path"))
        entry->next = NEXT_PATH;
    else
        entry->next = gb_bytes_is(key, "path_type") ? NEXT_TYPE : NEXT_OTHER;
}

/* This list can be as large as the rest of the package, so only its strings and braces are read. */
static void check_json_paths(gb_package *package, const gb_listing *part, const gb_record *list)
{
    GB_AUTO(gb_buffer) scratch = {0};
    GB_AUTO(path_entry) entry = {.list = list};
    gb_bytes rest = list->kept;
    take_gap(package, &entry, &rest);
    while (rest.size > 0) {
        gb_bytes content;
        size_t used;
        if (gb_json_string(rest, &scratch, &content, &used) > GB_JSON_STRING_MENDED) {
            gb_add_finding(part->parse, GB_MALFORMED_PACKAGE, GB_AT(.member = list->entry.path),
                           "it is not JSON");
            return;
        }
        if (entry.next == NEXT_PATH)
            gb_conda_add_path(package, part, list, content);
        if (entry.depth == ENTRY_DEPTH)
            note_value(&entry, content);
        else if (entry.next == NEXT_PATH) /* libmamba goes through a map of entries as through a list */
            add_rewritten(package, list, content);
        rest = gb_bytes_from(rest, used);
        bool is_key = gb_bytes_starts(gb_text_skip_space(rest), GB_LITERAL(":"));
        note_key(&entry, is_key ? content : GB_NO_TEXT);
        take_gap(package, &entry, &rest);
    }
}

static gb_bytes after_last(gb_bytes text, const char *separators)
{
    size_t start = text.size;
    while (start > 0 && !strchr(separators, text.data[start - 1]))
        start--;
    return gb_bytes_from(text, start);
}

static bool is_space_to_python(uint32_t letter)
{
    static const uint32_t others[] = {0x85, 0xA0, 0x1680, 0x2028, 0x2029, 0x202F, 0x205F, 0x3000};
    bool found = (letter >= '\t' && letter <= '\r') || (letter >= 0x1C && letter <= ' ') ||
                 (letter >= 0x2000 && letter <= 0x200A);
    for (size_t i = 0; i < GB_COUNT(others); i++)
        found |= letter == others[i];
    return found;
}

/* conda reads a list in the locale's encoding, so a byte that is not UTF-8 may be a letter of Latin-1. */
static gb_bytes trim_as_conda(gb_bytes line)
{
    size_t start = line.size;
    size_t end = line.size;
    for (size_t at = 0, size; at < line.size; at += size) {
        uint32_t letter;
        size = gb_utf8_decode(gb_bytes_from(line, at), &letter);
        if (size == 0) {
            letter = line.data[at];
            size = 1;
        }
        if (!is_space_to_python(letter)) {
            start = GB_MIN(start, at);
            end = at + size;
        }
    }
    return gb_bytes_slice(line, start, end - start);
}

static gb_bytes without_quotes(gb_bytes word)
{
    word = gb_bytes_from(word, gb_bytes_span(word, "\"'"));
    while (gb_bytes_ends(word, GB_LITERAL("\"")) || gb_bytes_ends(word, GB_LITERAL("'")))
        word.size--;
    return word;
}

/* For conda, a quote counts only at the start of a word, and the next one of its kind ends that word. */
static gb_bytes last_word_for_conda(gb_bytes line)
{
    gb_bytes word = line;
    while (line.size > 0) {
        bool is_quoted = line.data[0] == '"' || line.data[0] == '\'';
        size_t size = is_quoted ? gb_bytes_index(gb_bytes_from(line, 1), line.data[0]) + 2
                                : gb_bytes_span_not(line, " \t");
        word = gb_bytes_slice(line, 0, size);
        line = gb_bytes_from(line, word.size);
        line = gb_bytes_from(line, gb_bytes_span(line, " \t"));
    }
    return without_quotes(word);
}

/* A line ends in the path. conda heeds quotes around it, and libmamba does not. */
static void add_prefixed_path(gb_package *package, const gb_record *list, gb_bytes line)
{
    gb_bytes for_libmamba = after_last(line, " ");
    gb_bytes for_conda = last_word_for_conda(line);
    add_rewritten(package, list, for_libmamba);
    if (!gb_bytes_equal(for_conda, for_libmamba))
        add_rewritten(package, list, for_conda);
}

static void add_line(gb_package *package, const gb_listing *part, const gb_record *list, gb_bytes line)
{
    if (is_list_of_prefixed(list->name))
        add_prefixed_path(package, list, line);
    else if (is_list_of_copies(list->name))
        gb_conda_add_copy(package, line);
    else
        gb_conda_add_path(package, part, list, line);
}

/* libmamba trims only the spaces of ASCII. */
static void check_lines(gb_package *package, const gb_listing *part, const gb_record *list)
{
    for (gb_bytes rest = list->kept; rest.size > 0;) {
        gb_bytes line = gb_text_trim(gb_take_line(&rest));
        gb_bytes for_conda = trim_as_conda(line);
        add_line(package, part, list, line);
        if (for_conda.size < line.size)
            add_line(package, part, list, for_conda);
    }
}

/* A link, or a list that is too large to keep, may name any path. */
static void doubt_list(gb_package *package, const gb_listing *part, const gb_record *list)
{
    gb_package_add_hook(package, "unknown", list, GB_NO_TEXT);
    gb_add_finding(part->parse, GB_NOTE_SECOND_READING, GB_AT(.member = list->entry.path),
                   "the installer follows this list of paths, which was not checked");
    part->parse->session->incomplete = true;
}

void gb_conda_read_list(gb_package *package, const gb_listing *part, const gb_record *list)
{
    if (!list->kept.data)
        doubt_list(package, part, list);
    else if (gb_name_has_suffix(list->name, ".json"))
        check_json_paths(package, part, list);
    else
        check_lines(package, part, list);
}
