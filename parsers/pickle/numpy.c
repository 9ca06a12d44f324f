#include "parsers/pickle/numpy.h"

#include "parsers/pickle/calls.h"
#include "parsers/pickle/opcodes.h"
#include "parsers/text/text.h"

/* The layout of an array whose elements lie one after another. NULL if the type or the shape is not one. */
static gb_py_array *lay_out(gb_pickle *machine, gb_py dtype, gb_py shape, bool is_fortran,
                            uint64_t *ret_count)
{
    gb_region *region = gb_pickle_region(machine);
    gb_py_array *array = gb_region_alloc(region, 1, sizeof *array);
    array->dtype = gb_numpy_dtype(dtype);
    array->shape = gb_py_counts(region, shape, &array->rank);
    if (!array->dtype || !array->shape)
        return NULL;
    uint64_t *strides = gb_region_alloc(region, array->rank + 1, sizeof *strides);
    array->strides = strides;
    array->storage = gb_region_alloc(region, 1, sizeof *array->storage);
    *ret_count = 1;
    for (unsigned i = 0; i < array->rank; i++) {
        unsigned axis = is_fortran ? i : array->rank - 1 - i;
        strides[axis] = *ret_count;
        if (__builtin_mul_overflow(*ret_count, array->shape[axis], ret_count))
            return NULL;
    }
    return __builtin_mul_overflow(*ret_count, array->dtype->size, &array->storage->size) ? NULL : array;
}

static bool fill(gb_pickle *machine, gb_py_array *array, gb_py bytes)
{
    if (array->dtype->has_objects || !gb_py_is_binary(bytes))
        return false;
    array->storage->data = bytes.data;
    return bytes.size == array->storage->size ||
           gb_pickle_fail(machine, GB_MALFORMED_TENSOR, "an array's shape and type do not fill its bytes");
}

/* A masked array has two more parts: the bytes of its mask, and the value for gaps. */
static const gb_py *array_state(const gb_py_object *object, gb_py state)
{
    if (!object->is_masked)
        return gb_py_tuple(state, 5);
    const gb_py *items = gb_py_tuple(state, 7);
    bool is_plain = items && gb_py_is_binary(items[5]) &&
                    (items[6].kind < GB_PY_GLOBAL || items[6].kind == GB_PY_NDARRAY);
    return is_plain ? items : NULL;
}

/* The value for gaps takes the array's type. NumPy writes None, or an array that has that type already, but
 * for the length of its text. */
static bool may_become_text(gb_py gap, const gb_py_dtype *dtype)
{
    if (!dtype->has_text || gap.kind == GB_PY_NONE)
        return false;
    if (gap.kind != GB_PY_NDARRAY || !gap.object->array)
        return true;
    const gb_py_dtype *own = gap.object->array->dtype;
    char letter = dtype->spelling[1];
    return letter == 'V' ? own != dtype : own->spelling[1] != letter;
}

/* The state is (version, shape, dtype, whether in Fortran order, bytes or a list of objects). */
bool gb_numpy_build_array(gb_pickle *machine, gb_py_object *object, gb_py state)
{
    const gb_py *items = array_state(object, state);
    uint64_t count;
    if (!items || !gb_py_is_flag(items[3]))
        return false;
    /* A type that we do not know has an import of its own, which is judged. */
    if (items[2].kind == GB_PY_RECORD)
        return true;
    gb_py_array *array = lay_out(machine, items[2], items[1], items[3].integer, &count);
    if (!array)
        return false;
    if (!array->dtype->has_objects) {
        object->items_are_converted = object->is_masked && may_become_text(items[6], array->dtype);
        object->array = array;
        return fill(machine, array, items[4]);
    }
    const gb_py_object *list = gb_py_is_plain_list(items[4]) ? items[4].object : NULL;
    if (!list || list->count + list->left_out != count || !gb_pickle_spend(machine, count))
        return false;
    object->items_are_converted = array->dtype->has_text;
    gb_py_add(gb_pickle_region(machine), object, list->items, list->count);
    return true;
}

/* NumPy writes _reconstruct(ndarray, (0,), b"b"), and the rest as the state. */
static bool reconstruct(gb_pickle *machine, const gb_py *arguments, size_t count, gb_py *ret_value)
{
    const gb_py *shape = count == 3 ? gb_py_tuple(arguments[1], 1) : NULL;
    if (!shape || !gb_py_is_count(shape[0]) || shape[0].integer != 0 ||
        !(gb_py_may_be_class(arguments[0], "ndarray") || gb_py_may_be_class(arguments[0], "matrix") ||
          gb_py_may_be_class(arguments[0], "recarray")))
        return false;
    /* A class of its own may have a state of its own. */
    *ret_value = arguments[0].import->known ? gb_py_new(gb_pickle_region(machine), GB_PY_NDARRAY)
                                            : gb_pickle_record(machine, (gb_py){0});
    return gb_py_is_binary(arguments[2]) && gb_bytes_is(gb_py_bytes(arguments[2]), "b");
}

/* A record with objects is a view of an array of one element. NumPy compares their types, but would read past
 * the end of an empty array. */
static bool is_lone_record(const gb_py_dtype *dtype, gb_py array)
{
    return dtype->has_objects && dtype->field_count > 0 && array.kind == GB_PY_NDARRAY &&
           array.object->count == 1;
}

static bool make_scalar(gb_pickle *machine, const gb_py *arguments, size_t count, gb_py *ret_value)
{
    const gb_py_dtype *dtype = count == 2 ? gb_numpy_dtype(arguments[0]) : NULL;
    if (dtype && machine->place != GB_PICKLE_ELSEWHERE && is_lone_record(dtype, arguments[1])) {
        *ret_value = arguments[1];
        return true;
    }
    if (!dtype || dtype->has_objects || !gb_py_is_binary(arguments[1]) || arguments[1].size < dtype->size)
        return false;
    *ret_value = gb_py_of_bytes(GB_PY_OTHER, gb_py_bytes(arguments[1]));
    return true;
}

/* Axis i of the result is axis order[i] of the array. */
static bool transpose(gb_region *region, gb_py_array *array, gb_py order)
{
    unsigned rank;
    const uint64_t *axes = gb_py_counts(region, order, &rank);
    uint64_t *shape = gb_region_alloc(region, array->rank + 1, sizeof *shape);
    uint64_t *strides = gb_region_alloc(region, array->rank + 1, sizeof *strides);
    uint64_t used = 0;
    if (!axes || rank != array->rank)
        return false;
    for (unsigned i = 0; i < rank; i++) {
        if (axes[i] >= rank || used >> axes[i] & 1)
            return false;
        used |= (uint64_t)1 << axes[i];
        shape[i] = array->shape[axes[i]];
        strides[i] = array->strides[axes[i]];
    }
    array->shape = shape;
    array->strides = strides;
    return true;
}

/* Protocol 5 writes _frombuffer(bytes, dtype, shape, order), and after the order "K" that of the axes. */
static bool from_buffer(gb_pickle *machine, const gb_py *arguments, size_t count, gb_py *ret_value)
{
    if (count != 4 && count != 5)
        return false;
    bool is_fortran = gb_py_is(arguments[3], "F");
    bool has_axes = count == 5 && gb_py_is(arguments[3], "K");
    uint64_t elements;
    gb_py_array *array = lay_out(machine, arguments[1], arguments[2], is_fortran, &elements);
    if (!array || !(has_axes || is_fortran || gb_py_is(arguments[3], "C")) ||
        !fill(machine, array, arguments[0]))
        return false;
    *ret_value = gb_py_new(gb_pickle_region(machine), GB_PY_NDARRAY);
    ret_value->object->array = array;
    ret_value->object->is_built = true;
    return !has_axes || transpose(gb_pickle_region(machine), array, arguments[4]);
}

static bool make_wrapper(gb_pickle *machine, const gb_py *arguments, size_t count, gb_py *ret_value)
{
    (void)arguments;
    *ret_value = gb_py_new(gb_pickle_region(machine), GB_PY_WRAPPER);
    return machine->is_joblib && count == 0;
}

/* Any other attribute could stand in for one of the wrapper's methods. */
static bool is_wrapper_state(gb_py state)
{
    static const char *const names[] = {
        "subclass", "shape", "order", "dtype", "allow_mmap", "numpy_array_alignment_bytes", NULL};
    if (!gb_py_is_plain_dict(state) || state.object->count > 2 * GB_COUNT(names))
        return false;
    for (size_t i = 0; i < state.object->count; i += 2) {
        gb_py key = state.object->items[i];
        if (!gb_py_is_text(key) || gb_word_index(names, gb_py_bytes(key)) < 0)
            return false;
    }
    return gb_py_get(state, "subclass").kind == GB_PY_GLOBAL && gb_py_is_flag(gb_py_get(state, "allow_mmap"));
}

/* torch's loader answers such a name without looking at the module, and goes on. */
static bool may_be_storage(gb_bytes name)
{
    return gb_bytes_ends(name, GB_LITERAL("Storage"));
}

/* pickle.load knows nothing of joblib's arrays, and takes their bytes for opcodes. It must stumble before it
 * can import, call or change a guarded dict. The wrapper is on top, so the first opcode can neither import
 * nor call unless it names something or takes the wrapper for one argument of many.
 */
static bool hides_opcodes(const gb_pickle *machine, gb_cursor cursor)
{
    gb_instruction next;
    gb_bytes rest = gb_cursor_rest(&cursor);
    for (bool is_first = true; gb_instruction_read(&cursor, &next); is_first = false) {
        const gb_opcode *op = &gb_opcodes[next.byte];
        if (op->action == GB_DO_UNKNOWN)
            return false;
        if (next.byte == GB_OP_FRAME && next.number <= GB_LARGEST_FRAME)
            return true;
        if (machine->has_guarded_dict && (next.byte == GB_OP_SETITEM || next.byte == GB_OP_SETITEMS))
            return true;
        if (op->argument == GB_ARGUMENT_NAME_LINES)
            return gb_may_be_module(next.text) || may_be_storage(next.name);
        if ((!is_first || next.byte == GB_OP_OBJ) &&
            (op->action == GB_DO_IMPORT || op->action == GB_DO_CALL || op->action == GB_DO_BUILD))
            return true;
        rest = gb_cursor_rest(&cursor);
    }
    return gb_imports_at_end(&next, rest);
}

/* An array of objects is a pickle of its own. pickle.load runs it too, but with the memo of the outer one. */
static bool read_objects(gb_pickle *machine, gb_cursor *cursor, gb_py state, gb_py *ret_array)
{
    if (gb_py_get(state, "allow_mmap").integer)
        return gb_pickle_fail(machine, GB_MALFORMED_PICKLE, "an array of objects asks to be mapped");
    uint64_t gets = machine->unnumbered_gets;
    machine->is_joblib = false;
    bool loaded = gb_pickle_load(machine, cursor, ret_array);
    machine->is_joblib = true;
    if (!machine->has_raw_arrays && machine->unnumbered_gets > gets)
        machine->other_reading = "in joblib's array of objects, pickle.load would import other names";
    return loaded;
}

bool gb_joblib_read(gb_pickle *machine, gb_cursor *cursor, gb_py state, gb_py *ret_array)
{
    uint64_t count;
    gb_py_array *array = NULL;
    if (is_wrapper_state(state))
        array = lay_out(machine, gb_py_get(state, "dtype"), gb_py_get(state, "shape"),
                        gb_py_is(gb_py_get(state, "order"), "F"), &count);
    if (!array)
        return gb_pickle_fail(machine, GB_MALFORMED_PICKLE, "an array is not announced as joblib does it");
    if (array->dtype->has_objects)
        return read_objects(machine, cursor, state, ret_array);
    if (!machine->has_raw_arrays && hides_opcodes(machine, *cursor))
        machine->other_reading = "what joblib reads as an array, pickle.load would run";
    machine->has_raw_arrays = true;
    uint8_t padding = 0;
    gb_bytes bytes;
    bool is_padded =
        !machine->ignores_padding && gb_py_get(state, "numpy_array_alignment_bytes").kind != GB_PY_NONE;
    if (is_padded && machine->early_end == 0)
        machine->early_end = (uint64_t)(cursor->at - machine->start) + array->storage->size;
    if ((is_padded && !gb_cursor_u8(cursor, &padding)) || !gb_cursor_skip(cursor, padding) ||
        !gb_cursor_take(cursor, array->storage->size, &bytes))
        return gb_pickle_fail(machine, GB_MALFORMED_TRUNCATED, "in one of joblib's arrays");
    array->storage->data = bytes.data;
    *ret_array = gb_py_new(gb_pickle_region(machine), GB_PY_NDARRAY);
    ret_array->object->array = array;
    ret_array->object->is_built = true;
    return true;
}

const gb_known_import gb_numpy_imports[] = {
    {"numpy", "ndarray"},
    {"numpy", "dtype", gb_numpy_make_dtype},
    {"numpy.core.multiarray", "_reconstruct", reconstruct},
    {"numpy._core.multiarray", "_reconstruct", reconstruct},
    {"numpy.core.multiarray", "scalar", make_scalar},
    {"numpy._core.multiarray", "scalar", make_scalar},
    {"numpy.core.numeric", "_frombuffer", from_buffer},
    {"numpy._core.numeric", "_frombuffer", from_buffer},
    {"joblib.numpy_pickle", "NumpyArrayWrapper", make_wrapper},
    {"sklearn.externals.joblib.numpy_pickle", "NumpyArrayWrapper", make_wrapper},
    {0},
};
