#include "parsers/columnar/parquet/element.h"
#include "parsers/columnar/parquet/field_ids.h"

#define DECIMAL128_DIGITS 38
#define DECIMAL256_DIGITS 76
/* Not in the specification. Old Arrow wrote it for a column of nulls, and pyarrow drops any value in one. */
#define CONVERTED_NULL 24

/* In the order of ConvertedType. */
static const gb_parquet_logical converted_types[] = {
    {GB_LOGICAL_STRING},
    {GB_LOGICAL_MAP},
    {GB_LOGICAL_MAP_KEY_VALUE},
    {GB_LOGICAL_LIST},
    {GB_LOGICAL_ENUM},
    {GB_LOGICAL_DECIMAL},
    {GB_LOGICAL_DATE},
    {GB_LOGICAL_TIME, .unit = GB_MILLISECONDS},
    {GB_LOGICAL_TIME, .unit = GB_MICROSECONDS},
    {GB_LOGICAL_TIMESTAMP, .unit = GB_MILLISECONDS, .is_utc = true},
    {GB_LOGICAL_TIMESTAMP, .unit = GB_MICROSECONDS, .is_utc = true},
    {GB_LOGICAL_INTEGER, 8, false},
    {GB_LOGICAL_INTEGER, 16, false},
    {GB_LOGICAL_INTEGER, 32, false},
    {GB_LOGICAL_INTEGER, 64, false},
    {GB_LOGICAL_INTEGER, 8, true},
    {GB_LOGICAL_INTEGER, 16, true},
    {GB_LOGICAL_INTEGER, 32, true},
    {GB_LOGICAL_INTEGER, 64, true},
    {GB_LOGICAL_JSON},
    {GB_LOGICAL_BSON},
    {GB_LOGICAL_INTERVAL},
};

static gb_parquet_logical read_converted(const gb_thrift_struct *element)
{
    if (!gb_thrift_has(element, ELEMENT_CONVERTED_TYPE, GB_THRIFT_I32))
        return (gb_parquet_logical){GB_LOGICAL_NONE};
    size_t number = (size_t)gb_thrift_i32(element, ELEMENT_CONVERTED_TYPE, 0);
    if (number == CONVERTED_NULL)
        return (gb_parquet_logical){GB_LOGICAL_NULL};
    if (number >= GB_COUNT(converted_types))
        return (gb_parquet_logical){GB_LOGICAL_UNKNOWN};
    gb_parquet_logical logical = converted_types[number];
    logical.precision = gb_thrift_i32(element, ELEMENT_PRECISION, 0);
    logical.scale = gb_thrift_i32(element, ELEMENT_SCALE, 0);
    return logical;
}

/* The details of every member that has any are its fields 1 and 2. */
static gb_parquet_logical read_logical(const gb_thrift_struct *choice)
{
    gb_parquet_logical logical = {choice->last_id};
    gb_thrift_struct details;
    gb_thrift_struct unit;
    if (logical.kind <= 0 || logical.kind >= GB_LOGICAL_UNKNOWN ||
        !gb_thrift_child(choice, logical.kind, &details))
        return (gb_parquet_logical){GB_LOGICAL_UNKNOWN};
    if (logical.kind == GB_LOGICAL_DECIMAL) {
        logical.scale = gb_thrift_i32(&details, 1, -1);
        logical.precision = gb_thrift_i32(&details, 2, 0);
    } else if (logical.kind == GB_LOGICAL_INTEGER) {
        logical.bits = (int)gb_thrift_number(&details, 1, GB_THRIFT_I8, 0);
        logical.is_signed = gb_thrift_number(&details, 2, GB_THRIFT_BOOL, true);
    } else if (logical.kind == GB_LOGICAL_TIME || logical.kind == GB_LOGICAL_TIMESTAMP) {
        if (!gb_thrift_child(&details, 2, &unit) || unit.last_id < GB_MILLISECONDS ||
            unit.last_id > GB_NANOSECONDS)
            return (gb_parquet_logical){GB_LOGICAL_UNKNOWN};
        logical.is_utc = gb_thrift_number(&details, 1, GB_THRIFT_BOOL, false);
        logical.unit = (gb_time_unit)unit.last_id;
    }
    return logical;
}

/* Of several members, pyarrow takes the first that it knows. It also reads a struct that we refuse. Either
 * way it could find a text or a list, and so a path, where we find none. */
static bool has_one_annotation(const gb_thrift_struct *element)
{
    gb_thrift_struct choice;
    gb_thrift_struct details;
    if (!gb_thrift_has(element, ELEMENT_LOGICAL_TYPE, GB_THRIFT_STRUCT))
        return true;
    if (!gb_thrift_child(element, ELEMENT_LOGICAL_TYPE, &choice) || choice.count > 1)
        return false;
    int kind = choice.last_id;
    return kind <= 0 || kind >= GB_LOGICAL_UNKNOWN || gb_thrift_child(&choice, kind, &details);
}

bool gb_parquet_element_next(gb_thrift_list *elements, gb_parquet_element *ret_element)
{
    gb_thrift_struct element;
    gb_thrift_struct choice;
    if (!gb_thrift_next(elements, &element) || !has_one_annotation(&element))
        return false;
    *ret_element = (gb_parquet_element){
        .name = gb_thrift_binary(&element, ELEMENT_NAME),
        .repetition = gb_thrift_i32(&element, ELEMENT_REPETITION, GB_PARQUET_REQUIRED),
        .child_count = gb_thrift_i32(&element, ELEMENT_CHILD_COUNT, 0),
        .physical = gb_thrift_i32(&element, ELEMENT_TYPE, -1),
        .length = gb_thrift_i32(&element, ELEMENT_LENGTH, 0),
        .logical = read_converted(&element),
    };
    if (gb_thrift_child(&element, ELEMENT_LOGICAL_TYPE, &choice)) {
        /* The older annotation is there for readers that do not know the newer. */
        gb_parquet_logical logical = read_logical(&choice);
        if (logical.kind != GB_LOGICAL_UNKNOWN || ret_element->logical.kind == GB_LOGICAL_NONE)
            ret_element->logical = logical;
    }
    return gb_thrift_has(&element, ELEMENT_NAME, GB_THRIFT_BINARY) && ret_element->child_count >= 0;
}

static const struct {
    gb_type type;
    size_t width;
} physical_types[] = {
    [GB_PARQUET_BOOLEAN] = {GB_TYPE_BOOL, 1},      [GB_PARQUET_INT32] = {GB_TYPE_INT32, 4},
    [GB_PARQUET_INT64] = {GB_TYPE_INT64, 8},       [GB_PARQUET_INT96] = {GB_TYPE_TIMESTAMP, 12},
    [GB_PARQUET_FLOAT] = {GB_TYPE_FLOAT, 4},       [GB_PARQUET_DOUBLE] = {GB_TYPE_DOUBLE, 8},
    [GB_PARQUET_BYTE_ARRAY] = {GB_TYPE_BINARY, 0}, [GB_PARQUET_FIXED_BYTES] = {GB_TYPE_FIXED_BINARY, 0},
};

size_t gb_parquet_stored_width(const gb_parquet_element *leaf)
{
    return leaf->physical == GB_PARQUET_FIXED_BYTES ? (size_t)leaf->length
                                                    : physical_types[leaf->physical].width;
}

/* Each of the next five is false, with the field unchanged, if the annotation does not suit the leaf. */
static bool retype(bool suits, gb_type type, gb_field *field)
{
    if (suits)
        *field = (gb_field){.name = field->name, .type = type};
    return suits;
}

static bool apply_integer(const gb_parquet_element *leaf, gb_field *field)
{
    int bits = leaf->logical.bits;
    if (bits != 8 && bits != 16 && bits != 32 && bits != 64)
        return false;
    gb_type type =
        (leaf->logical.is_signed ? GB_TYPE_INT8 : GB_TYPE_UINT8) + __builtin_ctz((unsigned)bits / 8);
    return retype(leaf->physical == (bits == 64 ? GB_PARQUET_INT64 : GB_PARQUET_INT32), type, field);
}

static bool apply_decimal(const gb_parquet_element *leaf, gb_field *field)
{
    int32_t precision = leaf->logical.precision;
    bool is_integer = leaf->physical == GB_PARQUET_INT32 || leaf->physical == GB_PARQUET_INT64;
    bool suits = (is_integer || leaf->physical >= GB_PARQUET_BYTE_ARRAY) && precision <= DECIMAL256_DIGITS;
    if (!retype(suits, precision > DECIMAL128_DIGITS ? GB_TYPE_DECIMAL256 : GB_TYPE_DECIMAL128, field))
        return false;
    field->precision = precision;
    field->scale = leaf->logical.scale;
    return true;
}

static bool apply_time(const gb_parquet_element *leaf, gb_field *field)
{
    bool is_stamp = leaf->logical.kind == GB_LOGICAL_TIMESTAMP;
    bool is_narrow = !is_stamp && leaf->logical.unit == GB_MILLISECONDS;
    gb_type type = is_stamp ? GB_TYPE_TIMESTAMP : is_narrow ? GB_TYPE_TIME32 : GB_TYPE_TIME64;
    if (!retype(leaf->physical == (is_narrow ? GB_PARQUET_INT32 : GB_PARQUET_INT64), type, field))
        return false;
    field->unit = leaf->logical.unit;
    field->zone = is_stamp && leaf->logical.is_utc ? "UTC" : NULL;
    return true;
}

static bool apply_annotation(const gb_parquet_element *leaf, gb_field *field)
{
    switch (leaf->logical.kind) {
    case GB_LOGICAL_NONE:
        return true;
    case GB_LOGICAL_NULL:
        return retype(true, GB_TYPE_NULL, field);
    case GB_LOGICAL_STRING:
    case GB_LOGICAL_ENUM:
    case GB_LOGICAL_JSON:
        return retype(leaf->physical == GB_PARQUET_BYTE_ARRAY, GB_TYPE_STRING, field);
    case GB_LOGICAL_DATE:
        return retype(leaf->physical == GB_PARQUET_INT32, GB_TYPE_DATE32, field);
    case GB_LOGICAL_FLOAT16:
        return retype(leaf->physical == GB_PARQUET_FIXED_BYTES && leaf->length == 2, GB_TYPE_HALF, field);
    case GB_LOGICAL_INTEGER:
        return apply_integer(leaf, field);
    case GB_LOGICAL_DECIMAL:
        return apply_decimal(leaf, field);
    case GB_LOGICAL_TIME:
    case GB_LOGICAL_TIMESTAMP:
        return apply_time(leaf, field);
    default:
        return false;
    }
}

const char *gb_parquet_logical_name(int kind)
{
    static const char *const names[] = {
        "none",          "STRING",    "MAP",      "LIST",     "ENUM",      "DECIMAL", "DATE",
        "TIME",          "TIMESTAMP", "INTERVAL", "INT",      "UNKNOWN",   "JSON",    "BSON",
        "UUID",          "FLOAT16",   "VARIANT",  "GEOMETRY", "GEOGRAPHY", "FILE",    "one that is not known",
        "MAP_KEY_VALUE",
    };
    return names[kind];
}

bool gb_parquet_leaf_type(gb_parse *parse, const gb_parquet_element *leaf, gb_bytes path, gb_field *field)
{
    const gb_where where = {.object = path};
    const gb_parquet_logical *logical = &leaf->logical;
    if (leaf->physical < 0 || leaf->physical > GB_PARQUET_FIXED_BYTES)
        return gb_fail(parse, GB_MALFORMED_PARQUET, &where, "a field has no children and no known type");
    if (leaf->physical == GB_PARQUET_FIXED_BYTES && leaf->length <= 0)
        return gb_fail(parse, GB_MALFORMED_PARQUET, &where, "a fixed length is not positive");
    if (logical->kind == GB_LOGICAL_DECIMAL &&
        (logical->precision < 1 || logical->scale < 0 || logical->scale > logical->precision))
        return gb_fail(parse, GB_MALFORMED_PARQUET, &where, "a decimal's precision or scale is out of range");
    field->type = physical_types[leaf->physical].type;
    field->width = leaf->physical == GB_PARQUET_FIXED_BYTES ? leaf->length : 0;
    field->unit = leaf->physical == GB_PARQUET_INT96 ? GB_NANOSECONDS : GB_SECONDS;
    if (!apply_annotation(leaf, field))
        gb_add_finding(parse, GB_NOTE_LOGICAL_TYPE, &where, "the logical type is %s",
                       gb_parquet_logical_name(logical->kind));
    return true;
}
