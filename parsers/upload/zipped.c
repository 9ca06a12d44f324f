/* A zip as a shard: the tables in it, or the media. Loaders unpack it and go by its commonest kind of file.
 */
#include "parsers/archive/zip.h"
#include "parsers/core/memory.h"
#include "parsers/upload/shard.h"
#include "parsers/upload/steps.h"
#include "worker/wire/families/upload.h"

typedef struct {
    gb_bytes path; /* from the top of the upload, with the zip as a folder */
    const gb_zip_entry *entry;
} member;

typedef struct {
    gb_parse *parse;
    gb_shard *shard;
    gb_zip zip;
    member *members; /* in the order of the listing */
    gb_listing listing;
    gb_selection chosen;
} zipped;

static void zipped_clear(zipped *state)
{
    gb_zip_clear(&state->zip);
    gb_selection_clear(&state->chosen);
}

static int by_path(const void *left, const void *right)
{
    const member *a = left;
    const member *b = right;
    int order = gb_path_compare(a->path, b->path);
    return order != 0 ? order : (a->entry > b->entry) - (a->entry < b->entry);
}

static void list_members(zipped *state)
{
    GB_AUTO(gb_buffer) path = {0};
    gb_region *region = &state->parse->region;
    size_t count = 0;
    state->members = gb_region_alloc(region, state->zip.count, sizeof *state->members);
    for (size_t i = 0; i < state->zip.count; i++) {
        const gb_zip_entry *entry = &state->zip.entries[i];
        if (entry->entry.type != GB_ENTRY_FILE || entry->is_skipped ||
            gb_path_concealed_parts(entry->entry.path) > 0)
            continue;
        path.size = 0;
        gb_buffer_add_bytes(&path, state->shard->path);
        gb_path_tidy(entry->entry.path, &path);
        state->members[count++] =
            (member){gb_bytes_at(gb_region_copy(region, gb_buffer_bytes(&path)), path.size), entry};
    }
    qsort(state->members, count, sizeof *state->members, by_path);
    state->listing = (gb_listing){gb_region_alloc(region, count, sizeof(gb_bytes)), count};
    for (size_t i = 0; i < count; i++)
        state->listing.paths[i] = state->members[i].path;
}

static gb_file_kind choose_members(zipped *state)
{
    GB_AUTO(gb_selection) all = {0};
    for (size_t i = 0; i < state->listing.count; i++)
        gb_selection_add(&all, i);
    gb_file_kind kind = gb_file_kind_of_most(&state->listing, &all);
    for (size_t i = 0; i < state->listing.count && kind >= GB_FILE_IMAGE; i++) {
        if (gb_path_is_metadata(state->listing.paths[i]))
            gb_selection_add(&state->chosen, i);
    }
    state->shard->lists_media = state->chosen.count > 0;
    for (size_t i = 0; i < state->listing.count && !state->shard->lists_media; i++) {
        if (gb_file_kind_of(state->listing.paths[i]) == kind)
            gb_selection_add(&state->chosen, i);
    }
    return kind;
}

static bool read_member(zipped *state, size_t index, gb_task_action action)
{
    const member *chosen = &state->members[index];
    GB_AUTO(gb_tape) nested = {0};
    GB_AUTO(gb_source) content = gb_zip_content(&state->zip, chosen->entry);
    gb_member table = {chosen->entry->entry.path, true, action, &gb_table_reader, state->shard};
    state->shard->path = chosen->path;
    return gb_open_member(state->parse, &table, &content, &nested);
}

static bool merge_shapes(zipped *state)
{
    GB_AUTO(gb_tape) shapes = {0};
    gb_shard *shard = state->shard;
    gb_table_job job = shard->job;
    shard->job.infer_only = true;
    shard->job.shape = &shapes;
    gb_tape_list(&shapes);
    bool read = true;
    for (size_t i = 0; read && i < state->chosen.count; i++)
        read = read_member(state, state->chosen.items[i], GB_TASK_SCAN);
    gb_tape_end(&shapes);
    shard->job = job;
    if (!read || !gb_shapes_merge(state->parse, gb_tape_root(&shapes), &shard->shape))
        return false;
    shard->job.shape = NULL;
    shard->job.target = gb_tape_root(&shard->shape);
    return true;
}

static bool read_tables(zipped *state)
{
    gb_table_job *job = &state->shard->job;
    state->shard->files = state->listing;
    if (!gb_value_present(job->target) && !merge_shapes(state))
        return false;
    for (size_t i = 0; !job->infer_only && i < state->chosen.count; i++) {
        if (!read_member(state, state->chosen.items[i], state->parse->action))
            return false;
        job->schema_is_sent = true;
    }
    return true;
}

static bool read_media(zipped *state, gb_source *source)
{
    GB_AUTO(gb_tape) options = {0};
    gb_shard *shard = state->shard;
    bool has_labels = gb_media_have_labels(&state->listing, &state->chosen) &&
                      !gb_value_is(gb_value_get(shard->job.options, "labels"), "drop");
    gb_tape_map(&options);
    gb_put_string(&options, "labels", has_labels ? "keep" : "drop");
    gb_tape_end(&options);
    for (size_t i = 0; i < state->chosen.count; i++)
        state->listing.paths[i] = state->listing.paths[state->chosen.items[i]];
    shard->files = (gb_listing){state->listing.paths, state->chosen.count};
    shard->job.options = gb_tape_root(&options);
    return gb_media_reader.parse(state->parse, source);
}

/* The zip is scanned as an archive too, which judges its paths and checks every sum. */
static bool read_zip(gb_parse *parse, gb_source *source)
{
    GB_AUTO(zipped) state = {.parse = parse, .shard = parse->context};
    gb_bytes whole;
    gb_parse_identify(parse, "zip");
    if (!gb_source_view(source, &whole) || !gb_zip_open(&state.zip, parse, whole))
        return false;
    list_members(&state);
    gb_file_kind kind = choose_members(&state);
    if (kind == GB_FILE_OTHER || kind == GB_FILE_TAR || kind == GB_FILE_ZIP)
        return gb_fail(parse, GB_UNSUPPORTED_SHARD, NULL, "the zip has neither tables nor media");
    return kind >= GB_FILE_IMAGE && !state.shard->lists_media ? read_media(&state, source)
                                                              : read_tables(&state);
}

const gb_format gb_zip_reader = {
    .name = "zip", .abilities = GB_CAN_READ, .internal = true, .parse = read_zip};
