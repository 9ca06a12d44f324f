#include "parsers/pickle/batches.h"

#include "parsers/pickle/opcodes.h"

/* Short batches share a region, since each region has a cost. */
#define OPCODE_BYTES_PER_REGION 4096

void gb_batches_clear(gb_batches *batches)
{
    gb_region *kept = (gb_region *)batches->kept.data;
    for (size_t i = 0; i < batches->kept.size / sizeof *kept; i++)
        gb_region_clear(&kept[i]);
    gb_buffer_clear(&batches->kept);
    gb_region_clear(&batches->region);
}

static void renew_region(gb_pickle *machine)
{
    gb_batches *batches = &machine->batches;
    if (batches->is_needed) {
        gb_buffer_add(&batches->kept, &batches->region, sizeof batches->region);
    } else {
        gb_region_clear(&batches->region);
        machine->value_bytes -= batches->value_bytes;
    }
    batches->region = (gb_region){0};
    batches->is_needed = false;
    batches->value_bytes = 0;
    batches->offset = machine->offset;
}

static void start_batch(gb_pickle *machine)
{
    gb_batches *batches = &machine->batches;
    if (machine->offset - batches->offset >= OPCODE_BYTES_PER_REGION)
        renew_region(machine);
    batches->marks = 1;
    batches->before.region = machine->region;
    batches->before.value_bytes = machine->value_bytes;
    batches->before.imports_size = machine->imports.size;
    machine->region = &batches->region;
}

static void end_batch(gb_pickle *machine, uint8_t opcode)
{
    gb_batches *batches = &machine->batches;
    batches->is_needed |= opcode != GB_OP_APPENDS || machine->imports.size > batches->before.imports_size;
    batches->value_bytes += machine->value_bytes - batches->before.value_bytes;
    machine->region = batches->before.region;
}

/* Such an object comes from the memo, or from a function of torch that returns a part of its arguments. */
static bool may_change_older_object(uint8_t opcode, const gb_py *operands, size_t count)
{
    unsigned action = gb_opcodes[opcode].action;
    gb_py first = count > 0 ? operands[0] : (gb_py){0};
    if (action == GB_DO_ADD || action == GB_DO_BUILD)
        return first.kind >= GB_PY_TUPLE && first.object->is_shared;
    if (action != GB_DO_CALL)
        return false;
    return opcode == GB_OP_INST ||
           (first.kind == GB_PY_GLOBAL && gb_bytes_starts(first.import->module, GB_LITERAL("torch")));
}

static bool is_long_list(const gb_py *value)
{
    return value && value->kind == GB_PY_LIST && value->object->count >= GB_PY_LONG_LIST;
}

void gb_batches_watch(gb_pickle *machine, uint8_t opcode, const gb_py *operands, size_t count,
                      const gb_py *top)
{
    gb_batches *batches = &machine->batches;
    if (batches->marks == 0) {
        if (opcode == GB_OP_MARK && is_long_list(top))
            start_batch(machine);
        return;
    }
    bool pops_mark = gb_opcodes[opcode].to_mark || (opcode == GB_OP_POP && count == 0);
    batches->marks += opcode == GB_OP_MARK;
    batches->marks -= pops_mark;
    if (batches->marks == 0)
        end_batch(machine, opcode);
    else
        batches->is_needed |= may_change_older_object(opcode, operands, count);
}

static bool may_lie_in_region(const gb_pickle *machine, gb_py value)
{
    bool is_in_pickle = (uintptr_t)value.data - (uintptr_t)machine->start < machine->offset;
    return value.kind >= GB_PY_TUPLE || (value.size > 0 && !is_in_pickle);
}

void gb_batches_share(gb_pickle *machine, gb_py value)
{
    if (value.kind >= GB_PY_TUPLE)
        value.object->is_shared = true;
    if (machine->batches.marks > 0 && may_lie_in_region(machine, value))
        machine->batches.is_needed = true;
}
