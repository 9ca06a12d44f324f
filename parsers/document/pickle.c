/* Protocols 0 and 1 have no signature and may be plain text, so the walk follows the depth of the stack too:
 * prose soon pops what it never pushed. Lib/pickletools.py in CPython describes the opcodes. */
#include "parsers/document/pickle.h"

#include <zlib.h>

#include "parsers/document/formats.h"
#include "parsers/document/text.h"
#include "worker/wire/cursor.h"
#include "worker/wire/families/document.h"

#define HIGHEST_PROTOCOL 5
/* So many sound opcodes settle it, after a protocol's number and without one. */
#define STEPS_WITH_PROTOCOL 4
#define STEPS_WITHOUT_PROTOCOL 64
#define INFLATED_BYTES (4 * GB_KIB)

typedef enum {
    FIXED,   /* `size` bytes */
    COUNTED, /* a length of `size` bytes, then so many */
    LINE,
    NUMBER_LINE,
    QUOTED_LINE,
    NAME_LINES, /* a module and a name */
} argument;

enum {
    KNOWN = 1,
    TO_MARK = 2, /* pops everything down to the last mark first */
    TUPLE = 4,
    IMPORTS = 8,
    CALLS = 16,
    STRING = 32,
};

typedef struct {
    uint8_t flags;
    uint8_t pops;
    uint8_t pushes;
    uint8_t argument;
    uint8_t size;
} opcode;

static const opcode opcodes[256] = {
    ['('] = {KNOWN},                                               /* MARK */
    ['.'] = {KNOWN, 1},                                            /* STOP */
    ['0'] = {KNOWN, 1},                                            /* POP */
    ['1'] = {KNOWN | TO_MARK},                                     /* POP_MARK */
    ['2'] = {KNOWN, 1, 2},                                         /* DUP */
    ['F'] = {KNOWN, 0, 1, NUMBER_LINE},                            /* FLOAT */
    ['I'] = {KNOWN, 0, 1, NUMBER_LINE},                            /* INT */
    ['L'] = {KNOWN, 0, 1, NUMBER_LINE},                            /* LONG */
    ['J'] = {KNOWN, 0, 1, FIXED, 4},                               /* BININT */
    ['K'] = {KNOWN, 0, 1, FIXED, 1},                               /* BININT1 */
    ['M'] = {KNOWN, 0, 1, FIXED, 2},                               /* BININT2 */
    ['G'] = {KNOWN, 0, 1, FIXED, 8},                               /* BINFLOAT */
    ['N'] = {KNOWN, 0, 1},                                         /* NONE */
    ['P'] = {KNOWN, 0, 1, LINE},                                   /* PERSID */
    ['Q'] = {KNOWN, 1, 1},                                         /* BINPERSID */
    ['R'] = {KNOWN | CALLS, 2, 1},                                 /* REDUCE */
    ['S'] = {KNOWN | STRING, 0, 1, QUOTED_LINE},                   /* STRING */
    ['T'] = {KNOWN | STRING, 0, 1, COUNTED, 4},                    /* BINSTRING */
    ['U'] = {KNOWN | STRING, 0, 1, COUNTED, 1},                    /* SHORT_BINSTRING */
    ['V'] = {KNOWN | STRING, 0, 1, LINE},                          /* UNICODE */
    ['X'] = {KNOWN | STRING, 0, 1, COUNTED, 4},                    /* BINUNICODE */
    ['B'] = {KNOWN, 0, 1, COUNTED, 4},                             /* BINBYTES */
    ['C'] = {KNOWN, 0, 1, COUNTED, 1},                             /* SHORT_BINBYTES */
    ['a'] = {KNOWN, 2, 1},                                         /* APPEND */
    ['b'] = {KNOWN | CALLS, 2, 1},                                 /* BUILD */
    ['c'] = {KNOWN | IMPORTS, 0, 1, NAME_LINES},                   /* GLOBAL */
    ['d'] = {KNOWN | TO_MARK, 0, 1},                               /* DICT */
    ['}'] = {KNOWN, 0, 1},                                         /* EMPTY_DICT */
    ['e'] = {KNOWN | TO_MARK, 1, 1},                               /* APPENDS */
    ['g'] = {KNOWN, 0, 1, NUMBER_LINE},                            /* GET */
    ['h'] = {KNOWN, 0, 1, FIXED, 1},                               /* BINGET */
    ['j'] = {KNOWN, 0, 1, FIXED, 4},                               /* LONG_BINGET */
    ['i'] = {KNOWN | TO_MARK | IMPORTS | CALLS, 0, 1, NAME_LINES}, /* INST */
    ['l'] = {KNOWN | TO_MARK, 0, 1},                               /* LIST */
    [']'] = {KNOWN, 0, 1},                                         /* EMPTY_LIST */
    ['o'] = {KNOWN | TO_MARK | CALLS, 0, 1},                       /* OBJ */
    ['p'] = {KNOWN, 1, 1, NUMBER_LINE},                            /* PUT */
    ['q'] = {KNOWN, 1, 1, FIXED, 1},                               /* BINPUT */
    ['r'] = {KNOWN, 1, 1, FIXED, 4},                               /* LONG_BINPUT */
    ['s'] = {KNOWN, 3, 1},                                         /* SETITEM */
    ['t'] = {KNOWN | TO_MARK | TUPLE, 0, 1},                       /* TUPLE */
    [')'] = {KNOWN | TUPLE, 0, 1},                                 /* EMPTY_TUPLE */
    ['u'] = {KNOWN | TO_MARK, 1, 1},                               /* SETITEMS */
    [0x80] = {KNOWN, 0, 0, FIXED, 1},                              /* PROTO */
    [0x81] = {KNOWN | CALLS, 2, 1},                                /* NEWOBJ */
    [0x82] = {KNOWN | IMPORTS, 0, 1, FIXED, 1},                    /* EXT1 */
    [0x83] = {KNOWN | IMPORTS, 0, 1, FIXED, 2},                    /* EXT2 */
    [0x84] = {KNOWN | IMPORTS, 0, 1, FIXED, 4},                    /* EXT4 */
    [0x85] = {KNOWN | TUPLE, 1, 1},                                /* TUPLE1 */
    [0x86] = {KNOWN | TUPLE, 2, 1},                                /* TUPLE2 */
    [0x87] = {KNOWN | TUPLE, 3, 1},                                /* TUPLE3 */
    [0x88] = {KNOWN, 0, 1},                                        /* NEWTRUE */
    [0x89] = {KNOWN, 0, 1},                                        /* NEWFALSE */
    [0x8A] = {KNOWN, 0, 1, COUNTED, 1},                            /* LONG1 */
    [0x8B] = {KNOWN, 0, 1, COUNTED, 4},                            /* LONG4 */
    [0x8C] = {KNOWN | STRING, 0, 1, COUNTED, 1},                   /* SHORT_BINUNICODE */
    [0x8D] = {KNOWN | STRING, 0, 1, COUNTED, 8},                   /* BINUNICODE8 */
    [0x8E] = {KNOWN, 0, 1, COUNTED, 8},                            /* BINBYTES8 */
    [0x8F] = {KNOWN, 0, 1},                                        /* EMPTY_SET */
    [0x90] = {KNOWN | TO_MARK, 1, 1},                              /* ADDITEMS */
    [0x91] = {KNOWN | TO_MARK, 0, 1},                              /* FROZENSET */
    [0x92] = {KNOWN | CALLS, 3, 1},                                /* NEWOBJ_EX */
    [0x93] = {KNOWN | IMPORTS, 2, 1},                              /* STACK_GLOBAL */
    [0x94] = {KNOWN, 1, 1},                                        /* MEMOIZE */
    [0x95] = {KNOWN, 0, 0, FIXED, 8},                              /* FRAME */
    [0x96] = {KNOWN, 0, 1, COUNTED, 8},                            /* BYTEARRAY8 */
    [0x97] = {KNOWN, 0, 1},                                        /* NEXT_BUFFER */
    [0x98] = {KNOWN, 1, 1},                                        /* READONLY_BUFFER */
};

typedef enum {
    GOING,
    BROKEN,
    CUT, /* the bytes end first */
    STOPPED,
    CALLED, /* what it imported would have been called by now, whatever follows */
} outcome;

typedef struct {
    gb_cursor rest;
    size_t steps;
    size_t depth;    /* above the last mark */
    gb_buffer marks; /* the depth beneath each */
    unsigned seen;   /* flags */
    bool memoized;
    gb_bytes strings[2]; /* the latest two */
    gb_bytes imported[2];
} walk;

static void walk_clear(walk *state)
{
    gb_buffer_clear(&state->marks);
}

static walk walk_over(gb_bytes bytes)
{
    return (walk){.rest = gb_cursor_over(bytes.data ? bytes : GB_LITERAL(""))};
}

static bool take_line(gb_cursor *cursor, gb_bytes *ret_line)
{
    return gb_cursor_take(cursor, gb_text_find(gb_cursor_rest(cursor), "\n"), ret_line) &&
           gb_cursor_skip(cursor, 1);
}

static bool has_only(gb_bytes text, bool names, const char *others)
{
    for (size_t i = 0; i < text.size; i++) {
        uint8_t byte = text.data[i];
        bool is_letter = byte >= 0x80 || ((byte | 0x20) >= 'a' && (byte | 0x20) <= 'z');
        if (!(names && is_letter) && (byte < '0' || byte > '9') && !(byte && strchr(others, byte)))
            return false;
    }
    return text.size > 0;
}

static bool is_sound_line(argument kind, gb_bytes line)
{
    if (kind == NUMBER_LINE)
        return has_only(line, false, "+-._ \t\rLeEinfaxob");
    if (kind == NAME_LINES)
        return has_only(line, true, "_.");
    return kind == LINE ||
           (line.size >= 2 && strchr("'\"", line.data[0]) && line.data[line.size - 1] == line.data[0]);
}

static void remember(walk *state, gb_bytes text)
{
    state->strings[0] = state->strings[1];
    state->strings[1] = text;
}

static outcome read_argument(walk *state, const opcode *op)
{
    gb_bytes content = {0};
    uint64_t size = 0;
    if (op->argument == FIXED)
        return gb_cursor_skip(&state->rest, op->size) ? GOING : CUT;
    if (op->argument == COUNTED &&
        (!gb_cursor_copy(&state->rest, &size, op->size) || !gb_cursor_take(&state->rest, size, &content)))
        return CUT;
    for (int lines = (op->argument >= LINE) + (op->argument == NAME_LINES); lines > 0; lines--) {
        if (!take_line(&state->rest, &content))
            return CUT;
        if (!is_sound_line(op->argument, content))
            return BROKEN;
        if (op->argument == NAME_LINES)
            remember(state, content);
    }
    if (op->flags & STRING)
        remember(state, content);
    return GOING;
}

static bool move_stack(walk *state, uint8_t byte)
{
    const opcode *op = &opcodes[byte];
    bool pops_mark = byte == '0' && state->depth == 0;
    if (byte == '(') {
        gb_buffer_add(&state->marks, &state->depth, sizeof state->depth);
        state->depth = 0;
    } else if (op->flags & TO_MARK || pops_mark) {
        if (state->marks.size == 0)
            return false;
        state->marks.size -= sizeof state->depth;
        memcpy(&state->depth, state->marks.data + state->marks.size, sizeof state->depth);
        state->depth += pops_mark;
    }
    if (state->depth < op->pops)
        return false;
    state->depth = state->depth - op->pops + op->pushes;
    return true;
}

static outcome step(walk *state)
{
    uint8_t byte;
    if (!gb_cursor_u8(&state->rest, &byte))
        return CUT;
    const opcode *op = &opcodes[byte];
    if (!(op->flags & KNOWN) || !move_stack(state, byte))
        return BROKEN;
    outcome argument_read = read_argument(state, op);
    if (argument_read != GOING)
        return argument_read;
    if (op->flags & IMPORTS && !(state->seen & IMPORTS))
        memcpy(state->imported, state->strings, sizeof state->imported);
    state->steps++;
    state->seen |= op->flags;
    /* A column "Patient, p1, p2" spells one value put many times, but no container. */
    state->memoized |= (byte == 'p' && state->marks.capacity > 0) || (byte == 'q' && state->rest.at[-1] <= 1);
    /* A list of words such as "cat, dog, cow, pig, Rat" spells a call too, but one with no arguments. */
    bool has_arguments = state->seen & TUPLE || op->flags & TO_MARK;
    if (op->flags & CALLS && state->seen & IMPORTS && has_arguments)
        return CALLED;
    return byte == '.' ? STOPPED : GOING;
}

static outcome run(walk *state, size_t max_steps)
{
    outcome last = GOING;
    while (last == GOING && state->steps < max_steps)
        last = step(state);
    return last;
}

static int protocol_of(gb_bytes bytes)
{
    bool is_marked = bytes.size > 2 && bytes.data[0] == 0x80 && bytes.data[1] <= HIGHEST_PROTOCOL;
    return is_marked ? bytes.data[1] : -1;
}

static bool is_pickle(gb_bytes head, bool is_whole)
{
    GB_AUTO(walk) state = walk_over(head);
    if (protocol_of(head) >= 0) {
        outcome last = run(&state, STEPS_WITH_PROTOCOL);
        return last != BROKEN && (last != CUT || !is_whole || state.steps > 1);
    }
    outcome last = run(&state, STEPS_WITHOUT_PROTOCOL);
    if (last == GOING && !state.memoized)
        last = run(&state, SIZE_MAX);
    if (last == STOPPED)
        return state.memoized ||
               (state.depth == 0 && is_whole && gb_text_trim(gb_cursor_rest(&state.rest)).size == 0);
    if (last == CUT)
        return !is_whole && state.memoized;
    return last != BROKEN;
}

bool gb_is_pickle(gb_bytes bytes)
{
    return is_pickle(bytes, true);
}

/* joblib compresses with bare zlib by default, and its old versions put a tag and a length first. */
static gb_bytes unwrap(gb_bytes head, uint8_t inflated[INFLATED_BYTES])
{
    gb_bytes stream = head;
    if (gb_bytes_starts(head, GB_LITERAL("ZF0x")))
        stream = gb_bytes_slice(head, gb_text_find(gb_bytes_slice(head, 0, 32), " x") + 1, SIZE_MAX);
    if (stream.size < 2 || stream.data[0] != 0x78 || (stream.data[0] << 8 | stream.data[1]) % 31 != 0)
        return head;
    uLongf size = INFLATED_BYTES;
    memset(inflated, 0, size);
    uncompress(inflated, &size, stream.data, GB_MIN(stream.size, GB_SAMPLE_BYTES));
    return gb_bytes_at(inflated, GB_MIN(size, INFLATED_BYTES));
}

static gb_match detect(const gb_sample *sample)
{
    uint8_t inflated[INFLATED_BYTES];
    gb_bytes head = unwrap(sample->head, inflated);
    bool is_whole = head.data == inflated ? head.size < sizeof inflated : sample->is_whole;
    if (!is_pickle(head, is_whole))
        return GB_MATCH_NONE;
    return protocol_of(head) >= 0 ? GB_MATCH_MAGIC : GB_MATCH_WEAK_MAGIC;
}

static bool parse_pickle(gb_parse *parse, gb_source *source)
{
    uint8_t inflated[INFLATED_BYTES];
    if (!gb_source_fill(source, GB_SAMPLE_BYTES))
        return false;
    gb_bytes head = unwrap(gb_bytes_slice(source->window, 0, GB_SAMPLE_BYTES), inflated);
    GB_AUTO(walk) state = walk_over(head);
    GB_AUTO(gb_buffer) name = {0};
    run(&state, SIZE_MAX);
    if (state.imported[0].size > 0) {
        gb_buffer_add_bytes(&name, state.imported[0]);
        gb_buffer_add_byte(&name, '.');
        gb_buffer_add_bytes(&name, state.imported[1]);
    }
    return gb_fail(parse, GB_CODE_EXEC_PICKLE, GB_AT(.target = gb_buffer_bytes(&name)),
                   name.size > 0 ? "the target is the first thing that it imports" : NULL);
}

const gb_format gb_pickle_format = {.name = "pickle", .detect = detect, .parse = parse_pickle};
