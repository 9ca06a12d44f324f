/* Tells a pickle from other bytes, by following its opcodes for as long as a loader would. It builds nothing
 * and keeps no argument, so it can follow a stream of any length. */
#pragma once

#include "worker/base/buffer.h"

typedef enum {
    GB_WALK_GOES_ON,
    GB_WALK_PICKLE,
    GB_WALK_OTHER,
} gb_walk_verdict;

/* Only `size` and `is_promised` are the caller's to set. The rest starts as zeros. */
typedef struct {
    uint64_t size;    /* of all the bytes, or UINT64_MAX if that is not known */
    bool is_promised; /* the file's name says that it is a pickle, so any import settles it */
    gb_walk_verdict verdict;
    uint64_t position;
    uint64_t steps;
    size_t depth;    /* of the stack, above the last mark */
    gb_buffer marks; /* the depth beneath each */
    struct {
        bool protocol, frame, string, container, import, memo;
        bool paths;         /* a protocol with paths of attributes was chosen, perhaps late */
        bool common_module; /* an import names one */
        bool common_object; /* an import names something of Python's that a pickle could change */
        bool effect;        /* an import may be a program, or has been called, changed or returned */
        bool counted_start; /* the first opcode is a string with one byte for its length */
        bool stop;          /* a loader could return a value, whatever follows */
        bool binary;        /* an opcode that text cannot hold */
        bool end;           /* a pickle has ended with nothing left over, and only white space has followed */
    } seen;
    /* The opcode whose argument is being read. */
    struct {
        uint8_t byte;
        unsigned digits_left;
        unsigned lines_left;
        uint64_t number;
        uint64_t bytes_left;
        uint64_t line_size;
        uint64_t checked_size; /* of the module, up to and with its first odd byte */
        bool is_last;          /* every loader fails on it */
        uint8_t last;          /* of the line */
        uint8_t start[32];     /* of the line */
        bool is_odd;           /* the line is not the number or the name that it should be */
        enum {
            GB_MODULE_OTHER,
            GB_MODULE_COMMON,
            GB_MODULE_WORD
        } module;
        uint8_t module_end[sizeof ".__main__" - 1];
        bool names_main;
        bool has_package; /* a sound name and a dot begin the module */
        bool is_cut;      /* a NUL has ended the number or the module */
    } op;
} gb_pickle_walk;

void gb_pickle_walk_clear(gb_pickle_walk *walk);
gb_walk_verdict gb_pickle_walk_feed(gb_pickle_walk *walk, gb_bytes piece);
/* The answer, once there is a verdict or all bytes have been fed. */
bool gb_pickle_walk_found(const gb_pickle_walk *walk);
/* Whether a loader could do more than import a module, if it has one of that name. Words may pass this. */
bool gb_pickle_walk_may_act(const gb_pickle_walk *walk);

/* `bytes` is the whole of what may be a pickle. */
bool gb_is_pickle(gb_bytes bytes);
/* Whether a loader could use or get something that it imports from their start. A list of words may pass
 * this. */
bool gb_may_unpickle_to_import(gb_bytes bytes);
/* Whether a loader could get text from their start. Prose may pass this by chance. */
bool gb_may_unpickle_to_text(gb_bytes bytes);
