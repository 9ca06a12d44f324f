#include "parsers/template/values/unicode.h"

#include <uchar.h>
#include <utf8proc.h>

#define CATEGORY(name) (1U << UTF8PROC_CATEGORY_##name)
#define LETTERS (CATEGORY(LU) | CATEGORY(LL) | CATEGORY(LT) | CATEGORY(LM) | CATEGORY(LO))
#define IN_RANGES(c, ranges) in_ranges(c, ranges, GB_COUNT(ranges))

enum {
    DOTTED_CAPITAL_I = 0x130,
    IOTA_SUBSCRIPT = 0x345,
    IOTA = 0x3B9
};

typedef struct {
    uint32_t first;
    uint32_t last;
} char_range;

/* utf8proc has general categories and simple case mappings. These tables add the properties that Python also
 * goes by: Other_Lowercase, Other_Uppercase, Numeric_Type, and the punctuation that may stand within a word.
 */
static const char_range other_lower[] = {
    {0xAA, 0xAA},       {0xBA, 0xBA},       {0x2B0, 0x2B8},     {0x2C0, 0x2C1},     {0x2E0, 0x2E4},
    {0x345, 0x345},     {0x37A, 0x37A},     {0x1D2C, 0x1D6A},   {0x1D78, 0x1D78},   {0x1D9B, 0x1DBF},
    {0x2071, 0x2071},   {0x207F, 0x207F},   {0x2090, 0x209C},   {0x2170, 0x217F},   {0x24D0, 0x24E9},
    {0x2C7C, 0x2C7D},   {0xA69C, 0xA69D},   {0xA770, 0xA770},   {0xA7F8, 0xA7F9},   {0xAB5C, 0xAB5F},
    {0x10780, 0x10780}, {0x10783, 0x10785}, {0x10787, 0x107B0}, {0x107B2, 0x107BA},
};
static const char_range other_upper[] = {
    {0x2160, 0x216F}, {0x24B6, 0x24CF}, {0x1F130, 0x1F149}, {0x1F150, 0x1F169}, {0x1F170, 0x1F189},
};
static const char_range other_digits[] = {
    {0xB2, 0xB3},     {0xB9, 0xB9},       {0x1369, 0x1371},   {0x19DA, 0x19DA},   {0x2070, 0x2070},
    {0x2074, 0x2079}, {0x2080, 0x2089},   {0x2460, 0x2468},   {0x2474, 0x247C},   {0x2488, 0x2490},
    {0x24EA, 0x24EA}, {0x24F5, 0x24FD},   {0x24FF, 0x24FF},   {0x2776, 0x277E},   {0x2780, 0x2788},
    {0x278A, 0x2792}, {0x10A40, 0x10A43}, {0x10E60, 0x10E68}, {0x11052, 0x1105A}, {0x1F100, 0x1F10A},
};
static const char32_t han_numerals[] =
    U"\u3405\u3483\u382A\u3B4D\u4E00\u4E03\u4E07\u4E09\u4E5D\u4E8C\u4E94\u4E96\u4EBF\u4EC0\u4EDF\u4EE8"
    U"\u4F0D\u4F70\u5104\u5146\u5169\u516B\u516D\u5341\u5343\u5344\u5345\u534C\u53C1\u53C2\u53C3\u53C4"
    U"\u56DB\u58F1\u58F9\u5E7A\u5EFE\u5EFF\u5F0C\u5F0D\u5F0E\u5F10\u62FE\u634C\u67D2\u6F06\u7396\u767E"
    U"\u8086\u842C\u8CAE\u8CB3\u8D30\u9621\u9646\u964C\u9678\u96F6\uF96B\uF973\uF978\uF9B2\uF9D1\uF9D3"
    U"\uF9FD\U00020001\U00020064\U000200E2\U00020121\U0002092A\U00020983\U0002098C\U0002099C\U00020AEA"
    U"\U00020AFD\U00020B19\U00022390\U00022998\U00023B1B\U0002626D\U0002F890";
static const char32_t mid_word[] =
    U"'.:\u00B7\u0387\u055F\u05F4\u2018\u2019\u2024\u2027\uFE13\uFE52\uFE55\uFF07\uFF0E\uFF1A";

static bool in_ranges(uint32_t c, const char_range *ranges, size_t count)
{
    for (size_t i = 0; i < count && c >= ranges[i].first; i++) {
        if (c <= ranges[i].last)
            return true;
    }
    return false;
}

/* The list is sorted. */
static bool in_list(uint32_t c, const char32_t *list)
{
    while (*list && *list < c)
        list++;
    return c != 0 && *list == c;
}

static bool in_categories(uint32_t c, uint32_t categories)
{
    return categories & (1U << utf8proc_category((int32_t)c));
}

size_t tpl_char_count(gb_bytes text)
{
    size_t count = gb_ascii_prefix(text);
    for (size_t i = count; i < text.size; i++)
        count += !gb_utf8_is_continuation(text.data[i]);
    return count;
}

size_t tpl_char_offset(gb_bytes text, size_t position)
{
    for (size_t i = 0; i < text.size; i++) {
        if (!gb_utf8_is_continuation(text.data[i]) && position-- == 0)
            return i;
    }
    return text.size;
}

size_t tpl_skip(gb_bytes text, size_t at, tpl_char_test test)
{
    for (size_t next = at; next < text.size && test(tpl_next_char(text, &next));)
        at = next;
    return at;
}

size_t tpl_skip_back(gb_bytes text, size_t at, tpl_char_test test)
{
    for (size_t next = at; next > 0 && test(tpl_previous_char(text, &next));)
        at = next;
    return at;
}

bool tpl_all(gb_bytes text, tpl_char_test test)
{
    return tpl_skip(text, 0, test) == text.size;
}

static bool is_name_part(uint32_t c)
{
    if (c < 0x80)
        return tpl_is_word(c);
    return in_list(c, U"\u00B7\u0387\u2118\u212E") ||
           in_categories(c,
                         LETTERS | CATEGORY(NL) | CATEGORY(MN) | CATEGORY(MC) | CATEGORY(ND) | CATEGORY(PC));
}

bool tpl_is_name(gb_bytes text)
{
    size_t at = 0;
    uint32_t first = text.size > 0 ? tpl_next_char(text, &at) : 0;
    bool starts =
        tpl_is_alpha(first) || in_list(first, U"_\u2118\u212E") || in_categories(first, CATEGORY(NL));
    return starts && tpl_all(text, is_name_part);
}

bool tpl_is_space(uint32_t c)
{
    if (c < 0x80)
        return (c >= '\t' && c <= '\r') || (c >= 0x1C && c <= ' ');
    return c == 0x85 || in_categories(c, CATEGORY(ZS) | CATEGORY(ZL) | CATEGORY(ZP));
}

bool tpl_is_not_space(uint32_t c)
{
    return !tpl_is_space(c);
}

bool tpl_is_line_break(uint32_t c)
{
    return (c >= '\n' && c <= '\r') || (c >= 0x1C && c <= 0x1E) || c == 0x85 || c == 0x2028 || c == 0x2029;
}

bool tpl_is_alpha(uint32_t c)
{
    return c < 0x80 ? tpl_is_ascii_letter(c) : in_categories(c, LETTERS);
}

bool tpl_is_decimal(uint32_t c)
{
    return c < 0x80 ? tpl_is_ascii_digit(c) : in_categories(c, CATEGORY(ND));
}

bool tpl_is_digit(uint32_t c)
{
    return tpl_is_decimal(c) || IN_RANGES(c, other_digits);
}

bool tpl_is_numeric(uint32_t c)
{
    if (c < 0x80)
        return tpl_is_ascii_digit(c);
    return in_categories(c, CATEGORY(ND) | CATEGORY(NL) | CATEGORY(NO)) || in_list(c, han_numerals);
}

bool tpl_is_alnum(uint32_t c)
{
    return tpl_is_alpha(c) || tpl_is_numeric(c);
}

bool tpl_is_word(uint32_t c)
{
    return c == '_' || tpl_is_alnum(c);
}

bool tpl_is_printable(uint32_t c)
{
    if (c < 0x80)
        return c >= ' ' && c < 0x7F;
    return !in_categories(c, CATEGORY(CC) | CATEGORY(CF) | CATEGORY(CS) | CATEGORY(CO) | CATEGORY(CN) |
                                 CATEGORY(ZS) | CATEGORY(ZL) | CATEGORY(ZP));
}

bool tpl_is_lower(uint32_t c)
{
    return c < 0x80 ? c >= 'a' && c <= 'z' : in_categories(c, CATEGORY(LL)) || IN_RANGES(c, other_lower);
}

bool tpl_is_upper(uint32_t c)
{
    return c < 0x80 ? c >= 'A' && c <= 'Z' : in_categories(c, CATEGORY(LU)) || IN_RANGES(c, other_upper);
}

bool tpl_is_title(uint32_t c)
{
    return c >= 0x80 && in_categories(c, CATEGORY(LT));
}

bool tpl_is_cased(uint32_t c)
{
    return tpl_is_lower(c) || tpl_is_upper(c) || tpl_is_title(c);
}

bool tpl_is_case_ignorable(uint32_t c)
{
    return in_list(c, mid_word) ||
           in_categories(c, CATEGORY(MN) | CATEGORY(ME) | CATEGORY(CF) | CATEGORY(LM) | CATEGORY(SK));
}

/* Decimal digits are always encoded in runs from zero to nine. */
unsigned tpl_decimal_value(uint32_t c)
{
    uint32_t zero = c;
    while (tpl_is_decimal(zero - 1))
        zero--;
    return (c - zero) % 10;
}

static size_t fold(uint32_t c, uint32_t *ret_chars)
{
    int boundary = 0;
    return (size_t)utf8proc_decompose_char((int32_t)c, (int32_t *)ret_chars, TPL_MAX_CASE_CHARS,
                                           UTF8PROC_CASEFOLD, &boundary);
}

/* The letters whose capital is several characters are those that fold to several, so theirs is derived from
 * the folding: all of it in upper case, or for a title its first letter. */
static size_t capital(uint32_t c, tpl_case to, uint32_t *ret_chars)
{
    uint32_t simple = (uint32_t)(to == TPL_TO_UPPER ? utf8proc_toupper : utf8proc_totitle)((int32_t)c);
    size_t count = tpl_is_upper(c) ? 1 : fold(c, ret_chars);
    if (count == 1 || (to == TPL_TO_TITLE && tpl_is_title(simple))) {
        ret_chars[0] = simple;
        return 1;
    }
    bool raises = true;
    for (size_t i = 0; i < count; i++) {
        if (raises) {
            raises = to == TPL_TO_UPPER || !tpl_is_cased(ret_chars[i]);
            ret_chars[i] = (uint32_t)utf8proc_toupper((int32_t)ret_chars[i]);
        } else if (ret_chars[i] == IOTA) {
            ret_chars[i] = IOTA_SUBSCRIPT;
        }
    }
    return count;
}

size_t tpl_map_case(uint32_t c, tpl_case to, uint32_t ret_chars[TPL_MAX_CASE_CHARS])
{
    bool raises = to == TPL_TO_UPPER || to == TPL_TO_TITLE;
    ret_chars[0] = c;
    if (to == TPL_TO_SAME)
        return 1;
    if (c < 0x80) {
        if (tpl_is_ascii_letter(c))
            ret_chars[0] = raises ? c & ~0x20U : c | 0x20;
        return 1;
    }
    if (raises)
        return capital(c, to, ret_chars);
    if (to == TPL_TO_FOLDED || c == DOTTED_CAPITAL_I)
        return fold(c, ret_chars);
    ret_chars[0] = (uint32_t)utf8proc_tolower((int32_t)c);
    return 1;
}
