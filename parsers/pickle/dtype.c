/* NumPy believes the state of a pickled type. One that lies about its size, or about holding objects, makes
 * it take bytes of the file for pointers. So only a state that agrees with itself is taken. */
#include "parsers/pickle/numpy.h"
#include "worker/base/digits.h"

#define MAX_PARTS 4096
#define MAX_SIZE INT32_MAX

enum {
    VERSION,
    BYTE_ORDER_MARK,
    SUBARRAY,
    NAMES,
    FIELDS,
    SIZE,
    ALIGNMENT,
    FLAGS,
    METADATA
};
enum {
    HOLDS_OBJECTS = 1,
    PICKLED_AS_LIST = 2,
    IS_POINTER = 4,
    NEEDS_ZEROS = 8,
    NEEDS_PYTHON = 16,
    GETS_AS_OBJECT = 32,
    SETS_AS_OBJECT = 64
};

/* NumPy writes dtype("f4", False, True). Without that copy, the state would change its own float32. */
bool gb_numpy_make_dtype(gb_pickle *machine, const gb_py *arguments, size_t count, gb_py *ret_value)
{
    uint64_t size;
    if (count != 3 || !gb_py_is_flag(arguments[1]) || !gb_py_is_flag(arguments[2]) ||
        arguments[2].integer != 1)
        return false;
    bool is_record = gb_py_may_be_class(arguments[0], "record") && arguments[0].import->known;
    if (!is_record && !gb_py_is_text(arguments[0]))
        return false;
    gb_bytes spelling = is_record ? GB_LITERAL("V0") : gb_py_bytes(arguments[0]);
    if (spelling.size < 2 || spelling.size > 16 || !spelling.data[0] ||
        !strchr("biufcSUVOMm", spelling.data[0]) ||
        !gb_digits_parse(gb_bytes_slice(spelling, 1, SIZE_MAX), &size) || size > MAX_SIZE / 4)
        return false;
    gb_region *region = gb_pickle_region(machine);
    *ret_value = gb_py_new(region, GB_PY_DTYPE);
    gb_py_dtype *dtype = gb_region_alloc(region, 1, sizeof *dtype);
    dtype->spelling = gb_region_copy(region, spelling);
    dtype->has_objects = spelling.data[0] == 'O';
    dtype->size = dtype->has_objects ? sizeof(void *) : spelling.data[0] == 'U' ? size * 4 : size;
    dtype->is_record = is_record;
    dtype->parts = 1;
    ret_value->object->dtype = dtype;
    return true;
}

static bool take_part(gb_py_dtype *dtype, const gb_py_dtype *part)
{
    if (!part)
        return false;
    dtype->has_objects |= part->has_objects;
    dtype->has_text |= part->has_text;
    dtype->parts += part->parts;
    dtype->depth = GB_MAX(dtype->depth, part->depth + 1 + dtype->rank);
    return dtype->parts <= MAX_PARTS;
}

static bool read_subarray(gb_pickle *machine, gb_py_dtype *dtype, gb_py subarray)
{
    const gb_py *pair = gb_py_tuple(subarray, 2);
    if (!pair)
        return false;
    dtype->item = gb_numpy_dtype(pair[0]);
    dtype->shape = gb_py_counts(gb_pickle_region(machine), pair[1], &dtype->rank);
    if (!dtype->shape || !take_part(dtype, dtype->item))
        return false;
    uint64_t size = dtype->item->size;
    for (unsigned axis = 0; axis < dtype->rank; axis++) {
        if (__builtin_mul_overflow(size, dtype->shape[axis], &size))
            return false;
    }
    return size == dtype->size;
}

static bool has_field(const gb_py_dtype *dtype, gb_bytes name)
{
    for (size_t i = 0; i < dtype->field_count; i++) {
        if (gb_bytes_equal(dtype->fields[i].name, name))
            return true;
    }
    return false;
}

/* NumPy writes the fields in the order of their names. None may overlap the one before. */
static bool read_fields(gb_pickle *machine, gb_py_dtype *dtype, gb_py names, gb_py fields)
{
    if (names.kind != GB_PY_TUPLE || !gb_py_is_plain_dict(fields) || names.object->count > MAX_PARTS ||
        fields.object->count != 2 * names.object->count)
        return false;
    size_t count = names.object->count;
    dtype->fields = gb_region_alloc(gb_pickle_region(machine), count + 1, sizeof *dtype->fields);
    uint64_t end = 0;
    for (size_t i = 0; i < count; i++) {
        gb_py name = names.object->items[i];
        if (!gb_py_is_text(name) || !gb_pickle_spend(machine, count + name.size))
            return false;
        /* A name that came twice would leave one of `fields` unchecked. */
        if (has_field(dtype, gb_py_bytes(name)))
            return false;
        const char *key = gb_region_copy(gb_pickle_region(machine), gb_py_bytes(name));
        const gb_py *field = gb_py_tuple(gb_py_get(fields, key), 2);
        const gb_py_dtype *part = field ? gb_numpy_dtype(field[0]) : NULL;
        if (!part || strlen(key) != name.size || !take_part(dtype, part) || !gb_py_is_count(field[1]) ||
            (uint64_t)field[1].integer < end)
            return false;
        dtype->fields[dtype->field_count++] =
            (gb_py_field){gb_py_bytes(name), part, (uint64_t)field[1].integer};
        end = (uint64_t)field[1].integer + part->size;
    }
    /* NumPy keeps this very dict, so the pickle could change it afterwards. */
    fields.object->is_frozen = true;
    machine->has_guarded_dict = true;
    return end <= dtype->size;
}

static bool read_parts(gb_pickle *machine, gb_py_dtype *dtype, const gb_py *state)
{
    bool has_subarray = state[SUBARRAY].kind != GB_PY_NONE;
    bool has_fields = state[NAMES].kind != GB_PY_NONE || state[FIELDS].kind != GB_PY_NONE;
    if (!has_subarray && !has_fields) {
        dtype->has_text = strchr("SUV", dtype->spelling[0]) != NULL;
        return true;
    }
    if (dtype->spelling[0] != 'V' || (has_subarray && has_fields))
        return false;
    return has_subarray ? read_subarray(machine, dtype, state[SUBARRAY])
                        : read_fields(machine, dtype, state[NAMES], state[FIELDS]);
}

/* The metadata of a date or a duration is (anything, (unit, multiple, 1, 1)). */
static bool spell_unit(gb_py metadata, gb_buffer *out)
{
    const gb_py *pair = gb_py_tuple(metadata, 2);
    const gb_py *unit = pair ? gb_py_tuple(pair[1], 4) : NULL;
    if (!unit || !gb_py_is_binary(unit[0]) || unit[0].size > strlen("generic") || !gb_py_is_count(unit[1]))
        return false;
    if (gb_bytes_is(gb_py_bytes(unit[0]), "generic"))
        return true;
    gb_buffer_add_byte(out, '[');
    if (unit[1].integer != 1)
        gb_digits_int(out, unit[1].integer);
    gb_buffer_add_bytes(out, gb_py_bytes(unit[0]));
    gb_buffer_add_byte(out, ']');
    return true;
}

/* In a state of an older version, NumPy takes any flag to mean that the type holds objects. */
static bool is_current_version(gb_py version)
{
    return version.kind == GB_PY_INT && (version.integer == 3 || version.integer == 4);
}

/* Without zeros first, NumPy takes what the heap held before for the objects that it replaces. */
static bool are_sound_flags(const gb_py_dtype *dtype, int64_t flags)
{
    int64_t needed = HOLDS_OBJECTS | PICKLED_AS_LIST | NEEDS_ZEROS | NEEDS_PYTHON;
    if (dtype->has_objects)
        return (flags & needed) == needed;
    return (flags & (HOLDS_OBJECTS | PICKLED_AS_LIST | IS_POINTER | GETS_AS_OBJECT | SETS_AS_OBJECT)) == 0;
}

bool gb_numpy_build_dtype(gb_pickle *machine, gb_py_dtype *dtype, gb_py state)
{
    const gb_py *with_metadata = gb_py_tuple(state, METADATA + 1);
    const gb_py *items = with_metadata ? with_metadata : gb_py_tuple(state, METADATA);
    if (!items || !is_current_version(items[VERSION]) || !gb_py_is_text(items[BYTE_ORDER_MARK]) ||
        items[SIZE].kind != GB_PY_INT || items[FLAGS].kind != GB_PY_INT)
        return false;
    if (dtype->is_record && (uint64_t)items[SIZE].integer <= MAX_SIZE / 4)
        dtype->size = (uint64_t)items[SIZE].integer;
    if (!read_parts(machine, dtype, items))
        return false;
    char letter = dtype->spelling[0];
    int64_t size = strchr("SUV", letter) ? (int64_t)dtype->size : -1;
    if (items[SIZE].integer != size || !are_sound_flags(dtype, items[FLAGS].integer))
        return false;
    GB_AUTO(gb_buffer) spelling = {0};
    gb_buffer_printf(&spelling, "%c%s", gb_py_is(items[BYTE_ORDER_MARK], ">") ? '>' : '<', dtype->spelling);
    if (strchr("Mm", letter) && (!with_metadata || !spell_unit(items[METADATA], &spelling)))
        return false;
    dtype->spelling = gb_region_copy(gb_pickle_region(machine), gb_buffer_bytes(&spelling));
    return true;
}
