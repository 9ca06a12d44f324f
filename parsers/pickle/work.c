/* A pickle can use one value many times, so its work has a bound in proportion to its size. A caller may
 * bound its memory too. */
#include "parsers/pickle/machine.h"

#define FREE_WORK ((uint64_t)1 << 24)
#define WORK_PER_BYTE 8
/* What grows has room to spare, and leaves its smaller forms behind. */
#define GROWTH 5

bool gb_pickle_spend(gb_pickle *machine, uint64_t work)
{
    if (work > FREE_WORK + WORK_PER_BYTE * machine->size - machine->work)
        return gb_pickle_fail(machine, GB_LIMIT_PICKLE, "it uses the same values too many times");
    machine->work += work;
    return true;
}

void gb_pickle_count_values(gb_pickle *machine, size_t objects, size_t items)
{
    machine->value_bytes += objects * sizeof(gb_py_object) + items * GROWTH * sizeof(gb_py);
}

bool gb_pickle_check_room(gb_pickle *machine, size_t buffer_bytes)
{
    return machine->value_bytes + GROWTH * buffer_bytes <= machine->room ||
           gb_pickle_fail(machine, GB_LIMIT_PICKLE, "it has too many values for max_memory_bytes");
}
