/* The structural check that every tape from a worker passes before anything reads it. */
#include "worker/wire/cursor.h"
#include "worker/wire/utf8.h"
#include "worker/wire/value.h"

static bool check_value(gb_cursor *cursor, size_t depth_left);

/* Digits are printed as they are, so they must be a JSON integer. */
static bool is_integer(gb_bytes text)
{
    gb_cursor digits = gb_cursor_over(text);
    gb_cursor_accept(&digits, GB_LITERAL("-"));
    if (digits.left == 0 || digits.at[0] == '0')
        return false;
    for (size_t i = 0; i < digits.left; i++) {
        if (digits.at[i] < '0' || digits.at[i] > '9')
            return false;
    }
    return true;
}

static bool check_string(gb_cursor *cursor, gb_kind kind)
{
    uint32_t size;
    gb_bytes content;
    if (!gb_cursor_le32(cursor, &size) || !gb_cursor_take(cursor, size, &content) ||
        !gb_cursor_accept(cursor, GB_LITERAL("\0")))
        return false;
    if (kind == GB_BIGINT)
        return is_integer(content);
    return kind == GB_BYTES || gb_utf8_valid(content);
}

static bool check_container(gb_cursor *cursor, gb_kind kind, size_t depth_left)
{
    uint32_t count;
    uint32_t size;
    gb_cursor body;
    if (depth_left == 0 || !gb_cursor_le32(cursor, &count) || !gb_cursor_le32(cursor, &size) ||
        !gb_cursor_split(cursor, size, &body))
        return false;
    if (kind == GB_MAP && count % 2 != 0)
        return false;
    for (uint32_t i = 0; i < count; i++) {
        bool is_key = kind == GB_MAP && i % 2 == 0;
        if (is_key && (body.left == 0 || body.at[0] != GB_TEXT))
            return false;
        if (!check_value(&body, depth_left - 1))
            return false;
    }
    return body.left == 0;
}

static bool check_value(gb_cursor *cursor, size_t depth_left)
{
    uint8_t kind;
    uint8_t flag;
    uint64_t number;
    if (!gb_cursor_u8(cursor, &kind))
        return false;
    switch (kind) {
    case GB_NULL:
        return true;
    case GB_BOOL:
        return gb_cursor_u8(cursor, &flag) && flag <= 1;
    case GB_INT:
    case GB_FLOAT:
        return gb_cursor_le64(cursor, &number);
    case GB_UINT:
        return gb_cursor_le64(cursor, &number) && number > INT64_MAX;
    case GB_BIGINT:
    case GB_TEXT:
    case GB_BYTES:
        return check_string(cursor, kind);
    case GB_LIST:
    case GB_MAP:
        return check_container(cursor, kind, depth_left);
    default:
        return false;
    }
}

bool gb_value_check(gb_bytes tape, size_t max_depth, gb_value *ret_value)
{
    gb_cursor cursor = gb_cursor_over(tape);
    if (!check_value(&cursor, max_depth) || cursor.left > 0)
        return false;
    *ret_value = (gb_value){tape.data};
    return true;
}
