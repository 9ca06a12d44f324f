#include "parsers/upload/config.h"

#include "parsers/core/memory.h"
#include "parsers/core/path_rule.h"
#include "parsers/text/text.h"
#include "parsers/upload/glob.h"
#include "parsers/upload/misreading.h"
#include "worker/wire/families/document.h"
#include "worker/wire/families/upload.h"

static void report(const gb_card_config *config, const gb_code *code, gb_bytes target, const char *detail)
{
    gb_where where = config->where;
    where.target = target;
    gb_add_finding(config->parse, code, &where, "%s", detail);
}

bool gb_config_flag(const gb_card_config *config, const char *key)
{
    static const char *const words[] = {"yes", "Yes", "YES", "on", "On", "ON", NULL};
    gb_value value = gb_value_get(config->entry, key);
    return gb_value_bool(value) || gb_word_index(words, gb_value_bytes(value)) >= 0;
}

/* The listing lacks .git. A loader enters a hidden folder only by a part that starts with a dot. */
static bool may_enter_git(gb_bytes pattern)
{
    while (gb_bytes_starts(pattern, GB_LITERAL("**/")))
        pattern = gb_text_after(pattern, "/");
    return gb_bytes_starts(pattern, GB_LITERAL(".")) && gb_text_has(pattern, "/") &&
           gb_glob_matches(gb_text_before(pattern, "/"), GB_LITERAL(".git"));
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
    if (folder.size == 0 && may_enter_git(gb_buffer_bytes(&tidy)))
        gb_misreading_report_files(config->parse, &config->where);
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
        gb_splits_by_name(config->listing, config->pictures, folder, out);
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

size_t gb_config_default_among(gb_value entries)
{
    size_t found = gb_value_size(entries) == 1 ? 0 : SIZE_MAX;
    size_t index = 0;
    GB_EACH_ITEM (entry, entries) {
        if (gb_config_flag(&(gb_card_config){.entry = entry}, "default"))
            return index;
        if (gb_value_is(gb_value_get(entry, "config_name"), "default"))
            found = index;
        index++;
    }
    return found;
}
