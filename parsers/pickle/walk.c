/* Protocols 0 and 1 have no signature and may be plain text. So the walk gives up only where every loader
 * would, which prose soon brings about by popping what it never pushed. It says "pickle" only on a sign that
 * text does not give by chance. */
#include "parsers/pickle/walk.h"

#include "parsers/pickle/known.h"
#include "parsers/pickle/opcodes.h"
#include "parsers/text/text.h"

/* So many sound opcodes settle it, after a protocol's number and after a container was put in the memo. */
#define STEPS_WITH_PROTOCOL 4
#define STEPS_WITH_MEMO 64
/* From this protocol on, a name is a path of attributes. Some objects have one of every spelling, and
 * one leads to the builtins from any folder that Python takes for a package. */
#define PROTOCOL_WITH_PATHS 4

void gb_pickle_walk_clear(gb_pickle_walk *walk)
{
    gb_buffer_clear(&walk->marks);
}

static bool move_stack(gb_pickle_walk *walk, uint8_t byte)
{
    const gb_opcode *op = &gb_opcodes[byte];
    bool pops_mark = byte == GB_OP_POP && walk->depth == 0;
    if (byte == GB_OP_MARK) {
        gb_buffer_add(&walk->marks, &walk->depth, sizeof walk->depth);
        walk->depth = 0;
    } else if (op->to_mark || pops_mark) {
        if (walk->marks.size == 0)
            return false;
        walk->marks.size -= sizeof walk->depth;
        memcpy(&walk->depth, walk->marks.data + walk->marks.size, sizeof walk->depth);
        walk->depth += pops_mark;
    }
    if (walk->depth < op->pops)
        return false;
    walk->depth = walk->depth - op->pops + op->pushes;
    return true;
}

/* The walk does not know which module STACK_GLOBAL names, so it may be a program. */
static bool has_effect(uint8_t byte)
{
    unsigned action = gb_opcodes[byte].action;
    return action == GB_DO_CALL || action == GB_DO_ADD || action == GB_DO_BUILD || byte == GB_OP_STOP ||
           byte == GB_OP_STACK_GLOBAL;
}

static void take_note(gb_pickle_walk *walk)
{
    uint8_t byte = walk->op.byte;
    const gb_opcode *op = &gb_opcodes[byte];
    walk->seen.protocol |= byte == GB_OP_PROTO && walk->steps == 0;
    walk->seen.paths |= byte == GB_OP_PROTO && walk->op.number >= PROTOCOL_WITH_PATHS;
    walk->seen.frame |= byte == GB_OP_FRAME && walk->op.number > 0 && walk->op.number <= GB_LARGEST_FRAME;
    walk->seen.binary |= byte >= GB_OP_PROTO;
    walk->seen.string |= op->action == GB_DO_STRING;
    walk->seen.container |= op->action == GB_DO_COLLECT;
    walk->seen.import |= op->argument == GB_ARGUMENT_NAME_LINES && !walk->op.is_odd;
    walk->seen.import |= byte == GB_OP_STACK_GLOBAL && walk->seen.string;
    walk->seen.effect |= walk->seen.import && has_effect(byte);
    /* A column "Patient, p1, p2" spells one value put many times, but no container. */
    walk->seen.memo |= byte == GB_OP_PUT && walk->marks.capacity > 0;
    walk->seen.memo |= byte == GB_OP_BINPUT && walk->op.number <= 1;
    if (walk->steps == 0)
        walk->seen.counted_start = byte == GB_OP_SHORT_BINBYTES || byte == GB_OP_SHORT_BINSTRING;
    walk->seen.stop |= byte == GB_OP_STOP;
    walk->seen.end = byte == GB_OP_STOP && walk->depth == 0;
    walk->steps++;
}

/* Lists of words spell imports and calls too: "cat, dog, cow, pig, Rat", or "city, Paris, Vienna, Rome". But
 * they build no tuple, and name no module that exists. */
static bool uses_import(const gb_pickle_walk *walk)
{
    const gb_opcode *op = &gb_opcodes[walk->op.byte];
    bool is_real = walk->seen.common_module || walk->seen.binary;
    bool changes = op->action == GB_DO_ADD || op->action == GB_DO_BUILD;
    if (op->action == GB_DO_CALL)
        return walk->seen.container || op->to_mark || is_real || walk->seen.common_object;
    /* Python itself calls what is added to a list such as sys.path_hooks. */
    if (changes && (walk->seen.common_object || walk->seen.binary))
        return true;
    return walk->seen.container && (op->action == GB_DO_BUILD || (walk->op.byte == GB_OP_STOP && is_real));
}

static bool is_settled(const gb_pickle_walk *walk)
{
    bool stops = walk->op.byte == GB_OP_STOP;
    bool has_protocol = walk->seen.protocol || walk->seen.paths;
    if (walk->seen.import && (uses_import(walk) || has_protocol || walk->is_promised))
        return true;
    if (walk->seen.protocol && (stops || walk->steps >= STEPS_WITH_PROTOCOL))
        return true;
    return walk->seen.memo && (stops || walk->steps >= STEPS_WITH_MEMO);
}

static void finish_opcode(gb_pickle_walk *walk)
{
    uint8_t byte = walk->op.byte;
    if (byte == GB_OP_PROTO && walk->op.number > GB_HIGHEST_PROTOCOL) {
        walk->verdict = GB_WALK_OTHER;
        return;
    }
    take_note(walk);
    if (is_settled(walk))
        walk->verdict = GB_WALK_PICKLE;
    /* Loading from the same file again reads the next pickle. */
    if (byte == GB_OP_STOP) {
        walk->depth = 0;
        walk->marks.size = 0;
    }
}

static void start_opcode(gb_pickle_walk *walk, uint8_t byte)
{
    const gb_opcode *op = &gb_opcodes[byte];
    if (walk->seen.end && gb_text_is_space(byte))
        return;
    walk->seen.end = false;
    /* joblib's loader imports what INST names before it looks for the mark. */
    bool is_last = byte == GB_OP_INST && walk->marks.size == 0;
    if (op->action == GB_DO_UNKNOWN || (!is_last && !move_stack(walk, byte))) {
        walk->verdict = GB_WALK_OTHER;
        return;
    }
    /* Loaders differ on an opcode that crosses the end of a frame, so no walk can follow them all from here.
     */
    if (walk->seen.frame) {
        walk->verdict = GB_WALK_PICKLE;
        return;
    }
    memset(&walk->op, 0, sizeof walk->op);
    walk->op.byte = byte;
    walk->op.is_last = is_last;
    walk->op.digits_left = op->size;
    walk->op.lines_left = (op->argument >= GB_ARGUMENT_LINE) + (op->argument == GB_ARGUMENT_NAME_LINES);
    if (op->size == 0 && walk->op.lines_left == 0)
        finish_opcode(walk);
}

static void read_digit(gb_pickle_walk *walk, uint8_t digit)
{
    const gb_opcode *op = &gb_opcodes[walk->op.byte];
    walk->op.number |= (uint64_t)digit << 8 * (op->size - walk->op.digits_left);
    if (--walk->op.digits_left > 0)
        return;
    walk->op.bytes_left = op->argument == GB_ARGUMENT_COUNTED ? walk->op.number : 0;
    if (walk->op.bytes_left == 0)
        finish_opcode(walk);
    else if (walk->op.bytes_left >= walk->size - walk->position)
        walk->verdict = gb_pickle_walk_found(walk) ? GB_WALK_PICKLE : GB_WALK_OTHER;
}

/* Python reads any base, "Infinity" and "NaN", and its C loader stops at a NUL. */
static void check_number(gb_pickle_walk *walk, gb_bytes text)
{
    static const char allowed[] = "0123456789+-._ \t\r\v\fabcdefABCDEFxXoOLintyINTY";
    for (size_t i = 0; i < text.size && !walk->op.is_cut && !walk->op.is_odd; i++) {
        walk->op.is_cut = text.data[i] == 0;
        walk->op.is_odd = !strchr(allowed, text.data[i]);
    }
}

/* The module's name may come in pieces, and be longer than what is kept of it. */
static void look_for_main(gb_pickle_walk *walk, uint8_t byte)
{
    uint8_t *end = walk->op.module_end;
    size_t size = sizeof walk->op.module_end;
    memmove(end, end + 1, size - 1);
    end[size - 1] = byte;
    walk->op.names_main |= gb_bytes_is(gb_bytes_at(end, size), ".__main__");
}

/* Any folder on Python's path is a package, so "site-packages" and "lib-dynload" lead to real modules. */
static void check_module(gb_pickle_walk *walk, gb_bytes text)
{
    for (size_t i = 0; i < text.size && !walk->op.is_cut && !walk->op.is_odd; i++) {
        look_for_main(walk, text.data[i]);
        walk->op.checked_size++;
        walk->op.has_package |= text.data[i] == '.' && walk->op.line_size + i > 0;
        walk->op.is_cut = text.data[i] == 0;
        if (walk->op.is_cut)
            walk->op.is_odd = walk->op.line_size + i < GB_SHORTEST_FROZEN_MODULE;
        else
            walk->op.is_odd = text.data[i] != '-' && !gb_is_python_name(gb_bytes_slice(text, i, 1));
    }
}

static void check_name(gb_pickle_walk *walk, gb_bytes text, bool ends_line)
{
    if (walk->seen.paths)
        return;
    if (walk->op.lines_left == 2)
        check_module(walk, text);
    else
        walk->op.is_odd |= !gb_is_python_name(text);
    walk->op.is_odd |= ends_line && walk->op.line_size + text.size == 0;
}

/* torch's loader takes any module for the name of a storage, so odd names end nothing. */
static bool is_sound_line(const gb_pickle_walk *walk)
{
    gb_argument argument = gb_opcodes[walk->op.byte].argument;
    if (argument == GB_ARGUMENT_QUOTED_LINE)
        return walk->op.line_size >= 2 && walk->op.start[0] == walk->op.last &&
               (walk->op.last == '\'' || walk->op.last == '"');
    return argument != GB_ARGUMENT_NUMBER_LINE || (walk->op.line_size > 0 && !walk->op.is_odd);
}

static void keep_start(gb_pickle_walk *walk, gb_bytes text)
{
    for (size_t i = 0; i < text.size && walk->op.line_size + i < sizeof walk->op.start; i++)
        walk->op.start[walk->op.line_size + i] = text.data[i];
}

static gb_bytes kept_start(const gb_pickle_walk *walk)
{
    size_t kept = GB_MIN(walk->op.line_size, sizeof walk->op.start);
    return gb_bytes_at(walk->op.start, strnlen((const char *)walk->op.start, kept));
}

/* Python finds and runs a module after one leading dot too, before it fails on the empty name. */
static gb_bytes kept_module(const gb_pickle_walk *walk)
{
    gb_bytes module = kept_start(walk);
    return gb_bytes_starts(module, GB_LITERAL(".")) ? gb_text_after(module, ".") : module;
}

/* To import one of these is to run it, whatever name follows. */
static bool is_program(const gb_pickle_walk *walk, gb_bytes module)
{
    static const char *const programs[] = {"antigravity", "idlelib.idle", "test.autotest"};
    for (size_t i = 0; i < GB_COUNT(programs); i++) {
        if (gb_bytes_starts(module, gb_bytes_of(programs[i])))
            return true;
    }
    return walk->op.names_main && walk->op.module != GB_MODULE_OTHER;
}

static bool is_common(gb_bytes module)
{
    return gb_word_index(gb_common_modules, gb_text_before(module, ".")) >= 0;
}

/* After the opcode "c", some modules spell a word or a header of C++. */
static bool spells_word(gb_bytes module)
{
    static const char *const words[] = {"ast",    "errno", "locale", "math",  "os", "signal",
                                        "string", "test",  "time",   "types", NULL};
    return gb_word_index(words, module) >= 0;
}

/* Of the modules that spell a word, only one is a package. So "cos. of the angle" names no script. */
static bool is_common_package(gb_bytes name)
{
    return is_common(name) && (!spells_word(name) || gb_bytes_is(name, "test"));
}

/* Packages hold scripts under other names too. A module goes unchecked once names may be paths. */
static bool may_be_program(const gb_pickle_walk *walk)
{
    gb_bytes module = kept_module(walk);
    bool may_be_script = walk->op.has_package && is_common_package(gb_text_before(module, "."));
    return is_program(walk, module) || walk->op.names_main || may_be_script || walk->seen.paths ||
           walk->is_promised;
}

static void note_module(gb_pickle_walk *walk)
{
    gb_bytes module = kept_module(walk);
    if (is_common(module)) {
        walk->seen.common_module = true;
        walk->op.module = spells_word(module) ? GB_MODULE_WORD : GB_MODULE_COMMON;
    }
    /* A loader imports the module, or its package, before it finds that the rest is no name. */
    bool imports = !walk->op.is_odd || walk->op.has_package;
    walk->seen.effect |= imports && may_be_program(walk);
    if (imports && ((walk->is_promised && !walk->op.is_last) || is_program(walk, module)))
        walk->verdict = GB_WALK_PICKLE;
    else if (walk->op.is_last)
        walk->verdict = GB_WALK_OTHER;
}

/* Those modules hold nothing else whose change would have an effect. Any module leads to __builtins__, and
 * many have taken the environment from os. */
static void note_name(gb_pickle_walk *walk)
{
    static const char *const shared[] = {"environ", "environb", NULL};
    gb_bytes name = kept_start(walk);
    bool matters = gb_bytes_starts(name, GB_LITERAL("_")) || gb_bytes_is(name, "locale_alias");
    bool is_shared = gb_bytes_starts(name, GB_LITERAL("__")) || gb_word_index(shared, name) >= 0;
    if (is_shared || walk->op.module == GB_MODULE_COMMON || (walk->op.module == GB_MODULE_WORD && matters))
        walk->seen.common_object |= !walk->op.is_odd;
}

static size_t read_line(gb_pickle_walk *walk, gb_bytes piece)
{
    gb_argument argument = gb_opcodes[walk->op.byte].argument;
    gb_bytes text = gb_text_before(piece, "\n");
    if (argument == GB_ARGUMENT_NAME_LINES)
        check_name(walk, text, text.size < piece.size);
    if (text.size > 0) {
        keep_start(walk, text);
        walk->op.last = text.data[text.size - 1];
        walk->op.line_size += text.size;
    }
    if (argument == GB_ARGUMENT_NUMBER_LINE)
        check_number(walk, text);
    if (text.size == piece.size)
        return text.size;
    if (walk->op.lines_left == 2)
        note_module(walk);
    else if (argument == GB_ARGUMENT_NAME_LINES)
        note_name(walk);
    if (!is_sound_line(walk))
        walk->verdict = GB_WALK_OTHER;
    else if (--walk->op.lines_left == 0)
        finish_opcode(walk);
    walk->op.line_size = 0;
    return text.size + 1;
}

/* Returns how many bytes of the piece it used. */
static size_t advance(gb_pickle_walk *walk, gb_bytes piece)
{
    if (walk->op.lines_left > 0)
        return read_line(walk, piece);
    if (walk->op.bytes_left > 0) {
        size_t used = GB_MIN(walk->op.bytes_left, piece.size);
        walk->op.bytes_left -= used;
        if (walk->op.bytes_left == 0)
            finish_opcode(walk);
        return used;
    }
    if (walk->op.digits_left > 0)
        read_digit(walk, piece.data[0]);
    else
        start_opcode(walk, piece.data[0]);
    return 1;
}

gb_walk_verdict gb_pickle_walk_feed(gb_pickle_walk *walk, gb_bytes piece)
{
    while (piece.size > 0 && walk->verdict == GB_WALK_GOES_ON) {
        size_t used = advance(walk, piece);
        walk->position += used;
        piece = gb_bytes_slice(piece, used, SIZE_MAX);
    }
    return walk->verdict;
}

/* joblib's loader takes the end of the file for the end of a line, and INST calls what it names. */
static bool calls_at_end(const gb_pickle_walk *walk)
{
    /* The last byte is dropped, so it may be odd. */
    return walk->op.byte == GB_OP_INST && walk->op.lines_left == 1 && walk->op.line_size > 1;
}

/* It likewise imports a module whose line does not end. */
static bool runs_program_at_end(const gb_pickle_walk *walk)
{
    bool is_name = walk->op.checked_size == walk->op.line_size || walk->op.is_cut || walk->op.has_package ||
                   walk->seen.paths;
    return walk->op.lines_left == 2 && walk->op.line_size > 1 && is_name && may_be_program(walk);
}

static bool is_unlike_words(const gb_pickle_walk *walk)
{
    return walk->seen.common_module || walk->is_promised || walk->seen.container || walk->seen.binary;
}

bool gb_pickle_walk_found(const gb_pickle_walk *walk)
{
    if (walk->verdict != GB_WALK_GOES_ON)
        return walk->verdict == GB_WALK_PICKLE;
    /* One sentence in a few hundred that starts with C or U is as long as its second letter says. */
    bool may_be_sentence = walk->steps == 2 && walk->seen.counted_start && !walk->is_promised;
    return (walk->seen.end && !may_be_sentence) || (walk->seen.protocol && walk->steps > 1) ||
           (calls_at_end(walk) && is_unlike_words(walk));
}

bool gb_pickle_walk_may_act(const gb_pickle_walk *walk)
{
    return walk->seen.effect || calls_at_end(walk) || runs_program_at_end(walk);
}

bool gb_is_pickle(gb_bytes bytes)
{
    GB_AUTO(gb_pickle_walk) walk = {.size = bytes.size};
    gb_pickle_walk_feed(&walk, bytes);
    return gb_pickle_walk_found(&walk);
}

/* PyTables loads only what ends in a dot, which a name may hold. So an odd byte shows prose. */
bool gb_may_unpickle_to_import(gb_bytes bytes)
{
    GB_AUTO(gb_pickle_walk) walk = {.size = bytes.size};
    gb_pickle_walk_feed(&walk, bytes);
    return walk.seen.effect || (calls_at_end(&walk) && !walk.op.is_odd) || runs_program_at_end(&walk);
}

bool gb_may_unpickle_to_text(gb_bytes bytes)
{
    GB_AUTO(gb_pickle_walk) walk = {.size = bytes.size};
    gb_pickle_walk_feed(&walk, bytes);
    return walk.seen.string && walk.seen.stop;
}
