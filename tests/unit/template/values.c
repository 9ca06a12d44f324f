#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "parsers/template/values/compare.h"
#include "parsers/template/values/dict.h"
#include "parsers/template/values/number.h"
#include "parsers/template/values/print.h"

/* Gives the code of the fault that `work` raises, or NULL. */
static const gb_code *run_with(void (*work)(void *run), uint64_t max_memory_bytes)
{
    gb_limits limits = gb_default_limits;
    limits.max_memory_bytes = max_memory_bytes;
    gb_parse parse = {.limits = &limits};
    tpl_run run;
    tpl_run_start(&run, &parse);
    const gb_code *code = tpl_attempt(&run.fault, work, &run) ? NULL : run.fault.code;
    tpl_run_clear(&run);
    return code;
}

static uint64_t next_random(uint64_t *seed)
{
    *seed = *seed * 6364136223846793005U + 1442695040888963407U;
    return *seed ^ (*seed >> 32);
}

static __int128 random_integer(uint64_t *seed, unsigned most_bits)
{
    unsigned __int128 bits = (unsigned __int128)next_random(seed) << 64;
    bits |= next_random(seed);
    return (__int128)bits >> (127 - next_random(seed) % most_bits);
}

static tpl_value value_of(tpl_run *run, __int128 number)
{
    char digits[40];
    size_t start = sizeof digits;
    unsigned __int128 size = number < 0 ? -(unsigned __int128)number : (unsigned __int128)number;
    do
        digits[--start] = (char)('0' + size % 10);
    while ((size /= 10) > 0);
    return tpl_integer_of_digits(run, number < 0, gb_bytes_at(digits + start, sizeof digits - start));
}

static void assert_calculates(tpl_run *run, __int128 a, tpl_operator op, __int128 b, __int128 expected)
{
    tpl_value result = tpl_calculate(run, op, value_of(run, a), value_of(run, b));
    assert_int_equal(result.kind, expected == (int64_t)expected ? TPL_INT : TPL_BIG);
    assert_string_equal(tpl_c_string(run, tpl_bytes(tpl_to_text(run, result))),
                        tpl_c_string(run, tpl_bytes(tpl_to_text(run, value_of(run, expected)))));
}

static void calculate_at_random(void *run)
{
    uint64_t seed = 1;
    for (int i = 0; i < 3000; i++) {
        __int128 a = random_integer(&seed, 126);
        __int128 b = random_integer(&seed, 126);
        double rough_product = (double)a * (double)b;
        assert_calculates(run, a, TPL_ADD, b, a + b);
        assert_calculates(run, a, TPL_SUBTRACT, b, a - b);
        assert_int_equal(tpl_compare(run, TPL_LESS, value_of(run, a), value_of(run, b)), a < b);
        if (rough_product > -0x1p126 && rough_product < 0x1p126)
            assert_calculates(run, a, TPL_MULTIPLY, b, a * b);
        if (b != 0) {
            __int128 quotient = a / b - (a % b != 0 && (a < 0) != (b < 0));
            assert_calculates(run, a, TPL_FLOOR_DIVIDE, b, quotient);
            assert_calculates(run, a, TPL_MODULO, b, a - quotient * b);
        }
        tpl_release(run, 0);
    }
    assert_calculates(run, INT64_MIN, TPL_FLOOR_DIVIDE, -1, -(__int128)INT64_MIN);
    assert_calculates(run, INT64_MIN, TPL_MODULO, -1, 0);
}

static void long_arithmetic_agrees_with_128_bits(void **state)
{
    (void)state;
    assert_null(run_with(calculate_at_random, GB_MIB));
}

/* Makes 10 MB of namespaces that hold themselves, and keeps only the last. */
static void make_cycles(void *run)
{
    tpl_value kept = tpl_new(run, TPL_NAMESPACE, 0);
    size_t mark = tpl_mark(run);
    for (int i = 0; i < 10000; i++) {
        tpl_value cycle = tpl_new(run, TPL_NAMESPACE, 64);
        tpl_dict_set(run, cycle, tpl_to_text(run, tpl_int(i)), cycle);
        tpl_dict_set(run, kept, tpl_string(run, "last"), cycle);
        tpl_release(run, mark);
    }
    assert_string_equal(tpl_c_string(run, tpl_bytes(tpl_to_text(run, kept))),
                        "<Namespace {'last': <Namespace {'9999': <Namespace {...}>}>}>");
}

static void cycles_are_collected_and_what_is_held_stays(void **state)
{
    (void)state;
    assert_null(run_with(make_cycles, 64 * GB_KIB));
}

static void make_chain(void *run)
{
    tpl_value chain = tpl_none();
    for (;;)
        chain = tpl_release_but(run, 0, tpl_array(run, TPL_LIST, &chain, 1));
}

static void a_long_chain_is_marked_without_recursion_until_memory_ends(void **state)
{
    (void)state;
    const gb_code *code = run_with(make_chain, 24 * GB_MIB);
    assert_non_null(code);
    assert_string_equal(code->name, "limit.memory");
}

/* All namespaces hash alike. */
static void insert_colliding_keys(void *context)
{
    tpl_run *run = context;
    tpl_value dict = tpl_new(run, TPL_DICT, 0);
    run->fuel = 100000 * TPL_STEP_COST;
    for (int i = 0; i < 5000; i++)
        tpl_dict_set(run, dict, tpl_new(run, TPL_NAMESPACE, 0), tpl_none());
}

static void keys_that_collide_are_paid_for(void **state)
{
    (void)state;
    assert_ptr_equal(run_with(insert_colliding_keys, GB_GIB), GB_LIMIT_STEPS);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(long_arithmetic_agrees_with_128_bits),
        cmocka_unit_test(cycles_are_collected_and_what_is_held_stays),
        cmocka_unit_test(a_long_chain_is_marked_without_recursion_until_memory_ends),
        cmocka_unit_test(keys_that_collide_are_paid_for),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
