/* The planner: from a card's configs and a listing to configs, splits and shards. It opens no file. */
#include <stdio.h>

#include "parsers/document/text.h"
#include "parsers/upload/config.h"
#include "parsers/upload/steps.h"
#include "worker/wire/families/document.h"
#include "worker/wire/families/upload.h"

typedef struct {
    gb_parse *parse;
    gb_listing listing;
    gb_bytes card;
    size_t *last_config; /* for each file, the number of the last config that took it; 0 for none */
    size_t config_count;
    size_t split_count;
    size_t placed_count;
    gb_name_index config_names;
    bool has_labels; /* in the config in hand */
} planner;

static bool is_script_of(gb_bytes path, gb_bytes folder)
{
    return path.size == folder.size + strlen(".py") && gb_bytes_starts(path, folder) &&
           gb_bytes_ends(path, GB_LITERAL(".py"));
}

static void check_names(planner *plan, gb_bytes folder)
{
    for (size_t i = 0; i < plan->listing.count; i++) {
        gb_bytes path = plan->listing.paths[i];
        if (is_script_of(path, folder))
            gb_find(plan->parse, GB_CODE_EXEC_LOADER_SCRIPT, GB_AT(.member = path),
                    "it is named after the upload");
        if (gb_text_has(path, "::") || gb_text_has(path, "\\"))
            gb_find(plan->parse, GB_UNSAFE_PATH_UPLOAD_NAME, GB_AT(.member = path),
                    "loaders take :: for a chain of URLs, and a backslash for a slash");
    }
}

static bool check_name(const gb_card_config *config, gb_bytes name)
{
    gb_where where = config->where;
    where.target = name;
    if (gb_upload_name_is_safe(name))
        return true;
    gb_find(config->parse, GB_UNSAFE_PATH_UPLOAD_NAME, &where, NULL);
    return false;
}

static void put_indices(gb_tape *out, const char *key, const gb_selection *files)
{
    gb_put_list(out, key);
    for (size_t i = 0; i < files->count; i++)
        gb_tape_uint(out, files->items[i]);
    gb_tape_end(out);
}

static void mark_taken(planner *plan, const gb_selection *files)
{
    for (size_t i = 0; i < files->count; i++) {
        size_t index = files->items[i];
        if (plan->last_config[index] == plan->config_count)
            gb_find(plan->parse, GB_NOTE_SHARED_FILE, GB_AT(.member = plan->listing.paths[index]), NULL);
        plan->last_config[index] = plan->config_count;
    }
    plan->placed_count += files->count;
}

static const char *reader_of(gb_file_kind kind, bool has_metadata)
{
    if (has_metadata)
        return "metadata";
    if (kind >= GB_FILE_IMAGE)
        return "media";
    return kind == GB_FILE_TAR ? "webdataset" : kind == GB_FILE_ZIP ? "zip" : "table";
}

/* Tables of other formats go with the commonest only where the card names such a file outright. */
static bool belongs(const gb_split *split, gb_file_kind commonest, gb_file_kind kind)
{
    return kind == commonest || (GB_MAX(kind, commonest) <= GB_FILE_TEXT && split->named_kinds & 1U << kind);
}

/* A split has files of one kind. Media, loose or in zips, may have metadata too, which then has the rows. */
static void write_split(planner *plan, const gb_card_config *config, const gb_split *split, gb_tape *out)
{
    GB_AUTO(gb_selection) files = {0};
    GB_AUTO(gb_selection) metadata = {0};
    gb_file_kind kind = gb_file_kind_of_most(&plan->listing, &split->files);
    bool takes_metadata = kind >= GB_FILE_ZIP && !gb_config_flag(config, "drop_metadata");
    for (size_t i = 0; i < split->files.count; i++) {
        size_t index = split->files.items[i];
        bool is_metadata = takes_metadata && gb_path_is_metadata(plan->listing.paths[index]);
        if (is_metadata)
            gb_selection_add(&metadata, index);
        if (is_metadata || belongs(split, kind, gb_file_kind_of(plan->listing.paths[index])))
            gb_selection_add(&files, index);
    }
    mark_taken(plan, &files);
    plan->split_count++;
    plan->has_labels |= kind >= GB_FILE_IMAGE && gb_media_have_labels(&plan->listing, &files);
    gb_tape_map(out);
    gb_put_text(out, "name", split->name);
    gb_put_string(out, "reader", reader_of(kind, metadata.count > 0));
    put_indices(out, "files", &files);
    put_indices(out, "shards", kind >= GB_FILE_IMAGE || metadata.count > 0 ? &metadata : &files);
    gb_tape_end(out);
}

static bool write_config(planner *plan, const gb_card_config *config, gb_bytes name, bool is_default)
{
    gb_tape *out = &plan->parse->result;
    GB_AUTO(gb_splits) splits = {0};
    gb_config_splits(config, &splits);
    plan->config_count++;
    plan->has_labels = false;
    gb_tape_map(out);
    gb_put_text(out, "name", name);
    gb_put_bool(out, "default", is_default);
    gb_put_list(out, "splits");
    for (size_t i = 0; i < splits.count; i++) {
        if (check_name(config, splits.items[i].name) && splits.items[i].files.count > 0)
            write_split(plan, config, &splits.items[i], out);
    }
    gb_tape_end(out);
    gb_put_map(out, "options");
    gb_config_write_options(config, out);
    if (plan->has_labels || gb_config_flag(config, "drop_labels"))
        gb_put_string(out, "labels", gb_config_flag(config, "drop_labels") ? "drop" : "keep");
    gb_tape_end(out);
    gb_tape_end(out);
    return plan->placed_count <= plan->parse->limits->max_members ||
           gb_fail(plan->parse, GB_LIMIT_MEMBERS, NULL, "a file counts once for each split that has it");
}

/* The first that says so; else the one called "default"; else the only one. */
static size_t default_among(gb_value entries)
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

static bool write_listed_config(planner *plan, gb_value entry, size_t index, bool is_default)
{
    char place[32];
    snprintf(place, sizeof place, "/configs/%zu", index);
    gb_card_config config = {
        plan->parse, &plan->listing, entry, {.member = plan->card, .object = gb_bytes_of(place)}};
    gb_value name = gb_value_get(entry, "config_name");
    if (gb_value_kind(name) != GB_TEXT)
        gb_find(plan->parse, GB_MALFORMED_CARD, &config.where, "a config needs a config_name");
    else if (!gb_name_index_add(&plan->config_names, gb_value_bytes(name), index))
        gb_find(plan->parse, GB_MALFORMED_CARD, &config.where, "an earlier config has the same name");
    else if (check_name(&config, gb_value_bytes(name)))
        return write_config(plan, &config, gb_value_bytes(name), is_default);
    return true;
}

/* Reports `configs` that cannot be used. Old cards list bare names, which a loader script gave meaning. */
static bool lists_configs(planner *plan, gb_value entries)
{
    const gb_where *where = GB_AT(.member = plan->card, .object = GB_LITERAL("/configs"));
    if (gb_value_kind(entries) > GB_NULL && gb_value_kind(entries) != GB_LIST) {
        gb_find(plan->parse, GB_MALFORMED_CARD, where, "configs is not a list");
        return false;
    }
    GB_EACH_ITEM (entry, entries) {
        if (gb_value_kind(entry) != GB_TEXT)
            return true;
    }
    if (gb_value_size(entries) > 0)
        gb_find(plan->parse, GB_NOTE_CARD, where, "bare names do not say which files a config has");
    return false;
}

static bool write_configs(planner *plan, gb_value entries)
{
    if (!lists_configs(plan, entries))
        return write_config(plan, &(gb_card_config){plan->parse, &plan->listing}, GB_LITERAL("default"),
                            true);
    size_t default_index = default_among(entries);
    size_t index = 0;
    GB_EACH_ITEM (entry, entries) {
        if (!write_listed_config(plan, entry, index, index == default_index))
            return false;
        index++;
    }
    return true;
}

static void note_unassigned(planner *plan)
{
    GB_AUTO(gb_selection) data = {0};
    gb_files_matching(&plan->listing, GB_LITERAL(""), GB_LITERAL("**"), &data);
    for (size_t i = 0; i < data.count; i++) {
        if (plan->last_config[data.items[i]] == 0)
            gb_find(plan->parse, GB_NOTE_UNASSIGNED, GB_AT(.member = plan->listing.paths[data.items[i]]),
                    NULL);
    }
}

bool gb_plan_step(gb_parse *parse, gb_source *source)
{
    (void)source;
    gb_value request = parse->session->task->extra;
    planner plan = {
        .parse = parse,
        .listing = gb_listing_of(&parse->region, gb_value_get(request, "files")),
        .card = gb_value_bytes(gb_value_get(request, "card")),
    };
    plan.last_config = gb_region_alloc(&parse->region, plan.listing.count, sizeof *plan.last_config);
    check_names(&plan, gb_value_bytes(gb_value_get(request, "folder")));
    gb_tape_map(&parse->result);
    gb_put_list(&parse->result, "configs");
    bool planned = write_configs(&plan, gb_value_get(request, "configs"));
    gb_tape_end(&parse->result);
    gb_tape_end(&parse->result);
    gb_name_index_clear(&plan.config_names);
    if (planned)
        note_unassigned(&plan);
    return planned;
}
