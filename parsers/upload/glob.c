#include "parsers/upload/glob.h"

#include "parsers/text/text.h"
#include "worker/base/utf8.h"

typedef struct {
    uint32_t first;
    uint32_t last;
} range;

typedef struct {
    gb_bytes ranges;
    bool is_negated;
} character_set;

gb_bytes gb_glob_prefix(gb_bytes pattern)
{
    return gb_text_before(gb_text_before(gb_text_before(pattern, "*"), "?"), "[");
}

static uint32_t take_character(gb_bytes *text)
{
    uint32_t character = text->data ? text->data[0] : 0;
    size_t size = gb_utf8_decode(*text, &character);
    *text = gb_bytes_slice(*text, GB_MAX(size, 1), SIZE_MAX);
    return character;
}

static range take_range(gb_bytes *ranges)
{
    uint32_t first = take_character(ranges);
    if (ranges->size < 2 || ranges->data[0] != '-')
        return (range){first, first};
    take_character(ranges);
    return (range){first, take_character(ranges)};
}

static bool set_matches(character_set set, uint32_t character)
{
    bool has_it = false;
    while (set.ranges.size > 0 && !has_it) {
        range each = take_range(&set.ranges);
        has_it = character >= each.first && character <= each.last;
    }
    return has_it != set.is_negated;
}

/* `pattern` follows a bracket. If that is never closed, nothing is taken. */
static bool take_set(gb_bytes *pattern, character_set *ret_set)
{
    bool is_negated = gb_bytes_starts(*pattern, GB_LITERAL("!"));
    gb_bytes ranges = gb_bytes_slice(*pattern, is_negated, SIZE_MAX);
    size_t end = gb_text_find(gb_bytes_slice(ranges, 1, SIZE_MAX), "]");
    if (end == SIZE_MAX)
        return false;
    *ret_set = (character_set){gb_bytes_slice(ranges, 0, end + 1), is_negated};
    *pattern = gb_bytes_slice(ranges, end + 2, SIZE_MAX);
    return true;
}

/* Takes one element other than `*` off the pattern. A bracket that is never closed stands for itself. */
static bool take_match(gb_bytes *pattern, uint32_t character)
{
    character_set set;
    uint32_t wanted = take_character(pattern);
    if (wanted == '[' && take_set(pattern, &set))
        return set_matches(set, character);
    return wanted == '?' || wanted == character;
}

/* On a mismatch only the latest star takes more, since it can cover whatever an earlier one could. */
static bool part_matches(gb_bytes pattern, gb_bytes name)
{
    gb_bytes after_star = {0};
    gb_bytes untaken = {0};
    while (name.size > 0 || gb_bytes_starts(pattern, GB_LITERAL("*"))) {
        if (gb_bytes_starts(pattern, GB_LITERAL("*"))) {
            pattern = gb_bytes_slice(pattern, 1, SIZE_MAX);
            after_star = pattern;
            untaken = name;
        } else if (pattern.size == 0 || !take_match(&pattern, take_character(&name))) {
            if (untaken.size == 0)
                return false;
            take_character(&untaken);
            pattern = after_star;
            name = untaken;
        }
    }
    return pattern.size == 0;
}

/* The same, with parts for characters and `**` for the star. */
bool gb_glob_matches(gb_bytes pattern, gb_bytes path)
{
    gb_bytes after_stars = {0};
    gb_bytes untaken = {0};
    while (path.size > 0) {
        gb_bytes part = gb_text_before(pattern, "/");
        bool has_part = pattern.size > 0;
        pattern = gb_text_after(pattern, "/");
        if (gb_bytes_is(part, "**")) {
            after_stars = pattern;
            untaken = path;
        } else if (has_part && part_matches(part, gb_text_before(path, "/"))) {
            path = gb_text_after(path, "/");
        } else if (untaken.size > 0) {
            untaken = gb_text_after(untaken, "/");
            pattern = after_stars;
            path = untaken;
        } else {
            return false;
        }
    }
    return pattern.size == 0;
}

/* Python cuts out a range that runs backwards, which can bring a ! to the front. */
static bool runs_backwards(gb_bytes ranges)
{
    while (ranges.size > 0) {
        range each = take_range(&ranges);
        if (each.first > each.last)
            return true;
    }
    return false;
}

/* To fsspec a set can match a slash. That needs a search of any depth, and a name that ends just before. */
static bool has_odd_set(gb_bytes part, bool is_of_any_depth)
{
    character_set set;
    for (gb_bytes rest = gb_text_after(part, "["); take_set(&rest, &set); rest = gb_text_after(rest, "[")) {
        bool is_first = set.ranges.data == part.data + 1 + set.is_negated;
        if (runs_backwards(set.ranges) || (is_of_any_depth && !is_first && set_matches(set, '/')))
            return true;
    }
    return false;
}

/* fsspec compares the pattern as it is spelled with the paths that it finds beneath the prefix. */
bool gb_glob_is_usual(gb_bytes pattern)
{
    gb_bytes wild = gb_bytes_slice(pattern, gb_glob_prefix(pattern).size, SIZE_MAX);
    bool is_of_any_depth = gb_text_has(pattern, "**");
    if (wild.size > 0 && gb_text_has(pattern, "//"))
        return false;
    if (gb_text_has(wild, "/./") || gb_bytes_ends(wild, GB_LITERAL("/.")))
        return false;
    for (; pattern.size > 0; pattern = gb_text_after(pattern, "/")) {
        if (has_odd_set(gb_text_before(pattern, "/"), is_of_any_depth))
            return false;
    }
    return true;
}
