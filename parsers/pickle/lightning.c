#include "parsers/pickle/lightning.h"

#include "parsers/core/custom_code.h"
#include "parsers/pickle/calls.h"
#include "parsers/pickle/opcodes.h"
#include "parsers/text/text.h"

#define KEY "_instantiator"
#define CLASS_KEY "class_path"
#define HYDRA_KEY "_target_"
#define LONGEST_WORD 32
#define CODE_POINT_SIZE 4
#define TEXT_PER_STEP 16
/* From a list of pairs down to a pair's key. */
#define PAIR_DEPTH 2

/* NumPy keeps text as code points. Without the zeros at its ends, a word is the same in both byte orders. */
static bool has_code_points(gb_pickle *machine, gb_bytes bytes, const char *word)
{
    uint8_t wide[LONGEST_WORD * CODE_POINT_SIZE] = {0};
    size_t last = strlen(word) - 1;
    for (size_t i = 0; i <= last; i++)
        wide[i * CODE_POINT_SIZE] = (uint8_t)word[i];
    return bytes.size > 0 && gb_pickle_spend(machine, bytes.size / sizeof wide) &&
           memmem(bytes.data, bytes.size, wide, last * CODE_POINT_SIZE + 1);
}

static bool may_be(gb_pickle *machine, gb_py value, const char *word)
{
    if (value.kind == GB_PY_OTHER)
        return has_code_points(machine, gb_py_bytes(value), word);
    return gb_py_is(value, word);
}

static bool holds_key(gb_pickle *machine, gb_py value, unsigned depth)
{
    if (value.kind < GB_PY_TUPLE)
        return may_be(machine, value, KEY);
    const gb_py_object *object = value.object;
    if (object->items_are_converted)
        return true;
    if (value.kind == GB_PY_NDARRAY && object->array) {
        const gb_storage *storage = object->array->storage;
        return has_code_points(machine, gb_bytes_at(storage->data, storage->size), KEY);
    }
    for (size_t i = 0; depth > 0 && i < object->count && gb_pickle_spend(machine, 1); i++) {
        if (holds_key(machine, object->items[i], depth - 1))
            return true;
    }
    return false;
}

static void refuse_unlisted(gb_pickle *machine)
{
    machine->other_reading = "a loader could take a name to import from its settings";
}

static void add_import(gb_pickle *machine, gb_py value)
{
    const uint8_t *dot = gb_py_is_text(value) && value.size > 0 ? memrchr(value.data, '.', value.size) : NULL;
    if (!dot) {
        refuse_unlisted(machine);
        return;
    }
    gb_bytes module = gb_bytes_at(value.data, (size_t)(dot - value.data));
    gb_bytes name = gb_bytes_slice(gb_py_bytes(value), module.size + 1, SIZE_MAX);
    gb_py global;
    if (!gb_pickle_import(machine, module, name, GB_HIGHEST_PROTOCOL, &global))
        return;
    global.import->is_called = true;
    if (global.import->known)
        global.import->misuse = "a loader would call it to make the model";
}

static void check_instantiator(gb_pickle *machine, gb_py value)
{
    if (value.kind != GB_PY_NONE && !gb_py_is(value, "lightning.pytorch.cli.instantiate_module") &&
        !gb_py_is(value, "pytorch_lightning.cli.instantiate_module"))
        add_import(machine, value);
}

/* A longer path could lead through a module to anything that it has imported. */
bool gb_is_part_of_torch(gb_bytes path)
{
    static const char *const modules[] = {"torch.nn.", "torch.optim.", "torch.optim.lr_scheduler."};
    for (size_t i = 0; i < GB_COUNT(modules); i++) {
        gb_bytes name = gb_bytes_slice(path, strlen(modules[i]), SIZE_MAX);
        bool is_class = name.size > 0 && name.data[0] >= 'A' && name.data[0] <= 'Z';
        if (gb_bytes_starts(path, gb_bytes_of(modules[i])) && is_class && !gb_text_has(name, "."))
            return true;
    }
    return false;
}

/* Python imports each package of a name before it looks at the rest, so only the first part tells a name from
 * a file's path. */
bool gb_starts_with_package(gb_bytes path)
{
    gb_bytes package = gb_text_before(path, ".");
    return package.size > 0 && package.size < path.size && !gb_text_has(package, "/") &&
           !gb_text_has(package, "\\") && !gb_text_has(package, " ");
}

/* LightningCLI looks for a name with no dot among the classes that are loaded. */
static void check_class(gb_pickle *machine, gb_py value)
{
    if (gb_py_is_text(value)) {
        gb_bytes path = gb_py_bytes(value);
        if (gb_pickle_spend(machine, path.size / TEXT_PER_STEP) && gb_starts_with_package(path) &&
            !gb_is_part_of_torch(path))
            add_import(machine, value);
    } else if (value.kind == GB_PY_OTHER && value.size > 0) {
        refuse_unlisted(machine);
    }
}

/* LightningCLI takes a key with dots for a path of keys. */
static bool is_class_key(gb_py key)
{
    return gb_py_is(key, CLASS_KEY) || gb_py_is(key, "_" CLASS_KEY) ||
           (gb_py_is_text(key) && gb_bytes_ends(gb_py_bytes(key), GB_LITERAL("." CLASS_KEY)));
}

/* The key may be half of a pair, NumPy's text, or in text that LightningCLI reads as YAML. */
static bool hides_class_key(gb_pickle *machine, gb_py value)
{
    if (value.kind == GB_PY_NDARRAY && value.object->array) {
        const gb_storage *storage = value.object->array->storage;
        return has_code_points(machine, gb_bytes_at(storage->data, storage->size), CLASS_KEY);
    }
    if (value.kind == GB_PY_OTHER)
        return has_code_points(machine, gb_py_bytes(value), CLASS_KEY);
    if (!gb_py_is_text(value) || !gb_pickle_spend(machine, value.size / TEXT_PER_STEP))
        return false;
    return is_class_key(value) || gb_text_has(gb_text_after(gb_py_bytes(value), CLASS_KEY), ":");
}

static void visit(gb_pickle *machine, gb_py value, gb_buffer *waiting)
{
    bool has_object = value.kind >= GB_PY_TUPLE;
    if (has_object && value.object->is_among_settings)
        return;
    if (hides_class_key(machine, value))
        refuse_unlisted(machine);
    if (has_object) {
        value.object->is_among_settings = true;
        gb_buffer_add(waiting, &value, sizeof value);
    }
}

static void visit_items(gb_pickle *machine, gb_py value, gb_buffer *waiting)
{
    const gb_py_object *object = value.object;
    bool has_keys = value.kind == GB_PY_DICT || value.kind == GB_PY_RECORD;
    for (size_t i = 0; i < object->count; i++) {
        if (has_keys && i % 2 == 0 && is_class_key(object->items[i]))
            check_class(machine, object->items[i + 1]);
        else
            visit(machine, object->items[i], waiting);
    }
    visit(machine, object->state, waiting);
}

/* LightningCLI makes an object of each class that the settings name, at any depth. */
static void check_classes(gb_pickle *machine, gb_py settings)
{
    GB_AUTO(gb_buffer) waiting = {0};
    visit(machine, settings, &waiting);
    while (waiting.size > 0 && !machine->fault.code) {
        gb_py next;
        waiting.size -= sizeof next;
        memcpy(&next, waiting.data + waiting.size, sizeof next);
        visit_items(machine, next, &waiting);
    }
}

/* They go through dict.update, which takes any pairs. The checkpoint may have a dict's keys made a list
 * first. */
static void check_settings(gb_pickle *machine, gb_py settings)
{
    if (settings.kind != GB_PY_DICT && settings.kind != GB_PY_RECORD) {
        if (holds_key(machine, settings, PAIR_DEPTH))
            refuse_unlisted(machine);
        return;
    }
    const gb_py *items = settings.object->items;
    for (size_t i = 0; i < settings.object->count && gb_pickle_spend(machine, 1); i += 2) {
        if (gb_py_is(items[i], KEY))
            check_instantiator(machine, items[i + 1]);
        else if (holds_key(machine, items[i], PAIR_DEPTH - 1))
            refuse_unlisted(machine);
    }
}

static bool names_settings(gb_pickle *machine, gb_py key)
{
    static const char *const names[] = {"hyper_parameters", "datamodule_hyper_parameters", "hparams",
                                        "module_arguments"};
    for (size_t i = 0; i < GB_COUNT(names); i++) {
        if (may_be(machine, key, names[i]))
            return true;
    }
    return false;
}

/* Hydra also takes a reference to another entry, or a function itself. */
static void check_target(gb_pickle *machine, gb_py value)
{
    bool is_text = gb_py_is_text(value);
    if (!is_text ||
        (gb_pickle_spend(machine, value.size / TEXT_PER_STEP) && !gb_is_part_of_torch(gb_py_bytes(value))))
        add_import(machine, value);
}

/* A scalar of NumPy's that is no longer than a number is too short for a name with a dot. */
static bool may_be_name(gb_py value)
{
    return value.kind > GB_PY_OTHER || (value.kind == GB_PY_OTHER && value.size > sizeof(uint64_t));
}

static void add_unsearched(gb_py value, gb_buffer *waiting)
{
    if (value.kind < GB_PY_TUPLE || value.object->is_searched)
        return;
    value.object->is_searched = true;
    gb_buffer_add(waiting, &value, sizeof value);
}

static void search_items(gb_pickle *machine, gb_py value, gb_buffer *waiting)
{
    const gb_py_object *object = value.object;
    bool has_keys = value.kind == GB_PY_DICT || value.kind == GB_PY_RECORD;
    for (size_t i = 0; has_keys && i + 1 < object->count; i += 2) {
        /* A vocabulary has any word for a key, and numbers for its values. */
        if (!may_be_name(object->items[i + 1]))
            continue;
        if (may_be(machine, object->items[i], HYDRA_KEY))
            check_target(machine, object->items[i + 1]);
        else if (may_be(machine, object->items[i], CLASS_KEY))
            check_class(machine, object->items[i + 1]);
    }
    for (size_t i = 0; i < object->count; i++)
        add_unsearched(object->items[i], waiting);
    add_unsearched(object->state, waiting);
}

/* Other libraries keep such a configuration in a checkpoint too, each under a name of its own. */
static void search_everywhere(gb_pickle *machine, gb_py root)
{
    GB_AUTO(gb_buffer) waiting = {0};
    add_unsearched(root, &waiting);
    while (waiting.size > 0 && !machine->fault.code) {
        gb_py next;
        waiting.size -= sizeof next;
        memcpy(&next, waiting.data + waiting.size, sizeof next);
        search_items(machine, next, &waiting);
    }
}

bool gb_lightning_check(gb_pickle *machine, gb_py root)
{
    size_t count = root.kind == GB_PY_DICT ? root.object->count : 0;
    for (size_t i = 0; i < count && !machine->fault.code; i += 2) {
        if (!names_settings(machine, root.object->items[i]))
            continue;
        check_settings(machine, root.object->items[i + 1]);
        check_classes(machine, root.object->items[i + 1]);
    }
    if (gb_rejects_custom_code(machine->parse))
        search_everywhere(machine, root);
    return !machine->fault.code;
}
