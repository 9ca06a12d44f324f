#include "parsers/pickle/judge.h"

#include "parsers/pickle/known.h"
#include "parsers/pickle/tree.h"
#include "parsers/text/text.h"

gb_pickles gb_pickles_of(const gb_parse *parse)
{
    const char *chosen = gb_task_option(parse->session->task, "pickles");
    const char *to = gb_task_option(parse->session->task, "to");
    if (chosen)
        return (gb_pickles)GB_MAX(gb_word_index(gb_pickles_rule.words, gb_bytes_of(chosen)), 0);
    bool converts = parse->session->task->action == GB_TASK_READ && to && strcmp(to, "safetensors") == 0;
    return converts ? GB_PICKLES_DATA : GB_PICKLES_REJECT;
}

static size_t count_of(const gb_pickle *machine)
{
    return machine->imports.size / sizeof(gb_import *);
}

static const gb_import *import_at(const gb_pickle *machine, size_t position)
{
    return ((gb_import *const *)machine->imports.data)[position];
}

static void add_name(const gb_import *import, gb_buffer *out)
{
    gb_buffer_add_bytes(out, import->module);
    gb_buffer_add_byte(out, '.');
    gb_buffer_add_bytes(out, import->name);
}

static bool caller_allows(const gb_parse *parse, const gb_import *import)
{
    GB_AUTO(gb_buffer) name = {0};
    add_name(import, &name);
    const char *list = gb_task_option(parse->session->task, "allow-imports");
    while (list && *list) {
        size_t size = strcspn(list, ",");
        if (gb_bytes_equal(gb_bytes_at(list, size), gb_buffer_bytes(&name)))
            return true;
        list += size + (list[size] == ',');
    }
    return false;
}

static bool is_allowed(const gb_parse *parse, const gb_import *import)
{
    bool is_harmless = import->known && import->known->role != GB_KNOWN_LOADER;
    return !import->misuse && (is_harmless || caller_allows(parse, import));
}

static const char *use_of(const gb_import *import)
{
    if (import->misuse)
        return import->misuse;
    return import->is_called ? "the pickle calls it" : "the pickle names it";
}

static void judge_import(const gb_pickle *machine, const gb_import *import, const gb_code *code)
{
    GB_AUTO(gb_buffer) name = {0};
    add_name(import, &name);
    gb_add_finding(machine->parse, code, GB_AT(.member = machine->member, .target = gb_buffer_bytes(&name)),
                   "%s", use_of(import));
}

bool gb_pickle_judge(const gb_pickle *machine)
{
    gb_parse *parse = machine->parse;
    gb_pickles mode = gb_pickles_of(parse);
    for (size_t i = 0; i < count_of(machine) && mode != GB_PICKLES_REJECT; i++) {
        if (!is_allowed(parse, import_at(machine, i)))
            judge_import(machine, import_at(machine, i),
                         mode == GB_PICKLES_DATA ? GB_CODE_EXEC_PICKLE_IMPORT : GB_NOTE_PICKLE_IMPORT);
    }
    if (machine->other_reading && mode != GB_PICKLES_REJECT)
        gb_add_finding(parse, mode == GB_PICKLES_DATA ? GB_CODE_EXEC_PICKLE : GB_NOTE_PICKLE_IMPORT,
                       GB_AT(.member = machine->member), "%s", machine->other_reading);
    if (machine->unchecked_reading && mode != GB_PICKLES_REJECT) {
        gb_add_finding(parse, GB_NOTE_SECOND_READING, GB_AT(.member = machine->member), "%s",
                       machine->unchecked_reading);
        parse->session->incomplete = true;
    }
    const gb_code *code = machine->fault.code;
    if (!code)
        return !parse->failed;
    const gb_where *where = GB_AT(.member = machine->member, .offset = machine->offset, .has_offset = true);
    /* A damaged member leaves its archive acceptable, but a loader may get further than the machine did. */
    if (mode == GB_PICKLES_DATA && parse->contained && !gb_code_escalates(code))
        gb_add_finding(parse, GB_CODE_EXEC_PICKLE, where, "it cannot be read to its end: %s",
                       machine->fault.reason);
    return gb_fail(parse, code, where, "%s", machine->fault.reason);
}

void gb_pickle_name_first(const gb_pickle *machine, gb_buffer *out)
{
    if (count_of(machine) > 0)
        add_name(import_at(machine, 0), out);
}

bool gb_pickle_imports_from(const gb_pickle *machine, const char *package)
{
    for (size_t i = 0; i < count_of(machine); i++) {
        if (gb_bytes_is(gb_text_before(import_at(machine, i)->module, "."), package))
            return true;
    }
    return false;
}

void gb_pickle_put_imports(const gb_pickle *machine, gb_tape *out)
{
    gb_put_list(out, "imports");
    for (size_t i = 0; i < count_of(machine); i++) {
        const gb_import *import = import_at(machine, i);
        gb_tape_map(out);
        gb_put_text(out, "module", import->module);
        gb_put_text(out, "name", import->name);
        gb_put_bool(out, "called", import->is_called);
        gb_put_bool(out, "allowed", is_allowed(machine->parse, import));
        gb_tape_end(out);
    }
    gb_tape_end(out);
}

gb_py gb_pickle_find_doubt(gb_pickle *machine, gb_bytes bytes, gb_buffer *out)
{
    gb_cursor cursor = gb_pickle_start(machine, bytes);
    gb_py root;
    bool loaded = gb_pickle_load(machine, &cursor, &root);
    for (size_t i = 0; i < count_of(machine); i++) {
        const gb_import *import = import_at(machine, i);
        if (!is_allowed(machine->parse, import)) {
            add_name(import, out);
            gb_buffer_printf(out, ": %s", use_of(import));
            return (gb_py){.kind = GB_PY_NONE};
        }
    }
    if (!loaded)
        gb_buffer_printf(out, "it cannot be read to its end: %s", machine->fault.reason);
    else if (machine->other_reading)
        gb_buffer_add_string(out, machine->other_reading);
    return loaded ? root : (gb_py){.kind = GB_PY_NONE};
}

bool gb_pickle_check(gb_parse *parse, gb_bytes bytes)
{
    GB_AUTO(gb_pickle) machine = {parse};
    gb_cursor cursor = gb_pickle_start(&machine, bytes);
    gb_py root;
    bool loaded =
        gb_pickle_load_all(&machine, &cursor, &root) && gb_pickle_each_array(&machine, root, NULL, NULL);
    return gb_pickle_judge(&machine) && loaded;
}
