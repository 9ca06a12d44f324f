/* A zip as a shard: the tables in it, or the media. Loaders unpack it and go by its commonest kind of file.
 */
#include "parsers/archive/zip.h"
#include "parsers/core/decoders.h"
#include "parsers/core/memory.h"
#include "parsers/table/named_files.h"
#include "parsers/text/text.h"
#include "parsers/upload/media/plain_csv.h"
#include "parsers/upload/media/strangers.h"
#include "parsers/upload/misreading.h"
#include "parsers/upload/shard.h"
#include "parsers/upload/splits.h"
#include "parsers/upload/steps.h"
#include "worker/base/utf8.h"
#include "worker/wire/families/upload.h"

#define DECODED_BYTES 4096
#define MAGIC_BYTES 4

typedef struct {
    gb_bytes path; /* from the top of the upload, with the zip as a folder */
    const gb_zip_entry *entry;
    bool is_decoded;
} member;

typedef struct {
    gb_parse *parse;
    gb_shard *shard;
    gb_zip zip;
    member *members; /* in the order of the listing */
    gb_listing listing;
    gb_selection chosen;
    bool leaves_out; /* a member of the commonest kind is in no split, though a loader reads it */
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

/* By its folders, or else by the name of a table. */
static unsigned ranks_of(const zipped *state, size_t index)
{
    gb_bytes path = state->members[index].entry->entry.path;
    unsigned ranks = gb_split_ranks_in(gb_path_folder(path));
    return ranks != 0 || gb_file_kind_of(path) >= GB_FILE_IMAGE ? ranks
                                                                : gb_split_ranks_in(gb_path_name(path));
}

static void choose(zipped *state, size_t index)
{
    gb_value rank = gb_value_get(state->shard->shared, "rank");
    unsigned ranks = ranks_of(state, index);
    if (!gb_value_present(rank) || (ranks & 1U << gb_value_uint(rank) % GB_USUAL_SPLITS))
        gb_selection_add(&state->chosen, index);
    else if (ranks == 0)
        gb_add_finding(state->parse, GB_NOTE_UNASSIGNED,
                       GB_AT(.member = state->members[index].entry->entry.path), NULL);
    state->leaves_out |= gb_value_present(rank) && ranks == 0;
}

static gb_file_kind choose_members(zipped *state)
{
    GB_AUTO(gb_selection) voters = {0};
    for (size_t i = 0; i < state->listing.count; i++) {
        if (!gb_path_is_aside(state->members[i].entry->entry.path))
            gb_selection_add(&voters, i);
    }
    bool takes_all = gb_file_kind_of_most(&state->listing, &voters) == GB_FILE_OTHER;
    for (size_t i = 0; i < state->listing.count && takes_all; i++)
        gb_selection_add(&voters, i);
    gb_file_kind kind = gb_file_kind_of_most(&state->listing, &voters);
    for (size_t i = 0; i < state->listing.count && kind >= GB_FILE_IMAGE; i++)
        state->shard->lists_media |= gb_path_is_metadata(state->listing.paths[i]);
    for (size_t i = 0; i < state->listing.count; i++) {
        gb_bytes path = state->listing.paths[i];
        bool is_left_out = kind == GB_FILE_TEXT && !takes_all && gb_path_is_aside(path);
        state->leaves_out |= is_left_out;
        if (state->shard->lists_media ? gb_path_is_metadata(path)
                                      : gb_file_kind_of(path) == kind && !is_left_out)
            choose(state, i);
    }
    return kind;
}

/* Python decodes more than this before it gives a row. The end of the piece may cut a character. */
static bool is_no_text(gb_bytes start)
{
    const size_t longest_character = 4;
    start = gb_bytes_slice(start, 0, DECODED_BYTES);
    return gb_utf8_prefix(start) + longest_character <= start.size;
}

static bool read_member(zipped *state, size_t index, gb_task_action action)
{
    const member *chosen = &state->members[index];
    GB_AUTO(gb_tape) nested = {0};
    GB_AUTO(gb_source) content = gb_zip_content(&state->zip, chosen->entry);
    gb_member table = {chosen->entry->entry.path, true, action, &gb_table_reader,
                       gb_shard_context(state->shard)};
    if (!gb_source_fill(&content, DECODED_BYTES))
        return false;
    state->shard->path = chosen->path;
    state->shard->job.member_name = chosen->path;
    state->shard->job.is_no_text = is_no_text(content.window);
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

/* Whether a cell names a member, from the top of the upload, the top of the zip or beside its table. */
static bool mark_members(zipped *state, gb_bytes top, const gb_named_file *named)
{
    gb_bytes folders[] = {GB_LITERAL(""), top, gb_path_folder(state->shard->path)};
    bool is_member = false;
    for (size_t i = 0; i < GB_COUNT(folders); i++) {
        size_t index = gb_listing_find_beneath(&state->listing, folders[i], named->path);
        if (index == GB_NO_POSITION)
            continue;
        is_member = true;
        state->members[index].is_decoded |= (named->uses & GB_FILE_IS_DECODED) != 0;
    }
    return is_member;
}

/* In a zip, fsspec takes a name with a star for a pattern, and opens its first match, concealed or not.
 * `datasets` turns backslashes as it opens a member, so d\.a matches the concealed d/.a. */
static bool is_pattern(gb_bytes path)
{
    return gb_text_has(path, "*") || gb_text_has(path, "\\.") || gb_text_has(path, "\\__");
}

/* Before 3.12, Python goes by the name in the header, where we take the Unicode one. */
static bool has_misleading_name(const gb_entry *entry)
{
    gb_bytes ours = entry->path;
    gb_bytes theirs = entry->other_path;
    if (theirs.size == 0)
        return false;
    return gb_path_concealed_parts(theirs) < gb_path_concealed_parts(ours) ||
           gb_path_is_metadata(theirs) != gb_path_is_metadata(ours) ||
           gb_file_kind_of(theirs) != gb_file_kind_of(ours) ||
           (is_pattern(theirs) && !gb_path_promises_media(theirs));
}

/* A pattern that ends as media do matches only members that the scan holds to be media. */
static bool has_odd_name(const zipped *state, bool allows_media)
{
    for (size_t i = 0; i < state->zip.count; i++) {
        gb_bytes path = state->zip.entries[i].entry.path;
        bool is_file = state->zip.entries[i].entry.type == GB_ENTRY_FILE;
        if (has_misleading_name(&state->zip.entries[i].entry))
            return true;
        if (is_file && is_pattern(path) && !(allows_media && gb_path_promises_media(path)))
            return true;
    }
    return false;
}

/* A cell may name a member of its own zip, which the planner cannot see. We do not list concealed ones. */
static void settle_cells_that_name_members(zipped *state, gb_bytes zip_path)
{
    GB_AUTO(gb_buffer) top = {0};
    gb_tape *cells = &state->shard->cells;
    GB_AUTO(gb_tape) all = *cells;
    gb_buffer_add_bytes(&top, zip_path);
    gb_buffer_add_byte(&top, '/');
    gb_tape_end(&all);
    *cells = (gb_tape){0};
    gb_tape_list(cells);
    for (gb_iter items = gb_value_iter(gb_tape_root(&all)); items.left > 0;) {
        gb_named_file named = gb_named_file_read(&items);
        if (mark_members(state, gb_buffer_bytes(&top), &named))
            named.uses &= ~(unsigned)GB_FILE_MUST_EXIST;
        else if (named.uses & GB_FILE_IS_DECODED &&
                 (gb_path_concealed_parts(named.path) > 0 || is_pattern(named.path)))
            gb_doubt_media(state->parse, GB_AT(.target = named.path));
        gb_named_file_write(named, cells);
    }
}

static bool check_decoded_members(zipped *state)
{
    for (const member *each = state->members; each < state->members + state->listing.count; each++) {
        if (!each->is_decoded || gb_path_promises_media(each->path))
            continue;
        GB_AUTO(gb_source) content = gb_zip_content(&state->zip, each->entry);
        if (!gb_source_fill(&content, GB_SAMPLE_BYTES))
            return false;
        if (!gb_file_suits_decoders(state->parse, each->path, content.window))
            gb_doubt_media(state->parse, GB_AT(.member = each->entry->entry.path));
    }
    return true;
}

/* As a README does. A loader may unpack any member by its first bytes, and only bzip2 starts with words. */
static bool starts_as_prose(gb_bytes start)
{
    if (gb_bytes_starts(start, GB_LITERAL("BZh")) || is_no_text(start))
        return false;
    for (size_t i = 0; i < GB_MIN(start.size, MAGIC_BYTES); i++) {
        if (start.data[i] < ' ' && !gb_text_is_space(start.data[i]))
            return false;
    }
    return start.size >= MAGIC_BYTES;
}

/* Whether a loader of this kind finds no path in a member of another. JSON has no heading. */
static bool is_harmless(zipped *state, size_t index, gb_file_kind kind)
{
    GB_AUTO(gb_source) content = gb_zip_content(&state->zip, state->members[index].entry);
    gb_shard *shard = state->shard;
    if (gb_value_bool(gb_value_get(shard->shared, "has_options")) || !gb_source_fill(&content, DECODED_BYTES))
        return false;
    gb_bytes start = gb_bytes_slice(content.window, 0, DECODED_BYTES);
    if (kind == GB_FILE_JSON)
        return gb_bytes_starts(start, GB_LITERAL("#"));
    return kind == GB_FILE_CSV && starts_as_prose(start) && gb_plain_csv_lacks_declared(shard, start, ',') &&
           gb_plain_csv_lacks_declared(shard, start, '\t');
}

/* The name is not enough, since the scan lets one kind of picture pass for another, and some are text. */
static bool stops_loader(zipped *state, size_t index)
{
    if (!gb_name_has_suffix(state->listing.paths[index], ".png .jpg .jpeg"))
        return false;
    GB_AUTO(gb_source) content = gb_zip_content(&state->zip, state->members[index].entry);
    if (!gb_source_fill(&content, DECODED_BYTES))
        return false;
    gb_bytes start = content.window;
    return start.size == 0 || (is_no_text(start) && gb_starts_as_media(state->parse, start));
}

/* A loader of tables reads every member in one way. It stops at the first picture, unless its options make
 * sense of any bytes. The planner knows which loader it is. */
static void check_misreading(zipped *state, gb_file_kind kind)
{
    bool takes_any_bytes = gb_value_present(gb_value_get(state->shard->job.options, "encoding"));
    bool has_strangers = state->leaves_out && (kind <= GB_FILE_TEXT || state->shard->lists_media);
    if (gb_value_size(gb_value_get(state->shard->shared, "declarations")) == 0 && !state->shard->lists_media)
        return;
    for (size_t i = 0; kind <= GB_FILE_TEXT && i < state->listing.count; i++) {
        gb_bytes path = state->listing.paths[i];
        if (has_strangers || gb_file_kind_of(path) == kind)
            continue;
        has_strangers = (takes_any_bytes || !stops_loader(state, i)) && !is_harmless(state, i, kind);
    }
    /* pandas counts nrows in each member anew. */
    bool is_cut = gb_value_present(gb_value_get(gb_value_get(state->shard->shared, "loader"), "nrows"));
    has_strangers |= is_cut && kind <= GB_FILE_TEXT && state->chosen.count > 1;
    if (has_strangers || has_odd_name(state, kind >= GB_FILE_IMAGE))
        gb_misreading_report(state->parse, (gb_bytes){0});
}

static bool read_tables(zipped *state)
{
    gb_table_job *job = &state->shard->job;
    gb_bytes zip_path = state->shard->path;
    state->shard->files = state->listing;
    if (!gb_value_present(job->target) && !merge_shapes(state))
        return false;
    for (size_t i = 0; !job->infer_only && i < state->chosen.count; i++) {
        if (!read_member(state, state->chosen.items[i], state->parse->action))
            return false;
        job->schema_is_sent = true;
    }
    settle_cells_that_name_members(state, zip_path);
    return check_decoded_members(state);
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
        state->members[state->chosen.items[i]].is_decoded = true;
    for (size_t i = 0; i < state->chosen.count; i++)
        state->listing.paths[i] = state->listing.paths[state->chosen.items[i]];
    shard->files = (gb_listing){state->listing.paths, state->chosen.count};
    shard->job.options = gb_tape_root(&options);
    return check_decoded_members(state) && gb_media_reader.parse(state->parse, source);
}

static bool has_metadata(const gb_zip *zip)
{
    for (size_t i = 0; i < zip->count; i++) {
        if (gb_path_is_metadata(zip->entries[i].entry.path))
            return true;
    }
    return false;
}

/* A loader does not find ./metadata.csv or a//metadata.csv. */
static bool has_plain_metadata(const zipped *state)
{
    for (size_t i = 0; state->shard->lists_media && i < state->chosen.count; i++) {
        GB_AUTO(gb_buffer) tidy = {0};
        gb_bytes path = state->members[state->chosen.items[i]].entry->entry.path;
        gb_path_tidy(path, &tidy);
        if (gb_bytes_equal(gb_buffer_bytes(&tidy), path))
            return true;
    }
    return false;
}

static bool put_manifest(zipped *state, gb_tape *out)
{
    bool has_manifest = has_odd_name(state, true);
    for (size_t i = 0; i < state->listing.count && !has_manifest; i++) {
        if (gb_path_promises_media(state->members[i].path))
            continue;
        GB_AUTO(gb_source) content = gb_zip_content(&state->zip, state->members[i].entry);
        if (!gb_source_fill(&content, GB_SAMPLE_BYTES))
            return false;
        has_manifest = gb_starts_as_manifest(content.window);
    }
    gb_put_bool(out, "has_manifest", has_manifest);
    return true;
}

static bool has_tabs(const zipped *state)
{
    for (size_t i = 0; i < state->chosen.count; i++) {
        if (!gb_text_has(gb_path_name(state->listing.paths[state->chosen.items[i]]), ".tsv"))
            return false;
    }
    return state->chosen.count > 0;
}

static bool survey_metadata(zipped *state)
{
    for (size_t i = 0; state->shard->lists_media && i < state->listing.count; i++) {
        if (gb_path_is_parquet_metadata(state->listing.paths[i]) && !read_member(state, i, GB_TASK_SCAN))
            return false;
    }
    return true;
}

static bool survey(zipped *state, gb_file_kind kind)
{
    gb_tape *out = &state->shard->survey;
    bool has_labels = kind >= GB_FILE_IMAGE && !state->shard->lists_media;
    unsigned ranks = 0;
    gb_bytes last = {0};
    gb_put_uint(out, "kind", kind);
    gb_put_list(out, "labels");
    for (size_t i = 0; i < state->chosen.count; i++) {
        gb_bytes label = gb_path_label(state->listing.paths[state->chosen.items[i]]);
        if (has_labels && !gb_bytes_equal(label, last))
            gb_tape_bytes(out, label);
        last = label;
        ranks |= ranks_of(state, state->chosen.items[i]);
    }
    gb_tape_end(out);
    gb_put_uint(out, "ranks", ranks);
    gb_put_bool(out, "has_tabs", has_tabs(state));
    gb_put_bool(out, "has_metadata", has_metadata(&state->zip));
    gb_put_bool(out, "lists_media", state->shard->lists_media);
    gb_put_bool(out, "has_plain_metadata", has_plain_metadata(state));
    gb_votes_put(&state->zip, out);
    if (!put_manifest(state, out) || !survey_metadata(state))
        return false;
    return (kind != GB_FILE_PARQUET && kind != GB_FILE_ARROW) ||
           read_member(state, state->chosen.items[0], GB_TASK_SCAN);
}

/* The zip is scanned as an archive too, which judges its paths and checks every sum. */
static bool read_zip(gb_parse *parse, gb_source *source)
{
    GB_AUTO(zipped) state = {.parse = parse, .shard = parse->context.shard};
    gb_bytes whole;
    gb_parse_identify(parse, "zip");
    if (!gb_source_view(source, &whole) || !gb_zip_open(&state.zip, parse, whole))
        return false;
    list_members(&state);
    gb_file_kind kind = choose_members(&state);
    if (gb_shard_is_asked(state.shard, "survey"))
        return survey(&state, kind);
    check_misreading(&state, kind);
    if (parse->failed)
        return false;
    if (gb_shard_is_asked(state.shard, "stats"))
        gb_media_survey_enter_zip(&state.shard->media, &state.zip, state.shard->path);
    if (kind == GB_FILE_OTHER || kind == GB_FILE_TAR || kind == GB_FILE_ZIP)
        return gb_fail(parse, GB_UNSUPPORTED_SHARD, NULL, "the zip has neither tables nor media");
    return kind >= GB_FILE_IMAGE && !state.shard->lists_media ? read_media(&state, source)
                                                              : read_tables(&state);
}

const gb_format gb_zip_reader = {
    .name = "zip", .abilities = GB_CAN_READ, .internal = true, .parse = read_zip};
