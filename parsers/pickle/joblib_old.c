/* Any bytes may end an array in a sound file, and some lead back into the pickle's own opcodes. So where a
 * glance does not settle it, a second machine reads the file as the old loader does. */
#include "parsers/pickle/joblib_old.h"

#include "parsers/pickle/opcodes.h"

static bool is_printable(gb_bytes line)
{
    for (size_t i = 0; i < line.size; i++) {
        uint8_t byte = line.data[i];
        if ((byte < ' ' || byte > '~') && (byte < '\t' || byte > '\r'))
            return false;
    }
    return true;
}

/* It has no persistent ids, extensions or buffers, and it reads numbers with int and float. */
static bool stops_joblib(const gb_instruction *next)
{
    const gb_opcode *op = &gb_opcodes[next->byte];
    if (next->byte == GB_OP_PROTO)
        return next->number > GB_HIGHEST_PROTOCOL;
    if (op->argument == GB_ARGUMENT_NUMBER_LINE)
        return !is_printable(next->text);
    if (op->argument == GB_ARGUMENT_QUOTED_LINE)
        return !gb_bytes_starts(next->text, GB_LITERAL("'")) &&
               !gb_bytes_starts(next->text, GB_LITERAL("\""));
    return op->action == GB_DO_UNKNOWN || op->action == GB_DO_PERSISTENT || op->action == GB_DO_OUTSIDE;
}

/* Whether it could import, call or change something from here on, whatever its stack holds. */
static bool could_act(const gb_pickle *machine, gb_bytes rest)
{
    gb_cursor cursor = gb_cursor_over(rest);
    gb_instruction next;
    while (gb_instruction_read(&cursor, &next)) {
        const gb_opcode *op = &gb_opcodes[next.byte];
        if (stops_joblib(&next))
            return false;
        if (op->argument == GB_ARGUMENT_NAME_LINES)
            return gb_may_be_module(next.text);
        if (op->action == GB_DO_IMPORT || op->action == GB_DO_CALL || op->action == GB_DO_BUILD)
            return true;
        if (machine->has_guarded_dict && (next.byte == GB_OP_SETITEM || next.byte == GB_OP_SETITEMS))
            return true;
        rest = gb_cursor_rest(&cursor);
    }
    return gb_imports_at_end(&next, rest);
}

static bool does_more(const gb_pickle *old, const gb_pickle *machine, gb_bytes whole)
{
    gb_import *const *imports = (gb_import *const *)old->imports.data;
    gb_import *const *listed = (gb_import *const *)machine->imports.data;
    size_t count = old->imports.size / sizeof(gb_import *);
    for (size_t i = 0; i < count; i++) {
        size_t position = gb_name_index_find(&machine->import_index, imports[i]->key);
        /* The loader ends where it cannot find a module. */
        if (position == GB_NO_POSITION)
            return gb_may_be_module(imports[i]->module);
        if (imports[i]->misuse && !listed[position]->misuse)
            return true;
    }
    return old->fault.code && !old->fault.stops_all &&
           could_act(old, gb_bytes_slice(whole, old->offset, SIZE_MAX));
}

void gb_joblib_check_old_reading(gb_pickle *machine, gb_bytes whole)
{
    if (machine->early_end == 0 || !could_act(machine, gb_bytes_slice(whole, machine->early_end, SIZE_MAX)))
        return;
    GB_AUTO(gb_pickle) old = {machine->parse, .is_joblib = true, .ignores_padding = true};
    gb_cursor cursor = gb_pickle_start(&old, whole);
    gb_py value;
    for (bool goes_on = true; goes_on && cursor.left > 0;)
        goes_on = gb_pickle_load(&old, &cursor, &value);
    if (does_more(&old, machine, whole))
        machine->unchecked_reading =
            "as joblib before 1.2 reads it, which takes part of an array for opcodes";
}
