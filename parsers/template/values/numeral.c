/* Reads numbers from text, as Python's int and float do. */
#include <stdlib.h>

#include "parsers/template/values/number.h"
#include "parsers/template/values/text.h"

static bool is_padding(uint32_t c)
{
    return tpl_is_space(c) && (c < 0x1C || c > 0x1F);
}

/* The text without its sign and the space around it, in lower case and with its digits in ASCII. */
static gb_bytes plain_form(tpl_run *run, tpl_value text, bool *ret_negative)
{
    gb_bytes bytes = tpl_scan(run, text);
    bytes.size = tpl_skip_back(bytes, bytes.size, is_padding);
    size_t at = tpl_skip(bytes, 0, is_padding);
    *ret_negative = tpl_byte_at(bytes, at) == '-';
    at += tpl_is_one_of(tpl_byte_at(bytes, at), "+-");
    tpl_value plain = tpl_new_text(run);
    while (at < bytes.size) {
        uint32_t c = tpl_next_char(bytes, &at);
        if (tpl_is_decimal(c))
            c = '0' + tpl_decimal_value(c);
        tpl_add_char(run, plain, tpl_is_ascii_letter(c) ? c | 0x20 : c);
    }
    return tpl_bytes(plain);
}

/* Copies the digits at `*at`, without the single underscores between them. Returns whether there were any. */
static bool take_digits(tpl_run *run, gb_bytes text, size_t *at, unsigned base, tpl_value out)
{
    size_t start = *at;
    for (;;) {
        size_t digit = *at + (*at > start && tpl_byte_at(text, *at) == '_');
        if (tpl_digit_value(tpl_byte_at(text, digit)) >= base)
            return *at > start;
        tpl_add_char(run, out, text.data[digit]);
        *at = digit + 1;
    }
}

static tpl_value value_in_base(tpl_run *run, gb_bytes digits, unsigned base)
{
    tpl_value total = tpl_int(0);
    size_t mark = tpl_mark(run);
    for (size_t i = 0; i < digits.size; i++) {
        total = tpl_calculate(run, TPL_MULTIPLY, total, tpl_int(base));
        total = tpl_calculate(run, TPL_ADD, total, tpl_int(tpl_digit_value(digits.data[i])));
        tpl_release_but(run, mark, total);
    }
    return total;
}

tpl_value tpl_read_integer(tpl_run *run, tpl_value text, int64_t base)
{
    bool negative;
    gb_bytes plain = plain_form(run, text, &negative);
    unsigned prefixed = tpl_byte_at(plain, 0) == '0' ? tpl_prefix_base(tpl_byte_at(plain, 1)) : 0;
    size_t at = 0;
    if (base < 0 || base == 1 || base > 36)
        return tpl_missing();
    if (prefixed && (base == 0 || base == prefixed)) {
        base = prefixed;
        at = 2 + (tpl_byte_at(plain, 2) == '_');
    } else if (base == 0) {
        base = tpl_byte_at(plain, 0) == '0' ? 1 : 10; /* after a zero, only zeros */
    }
    tpl_value digits = tpl_new_text(run);
    if (!take_digits(run, plain, &at, (unsigned)base, digits) || at < plain.size)
        return tpl_missing();
    if (base == 10)
        return tpl_integer_of_digits(run, negative, tpl_bytes(digits));
    return tpl_apply_sign(run, negative ? TPL_SUBTRACT : TPL_ADD,
                          value_in_base(run, tpl_bytes(digits), (unsigned)base));
}

static bool take_one_of(tpl_run *run, gb_bytes text, size_t *at, const char *set, tpl_value out)
{
    if (!tpl_is_one_of(tpl_byte_at(text, *at), set))
        return false;
    tpl_add_char(run, out, text.data[(*at)++]);
    return true;
}

static bool take_decimal(tpl_run *run, gb_bytes text, tpl_value out)
{
    size_t at = 0;
    bool valid = take_digits(run, text, &at, 10, out);
    if (take_one_of(run, text, &at, ".", out))
        valid |= take_digits(run, text, &at, 10, out);
    if (take_one_of(run, text, &at, "e", out)) {
        take_one_of(run, text, &at, "+-", out);
        valid &= take_digits(run, text, &at, 10, out);
    }
    return valid && at == text.size;
}

tpl_value tpl_read_float(tpl_run *run, tpl_value text)
{
    static const char *const words[] = {"inf", "infinity", "nan", NULL};
    bool negative;
    gb_bytes plain = plain_form(run, text, &negative);
    tpl_value number = tpl_new_text(run);
    if (gb_word_index(words, plain) >= 0)
        tpl_add(run, number, plain);
    else if (!take_decimal(run, plain, number))
        return tpl_missing();
    double real = strtod(tpl_c_string(run, tpl_bytes(number)), NULL);
    return tpl_float(negative ? -real : real);
}
