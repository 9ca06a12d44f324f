/* The rounds of `dataset`, once the upload is laid out: every file is scanned, every split is read, and the
 * answers become the result. */
#include "parsers/core/decoders.h"
#include "parsers/core/format.h"
#include "parsers/upload/media/jobs.h"
#include "parsers/upload/media/manifests.h"
#include "parsers/upload/media/strangers.h"
#include "parsers/upload/misreading.h"
#include "parsers/upload/planner.h"
#include "parsers/upload/progress.h"
#include "parsers/upload/references.h"
#include "parsers/upload/saved.h"
#include "worker/wire/families/upload.h"

typedef struct {
    gb_value layout;
    gb_parse parse; /* with --keep-going, its `rejection` is the config's */
    gb_progress *splits;
    size_t split_count;
} config;

typedef struct {
    gb_round *round;
    gb_value saved; /* see saved.h */
    config *configs;
    size_t config_count;
    gb_progress *splits; /* of all configs; a step's tag is an index into these */
    config **owners;     /* for each of those */
    size_t split_count;
    uint8_t *roles;         /* for each file */
    gb_value *config_names; /* for each file, that of a listed config which has it */
    gb_value *faults;       /* for each file, the answer in this round that rejects it */
    size_t inspected;       /* the files before this one need no more inspecting */
    size_t looked_at;       /* files that only a loader would read, whose paths have been checked */
    size_t searched;        /* the files before this one need no more search for manifests */
    unsigned decoders;      /* those that `datasets` may hand files to */
    bool has_paths;         /* the features of some split make cells paths */
    bool has_media;         /* some split is of media or of archives */
    bool loads_media;       /* `datasets` may choose a loader of media, whatever our splits are */
} dataset;

enum {
    IS_USED = 1 << 0,    /* it is a card, or in a split */
    IS_SHARD = 1 << 1,   /* a fault in it rejects */
    IS_SCANNED = 1 << 2, /* by the step that reads it */
};

static void dataset_clear(dataset *upload)
{
    for (size_t i = 0; i < upload->split_count; i++)
        gb_progress_clear(&upload->splits[i]);
    for (size_t i = 0; i < upload->config_count; i++)
        gb_parse_clear(&upload->configs[i].parse);
}

static bool is_rejected(const config *own)
{
    return own->parse.contained && own->parse.rejection.buffer.size > 0;
}

/* A tar or a zip is scanned as an archive as well as read. */
static void give_roles(dataset *upload, gb_value split)
{
    gb_value reader = gb_value_get(gb_value_get(split, "shared"), "reader");
    gb_value name = gb_value_get(gb_value_get(split, "shared"), "config");
    bool scans = gb_value_is(reader, "table") || gb_value_is(reader, "metadata");
    upload->has_paths |= gb_value_size(gb_value_get(gb_value_get(split, "shared"), "declarations")) > 0;
    upload->loads_media |= gb_value_bool(gb_value_get(gb_value_get(split, "shared"), "loads_media"));
    upload->has_media |= gb_value_uint(gb_value_get(split, "kind")) > GB_FILE_TEXT || !scans;
    upload->decoders |= (unsigned)gb_value_uint(gb_value_get(split, "decoders"));
    GB_EACH_ITEM (declared, gb_value_get(gb_value_get(split, "shared"), "declarations"))
        upload->decoders |= gb_decoders_of_features(declared);
    GB_EACH_ITEM (index, gb_value_get(split, "files")) {
        upload->round->media[gb_value_uint(index)].is_decoded |= gb_value_is(reader, "media");
        upload->roles[gb_value_uint(index)] |= IS_USED;
        upload->config_names[gb_value_uint(index)] = name;
    }
    GB_EACH_ITEM (index, gb_value_get(split, "shards"))
        upload->roles[gb_value_uint(index)] |= IS_SHARD | (scans ? IS_SCANNED : 0);
}

static void add_config(dataset *upload, gb_value layout, gb_value rejection)
{
    gb_round *round = upload->round;
    config *own = &upload->configs[upload->config_count++];
    *own = (config){layout, gb_config_parse(round), &upload->splits[upload->split_count]};
    rejection = gb_value_kind(rejection) == GB_MAP ? rejection : gb_value_get(layout, "rejection");
    if (gb_value_present(rejection))
        gb_tape_value(&own->parse.rejection, rejection);
    GB_EACH_ITEM (split, gb_value_get(layout, "splits")) {
        upload->owners[upload->split_count++] = own;
        gb_progress_init(&own->splits[own->split_count++], round, &own->parse, layout, split);
        give_roles(upload, split);
    }
}

static bool load(dataset *upload, gb_value layout)
{
    gb_round *round = upload->round;
    gb_region *region = &round->parse->region;
    size_t split_count = 0;
    GB_EACH_ITEM (entry, layout)
        split_count += gb_value_size(gb_value_get(entry, "splits"));
    upload->configs = gb_region_alloc(region, gb_value_size(layout), sizeof *upload->configs);
    upload->splits = gb_region_alloc(region, split_count, sizeof *upload->splits);
    upload->owners = gb_region_alloc(region, split_count, sizeof(config *));
    upload->roles = gb_region_alloc(region, round->listing.count, sizeof *upload->roles);
    upload->config_names = gb_region_alloc(region, round->listing.count, sizeof *upload->config_names);
    upload->faults = gb_region_alloc(region, round->listing.count, sizeof *upload->faults);
    gb_round_load_media(round);
    upload->inspected = gb_value_uint(gb_value_get(round->state, "inspected"));
    upload->looked_at = gb_value_uint(gb_value_get(round->state, "looked_at"));
    upload->searched = gb_value_uint(gb_value_get(round->state, "searched"));
    upload->decoders = (unsigned)gb_value_uint(gb_value_get(round->state, "decoders"));
    upload->decoders |= gb_saved_decoders(upload->saved);
    for (size_t i = 0; i < round->listing.count; i++)
        upload->roles[i] = gb_path_is_card(round->listing.paths[i]) ? IS_USED | IS_SCANNED : 0;
    gb_iter rejections = gb_value_iter(gb_value_get(round->state, "rejections"));
    GB_EACH_ITEM (entry, layout)
        add_config(upload, entry, gb_iter_next(&rejections));
    gb_iter states = gb_value_iter(gb_value_get(round->state, "splits"));
    for (size_t i = 0; i < upload->split_count; i++) {
        if (!gb_progress_load(&upload->splits[i], gb_iter_next(&states)) && !round->keeps_going)
            return false;
    }
    return true;
}

/* ---- Answers ---- */

/* What the supervisor saw for itself rejects the whole upload, so it is no config's rejection. */
static bool rejects_config(const dataset *upload, gb_value answer)
{
    const gb_code *code = gb_code_find(gb_value_bytes(gb_value_get(answer, "code")));
    return upload->round->keeps_going && code && !gb_code_is_reserved(code);
}

static void check_disguise(dataset *upload, size_t file, gb_value result)
{
    gb_bytes path = upload->round->listing.paths[file];
    if (upload->has_paths && gb_table_is_disguised(path, gb_value_get(result, "format")))
        gb_misreading_report(upload->round->parse, path);
}

static bool take_answer(dataset *upload, gb_value answer)
{
    gb_value tag = gb_value_get(answer, "tag");
    gb_value content = gb_value_get(gb_value_get(answer, "result"), "content");
    upload->decoders |= (unsigned)gb_value_uint(gb_value_get(content, "decoders"));
    if (gb_value_kind(tag) == GB_NULL) {
        gb_strangers_mark(upload->round, GB_LITERAL(""), gb_value_get(answer, "result"));
        upload->looked_at++;
        return true;
    }
    if (gb_value_present(gb_value_get(tag, "searched"))) {
        upload->searched = gb_value_uint(gb_value_get(tag, "searched")) + 1;
        upload->round->parse->session->incomplete |= gb_value_present(gb_value_get(answer, "code"));
        return true;
    }
    if (gb_value_kind(tag) == GB_MAP) {
        size_t file = gb_value_uint(gb_value_get(tag, "file"));
        upload->faults[file] = rejects_config(upload, answer) ? answer : (gb_value){0};
        upload->inspected = file + 1;
        check_disguise(upload, file, gb_value_get(answer, "result"));
        upload->round->media[file].measure =
            gb_measure_of(gb_value_get(gb_value_get(answer, "result"), "media"));
        gb_strangers_take(upload->round, file, content);
        gb_strangers_mark(upload->round, upload->round->listing.paths[file], gb_value_get(answer, "result"));
        gb_neighbours_settle(upload->round->parse, &upload->round->listing,
                             upload->round->listing.paths[file], gb_value_get(answer, "result"));
        return true;
    }
    gb_progress *split = &upload->splits[gb_value_uint(tag)];
    config *own = upload->owners[gb_value_uint(tag)];
    if (!is_rejected(own) && rejects_config(upload, answer))
        gb_answer_write_rejection(answer, gb_progress_path(split), &own->parse.rejection);
    if (is_rejected(own))
        return true;
    if (split->stage == GB_STAGE_MEDIA)
        return gb_media_take_answer(split, answer) || upload->round->keeps_going;
    /* A split that is done at once frees its samples, so that memory does not grow with their number. */
    bool taken =
        gb_progress_take(split, gb_value_get(answer, "result")) &&
        (split->stage != GB_STAGE_ROWS || split->answered < split->shard_count || gb_progress_advance(split));
    return taken || upload->round->keeps_going;
}

static void reject_for_files(dataset *upload, size_t index)
{
    config *own = upload->owners[index];
    GB_EACH_ITEM (item, gb_value_get(upload->splits[index].split, "files")) {
        size_t file = gb_value_uint(item);
        if (gb_value_present(upload->faults[file]) && !is_rejected(own))
            gb_answer_write_rejection(upload->faults[file], upload->round->listing.paths[file],
                                      &own->parse.rejection);
    }
}

static bool take_answers(dataset *upload)
{
    GB_EACH_ITEM (answer, upload->round->answers) {
        if (!take_answer(upload, answer))
            return false;
    }
    for (size_t i = 0; i < upload->split_count; i++) {
        upload->decoders |= gb_decoders_of_features(upload->splits[i].features);
        reject_for_files(upload, i);
        if (!is_rejected(upload->owners[i]) && !gb_progress_advance(&upload->splits[i]) &&
            !upload->round->keeps_going)
            return false;
    }
    return true;
}

/* ---- The next round ---- */

/* A script may be a loader, which would run for every config. */
static void ask_to_inspect(dataset *upload, size_t file)
{
    gb_tape *out = gb_round_add_step(upload->round, GB_STEP_INSPECT, file);
    gb_put_bool(out, "optional", !gb_name_has_suffix(upload->round->listing.paths[file], ".py"));
    gb_put_map(out, "tag");
    gb_put_uint(out, "file", file);
    gb_tape_end(out);
    gb_put_map(out, "shared");
    gb_put_bool(out, "gathers", true);
    gb_put_bool(out, "loads_media", upload->loads_media);
    gb_put_value(out, "config", upload->config_names[file]);
    gb_put_bool(out, "essential", upload->roles[file] & IS_SHARD);
    gb_tape_end(out);
    gb_tape_end(out);
}

static void ask_for_paths(dataset *upload, gb_progress *split, size_t file, size_t *count)
{
    gb_bytes path = upload->round->listing.paths[file];
    gb_file_kind kind = gb_file_kind_for_loaders(path);
    bool is_ignored = gb_path_describes(path) && !gb_bytes_is(gb_path_name(path), "state.json");
    if (kind == GB_FILE_OTHER || kind > GB_FILE_TEXT || is_ignored || (*count)++ < upload->looked_at)
        return;
    gb_tape *out = gb_round_add_step(upload->round, GB_STEP_SHARD, file);
    gb_put_bool(out, "optional", true);
    gb_progress_put_shared(split, out);
    gb_put_map(out, "request");
    gb_put_bool(out, "paths_only", true);
    gb_tape_end(out);
    gb_tape_end(out);
}

/* Loaders choose their files more loosely than we do. So where features make columns paths, the tables that
 * we left out are held to them too. Texts count only if their loader may be chosen. */
static void ask_for_paths_elsewhere(dataset *upload)
{
    const gb_listing *listing = &upload->round->listing;
    GB_AUTO(gb_name_index) seen = {0};
    size_t count = 0;
    gb_saved_ask(upload->round, upload->saved, upload->looked_at, &count);
    for (gb_progress *split = upload->splits; split < upload->splits + upload->split_count; split++) {
        gb_value declarations = gb_value_get(gb_value_get(split->split, "shared"), "declarations");
        bool takes_texts = gb_value_bool(gb_value_get(split->split, "takes_texts"));
        if (gb_value_size(declarations) == 0)
            continue;
        bool is_new = gb_name_index_add(&seen, gb_value_encoding(declarations), 0);
        for (size_t i = 0; is_new && i < listing->count; i++) {
            if (!(upload->roles[i] & IS_USED) &&
                (takes_texts || gb_file_kind_for_loaders(listing->paths[i]) != GB_FILE_TEXT))
                ask_for_paths(upload, split, i, &count);
        }
        GB_EACH_ITEM (index, gb_value_get(split->split, "dropped")) {
            if (upload->roles[gb_value_uint(index)] & IS_USED)
                ask_for_paths(upload, split, gb_value_uint(index), &count);
        }
    }
}

/* This comes last, when all features are known and the scans have ruled most files out. */
static void ask_for_manifests(dataset *upload)
{
    gb_round *round = upload->round;
    for (size_t i = upload->searched; i < round->listing.count; i++) {
        if (round->media[i].lacks_manifest || !gb_path_may_hold_manifest(round->listing.paths[i]))
            continue;
        gb_tape *out = gb_round_add_step(round, GB_STEP_INSPECT, i);
        gb_put_bool(out, "optional", true);
        gb_put_map(out, "tag");
        gb_put_uint(out, "searched", i);
        gb_tape_end(out);
        gb_put_map(out, "request");
        gb_put_bool(out, "manifests", true);
        gb_tape_end(out);
        gb_tape_end(out);
    }
}

static bool delays_scans(const dataset *upload)
{
    for (size_t i = 0; i < upload->split_count; i++) {
        if (!is_rejected(upload->owners[i]) && gb_media_delay_scans(&upload->splits[i]))
            return true;
    }
    return false;
}

/* A split whose rows were cut off by the end of the last round goes first, since its output is still open. */
static void ask(dataset *upload)
{
    size_t file_count = delays_scans(upload) ? 0 : upload->round->listing.count;
    for (size_t i = upload->inspected; i < file_count; i++) {
        if (!(upload->roles[i] & IS_SCANNED) && !upload->round->media[i].is_scanned)
            ask_to_inspect(upload, i);
    }
    ask_for_paths_elsewhere(upload);
    for (int pass = 0; pass < 2; pass++) {
        for (size_t i = 0; i < upload->split_count; i++) {
            gb_progress *split = &upload->splits[i];
            bool goes_first =
                (split->stage == GB_STAGE_ROWS && split->answered > 0) || gb_media_pack_is_open(split);
            if (!is_rejected(upload->owners[i]) && goes_first == (pass == 0))
                gb_progress_ask(split, i);
        }
    }
}

static void write_state(dataset *upload, gb_value layout, gb_tape *out)
{
    gb_tape_map(out);
    gb_put_value(out, "layout", layout);
    gb_put_value(out, "saved", upload->saved);
    gb_put_uint(out, "inspected", upload->inspected);
    gb_put_uint(out, "looked_at", upload->looked_at);
    gb_put_uint(out, "searched", upload->searched);
    gb_put_uint(out, "decoders", upload->decoders);
    gb_round_put_media(upload->round, out);
    gb_put_list(out, "rejections");
    for (size_t i = 0; i < upload->config_count; i++) {
        const config *own = &upload->configs[i];
        gb_tape_value(out, is_rejected(own) ? gb_tape_root(&own->parse.rejection) : (gb_value){0});
    }
    gb_tape_end(out);
    gb_put_list(out, "splits");
    for (size_t i = 0; i < upload->split_count; i++)
        gb_progress_save(&upload->splits[i], out);
    gb_tape_end(out);
    gb_tape_end(out);
}

/* ---- The result ---- */

static void write_config(const config *own, gb_tape *out)
{
    gb_tape_map(out);
    gb_put_value(out, "name", gb_value_get(own->layout, "name"));
    gb_put_value(out, "default", gb_value_get(own->layout, "default"));
    if (own->parse.contained)
        gb_put_string(out, "verdict", is_rejected(own) ? "rejected" : "accepted");
    if (is_rejected(own))
        gb_put_value(out, "rejection", gb_tape_root(&own->parse.rejection));
    gb_put_list(out, "splits");
    for (size_t i = 0; i < own->split_count; i++) {
        if (is_rejected(own))
            gb_progress_discard(&own->splits[i]);
        else
            gb_media_write_summary(&own->splits[i], out);
    }
    gb_tape_end(out);
    gb_tape_end(out);
}

static void write_result(const dataset *upload, gb_tape *out)
{
    const gb_listing *listing = &upload->round->listing;
    gb_tape_map(out);
    gb_put_string(out, "kind", "dataset");
    gb_put_list(out, "configs");
    for (size_t i = 0; i < upload->config_count; i++)
        write_config(&upload->configs[i], out);
    gb_tape_end(out);
    gb_put_list(out, "unassigned");
    for (size_t i = 0; i < listing->count; i++) {
        if (!(upload->roles[i] & IS_USED))
            gb_tape_text(out, listing->paths[i]);
    }
    gb_tape_end(out);
    gb_tape_end(out);
}

static void report_for_decoders(const dataset *upload)
{
    gb_round *round = upload->round;
    gb_strangers_report(round, upload->has_media);
    if (upload->decoders & GB_DECODES_PICTURES)
        gb_strangers_report_postscript(round, upload->decoders & GB_DECODES_UNNAMED);
    for (size_t i = 0; upload->decoders & GB_DECODES_OTHERS && i < round->listing.count; i++)
        gb_check_decoded_path(round->parse, round->listing.paths[i]);
}

static bool has_sound_data(dataset *upload)
{
    const config *first_rejected = NULL;
    for (size_t i = 0; i < upload->config_count; i++) {
        const config *own = &upload->configs[i];
        if (!is_rejected(own) && own->split_count > 0)
            return true;
        if (is_rejected(own) && !first_rejected)
            first_rejected = own;
    }
    if (first_rejected)
        return gb_round_fail(upload->round, gb_tape_root(&first_rejected->parse.rejection));
    return gb_fail(upload->round->parse, GB_UNSUPPORTED_NO_DATA, NULL, NULL);
}

bool gb_dataset_round(gb_round *round, gb_value layout, gb_value saved)
{
    GB_AUTO(dataset) upload = {.round = round, .saved = saved};
    GB_AUTO(gb_tape) out = {0};
    if (!gb_round_can_write(round) || !load(&upload, layout) || !take_answers(&upload) ||
        !has_sound_data(&upload))
        return false;
    ask(&upload);
    if (upload.decoders & GB_DECODES_OTHERS && !gb_round_has_steps(round))
        ask_for_manifests(&upload);
    if (gb_round_has_steps(round)) {
        write_state(&upload, layout, &out);
        gb_round_go_on(round, &out);
    } else {
        report_for_decoders(&upload);
        write_result(&upload, &out);
        gb_round_conclude(round, &out);
    }
    return true;
}
