/* The % operator of strings. */
#include "parsers/template/values/dict.h"
#include "parsers/template/values/layout.h"
#include "parsers/template/values/number.h"
#include "parsers/template/values/print.h"
#include "parsers/template/values/text.h"

typedef struct {
    tpl_run *run;
    tpl_value format;
    size_t at;
    tpl_value mapping;
    tpl_value values; /* an array */
    size_t used;
    tpl_value out;
} formatter;

static uint8_t current(const formatter *state)
{
    return tpl_byte_at(tpl_bytes(state->format), state->at);
}

static bool accept(formatter *state, const char *set)
{
    bool found = tpl_is_one_of(current(state), set);
    state->at += found;
    return found;
}

static tpl_value next_value(formatter *state)
{
    if (state->used == tpl_count(state->values))
        tpl_fail(state->run, "the format needs more values");
    return tpl_at(state->values, state->used++);
}

/* Reads "name)", whose value is then the only one. */
static void select_by_key(formatter *state)
{
    gb_bytes text = tpl_bytes(state->format);
    size_t start = state->at;
    for (size_t open = 1; open > 0; state->at++) {
        if (state->at == text.size)
            tpl_fail(state->run, "a key in the format has no closing parenthesis");
        open += current(state) == '(';
        open -= current(state) == ')';
    }
    gb_bytes key = tpl_between(text, start, state->at - 1);
    if (state->mapping.kind != TPL_DICT)
        tpl_wrong_type(state->run, "a dict for a format with keys", state->mapping);
    tpl_value value = tpl_dict_find(state->run, state->mapping, key);
    if (value.kind == TPL_MISSING)
        tpl_fail(state->run, "the format needs the key '%.*s'", TPL_SHOWN(key));
    state->values = tpl_array(state->run, TPL_TUPLE, &value, 1);
    state->used = 0;
}

static int64_t read_size(formatter *state)
{
    if (!accept(state, "*")) {
        int64_t written = tpl_read_count(state->run, tpl_bytes(state->format), &state->at);
        return GB_MAX(written, 0);
    }
    int64_t size = tpl_need_int(state->run, next_value(state));
    if (size < -INT32_MAX || size > INT32_MAX)
        tpl_fail(state->run, "a number in the format is too large");
    return size;
}

static tpl_layout read_layout(formatter *state)
{
    tpl_layout layout = {.fill = GB_LITERAL(" "), .align = '>', .precision = -1};
    bool fills_with_zeros = false;
    for (uint8_t flag = current(state); accept(state, "-+ #0"); flag = current(state)) {
        if (flag == '-')
            layout.align = '<';
        if (flag == '+' || (flag == ' ' && !layout.sign))
            layout.sign = flag;
        layout.alternate |= flag == '#';
        fills_with_zeros |= flag == '0';
    }
    layout.width = read_size(state);
    if (layout.width < 0) {
        layout.align = '<';
        layout.width = -layout.width;
    }
    if (accept(state, ".")) {
        layout.precision = read_size(state);
        layout.precision = GB_MAX(layout.precision, 0);
    }
    accept(state, "hlL");
    layout.type = current(state);
    if (!accept(state, "sracdiuoxXeEfFgG"))
        tpl_fail(state->run, "the format has a %% with no known type");
    if (fills_with_zeros && layout.align == '>' && !tpl_is_one_of(layout.type, "srac")) {
        layout.align = '=';
        layout.fill = GB_LITERAL("0");
    }
    return layout;
}

static tpl_value as_char(tpl_run *run, tpl_value value)
{
    return tpl_is_text(value) && tpl_text_length(run, value) == 1 ? value : tpl_char_of_code(run, value);
}

static tpl_value as_text(const formatter *state, tpl_value value, uint8_t type)
{
    if (type != 's')
        value = tpl_convert(state->run, value, (char)type);
    return tpl_to_text(state->run, tpl_fit(state->run, state->format, value));
}

static void add_field(formatter *state)
{
    tpl_run *run = state->run;
    if (accept(state, "("))
        select_by_key(state);
    tpl_layout layout = read_layout(state);
    tpl_value value = next_value(state);
    if (state->format.kind == TPL_MARKUP && tpl_is_one_of(layout.type, "coxX"))
        tpl_fail(run, "a safe format cannot have %%%c", layout.type);
    if (layout.type == 'c') {
        layout.precision = -1;
        tpl_lay_out_text(run, state->out, as_char(run, value), &layout);
    } else if (tpl_is_one_of(layout.type, "sra")) {
        tpl_lay_out_text(run, state->out, as_text(state, value, layout.type), &layout);
    } else if (tpl_is_one_of(layout.type, "eEfFgG")) {
        tpl_lay_out_float(run, state->out, tpl_need_float(run, value), &layout);
    } else if (tpl_is_integer(value) || tpl_is_one_of(layout.type, "diu")) {
        tpl_lay_out_integer(run, state->out, tpl_truncate(run, value), &layout);
    } else {
        tpl_wrong_type(run, "an integer", value);
    }
}

tpl_value tpl_format_percent(tpl_run *run, tpl_value format, tpl_value values)
{
    gb_bytes text = tpl_scan(run, format);
    formatter state = {run, format, .mapping = values, .out = tpl_new_text(run)};
    state.values = tpl_is_tuple(values) ? values : tpl_array(run, TPL_TUPLE, &values, 1);
    for (size_t sign; (sign = tpl_find(run, text, GB_LITERAL("%"), state.at)) != TPL_NOT_FOUND;) {
        tpl_add(run, state.out, tpl_between(text, state.at, sign));
        state.at = sign + 1;
        if (accept(&state, "%"))
            tpl_add_char(run, state.out, '%');
        else
            add_field(&state);
    }
    tpl_add(run, state.out, tpl_from(text, state.at));
    /* Python takes anything with subscripts for a mapping, which the format need not use. */
    bool may_be_unused = values.kind == TPL_DICT || values.kind == TPL_LIST || values.kind == TPL_RANGE ||
                         values.kind == TPL_UNDEFINED;
    if (state.used < tpl_count(state.values) && !may_be_unused)
        tpl_fail(run, "the format does not use all its values");
    return tpl_as(format.kind, state.out);
}
