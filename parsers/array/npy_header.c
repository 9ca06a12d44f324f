#include "parsers/array/npy_header.h"

#include <ctype.h>
#include <stdlib.h>

#include "parsers/array/npy_type.h"
#include "parsers/table/names.h"
#include "worker/base/cursor.h"
#include "worker/base/digits.h"
#include "worker/base/utf8.h"

enum {
    KEY_DESCR,
    KEY_FORTRAN_ORDER,
    KEY_SHAPE,
    KEY_COUNT
};
static const char *const keys[] = {"descr", "fortran_order", "shape", NULL};

typedef struct {
    gb_stored_array *stored;
    gb_region *region;
    gb_cursor rest;
    bool is_utf8;
    size_t object_types; /* how many have been read */
} header;

static bool fail(const header *from, const char *problem)
{
    const gb_array *array = &from->stored->array;
    return gb_fail(array->parse, GB_MALFORMED_NPY, GB_AT(.object = array->path), "%s", problem);
}

static bool refuse_type(const header *from, gb_bytes descr, const char *problem)
{
    const gb_array *array = &from->stored->array;
    return gb_fail(array->parse, GB_UNSUPPORTED_ARRAY, GB_AT(.object = array->path, .target = descr), "%s",
                   problem);
}

/* The next byte that is not a space; 0 at the end. */
static uint8_t peek(header *from)
{
    while (from->rest.left > 0 && isspace(*from->rest.at) && gb_cursor_skip(&from->rest, 1)) {
    }
    return from->rest.left > 0 ? *from->rest.at : 0;
}

static bool take(header *from, const char *token)
{
    return peek(from) && gb_cursor_accept(&from->rest, gb_bytes_of(token));
}

static bool read_escape(header *from, gb_buffer *out)
{
    static const char letters[] = "\\'\"nrt";
    uint8_t letter;
    if (!gb_cursor_u8(&from->rest, &letter) || letter == 0)
        return false;
    if (strchr(letters, letter)) {
        gb_buffer_add_byte(out, "\\'\"\n\r\t"[strchr(letters, letter) - letters]);
        return true;
    }
    char digits[9] = "";
    size_t count = letter == 'x' ? 2 : letter == 'u' ? 4 : letter == 'U' ? 8 : 0;
    if (count == 0 || !gb_cursor_copy(&from->rest, digits, count) ||
        strspn(digits, "0123456789abcdefABCDEF") != count)
        return false;
    unsigned long code_point = strtoul(digits, NULL, 16);
    bool is_valid = code_point < 0xD800 || (code_point > 0xDFFF && code_point <= 0x10FFFF);
    gb_utf8_encode(out, is_valid ? (uint32_t)code_point : GB_REPLACEMENT_CHARACTER);
    return true;
}

/* Python 2 wrote a "u" before some. */
static bool read_string(header *from, gb_bytes *ret_text)
{
    GB_AUTO(gb_buffer) text = {0};
    uint8_t quote;
    take(from, "u");
    if (!gb_cursor_u8(&from->rest, &quote) || (quote != '\'' && quote != '"'))
        return fail(from, "a string is missing");
    for (uint8_t byte; gb_cursor_u8(&from->rest, &byte) && byte != '\n';) {
        if (byte == quote) {
            *ret_text = gb_bytes_at(gb_region_copy(from->region, gb_buffer_bytes(&text)), text.size);
            return true;
        }
        if (byte == '\\' && !read_escape(from, &text))
            return fail(from, "a string has an unknown escape");
        if (byte != '\\' && from->is_utf8)
            gb_buffer_add_byte(&text, byte);
        else if (byte != '\\')
            gb_utf8_encode(&text, byte);
    }
    return fail(from, "a string does not end");
}

/* Python 2 wrote an "L" after some. */
static bool read_length(header *from, uint64_t *ret_length)
{
    size_t size = 0;
    gb_bytes digits;
    peek(from);
    while (size < from->rest.left && isdigit(from->rest.at[size]))
        size++;
    if (!gb_cursor_take(&from->rest, size, &digits) || !gb_digits_parse(digits, ret_length) ||
        *ret_length > INT64_MAX)
        return fail(from, "a length is not a number from 0 to 2^63");
    take(from, "L");
    return true;
}

/* After an item: steps over its comma, and says whether the list goes on. */
static bool goes_on(header *from, uint8_t closer)
{
    return take(from, ",") && peek(from) != closer;
}

static bool close_with(header *from, const char *closer)
{
    return take(from, closer) || fail(from, "a comma or a closing bracket is missing");
}

static bool read_shape(header *from, uint64_t *shape, unsigned *ret_rank)
{
    *ret_rank = 0;
    if (!take(from, "("))
        return fail(from, "a shape is not a tuple");
    for (bool more = peek(from) != ')'; more; more = goes_on(from, ')')) {
        if (*ret_rank == GB_MAX_RANK)
            return fail(from, "a shape has more than 64 axes");
        if (!read_length(from, &shape[(*ret_rank)++]))
            return false;
    }
    return close_with(from, ")");
}

static bool read_type(header *from, unsigned *depth, gb_element *ret_element);

/* A type, maybe a shape, and the end of the tuple that holds them. */
static bool read_shaped_type(header *from, unsigned *depth, gb_element *ret_element)
{
    uint64_t shape[GB_MAX_RANK];
    unsigned rank = 0;
    if (!read_type(from, depth, ret_element))
        return false;
    if (goes_on(from, ')')) {
        rank = 1;
        if (peek(from) == '(' ? !read_shape(from, shape, &rank) : !read_length(from, shape))
            return false;
        take(from, ",");
    }
    /* NumPy may take the number for the size of such a type, and then finds the next array elsewhere. */
    if (rank == 1 && ret_element->size == 0)
        return refuse_type(from, GB_LITERAL(""), "a type of no size has a length");
    *depth += rank;
    if (*depth > GB_MAX_ELEMENT_DEPTH || !gb_element_repeat(from->region, ret_element, shape, rank))
        return refuse_type(from, GB_LITERAL(""), "a field is too large, or is nested too deeply");
    return close_with(from, ")");
}

/* A name may come second in a pair, after a title. */
static bool read_field_name(header *from, gb_bytes *ret_name)
{
    if (!take(from, "("))
        return peek(from) ? read_string(from, ret_name) : fail(from, "a field has no name");
    return peek(from) && read_string(from, ret_name) && close_with(from, ",") && peek(from) &&
           read_string(from, ret_name) && close_with(from, ")");
}

static bool read_field(header *from, unsigned *depth, gb_element *ret_member)
{
    gb_bytes name = {0};
    if (!take(from, "(") || !read_field_name(from, &name) || !close_with(from, ","))
        return fail(from, "a field is not a tuple of a name and a type");
    size_t earlier_object_types = from->object_types;
    if (!read_shaped_type(from, depth, ret_member))
        return false;
    /* NumPy may take it for a gap. It then reads plain values in place of a pickle, and goes on after them.
     */
    if (name.size == 0 && from->object_types > earlier_object_types)
        gb_add_finding(from->stored->array.parse, GB_CODE_EXEC_OBJECT_ARRAY,
                       GB_AT(.object = from->stored->array.path), "in a field with no name");
    bool is_gap = name.size == 0 && ret_member->kind == GB_ELEMENT_OPAQUE;
    ret_member->name = is_gap ? NULL : gb_table_name(from->region, name.size > 0 ? name : GB_LITERAL("_"));
    return true;
}

static bool read_fields(header *from, unsigned *depth, gb_element *ret_struct)
{
    GB_AUTO(gb_buffer) members = {0};
    GB_AUTO(gb_name_index) names = {0};
    unsigned outer_depth = *depth;
    *ret_struct = (gb_element){.kind = GB_ELEMENT_STRUCT};
    for (bool more = peek(from) != ']'; more; more = goes_on(from, ']')) {
        gb_element member = {0};
        unsigned member_depth = outer_depth;
        if (!read_field(from, &member_depth, &member))
            return false;
        *depth = GB_MAX(*depth, member_depth);
        member.offset = ret_struct->size;
        ret_struct->size += member.size;
        if (ret_struct->size > GB_MAX_ELEMENT_BYTES)
            return refuse_type(from, GB_LITERAL(""), "one element is too large");
        if (member.name && !gb_name_index_add(&names, gb_bytes_of(member.name), 0))
            return fail(from, "two fields have one name");
        if (member.name)
            gb_buffer_add(&members, &member, sizeof member);
    }
    ret_struct->child_count = members.size / sizeof(gb_element);
    ret_struct->children = (gb_element *)gb_region_copy(from->region, gb_buffer_bytes(&members));
    if (ret_struct->child_count == 0)
        *ret_struct = (gb_element){.kind = GB_ELEMENT_OPAQUE, .size = ret_struct->size};
    return close_with(from, "]");
}

/* `depth` comes in as the levels around the type, and goes out with the levels inside it added. */
static bool read_type(header *from, unsigned *depth, gb_element *ret_element)
{
    gb_bytes descr = {0};
    if (++*depth > GB_MAX_ELEMENT_DEPTH)
        return refuse_type(from, GB_LITERAL(""), "the type is nested too deeply");
    if (take(from, "["))
        return read_fields(from, depth, ret_element);
    if (take(from, "("))
        return read_shaped_type(from, depth, ret_element);
    if (!read_string(from, &descr))
        return false;
    if (!gb_npy_type_has_objects(descr))
        return gb_npy_plain_type(from->region, descr, ret_element) ||
               refuse_type(from, descr, "the type is unknown");
    from->object_types++;
    from->stored->array.refusal = GB_CODE_EXEC_OBJECT_ARRAY;
    from->stored->array.reason = "its values are a pickle";
    *ret_element = (gb_element){.kind = GB_ELEMENT_OPAQUE, .size = sizeof(void *), .spelling = "object"};
    return true;
}

static bool read_entry(header *from, int key)
{
    gb_array *array = &from->stored->array;
    if (key == KEY_DESCR)
        return read_type(from, &(unsigned){0}, &array->element);
    if (key == KEY_FORTRAN_ORDER) {
        from->stored->is_fortran = take(from, "True");
        return from->stored->is_fortran || take(from, "False") ||
               fail(from, "fortran_order is not True or False");
    }
    uint64_t shape[GB_MAX_RANK];
    if (!read_shape(from, shape, &array->rank))
        return false;
    array->shape =
        (const uint64_t *)gb_region_copy(from->region, gb_bytes_at(shape, array->rank * sizeof *shape));
    return true;
}

bool gb_npy_header_read(gb_stored_array *stored, gb_bytes text, bool is_utf8)
{
    header from = {stored, &stored->array.parse->region, gb_cursor_over(text), is_utf8};
    bool seen[KEY_COUNT] = {0};
    if (!take(&from, "{"))
        return fail(&from, "it is not a dict");
    for (bool more = peek(&from) != '}'; more; more = goes_on(&from, '}')) {
        gb_bytes name = {0};
        if (!read_string(&from, &name))
            return false;
        int key = gb_word_index(keys, name);
        if (key < 0 || seen[key] || !take(&from, ":"))
            return fail(&from, "a key is unknown or repeated, or has no value");
        seen[key] = true;
        if (!read_entry(&from, key))
            return false;
    }
    if (!close_with(&from, "}"))
        return false;
    if (!seen[KEY_DESCR] || !seen[KEY_FORTRAN_ORDER] || !seen[KEY_SHAPE])
        return fail(&from, "it lacks descr, fortran_order or shape");
    return (!peek(&from) && from.rest.left == 0) || fail(&from, "text follows the dict");
}
