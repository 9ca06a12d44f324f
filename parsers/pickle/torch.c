/* The functions of torch._utils that rebuild a tensor. */
#include "parsers/pickle/torch.h"

#include "parsers/pickle/calls.h"
#include "parsers/pickle/known.h"

enum {
    STORAGE,
    OFFSET,
    SHAPE,
    STRIDES,
    REQUIRES_GRAD,
    HOOKS,
    DTYPE
};

/* How many elements lie from the first to the last, or UINT64_MAX if they cannot be counted. */
static uint64_t extent_of(const gb_py_array *array)
{
    uint64_t extent = 1;
    bool overflows = false;
    for (unsigned axis = 0; axis < array->rank; axis++) {
        uint64_t reach;
        if (array->shape[axis] == 0)
            return 0;
        overflows |= __builtin_mul_overflow(array->shape[axis] - 1, array->strides[axis], &reach);
        overflows |= __builtin_add_overflow(extent, reach, &extent);
    }
    return overflows ? UINT64_MAX : extent;
}

/* `dtype` is NULL for that of the storage. */
static bool make_view(gb_pickle *machine, const gb_py *arguments, const gb_py_dtype *dtype, gb_py *ret_value)
{
    if (arguments[STORAGE].kind != GB_PY_STORAGE)
        return false;
    gb_region *region = gb_pickle_region(machine);
    const gb_py_array *whole = arguments[STORAGE].object->array;
    gb_py_array *array = gb_region_alloc(region, 1, sizeof *array);
    unsigned stride_count = 0;
    array->dtype = dtype ? dtype : whole->dtype;
    array->shape = gb_py_counts(region, arguments[SHAPE], &array->rank);
    array->strides = gb_py_counts(region, arguments[STRIDES], &stride_count);
    array->storage = whole->storage;
    if (!array->shape || !array->strides || stride_count != array->rank || !gb_py_is_count(arguments[OFFSET]))
        return gb_pickle_fail(machine, GB_MALFORMED_TENSOR,
                              "a tensor's offset, shape or strides are not counts");
    uint64_t room = whole->shape[0] * whole->dtype->size / array->dtype->size;
    uint64_t extent = extent_of(array);
    uint64_t start = extent > 0 ? (uint64_t)arguments[OFFSET].integer : 0;
    if (extent > room || start > room - extent)
        return gb_pickle_fail(machine, GB_MALFORMED_TENSOR, "a tensor does not fit its storage");
    array->offset = whole->offset + start * array->dtype->size;
    *ret_value = gb_py_new(region, GB_PY_TENSOR);
    ret_value->object->array = array;
    return true;
}

/* torch calls a tensor's hooks, and an attribute in place of the method that it hides. */
static bool holds_no_function(gb_pickle *machine, gb_py dict)
{
    if (dict.kind != GB_PY_DICT)
        return dict.kind == GB_PY_NONE;
    if (dict.object->left_out > 0 || !gb_pickle_spend(machine, dict.object->count))
        return false;
    for (size_t i = 1; i < dict.object->count; i += 2) {
        gb_py value = dict.object->items[i];
        if (value.kind == GB_PY_GLOBAL && value.import->known && value.import->known->role != GB_KNOWN_DTYPE)
            return false;
    }
    return true;
}

static bool take_gradient_settings(gb_pickle *machine, const gb_py *pair)
{
    /* torch keeps this very dict. */
    if (pair[1].kind == GB_PY_DICT) {
        pair[1].object->is_frozen = true;
        machine->has_guarded_dict = true;
    }
    return gb_py_is_flag(pair[0]) && holds_no_function(machine, pair[1]);
}

static bool take_metadata(gb_py_array *array, gb_py metadata)
{
    if (metadata.kind != GB_PY_DICT || metadata.object->count > 4)
        return metadata.kind == GB_PY_NONE;
    /* torch looks only at whether the key is there. */
    array->is_negated = gb_py_get(metadata, "neg").kind != GB_PY_NONE;
    array->is_conjugated = gb_py_get(metadata, "conj").kind != GB_PY_NONE;
    return true;
}

static bool rebuild(gb_pickle *machine, const gb_py *arguments, size_t count, gb_py *ret_value)
{
    return count == REQUIRES_GRAD && make_view(machine, arguments, NULL, ret_value);
}

static bool rebuild_v2(gb_pickle *machine, const gb_py *arguments, size_t count, gb_py *ret_value)
{
    return (count == HOOKS + 1 || count == HOOKS + 2) &&
           take_gradient_settings(machine, arguments + REQUIRES_GRAD) &&
           make_view(machine, arguments, NULL, ret_value) &&
           (count == HOOKS + 1 || take_metadata(ret_value->object->array, arguments[HOOKS + 1]));
}

static bool rebuild_v3(gb_pickle *machine, const gb_py *arguments, size_t count, gb_py *ret_value)
{
    if ((count != DTYPE + 1 && count != DTYPE + 2) || arguments[DTYPE].kind != GB_PY_GLOBAL)
        return false;
    const gb_known_import *type = arguments[DTYPE].import->known;
    return type && type->role == GB_KNOWN_DTYPE &&
           take_gradient_settings(machine, arguments + REQUIRES_GRAD) &&
           make_view(machine, arguments, &type->dtype, ret_value) &&
           (count == DTYPE + 1 || take_metadata(ret_value->object->array, arguments[DTYPE + 1]));
}

/* A record here is a tensor of a kind that has an import of its own, such as a sparse one. */
static bool rebuild_parameter(gb_pickle *machine, const gb_py *arguments, size_t count, gb_py *ret_value)
{
    if (count != 3)
        return false;
    *ret_value = arguments[0];
    return (arguments[0].kind == GB_PY_TENSOR || arguments[0].kind == GB_PY_RECORD) &&
           take_gradient_settings(machine, arguments + 1);
}

/* Old versions called the class itself. */
static bool make_parameter(gb_pickle *machine, const gb_py *arguments, size_t count, gb_py *ret_value)
{
    (void)machine;
    if (count != 1 && (count != 2 || !gb_py_is_flag(arguments[1])))
        return false;
    *ret_value = arguments[0];
    return arguments[0].kind == GB_PY_TENSOR;
}

/* Setting one of these would give the tensor other values or hooks than the ones that were checked. */
static bool are_tensor_attributes(gb_pickle *machine, gb_py attributes)
{
    static const char *const names[] = {"data", "real", "imag", "_backward_hooks",
                                        "_post_accumulate_grad_hooks"};
    for (size_t i = 0; i < GB_COUNT(names); i++) {
        if (gb_py_get(attributes, names[i]).kind != GB_PY_NONE)
            return false;
    }
    return holds_no_function(machine, attributes);
}

static bool is_tensor_state(gb_pickle *machine, gb_py state)
{
    const gb_py *with_slots = gb_py_tuple(state, 2);
    return gb_pickle_is_plain_state(machine, state) &&
           are_tensor_attributes(machine, with_slots ? with_slots[0] : state) &&
           (!with_slots || are_tensor_attributes(machine, with_slots[1]));
}

static bool rebuild_with_state(gb_pickle *machine, const gb_py *arguments, size_t count, gb_py *ret_value)
{
    return count == 4 && rebuild_parameter(machine, arguments, 3, ret_value) &&
           is_tensor_state(machine, arguments[3]);
}

/* The arguments are a function, a class, the function's own arguments and a state. */
static bool rebuild_from_type(gb_pickle *machine, const gb_py *arguments, size_t count, gb_py *ret_value)
{
    if (count != 4 || arguments[0].kind != GB_PY_GLOBAL ||
        (arguments[0].import->known && arguments[0].import->known->make == rebuild_from_type) ||
        (!gb_py_may_be_class(arguments[1], "Tensor") && !gb_py_may_be_class(arguments[1], "Parameter")))
        return false;
    return gb_pickle_call(machine, arguments[0], arguments[2], (gb_py){0}, ret_value) &&
           (ret_value->kind == GB_PY_TENSOR || ret_value->kind == GB_PY_RECORD) &&
           (!arguments[1].import->known || is_tensor_state(machine, arguments[3]));
}

static bool make_size(gb_pickle *machine, const gb_py *arguments, size_t count, gb_py *ret_value)
{
    unsigned rank;
    if (count != 1 || !gb_py_counts(gb_pickle_region(machine), arguments[0], &rank))
        return false;
    *ret_value = gb_py_new(gb_pickle_region(machine), GB_PY_TUPLE);
    gb_py_add(gb_pickle_region(machine), ret_value->object, arguments[0].object->items, rank);
    return true;
}

static bool make_device(gb_pickle *machine, const gb_py *arguments, size_t count, gb_py *ret_value)
{
    (void)machine;
    *ret_value = (gb_py){.kind = GB_PY_OTHER};
    return (count == 1 || (count == 2 && arguments[1].kind == GB_PY_INT)) && gb_py_is_text(arguments[0]);
}

/* pickle.dump writes a storage as a whole checkpoint in the older form, which this function loads. */
static bool load_from_bytes(gb_pickle *machine, const gb_py *arguments, size_t count, gb_py *ret_value)
{
    if (count != 1 || !gb_py_is_binary(arguments[0]) || !gb_torch_is_legacy(gb_py_bytes(arguments[0])))
        return false;
    gb_cursor cursor = gb_cursor_over(gb_py_bytes(arguments[0]));
    return gb_pickle_spend(machine, cursor.left) && gb_torch_load_legacy(machine, &cursor, ret_value);
}

#define TYPE(name, spelling, size)           \
    {                                        \
        "torch", name, NULL, GB_KNOWN_DTYPE, \
        {                                    \
            spelling, size                   \
        }                                    \
    }
#define NAMED_TYPE(name, size) TYPE(name, name, size)
#define STORED(storage, name, spelling, size)               \
    TYPE(name, spelling, size),                             \
    {                                                       \
        "torch", storage "Storage", NULL, GB_KNOWN_STORAGE, \
        {                                                   \
            spelling, size                                  \
        }                                                   \
    }

const gb_known_import gb_torch_imports[] = {
    {"torch._utils", "_rebuild_tensor", rebuild},
    {"torch._utils", "_rebuild_tensor_v2", rebuild_v2},
    {"torch._utils", "_rebuild_tensor_v3", rebuild_v3},
    {"torch._utils", "_rebuild_parameter", rebuild_parameter},
    {"torch._utils", "_rebuild_parameter_with_state", rebuild_with_state},
    {"torch._tensor", "_rebuild_from_type_v2", rebuild_from_type},
    {"torch", "Tensor"},
    {"torch.nn.parameter", "Parameter", make_parameter},
    {"torch", "Size", make_size},
    {"torch", "device", make_device},
    {"torch.storage", "_load_from_bytes", load_from_bytes, GB_KNOWN_LOADER},
    {"torch.storage", "UntypedStorage", NULL, GB_KNOWN_STORAGE, {"u1", 1}},
    STORED("Bool", "bool", "b1", 1),
    STORED("Byte", "uint8", "u1", 1),
    STORED("Char", "int8", "i1", 1),
    STORED("Short", "int16", "i2", 2),
    STORED("Int", "int32", "i4", 4),
    STORED("Long", "int64", "i8", 8),
    STORED("Half", "float16", "f2", 2),
    STORED("Float", "float32", "f4", 4),
    STORED("Double", "float64", "f8", 8),
    STORED("BFloat16", "bfloat16", "bfloat16", 2),
    STORED("ComplexFloat", "complex64", "c8", 8),
    STORED("ComplexDouble", "complex128", "c16", 16),
    STORED("QInt8", "qint8", "qint8", 1),
    STORED("QUInt8", "quint8", "quint8", 1),
    STORED("QInt32", "qint32", "qint32", 4),
    STORED("QUInt4x2", "quint4x2", "quint4x2", 1),
    STORED("QUInt2x4", "quint2x4", "quint2x4", 1),
    TYPE("uint16", "u2", 2),
    TYPE("uint32", "u4", 4),
    TYPE("uint64", "u8", 8),
    NAMED_TYPE("complex32", 4),
    NAMED_TYPE("float8_e5m2", 1),
    NAMED_TYPE("float8_e5m2fnuz", 1),
    NAMED_TYPE("float8_e4m3fn", 1),
    NAMED_TYPE("float8_e4m3fnuz", 1),
    TYPE("float8_e8m0fnu", "float8_e8m0", 1),
    NAMED_TYPE("float4_e2m1fn_x2", 1),
    NAMED_TYPE("bits8", 1),
    NAMED_TYPE("bits16", 2),
    NAMED_TYPE("bits1x8", 1),
    NAMED_TYPE("bits2x4", 1),
    NAMED_TYPE("bits4x2", 1),
    {0},
};
