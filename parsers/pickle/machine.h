/* The pickle machine. It has a real stack and memo, so it knows exactly what a loader would import, and it
 * imports and calls nothing.
 *
 * A function here that returns false has set the machine's `fault`. That is reported by gb_pickle_judge,
 * after the imports that a loader would have made by then.
 */
#pragma once

#include "parsers/core/parse.h"
#include "parsers/pickle/memo.h"
#include "parsers/table/names.h"
#include "worker/base/cursor.h"
#include "worker/wire/families/model.h"

typedef struct gb_import {
    gb_bytes key;    /* in the machine's index */
    gb_bytes module; /* after the renaming of Python 2's names */
    gb_bytes name;
    const struct gb_known_import *known; /* NULL if we do not know what it does */
    bool is_called;
    const char *misuse; /* how a known one was used as no sound pickle uses it */
} gb_import;

/* The storages that the persistent ids of one torch checkpoint have named. All zero is none. */
typedef struct {
    bool is_legacy;
    gb_name_index index;
    gb_name_index view_keys;
    gb_buffer list; /* of pointers to gb_storage */
} gb_storages;

/* Within an HDF5 file the loader is PyTables, and pandas acts on the value of an attribute. */
typedef enum {
    GB_PICKLE_ELSEWHERE,
    GB_PICKLE_IN_ATTRIBUTE,
    GB_PICKLE_IN_ROW,
} gb_pickle_place;

/* The values in batches of a long list's items. See batches.h. */
typedef struct {
    gb_region region;     /* of the latest batches */
    uint64_t offset;      /* of the first of those */
    uint64_t value_bytes; /* their share of the machine's */
    bool is_needed;       /* something outside the region may point into it */
    gb_buffer kept;       /* earlier regions that were needed */
    size_t marks;         /* the open batch's own, and those above it; 0 between batches */
    struct {
        gb_region *region;
        uint64_t value_bytes;
        size_t imports_size;
    } before; /* the machine's, when the batch began */
} gb_batches;

/* The first eight fields are the caller's to set. One machine may load several pickles, and gathers their
 * imports. */
typedef struct {
    gb_parse *parse;
    gb_bytes member;       /* for the place of findings, if the pickle is a member with no parse of its own */
    gb_storages *storages; /* NULL unless torch is the loader */
    gb_region *region;     /* for the values, if not the parse's */
    uint64_t room;         /* about how much memory it may take; 0 for all */
    gb_pickle_place place;
    bool is_joblib;        /* arrays may lie in the stream */
    bool ignores_padding;  /* before them, as joblib did until 1.2 */
    bool has_raw_arrays;   /* an array did lie there */
    uint64_t early_end;    /* of the first padded array, if its padding is taken for values; or 0 */
    bool has_guarded_dict; /* one that is frozen, or whose items are attributes */
    bool has_several;      /* one pickle has followed another */
    gb_memo kept_memo;     /* what one Unpickler would hold that loaded all of them in turn */
    gb_batches batches;
    gb_name_index import_index;
    gb_buffer imports; /* pointers to gb_import, in the order of their first use */
    const uint8_t *start;
    uint64_t size; /* of all that was given to it */
    uint64_t work;
    uint64_t value_bytes; /* about how much the region holds */
    unsigned nesting;
    uint64_t offset;               /* of the latest opcode */
    uint64_t unnumbered_gets;      /* after a MEMOIZE, whose place depends on what else is in the memo */
    const char *other_reading;     /* why another loader could import what this one does not; or NULL */
    const char *unchecked_reading; /* the same, where a sound file may give the sign by chance */
    struct {
        const gb_code *code;
        const char *reason;
        bool stops_all; /* no loader gets further */
    } fault;
} gb_pickle;

void gb_pickle_clear(gb_pickle *machine);
/* A cursor for the loads that follow. The bytes outlive the values. */
gb_cursor gb_pickle_start(gb_pickle *machine, gb_bytes bytes);
/* Runs one pickle, with a memo of its own, and leaves the cursor after its STOP. */
GB_MUST_USE bool gb_pickle_load(gb_pickle *machine, gb_cursor *cursor, gb_py *ret_value);
/* Runs pickles until only padding is left, as a program that loads from one file again would. Gives the
 * value of a lone pickle, and a list for several. */
GB_MUST_USE bool gb_pickle_load_all(gb_pickle *machine, gb_cursor *cursor, gb_py *ret_value);

/* Sets the fault, unless there is one, and returns false. */
static inline bool gb_pickle_fail(gb_pickle *machine, const gb_code *code, const char *reason)
{
    if (!machine->fault.code) {
        machine->fault.code = code;
        machine->fault.reason = reason;
    }
    return false;
}

/* The same, where every loader is sure to stop too. */
static inline bool gb_pickle_fail_all(gb_pickle *machine, const char *reason)
{
    machine->fault.stops_all |= !machine->fault.code;
    return gb_pickle_fail(machine, GB_MALFORMED_PICKLE, reason);
}

/* Pays for work that the memo lets a few bytes ask for again and again. */
GB_MUST_USE bool gb_pickle_spend(gb_pickle *machine, uint64_t work);
/* Counts what the region was given to hold. */
void gb_pickle_count_values(gb_pickle *machine, size_t objects, size_t items);
/* Fails if the values and `buffer_bytes` of stack and memo may outgrow the machine's room. */
GB_MUST_USE bool gb_pickle_check_room(gb_pickle *machine, size_t buffer_bytes);

static inline gb_region *gb_pickle_region(const gb_pickle *machine)
{
    return machine->region ? machine->region : &machine->parse->region;
}
