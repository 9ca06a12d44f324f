/* The full check of a column. Its time follows the size of the buffers, whatever lengths they claim. */
#include "worker/wire/column.h"
#include "worker/wire/utf8.h"

#define SECONDS_PER_DAY 86400

typedef struct {
    const gb_field *field;
    const gb_column *column;
    gb_column_fault *fault;
} subject;

static bool refuse(const subject *it, size_t index, const char *problem)
{
    *it->fault = (gb_column_fault){problem, it->field, index};
    return false;
}

static bool check_offsets(const subject *it)
{
    const int32_t *offsets = it->column->offsets;
    size_t length = it->column->length;
    int falls = offsets[0] != 0;
    for (size_t i = 0; i < length; i++)
        falls |= offsets[i + 1] < offsets[i];
    if (falls)
        return refuse(it, 0, "offsets do not rise from zero");
    for (size_t i = gb_column_next_null(it->column, 0); i < length;
         i = gb_column_next_null(it->column, i + 1)) {
        if (offsets[i + 1] != offsets[i])
            return refuse(it, i, "a null is not empty");
    }
    return true;
}

/* If all of the data is UTF-8, so is each value that starts at the start of a character. */
static bool check_strings(const subject *it)
{
    const gb_column *column = it->column;
    gb_bytes all = gb_bytes_at(column->data, (size_t)column->offsets[column->length]);
    size_t ascii = gb_ascii_prefix(all);
    if (ascii == all.size)
        return true;
    size_t valid = ascii + gb_utf8_prefix(gb_bytes_slice(all, ascii, SIZE_MAX));
    for (size_t i = 0; i < column->length; i++) {
        size_t end = (size_t)column->offsets[i + 1];
        if (end > valid || (end < valid && gb_utf8_is_continuation(all.data[end])))
            return refuse(it, i, "text is not UTF-8");
    }
    return true;
}

static bool check_times(const subject *it)
{
    bool is_date = it->field->type == GB_TYPE_DATE64;
    int64_t day = SECONDS_PER_DAY * gb_unit_per_second(is_date ? GB_MILLISECONDS : it->field->unit);
    for (size_t i = 0; i < it->column->length; i++) {
        int64_t value = gb_column_signed(it->field, it->column, i);
        if (!gb_column_is_null(it->column, i) && (is_date ? value % day != 0 : value < 0 || value >= day))
            return refuse(it, i, is_date ? "a date is not a whole day" : "a time is not within a day");
    }
    return true;
}

static bool is_below(const gb_wide *a, const gb_wide *b)
{
    size_t limb = GB_COUNT(a->limbs) - 1;
    while (limb > 0 && a->limbs[limb] == b->limbs[limb])
        limb--;
    return a->limbs[limb] < b->limbs[limb];
}

static gb_wide power_of_ten(int32_t exponent)
{
    gb_wide power = {.limbs = {1}};
    for (int32_t i = 0; i < exponent; i++) {
        unsigned __int128 carry = 0;
        for (size_t limb = 0; limb < GB_COUNT(power.limbs); limb++) {
            carry += (unsigned __int128)power.limbs[limb] * 10;
            power.limbs[limb] = (uint64_t)carry;
            carry >>= 64;
        }
    }
    return power;
}

gb_wide gb_column_decimal(const gb_field *field, const gb_column *column, size_t index)
{
    size_t size = gb_field_value_bytes(field);
    const uint8_t *value = column->data + index * size;
    gb_wide number = {.negative = value[size - 1] >> 7};
    memcpy(number.limbs, value, size);
    bool carry = true;
    for (size_t limb = 0; number.negative && limb < size / sizeof(uint64_t); limb++) {
        number.limbs[limb] = ~number.limbs[limb] + carry;
        carry = carry && number.limbs[limb] == 0;
    }
    return number;
}

static bool check_decimals(const subject *it)
{
    gb_wide bound = power_of_ten(it->field->precision);
    for (size_t i = 0; i < it->column->length; i++) {
        gb_wide number = gb_column_decimal(it->field, it->column, i);
        if (!gb_column_is_null(it->column, i) && !is_below(&number, &bound))
            return refuse(it, i, "a decimal has more digits than its precision");
    }
    return true;
}

static bool check_child_lengths(const subject *it, size_t length)
{
    for (size_t i = 0; i < it->field->child_count; i++) {
        if (it->column->children[i].length != length)
            return refuse(it, 0, "a child has the wrong length");
    }
    return true;
}

static bool check_list(const subject *it)
{
    return check_offsets(it) && check_child_lengths(it, (size_t)it->column->offsets[it->column->length]);
}

static bool check_map_entries(const subject *it)
{
    const gb_field *entries = it->field->children;
    const gb_column *column = it->column->children;
    if (gb_column_null_count(entries, column) > 0 ||
        gb_column_null_count(entries->children, column->children) > 0)
        return refuse(it, 0, "a map has a null key");
    return true;
}

static bool check_union(const subject *it)
{
    bool is_dense = it->field->type == GB_TYPE_DENSE_UNION;
    int32_t used[GB_MAX_UNION_CHILDREN] = {0};
    for (size_t i = 0; i < it->column->length; i++) {
        uint8_t tag = it->column->data[i];
        if (tag >= it->field->child_count)
            return refuse(it, i, "a union's tag names no child");
        if (is_dense && it->column->offsets[i] != used[tag]++)
            return refuse(it, i, "a union's offsets are out of order");
    }
    if (!is_dense)
        return check_child_lengths(it, it->column->length);
    for (size_t tag = 0; tag < it->field->child_count; tag++) {
        if (it->column->children[tag].length != (size_t)used[tag])
            return refuse(it, 0, "a child has the wrong length");
    }
    return true;
}

static bool check_own_buffers(const subject *it)
{
    switch (it->field->type) {
    case GB_TYPE_BINARY:
        return check_offsets(it);
    case GB_TYPE_STRING:
        return check_offsets(it) && check_strings(it);
    case GB_TYPE_DATE64:
    case GB_TYPE_TIME32:
    case GB_TYPE_TIME64:
        return check_times(it);
    case GB_TYPE_DECIMAL128:
    case GB_TYPE_DECIMAL256:
        return check_decimals(it);
    case GB_TYPE_LIST:
        return check_list(it);
    case GB_TYPE_MAP:
        return check_list(it) && check_map_entries(it);
    case GB_TYPE_FIXED_LIST:
        return check_child_lengths(it, it->column->length * (size_t)it->field->width);
    case GB_TYPE_STRUCT:
        return check_child_lengths(it, it->column->length);
    case GB_TYPE_SPARSE_UNION:
    case GB_TYPE_DENSE_UNION:
        return check_union(it);
    default:
        return true;
    }
}

bool gb_column_check(const gb_field *field, const gb_column *column, gb_column_fault *ret_fault)
{
    const subject it = {field, column, ret_fault};
    if (column->length > INT32_MAX)
        return refuse(&it, 0, "a column is too long for one batch");
    if (column->validity && (field->type == GB_TYPE_NULL || gb_type_is_union(field->type)))
        return refuse(&it, 0, "this type has no validity bits");
    if (!check_own_buffers(&it))
        return false;
    for (size_t i = 0; i < field->child_count; i++) {
        if (!gb_column_check(&field->children[i], &column->children[i], ret_fault))
            return false;
    }
    return true;
}
