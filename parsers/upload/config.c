#include "parsers/upload/config.h"

#include "parsers/core/memory.h"
#include "parsers/core/path_rule.h"
#include "parsers/document/text.h"
#include "parsers/document/yaml_schema.h"
#include "parsers/upload/glob.h"
#include "worker/wire/families/document.h"
#include "worker/wire/families/upload.h"
#include "worker/wire/options.h"

#define PANDAS_QUOTE_NONE 3

static void report(const gb_card_config *config, const gb_code *code, gb_bytes target, const char *detail)
{
    gb_where where = config->where;
    where.target = target;
    gb_find(config->parse, code, &where, "%s", detail);
}

bool gb_config_flag(const gb_card_config *config, const char *key)
{
    static const char *const words[] = {"yes", "Yes", "YES", "on", "On", "ON", NULL};
    gb_value value = gb_value_get(config->entry, key);
    return gb_value_bool(value) || gb_word_index(words, gb_value_bytes(value)) >= 0;
}

/* Returns false if the pattern has had a finding. The card's reader reports those that leave the upload. */
static bool add_pattern(const gb_card_config *config, gb_bytes folder, gb_value pattern, gb_split *split)
{
    gb_selection *files = &split->files;
    gb_bytes text = gb_value_bytes(pattern);
    if (gb_value_kind(pattern) != GB_TEXT) {
        report(config, GB_MALFORMED_CARD, (gb_bytes){0}, "a path in data_files is not text");
        return false;
    }
    if (!gb_path_stays_inside(text))
        return false;
    GB_AUTO(gb_buffer) tidy = {0};
    size_t before = files->count;
    gb_path_tidy(text, &tidy);
    gb_files_matching(config->listing, folder, gb_buffer_bytes(&tidy), files);
    bool has_wildcards = gb_glob_prefix(text).size < text.size;
    if (!has_wildcards)
        split->named_kinds |= 1U << gb_file_kind_of(text);
    if (files->count > before || has_wildcards)
        return true;
    report(config, GB_MALFORMED_DATA_FILES, text, "no data file of a known kind has this path");
    return false;
}

static int by_file_then_place(const void *left, const void *right)
{
    const size_t *a = *(const size_t *const *)left;
    const size_t *b = *(const size_t *const *)right;
    return *a != *b ? (*a > *b) - (*a < *b) : (a > b) - (a < b);
}

/* A file that two patterns match is read once, in its first place. */
static void drop_repeats(gb_selection *files)
{
    GB_AUTO(gb_region) region = {0};
    size_t **sorted = gb_region_alloc(&region, files->count, sizeof *sorted);
    for (size_t i = 0; i < files->count; i++)
        sorted[i] = &files->items[i];
    qsort(sorted, files->count, sizeof *sorted, by_file_then_place);
    for (size_t i = files->count; i-- > 1;) {
        if (*sorted[i] == *sorted[i - 1])
            *sorted[i] = SIZE_MAX;
    }
    size_t kept = 0;
    for (size_t i = 0; i < files->count; i++) {
        if (files->items[i] != SIZE_MAX)
            files->items[kept++] = files->items[i];
    }
    files->count = kept;
}

static void add_split(const gb_card_config *config, gb_bytes folder, gb_bytes name, gb_value patterns,
                      gb_splits *out)
{
    if (gb_name_index_find(&out->names, name) != GB_NO_POSITION) {
        report(config, GB_MALFORMED_CARD, name, "two splits have this name");
        return;
    }
    gb_split *split = gb_splits_named(out, name);
    bool is_list = gb_value_kind(patterns) == GB_LIST;
    bool sound = is_list || add_pattern(config, folder, patterns, split);
    GB_EACH_ITEM (pattern, is_list ? patterns : (gb_value){0})
        sound &= add_pattern(config, folder, pattern, split);
    drop_repeats(&split->files);
    if (sound && split->files.count == 0)
        report(config, GB_MALFORMED_DATA_FILES,
               gb_value_bytes(is_list ? gb_value_item(patterns, 0) : patterns),
               "no data file of a known kind matches");
}

static void add_listed_splits(const gb_card_config *config, gb_bytes folder, gb_value items, gb_splits *out)
{
    GB_EACH_ITEM (item, items) {
        gb_value name = gb_value_get(item, "split");
        gb_value patterns = gb_value_get(item, "path");
        if (gb_value_kind(name) == GB_TEXT && gb_value_present(patterns))
            add_split(config, folder, gb_value_bytes(name), patterns, out);
        else
            report(config, GB_MALFORMED_CARD, (gb_bytes){0},
                   "each item of data_files needs a split and a path");
    }
}

void gb_config_splits(const gb_card_config *config, gb_splits *out)
{
    GB_AUTO(gb_buffer) tidy = {0};
    gb_value data_files = gb_value_get(config->entry, "data_files");
    gb_bytes data_dir = gb_value_bytes(gb_value_get(config->entry, "data_dir"));
    if (!gb_path_stays_inside(data_dir))
        return;
    gb_path_tidy(data_dir, &tidy);
    gb_buffer_add_string(&tidy, tidy.size > 0 ? "/" : "");
    gb_bytes folder = gb_buffer_bytes(&tidy);
    if (gb_value_kind(data_files) <= GB_NULL) {
        gb_splits_by_name(config->listing, folder, out);
        if (out->count == 0 && data_dir.size > 0)
            report(config, GB_MALFORMED_DATA_FILES, data_dir, "data_dir has no data file of a known kind");
    } else if (gb_value_kind(data_files) == GB_MAP) {
        GB_EACH_ENTRY (name, patterns, data_files)
            add_split(config, folder, gb_value_bytes(name), patterns, out);
    } else if (gb_value_kind(gb_value_item(data_files, 0)) == GB_MAP) {
        add_listed_splits(config, folder, data_files, out);
    } else {
        add_split(config, folder, GB_LITERAL("train"), data_files, out);
    }
}

/* Writes nothing, and returns false, if the option does not take that text. */
static bool put_option(gb_tape *out, const char *name, const char *text)
{
    bool is_taken = *text && gb_option_accepts(gb_option_find(name), text);
    if (is_taken)
        gb_put_string(out, name, text);
    return is_taken;
}

static bool put_delimiter(gb_tape *out, gb_value value)
{
    if (gb_value_is(value, "\\t") || gb_value_is(value, "\t"))
        return put_option(out, "delimiter", "tab");
    return gb_value_bytes(value).size == 1 && put_option(out, "delimiter", gb_value_text(value));
}

static bool put_count(gb_tape *out, const char *name, gb_value value)
{
    GB_AUTO(gb_buffer) text = {0};
    gb_yaml_value_spell(value, &text);
    return put_option(out, name, gb_buffer_string(&text));
}

/* pandas reads no header when it is given names. */
static bool has_no_header(gb_value entry)
{
    gb_value header = gb_value_get(entry, "header");
    bool has_names =
        gb_value_size(gb_value_get(entry, "names")) + gb_value_size(gb_value_get(entry, "column_names")) > 0;
    return gb_value_kind(header) == GB_NULL || (has_names && gb_value_kind(header) != GB_INT);
}

static bool take_option(gb_value key, gb_value value, gb_tape *out)
{
    static const char *const read_elsewhere[] = {"config_name",   "data_files",  "data_dir",
                                                 "default",       "version",     "description",
                                                 "drop_metadata", "drop_labels", NULL};
    if (gb_word_index(read_elsewhere, gb_value_bytes(key)) >= 0 || gb_value_kind(value) == GB_NULL)
        return true;
    if (gb_value_is(key, "sep") || gb_value_is(key, "delimiter"))
        return put_delimiter(out, value);
    if (gb_value_is(key, "field") || gb_value_is(key, "encoding"))
        return put_option(out, gb_value_text(key), gb_value_text(value));
    if (gb_value_is(key, "skiprows"))
        return put_count(out, "skip-lines", value);
    if (gb_value_is(key, "header"))
        return gb_value_is(value, "infer") || (gb_value_kind(value) == GB_INT && gb_value_int(value) == 0);
    if (gb_value_is(key, "decimal") && (gb_value_is(value, ",") || gb_value_is(value, ".")))
        return put_option(out, "decimal", gb_value_is(value, ",") ? "comma" : "point");
    if (gb_value_is(key, "quotechar") && (gb_value_is(value, "'") || gb_value_is(value, "\"")))
        return put_option(out, "quote", gb_value_is(value, "'") ? "single" : "double");
    if (gb_value_is(key, "quoting") && gb_value_int(value) == PANDAS_QUOTE_NONE)
        return put_option(out, "quote", "none");
    return false;
}

void gb_config_write_options(const gb_card_config *config, gb_tape *out)
{
    if (has_no_header(config->entry))
        gb_put_string(out, "header", "none");
    GB_EACH_ENTRY (key, value, config->entry) {
        if (!take_option(key, value, out))
            report(config, GB_NOTE_CARD, gb_value_bytes(key), "glovebox does not take this loader option");
    }
}
