#include "worker/wire/limits.h"

#include "worker/wire/digits.h"
#include "worker/wire/families/core.h"

#define INITIAL(setting, initial, largest, code) .setting = (initial),
const gb_limits gb_default_limits = {GB_LIMITS(INITIAL)};

#define ROW(setting, initial, largest, code) {#setting, offsetof(gb_limits, setting), largest, code},
const gb_limit gb_limit_table[] = {GB_LIMITS(ROW){0}};

const gb_limit *gb_limit_find(gb_bytes setting)
{
    for (const gb_limit *limit = gb_limit_table; limit->setting; limit++) {
        if (gb_bytes_is(setting, limit->setting))
            return limit;
    }
    return NULL;
}

const gb_limit *gb_limit_of_code(const gb_code *code)
{
    for (const gb_limit *limit = gb_limit_table; limit->setting; limit++) {
        if (limit->code == code)
            return limit;
    }
    return NULL;
}

uint64_t gb_limit_get(const gb_limits *limits, const gb_limit *limit)
{
    uint64_t value;
    memcpy(&value, (const char *)limits + limit->offset, sizeof value);
    return value;
}

void gb_limit_put(gb_limits *limits, const gb_limit *limit, uint64_t value)
{
    memcpy((char *)limits + limit->offset, &value, sizeof value);
}

bool gb_size_parse(gb_bytes text, uint64_t *ret_size)
{
    static const char units[] = {'K', 'M', 'G'};
    const char *unit = text.size > 0 ? memchr(units, text.data[text.size - 1] & ~0x20, sizeof units) : NULL;
    uint64_t scale = unit ? GB_KIB << (10 * (unit - units)) : 1;
    uint64_t number;
    return gb_digits_parse(gb_bytes_slice(text, 0, text.size - (unit != NULL)), &number) &&
           !__builtin_mul_overflow(number, scale, ret_size);
}

bool gb_limit_set(gb_limits *limits, const gb_limit *limit, gb_bytes text)
{
    uint64_t value;
    if (!gb_size_parse(text, &value) || value == 0 || value > limit->largest)
        return false;
    gb_limit_put(limits, limit, value);
    return true;
}
