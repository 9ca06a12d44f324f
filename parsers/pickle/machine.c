/* Where Python's two loaders differ, the machine stops with a fault. */
#include "parsers/pickle/machine.h"

#include "parsers/pickle/batches.h"
#include "parsers/pickle/calls.h"
#include "parsers/pickle/lightning.h"
#include "parsers/pickle/literals.h"
#include "parsers/pickle/numpy.h"
#include "parsers/pickle/pandas.h"
#include "parsers/pickle/torch.h"
#include "parsers/text/text.h"

#define MAX_NESTING 16
/* A writer numbers its memo from 0, or from 1, and each entry takes a byte at least. */
#define FREE_MEMO_ENTRIES 65536
#define LONGEST_COMPARED_BYTES 256

/* One call of a loader. */
typedef struct {
    gb_pickle *machine;
    gb_cursor *cursor;
    gb_buffer stack; /* of gb_py */
    gb_buffer marks; /* the size of the stack at each */
    gb_memo memo;
    bool has_unnumbered;     /* MEMOIZE was used */
    gb_cursor after_objects; /* if joblib's first array is one of objects, what follows it */
    bool took_other_text;    /* from the memo, than a loader would that has kept an earlier pickle's */
    unsigned protocol;
    const uint8_t *frame_end; /* NULL between frames */
} load;

/* What an opcode has popped, the deepest first. It lasts until the next push. */
typedef struct {
    const gb_py *items;
    size_t count;
} operands;

static void load_clear(load *run)
{
    gb_buffer_clear(&run->stack);
    gb_buffer_clear(&run->marks);
    gb_memo_clear(&run->memo);
}

void gb_pickle_clear(gb_pickle *machine)
{
    gb_name_index_clear(&machine->import_index);
    gb_buffer_clear(&machine->imports);
    gb_memo_clear(&machine->kept_memo);
    gb_batches_clear(&machine->batches);
}

static bool malformed(const load *run, const char *reason)
{
    return gb_pickle_fail(run->machine, GB_MALFORMED_PICKLE, reason);
}

static bool push(load *run, gb_py value)
{
    gb_buffer_add(&run->stack, &value, sizeof value);
    return true;
}

static size_t last_mark(const load *run)
{
    size_t size = 0;
    if (run->marks.size > 0)
        memcpy(&size, run->marks.data + run->marks.size - sizeof size, sizeof size);
    return size;
}

static bool pop_operands(load *run, uint8_t byte, operands *ret_popped)
{
    const gb_opcode *op = &gb_opcodes[byte];
    size_t rest = run->stack.size;
    bool pops_mark = byte == GB_OP_POP && rest == last_mark(run);
    if (op->to_mark || pops_mark) {
        if (run->marks.size == 0)
            return gb_pickle_fail_all(run->machine, "an opcode needs a mark, and there is none");
        rest = last_mark(run);
        run->marks.size -= sizeof rest;
    }
    size_t popped_size = pops_mark ? 0 : op->pops * sizeof(gb_py);
    if (rest - last_mark(run) < popped_size)
        return gb_pickle_fail_all(run->machine, "an opcode takes more than the stack holds");
    rest -= popped_size;
    *ret_popped =
        (operands){(const gb_py *)(run->stack.data + rest), (run->stack.size - rest) / sizeof(gb_py)};
    run->stack.size = rest;
    if (run->machine->place != GB_PICKLE_ELSEWHERE)
        gb_pandas_watch_operands(byte, ret_popped->items, ret_popped->count);
    if (run->memo.is_sparse)
        gb_batches_watch(run->machine, byte, ret_popped->items, ret_popped->count,
                         rest > last_mark(run) ? ret_popped->items - 1 : NULL);
    return true;
}

static gb_py container(const load *run, gb_py_kind kind, const gb_py *items, size_t count)
{
    gb_py made = gb_py_new(gb_pickle_region(run->machine), kind);
    gb_py_add(gb_pickle_region(run->machine), made.object, items, count);
    gb_pickle_count_values(run->machine, 1, count);
    return made;
}

static bool collect(load *run, uint8_t byte, operands popped)
{
    gb_py_kind kind = GB_PY_TUPLE;
    if (byte == GB_OP_LIST || byte == GB_OP_EMPTY_LIST)
        kind = GB_PY_LIST;
    else if (byte == GB_OP_DICT || byte == GB_OP_EMPTY_DICT)
        kind = GB_PY_DICT;
    else if (byte == GB_OP_FROZENSET || byte == GB_OP_EMPTY_SET)
        kind = GB_PY_SET;
    if (kind == GB_PY_DICT && popped.count % 2 != 0)
        return malformed(run, "a key has no value");
    return push(run, container(run, kind, popped.items, popped.count));
}

static bool add(load *run, uint8_t byte, operands popped)
{
    gb_py_kind kind = byte == GB_OP_ADDITEMS ? GB_PY_SET : GB_PY_LIST;
    if (byte == GB_OP_SETITEM || byte == GB_OP_SETITEMS)
        kind = GB_PY_DICT;
    if (kind == GB_PY_DICT && popped.count % 2 == 0)
        return gb_pickle_fail_all(run->machine, "a key has no value");
    gb_py target = popped.items[0];
    if (kind == GB_PY_LIST && popped.count > 1 && gb_py_is_plain_dict(target))
        return gb_pickle_fail_all(run->machine, "it appends to a dict");
    return gb_pickle_add(run->machine, target, kind, popped.items + 1, popped.count - 1) && push(run, target);
}

static bool import(load *run, const gb_instruction *next, operands popped, gb_py *ret_global)
{
    if (next->byte != GB_OP_STACK_GLOBAL)
        return gb_pickle_import(run->machine, next->text, next->name, run->protocol, ret_global);
    if (popped.items[1].kind == GB_PY_NDARRAY)
        return gb_pickle_fail_all(run->machine, "the name of an import is an array");
    if (!gb_py_is_text(popped.items[0]) || !gb_py_is_text(popped.items[1]))
        return malformed(run, "the name of an import is not plain text");
    return gb_pickle_import(run->machine, gb_py_bytes(popped.items[0]), gb_py_bytes(popped.items[1]),
                            run->protocol, ret_global);
}

static bool call(load *run, const gb_instruction *next, gb_py callee, operands popped)
{
    gb_py arguments;
    gb_py keywords = {0};
    if (next->byte == GB_OP_INST) {
        arguments = container(run, GB_PY_TUPLE, popped.items, popped.count);
    } else if (popped.count == 0) {
        return malformed(run, "there is nothing to call");
    } else {
        callee = popped.items[0];
        arguments = next->byte == GB_OP_OBJ ? container(run, GB_PY_TUPLE, popped.items + 1, popped.count - 1)
                                            : popped.items[1];
        keywords = next->byte == GB_OP_NEWOBJ_EX ? popped.items[2] : keywords;
    }
    gb_py made;
    return gb_pickle_call(run->machine, callee, arguments, keywords, &made) && push(run, made);
}

static bool push_new(load *run, gb_py value)
{
    if (run->machine->place == GB_PICKLE_IN_ATTRIBUTE)
        gb_pandas_watch_value(run->machine, value);
    return push(run, value);
}

static bool build(load *run, gb_py target, gb_py state)
{
    /* Old joblib meets this by chance. An array of numbers is no state, so it stops or changes nothing. */
    if (run->machine->ignores_padding && target.kind != GB_PY_WRAPPER && state.kind == GB_PY_NDARRAY &&
        state.object->array)
        return push(run, target);
    if (target.kind != GB_PY_WRAPPER)
        return gb_pickle_build(run->machine, target, state) && push_new(run, target);
    if (run->frame_end)
        return malformed(run, "one of joblib's arrays begins within a frame");
    /* It would keep those attributes of its first state that the second lacks. */
    if (target.object->is_built)
        return malformed(run, "one notice announces two of joblib's arrays");
    target.object->is_built = true;
    gb_py array;
    if (!gb_joblib_read(run->machine, run->cursor, state, &array))
        return false;
    if (!run->machine->has_raw_arrays && run->after_objects.left == 0)
        run->after_objects = *run->cursor;
    return push(run, array);
}

static bool persistent(load *run, const gb_instruction *next, operands popped)
{
    gb_py id = next->byte == GB_OP_PERSID ? gb_py_of_bytes(GB_PY_TEXT, next->text) : popped.items[0];
    /* In its older forms, torch answers such an id with one of its items, which may then be called. */
    if (!run->machine->storages && id.kind == GB_PY_TUPLE)
        run->machine->other_reading = "torch could take a persistent id for any value in it";
    if (!run->machine->storages)
        return push(run, gb_pickle_record(run->machine, id));
    gb_py found;
    return gb_torch_persistent(run->machine, id, &found) && push(run, found);
}

static bool memo_index(load *run, const gb_instruction *next, uint64_t *ret_index)
{
    *ret_index = next->byte == GB_OP_MEMOIZE ? run->memo.count : next->number;
    return gb_opcodes[next->byte].argument != GB_ARGUMENT_NUMBER_LINE ||
           gb_literal_index(next->text, ret_index) ||
           malformed(run, "a place in the memo is not a plain number");
}

static bool follows_another(const load *run)
{
    return run->machine->has_several && run->machine->nesting == 1;
}

static bool is_same_text(gb_py a, gb_py b)
{
    return a.kind == b.kind && gb_bytes_equal(gb_bytes_at(a.data, a.size), gb_bytes_at(b.data, b.size));
}

static bool get(load *run, uint64_t index)
{
    const gb_memo_entry *entry = gb_memo_find(&run->memo, index);
    if (!entry)
        return gb_pickle_fail_all(run->machine, "it takes from the memo what it never put there");
    run->machine->unnumbered_gets += run->has_unnumbered;
    const gb_memo_entry *kept = follows_another(run) ? gb_memo_find(&run->machine->kept_memo, index) : NULL;
    if (kept && (entry->value.kind == GB_PY_TEXT || entry->value.kind == GB_PY_STRING))
        run->took_other_text |=
            entry->value.size > LONGEST_COMPARED_BYTES || !is_same_text(entry->value, kept->value);
    return push(run, entry->value);
}

static bool put(load *run, uint64_t index, gb_py value, bool is_unnumbered)
{
    gb_memo *kept = &run->machine->kept_memo;
    if (index > run->machine->size + FREE_MEMO_ENTRIES)
        return gb_pickle_fail(run->machine, GB_LIMIT_PICKLE, "it asks for a huge memo");
    if (!gb_pickle_spend(run->machine, gb_memo_growth(&run->memo, index)))
        return false;
    run->has_unnumbered |= is_unnumbered;
    gb_memo_put(&run->memo, index, value);
    if (run->memo.is_sparse && gb_memo_find(&run->memo, index))
        gb_batches_share(run->machine, value);
    if (follows_another(run))
        gb_memo_put(kept, is_unnumbered ? kept->count : index, value);
    return push(run, value);
}

static bool control(load *run, const gb_instruction *next, operands popped)
{
    switch (next->byte) {
    case GB_OP_MARK:
        gb_buffer_add(&run->marks, &run->stack.size, sizeof run->stack.size);
        return true;
    case GB_OP_PROTO:
        run->protocol = (unsigned)next->number;
        return run->protocol <= GB_HIGHEST_PROTOCOL || malformed(run, "its protocol is newer than 5");
    case GB_OP_FRAME:
        if (run->frame_end)
            return malformed(run, "a frame begins within another");
        if (next->number > run->cursor->left)
            return gb_pickle_fail(run->machine, GB_MALFORMED_TRUNCATED, "in a frame of the pickle");
        run->frame_end = next->number > 0 ? run->cursor->at + next->number : NULL;
        return true;
    case GB_OP_POP:
    case GB_OP_POP_MARK:
        return true;
    default:
        break;
    }
    gb_py top = popped.items[0];
    for (unsigned i = 0; i < gb_opcodes[next->byte].pushes; i++)
        push(run, top);
    return true;
}

static bool refuse_outside(load *run, uint8_t byte)
{
    if (byte == GB_OP_NEXT_BUFFER)
        return malformed(run, "it needs buffers that are not in the file");
    return gb_pickle_fail(run->machine, GB_CODE_EXEC_PICKLE,
                          "it imports by an extension code, whose meaning only the loader knows");
}

static bool execute(load *run, const gb_instruction *next)
{
    operands popped = {(const gb_py *)run->stack.data};
    gb_py value = {0};
    uint64_t index;
    /* One of Python's loaders imports before it looks for the mark. */
    if (next->byte == GB_OP_INST && !import(run, next, popped, &value))
        return false;
    if (!pop_operands(run, next->byte, &popped))
        return false;
    switch (gb_opcodes[next->byte].action) {
    case GB_DO_SCALAR:
    case GB_DO_STRING:
        return gb_literal_read(gb_pickle_region(run->machine), next, &value)
                   ? push_new(run, value)
                   : malformed(run, "a number or a string is not written as Python writes it");
    case GB_DO_COLLECT:
        return collect(run, next->byte, popped);
    case GB_DO_ADD:
        return add(run, next->byte, popped);
    case GB_DO_IMPORT:
        if (run->took_other_text && next->byte == GB_OP_STACK_GLOBAL)
            run->machine->unchecked_reading =
                "as pickles that one Unpickler loads in turn, which could import other names";
        return import(run, next, popped, &value) && push(run, value);
    case GB_DO_CALL:
        return call(run, next, value, popped);
    case GB_DO_BUILD:
        return build(run, popped.items[0], popped.items[1]);
    case GB_DO_PERSISTENT:
        return persistent(run, next, popped);
    case GB_DO_GET:
        return memo_index(run, next, &index) && get(run, index);
    case GB_DO_PUT:
        return memo_index(run, next, &index) && put(run, index, popped.items[0], next->byte == GB_OP_MEMOIZE);
    case GB_DO_CONTROL:
        return control(run, next, popped);
    case GB_DO_OUTSIDE:
        return refuse_outside(run, next->byte);
    default:
        return malformed(run, "a byte is no opcode");
    }
}

static bool fetch(load *run, gb_instruction *ret_next)
{
    size_t buffer_bytes = run->stack.size + run->memo.entries.size + run->memo.groups.size;
    if (run->machine->room && !gb_pickle_check_room(run->machine, buffer_bytes))
        return false;
    if (run->machine->nesting == 1)
        run->machine->offset = (uint64_t)(run->cursor->at - run->machine->start);
    if (!gb_instruction_read(run->cursor, ret_next))
        return gb_pickle_fail(run->machine, GB_MALFORMED_TRUNCATED, "the pickle has no end");
    if (run->frame_end && run->cursor->at > run->frame_end)
        return malformed(run, "an opcode crosses the end of its frame");
    if (run->cursor->at == run->frame_end)
        run->frame_end = NULL;
    return true;
}

static bool run_to_stop(load *run, gb_py *ret_value)
{
    gb_instruction next;
    operands popped = {(const gb_py *)run->stack.data};
    gb_buffer_reserve(&run->stack, sizeof(gb_py));
    while (fetch(run, &next)) {
        if (next.byte != GB_OP_STOP) {
            if (!execute(run, &next))
                return false;
            continue;
        }
        if (!pop_operands(run, next.byte, &popped))
            return false;
        *ret_value = popped.items[0];
        return !run->frame_end || malformed(run, "it stops before its frame ends");
    }
    return false;
}

/* pickle.load stops at the end of joblib's array of objects. The next load, such as torch makes, goes on from
 * there with an empty memo, in which MEMOIZE gives other places. */
static void resume_after_objects(gb_pickle *machine, gb_cursor cursor)
{
    gb_py value;
    machine->is_joblib = false;
    for (bool goes_on = true; goes_on && cursor.left > 0;)
        goes_on = gb_pickle_load(machine, &cursor, &value);
    machine->is_joblib = true;
    if (machine->fault.code && !machine->fault.stops_all)
        machine->other_reading = "after joblib's array of objects, pickle.load could import other names";
    memset(&machine->fault, 0, sizeof machine->fault);
}

gb_cursor gb_pickle_start(gb_pickle *machine, gb_bytes bytes)
{
    bytes = bytes.size > 0 ? bytes : GB_LITERAL("");
    machine->start = bytes.data;
    machine->size += bytes.size;
    return gb_cursor_over(bytes);
}

bool gb_pickle_load(gb_pickle *machine, gb_cursor *cursor, gb_py *ret_value)
{
    if (machine->nesting == MAX_NESTING)
        return gb_pickle_fail(machine, GB_LIMIT_PICKLE, "pickles lie too deep within one another");
    GB_AUTO(load) run = {.machine = machine, .cursor = cursor};
    if (machine->place == GB_PICKLE_IN_ROW && machine->nesting == 0)
        gb_memo_make_sparse(&run.memo, *cursor, cursor->left + FREE_MEMO_ENTRIES);
    machine->nesting++;
    bool stopped = run_to_stop(&run, ret_value) &&
                   (machine->place != GB_PICKLE_ELSEWHERE || gb_lightning_check(machine, *ret_value));
    if (stopped && run.has_unnumbered && run.after_objects.left > 0)
        resume_after_objects(machine, run.after_objects);
    machine->nesting--;
    if (machine->nesting == 0 && machine->kept_memo.count == 0) {
        machine->kept_memo = run.memo;
        run.memo = (gb_memo){0};
    }
    return stopped;
}

static bool is_padding(gb_bytes rest)
{
    for (size_t i = 0; i < rest.size; i++) {
        if (rest.data[i] != 0 && !gb_text_is_space(rest.data[i]))
            return false;
    }
    return true;
}

bool gb_pickle_load_all(gb_pickle *machine, gb_cursor *cursor, gb_py *ret_value)
{
    gb_py all = gb_py_new(gb_pickle_region(machine), GB_PY_LIST);
    do {
        machine->has_several |= all.object->count > 0;
        if (!gb_pickle_load(machine, cursor, ret_value))
            return false;
        gb_py_add(gb_pickle_region(machine), all.object, ret_value, 1);
    } while (!is_padding(gb_cursor_rest(cursor)));
    if (all.object->count > 1)
        *ret_value = all;
    return true;
}
