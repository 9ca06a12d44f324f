#include "parsers/array/npy.h"

#include <inttypes.h>

#include "parsers/array/formats.h"
#include "parsers/array/npy_header.h"
#include "parsers/array/read.h"
#include "parsers/pickle/judge.h"
#include "parsers/pickle/walk.h"
#include "worker/base/cursor.h"
#include "worker/wire/families/model.h"

#define PREAMBLE_BYTES 12
/* NumPy itself stops at 10,000 unless told otherwise. */
#define MAX_HEADER_BYTES (4 * GB_MIB)

static bool read_header(gb_stored_array *stored)
{
    gb_parse *parse = stored->array.parse;
    gb_source *source = stored->source;
    const gb_where *where =
        GB_AT(.object = stored->array.path, .offset = source->position, .has_offset = true);
    if (!gb_source_fill(source, PREAMBLE_BYTES))
        return false;
    gb_cursor cursor = gb_cursor_over(source->window);
    uint8_t version[2];
    uint32_t size = 0;
    if (!gb_cursor_accept(&cursor, GB_NPY_MAGIC))
        return gb_fail(parse, GB_MALFORMED_NPY, where, "it has no npy signature");
    if (!gb_cursor_copy(&cursor, version, 2) || !gb_cursor_copy(&cursor, &size, version[0] == 1 ? 2 : 4))
        return gb_fail(parse, GB_MALFORMED_TRUNCATED, where, "in the header");
    if (version[0] < 1 || version[0] > 3 || version[1] != 0)
        return gb_fail(parse, GB_UNSUPPORTED_ARRAY, where, "npy version %u.%u", version[0], version[1]);
    if (size > MAX_HEADER_BYTES)
        return gb_fail(parse, GB_MALFORMED_NPY, where, "it claims %" PRIu32 " bytes", size);
    gb_source_consume(source, source->window.size - cursor.left);
    if (!gb_source_fill(source, size))
        return false;
    if (source->window.size < size)
        return gb_fail(parse, GB_MALFORMED_TRUNCATED, where, "in the header");
    gb_bytes text = gb_bytes_slice(source->window, 0, size);
    gb_source_consume(source, size);
    stored->offset = source->position;
    return gb_npy_header_read(stored, text, version[0] == 3);
}

/* The values of an array of objects are one pickle. */
static bool scan_objects(gb_parse *parse, gb_source *source, gb_array *array)
{
    array->refusal = GB_UNSUPPORTED_ARRAY;
    array->reason = "it holds Python objects";
    return gb_source_fill(source, SIZE_MAX) && gb_pickle_check(parse, source->window) &&
           gb_source_drain(source);
}

/* Leaves the source after the values; after a pickle, which does not say how long it is, at the end. */
static bool scan_one(gb_parse *parse, gb_source *source, gb_bytes path, gb_stored_array *ret_stored)
{
    *ret_stored = (gb_stored_array){
        .array = {.parse = parse, .path = path, .is_stored = true, .fetch = gb_stored_fetch},
        .source = source,
    };
    gb_array *array = &ret_stored->array;
    if (!read_header(ret_stored))
        return false;
    array->layout = ret_stored->is_fortran ? "fortran" : "contiguous";
    if (array->refusal == GB_CODE_EXEC_OBJECT_ARRAY && gb_pickles_of(parse) != GB_PICKLES_REJECT)
        return scan_objects(parse, source, array);
    if (array->refusal) {
        gb_add_finding(parse, array->refusal, GB_AT(.object = path), NULL);
        return gb_source_drain(source);
    }
    uint64_t size = gb_times(gb_array_span(array, 0), array->element.size);
    if (!gb_source_seek(source, gb_plus(ret_stored->offset, size)))
        return false;
    uint64_t found = source->position - ret_stored->offset;
    return found == size || gb_fail(parse, GB_MALFORMED_TRUNCATED, GB_AT(.object = path),
                                    "the values take %" PRIu64 " bytes, and there are %" PRIu64, size, found);
}

static bool may_begin_pickle(gb_bytes head)
{
    GB_AUTO(gb_pickle_walk) walk = {.size = UINT64_MAX};
    return gb_pickle_walk_feed(&walk, head) != GB_WALK_OTHER || walk.seen.stop || walk.seen.effect;
}

/* A pickle too slight to be told from text may still call something, or bring the next load to an array. */
static bool is_slight_pickle(gb_bytes rest)
{
    GB_AUTO(gb_pickle_walk) walk = {.size = rest.size};
    gb_pickle_walk_feed(&walk, rest);
    if (gb_pickle_walk_may_act(&walk))
        return true;
    return walk.seen.stop && memmem(rest.data, rest.size, GB_NPY_MAGIC.data, GB_NPY_MAGIC.size);
}

/* A further load takes whatever has no signature for a pickle. */
static bool scan_rest(gb_parse *parse, gb_source *source, gb_bytes path)
{
    if (!gb_source_fill(source, GB_SAMPLE_BYTES))
        return false;
    if (!may_begin_pickle(source->window))
        return true;
    if (!gb_source_fill(source, SIZE_MAX))
        return false;
    if (!gb_is_pickle(source->window) && !is_slight_pickle(source->window))
        return true;
    if (gb_pickles_of(parse) != GB_PICKLES_REJECT)
        return gb_pickle_check(parse, source->window);
    gb_add_finding(parse, GB_CODE_EXEC_PICKLE, GB_AT(.object = path), "it follows the array");
    return true;
}

bool gb_npy_scan(gb_parse *parse, gb_source *source, gb_bytes path, gb_stored_array *ret_stored)
{
    if (!scan_one(parse, source, path, ret_stored) || !gb_source_fill(source, PREAMBLE_BYTES))
        return false;
    if (source->window.size > 0)
        gb_add_finding(parse, GB_NOTE_AFTER_ARRAY,
                       GB_AT(.object = path, .offset = source->position, .has_offset = true), NULL);
    /* Saving to one open file again appends an array, and loading from it again unpickles that one. */
    while (gb_bytes_starts(source->window, GB_NPY_MAGIC)) {
        gb_stored_array later;
        if (!gb_charge_member(parse) || !scan_one(parse, source, path, &later) ||
            !gb_source_fill(source, PREAMBLE_BYTES))
            return false;
    }
    return scan_rest(parse, source, path) && gb_source_drain(source);
}

static gb_match detect(const gb_sample *sample)
{
    return gb_bytes_starts(sample->head, GB_NPY_MAGIC) ? GB_MATCH_MAGIC : GB_MATCH_NONE;
}

static bool parse_npy(gb_parse *parse, gb_source *source)
{
    GB_AUTO(gb_stored_array) stored = {0};
    gb_array *array = &stored.array;
    if (!gb_npy_scan(parse, source, GB_LITERAL(""), &stored))
        return false;
    gb_arrays_list(parse, &array, 1);
    gb_tape_end(&parse->result);
    return gb_arrays_send(parse, source, &array, 1);
}

const gb_format gb_npy_format = {
    .name = "npy",
    .suffixes = ".npy",
    .gives = GB_GIVES_ARRAYS,
    .abilities = GB_CAN_READ,
    .detect = detect,
    .parse = parse_npy,
};
