/* glovebox: parse untrusted files in sealed worker processes.
 *
 * Make a pool, describe a request, submit an input, then take the job's data and its report. A rejected
 * artifact is a successful call whose report says why; a gb_status says only whether the call worked.
 *
 * A pool may be used from many threads at once. A job belongs to one thread at a time, except for
 * gb_job_cancel. A child made by fork must make its own pool and leave the inherited one alone. The
 * library installs no signal handler, reaps only its own children and prints nothing.
 */
#ifndef GLOVEBOX_H
#define GLOVEBOX_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define GB_PUBLIC __attribute__((visibility("default")))
#define GB_MUST_USE __attribute__((warn_unused_result))

/* ---- Values: the typed tree of a report. They borrow from their owner. ---- */

typedef enum {
    GB_ABSENT, /* what a failed look-up gives; every accessor accepts it */
    GB_NULL,
    GB_BOOL,
    GB_INT,
    GB_UINT,   /* above INT64_MAX */
    GB_BIGINT, /* beyond 64 bits: gb_value_text gives the decimal digits */
    GB_FLOAT,
    GB_TEXT, /* valid UTF-8 */
    GB_BYTES,
    GB_LIST,
    GB_MAP, /* text keys, in order */
} gb_kind;

typedef struct {
    const uint8_t *at;
} gb_value;

typedef struct {
    const uint8_t *at;
    size_t left;
} gb_iter;

/* An accessor gives zero, false or "" for a value of another kind. */
GB_PUBLIC gb_kind gb_value_kind(gb_value value);
GB_PUBLIC bool gb_value_bool(gb_value value);
GB_PUBLIC int64_t gb_value_int(gb_value value);
GB_PUBLIC uint64_t gb_value_uint(gb_value value);
GB_PUBLIC double gb_value_float(gb_value value); /* also converts GB_INT and GB_UINT */
/* Ends in a NUL, and may hold others: gb_value_size gives the length. */
GB_PUBLIC const char *gb_value_text(gb_value value);
/* Bytes of a text, items of a list, or entries of a map. */
GB_PUBLIC size_t gb_value_size(gb_value value);
GB_PUBLIC gb_value gb_value_get(gb_value map, const char *key);
/* Yields a list's items, or a map's keys and values in turn, then GB_ABSENT. */
GB_PUBLIC gb_iter gb_value_iter(gb_value container);
GB_PUBLIC gb_value gb_iter_next(gb_iter *iter);

#ifdef __cplusplus
}
#endif
#endif
