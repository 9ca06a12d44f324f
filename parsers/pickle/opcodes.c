#include "parsers/pickle/opcodes.h"

#include "parsers/text/text.h"
#include "worker/base/utf8.h"

#define ROW(name, byte, action, to_mark, pops, pushes, argument, size) \
    [byte] = {GB_DO_##action, to_mark, pops, pushes, GB_ARGUMENT_##argument, size},
const gb_opcode gb_opcodes[256] = {GB_OPCODES(ROW)};

static bool take_line(gb_cursor *cursor, gb_bytes *ret_line)
{
    return gb_cursor_take(cursor, gb_text_find(gb_cursor_rest(cursor), "\n"), ret_line) &&
           gb_cursor_skip(cursor, 1);
}

bool gb_instruction_read(gb_cursor *cursor, gb_instruction *ret_instruction)
{
    gb_instruction *read = ret_instruction;
    *read = (gb_instruction){0};
    if (!gb_cursor_u8(cursor, &read->byte))
        return false;
    const gb_opcode *op = &gb_opcodes[read->byte];
    if (op->argument >= GB_ARGUMENT_LINE)
        return take_line(cursor, &read->text) &&
               (op->argument != GB_ARGUMENT_NAME_LINES || take_line(cursor, &read->name));
    return gb_cursor_copy(cursor, &read->number, op->size) &&
           (op->argument == GB_ARGUMENT_FIXED || gb_cursor_take(cursor, read->number, &read->text));
}

bool gb_is_python_name(gb_bytes text)
{
    for (size_t i = 0; i < text.size; i++) {
        uint8_t byte = text.data[i];
        bool is_letter = byte >= 0x80 || ((byte | 0x20) >= 'a' && (byte | 0x20) <= 'z');
        if (!is_letter && (byte < '0' || byte > '9') && byte != '_' && byte != '.')
            return false;
    }
    return true;
}

/* A package is imported before its module is found to be missing. */
bool gb_may_be_module(gb_bytes name)
{
    gb_bytes package = gb_text_before(name, ".");
    const uint8_t *nul = package.data ? memchr(package.data, 0, package.size) : NULL;
    gb_bytes start = gb_bytes_slice(package, 0, nul ? (size_t)(nul - package.data) : 0);
    bool may_be_frozen = start.size >= GB_SHORTEST_FROZEN_MODULE && gb_is_python_name(start);
    return (!nul || may_be_frozen) && gb_utf8_valid(name);
}

bool gb_imports_at_end(const gb_instruction *cut, gb_bytes rest)
{
    return gb_opcodes[cut->byte].argument == GB_ARGUMENT_NAME_LINES &&
           gb_may_be_module(gb_text_before(gb_bytes_slice(rest, 1, rest.size - 2), "\n"));
}
