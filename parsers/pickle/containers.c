/* Python's own containers, and the classes that checkpoints keep their settings in. */
#include "parsers/pickle/calls.h"
#include "parsers/pickle/known.h"
#include "worker/base/utf8.h"

static bool copy_items(gb_pickle *machine, gb_py from, gb_py to)
{
    if (!gb_pickle_spend(machine, from.object->count))
        return false;
    gb_py_add(gb_pickle_region(machine), to.object, from.object->items, from.object->count);
    to.object->left_out += from.object->left_out;
    return true;
}

static gb_py new_subclass_of_dict(gb_pickle *machine)
{
    gb_py made = gb_py_new(gb_pickle_region(machine), GB_PY_DICT);
    made.object->is_subclass = true;
    return made;
}

/* Counter is given a dict, and Python 2's OrderedDict a list of pairs. */
static bool make_dict(gb_pickle *machine, const gb_py *arguments, size_t count, gb_py *ret_value)
{
    *ret_value = new_subclass_of_dict(machine);
    if (count != 1)
        return count == 0;
    if (arguments[0].kind == GB_PY_DICT)
        return copy_items(machine, arguments[0], *ret_value);
    if (!gb_py_is_sequence(arguments[0]))
        return false;
    ret_value->object->left_out = arguments[0].object->left_out;
    for (size_t i = 0; i < arguments[0].object->count; i++) {
        gb_py pair = arguments[0].object->items[i];
        if (!gb_py_is_sequence(pair) || pair.object->count != 2 || !copy_items(machine, pair, *ret_value))
            return false;
    }
    return true;
}

static bool make_attribute_dict(gb_pickle *machine, const gb_py *arguments, size_t count, gb_py *ret_value)
{
    if (!make_dict(machine, arguments, count, ret_value))
        return false;
    ret_value->object->items_are_attributes = true;
    machine->has_guarded_dict = true;
    return gb_pickle_is_plain_state(machine, *ret_value);
}

/* A missing key calls the factory. */
static bool make_defaultdict(gb_pickle *machine, const gb_py *arguments, size_t count, gb_py *ret_value)
{
    *ret_value = new_subclass_of_dict(machine);
    if (count != 1)
        return count == 0;
    return arguments[0].kind == GB_PY_GLOBAL || arguments[0].kind == GB_PY_RECORD ||
           arguments[0].kind == GB_PY_NONE;
}

static bool make_set(gb_pickle *machine, const gb_py *arguments, size_t count, gb_py *ret_value)
{
    *ret_value = gb_py_new(gb_pickle_region(machine), GB_PY_SET);
    return count == 0 ||
           (count == 1 && gb_py_is_sequence(arguments[0]) && copy_items(machine, arguments[0], *ret_value));
}

/* Protocols before 3 have no opcode for bytes, and write them as Latin-1 text. */
static bool encode(gb_pickle *machine, const gb_py *arguments, size_t count, gb_py *ret_value)
{
    if (count != 2 || !gb_py_is_text(arguments[0]) ||
        (!gb_py_is(arguments[1], "latin1") && !gb_py_is(arguments[1], "latin-1")))
        return false;
    gb_bytes text = gb_py_bytes(arguments[0]);
    if (!gb_pickle_spend(machine, text.size))
        return false;
    uint8_t *bytes = gb_region_alloc(gb_pickle_region(machine), text.size + 1, 1);
    size_t size = 0;
    while (text.size > 0) {
        uint32_t code_point;
        size_t used = gb_utf8_decode(text, &code_point);
        if (used == 0 || code_point > UINT8_MAX)
            return false;
        bytes[size++] = (uint8_t)code_point;
        text = gb_bytes_slice(text, used, SIZE_MAX);
    }
    *ret_value = gb_py_of_bytes(GB_PY_BYTES, gb_bytes_at(bytes, size));
    return true;
}

/* Given a number, Python would allocate so many bytes. */
static bool make_bytes(gb_pickle *machine, const gb_py *arguments, size_t count, gb_py *ret_value)
{
    if (count > 1)
        return encode(machine, arguments, count, ret_value);
    if (count == 1 && (!gb_py_is_binary(arguments[0]) || !gb_pickle_spend(machine, arguments[0].size)))
        return false;
    *ret_value = gb_py_of_bytes(GB_PY_BYTES, count == 1 ? gb_py_bytes(arguments[0]) : GB_LITERAL(""));
    return true;
}

static bool make_complex(gb_pickle *machine, const gb_py *arguments, size_t count, gb_py *ret_value)
{
    (void)machine;
    *ret_value = (gb_py){.kind = GB_PY_OTHER};
    return count == 2 && arguments[0].kind <= GB_PY_OTHER && arguments[1].kind <= GB_PY_OTHER;
}

static bool make_namespace(gb_pickle *machine, const gb_py *arguments, size_t count, gb_py *ret_value)
{
    (void)arguments;
    *ret_value = gb_py_new(gb_pickle_region(machine), GB_PY_NAMESPACE);
    return count == 0;
}

static bool make_path(gb_pickle *machine, const gb_py *arguments, size_t count, gb_py *ret_value)
{
    *ret_value = (gb_py){.kind = GB_PY_OTHER};
    for (size_t i = 0; i < count; i++) {
        if (!gb_py_is_text(arguments[i]) || !gb_pickle_spend(machine, arguments[i].size + 1))
            return false;
    }
    return true;
}

const gb_known_import gb_container_imports[] = {
    {"collections", "OrderedDict", make_dict},
    {"collections", "Counter", make_dict},
    {"collections", "defaultdict", make_defaultdict},
    /* The usual factories of a defaultdict. */
    {"builtins", "dict"},
    {"builtins", "list"},
    {"builtins", "int"},
    {"builtins", "float"},
    {"builtins", "set", make_set},
    {"builtins", "frozenset", make_set},
    {"builtins", "bytes", make_bytes},
    {"builtins", "bytearray", make_bytes},
    {"builtins", "complex", make_complex},
    {"_codecs", "encode", encode},
    {"argparse", "Namespace", make_namespace},
    {"pathlib", "PosixPath", make_path},
    {"pathlib._local", "PosixPath", make_path},
    {"pytorch_lightning.utilities.parsing", "AttributeDict", make_attribute_dict},
    {"lightning.pytorch.utilities.parsing", "AttributeDict", make_attribute_dict},
    {"lightning_fabric.utilities.data", "AttributeDict", make_attribute_dict},
    {"lightning.fabric.utilities.data", "AttributeDict", make_attribute_dict},
    {0},
};
