/* The opcodes of pickle protocols 0 to 5. Lib/pickletools.py in CPython describes them. */
#pragma once

#include "worker/base/cursor.h"

#define GB_HIGHEST_PROTOCOL 5
/* No file reaches the end of a longer frame. */
#define GB_LARGEST_FRAME ((uint64_t)1 << 40)

typedef enum {
    GB_ARGUMENT_FIXED,   /* a little-endian number of `size` bytes */
    GB_ARGUMENT_COUNTED, /* such a number, then so many bytes */
    GB_ARGUMENT_LINE,
    GB_ARGUMENT_NUMBER_LINE,
    GB_ARGUMENT_QUOTED_LINE,
    GB_ARGUMENT_NAME_LINES, /* a module and a name */
} gb_argument;

/* The machine treats the opcodes of one action alike. */
typedef enum {
    GB_DO_UNKNOWN,
    GB_DO_SCALAR,
    GB_DO_STRING,
    GB_DO_COLLECT, /* makes a container */
    GB_DO_ADD,     /* adds to one */
    GB_DO_IMPORT,
    GB_DO_CALL,
    GB_DO_BUILD,
    GB_DO_PERSISTENT,
    GB_DO_GET,
    GB_DO_PUT,
    GB_DO_CONTROL,
    GB_DO_OUTSIDE, /* takes a value from something that the loader was given */
} gb_opcode_action;

/* X(name, byte, action, pops to the last mark first, then pops, pushes, argument, size) */
#define GB_OPCODES(X)                                      \
    X(MARK, '(', CONTROL, 0, 0, 0, FIXED, 0)               \
    X(STOP, '.', CONTROL, 0, 1, 0, FIXED, 0)               \
    X(POP, '0', CONTROL, 0, 1, 0, FIXED, 0)                \
    X(POP_MARK, '1', CONTROL, 1, 0, 0, FIXED, 0)           \
    X(DUP, '2', CONTROL, 0, 1, 2, FIXED, 0)                \
    X(PROTO, 0x80, CONTROL, 0, 0, 0, FIXED, 1)             \
    X(FRAME, 0x95, CONTROL, 0, 0, 0, FIXED, 8)             \
    X(READONLY_BUFFER, 0x98, CONTROL, 0, 1, 1, FIXED, 0)   \
    X(NONE, 'N', SCALAR, 0, 0, 1, FIXED, 0)                \
    X(NEWTRUE, 0x88, SCALAR, 0, 0, 1, FIXED, 0)            \
    X(NEWFALSE, 0x89, SCALAR, 0, 0, 1, FIXED, 0)           \
    X(INT, 'I', SCALAR, 0, 0, 1, NUMBER_LINE, 0)           \
    X(LONG, 'L', SCALAR, 0, 0, 1, NUMBER_LINE, 0)          \
    X(BININT, 'J', SCALAR, 0, 0, 1, FIXED, 4)              \
    X(BININT1, 'K', SCALAR, 0, 0, 1, FIXED, 1)             \
    X(BININT2, 'M', SCALAR, 0, 0, 1, FIXED, 2)             \
    X(LONG1, 0x8A, SCALAR, 0, 0, 1, COUNTED, 1)            \
    X(LONG4, 0x8B, SCALAR, 0, 0, 1, COUNTED, 4)            \
    X(FLOAT, 'F', SCALAR, 0, 0, 1, NUMBER_LINE, 0)         \
    X(BINFLOAT, 'G', SCALAR, 0, 0, 1, FIXED, 8)            \
    X(STRING, 'S', STRING, 0, 0, 1, QUOTED_LINE, 0)        \
    X(BINSTRING, 'T', STRING, 0, 0, 1, COUNTED, 4)         \
    X(SHORT_BINSTRING, 'U', STRING, 0, 0, 1, COUNTED, 1)   \
    X(UNICODE, 'V', STRING, 0, 0, 1, LINE, 0)              \
    X(BINUNICODE, 'X', STRING, 0, 0, 1, COUNTED, 4)        \
    X(SHORT_BINUNICODE, 0x8C, STRING, 0, 0, 1, COUNTED, 1) \
    X(BINUNICODE8, 0x8D, STRING, 0, 0, 1, COUNTED, 8)      \
    X(BINBYTES, 'B', STRING, 0, 0, 1, COUNTED, 4)          \
    X(SHORT_BINBYTES, 'C', STRING, 0, 0, 1, COUNTED, 1)    \
    X(BINBYTES8, 0x8E, STRING, 0, 0, 1, COUNTED, 8)        \
    X(BYTEARRAY8, 0x96, STRING, 0, 0, 1, COUNTED, 8)       \
    X(EMPTY_TUPLE, ')', COLLECT, 0, 0, 1, FIXED, 0)        \
    X(TUPLE1, 0x85, COLLECT, 0, 1, 1, FIXED, 0)            \
    X(TUPLE2, 0x86, COLLECT, 0, 2, 1, FIXED, 0)            \
    X(TUPLE3, 0x87, COLLECT, 0, 3, 1, FIXED, 0)            \
    X(TUPLE, 't', COLLECT, 1, 0, 1, FIXED, 0)              \
    X(EMPTY_LIST, ']', COLLECT, 0, 0, 1, FIXED, 0)         \
    X(LIST, 'l', COLLECT, 1, 0, 1, FIXED, 0)               \
    X(EMPTY_DICT, '}', COLLECT, 0, 0, 1, FIXED, 0)         \
    X(DICT, 'd', COLLECT, 1, 0, 1, FIXED, 0)               \
    X(EMPTY_SET, 0x8F, COLLECT, 0, 0, 1, FIXED, 0)         \
    X(FROZENSET, 0x91, COLLECT, 1, 0, 1, FIXED, 0)         \
    X(APPEND, 'a', ADD, 0, 2, 1, FIXED, 0)                 \
    X(APPENDS, 'e', ADD, 1, 1, 1, FIXED, 0)                \
    X(SETITEM, 's', ADD, 0, 3, 1, FIXED, 0)                \
    X(SETITEMS, 'u', ADD, 1, 1, 1, FIXED, 0)               \
    X(ADDITEMS, 0x90, ADD, 1, 1, 1, FIXED, 0)              \
    X(GLOBAL, 'c', IMPORT, 0, 0, 1, NAME_LINES, 0)         \
    X(STACK_GLOBAL, 0x93, IMPORT, 0, 2, 1, FIXED, 0)       \
    X(INST, 'i', CALL, 1, 0, 1, NAME_LINES, 0)             \
    X(OBJ, 'o', CALL, 1, 0, 1, FIXED, 0)                   \
    X(REDUCE, 'R', CALL, 0, 2, 1, FIXED, 0)                \
    X(NEWOBJ, 0x81, CALL, 0, 2, 1, FIXED, 0)               \
    X(NEWOBJ_EX, 0x92, CALL, 0, 3, 1, FIXED, 0)            \
    X(BUILD, 'b', BUILD, 0, 2, 1, FIXED, 0)                \
    X(PERSID, 'P', PERSISTENT, 0, 0, 1, LINE, 0)           \
    X(BINPERSID, 'Q', PERSISTENT, 0, 1, 1, FIXED, 0)       \
    X(GET, 'g', GET, 0, 0, 1, NUMBER_LINE, 0)              \
    X(BINGET, 'h', GET, 0, 0, 1, FIXED, 1)                 \
    X(LONG_BINGET, 'j', GET, 0, 0, 1, FIXED, 4)            \
    X(PUT, 'p', PUT, 0, 1, 1, NUMBER_LINE, 0)              \
    X(BINPUT, 'q', PUT, 0, 1, 1, FIXED, 1)                 \
    X(LONG_BINPUT, 'r', PUT, 0, 1, 1, FIXED, 4)            \
    X(MEMOIZE, 0x94, PUT, 0, 1, 1, FIXED, 0)               \
    X(EXT1, 0x82, OUTSIDE, 0, 0, 1, FIXED, 1)              \
    X(EXT2, 0x83, OUTSIDE, 0, 0, 1, FIXED, 2)              \
    X(EXT4, 0x84, OUTSIDE, 0, 0, 1, FIXED, 4)              \
    X(NEXT_BUFFER, 0x97, OUTSIDE, 0, 0, 1, FIXED, 0)

#define GB_OPCODE_CONSTANT(name, byte, ...) GB_OP_##name = (byte),
enum {
    GB_OPCODES(GB_OPCODE_CONSTANT)
};

typedef struct {
    uint8_t action;
    bool to_mark;
    uint8_t pops;
    uint8_t pushes;
    uint8_t argument;
    uint8_t size;
} gb_opcode;

extern const gb_opcode gb_opcodes[256];

/* One opcode with its argument. */
typedef struct {
    uint8_t byte;
    uint64_t number;
    gb_bytes text; /* counted bytes, or a line without its end */
    gb_bytes name; /* the second line */
} gb_instruction;

/* False if the bytes end first. An unknown opcode is read as one with no argument. */
GB_MUST_USE bool gb_instruction_read(gb_cursor *cursor, gb_instruction *ret_instruction);
/* Whether the text has only what the names of modules and their attributes have. */
bool gb_is_python_name(gb_bytes text);
/* Whether a loader could import anything by this name. */
bool gb_may_be_module(gb_bytes name);
/* The loader that is written in Python takes the end of the file for the end of a line. `rest` starts at the
 * instruction that could not be read. */
bool gb_imports_at_end(const gb_instruction *cut, gb_bytes rest);

/* Python ignores a NUL and all after it when it looks among its frozen modules, such as "os". */
#define GB_SHORTEST_FROZEN_MODULE 2
