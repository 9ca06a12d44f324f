/* str.format. A field's attributes and subscripts go through the same look-ups as a template's own. */
#include "parsers/template/values/fields.h"
#include "parsers/template/library/access.h"
#include "parsers/template/values/dict.h"
#include "parsers/template/values/layout.h"
#include "parsers/template/values/number.h"
#include "parsers/template/values/print.h"
#include "parsers/template/values/text.h"

typedef struct {
    tpl_run *run;
    tpl_value positional;
    tpl_value named;
    bool escapes;
    bool is_numbered;
    size_t next_position;
} formatter;

static bool accept(gb_bytes spec, size_t *at, const char *set, uint8_t *ret_byte)
{
    if (!tpl_is_one_of(tpl_byte_at(spec, *at), set))
        return false;
    *ret_byte = spec.data[(*at)++];
    return true;
}

static _Noreturn void refuse_spec(tpl_run *run, gb_bytes spec, tpl_value value)
{
    tpl_fail(run, "'%.*s' is not a format for %s", TPL_SHOWN(spec), tpl_type_name(value));
}

/* [[fill]align][sign][z][#][0][width][grouping][.precision][type] */
static tpl_layout read_spec(tpl_run *run, gb_bytes spec, tpl_value value)
{
    tpl_layout layout = {.precision = -1};
    uint8_t flag;
    size_t at = 0;
    tpl_next_char(spec, &at);
    if (tpl_is_one_of(tpl_byte_at(spec, at), "<>^="))
        layout.fill = gb_bytes_slice(spec, 0, at);
    at = layout.fill.size;
    accept(spec, &at, "<>^=", &layout.align);
    accept(spec, &at, "+- ", &layout.sign);
    layout.no_negative_zero = accept(spec, &at, "z", &flag);
    layout.alternate = accept(spec, &at, "#", &flag);
    bool has_zero = layout.fill.size == 0 && accept(spec, &at, "0", &flag);
    if (layout.fill.size == 0)
        layout.fill = gb_bytes_of(has_zero ? "0" : " ");
    if (!layout.align)
        layout.align = tpl_is_text(value) ? '<' : has_zero ? '=' : '>';
    layout.width = tpl_read_count(run, spec, &at);
    accept(spec, &at, ",_", &layout.grouping);
    if (accept(spec, &at, ".", &flag) && (layout.precision = tpl_read_count(run, spec, &at)) < 0)
        refuse_spec(run, spec, value);
    accept(spec, &at,
           tpl_is_text(value)      ? "s"
           : tpl_is_integer(value) ? "bcdoxXneEfFgG%"
                                   : "neEfFgG%",
           &layout.type);
    if (at < spec.size)
        refuse_spec(run, spec, value);
    return layout;
}

static bool lays_out_as_float(const tpl_layout *layout, tpl_value value)
{
    return value.kind == TPL_FLOAT || tpl_is_one_of(layout->type, "eEfFgG%");
}

static bool suits(const tpl_layout *layout, tpl_value value)
{
    bool has_number_flags = layout->sign || layout->alternate || layout->grouping || layout->no_negative_zero;
    if (tpl_is_text(value))
        return !has_number_flags && layout->align != '=';
    if (!tpl_is_number(value) || (layout->grouping && layout->type == 'n'))
        return false;
    if (lays_out_as_float(layout, value))
        return true;
    if (layout->precision >= 0 || layout->no_negative_zero)
        return false;
    return layout->type == 'c' ? !has_number_flags
                               : layout->grouping != ',' || !tpl_prefix_base(layout->type);
}

static void add_formatted(tpl_run *run, tpl_value out, tpl_value value, gb_bytes spec)
{
    if (spec.size == 0) {
        tpl_add_str(run, out, value);
        return;
    }
    tpl_layout layout = read_spec(run, spec, value);
    if (!suits(&layout, value))
        refuse_spec(run, spec, value);
    if (layout.sign == '-')
        layout.sign = 0;
    if (tpl_is_text(value) || layout.type == 'c')
        tpl_lay_out_text(run, out, layout.type == 'c' ? tpl_char_of_code(run, value) : value, &layout);
    else if (lays_out_as_float(&layout, value))
        tpl_lay_out_float(run, out, tpl_need_float(run, value), &layout);
    else
        tpl_lay_out_integer(run, out, value, &layout);
}

static bool is_within_name(uint32_t c)
{
    return c != '.' && c != '[';
}

static bool is_within_brackets(uint32_t c)
{
    return c != ']';
}

static tpl_value key_of(tpl_run *run, gb_bytes name)
{
    if (name.size == 0)
        tpl_fail(run, "a field of the format has an empty name in it");
    tpl_value text = tpl_text(run, name);
    return tpl_all(name, tpl_is_decimal) ? tpl_read_integer(run, text, 10) : text;
}

static tpl_value find_argument(formatter *state, gb_bytes name, bool is_whole_field)
{
    tpl_run *run = state->run;
    bool is_automatic = name.size == 0 && is_whole_field;
    tpl_value key = is_automatic ? tpl_int((int64_t)state->next_position++) : key_of(run, name);
    state->is_numbered |= is_whole_field && !is_automatic && !tpl_is_text(key);
    if (state->is_numbered && state->next_position > 0)
        tpl_fail(run, "the format numbers only some of its fields");
    if (tpl_is_text(key)) {
        tpl_value value = tpl_dict_find(run, state->named, name);
        if (value.kind == TPL_MISSING)
            tpl_fail(run, "the format needs the key '%.*s'", TPL_SHOWN(name));
        return value;
    }
    if ((size_t)tpl_need_int(run, key) >= tpl_count(state->positional))
        tpl_fail(run, "the format needs more values");
    return tpl_at(state->positional, (size_t)key.integer);
}

static tpl_value find_value(formatter *state, gb_bytes name)
{
    tpl_run *run = state->run;
    size_t at = tpl_skip(name, 0, is_within_name);
    tpl_value value = find_argument(state, gb_bytes_slice(name, 0, at), at == name.size);
    while (at < name.size) {
        bool is_attribute = name.data[at] == '.';
        size_t end = tpl_skip(name, at + 1, is_attribute ? is_within_name : is_within_brackets);
        if (end == at + 1 || (!is_attribute && name.data[at] != '['))
            tpl_fail(run, "'%.*s' is not the name of a field", TPL_SHOWN(name));
        gb_bytes part = tpl_between(name, at + 1, end);
        value = is_attribute ? tpl_get_attribute(run, value, tpl_text(run, part))
                             : tpl_get_item(run, value, key_of(run, part));
        at = end + !is_attribute;
    }
    return value;
}

static size_t find_spec_end(gb_bytes format, size_t at)
{
    for (size_t open = 1; at < format.size; at++) {
        open += format.data[at] == '{';
        open -= format.data[at] == '}';
        if (open == 0)
            break;
    }
    return at;
}

static bool read_field(gb_bytes format, size_t *at, tpl_field *field)
{
    size_t start = *at;
    while (*at < format.size && !tpl_is_one_of(format.data[*at], "{}:!"))
        *at = format.data[*at] == '[' ? tpl_skip(format, *at, is_within_brackets) : *at + 1;
    field->name = tpl_between(format, start, *at);
    if (tpl_byte_at(format, *at) == '!') {
        field->conversion = (char)tpl_byte_at(format, *at + 1);
        if (!tpl_is_one_of((uint8_t)field->conversion, "sra"))
            return false;
        *at += 2;
    }
    if (tpl_byte_at(format, *at) == ':') {
        start = *at + 1;
        *at = find_spec_end(format, start);
        field->spec = tpl_between(format, start, *at);
    }
    return tpl_byte_at(format, (*at)++) == '}';
}

bool tpl_next_field(gb_bytes format, size_t *at, tpl_field *ret_field)
{
    size_t start = *at;
    while (*at < format.size && format.data[*at] != '{' && format.data[*at] != '}')
        ++*at;
    *ret_field = (tpl_field){.literal = tpl_between(format, start, *at)};
    if (*at == format.size)
        return true;
    uint8_t brace = format.data[(*at)++];
    if (tpl_byte_at(format, *at) == brace) {
        ret_field->literal.size++;
        ++*at;
        return true;
    }
    ret_field->is_present = brace == '{';
    return brace == '{' && read_field(format, at, ret_field);
}

static tpl_value expand(formatter *state, gb_bytes format, int depth);

static void add_field(formatter *state, tpl_value out, const tpl_field *field, int depth)
{
    tpl_run *run = state->run;
    tpl_value value = find_value(state, field->name);
    if (field->conversion)
        value = tpl_convert(run, value, field->conversion);
    gb_bytes spec = tpl_bytes(expand(state, field->spec, depth + 1));
    if (state->escapes && value.kind == TPL_MARKUP && spec.size > 0)
        refuse_spec(run, spec, value);
    bool escapes = state->escapes && value.kind != TPL_MARKUP;
    tpl_value formatted = escapes ? tpl_new_text(run) : out;
    add_formatted(run, formatted, value, spec);
    if (escapes)
        tpl_add_escaped(run, out, formatted);
}

static tpl_value expand(formatter *state, gb_bytes format, int depth)
{
    if (depth > TPL_MAX_FIELD_DEPTH)
        tpl_fail(state->run, "the format's fields are nested too deeply");
    tpl_value out = tpl_new_text(state->run);
    for (size_t at = 0; at < format.size;) {
        tpl_field field;
        if (!tpl_next_field(format, &at, &field))
            tpl_fail(state->run, "the format has a stray brace or a broken field");
        tpl_add(state->run, out, field.literal);
        if (field.is_present)
            add_field(state, out, &field, depth);
    }
    return out;
}

tpl_value tpl_format_fields(tpl_run *run, tpl_value format, tpl_value positional, tpl_value named)
{
    formatter state = {run, positional, named, .escapes = format.kind == TPL_MARKUP};
    return tpl_as(format.kind, expand(&state, tpl_scan(run, format), 0));
}
