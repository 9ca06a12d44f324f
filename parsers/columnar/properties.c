#include "parsers/columnar/properties.h"

#include <ctype.h>

#include "parsers/columnar/r_objects.h"
#include "parsers/pickle/walk.h"
#include "parsers/table/zone.h"
#include "parsers/text/json.h"
#include "parsers/text/text.h"
#include "worker/base/cursor.h"
#include "worker/wire/families/columnar.h"

#define SPARK_KEY "org.apache.spark.sql.parquet.row.metadata"

typedef bool value_test(gb_value value);

static void doubt(gb_parse *parse, gb_bytes column, const char *reason)
{
    gb_add_finding(parse, GB_NOTE_SECOND_READING, GB_AT(.object = column), "%s", reason);
    parse->session->incomplete = true;
}

/* An escape can spell any word. */
static bool may_hold(gb_bytes json, const char *word)
{
    return gb_text_has(json, word) || gb_text_has(json, "\\u");
}

static bool has_anywhere(gb_value value, value_test *test)
{
    GB_EACH_ITEM (item, value) {
        if (has_anywhere(item, test))
            return true;
    }
    return test(value);
}

/* ---- Spark's schema ---- */

static bool is_pickled_type(gb_value type)
{
    return gb_value_is(gb_value_get(type, "type"), "udt") &&
           gb_value_present(gb_value_get(type, "serializedClass"));
}

/* A type that only names a class is data: Spark alone acts on the name, and takes the class from what its
 * user has installed. A pickled type brings its own code. */
static void check_spark_schema(gb_parse *parse, gb_bytes key, gb_bytes json)
{
    GB_AUTO(gb_tape) tape = {0};
    if (!may_hold(json, "\"udt\""))
        return;
    gb_value schema = gb_json_read_quietly(parse, json, &tape);
    if (has_anywhere(schema, is_pickled_type))
        gb_add_finding(parse, GB_CODE_EXEC_ARROW_EXTENSION, GB_AT(.target = key), "in Spark's schema");
    else if (!gb_value_present(schema))
        doubt(parse, GB_LITERAL(""), "Spark's schema cannot be read, and may hold a pickled type");
}

/* ---- Coordinate systems ---- */

static bool has_slash(gb_value value)
{
    return gb_text_has(gb_value_bytes(value), "/") || gb_text_has(gb_value_bytes(value), "\\");
}

/* PROJ opens the file in a setting such as +init=/a/b:c. pyproj makes settings of a map with these keys,
 * even of one that is spelled as text. */
static bool is_setting_with_path(gb_value value)
{
    gb_bytes text = gb_value_bytes(value);
    if (gb_value_present(gb_value_get(value, "init")) || gb_value_present(gb_value_get(value, "proj")))
        return has_anywhere(value, has_slash);
    if (gb_text_has(text, "{") && (may_hold(text, "\"init\"") || may_hold(text, "\"proj\"")))
        return has_slash(value);
    return gb_text_has(text, "=") && has_slash(value);
}

/* GeoParquet has a system for each column. */
static bool has_system_with_path(gb_value metadata)
{
    GB_EACH_ITEM (column, gb_value_get(metadata, "columns")) {
        if (has_anywhere(gb_value_get(column, "crs"), is_setting_with_path))
            return true;
    }
    return has_anywhere(gb_value_get(metadata, "crs"), is_setting_with_path);
}

static void check_coordinates(gb_parse *parse, gb_bytes json, gb_bytes column)
{
    GB_AUTO(gb_tape) tape = {0};
    if (!may_hold(json, "\"crs\""))
        return;
    gb_value metadata = gb_json_read_quietly(parse, json, &tape);
    if (!gb_value_present(metadata) || has_system_with_path(metadata))
        doubt(parse, column, "PROJ may open a file that its coordinate system names");
}

/* ---- Pickled shapes ---- */

/* The size of the argument of an opcode that a tuple of small numbers needs; SIZE_MAX for any other. */
static size_t shape_argument_size(uint8_t opcode)
{
    static const struct {
        const char *opcodes;
        size_t size;
    } groups[] = {{"()tN]ae\x85\x86\x87\x94", 0}, {"\x80Kq", 1}, {"M", 2}, {"J", 4}, {"\x95", 8}};
    for (size_t i = 0; opcode != 0 && i < GB_COUNT(groups); i++) {
        if (strchr(groups[i].opcodes, opcode))
            return groups[i].size;
    }
    return SIZE_MAX;
}

/* Ray unpickles the shape of a tensor. It writes that as a pickle of numbers, or as JSON, at whose first byte
 * unpickling fails. */
static bool is_plain_shape(gb_bytes metadata)
{
    if (metadata.size == 0 || isdigit(metadata.data[0]) || metadata.data[0] == '[' || metadata.data[0] == '{')
        return true;
    gb_cursor cursor = gb_cursor_over(metadata);
    for (uint8_t opcode; gb_cursor_u8(&cursor, &opcode);) {
        if (opcode == '.')
            return cursor.left == 0;
        if (!gb_cursor_skip(&cursor, shape_argument_size(opcode)))
            break;
    }
    return false;
}

/* ---- By key ---- */

bool gb_property_is_checked(gb_bytes key)
{
    static const char *const keys[] = {"pandas", "r", SPARK_KEY, "geo", NULL};
    return gb_word_index(keys, key) >= 0;
}

void gb_property_check(gb_parse *parse, gb_bytes key, gb_bytes value)
{
    if (gb_bytes_is(key, "pandas"))
        gb_zones_check_pandas(parse, value);
    else if (gb_bytes_is(key, "r"))
        gb_r_objects_check(parse, value, GB_LITERAL(""));
    else if (gb_bytes_is(key, SPARK_KEY))
        check_spark_schema(parse, key, value);
    else if (gb_bytes_is(key, "geo"))
        check_coordinates(parse, value, GB_LITERAL(""));
}

void gb_extension_metadata_check(gb_parse *parse, gb_bytes metadata, gb_bytes column, bool is_of_ray)
{
    check_coordinates(parse, metadata, column);
    if (is_plain_shape(metadata))
        return;
    if (is_of_ray)
        gb_add_finding(parse, GB_CODE_EXEC_ARROW_EXTENSION, GB_AT(.object = column), "in its metadata");
    else if (gb_is_pickle(metadata) || gb_may_unpickle_to_import(metadata))
        doubt(parse, column, "the metadata of its extension type is a pickle");
}
