#include "parsers/template/values/layout.h"

#include <math.h>
#include <stdlib.h>

#include "parsers/template/values/compare.h"
#include "parsers/template/values/iterate.h"
#include "parsers/template/values/number.h"
#include "parsers/template/values/print.h"
#include "parsers/template/values/text.h"

int64_t tpl_read_count(tpl_run *run, gb_bytes text, size_t *at)
{
    int64_t count = -1;
    for (; tpl_is_ascii_digit(tpl_byte_at(text, *at)); ++*at) {
        count = GB_MAX(count, 0) * 10 + (text.data[*at] - '0');
        if (count > INT32_MAX)
            tpl_fail(run, "a number in the format is too large");
    }
    return count;
}

static void add_aligned(tpl_run *run, tpl_value out, gb_bytes prefix, tpl_value body,
                        const tpl_layout *layout)
{
    int64_t margin = layout->width - (int64_t)(prefix.size + tpl_text_length(run, body));
    int64_t before = layout->align == '>' ? margin : layout->align == '^' ? margin / 2 : 0;
    int64_t within = layout->align == '=' ? margin : 0;
    tpl_add_repeated(run, out, layout->fill, before);
    tpl_add(run, out, prefix);
    tpl_add_repeated(run, out, layout->fill, within);
    tpl_add(run, out, tpl_bytes(body));
    tpl_add_repeated(run, out, layout->fill, margin - before - within);
}

void tpl_lay_out_text(tpl_run *run, tpl_value out, tpl_value text, const tpl_layout *layout)
{
    if (layout->precision >= 0)
        text = tpl_substring(run, text, 0, tpl_text_offset(run, text, (size_t)layout->precision));
    add_aligned(run, out, GB_LITERAL(""), text, layout);
}

/* Zeros that fill the width are grouped along with the digits. */
static tpl_value grouped(tpl_run *run, gb_bytes digits, gb_bytes rest, int64_t width,
                         const tpl_layout *layout)
{
    int64_t group = tpl_is_one_of(layout->type, "boxX") ? 4 : 3;
    int64_t count = (int64_t)digits.size;
    if (layout->align == '=' && gb_bytes_is(layout->fill, "0")) {
        int64_t room = width - (int64_t)rest.size;
        count = GB_MAX(count, room - (room - 1) / (group + 1));
    }
    tpl_value out = tpl_new_text(run);
    for (int64_t left = count; left > 0; left--) {
        if (left < count && left % group == 0)
            tpl_add_char(run, out, layout->grouping);
        tpl_add_char(run, out, (size_t)left > digits.size ? '0' : digits.data[digits.size - (size_t)left]);
    }
    tpl_add(run, out, rest);
    return out;
}

/* `body` starts with `digit_count` digits that may be grouped. */
static void add_number(tpl_run *run, tpl_value out, bool negative, tpl_value body, size_t digit_count,
                       const tpl_layout *layout)
{
    uint8_t prefix[3];
    size_t size = 0;
    if (negative || layout->sign)
        prefix[size++] = negative ? '-' : layout->sign;
    if (layout->alternate && tpl_is_one_of(layout->type, "boxX")) {
        prefix[size++] = '0';
        prefix[size++] = layout->type;
    }
    if (tpl_is_one_of(layout->type, "XEFG"))
        body = tpl_change_case(run, body, TPL_UPPER);
    if (layout->grouping && digit_count > 0) {
        gb_bytes text = tpl_bytes(body);
        body = grouped(run, gb_bytes_slice(text, 0, digit_count), tpl_from(text, digit_count),
                       layout->width - (int64_t)size, layout);
    }
    add_aligned(run, out, gb_bytes_at(prefix, size), body, layout);
}

static gb_bytes digits_in_base(tpl_run *run, tpl_value integer, unsigned base)
{
    tpl_value digits = tpl_new(run, TPL_LIST, 16);
    tpl_value rest = tpl_absolute(run, integer);
    size_t mark = tpl_mark(run);
    do {
        tpl_push(run, digits, tpl_calculate(run, TPL_MODULO, rest, tpl_int(base)));
        rest = tpl_release_but(run, mark, tpl_calculate(run, TPL_FLOOR_DIVIDE, rest, tpl_int(base)));
    } while (tpl_is_true(run, rest));
    tpl_value text = tpl_new_text(run);
    for (size_t i = tpl_count(digits); i > 0; i--)
        tpl_add_char(run, text, (uint8_t) "0123456789abcdef"[tpl_at(digits, i - 1).integer]);
    return tpl_bytes(text);
}

void tpl_lay_out_integer(tpl_run *run, tpl_value out, tpl_value integer, const tpl_layout *layout)
{
    unsigned base = tpl_prefix_base(layout->type);
    gb_bytes digits = base ? digits_in_base(run, integer, base) : tpl_digits_of(run, integer);
    tpl_value body = tpl_new_text(run);
    tpl_add_repeated(run, body, GB_LITERAL("0"), layout->precision - (int64_t)digits.size);
    tpl_add(run, body, digits);
    add_number(run, out, tpl_is_negative(integer), body, body.object->size, layout);
}

static tpl_value printed(tpl_run *run, double size, uint8_t type, int64_t precision, bool alternate)
{
    tpl_value text = tpl_new_text(run);
    tpl_spend(run, (uint64_t)precision, TPL_STEP_COST);
    if (type == 'e')
        tpl_add_printf(run, text, alternate ? "%#.*e" : "%.*e", (int)precision, size);
    else
        tpl_add_printf(run, text, alternate ? "%#.*f" : "%.*f", (int)precision, size);
    return text;
}

static size_t mantissa_size(gb_bytes number)
{
    const uint8_t *exponent = memchr(number.data, 'e', number.size);
    return exponent ? (size_t)(exponent - number.data) : number.size;
}

static bool is_zero_digit(uint32_t c)
{
    return c == '0';
}

/* Type g, or no type, which keeps one digit after the point. */
static tpl_value printed_generally(tpl_run *run, double size, int64_t precision, const tpl_layout *layout)
{
    bool keeps_point = layout->type == 0;
    tpl_value text = printed(run, size, 'e', precision - 1, layout->alternate);
    int64_t exponent =
        strtol(tpl_c_string(run, tpl_from(tpl_bytes(text), mantissa_size(tpl_bytes(text)) + 1)), NULL, 10);
    bool is_fixed = exponent >= -4 && exponent < precision - keeps_point;
    if (is_fixed)
        text = printed(run, size, 'f', precision - 1 - exponent, layout->alternate);
    gb_bytes number = tpl_bytes(text);
    if (layout->alternate || !memchr(number.data, '.', number.size))
        return text;
    size_t end = tpl_skip_back(number, mantissa_size(number), is_zero_digit);
    if (number.data[end - 1] == '.')
        end = is_fixed && keeps_point ? end + 1 : end - 1;
    tpl_value trimmed = tpl_text(run, gb_bytes_slice(number, 0, end));
    tpl_add(run, trimmed, tpl_from(number, mantissa_size(number)));
    return trimmed;
}

static tpl_value float_digits(tpl_run *run, double size, const tpl_layout *layout)
{
    int64_t precision = layout->precision < 0 ? 6 : layout->precision;
    if (!isfinite(size) || (layout->type == 0 && layout->precision < 0)) {
        tpl_value shortest = tpl_convert(run, tpl_float(size), 'r');
        bool lacks_point = layout->alternate && tpl_byte_at(tpl_bytes(shortest), 1) == 'e';
        return lacks_point ? printed(run, size, 'e', 0, true) : shortest;
    }
    if (layout->type == 0 || tpl_is_one_of(layout->type, "gGn"))
        return printed_generally(run, size, GB_MAX(precision, 1), layout);
    return printed(run, size, layout->type | 0x20, precision, layout->alternate);
}

void tpl_lay_out_float(tpl_run *run, tpl_value out, double real, const tpl_layout *layout)
{
    tpl_value body = float_digits(run, fabs(layout->type == '%' ? real * 100 : real), layout);
    bool negative = tpl_is_negative(tpl_float(real));
    if (layout->no_negative_zero && strtod(tpl_c_string(run, tpl_bytes(body)), NULL) == 0)
        negative = false;
    if (layout->type == '%')
        tpl_add_char(run, body, '%');
    add_number(run, out, negative, body, tpl_skip(tpl_bytes(body), 0, tpl_is_ascii_digit), layout);
}

tpl_value tpl_char_of_code(tpl_run *run, tpl_value code)
{
    int64_t c = tpl_need_int(run, code);
    if (c < 0 || c > 0x10FFFF)
        tpl_fail(run, "no character has this code");
    if (c >= 0xD800 && c <= 0xDFFF)
        tpl_unsupported(run, "a surrogate in a string");
    tpl_value text = tpl_new_text(run);
    tpl_add_char(run, text, (uint32_t)c);
    return text;
}
