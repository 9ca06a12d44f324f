#include "parsers/upload/misreading.h"

#include <strings.h>

#include "parsers/core/format.h"
#include "parsers/text/text.h"
#include "worker/wire/families/table.h"

/* A loader asks only so many files. */
#define VOTERS 200

static const struct {
    const char *suffix;
    gb_way way;
} suffixes[] = {
    {"csv", GB_WAY_CSV},      {"tsv", GB_WAY_TSV},       {"json", GB_WAY_JSON},
    {"jsonl", GB_WAY_JSON},   {"ndjson", GB_WAY_JSON},   {"txt", GB_WAY_LINES},
    {"xml", GB_WAY_FOREIGN},  {"conll", GB_WAY_FOREIGN}, {"conllu", GB_WAY_FOREIGN},
    {"eval", GB_WAY_FOREIGN}, {"lance", GB_WAY_FOREIGN}, {"tsfile", GB_WAY_FOREIGN},
};

/* Every suffix in a name counts. */
static bool add_text_ways(gb_ways *ways, gb_bytes path)
{
    unsigned found = 0;
    for (gb_bytes rest = gb_text_after(gb_path_name(path), "."); rest.size > 0;
         rest = gb_text_after(rest, ".")) {
        gb_bytes suffix = gb_text_before(rest, ".");
        for (size_t i = 0; i < GB_COUNT(suffixes); i++) {
            bool is_it = suffix.size == strlen(suffixes[i].suffix) &&
                         strncasecmp((const char *)suffix.data, suffixes[i].suffix, suffix.size) == 0;
            ways->files[suffixes[i].way] += is_it;
            found |= (unsigned)is_it << suffixes[i].way;
        }
    }
    ways->has_name_of_two |= __builtin_popcount(found) > 1;
    return found != 0;
}

/* A suffix that names no kind, such as .gz, may hide any other. */
static void add_binary(gb_ways *ways, gb_bytes name)
{
    const uint8_t *dot = name.size > 0 ? memrchr(name.data, '.', name.size) : NULL;
    gb_bytes suffix = gb_bytes_slice(name, dot ? (size_t)(dot - name.data) : 0, SIZE_MAX);
    ways->files[GB_WAY_BINARY]++;
    for (size_t i = 0; i < GB_MIN(ways->suffix_count, GB_COUNT(ways->suffixes)); i++) {
        if (gb_bytes_equal(ways->suffixes[i], suffix) && gb_file_kind_of(suffix) != GB_FILE_OTHER)
            return;
    }
    if (ways->suffix_count < GB_COUNT(ways->suffixes))
        ways->suffixes[ways->suffix_count] = suffix;
    ways->suffix_count++;
}

void gb_ways_add(gb_ways *ways, gb_bytes path)
{
    if (!add_text_ways(ways, path))
        add_binary(ways, gb_path_name(path));
}

static void add_kind(gb_ways *ways, gb_file_kind kind)
{
    gb_way way = kind == GB_FILE_JSON ? GB_WAY_JSON : kind == GB_FILE_TEXT ? GB_WAY_LINES : GB_WAY_BINARY;
    ways->files[kind == GB_FILE_CSV ? GB_WAY_CSV : way]++;
}

/* A loader takes a file by any of its suffixes. */
static bool has_data_suffix(gb_bytes path)
{
    for (gb_bytes rest = gb_text_after(gb_path_name(path), "."); rest.size > 0;
         rest = gb_text_after(rest, ".")) {
        gb_bytes with_dot = gb_bytes_at(rest.data - 1, 1 + gb_text_before(rest, ".").size);
        if (gb_file_kind_for_loaders(with_dot) != GB_FILE_OTHER ||
            gb_name_has_suffix(with_dot, ".eval .lance .tsfile"))
            return true;
    }
    return false;
}

/* A loader's filter looks at the whole path, for its own suffix or .zip before a dot or the end. */
static gb_ways ways_in_folders(gb_bytes path)
{
    gb_ways found = {0};
    for (gb_bytes rest = gb_path_folder(path); rest.size > 0; rest = gb_text_after(rest, "/")) {
        gb_bytes folder = gb_text_before(rest, "/");
        const uint8_t *dot = folder.data ? memrchr(folder.data, '.', folder.size) : NULL;
        add_text_ways(&found, gb_bytes_slice(folder, 0, dot ? (size_t)(dot - folder.data) : 0));
    }
    found.files[GB_WAY_FOREIGN] += gb_text_has(path, ".zip.");
    return found;
}

/* Whether its path lets a loader of text keep a file that we read as another kind, as with a.csv.tar. */
static bool misleads(gb_bytes path, gb_file_kind kind)
{
    gb_ways named = ways_in_folders(path);
    gb_ways own = {0};
    add_text_ways(&named, path);
    add_kind(&own, kind);
    own.files[GB_WAY_TSV] = kind == GB_FILE_CSV && gb_text_has(gb_path_name(path), ".tsv");
    for (gb_way way = 0; way < GB_WAY_BINARY; way++) {
        if (named.files[way] > 0 && own.files[way] == 0)
            return true;
    }
    return false;
}

void gb_ways_add_file(gb_ways *ways, gb_bytes path)
{
    gb_ways_add(ways, path);
    ways->has_name_of_two |= misleads(path, gb_file_kind_of(path));
}

/* A zip's own name has a vote too. */
void gb_ways_add_zip(gb_ways *ways, gb_bytes path, gb_file_kind kind)
{
    add_kind(ways, kind);
    if (misleads(path, kind)) {
        add_text_ways(ways, path);
        ways->has_name_of_two = true;
    }
}

static bool lies_in_misleading_folder(gb_bytes path)
{
    return misleads(gb_path_folder(path), gb_file_kind_for_loaders(path));
}

gb_ways gb_ways_of_strays(const gb_listing *listing)
{
    gb_ways strays = {0};
    for (size_t i = 0; i < listing->count; i++) {
        gb_bytes name = gb_path_name(listing->paths[i]);
        if (gb_file_kind_of(name) != GB_FILE_OTHER)
            continue;
        add_text_ways(&strays, name);
        /* Such an archive need not win the vote to be read. */
        bool is_archive = gb_text_has(name, ".tar.") || gb_text_has(name, ".zip.");
        bool is_seen = has_data_suffix(name) || add_text_ways(&(gb_ways){0}, name);
        if (is_archive || (is_seen && lies_in_misleading_folder(listing->paths[i])))
            strays.files[GB_WAY_FOREIGN] += VOTERS;
    }
    return strays;
}

/* In whatever order the files come, the commonest suffix that is not text has at least this many votes. */
static size_t fewest_binary_votes(const gb_ways *matched, const gb_ways *strays)
{
    size_t places = VOTERS;
    for (gb_way way = 0; way < GB_WAY_BINARY; way++)
        places -= GB_MIN(places, matched->files[way] + strays->files[way]);
    return GB_MIN(places, matched->files[GB_WAY_BINARY]) / GB_MAX(matched->suffix_count, 1);
}

unsigned gb_ways_that_may_win(const gb_ways *matched, const gb_ways *strays)
{
    unsigned winners = 0;
    size_t needed = GB_MAX(fewest_binary_votes(matched, strays), 1);
    for (gb_way way = 0; way < GB_WAY_BINARY; way++)
        winners |= (unsigned)(matched->files[way] + strays->files[way] >= needed) << way;
    return winners;
}

bool gb_ways_may_differ(unsigned winners, const gb_ways *matched, const gb_ways *strays, bool reads_all)
{
    unsigned present = 0;
    for (gb_way way = 0; way < GB_WAYS; way++)
        present |= (unsigned)(matched->files[way] + strays->files[way] > 0) << way;
    unsigned delimited = 1U << GB_WAY_CSV | 1U << GB_WAY_TSV;
    if (winners & 1U << GB_WAY_FOREIGN || (winners != 0 && matched->has_name_of_two))
        return true;
    if (!reads_all)
        return (winners & delimited) && (present & delimited) == delimited;
    return winners != 0 && __builtin_popcount(winners | present) > 1;
}

bool gb_table_is_disguised(gb_bytes path, gb_value format)
{
    static const struct {
        const char *format;
        gb_file_kind kind;
    } tables[] = {
        {"parquet", GB_FILE_PARQUET}, {"arrow", GB_FILE_ARROW}, {"hdf5", GB_FILE_HDF5}, {"tar", GB_FILE_TAR}};
    gb_file_kind named = gb_file_kind_for_loaders(path);
    bool is_seen = has_data_suffix(path) || add_text_ways(&(gb_ways){0}, path);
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
