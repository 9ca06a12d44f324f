#include "parsers/pickle/detect.h"

#include <zlib.h>

#include "parsers/pickle/joblib_zlib.h"
#include "parsers/pickle/judge.h"
#include "parsers/pickle/walk.h"

#define INFLATED_BYTES (4 * GB_KIB)

/* Text has some of these suffixes too, so they count only for a caller who expects checkpoints. "storages" is
 * what torch loads first from a tar. */
static bool is_promised(const gb_parse *parse)
{
    return gb_name_has_suffix(parse->name, GB_PICKLE_SUFFIXES) || gb_bytes_is(parse->name, "storages") ||
           (gb_pickles_of(parse) != GB_PICKLES_REJECT &&
            gb_name_has_suffix(parse->name, GB_CHECKPOINT_SUFFIXES));
}

static gb_match weak_match_of(const gb_pickle_walk *walk)
{
    if (gb_pickle_walk_found(walk))
        return GB_MATCH_WEAK_MAGIC;
    return gb_pickle_walk_may_act(walk) ? GB_MATCH_CHANCE : GB_MATCH_NONE;
}

static gb_match match_of(const gb_parse *parse, gb_bytes head, uint64_t size)
{
    GB_AUTO(gb_pickle_walk)
    walk = {.size = size, .is_promised = is_promised(parse)};
    if (gb_pickle_walk_feed(&walk, head) == GB_WALK_GOES_ON && head.size < size)
        return gb_name_has_suffix(parse->name, GB_PICKLE_SUFFIXES) && walk.steps > 0 ? GB_MATCH_NAME
                                                                                     : GB_MATCH_UNDECIDED;
    return walk.seen.protocol && gb_pickle_walk_found(&walk) ? GB_MATCH_MAGIC : weak_match_of(&walk);
}

gb_match gb_pickle_detect(const gb_sample *sample)
{
    if (!gb_joblib_is_packed(sample->head))
        return match_of(sample->parse, sample->head, sample->is_whole ? sample->head.size : sample->size);
    uint8_t inflated[INFLATED_BYTES] = {0};
    uLongf size = sizeof inflated;
    gb_bytes stream = gb_bytes_slice(sample->head, gb_joblib_tag_size(sample->head), GB_SAMPLE_BYTES);
    bool has_ended = uncompress(inflated, &size, stream.data, stream.size) == Z_OK;
    return match_of(sample->parse, gb_bytes_at(inflated, size), has_ended ? size : UINT64_MAX);
}

static bool walk_source(gb_source *source, gb_match *ret_match)
{
    GB_AUTO(gb_pickle_walk) walk = {.size = UINT64_MAX, .is_promised = is_promised(source->parse)};
    gb_bytes piece;
    do {
        if (!gb_source_next(source, UINT64_MAX, &piece))
            return false;
    } while (piece.size > 0 && gb_pickle_walk_feed(&walk, piece) == GB_WALK_GOES_ON);
    *ret_match = weak_match_of(&walk);
    return true;
}

bool gb_pickle_probe(gb_source *source, gb_match *ret_match)
{
    if (!gb_source_fill(source, GB_JOBLIB_HEAD_BYTES))
        return false;
    if (!gb_joblib_is_packed(source->window))
        return walk_source(source, ret_match);
    GB_AUTO(gb_source) plain = gb_joblib_unpack(source);
    return walk_source(&plain, ret_match);
}
