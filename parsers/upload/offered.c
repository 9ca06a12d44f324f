#include "parsers/upload/offered.h"

#include <stdio.h>

#include "parsers/text/text.h"
#include "parsers/upload/glob.h"
#include "parsers/upload/vote.h"

#define BOUNDARY "[-._ 0-9]"

typedef struct {
    const gb_listing *listing;
    gb_bytes folder;
    gb_splits *out;
} search;

/* What stands before and after a keyword. */
typedef struct {
    const char *before;
    const char *after;
} frame;

static const frame in_folders[] = {{"**/", "/**"},
                                   {"**/", BOUNDARY "*/**"},
                                   {"**/*" BOUNDARY, "/**"},
                                   {"**/*" BOUNDARY, BOUNDARY "*/**"},
                                   {NULL}};
static const frame in_names[] = {{"**/", BOUNDARY "*"}, {"**/*" BOUNDARY, BOUNDARY "*"}, {NULL}};

/* A part that is all dots is not hidden. */
static size_t hidden_parts(gb_bytes path)
{
    size_t count = 0;
    for (; path.size > 0; path = gb_text_after(path, "/")) {
        gb_bytes part = gb_text_before(path, "/");
        size_t dots = 0;
        while (dots < part.size && part.data[dots] == '.')
            dots++;
        count += dots > 0 && dots < part.size;
    }
    return count;
}

static size_t special_folders(gb_bytes path)
{
    size_t count = 0;
    for (path = gb_path_folder(path); path.size > 0; path = gb_text_after(path, "/"))
        count += gb_bytes_starts(path, GB_LITERAL("__"));
    return count;
}

static bool is_offered(gb_bytes pattern, gb_bytes path)
{
    return gb_glob_matches(pattern, path) && gb_path_has_data_suffix(path) &&
           !gb_path_is_ignored(pattern, path) && hidden_parts(path) == hidden_parts(pattern) &&
           special_folders(path) == special_folders(pattern);
}

/* Every match has `word` in it, which is quicker to look for. */
static void add_matches(const search *at, gb_bytes split, gb_bytes pattern, const char *word)
{
    GB_AUTO(gb_buffer) joined = {0};
    gb_path_tidy(at->folder, &joined);
    gb_path_tidy(pattern, &joined);
    pattern = joined.data ? gb_buffer_bytes(&joined) : GB_LITERAL("");
    gb_bytes prefix = gb_glob_prefix(pattern);
    for (size_t i = gb_listing_seek(at->listing, prefix); i < at->listing->count; i++) {
        gb_bytes path = at->listing->paths[i];
        if (!gb_bytes_starts(path, prefix))
            break;
        if (gb_text_has(path, word) && is_offered(pattern, path))
            gb_selection_add(&gb_splits_named(at->out, split)->files, i);
    }
}

static void add_by_shard_names(const search *at)
{
    GB_AUTO(gb_splits) found = {0};
    add_matches(&(search){at->listing, at->folder, &found}, GB_LITERAL("all"), GB_LITERAL(GB_SHARDS), "-of-");
    if (found.count > 0)
        gb_splits_of_shards(at->listing, &found.items->files, at->out);
}

static void add_by_keywords(const search *at, const frame *frames)
{
    for (size_t rank = 0; rank < GB_USUAL_SPLITS; rank++) {
        for (const char *const *word = gb_split_keywords(rank); *word; word++) {
            for (const frame *each = frames; each->before; each++) {
                char pattern[64];
                snprintf(pattern, sizeof pattern, "%s%s%s", each->before, *word, each->after);
                add_matches(at, gb_bytes_of(gb_usual_split(rank)), gb_bytes_of(pattern), *word);
            }
        }
    }
}

static void add_by_name(const search *at)
{
    add_by_shard_names(at);
    if (at->out->count == 0)
        add_matches(at, GB_LITERAL("logs"), GB_LITERAL("**/*.eval"), ".eval");
    if (at->out->count == 0)
        add_by_keywords(at, in_folders);
    if (at->out->count == 0)
        add_by_keywords(at, in_names);
    if (at->out->count == 0)
        add_matches(at, GB_LITERAL("train"), GB_LITERAL("**"), ".");
}

static void add_listed(const search *at, gb_bytes split, gb_value patterns)
{
    if (gb_value_kind(patterns) == GB_TEXT)
        add_matches(at, split, gb_value_bytes(patterns), ".");
    GB_EACH_ITEM (pattern, gb_value_kind(patterns) == GB_LIST ? patterns : (gb_value){0})
        add_matches(at, split, gb_value_bytes(pattern), ".");
}

void gb_offered_splits(const gb_listing *listing, gb_value entry, gb_bytes folder, gb_splits *out)
{
    search at = {listing, folder, out};
    gb_value data_files = gb_value_get(entry, "data_files");
    if (gb_value_kind(data_files) <= GB_NULL) {
        add_by_name(&at);
    } else if (gb_value_kind(data_files) == GB_MAP) {
        GB_EACH_ENTRY (name, patterns, data_files)
            add_listed(&at, gb_value_bytes(name), patterns);
    } else if (gb_value_kind(gb_value_item(data_files, 0)) == GB_MAP) {
        GB_EACH_ITEM (item, data_files)
            add_listed(&at, gb_value_bytes(gb_value_get(item, "split")), gb_value_get(item, "path"));
    } else {
        add_listed(&at, GB_LITERAL("train"), data_files);
    }
}

/* A pattern that starts like a URL, as ab:c.csv does, is not joined to data_dir. */
static bool are_usual(gb_value patterns, bool has_folder)
{
    gb_bytes text = gb_value_bytes(patterns);
    GB_EACH_ITEM (item, patterns) {
        if (!are_usual(item, has_folder))
            return false;
    }
    return gb_glob_is_usual(text) && !(has_folder && gb_text_has(gb_text_before(text, "/"), ":"));
}

/* To `datasets`, data_dir is the start of each pattern. */
bool gb_offer_is_known(gb_value entry)
{
    gb_bytes folder = gb_value_bytes(gb_value_get(entry, "data_dir"));
    return gb_glob_prefix(folder).size == folder.size && !gb_text_has(folder, "//") &&
           are_usual(gb_value_get(entry, "data_files"), folder.size > 0);
}
