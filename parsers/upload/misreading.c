#include "parsers/upload/misreading.h"

#include "parsers/core/decoders.h"
#include "parsers/core/format.h"
#include "parsers/core/path_rule.h"
#include "parsers/document/yaml_schema.h"
#include "parsers/text/text.h"
#include "parsers/upload/config.h"
#include "parsers/upload/offered.h"
#include "worker/wire/families/document.h"
#include "worker/wire/families/table.h"

gb_loading gb_loading_of(const gb_descriptions *descriptions, unsigned loaders, gb_value entry)
{
    const gb_round *round = descriptions->round;
    GB_AUTO(gb_splits) offered = {0};
    gb_loading loading = {descriptions, loaders, gb_value_present(entry)};
    if (loaders != 0)
        gb_offered_splits(&round->listing, entry, gb_value_bytes(gb_value_get(entry, "data_dir")), &offered);
    for (size_t i = 0; i < offered.count; i++) {
        const gb_selection *files = &offered.items[i].files;
        bool is_described = false;
        for (size_t k = 0; k < files->count; k++) {
            gb_bytes path = round->listing.paths[files->items[k]];
            if (loading.is_listed || gb_loaders_keep(loaders, round->folder, path))
                gb_selection_add(&loading.files, files->items[k]);
            if (gb_path_is_parquet_metadata(path) || gb_name_has_suffix(path, ".zip"))
                gb_selection_add(&loading.declarers, files->items[k]);
            is_described |= gb_path_is_metadata(path);
        }
        loading.has_loose_metadata |= is_described;
        loading.may_give_labels |= !is_described;
    }
    return loading;
}

void gb_loading_clear(gb_loading *loading)
{
    gb_selection_clear(&loading->files);
    gb_selection_clear(&loading->declarers);
}

static unsigned loader_like_us(gb_bytes path)
{
    gb_file_kind kind = gb_file_kind_for_loaders(path);
    return kind == GB_FILE_CSV && gb_text_has(gb_path_name(path), ".tsv") ? GB_LOADER_TSV : 1U << kind;
}

bool gb_file_has_tabs(const gb_descriptions *descriptions, size_t file)
{
    return gb_text_has(gb_path_name(descriptions->round->listing.paths[file]), ".tsv") ||
           gb_value_bool(gb_value_get(descriptions->contents[file], "has_tabs"));
}

/* Loaders of columns and of HDF5 do not unpack a zip. */
static bool misreads_zip(const gb_loading *loading, size_t file, bool is_ours)
{
    gb_file_kind kind =
        gb_value_uint(gb_value_get(loading->descriptions->contents[file], "kind")) % GB_FILE_KINDS;
    unsigned unpacking = loading->loaders & ~(GB_LOADERS_OF_COLUMNS | 1U << GB_FILE_HDF5);
    unsigned like_us = kind >= GB_FILE_IMAGE ? GB_LOADERS_OF_MEDIA : 1U << kind;
    if (kind == GB_FILE_CSV && gb_file_has_tabs(loading->descriptions, file))
        like_us = GB_LOADER_TSV;
    return (unpacking & ~(is_ours ? like_us : 0)) != 0;
}

/* A loader of text makes rows of any bytes. The others refuse a file of another format, unless its name is a
 * disguise, which its scan shows. */
bool gb_loading_misreads_file(const gb_loading *loading, size_t file, bool is_ours)
{
    gb_bytes path = loading->descriptions->round->listing.paths[file];
    gb_file_kind kind = gb_file_kind_for_loaders(path);
    if (loading->loaders & GB_LOADER_FOREIGN)
        return true;
    if (kind == GB_FILE_ZIP)
        return misreads_zip(loading, file, is_ours);
    if (loading->loaders & GB_LOADERS_OF_TEXT & ~loader_like_us(path))
        return true;
    if (loading->loaders & 1U << GB_FILE_TAR && !is_ours)
        return true;
    /* A table that we left out is held to the features of all configs, but not read with the options of each.
     */
    bool is_checked = is_ours || !loading->is_listed;
    return !is_checked && kind <= GB_FILE_TEXT && loading->loaders & loader_like_us(path);
}

bool gb_loading_misreads_split(const gb_loading *loading, const gb_choice *choice, bool has_tabs)
{
    unsigned ours = has_tabs ? GB_LOADER_TSV : 1U << GB_FILE_CSV;
    return (loading->loaders & GB_LOADERS_OF_CELLS & ~(choice->metadata.count > 0 ? 0 : ours)) != 0;
}

/* A cell that we take for null is not checked, and pandas may find another word in the card or the cell. So
 * the word must be one that names no file, however its quotes are undone or its bytes are decoded. */
static bool is_plain_null(const gb_loading *loading, gb_value entry, gb_value word)
{
    GB_AUTO(gb_buffer) spelling = {0};
    gb_yaml_value_spell(word, &spelling);
    if (spelling.size == 0)
        return true;
    gb_bytes text = gb_buffer_bytes(&spelling);
    gb_bytes encoding = gb_value_bytes(gb_value_get(entry, "encoding"));
    bool is_unicode = encoding.size == 0 || gb_bytes_starts(encoding, GB_LITERAL("utf")) ||
                      gb_bytes_starts(encoding, GB_LITERAL("UTF"));
    for (size_t i = 0; i < text.size; i++) {
        if (text.data[i] < ' ' || text.data[i] == '"' || (text.data[i] >= 0x80 && !is_unicode))
            return false;
    }
    if (gb_text_has(text, "/") && !gb_path_stays_inside(text))
        return false;
    const gb_listing *listing = &loading->descriptions->round->listing;
    return gb_listing_find_beneath(listing, GB_LITERAL(""), text) == GB_NO_POSITION;
}

static bool has_plain_nulls(const gb_loading *loading, gb_value entry)
{
    gb_value words = gb_value_get(entry, "na_values");
    if (gb_value_kind(words) != GB_LIST)
        return gb_value_kind(words) <= GB_NULL || is_plain_null(loading, entry, words);
    GB_EACH_ITEM (word, words) {
        if (!is_plain_null(loading, entry, word))
            return false;
    }
    return true;
}

/* Only pandas stops at nrows, and takes a null encoding for UTF-8 in every locale. */
bool gb_loading_misreads_options(const gb_loading *loading, gb_value entry)
{
    if (gb_value_kind(gb_value_get(entry, "nrows")) > GB_NULL && loading->loaders & ~GB_LOADERS_OF_CELLS)
        return true;
    if (gb_value_kind(gb_value_get(entry, "encoding")) == GB_NULL &&
        loading->loaders & GB_LOADERS_OF_TEXT & ~GB_LOADERS_OF_CELLS)
        return true;
    return gb_config_may_move_cells(entry) || !has_plain_nulls(loading, entry);
}

/* It applies no options to metadata, and the file names in CSV are checked without them. Loose metadata is
 * checked in a split or out of one. In a zip, the name a.png::/b.zip gets past the loader's own check, so
 * such metadata matters even without features. */
bool gb_loading_misreads_metadata(const gb_loading *loading, size_t file, gb_value entry, bool is_read)
{
    gb_bytes path = loading->descriptions->round->listing.paths[file];
    gb_value survey = loading->descriptions->contents[file];
    bool has_options = gb_config_has_table_options(entry, false);
    if (gb_path_is_metadata(path))
        return has_options && !gb_name_has_suffix(path, ".csv");
    if (!gb_value_bool(gb_value_get(survey, "has_metadata")))
        return false;
    return has_options || !is_read || !gb_value_bool(gb_value_get(survey, "lists_media"));
}

/* It takes the features of any one metadata.parquet for all, and each was checked only against its own. */
void gb_loading_compare_metadata(const gb_loading *loading)
{
    const gb_round *round = loading->descriptions->round;
    gb_value first = {0};
    for (size_t i = 0; i < loading->declarers.count; i++) {
        size_t file = loading->declarers.items[i];
        GB_EACH_ENTRY (key, own, loading->descriptions->contents[file]) {
            if (!gb_value_is(key, "own_files"))
                continue;
            if (!gb_value_present(first))
                first = own;
            if (!gb_bytes_equal(gb_value_encoding(own), gb_value_encoding(first))) {
                gb_misreading_report(round->parse, round->listing.paths[file]);
                return;
            }
        }
    }
}

static bool has_metadata(const gb_loading *loading)
{
    for (size_t i = 0; i < loading->files.count; i++) {
        gb_value survey = loading->descriptions->contents[loading->files.items[i]];
        if (gb_value_bool(gb_value_get(survey, "has_metadata")))
            return true;
    }
    return loading->has_loose_metadata;
}

/* Features, or label_file_name in another split's metadata, can make a path of the label. That is the name of
 * a file's folder, or of its zip's, also where we give no labels. With no slash in it, it can only be an
 * address or a file at the top. */
void gb_loading_check_labels(const gb_loading *loading, bool has_paths)
{
    const gb_round *round = loading->descriptions->round;
    if (!loading->may_give_labels || (!has_paths && !has_metadata(loading)))
        return;
    for (size_t i = 0; i < loading->files.count; i++) {
        gb_bytes path = round->listing.paths[loading->files.items[i]];
        gb_bytes label = gb_path_label(path);
        if (gb_path_has_plain_colons(label) && !gb_listing_has(&round->listing, label))
            continue;
        gb_add_finding(round->parse, GB_NOTE_SECOND_READING, GB_AT(.member = path),
                       "loaders may open the name of its folder as an address or a file; rename the folder");
        round->parse->session->incomplete = true;
        return;
    }
}

/* Unless metadata names the files, it decodes every member, whatever its suffix. Any text drops the metadata.
 */
bool gb_loading_decodes_manifest(const gb_loading *loading, size_t file, gb_value entry)
{
    gb_value survey = loading->descriptions->contents[file];
    gb_value drops = gb_value_get(entry, "drop_metadata");
    bool keeps_metadata = gb_value_kind(drops) <= GB_BOOL && !gb_value_bool(drops);
    if (keeps_metadata && gb_value_bool(gb_value_get(survey, "has_plain_metadata")))
        return false;
    return loading->loaders & GB_LOADERS_OF_MEDIA & ~(1U << GB_FILE_IMAGE) &&
           gb_value_bool(gb_value_get(survey, "has_manifest"));
}

/* Without features, the loaders of text open no file that a cell names. */
static bool loads_only_text(const gb_descriptions *descriptions)
{
    static const char *const declaring[] = {".huggingface.yaml", "dataset_infos.json", "dataset_info.json"};
    const gb_listing *listing = &descriptions->round->listing;
    GB_AUTO(gb_splits) offered = {0};
    GB_AUTO(gb_poll) poll = {listing, descriptions->contents};
    for (size_t i = 0; i < GB_COUNT(declaring); i++) {
        if (gb_listing_has(listing, gb_bytes_of(declaring[i])))
            return false;
    }
    gb_offered_splits(listing, (gb_value){0}, GB_LITERAL(""), &offered);
    return (gb_vote(&poll, &offered) & ~GB_LOADERS_OF_TEXT) == 0 && poll.unsurveyed.count == 0;
}

void gb_misreading_check_card(const gb_descriptions *descriptions)
{
    gb_value card = gb_description_of(descriptions, GB_LITERAL(""), "README.md");
    if (gb_value_bool(gb_value_get(card, "is_unseen")) && !loads_only_text(descriptions))
        gb_misreading_report_files(descriptions->round->parse, GB_AT(.member = GB_LITERAL("README.md")));
}

/* The other loaders that we lack open no file without declared features. Lance has features of its own, and
 * its manifests and blobs may name any path. Its footer is at the end, so a file may also start as another.
 */
void gb_misreading_check_loaders(gb_parse *parse, unsigned loaders)
{
    if (!(loaders & GB_LOADER_LANCE))
        return;
    gb_add_finding(parse, GB_NOTE_SECOND_READING, NULL,
                   "loaders may read this upload as Lance, which can name other files and is not checked");
    parse->session->incomplete = true;
}

bool gb_table_is_disguised(gb_bytes path, gb_value format)
{
    static const struct {
        const char *format;
        gb_file_kind kind;
    } tables[] = {{"parquet", GB_FILE_PARQUET},
                  {"arrow", GB_FILE_ARROW},
                  {"hdf5", GB_FILE_HDF5},
                  {"tar", GB_FILE_TAR},
                  {"zip", GB_FILE_ZIP}};
    gb_file_kind named = gb_file_kind_for_loaders(path);
    bool is_seen = gb_path_has_data_suffix(path);
    for (size_t i = 0; is_seen && i < GB_COUNT(tables); i++) {
        if (gb_value_is(format, tables[i].format))
            return named != tables[i].kind;
    }
    return false;
}

void gb_misreading_report(gb_parse *parse, gb_bytes member)
{
    gb_add_finding(parse, GB_NOTE_FEATURES, GB_AT(.member = member),
                   "they make cells paths, and a loader may read some files in a way that was not checked; "
                   "keep to one format of table");
    parse->session->incomplete = true;
}

void gb_misreading_report_files(gb_parse *parse, const gb_where *config)
{
    gb_add_finding(parse, GB_NOTE_CARD, config, "loaders may find other files for this config");
    parse->session->incomplete = true;
}

/* A loader opens a loose file by its bare name if a member of a WebDataset has the same one. That of text
 * keeps a byte order mark, as a part of the first path. */
void gb_misreading_check_name(gb_parse *parse, gb_bytes path)
{
    if (gb_bytes_starts(path, GB_LITERAL("\xEF\xBB\xBF")) && !gb_path_promises_media(path))
        gb_doubt_media(parse, GB_AT(.member = path));
    if (gb_path_has_plain_colons(path))
        return;
    gb_add_finding(parse, GB_NOTE_SECOND_READING, GB_AT(.member = path),
                   "loaders may take its name for an address, because of a colon; rename it");
    parse->session->incomplete = true;
}

void gb_misreading_check_git(gb_parse *parse, gb_bytes path)
{
    if (!gb_path_enters_git(path))
        return;
    gb_add_finding(parse, GB_NOTE_SECOND_READING, GB_AT(.target = path),
                   "loaders may open a file in .git, which is not scanned");
    parse->session->incomplete = true;
}

void gb_put_strict_dialect(bool has_tabs, gb_tape *out)
{
    gb_put_map(out, "options");
    gb_put_string(out, "delimiter", has_tabs ? "tab" : ",");
    gb_put_string(out, "skip-lines", "0");
    gb_put_string(out, "header", "first");
    gb_put_string(out, "quote", "double");
    gb_put_string(out, "spaces", "keep");
    gb_tape_end(out);
}
