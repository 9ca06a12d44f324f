#include "parsers/columnar/parquet/thrift.h"

#define LONG_LIST 15
#define MAX_DEPTH 64

static bool skip_value(gb_cursor *cursor, unsigned type, unsigned depth);

static bool read_binary(gb_cursor *cursor, gb_bytes *ret_bytes)
{
    uint64_t size;
    return gb_cursor_varint(cursor, &size) && gb_cursor_take(cursor, size, ret_bytes);
}

static bool read_list_header(gb_cursor *cursor, uint64_t *ret_count, unsigned *ret_type)
{
    uint8_t header;
    if (!gb_cursor_u8(cursor, &header))
        return false;
    *ret_type = header & 0x0F;
    *ret_count = header >> 4;
    return *ret_count != LONG_LIST || gb_cursor_varint(cursor, ret_count);
}

/* `id` holds the one before, from which most count on. The type is GB_THRIFT_ABSENT after the last field. */
static inline bool read_field_header(gb_cursor *cursor, int64_t *id, unsigned *ret_type)
{
    uint8_t header;
    if (!gb_cursor_u8(cursor, &header))
        return false;
    *ret_type = header & 0x0F;
    if (*ret_type == GB_THRIFT_ABSENT)
        return true;
    *id += header >> 4;
    return (header >> 4 != 0 || gb_cursor_zigzag(cursor, id)) && *id >= INT16_MIN && *id <= INT16_MAX;
}

static bool skip_list(gb_cursor *cursor, unsigned depth)
{
    uint64_t count;
    unsigned type;
    if (!read_list_header(cursor, &count, &type))
        return false;
    while (count > 0 && skip_value(cursor, type, depth))
        count--;
    return count == 0;
}

static bool skip_map(gb_cursor *cursor, unsigned depth)
{
    uint64_t count;
    uint8_t types = 0;
    if (!gb_cursor_varint(cursor, &count) || (count > 0 && !gb_cursor_u8(cursor, &types)))
        return false;
    while (count > 0 && skip_value(cursor, types >> 4, depth) && skip_value(cursor, types & 0x0F, depth))
        count--;
    return count == 0;
}

static bool skip_struct(gb_cursor *cursor, unsigned depth)
{
    int64_t id = 0;
    unsigned type;
    while (read_field_header(cursor, &id, &type)) {
        if (type == GB_THRIFT_ABSENT)
            return true;
        if (type > GB_THRIFT_FALSE && !skip_value(cursor, type, depth))
            return false;
    }
    return false;
}

/* Every value takes at least a byte, so a count cannot make this run long. */
static bool skip_value(gb_cursor *cursor, unsigned type, unsigned depth)
{
    uint64_t number;
    gb_bytes bytes;
    switch (type) {
    case GB_THRIFT_BOOL:
    case GB_THRIFT_FALSE:
    case GB_THRIFT_I8:
        return gb_cursor_skip(cursor, 1);
    case GB_THRIFT_I16:
    case GB_THRIFT_I32:
    case GB_THRIFT_I64:
        return gb_cursor_varint(cursor, &number);
    case GB_THRIFT_DOUBLE:
        return gb_cursor_skip(cursor, 8);
    case GB_THRIFT_UUID:
        return gb_cursor_skip(cursor, 16);
    case GB_THRIFT_BINARY:
        return read_binary(cursor, &bytes);
    case GB_THRIFT_LIST:
    case GB_THRIFT_SET:
        return depth < MAX_DEPTH && skip_list(cursor, depth + 1);
    case GB_THRIFT_MAP:
        return depth < MAX_DEPTH && skip_map(cursor, depth + 1);
    case GB_THRIFT_STRUCT:
        return depth < MAX_DEPTH && skip_struct(cursor, depth + 1);
    default:
        return false;
    }
}

/* Integers of these widths are stored alike, and writers mix them up. */
static bool is_varint(unsigned type)
{
    return type >= GB_THRIFT_I16 && type <= GB_THRIFT_I64;
}

static bool list_fits(gb_cursor *cursor, const gb_thrift_shape *list)
{
    uint64_t count;
    unsigned type;
    if (!read_list_header(cursor, &count, &type))
        return false;
    bool is_expected = type == list->item_type || (is_varint(type) && is_varint(list->item_type));
    for (; count > 0 && is_expected; count--) {
        if (list->inner ? !gb_thrift_lists_fit(cursor, list->inner) : !skip_value(cursor, type, 0))
            return false;
    }
    return count == 0;
}

static bool field_fits(gb_cursor *cursor, int64_t id, unsigned type, const gb_thrift_shape *shape)
{
    while (shape->id != 0 && shape->id != id)
        shape++;
    if (type == GB_THRIFT_LIST && shape->item_type != GB_THRIFT_ABSENT)
        return list_fits(cursor, shape);
    if (type == GB_THRIFT_STRUCT && shape->item_type == GB_THRIFT_ABSENT && shape->inner)
        return gb_thrift_lists_fit(cursor, shape->inner);
    return type <= GB_THRIFT_FALSE || skip_value(cursor, type, 0);
}

bool gb_thrift_lists_fit(gb_cursor *cursor, const gb_thrift_shape *shape)
{
    int64_t id = 0;
    unsigned type;
    while (read_field_header(cursor, &id, &type)) {
        if (type == GB_THRIFT_ABSENT)
            return true;
        if (!field_fits(cursor, id, type, shape))
            return false;
    }
    return false;
}

/* Readers cut a wider number short in different ways, and so take it for different members of an enum. */
static bool read_i32(gb_cursor *cursor, int64_t largest, int64_t *ret_number)
{
    return gb_cursor_zigzag(cursor, ret_number) && *ret_number >= INT32_MIN && *ret_number <= largest;
}

static bool read_value(gb_cursor *cursor, unsigned type, gb_thrift_struct *into, int64_t id, int checksum_id)
{
    const gb_bytes rest = gb_cursor_rest(cursor);
    into->types[id] = type == GB_THRIFT_FALSE ? GB_THRIFT_BOOL : (uint8_t)type;
    switch (type) {
    case GB_THRIFT_BOOL:
    case GB_THRIFT_FALSE:
        into->values[id].number = type == GB_THRIFT_BOOL;
        return true;
    case GB_THRIFT_I8:
        into->values[id].number = rest.size > 0 ? rest.data[0] : 0;
        return gb_cursor_skip(cursor, 1);
    case GB_THRIFT_I32:
        return read_i32(cursor, id == checksum_id ? UINT32_MAX : INT32_MAX, &into->values[id].number);
    case GB_THRIFT_I16:
    case GB_THRIFT_I64:
        return gb_cursor_zigzag(cursor, &into->values[id].number);
    case GB_THRIFT_BINARY:
        return read_binary(cursor, &into->values[id].bytes);
    default:
        if (!skip_value(cursor, type, 0))
            return false;
        into->values[id].bytes = gb_bytes_slice(rest, 0, rest.size - cursor->left);
        return true;
    }
}

static void make_empty(gb_thrift_struct *empty)
{
    memset(empty->types, GB_THRIFT_ABSENT, sizeof empty->types);
    empty->last_id = 0;
    empty->count = 0;
}

bool gb_thrift_read_with_checksum(gb_cursor *cursor, int checksum_id, gb_thrift_struct *ret_struct)
{
    int64_t id = 0;
    unsigned type;
    make_empty(ret_struct);
    while (read_field_header(cursor, &id, &type)) {
        if (type == GB_THRIFT_ABSENT)
            return true;
        ret_struct->last_id = (int)id;
        ret_struct->count++;
        if (id < 0 || id >= GB_THRIFT_FIELDS) {
            if (type > GB_THRIFT_FALSE && !skip_value(cursor, type, 0))
                return false;
        } else if (ret_struct->types[id] != GB_THRIFT_ABSENT ||
                   !read_value(cursor, type, ret_struct, id, checksum_id)) {
            return false;
        }
    }
    return false;
}

bool gb_thrift_read(gb_cursor *cursor, gb_thrift_struct *ret_struct)
{
    return gb_thrift_read_with_checksum(cursor, -1, ret_struct);
}

bool gb_thrift_child(const gb_thrift_struct *parent, int id, gb_thrift_struct *ret_child)
{
    if (gb_thrift_has(parent, id, GB_THRIFT_STRUCT)) {
        gb_cursor cursor = gb_cursor_over(parent->values[id].bytes);
        if (gb_thrift_read(&cursor, ret_child))
            return true;
    }
    make_empty(ret_child);
    return false;
}

bool gb_thrift_structs(const gb_thrift_struct *parent, int id, gb_thrift_list *ret_list)
{
    unsigned type;
    if (!gb_thrift_has(parent, id, GB_THRIFT_LIST))
        return false;
    ret_list->items = gb_cursor_over(parent->values[id].bytes);
    return read_list_header(&ret_list->items, &ret_list->left, &type) &&
           (type == GB_THRIFT_STRUCT || ret_list->left == 0);
}

bool gb_thrift_next(gb_thrift_list *list, gb_thrift_struct *ret_struct)
{
    if (list->left == 0)
        return false;
    list->left--;
    return gb_thrift_read(&list->items, ret_struct);
}
