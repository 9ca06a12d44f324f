#include "parsers/pickle/pandas.h"

#include "parsers/core/path_rule.h"
#include "parsers/pickle/calls.h"
#include "parsers/pickle/opcodes.h"
#include "parsers/pickle/series.h"
#include "parsers/table/zone.h"
#include "parsers/text/text.h"

/* A sound pickle passes a class only as one of a call's first arguments. */
#define CLASS_ARGUMENTS 2

static bool is_import(gb_py value, const char *module, const char *name)
{
    return value.kind == GB_PY_GLOBAL && gb_bytes_is(value.import->module, module) &&
           gb_bytes_is(value.import->name, name);
}

/* A value that takes no state. Some of these are shared by the whole program. */
static bool make_value(gb_pickle *machine, const gb_py *arguments, size_t count, gb_py *ret_value)
{
    *ret_value = (gb_py){.kind = GB_PY_OTHER};
    for (size_t i = 0; i < count; i++) {
        if (arguments[i].kind == GB_PY_GLOBAL)
            return false;
    }
    return gb_pickle_spend(machine, count);
}

static bool make_instance(gb_pickle *machine, const gb_py *arguments, size_t count, gb_py *ret_value)
{
    if (!make_value(machine, arguments, count, ret_value))
        return false;
    *ret_value = gb_py_new(gb_pickle_region(machine), GB_PY_NAMESPACE);
    return true;
}

/* For a class that is only an argument. One with no constructor at all could be kept as a value too. */
static bool make_nothing(gb_pickle *machine, const gb_py *arguments, size_t count, gb_py *ret_value)
{
    (void)machine;
    (void)arguments;
    (void)count;
    (void)ret_value;
    return false;
}

/* Protocols 0 and 1 write _reconstructor(class, base, state of the base). */
static bool reconstruct(gb_pickle *machine, const gb_py *arguments, size_t count, gb_py *ret_value)
{
    if (count != 3 || arguments[0].kind != GB_PY_GLOBAL)
        return false;
    const gb_known_import *known = arguments[0].import->known;
    bool has_plain_base =
        is_import(arguments[1], "builtins", "object") || is_import(arguments[1], "datetime", "tzinfo");
    if (known && (known->make == gb_series_make || known->make == gb_series_make_manager))
        return has_plain_base && known->make(machine, NULL, 0, ret_value);
    return has_plain_base && (!known || known->make == make_instance) &&
           make_instance(machine, arguments + 2, 1, ret_value);
}

/* (number, frequency, zone). Text in the place of the zone could be a path. */
static bool make_timestamp(gb_pickle *machine, const gb_py *arguments, size_t count, gb_py *ret_value)
{
    if (count < 3 || count > 4 || arguments[0].kind != GB_PY_INT)
        return false;
    gb_py zone = arguments[2];
    bool is_made =
        zone.kind == GB_PY_NAMESPACE || zone.kind == GB_PY_RECORD || (zone.kind == GB_PY_OTHER && !zone.data);
    return (is_made || zone.kind == GB_PY_NONE) && make_value(machine, arguments, count, ret_value);
}

static bool make_named_zone(gb_pickle *machine, const gb_py *arguments, size_t count, gb_py *ret_value)
{
    return count > 0 && gb_py_is_text(arguments[0]) && gb_pickle_spend(machine, arguments[0].size) &&
           gb_path_stays_inside(gb_py_bytes(arguments[0])) &&
           make_value(machine, arguments, count, ret_value);
}

/* dateutil writes tzfile(None, label), and the rules as the state. It would open any other first argument. */
static bool make_zone_file(gb_pickle *machine, const gb_py *arguments, size_t count, gb_py *ret_value)
{
    return count == 2 && arguments[0].kind == GB_PY_NONE &&
           make_instance(machine, arguments, count, ret_value);
}

static bool get_zone_maker(gb_pickle *machine, const gb_py *arguments, size_t count, gb_py *ret_value)
{
    return count == 2 && is_import(arguments[0], "zoneinfo", "ZoneInfo") &&
           gb_py_is(arguments[1], "_unpickle") &&
           gb_pickle_import(machine, GB_LITERAL("zoneinfo"), GB_LITERAL("ZoneInfo._unpickle"),
                            GB_HIGHEST_PROTOCOL, ret_value);
}

/* Its items are appended, as a list's are. The arguments of a bounded one are () and the bound, and it
 * drops the items beyond that. */
static bool make_deque(gb_pickle *machine, const gb_py *arguments, size_t count, gb_py *ret_value)
{
    *ret_value = gb_py_new(gb_pickle_region(machine), GB_PY_LIST);
    ret_value->object->is_subclass = true;
    return count == 0 || (count == 2 && arguments[0].kind == GB_PY_TUPLE && arguments[0].object->count == 0 &&
                          gb_py_is_count(arguments[1]));
}

/* NumPy writes _mareconstruct(MaskedArray, ndarray, (0,), "b"). */
static bool make_masked(gb_pickle *machine, const gb_py *arguments, size_t count, gb_py *ret_value)
{
    const gb_py *shape = count == 4 ? gb_py_tuple(arguments[2], 1) : NULL;
    if (!shape || !gb_py_is_count(shape[0]) || shape[0].integer != 0 || !gb_py_is(arguments[3], "b"))
        return false;
    *ret_value = gb_py_new(gb_pickle_region(machine), GB_PY_NDARRAY);
    ret_value->object->is_masked = true;
    return gb_py_may_be_class(arguments[0], "MaskedArray") && is_import(arguments[1], "numpy", "ndarray");
}

static const gb_known_import imports[] = {
    {"builtins", "getattr", get_zone_maker},
    {"builtins", "object"},
    {"builtins", "range", make_value},
    {"builtins", "slice", make_value},
    {"collections", "deque", make_deque},
    {"copyreg", "_reconstructor", reconstruct},
    {"datetime", "date", make_value},
    {"datetime", "datetime", make_value},
    {"datetime", "time", make_value},
    {"datetime", "timedelta", make_value},
    {"datetime", "timezone", make_value},
    {"datetime", "tzinfo", make_value},
    {"dateutil._common", "weekday", make_instance},
    {"dateutil.relativedelta", "relativedelta", make_instance},
    {"dateutil.tz.tz", "_ttinfo", make_instance},
    {"dateutil.tz.tz", "tzfile", make_zone_file},
    {"dateutil.tz.tz", "tzlocal", make_instance},
    {"dateutil.tz.tz", "tzoffset", make_instance},
    {"dateutil.tz.tz", "tzutc", make_instance},
    {"dateutil.zoneinfo", "gettz", make_named_zone},
    {"decimal", "Decimal", make_value},
    {"fractions", "Fraction", make_value},
    {"numpy", "matrix", make_nothing},
    {"numpy", "recarray", make_nothing},
    {"numpy", "record", make_nothing},
    {"numpy.ma", "MaskedArray", make_nothing},
    {"numpy.ma.core", "MaskedArray", make_nothing},
    {"numpy.ma.core", "_mareconstruct", make_masked},
    {"numpy.rec", "recarray", make_nothing},
    {"pandas", "DateOffset", make_instance},
    {"pandas", "Index", make_nothing},
    {"pandas", "Interval", make_value},
    {"pandas", "NA"},
    {"pandas", "Period", make_value},
    {"pandas", "RangeIndex", make_nothing},
    {"pandas", "Series", gb_series_make},
    {"pandas._libs.interval", "Interval", make_value},
    {"pandas._libs.missing", "NA"},
    {"pandas._libs.tslibs.nattype", "__nat_unpickle", make_value},
    {"pandas._libs.tslibs.nattype", "_nat_unpickle", make_value},
    {"pandas._libs.tslibs.period", "Period", make_value},
    {"pandas._libs.tslibs.timedeltas", "Timedelta", make_value},
    {"pandas._libs.tslibs.timedeltas", "_timedelta_unpickle", make_value},
    {"pandas._libs.tslibs.timestamps", "Timestamp", make_timestamp},
    {"pandas._libs.tslibs.timestamps", "_unpickle_timestamp", make_timestamp},
    {"pandas.core.indexes.base", "Index", make_nothing},
    {"pandas.core.indexes.base", "_new_Index", gb_series_make_index},
    {"pandas.core.indexes.range", "RangeIndex", make_nothing},
    {"pandas.core.internals.managers", "SingleBlockManager", gb_series_make_manager},
    {"pandas.core.series", "Series", gb_series_make},
    {"pytz", "FixedOffset", make_value},
    {"pytz", "_UTC", make_value},
    {"pytz", "_p", make_named_zone},
    {"tables.Leaf", "Filters", make_instance},
    {"tables.filters", "Filters", make_instance},
    {"uuid", "UUID", make_instance},
    {"zoneinfo", "ZoneInfo"},
    {"zoneinfo", "ZoneInfo._unpickle", make_named_zone},
};

static bool is_frequency(gb_bytes module, gb_bytes name)
{
    static const char *const modules[] = {"pandas._libs.tslibs.offsets", "pandas.tseries.offsets", NULL};
    static const char *const names[] = {"BHalfYearBegin",
                                        "BHalfYearEnd",
                                        "BQuarterBegin",
                                        "BQuarterEnd",
                                        "BYearBegin",
                                        "BYearEnd",
                                        "BusinessDay",
                                        "BusinessHour",
                                        "BusinessMonthBegin",
                                        "BusinessMonthEnd",
                                        "CustomBusinessDay",
                                        "CustomBusinessHour",
                                        "CustomBusinessMonthBegin",
                                        "CustomBusinessMonthEnd",
                                        "DateOffset",
                                        "Day",
                                        "Easter",
                                        "FY5253",
                                        "FY5253Quarter",
                                        "HalfYearBegin",
                                        "HalfYearEnd",
                                        "Hour",
                                        "LastWeekOfMonth",
                                        "Micro",
                                        "Milli",
                                        "Minute",
                                        "MonthBegin",
                                        "MonthEnd",
                                        "Nano",
                                        "QuarterBegin",
                                        "QuarterEnd",
                                        "Second",
                                        "SemiMonthBegin",
                                        "SemiMonthEnd",
                                        "Week",
                                        "WeekOfMonth",
                                        "YearBegin",
                                        "YearEnd",
                                        NULL};
    return gb_word_index(modules, module) >= 0 && gb_word_index(names, name) >= 0;
}

const gb_known_import *gb_pandas_find(gb_bytes module, gb_bytes name)
{
    static const gb_known_import frequency = {.make = make_instance};
    for (size_t i = 0; i < GB_COUNT(imports); i++) {
        if (gb_bytes_is(name, imports[i].name) && gb_bytes_is(module, imports[i].module))
            return &imports[i];
    }
    return is_frequency(module, name) ? &frequency : NULL;
}

static void forbid_function(gb_py value)
{
    if (value.kind == GB_PY_GLOBAL && value.import->known && value.import->known->make)
        value.import->misuse = "the pickle keeps it as a value, which pandas could call";
}

static bool makes_arguments(uint8_t opcode)
{
    return opcode == GB_OP_TUPLE || opcode == GB_OP_TUPLE1 || opcode == GB_OP_TUPLE2 ||
           opcode == GB_OP_TUPLE3 || opcode == GB_OP_INST || opcode == GB_OP_OBJ;
}

/* pandas calls "index_class", and makes the items of "info" attributes of its own objects. So a function,
 * whose arguments are checked where the pickle calls it, may be kept nowhere but among a call's arguments. */
void gb_pandas_watch_operands(uint8_t opcode, const gb_py *operands, size_t count)
{
    unsigned action = gb_opcodes[opcode].action;
    bool is_passed = makes_arguments(opcode);
    bool is_kept =
        action == GB_DO_COLLECT || action == GB_DO_ADD || action == GB_DO_BUILD || opcode == GB_OP_STOP;
    for (size_t i = 0; i < count && (is_passed || is_kept); i++) {
        if (!is_passed || i >= CLASS_ARGUMENTS)
            forbid_function(operands[i]);
        size_t inner = operands[i].kind == GB_PY_TUPLE ? operands[i].object->count : 0;
        for (size_t j = 0; j < GB_MIN(inner, CLASS_ARGUMENTS); j++)
            forbid_function(operands[i].object->items[j]);
    }
}

/* Bytes with zeros among them may become NumPy's text, which Python takes for any other. */
static bool may_be_outside_zone(gb_bytes text)
{
    if (text.size == 0 || !memchr(text.data, 0, text.size))
        return gb_zone_outside_path(text).size > 0;
    GB_AUTO(gb_buffer) letters = {0};
    for (size_t i = 0; i < text.size; i++) {
        if (text.data[i] != 0)
            gb_buffer_add_byte(&letters, text.data[i]);
    }
    return gb_text_has(gb_buffer_bytes(&letters), "dateutil/");
}

void gb_pandas_watch_value(gb_pickle *machine, gb_py value)
{
    bool is_string = gb_py_is_text(value) || gb_py_is_binary(value);
    if (is_string && may_be_outside_zone(gb_py_bytes(value)))
        machine->other_reading = "it holds a time zone that is the path of another file";
    if (value.kind == GB_PY_NDARRAY && value.object->items_are_converted)
        machine->other_reading = "NumPy could make the path of a time zone from its values";
}
