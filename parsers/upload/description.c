#include "parsers/upload/description.h"

#include "parsers/core/path_rule.h"
#include "parsers/document/card.h"
#include "parsers/table/declared.h"
#include "parsers/text/json.h"
#include "parsers/text/text.h"
#include "parsers/upload/file.h"
#include "parsers/upload/misreading.h"
#include "parsers/upload/steps.h"
#include "worker/wire/families/document.h"
#include "worker/wire/families/table.h"
#include "worker/wire/purl.h"

#define MAX_PICTURES 1024

bool gb_path_describes(gb_bytes path)
{
    static const char *const names[] = {"dataset_info.json", "dataset_dict.json", "state.json", NULL};
    return gb_path_is_card(path) || gb_bytes_is(path, "dataset_infos.json") ||
           gb_word_index(names, gb_path_name(path)) >= 0;
}

gb_value gb_description_of(const gb_descriptions *descriptions, gb_bytes folder, const char *name)
{
    GB_AUTO(gb_buffer) path = {0};
    const gb_listing *listing = &descriptions->round->listing;
    gb_buffer_add_bytes(&path, folder);
    gb_buffer_add_string(&path, name);
    if (!gb_listing_has(listing, gb_buffer_bytes(&path)))
        return (gb_value){0};
    return descriptions->contents[gb_listing_seek(listing, gb_buffer_bytes(&path))];
}

/* ---- Cards ---- */

static void put_card_info(gb_value info, gb_tape *out)
{
    gb_value name = gb_value_get(info, "config_name");
    if (gb_value_kind(gb_value_get(info, "features")) <= GB_NULL)
        return;
    gb_tape_text(out, gb_value_present(name) ? gb_value_bytes(name) : GB_LITERAL("default"));
    gb_card_features_write(gb_value_get(info, "features"), out);
}

static void put_card_infos(gb_value infos, gb_tape *out)
{
    gb_put_map(out, "infos");
    if (gb_value_kind(infos) == GB_MAP)
        put_card_info(infos, out);
    GB_EACH_ITEM (info, gb_value_kind(infos) == GB_LIST ? infos : (gb_value){0})
        put_card_info(info, out);
    gb_tape_end(out);
}

/* The names of the pictures that the card's text shows, in Markdown or in HTML, by a path or by a URL. */
static void put_pictures(gb_bytes text, gb_tape *out)
{
    size_t count = 0;
    size_t start = 0;
    gb_put_list(out, "pictures");
    for (size_t end = 0; end <= text.size && count < MAX_PICTURES; end++) {
        if (end < text.size && !strchr("/()<>[]\"'?#=\r\n", text.data[end]))
            continue;
        gb_bytes name = gb_text_trim(gb_bytes_slice(text, start, end - start));
        start = end + 1;
        if (name.size > GB_MAX_NAME_BYTES || gb_file_kind_of(name) < GB_FILE_IMAGE)
            continue;
        GB_AUTO(gb_buffer) decoded = {0};
        gb_percent_decode(&decoded, name);
        gb_tape_bytes(out, gb_buffer_bytes(&decoded));
        count++;
    }
    gb_tape_end(out);
}

static void check_features(gb_parse *parse, gb_value owner)
{
    GB_AUTO(gb_tape) declared = {0};
    if (gb_value_kind(gb_value_get(owner, "features")) > GB_NULL)
        gb_card_features_write(gb_value_get(owner, "features"), &declared);
    gb_features_check_form(parse, gb_tape_root(&declared));
    if (gb_card_features_are_usual(gb_value_get(owner, "features")))
        return;
    gb_add_finding(parse, GB_NOTE_FEATURES, NULL, "they are not spelled as datasets writes them");
    parse->session->incomplete = true;
}

/* `owners` is a config or an info, or a list of them. */
static void check_all_features(gb_parse *parse, gb_value owners)
{
    check_features(parse, owners);
    GB_EACH_ITEM (owner, gb_value_kind(owners) == GB_LIST ? owners : (gb_value){0})
        check_features(parse, owner);
}

static bool read_card(gb_parse *parse, gb_source *source)
{
    GB_AUTO(gb_tape) metadata = {0};
    gb_tape *out = parse->context.card;
    gb_bytes text;
    if (!gb_card_read(parse, source, gb_name_has_suffix(parse->name, ".yaml"), &metadata) ||
        !gb_source_view(source, &text))
        return false;
    gb_value configs = gb_value_get(gb_tape_root(&metadata), "configs");
    gb_value infos = gb_value_get(gb_tape_root(&metadata), "dataset_info");
    check_all_features(parse, configs);
    check_all_features(parse, infos);
    if (gb_value_present(configs))
        gb_put_value(out, "configs", configs);
    if (gb_value_present(infos))
        put_card_infos(infos, out);
    put_pictures(text, out);
    return true;
}

/* ---- JSON ---- */

/* A split's name is a folder, whose own state.json may name any file. */
static void check_saved_git(gb_parse *parse, gb_bytes path)
{
    GB_AUTO(gb_buffer) folder = {0};
    gb_buffer_add_bytes(&folder, path);
    gb_buffer_add_string(&folder, "/");
    gb_misreading_check_git(parse, gb_buffer_bytes(&folder));
}

/* load_from_disk joins it to the folder, and opens it. */
static void check_saved_path(gb_parse *parse, gb_bytes path)
{
    if (!gb_path_stays_inside(path))
        gb_add_finding(parse, GB_EXTERNAL_REF_DATA_FILES, GB_AT(.target = path), NULL);
    else
        check_saved_git(parse, path);
}

/* In place of a list, Python goes through the characters of a text. */
static void check_saved_splits(gb_parse *parse, gb_value splits)
{
    if (gb_text_has(gb_value_bytes(splits), "/"))
        check_saved_path(parse, GB_LITERAL("/"));
    GB_EACH_ITEM (name, splits)
        check_saved_path(parse, gb_value_bytes(name));
}

static void put_saved_files(gb_parse *parse, gb_value files, gb_tape *out)
{
    gb_put_list(out, "saved_files");
    GB_EACH_ITEM (file, files) {
        gb_bytes name = gb_value_bytes(gb_value_get(file, "filename"));
        check_saved_path(parse, name);
        if (name.size > 0)
            gb_tape_bytes(out, name);
    }
    gb_tape_end(out);
}

static bool has_mended_key(gb_value value)
{
    GB_EACH_ENTRY (key, member, gb_value_kind(value) == GB_MAP ? value : (gb_value){0}) {
        if (gb_text_has(gb_value_bytes(key), "\uFFFD"))
            return true;
    }
    GB_EACH_ITEM (item, value) {
        if (has_mended_key(item))
            return true;
    }
    return false;
}

/* Keys that differ in half a surrogate pair are one to us, so we may have dropped a config or a feature. */
static void check_keys(gb_parse *parse, gb_bytes text, gb_value infos)
{
    bool may_have_surrogates = gb_text_has(text, "\\ud") || gb_text_has(text, "\\uD");
    if (!may_have_surrogates || !has_mended_key(infos))
        return;
    gb_add_finding(parse, GB_NOTE_FEATURES, NULL, "a name may have half a surrogate pair");
    parse->session->incomplete = true;
}

/* A fault in the JSON is for the scan of the file to report. */
static bool read_json(gb_parse *parse, gb_source *source)
{
    GB_AUTO(gb_tape) tape = {0};
    gb_tape *out = parse->context.card;
    gb_bytes text;
    if (!gb_source_view(source, &text))
        return false;
    gb_value root = gb_json_read_quietly(parse, text, &tape);
    if (gb_bytes_is(parse->name, "dataset_infos.json")) {
        check_keys(parse, text, root);
        gb_put_map(out, "infos");
        GB_EACH_ENTRY (name, info, gb_value_kind(root) == GB_MAP ? root : (gb_value){0}) {
            gb_features_check_form(parse, gb_value_get(info, "features"));
            gb_tape_value(out, name);
            gb_tape_value(out, gb_value_get(info, "features"));
        }
        gb_tape_end(out);
    } else if (gb_bytes_is(parse->name, "dataset_info.json")) {
        gb_features_check_form(parse, gb_value_get(root, "features"));
        gb_put_value(out, "features", gb_value_get(root, "features"));
    } else if (gb_bytes_is(parse->name, "dataset_dict.json")) {
        check_saved_splits(parse, gb_value_get(root, "splits"));
    } else {
        put_saved_files(parse, gb_value_get(root, "_data_files"), out);
    }
    return true;
}

bool gb_description_step(gb_parse *parse, gb_source *source)
{
    static const gb_format card = {.name = "card", .is_text = true, .parse = read_card};
    static const gb_format json = {.name = "json", .is_text = true, .parse = read_json};
    GB_AUTO(gb_tape) nested = {0};
    bool is_json = gb_name_has_suffix(parse->name, ".json");
    gb_tape *out = &parse->result;
    gb_tape_map(out);
    if (!is_json) {
        gb_put_string(out, "format", gb_name_has_suffix(parse->name, ".yaml") ? "yaml" : card.name);
        gb_put_bool(out, "scanned", true);
    }
    gb_put_map(out, "content");
    gb_member member = {.essential = true, .format = is_json ? &json : &card, .context.card = out};
    if (!gb_step_open(parse, source, member, &nested))
        return false;
    gb_tape_end(out);
    gb_tape_end(out);
    return true;
}
