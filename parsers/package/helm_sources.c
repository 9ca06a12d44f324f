#include "parsers/package/helm_sources.h"

#include "parsers/archive/node.h"
#include "parsers/document/yaml.h"

#define SCHEME_LETTERS "abcdefghijklmnopqrstuvwxyz0123456789+-"

typedef struct {
    const gb_package *package;
    const gb_record *file;
    bool has_binary;
    bool has_merge;
    bool has_path; /* in any scalar */
} reading;

bool gb_helm_lists_sources(gb_bytes name)
{
    static const char *const files[] = {"Chart.yaml", "Chart.lock", "requirements.yaml", "requirements.lock",
                                        NULL};
    return gb_word_index(files, name) >= 0;
}

/* Helm drops from a text whatever cannot be printed, which may join the rest to "file://" or "..". */
static bool is_plain_ascii(gb_bytes text)
{
    for (size_t i = 0; i < text.size; i++) {
        if ((text.data[i] < ' ' && text.data[i] != '\n') || text.data[i] > '~')
            return false;
    }
    return true;
}

static bool is_plain_url(gb_bytes text)
{
    gb_bytes scheme = gb_bytes_slice(text, 0, gb_bytes_span(text, SCHEME_LETTERS));
    return gb_bytes_starts(gb_bytes_from(text, scheme.size), GB_LITERAL("://")) &&
           !gb_bytes_is(scheme, "file") && is_plain_ascii(text) && !gb_path_has_parent_part(text);
}

static bool may_be_path(gb_bytes text)
{
    return gb_bytes_span_not(text, "/\\") < text.size && !is_plain_url(text);
}

/* Helm takes a key in any case, even the long s for an "s". */
static bool is_key(gb_value key, const char *word)
{
    GB_AUTO(gb_region) region = {0};
    return gb_bytes_is_caseless(gb_name_fold_to_ascii(&region, gb_value_bytes(key)), word);
}

/* Without a repository, Helm takes the name for a path from charts/. */
static void note_dependency(const reading *seen, gb_value dependency)
{
    if (gb_value_kind(dependency) != GB_MAP)
        return;
    gb_bytes name = gb_text_of(dependency, "name");
    GB_EACH_ENTRY (key, value, dependency) {
        if ((is_key(key, "repository") || is_key(key, "name")) && may_be_path(gb_value_bytes(value)))
            gb_package_note_url(seen->package, seen->file, name, gb_value_bytes(value));
    }
}

static bool read_document(void *context, gb_value root)
{
    if (gb_value_kind(root) != GB_MAP)
        return true;
    GB_EACH_ENTRY (key, list, root) {
        if (!is_key(key, "dependencies") || gb_value_kind(list) != GB_LIST)
            continue;
        GB_EACH_ITEM (dependency, list)
            note_dependency(context, dependency);
    }
    return true;
}

static gb_bytes watch_scalar(void *context, const char *tag, gb_bytes text)
{
    reading *seen = context;
    seen->has_binary |= tag && strstr(tag, "binary");
    seen->has_merge |= gb_bytes_is(text, "<<");
    seen->has_path |= may_be_path(text);
    return text;
}

/* For text that we cannot parse, and Helm might. Most of it is the template for a chart. */
static bool may_spell_path(gb_bytes text)
{
    return !is_plain_ascii(text) || gb_bytes_has(text, '\\') || gb_text_has(text, "binary") ||
           gb_text_has(text, "file:") || gb_text_has(text, "..");
}

/* Gives false if Helm may find a path that has no note. It lets a merge replace the keys before it. */
static bool read_list(const gb_package *package, const gb_record *file)
{
    if (!file->kept.data)
        return file->entry.type == GB_ENTRY_FILE && file->entry.size == 0;
    GB_AUTO(gb_quiet) quiet = {0};
    gb_quiet_start(&quiet, package->parse);
    reading seen = {package, file};
    gb_yaml_options options = {.tags_are_data = true,
                               .scalars_are_text = true,
                               .duplicate_code = GB_AMBIGUOUS_MANIFEST,
                               .scalar_text = watch_scalar,
                               .context = &seen};
    if (!gb_yaml_read_each(&quiet.parse, file->kept, &options, read_document, &seen) ||
        quiet.parse.rejection.buffer.size > 0)
        return !may_spell_path(file->kept);
    return !seen.has_binary && !(seen.has_merge && seen.has_path);
}

void gb_helm_note_paths(const gb_package *package, const gb_listing *part)
{
    GB_EACH_RECORD (record, part) {
        if (record->entry.type != GB_ENTRY_DIR && gb_helm_lists_sources(record->name) &&
            !read_list(package, record))
            gb_add_finding(gb_package_host(package), GB_NOTE_URL_DEPENDENCY,
                           GB_AT(.member = record->entry.path), "Helm may find a dependency on a path in it");
    }
}
