#include "parsers/upload/config_layout.h"

#include <limits.h>

#include "parsers/core/decoders.h"
#include "parsers/core/memory.h"
#include "parsers/core/open.h"
#include "parsers/upload/choice.h"
#include "parsers/upload/declarations.h"
#include "parsers/upload/media/manifests.h"
#include "parsers/upload/misreading.h"
#include "parsers/upload/offered.h"
#include "parsers/upload/partitions.h"
#include "parsers/upload/planner.h"
#include "worker/wire/families/upload.h"

bool gb_layout_check_name(const gb_card_config *config, gb_bytes name)
{
    gb_where where = config->where;
    where.target = name;
    if (gb_upload_name_is_safe(name))
        return true;
    gb_add_finding(config->parse, GB_UNSAFE_PATH_UPLOAD_NAME, &where, NULL);
    return false;
}

static void put_indices(gb_tape *out, const char *key, const gb_selection *files)
{
    gb_put_list(out, key);
    for (size_t i = 0; i < files->count; i++)
        gb_tape_uint(out, files->items[i]);
    gb_tape_end(out);
}

static void mark_taken(gb_layout *plan, const gb_choice *choice)
{
    const gb_selection *files = &choice->files;
    for (size_t i = 0; i < files->count; i++) {
        size_t index = files->items[i];
        if (plan->last_config[index] == plan->config_count && choice->member_rank < 0)
            gb_add_finding(plan->parse, GB_NOTE_SHARED_FILE, GB_AT(.member = plan->listing.paths[index]),
                           NULL);
        plan->last_config[index] = plan->config_count;
    }
    plan->placed_count += files->count;
}

/* The splits of the config in hand. */
typedef struct {
    gb_choice *items;
    size_t count;
    bool is_known;  /* no survey of their files is still to come */
    bool has_paths; /* the features of one of them make cells paths */
    gb_loading loading;
} choices;

static void choices_clear(choices *all)
{
    for (size_t i = 0; i < all->count; i++)
        gb_choice_clear(&all->items[i]);
    free(all->items);
    gb_loading_clear(&all->loading);
}

/* What a zip holds, or the features in a table's metadata. Absent until a step has told. */
static gb_value survey_of(gb_layout *plan, choices *all, size_t file, const char *reader)
{
    gb_value known = plan->descriptions->contents[file];
    all->is_known &= gb_value_present(known);
    if (gb_value_present(known) || plan->is_asked[file])
        return known;
    plan->is_asked[file] = true;
    gb_tape *out = gb_round_add_step(plan->round, GB_STEP_SHARD, file);
    gb_put_uint(out, "tag", file);
    gb_put_bool(out, "optional", true);
    gb_put_map(out, "shared");
    gb_put_string(out, "reader", reader);
    gb_tape_end(out);
    gb_put_map(out, "request");
    gb_put_bool(out, "infer_only", true);
    gb_put_bool(out, "survey", true);
    gb_tape_end(out);
    gb_tape_end(out);
    return known;
}

/* A loader's first file gives its features to the rest, and need not be our first. An archive or a
 * picture that is really a table is found out by its scan. */
static gb_value stray_survey(gb_layout *plan, choices *all)
{
    const gb_selection *files = &all->loading.files;
    if (!(plan->loaders & GB_LOADERS_OF_COLUMNS) || files->count == 0 || all->count == 0)
        return (gb_value){0};
    gb_bytes path = plan->listing.paths[files->items[0]];
    if (gb_file_kind_of(path) > GB_FILE_TEXT && gb_path_promise(path))
        return (gb_value){0};
    if (all->items->kind <= GB_FILE_ARROW && all->items->files.items[0] == files->items[0])
        return (gb_value){0};
    return survey_of(plan, all, files->items[0], "stray");
}

static unsigned ranks_in_zips(gb_layout *plan, choices *all, const gb_choice *choice)
{
    unsigned ranks = 0;
    for (size_t i = 0; choice->kind == GB_FILE_ZIP && i < choice->files.count; i++) {
        if (!gb_path_is_metadata(plan->listing.paths[choice->files.items[i]]))
            ranks |= (unsigned)gb_value_uint(
                gb_value_get(survey_of(plan, all, choice->files.items[i], "zip"), "ranks"));
    }
    return ranks % (1U << GB_USUAL_SPLITS);
}

/* Where no name outside says otherwise, the names inside zips divide them into splits. */
static void add_splits_of_zips(gb_layout *plan, choices *all, const gb_choice *whole, unsigned ranks)
{
    for (int rank = 0; rank < GB_USUAL_SPLITS; rank++) {
        if (!(ranks & 1U << rank))
            continue;
        gb_choice *part = &all->items[all->count++];
        *part = (gb_choice){gb_bytes_of(gb_usual_split((size_t)rank)), GB_FILE_ZIP, .member_rank = rank};
        for (size_t i = 0; i < whole->files.count; i++) {
            size_t file = whole->files.items[i];
            if (gb_value_uint(gb_value_get(plan->descriptions->contents[file], "ranks")) & 1U << rank)
                gb_selection_add(&part->files, file);
        }
    }
}

static void add_choice(gb_layout *plan, const gb_card_config *config, const gb_split *split, choices *all)
{
    gb_choice choice =
        gb_choice_make(&plan->listing, &plan->pictures, split, !gb_config_flag(config, "drop_metadata"));
    unsigned ranks = ranks_in_zips(plan, all, &choice);
    if (!split->is_everything || choice.metadata.count > 0 || __builtin_popcount(ranks) < 2) {
        all->items[all->count++] = choice;
        return;
    }
    add_splits_of_zips(plan, all, &choice, ranks);
    gb_choice_clear(&choice);
}

/* Loaders take the features of a config's first file for all its files. A file that is alone for them too
 * needs no survey for that, and a page does not open another split. */
static gb_value stored_survey(gb_layout *plan, choices *all, const gb_choice *choice)
{
    bool is_page = gb_round_option(plan->round, "split");
    const gb_choice *first = is_page ? choice : all->items;
    bool is_alone = (is_page || all->count == 1) && first->files.count == 1 && all->loading.files.count <= 1;
    if (first->kind == GB_FILE_ZIP)
        return plan->descriptions->contents[first->files.items[0]];
    if ((first->kind != GB_FILE_PARQUET && first->kind != GB_FILE_ARROW) || is_alone)
        return (gb_value){0};
    return survey_of(plan, all, first->files.items[0], "table");
}

/* Once every split of the config has marked its files. */
static void check_loading(const gb_layout *plan, const gb_loading *loading)
{
    for (size_t i = 0; i < loading->files.count; i++) {
        size_t file = loading->files.items[i];
        if (gb_loading_misreads_file(loading, file, plan->last_config[file] == plan->config_count)) {
            gb_misreading_report(plan->parse, plan->listing.paths[file]);
            return;
        }
    }
}

static void compare_metadata(gb_layout *plan, choices *all)
{
    const gb_selection *files = &all->loading.declarers;
    for (size_t i = 0; i < files->count; i++) {
        if (gb_path_is_parquet_metadata(plan->listing.paths[files->items[i]]))
            survey_of(plan, all, files->items[i], "stray");
    }
    if (all->is_known)
        gb_loading_compare_metadata(&all->loading);
}

/* Beside loose metadata we take a zip for a folder of media, and read nothing in it. */
static void check_media_loading(gb_layout *plan, const gb_card_config *config, choices *all)
{
    const gb_selection *files = &all->loading.files;
    bool takes_metadata = !gb_config_flag(config, "drop_metadata");
    bool reads_zips = true;
    for (size_t i = 0; i < all->count; i++)
        reads_zips &= all->items[i].metadata.count == 0;
    for (size_t i = 0; i < files->count; i++) {
        size_t file = files->items[i];
        bool is_read = reads_zips && plan->last_config[file] == plan->config_count;
        if (gb_name_has_suffix(plan->listing.paths[file], ".zip"))
            survey_of(plan, all, file, "stray_zip");
        if (takes_metadata && gb_loading_misreads_metadata(&all->loading, file, config->entry, is_read))
            gb_misreading_report(plan->parse, plan->listing.paths[file]);
        if (gb_loading_decodes_manifest(&all->loading, file, config->entry))
            gb_doubt_media(plan->parse, GB_AT(.member = plan->listing.paths[file]));
    }
    if (takes_metadata)
        compare_metadata(plan, all);
    gb_loading_check_labels(&all->loading, all->has_paths);
}

static void check_misreading(gb_layout *plan, const gb_declarer *declarer, const choices *all,
                             const gb_choice *choice, bool has_tabs)
{
    if (!gb_round_option(plan->round, "split") &&
        (gb_loading_misreads_split(&all->loading, choice, has_tabs) ||
         gb_loading_misreads_options(&all->loading, declarer->entry)))
        gb_misreading_report(plan->parse, declarer->first_path);
}

static void write_split(gb_layout *plan, gb_declarer declarer, choices *all, const gb_choice *choice,
                        gb_value marks)
{
    gb_tape *out = plan->out;
    const gb_selection *shards = gb_choice_shards(choice);
    size_t first = (shards->count > 0 ? shards : &choice->files)->items[0];
    bool has_tabs = gb_file_has_tabs(plan->descriptions, first);
    declarer.first_path = plan->listing.paths[first];
    declarer.stored = stored_survey(plan, all, choice);
    declarer.takes_types = choice->kind != GB_FILE_TAR &&
                           (choice->metadata.count > 0 || !gb_value_present(gb_value_get(marks, "media")));
    gb_tape_map(out);
    gb_put_text(out, "name", choice->name);
    gb_put_uint(out, "kind", choice->kind);
    put_indices(out, "files", &choice->files);
    put_indices(out, "shards", shards);
    put_indices(out, "dropped", &choice->dropped);
    gb_put_bool(out, "takes_texts", plan->loaders & 1U << GB_FILE_TEXT);
    gb_put_uint(out, "decoders", gb_decoders_of_loaders(plan->loaders));
    gb_put_map(out, "shared");
    gb_put_string(out, "reader", gb_choice_reader(choice));
    gb_put_bool(out, "loads_media", plan->loaders & GB_LOADERS_OF_MEDIA);
    gb_put_bool(out, "has_options", gb_config_has_table_options(declarer.entry, true));
    if (gb_value_present(declarer.entry))
        gb_put_text(out, "config", declarer.name);
    if (choice->member_rank >= 0)
        gb_put_uint(out, "rank", (uint64_t)choice->member_rank);
    if (choice->kind <= GB_FILE_TEXT)
        gb_partitions_write(&plan->listing, shards, out);
    GB_EACH_ENTRY (key, value, choice->kind >= GB_FILE_ZIP ? marks : (gb_value){0})
        gb_put_value(out, gb_value_text(key), value);
    bool has_paths = gb_declarations_write(&declarer, out);
    gb_tape_end(out);
    all->has_paths |= has_paths;
    if (has_paths && all->is_known)
        check_misreading(plan, &declarer, all, choice, has_tabs);
    if (has_paths && choice->metadata.count == 0)
        gb_put_strict_dialect(has_tabs, out);
    gb_tape_end(out);
}

static void write_splits(gb_layout *plan, const gb_card_config *config, gb_bytes name, choices *all)
{
    GB_AUTO(gb_tape) marks = {0};
    const char *wanted = gb_round_option(plan->round, "split");
    gb_declarer declarer = {plan->descriptions, config->entry, name, .stray = stray_survey(plan, all)};
    gb_tape_map(&marks);
    gb_choices_write_marks(plan->descriptions, all->items, all->count, &marks);
    gb_tape_end(&marks);
    gb_put_list(plan->out, "splits");
    for (const gb_choice *choice = all->items; choice < all->items + all->count; choice++) {
        mark_taken(plan, choice);
        if (!wanted || gb_bytes_is(choice->name, wanted)) {
            write_split(plan, declarer, all, choice, gb_tape_root(&marks));
        } else {
            gb_tape_map(plan->out);
            gb_put_text(plan->out, "name", choice->name);
            gb_tape_end(plan->out);
        }
    }
    gb_tape_end(plan->out);
}

/* Which options there are depends on the kinds of file, which for a zip a survey tells. */
static void write_options(const gb_layout *plan, const gb_card_config *config, const choices *all)
{
    unsigned kinds = all->count > 0 ? 0 : UINT_MAX;
    const char *labels = NULL;
    for (const gb_choice *choice = all->items; choice < all->items + all->count; choice++) {
        for (size_t i = 0; i < choice->files.count; i++) {
            size_t file = choice->files.items[i];
            kinds |= 1U << gb_file_kind_of(plan->listing.paths[file]);
            kinds |=
                1U << gb_value_uint(gb_value_get(plan->descriptions->contents[file], "kind")) % GB_FILE_KINDS;
        }
        if (choice->kind >= GB_FILE_IMAGE && gb_media_have_labels(&plan->listing, &choice->files))
            labels = "keep";
    }
    if (all->is_known)
        gb_config_write_options(config, kinds, gb_config_flag(config, "drop_labels") ? "drop" : labels,
                                plan->out);
}

/* The vote takes no notice of data_dir. */
static void choose_loaders(gb_layout *plan, choices *all, gb_value first_entry)
{
    GB_AUTO(gb_splits) offered = {0};
    GB_AUTO(gb_poll) poll = {&plan->listing, plan->descriptions->contents};
    gb_offered_splits(&plan->listing, first_entry, GB_LITERAL(""), &offered);
    plan->loaders = gb_vote(&poll, &offered);
    for (size_t i = 0; i < poll.unsurveyed.count; i++)
        survey_of(plan, all, poll.unsurveyed.items[i], "zip");
}

static bool is_wanted(const gb_layout *plan, gb_bytes name, bool is_default)
{
    const char *wanted = gb_round_option(plan->round, "config");
    return !gb_round_option(plan->round, "split") || (wanted ? gb_bytes_is(name, wanted) : is_default);
}

bool gb_layout_write_config(gb_layout *plan, gb_card_config *config, gb_bytes name, bool is_default)
{
    gb_tape *out = plan->out;
    GB_AUTO(gb_splits) splits = {0};
    GB_AUTO(gb_parse) parse = gb_config_parse(plan->round);
    if (!is_wanted(plan, name, is_default))
        return true;
    config->parse = &parse;
    config->pictures = &plan->pictures;
    gb_config_splits(config, &splits);
    plan->config_count++;
    GB_AUTO(choices) all = {gb_alloc(splits.count + GB_USUAL_SPLITS, sizeof(gb_choice)), .is_known = true};
    for (size_t i = 0; i < splits.count; i++) {
        if (gb_layout_check_name(config, splits.items[i].name) && splits.items[i].files.count > 0)
            add_choice(plan, config, &splits.items[i], &all);
    }
    if (plan->config_count == 1 && !gb_round_option(plan->round, "split"))
        choose_loaders(plan, &all, config->entry);
    all.loading = gb_loading_of(plan->descriptions, plan->loaders, config->entry);
    gb_tape_map(out);
    gb_put_text(out, "name", name);
    gb_put_bool(out, "default", is_default);
    write_splits(plan, config, name, &all);
    if (all.has_paths && all.is_known)
        check_loading(plan, &all.loading);
    if (plan->loaders & GB_LOADERS_OF_MEDIA)
        check_media_loading(plan, config, &all);
    if (!gb_offer_is_known(config->entry) || (splits.count == 0 && all.loading.files.count > 0))
        gb_misreading_report_files(plan->parse, &config->where);
    write_options(plan, config, &all);
    if (parse.rejection.buffer.size > 0)
        gb_put_value(out, "rejection", gb_tape_root(&parse.rejection));
    gb_tape_end(out);
    config->parse = plan->parse;
    return plan->placed_count <= plan->parse->limits->max_members ||
           gb_fail(plan->parse, GB_LIMIT_MEMBERS, NULL, "a file counts once for each split that has it");
}
