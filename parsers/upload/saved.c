#include "parsers/upload/saved.h"

#include "parsers/table/feature.h"
#include "parsers/text/text.h"
#include "parsers/upload/media/manifests.h"
#include "worker/base/utf8.h"
#include "worker/wire/families/table.h"
#include "worker/wire/families/upload.h"

typedef struct {
    const gb_descriptions *descriptions;
    gb_value *declarations; /* for each file, those of a split that reads all of it */
    bool *is_seen;
    gb_tape *out;
} search;

static void doubt(const search *at, gb_bytes state, const char *detail)
{
    gb_parse *parse = at->descriptions->round->parse;
    gb_add_finding(parse, GB_NOTE_FEATURES, GB_AT(.member = state), "%s", detail);
    parse->session->incomplete = true;
}

/* Options may leave out rows or columns. */
static void take_split(search *at, gb_value split)
{
    gb_value shared = gb_value_get(split, "shared");
    if (!gb_value_is(gb_value_get(shared, "reader"), "table") ||
        gb_value_bool(gb_value_get(shared, "has_options")))
        return;
    GB_EACH_ITEM (index, gb_value_get(split, "shards"))
        at->declarations[gb_value_uint(index)] = gb_value_get(shared, "declarations");
}

static bool is_among(gb_value declarations, gb_value features)
{
    GB_EACH_ITEM (declared, declarations) {
        if (gb_bytes_equal(gb_value_encoding(declared), gb_value_encoding(features)))
            return true;
    }
    return false;
}

/* Under another name, we may find another file or another format than the loader does. */
static bool is_usual_name(gb_bytes name)
{
    return gb_ascii_prefix(name) == name.size && !gb_text_has(name, "/") &&
           gb_bytes_ends(name, GB_LITERAL(".arrow"));
}

static void put_files(search *at, gb_bytes state, gb_value names, gb_value features)
{
    const gb_listing *listing = &at->descriptions->round->listing;
    gb_put_list(at->out, "files");
    GB_EACH_ITEM (name, names) {
        if (!is_usual_name(gb_value_bytes(name))) {
            doubt(at, state, "they make cells paths, and it names a file that is no .arrow beside it");
            break;
        }
        size_t file = gb_listing_find_beneath(listing, gb_path_folder(state), gb_value_bytes(name));
        if (file == GB_NO_POSITION || at->is_seen[file])
            continue;
        at->is_seen[file] = true;
        if (!is_among(at->declarations[file], features))
            gb_tape_uint(at->out, file);
    }
    gb_tape_end(at->out);
}

static void write_folder(search *at, gb_bytes state, gb_value names)
{
    GB_AUTO(gb_region) region = {0};
    gb_value info = gb_description_of(at->descriptions, gb_path_folder(state), "dataset_info.json");
    gb_value features = gb_value_get(info, "features");
    if (!gb_value_present(info))
        return;
    /* The loader would take those of the first file for all. save_to_disk never leaves them out. */
    if (gb_value_kind(features) != GB_MAP) {
        doubt(at, state, "the dataset_info.json of this saved dataset has none");
        return;
    }
    gb_feature columns = gb_features_read(&region, features);
    if (!gb_feature_has(&columns, GB_FEATURE_MEDIA))
        return;
    gb_tape_map(at->out);
    gb_put_list(at->out, "declarations");
    gb_tape_value(at->out, features);
    gb_tape_end(at->out);
    put_files(at, state, names, features);
    gb_tape_end(at->out);
}

void gb_saved_write(const gb_descriptions *descriptions, gb_value layout, gb_tape *out)
{
    GB_AUTO(gb_region) region = {0};
    const gb_listing *listing = &descriptions->round->listing;
    search at = {descriptions, .out = out};
    at.declarations = gb_region_alloc(&region, listing->count, sizeof *at.declarations);
    at.is_seen = gb_region_alloc(&region, listing->count, sizeof *at.is_seen);
    GB_EACH_ITEM (config, layout) {
        GB_EACH_ITEM (split, gb_value_get(config, "splits"))
            take_split(&at, split);
    }
    gb_tape_list(out);
    for (size_t i = 0; i < listing->count; i++) {
        gb_value names = gb_value_get(descriptions->contents[i], "saved_files");
        if (gb_value_size(names) > 0)
            write_folder(&at, listing->paths[i], names);
    }
    gb_tape_end(out);
}

unsigned gb_saved_decoders(gb_value saved)
{
    unsigned decoders = 0;
    GB_EACH_ITEM (folder, saved)
        decoders |= gb_decoders_of_features(gb_value_item(gb_value_get(folder, "declarations"), 0));
    return decoders;
}

static void ask_for_paths(gb_round *round, gb_value folder, size_t file)
{
    gb_tape *out = gb_round_add_step(round, GB_STEP_SHARD, file);
    gb_put_bool(out, "optional", true);
    gb_put_map(out, "shared");
    gb_put_value(out, "declarations", gb_value_get(folder, "declarations"));
    gb_tape_end(out);
    gb_put_map(out, "request");
    gb_put_bool(out, "paths_only", true);
    gb_tape_end(out);
    gb_tape_end(out);
}

void gb_saved_ask(gb_round *round, gb_value saved, size_t answered, size_t *count)
{
    GB_EACH_ITEM (folder, saved) {
        GB_EACH_ITEM (file, gb_value_get(folder, "files")) {
            if ((*count)++ >= answered)
                ask_for_paths(round, folder, gb_value_uint(file));
        }
    }
}
