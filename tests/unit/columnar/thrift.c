#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "parsers/columnar/parquet/thrift.h"

static bool reads(gb_bytes bytes, gb_thrift_struct *ret_struct)
{
    gb_cursor cursor = gb_cursor_over(bytes);
    return gb_thrift_read(&cursor, ret_struct) && cursor.left == 0;
}

#define EVERY_TYPE                                                        \
    "\x15\x05"   /* 1: the i32 -3 */                                      \
    "\x12"       /* 2: false */                                           \
    "\x18\x02hi" /* 3: a string */                                        \
    "\x17"                                                                \
    "12345678"              /* 4: a double */                             \
    "\x1B\x01\x81\x01k\x01" /* 5: a map from string to bool */            \
    "\x1A\x23\x01\x02"      /* 6: a set of two bytes */                   \
    "\x19\x1C\x16\x08\x00"  /* 7: a list of one struct, with the i64 4 */ \
    "\x0D\xD8\x04"                                                        \
    "0123456789abcdef" /* 300: a UUID */                                  \
    "\x00"

static void every_type_is_read_or_passed(void **state)
{
    (void)state;
    gb_thrift_struct all;
    gb_thrift_struct item;
    gb_thrift_list list;
    assert_true(reads(GB_LITERAL(EVERY_TYPE), &all));
    assert_int_equal(gb_thrift_i32(&all, 1, 0), -3);
    assert_int_equal(gb_thrift_i64(&all, 1, 99), 99);
    assert_int_equal(gb_thrift_number(&all, 2, GB_THRIFT_BOOL, true), false);
    assert_true(gb_bytes_is(gb_thrift_binary(&all, 3), "hi"));
    assert_int_equal(all.last_id, 300);
    assert_true(gb_thrift_structs(&all, 7, &list));
    assert_true(gb_thrift_next(&list, &item));
    assert_int_equal(gb_thrift_i64(&item, 1, 0), 4);
    assert_false(gb_thrift_next(&list, &item));
}

static void every_truncation_is_refused(void **state)
{
    (void)state;
    gb_thrift_struct unused;
    for (size_t size = 0; size < GB_LITERAL(EVERY_TYPE).size; size++)
        assert_false(reads(gb_bytes_at(EVERY_TYPE, size), &unused));
}

static void a_repeated_field_is_refused(void **state)
{
    (void)state;
    gb_thrift_struct unused;
    assert_true(reads(GB_LITERAL("\x15\x02\x05\x04\x02\x00"), &unused));
    assert_false(reads(GB_LITERAL("\x15\x02\x05\x02\x02\x00"), &unused));
}

static void depth_and_counts_are_bounded(void **state)
{
    (void)state;
    gb_thrift_struct unused;
    uint8_t deep[401] = {0};
    memset(deep, 0x1C, 200);
    assert_false(reads(gb_bytes_at(deep, sizeof deep), &unused));
    assert_true(reads(gb_bytes_at(deep + 190, 21), &unused));
    assert_false(reads(GB_LITERAL("\x19\xF1\xFF\xFF\xFF\xFF\xFF\xFF\xFF\x7F\x00"), &unused));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_type_is_read_or_passed),
        cmocka_unit_test(every_truncation_is_refused),
        cmocka_unit_test(a_repeated_field_is_refused),
        cmocka_unit_test(depth_and_counts_are_bounded),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
