#include "parsers/pickle/calls.h"

#include "parsers/pickle/known.h"
#include "parsers/pickle/numpy.h"
#include "parsers/pickle/pandas.h"
#include "parsers/pickle/series.h"
#include "parsers/text/text.h"

/* An array's layout and storage take the room of two more. */
#define OBJECTS_PER_CALL 3

static void rename_from_python_2(gb_bytes *module, gb_bytes *name)
{
    for (const gb_rename *row = gb_renames; row->module; row++) {
        if (gb_bytes_is(*module, row->old_module) && (!row->name[0] || gb_bytes_is(*name, row->old_name))) {
            *module = gb_bytes_of(row->module);
            *name = row->name[0] ? gb_bytes_of(row->name) : *name;
            return;
        }
    }
}

static const gb_known_import *find_known(gb_bytes module, gb_bytes name)
{
    static const gb_known_import *const lists[] = {gb_torch_imports, gb_container_imports, gb_numpy_imports};
    for (size_t i = 0; i < GB_COUNT(lists); i++) {
        for (const gb_known_import *known = lists[i]; known->module; known++) {
            if (gb_bytes_is(name, known->name) && gb_bytes_is(module, known->module))
                return known;
        }
    }
    return NULL;
}

bool gb_pickle_import(gb_pickle *machine, gb_bytes module, gb_bytes name, unsigned protocol,
                      gb_py *ret_global)
{
    if (!gb_pickle_spend(machine, module.size + name.size))
        return false;
    gb_bytes written = module;
    if (protocol < 3)
        rename_from_python_2(&module, &name);
    GB_AUTO(gb_buffer) key = {0};
    gb_buffer_add(&key, &module.size, sizeof module.size);
    gb_buffer_add_bytes(&key, module);
    gb_buffer_add_bytes(&key, name);
    size_t position = gb_name_index_find(&machine->import_index, gb_buffer_bytes(&key));
    if (position == GB_NO_POSITION) {
        gb_region *region = gb_pickle_region(machine);
        gb_bytes kept = gb_bytes_at(gb_region_copy(region, gb_buffer_bytes(&key)), key.size);
        gb_import *import = gb_region_alloc(region, 1, sizeof *import);
        import->key = kept;
        import->module = gb_bytes_slice(kept, sizeof module.size, module.size);
        import->name = gb_bytes_slice(kept, sizeof module.size + module.size, name.size);
        import->known = find_known(module, name);
        if (!import->known && machine->place != GB_PICKLE_ELSEWHERE)
            import->known = gb_pandas_find(module, name);
        position = machine->imports.size / sizeof(gb_import *);
        gb_name_index_add(&machine->import_index, kept, position);
        gb_buffer_add(&machine->imports, &import, sizeof(gb_import *));
    }
    *ret_global = (gb_py){.kind = GB_PY_GLOBAL, .import = ((gb_import **)machine->imports.data)[position]};
    /* joblib renames by the outer pickle's protocol, so within an array it may import the module as written.
     */
    bool is_renamed = !gb_bytes_equal(written, module) && !gb_bytes_is(written, "__builtin__");
    if (ret_global->import->known && is_renamed && machine->place == GB_PICKLE_ELSEWHERE)
        ret_global->import->misuse = "the pickle takes it from a module that never had it";
    return true;
}

gb_py gb_pickle_record(gb_pickle *machine, gb_py arguments)
{
    gb_py record = gb_py_new(gb_pickle_region(machine), GB_PY_RECORD);
    gb_py entry[] = {gb_py_of_bytes(GB_PY_TEXT, GB_LITERAL("args")), arguments};
    gb_py_add(gb_pickle_region(machine), record.object, entry, GB_COUNT(entry));
    gb_pickle_count_values(machine, 1, GB_COUNT(entry));
    return record;
}

static bool construct(gb_pickle *machine, const gb_known_import *known, gb_py arguments, gb_py keywords,
                      gb_py *ret_value)
{
    bool has_keywords =
        keywords.kind != GB_PY_NONE && (keywords.kind != GB_PY_DICT || keywords.object->count > 0);
    if (!known->make || arguments.kind != GB_PY_TUPLE || has_keywords)
        return false;
    if (!known->make(machine, arguments.object->items, arguments.object->count, ret_value))
        return false;
    gb_pickle_count_values(machine, ret_value->kind >= GB_PY_TUPLE ? OBJECTS_PER_CALL : 0, 0);
    return true;
}

bool gb_pickle_call(gb_pickle *machine, gb_py callee, gb_py arguments, gb_py keywords, gb_py *ret_value)
{
    if (callee.kind != GB_PY_GLOBAL && callee.kind != GB_PY_RECORD)
        return gb_pickle_fail_all(machine, "it calls what cannot be called");
    gb_import *import = callee.kind == GB_PY_GLOBAL ? callee.import : NULL;
    if (import)
        import->is_called = true;
    if (import && import->known) {
        if (construct(machine, import->known, arguments, keywords, ret_value))
            return true;
        if (machine->fault.code)
            return false;
        import->misuse = "it is called as no sound pickle calls it";
    }
    *ret_value = gb_pickle_record(machine, arguments);
    if (keywords.kind == GB_PY_DICT) {
        gb_py entry[] = {gb_py_of_bytes(GB_PY_TEXT, GB_LITERAL("kwargs")), keywords};
        gb_py_add(gb_pickle_region(machine), ret_value->object, entry, GB_COUNT(entry));
    }
    return true;
}

static bool change_global(gb_import *import)
{
    import->misuse = "the pickle changes it";
    return true;
}

/* An attribute such as __class__ or __setstate__ would change what the object does. Python takes a scalar of
 * NumPy for a name too, and its text is not decoded here. */
static bool may_be_special(gb_py key)
{
    gb_bytes name = gb_py_is_text(key) ? gb_py_bytes(key) : GB_LITERAL("");
    return key.kind == GB_PY_OTHER ||
           (gb_bytes_starts(name, GB_LITERAL("__")) && gb_bytes_ends(name, GB_LITERAL("__")));
}

/* A loader calls these to fill a container, copy a dict or read a date, and an attribute comes first. */
static void check_method(gb_py key, gb_py value)
{
    static const char *const methods[] = {"add", "append", "extend", "items", "keys", "utcoffset", NULL};
    if (value.kind == GB_PY_GLOBAL && gb_py_is_text(key) && gb_word_index(methods, gb_py_bytes(key)) >= 0)
        value.import->misuse = "the pickle makes it a method that a loader calls";
}

static bool are_plain_pairs(const gb_py *items, size_t count)
{
    for (size_t i = 0; i < count; i += 2) {
        if (may_be_special(items[i]))
            return false;
        check_method(items[i], items[i + 1]);
    }
    return true;
}

/* pandas puts a whole column in one row. Each item was judged when it was made. */
static void add_to_column(gb_pickle *machine, gb_py_object *list, const gb_py *items, size_t count)
{
    size_t kept = GB_MIN(count, GB_PY_LONG_LIST - GB_MIN(list->count, GB_PY_LONG_LIST));
    gb_py_add(gb_pickle_region(machine), list, items, kept);
    gb_pickle_count_values(machine, 0, kept);
    list->left_out += count - kept;
}

bool gb_pickle_add(gb_pickle *machine, gb_py target, gb_py_kind kind, const gb_py *items, size_t count)
{
    gb_region *region = gb_pickle_region(machine);
    if (target.kind == GB_PY_GLOBAL)
        return change_global(target.import);
    if (target.kind != kind && target.kind != GB_PY_RECORD)
        return gb_pickle_fail(machine, GB_MALFORMED_PICKLE, "it adds items to the wrong kind of value");
    if (target.object->is_frozen)
        return gb_pickle_fail(machine, GB_MALFORMED_PICKLE, "it changes a type's fields or a tensor's hooks");
    if (target.object->items_are_attributes && !are_plain_pairs(items, count))
        return gb_pickle_fail(machine, GB_MALFORMED_PICKLE,
                              "it sets an item that would be a special attribute");
    if (target.kind == GB_PY_LIST && machine->place == GB_PICKLE_IN_ROW) {
        add_to_column(machine, target.object, items, count);
        return true;
    }
    gb_pickle_count_values(machine, 0, count);
    if (target.kind == kind || kind == GB_PY_DICT) {
        gb_py_add(region, target.object, items, count);
        return true;
    }
    for (size_t i = 0; i < count; i++) {
        /* A record's first entry is its arguments. */
        gb_py entry[] = {gb_py_of_integer(GB_PY_INT, (int64_t)target.object->count / 2 - 1), items[i]};
        gb_py_add(region, target.object, entry, GB_COUNT(entry));
    }
    return true;
}

static bool are_plain_attributes(gb_pickle *machine, gb_py attributes)
{
    if (attributes.kind != GB_PY_DICT)
        return attributes.kind == GB_PY_NONE;
    return attributes.object->left_out == 0 && gb_pickle_spend(machine, attributes.object->count) &&
           are_plain_pairs(attributes.object->items, attributes.object->count);
}

bool gb_pickle_is_plain_state(gb_pickle *machine, gb_py state)
{
    const gb_py *with_slots = gb_py_tuple(state, 2);
    if (with_slots)
        return are_plain_attributes(machine, with_slots[0]) && are_plain_attributes(machine, with_slots[1]);
    return are_plain_attributes(machine, state);
}

static bool take_state(gb_pickle *machine, gb_py target, gb_py state)
{
    if (target.kind == GB_PY_DTYPE)
        return gb_numpy_build_dtype(machine, target.object->dtype, state);
    if (target.kind == GB_PY_NDARRAY)
        return gb_numpy_build_array(machine, target.object, state);
    if (target.object->part != GB_PART_NONE)
        return gb_series_takes_state(target, state);
    /* The second of a pair would become items that the machine does not have. */
    if (target.kind == GB_PY_DICT && target.object->items_are_attributes && state.kind == GB_PY_TUPLE)
        return false;
    target.object->state = state;
    return target.kind == GB_PY_RECORD || ((target.kind == GB_PY_DICT || target.kind == GB_PY_NAMESPACE) &&
                                           gb_pickle_is_plain_state(machine, state));
}

bool gb_pickle_build(gb_pickle *machine, gb_py target, gb_py state)
{
    if (target.kind == GB_PY_GLOBAL)
        return change_global(target.import);
    /* What was checked with one state must not get another. */
    bool is_fresh = target.kind == GB_PY_RECORD || (target.kind >= GB_PY_TUPLE && !target.object->is_built);
    if (!is_fresh || !take_state(machine, target, state))
        return gb_pickle_fail(machine, GB_MALFORMED_PICKLE,
                              "it gives a value a state that is not its kind's");
    target.object->is_built = true;
    return true;
}
