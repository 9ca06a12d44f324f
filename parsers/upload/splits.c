#include "parsers/upload/splits.h"

#include "parsers/core/memory.h"
#include "parsers/text/text.h"
#include "parsers/upload/glob.h"

/* The name of each usual split comes first among its keywords. */
static const char *const keywords[GB_USUAL_SPLITS][5] = {
    {"train", "training"},
    {"validation", "valid", "dev", "val"},
    {"test", "testing", "eval", "evaluation"},
};

void gb_splits_clear(gb_splits *splits)
{
    for (size_t i = 0; i < splits->count; i++)
        gb_selection_clear(&splits->items[i].files);
    free(splits->items);
    gb_name_index_clear(&splits->names);
    *splits = (gb_splits){0};
}

gb_split *gb_splits_named(gb_splits *splits, gb_bytes name)
{
    if (gb_name_index_add(&splits->names, name, splits->count)) {
        bool is_full = (splits->count & (splits->count - 1)) == 0;
        if (is_full)
            splits->items = gb_resize(splits->items, 2 * splits->count + 1, sizeof *splits->items);
        splits->items[splits->count++] = (gb_split){.name = name};
    }
    return &splits->items[gb_name_index_find(&splits->names, name)];
}

/* save_to_disk leaves its state beside the data, and later work leaves its caches there. */
static bool is_left_by_saving(const gb_listing *listing, gb_bytes path)
{
    GB_AUTO(gb_buffer) beside = {0};
    bool is_state = gb_bytes_is(gb_path_name(path), "state.json");
    if (!is_state && !gb_glob_matches(GB_LITERAL("cache-*.arrow"), gb_path_name(path)))
        return false;
    gb_buffer_add_bytes(&beside, gb_path_folder(path));
    gb_buffer_add_string(&beside, is_state ? "dataset_info.json" : "state.json");
    return gb_listing_has(listing, gb_buffer_bytes(&beside));
}

bool gb_path_is_ignored(gb_bytes pattern, gb_bytes path)
{
    static const char *const not_data[] = {"config.json",       "dataset_info.json", "dataset_infos.json",
                                           "dataset_dict.json", "dummy_data.zip",    NULL};
    gb_bytes name = gb_path_name(path);
    return gb_word_index(not_data, name) >= 0 && !gb_bytes_equal(name, gb_path_name(pattern));
}

static bool is_passed_over(gb_bytes pattern, gb_bytes path)
{
    return gb_file_kind_of(path) == GB_FILE_OTHER || gb_path_is_ignored(pattern, path) ||
           gb_path_concealed_parts(path) != gb_path_concealed_parts(pattern);
}

void gb_files_matching(const gb_listing *listing, gb_bytes folder, gb_bytes pattern, gb_selection *out)
{
    GB_AUTO(gb_buffer) start = {0};
    gb_buffer_add_bytes(&start, folder);
    gb_buffer_add_bytes(&start, gb_glob_prefix(pattern));
    gb_bytes prefix = start.data ? gb_buffer_bytes(&start) : GB_LITERAL("");
    size_t index = gb_listing_seek(listing, prefix);
    for (; index < listing->count && gb_bytes_starts(listing->paths[index], prefix); index++) {
        gb_bytes path = gb_bytes_slice(listing->paths[index], folder.size, SIZE_MAX);
        if ((gb_bytes_equal(pattern, path) || gb_glob_matches(pattern, path)) &&
            !is_passed_over(pattern, path) &&
            (gb_bytes_equal(pattern, path) || !is_left_by_saving(listing, listing->paths[index])))
            gb_selection_add(out, index);
    }
}

static size_t rank_of(gb_bytes split_name)
{
    size_t rank = 0;
    while (rank < GB_COUNT(keywords) && !gb_bytes_is(split_name, keywords[rank][0]))
        rank++;
    return rank;
}

static gb_bytes split_of_shard(gb_bytes path)
{
    gb_bytes name = gb_path_name(path);
    size_t size = name.size;
    while (size > 0 && !gb_glob_matches(GB_LITERAL(GB_SHARD_NUMBER), gb_bytes_slice(name, size, SIZE_MAX)))
        size--;
    return gb_bytes_slice(name, 0, size);
}

void gb_splits_of_shards(const gb_listing *listing, const gb_selection *shards, gb_splits *out)
{
    for (size_t rank = 0; rank <= GB_COUNT(keywords); rank++) {
        for (size_t i = 0; i < shards->count; i++) {
            gb_bytes name = split_of_shard(listing->paths[shards->items[i]]);
            if (rank_of(name) == rank)
                gb_selection_add(&gb_splits_named(out, name)->files, shards->items[i]);
        }
    }
}

static bool is_boundary(gb_bytes text, size_t at)
{
    return at >= text.size || (text.data[at] && strchr("/-._ 0123456789", text.data[at]));
}

static bool has_keyword(gb_bytes text, const char *const *words)
{
    for (size_t at = 0; at < text.size; at++) {
        if (at > 0 && !is_boundary(text, at - 1))
            continue;
        for (const char *const *word = words; *word; word++) {
            if (gb_bytes_starts(gb_bytes_slice(text, at, SIZE_MAX), gb_bytes_of(*word)) &&
                is_boundary(text, at + strlen(*word)))
                return true;
        }
    }
    return false;
}

const char *gb_usual_split(size_t rank)
{
    return keywords[rank][0];
}

const char *const *gb_split_keywords(size_t rank)
{
    return keywords[rank];
}

unsigned gb_split_ranks_in(gb_bytes text)
{
    unsigned ranks = 0;
    for (size_t rank = 0; rank < GB_USUAL_SPLITS; rank++)
        ranks |= (unsigned)has_keyword(text, keywords[rank]) << rank;
    return ranks;
}

static void split_by_keywords(const gb_listing *listing, gb_bytes folder, const gb_selection *files,
                              gb_bytes (*part_of)(gb_bytes path), gb_splits *out)
{
    for (size_t rank = 0; rank < GB_COUNT(keywords); rank++) {
        for (size_t i = 0; i < files->count; i++) {
            gb_bytes path = gb_bytes_slice(listing->paths[files->items[i]], folder.size, SIZE_MAX);
            if (has_keyword(part_of(path), keywords[rank]))
                gb_selection_add(&gb_splits_named(out, gb_bytes_of(keywords[rank][0]))->files,
                                 files->items[i]);
        }
    }
}

static bool has_table(const gb_listing *listing, const gb_selection *files)
{
    for (size_t i = 0; i < files->count; i++) {
        gb_bytes path = listing->paths[files->items[i]];
        if (gb_file_kind_of(path) < GB_FILE_IMAGE && !gb_path_is_metadata(path) && !gb_path_is_aside(path))
            return true;
    }
    return false;
}

/* Beside a table, neither requirements-dev.txt nor the card's train_loss.png names a split. */
static void choose_voters(const gb_listing *listing, const gb_name_index *pictures, const gb_selection *files,
                          gb_selection *out)
{
    bool takes_all = !has_table(listing, files);
    for (size_t i = 0; i < files->count; i++) {
        gb_bytes path = listing->paths[files->items[i]];
        bool may_be_data = gb_file_kind_of(path) == GB_FILE_TEXT && !gb_text_has(path, "requirements");
        if (takes_all || may_be_data || !gb_path_is_beside_data(path, pictures))
            gb_selection_add(out, files->items[i]);
    }
}

void gb_splits_by_name(const gb_listing *listing, const gb_name_index *pictures, gb_bytes folder,
                       gb_splits *out)
{
    GB_AUTO(gb_selection) shards = {0};
    GB_AUTO(gb_selection) files = {0};
    GB_AUTO(gb_selection) voters = {0};
    gb_files_matching(listing, folder, GB_LITERAL(GB_SHARDS), &shards);
    gb_splits_of_shards(listing, &shards, out);
    if (out->count > 0)
        return;
    gb_files_matching(listing, folder, GB_LITERAL("**"), &files);
    choose_voters(listing, pictures, &files, &voters);
    split_by_keywords(listing, folder, &voters, gb_path_folder, out);
    if (out->count == 0)
        split_by_keywords(listing, folder, &voters, gb_path_name, out);
    if (out->count == 0 && files.count > 0) {
        gb_splits_named(out, GB_LITERAL("train"))->files = files;
        out->items->is_everything = true;
        files = (gb_selection){0};
    }
}
