/* From a card and a listing to the configs of an upload. */
#include <stdio.h>

#include "parsers/text/text.h"
#include "parsers/upload/config_layout.h"
#include "parsers/upload/misreading.h"
#include "parsers/upload/planner.h"
#include "worker/wire/families/document.h"
#include "worker/wire/families/upload.h"

static bool is_script_of(gb_bytes path, gb_bytes folder)
{
    return path.size == folder.size + strlen(".py") && gb_bytes_starts(path, folder) &&
           gb_bytes_ends(path, GB_LITERAL(".py"));
}

static void check_names(gb_layout *plan, gb_bytes folder)
{
    for (size_t i = 0; i < plan->listing.count; i++) {
        gb_bytes path = plan->listing.paths[i];
        if (is_script_of(path, folder))
            gb_add_finding(plan->parse, GB_CODE_EXEC_LOADER_SCRIPT, GB_AT(.member = path),
                           "it is named after the upload");
        if (gb_text_has(path, "::") || gb_text_has(path, "\\"))
            gb_add_finding(plan->parse, GB_UNSAFE_PATH_UPLOAD_NAME, GB_AT(.member = path),
                           "loaders take :: for a chain of URLs, and a backslash for a slash");
        else
            gb_misreading_check_name(plan->parse, path);
    }
}

static bool write_listed_config(gb_layout *plan, gb_value entry, size_t index, bool is_default)
{
    char place[32];
    snprintf(place, sizeof place, "/configs/%zu", index);
    gb_card_config config = {
        plan->parse, &plan->listing, entry, {.member = plan->card, .object = gb_bytes_of(place)}};
    gb_value name = gb_value_get(entry, "config_name");
    if (gb_value_kind(name) != GB_TEXT)
        gb_add_finding(plan->parse, GB_MALFORMED_CARD, &config.where, "a config needs a config_name");
    else if (!gb_name_index_add(&plan->config_names, gb_value_bytes(name), index))
        gb_add_finding(plan->parse, GB_MALFORMED_CARD, &config.where, "an earlier config has the same name");
    else if (gb_layout_check_name(&config, gb_value_bytes(name)))
        return gb_layout_write_config(plan, &config, gb_value_bytes(name), is_default);
    return true;
}

/* Reports `configs` that cannot be used. Old cards list bare names, which a loader script gave meaning. */
static bool lists_configs(gb_layout *plan, gb_value entries)
{
    const gb_where *where = GB_AT(.member = plan->card, .object = GB_LITERAL("/configs"));
    if (gb_value_kind(entries) > GB_NULL && gb_value_kind(entries) != GB_LIST) {
        gb_add_finding(plan->parse, GB_MALFORMED_CARD, where, "configs is not a list");
        return false;
    }
    GB_EACH_ITEM (entry, entries) {
        if (gb_value_kind(entry) != GB_TEXT)
            return true;
    }
    if (gb_value_size(entries) > 0)
        gb_add_finding(plan->parse, GB_NOTE_CARD, where, "bare names do not say which files a config has");
    return false;
}

static bool write_configs(gb_layout *plan, gb_value entries)
{
    if (!lists_configs(plan, entries))
        return gb_layout_write_config(plan, &(gb_card_config){plan->parse, &plan->listing},
                                      GB_LITERAL("default"), true);
    size_t default_index = gb_config_default_among(entries);
    size_t index = 0;
    GB_EACH_ITEM (entry, entries) {
        if (!write_listed_config(plan, entry, index, index == default_index))
            return false;
        index++;
    }
    return true;
}

static void note_unassigned(gb_layout *plan)
{
    GB_AUTO(gb_selection) data = {0};
    gb_files_matching(&plan->listing, GB_LITERAL(""), GB_LITERAL("**"), &data);
    for (size_t i = 0; i < data.count; i++) {
        if (plan->last_config[data.items[i]] == 0)
            gb_add_finding(plan->parse, GB_NOTE_UNASSIGNED,
                           GB_AT(.member = plan->listing.paths[data.items[i]]), NULL);
    }
}

/* Those of .huggingface.yaml replace those of README.md. */
static gb_value listed_configs(gb_layout *plan)
{
    static const char *const cards[] = {".huggingface.yaml", "README.md"};
    for (size_t i = 0; i < GB_COUNT(cards); i++) {
        gb_value configs =
            gb_value_get(gb_description_of(plan->descriptions, GB_LITERAL(""), cards[i]), "configs");
        plan->card = gb_bytes_of(cards[i]);
        if (gb_value_present(configs))
            return configs;
    }
    return (gb_value){0};
}

static bool refuse_selection(const gb_layout *plan)
{
    const char *wanted = gb_round_option(plan->round, "config");
    if (!wanted)
        return gb_fail(plan->parse, GB_UNSUPPORTED_SELECTION, NULL,
                       "no config is the default; --config names one");
    return gb_fail(plan->parse, GB_UNSUPPORTED_SELECTION, GB_AT(.object = gb_bytes_of(wanted)),
                   "no config has this name");
}

bool gb_layout_write(const gb_descriptions *descriptions, gb_tape *out)
{
    gb_round *round = descriptions->round;
    gb_parse *parse = round->parse;
    gb_layout plan = {
        .descriptions = descriptions, .round = round, .parse = parse, .out = out, .listing = round->listing};
    plan.last_config = gb_region_alloc(&parse->region, plan.listing.count, sizeof *plan.last_config);
    plan.is_asked = gb_region_alloc(&parse->region, plan.listing.count, sizeof *plan.is_asked);
    GB_EACH_ITEM (name,
                  gb_value_get(gb_description_of(descriptions, GB_LITERAL(""), "README.md"), "pictures"))
        gb_name_index_add(&plan.pictures, gb_value_bytes(name), 0);
    check_names(&plan, round->folder);
    gb_tape_list(out);
    bool planned = write_configs(&plan, listed_configs(&plan));
    gb_tape_end(out);
    gb_name_index_clear(&plan.config_names);
    gb_name_index_clear(&plan.pictures);
    if (!planned || gb_round_has_steps(round))
        return planned;
    if (gb_round_option(round, "split"))
        return plan.config_count > 0 || refuse_selection(&plan);
    gb_misreading_check_card(descriptions);
    gb_misreading_check_loaders(parse, plan.loaders);
    note_unassigned(&plan);
    return true;
}
