#include "parsers/upload/vote.h"

#include <ctype.h>
#include <limits.h>

#include "parsers/archive/zip_records.h"
#include "parsers/text/encoding.h"
#include "parsers/text/text.h"
#include "worker/base/utf8.h"

#define MAX_SUFFIX_BYTES 15
#define VOTING_ZIPS 10

typedef struct {
    char suffix[MAX_SUFFIX_BYTES + 1]; /* in lower case, with its dot */
    bool is_metadata;
    unsigned loader;
    uint64_t count;
    uint64_t doubtful; /* votes that may count too */
} tally;

/* All zero is empty. */
typedef struct {
    gb_buffer tallies;
} ballot_box;

/* Takes the next suffix, with its dot, off the front of a name. It is empty at the end. */
static gb_bytes next_suffix(gb_bytes *rest)
{
    gb_bytes from_dot = gb_bytes_slice(*rest, gb_text_before(*rest, ".").size, SIZE_MAX);
    size_t size = 1 + gb_text_before(gb_bytes_slice(from_dot, 1, SIZE_MAX), ".").size;
    *rest = gb_bytes_slice(from_dot, size, SIZE_MAX);
    return gb_bytes_slice(from_dot, 0, size);
}

/* In any case of letters; 0 for none. */
static unsigned loader_of(gb_bytes suffix)
{
    static const char *const foreign[] = {".xml", ".conll", ".conllu", ".eval", ".tsfile", NULL};
    char lower[MAX_SUFFIX_BYTES + 1] = {0};
    if (suffix.size > MAX_SUFFIX_BYTES)
        return 0;
    gb_suffix_lower(suffix, lower);
    if (strcmp(lower, ".lance") == 0)
        return GB_LOADER_FOREIGN | GB_LOADER_LANCE;
    gb_file_kind kind = gb_file_kind_for_loaders(suffix);
    if (kind == GB_FILE_OTHER)
        return gb_word_index(foreign, gb_bytes_of(lower)) >= 0 ? GB_LOADER_FOREIGN : 0;
    return strcmp(lower, ".tsv") == 0 ? GB_LOADER_TSV : 1U << kind;
}

static bool has_letter(gb_bytes text, int (*is_such)(int))
{
    for (size_t i = 0; i < text.size; i++) {
        if (is_such(text.data[i]))
            return true;
    }
    return false;
}

/* Only the suffixes of media may be in capitals, and the Kelvin sign is none of those. */
static unsigned loader_as_spelled(gb_bytes suffix)
{
    unsigned loader = loader_of(suffix);
    bool is_media = loader & GB_LOADERS_OF_MEDIA;
    if (gb_text_has(suffix, "\u212A"))
        return 0;
    return !has_letter(suffix, isupper) || (is_media && !has_letter(suffix, islower)) ? loader : 0;
}

bool gb_path_has_data_suffix(gb_bytes path)
{
    static const char *const of_lance[] = {".idx", ".txn", ".manifest", NULL};
    for (gb_bytes rest = gb_path_name(path); rest.size > 0;) {
        gb_bytes suffix = next_suffix(&rest);
        if (loader_as_spelled(suffix) != 0 || gb_word_index(of_lance, suffix) >= 0)
            return true;
    }
    return false;
}

static bool has_suffix_of(unsigned loaders, gb_bytes text)
{
    while (text.size > 0) {
        gb_bytes suffix = next_suffix(&text);
        if (loader_as_spelled(suffix) & loaders && !gb_bytes_is(text, "."))
            return true;
    }
    return false;
}

/* The filter looks at the whole path, for the loader's own suffix or .zip, before a dot or the end. */
bool gb_loaders_keep(unsigned loaders, gb_bytes top, gb_bytes path)
{
    GB_AUTO(gb_buffer) whole = {0};
    gb_buffer_add_bytes(&whole, top);
    gb_buffer_add_byte(&whole, '/');
    gb_buffer_add_bytes(&whole, path);
    if (loaders & GB_LOADERS_OF_CELLS)
        loaders |= GB_LOADERS_OF_CELLS;
    return has_suffix_of(loaders | 1U << GB_FILE_ZIP, gb_buffer_bytes(&whole));
}

/* ---- Counting ---- */

static void ballot_box_clear(ballot_box *ballot)
{
    gb_buffer_clear(&ballot->tallies);
}

static size_t size_of(const ballot_box *ballot)
{
    return ballot->tallies.size / sizeof(tally);
}

static tally *tally_at(const ballot_box *ballot, size_t index)
{
    return (tally *)(void *)ballot->tallies.data + index;
}

/* A suffix without a loader is not counted, so there are few tallies. */
static void add_votes(ballot_box *ballot, gb_bytes suffix, tally votes)
{
    votes.loader = loader_of(suffix);
    if (votes.loader == 0)
        return;
    gb_suffix_lower(suffix, votes.suffix);
    for (size_t i = 0; i < size_of(ballot); i++) {
        tally *known = tally_at(ballot, i);
        if (strcmp(known->suffix, votes.suffix) == 0 && known->is_metadata == votes.is_metadata) {
            known->count += votes.count;
            known->doubtful += votes.doubtful;
            return;
        }
    }
    gb_buffer_add(&ballot->tallies, &votes, sizeof votes);
}

static void add_name(ballot_box *ballot, gb_bytes name, tally votes)
{
    while (name.size > 0)
        add_votes(ballot, next_suffix(&name), votes);
}

/* Hidden members vote too, and so does each folder, but only once. */
static void add_member(ballot_box *ballot, gb_bytes path, bool is_sure)
{
    add_name(ballot, gb_path_name(path), (tally){.count = is_sure, .doubtful = !is_sure});
    for (gb_bytes rest = gb_path_folder(path); rest.size > 0; rest = gb_text_after(rest, "/"))
        add_name(ballot, gb_text_before(rest, "/"), (tally){.doubtful = 1});
}

static void put_ballot(const ballot_box *ballot, const char *key, gb_tape *out)
{
    gb_put_list(out, key);
    for (size_t i = 0; i < size_of(ballot); i++) {
        gb_tape_map(out);
        gb_put_string(out, "suffix", tally_at(ballot, i)->suffix);
        gb_put_uint(out, "count", tally_at(ballot, i)->count);
        gb_put_uint(out, "doubtful", tally_at(ballot, i)->doubtful);
        gb_tape_end(out);
    }
    gb_tape_end(out);
}

/* To Python, a name in the header that lacks the flag is in code page 437, whatever its bytes look like. */
static gb_bytes name_for_python(gb_region *region, const gb_zip_entry *member, bool by_header)
{
    GB_AUTO(gb_buffer) decoded = {0};
    const gb_entry *entry = &member->entry;
    bool has_two = entry->other_path.size > 0;
    if (has_two && !by_header)
        return entry->path;
    gb_bytes stored = has_two ? entry->other_path : entry->path;
    gb_encoding encoding;
    if (member->flags & GB_ZIP_UTF8 || gb_ascii_prefix(stored) == stored.size ||
        !gb_encoding_find(GB_LITERAL("cp437"), &encoding) ||
        gb_encoding_convert(stored, encoding, &decoded) < stored.size)
        return stored;
    return gb_bytes_at(gb_region_copy(region, gb_buffer_bytes(&decoded)), decoded.size);
}

/* fsspec lists a repeated name once. */
static void put_votes(const gb_zip *zip, bool by_header, gb_tape *out)
{
    GB_AUTO(gb_region) region = {0};
    GB_AUTO(ballot_box) ballot = {0};
    GB_AUTO(gb_name_index) seen = {0};
    for (size_t i = 0; i < zip->count; i++) {
        gb_bytes name = name_for_python(&region, &zip->entries[i], by_header);
        bool is_new = gb_name_index_add(&seen, name, i);
        add_member(&ballot, name, is_new && zip->entries[i].entry.type == GB_ENTRY_FILE);
    }
    put_ballot(&ballot, by_header ? "header_votes" : "votes", out);
}

/* Before 3.12, Python goes by the name in the header, where we take the Unicode one. */
void gb_votes_put(const gb_zip *zip, gb_tape *out)
{
    put_votes(zip, false, out);
    put_votes(zip, true, out);
}

/* ---- Winning ---- */

/* A tie among members goes by their order, which we do not follow. */
static unsigned leaders(const ballot_box *ballot)
{
    uint64_t most = 0;
    unsigned loaders = 0;
    for (size_t i = 0; i < size_of(ballot); i++)
        most = GB_MAX(most, tally_at(ballot, i)->count);
    for (size_t i = 0; i < size_of(ballot); i++) {
        const tally *each = tally_at(ballot, i);
        if (each->count + each->doubtful >= most)
            loaders |= each->loader;
    }
    return loaders & ~(1U << GB_FILE_ZIP);
}

/* A zip that we could not read might bring in any loader. */
static unsigned vote_in_zips(gb_poll *poll, const gb_selection *files, const char *key)
{
    GB_AUTO(ballot_box) ballot = {0};
    for (size_t i = 0, zips = 0; i < files->count && zips < VOTING_ZIPS; i++) {
        if (!gb_bytes_ends(poll->listing->paths[files->items[i]], GB_LITERAL(".zip")))
            continue;
        zips++;
        gb_value survey = poll->surveys[files->items[i]];
        gb_value votes = gb_value_get(survey, key);
        if (!gb_value_present(survey))
            gb_selection_add(&poll->unsurveyed, files->items[i]);
        else if (!gb_value_present(votes))
            return UINT_MAX;
        GB_EACH_ITEM (each, votes)
            add_votes(&ballot, gb_value_bytes(gb_value_get(each, "suffix")),
                      (tally){.count = gb_value_uint(gb_value_get(each, "count")),
                              .doubtful = gb_value_uint(gb_value_get(each, "doubtful"))});
    }
    return leaders(&ballot);
}

static int favour(const tally *votes)
{
    static const char *const rising[] = {".csv", ".json", ".jsonl", ".arrow", ".lance", ".parquet", NULL};
    return gb_word_index(rising, gb_bytes_of(votes->suffix));
}

static bool outranks(const tally *a, const tally *b)
{
    if (a->is_metadata != b->is_metadata)
        return b->is_metadata;
    if (a->count != b->count)
        return a->count > b->count;
    if (favour(a) != favour(b))
        return favour(a) > favour(b);
    return strcmp(a->suffix, b->suffix) > 0;
}

static unsigned vote_in_split(gb_poll *poll, const gb_selection *files)
{
    GB_AUTO(ballot_box) ballot = {0};
    for (size_t i = 0; i < files->count; i++) {
        gb_bytes name = gb_path_name(poll->listing->paths[files->items[i]]);
        bool is_metadata = gb_path_is_metadata(name) || gb_bytes_is(name, "latest_version_hint.json");
        add_name(&ballot, name, (tally){.is_metadata = is_metadata, .count = 1});
    }
    if (size_of(&ballot) == 0)
        return 0;
    const tally *best = tally_at(&ballot, 0);
    for (size_t i = 1; i < size_of(&ballot); i++) {
        if (outranks(tally_at(&ballot, i), best))
            best = tally_at(&ballot, i);
    }
    if (best->loader != 1U << GB_FILE_ZIP)
        return best->loader;
    return vote_in_zips(poll, files, "votes") | vote_in_zips(poll, files, "header_votes");
}

void gb_poll_clear(gb_poll *poll)
{
    gb_selection_clear(&poll->unsurveyed);
}

/* All the splits must agree. */
unsigned gb_vote(gb_poll *poll, const gb_splits *offered)
{
    unsigned loaders = offered->count > 0 ? UINT_MAX : 0;
    for (size_t i = 0; i < offered->count; i++)
        loaders &= vote_in_split(poll, &offered->items[i].files);
    return poll->unsurveyed.count > 0 ? 0 : loaders;
}
