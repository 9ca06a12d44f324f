#include "parsers/document/yaml_schema.h"

#include <math.h>
#include <strings.h>

#include "parsers/text/json.h"
#include "parsers/text/number.h"
#include "parsers/text/text.h"
#include "worker/base/digits.h"
#include "worker/wire/families/document.h"

#define STANDARD_PREFIX "tag:yaml.org,2002:"
/* Changing base takes quadratic time, so a longer run of hex or octal digits stays text. */
#define MAX_BASED_DIGITS 1024

#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})

/* What follows !!, or NULL. */
static const char *standard_name(const char *tag)
{
    return strncmp(tag, STANDARD_PREFIX, strlen(STANDARD_PREFIX)) == 0 ? tag + strlen(STANDARD_PREFIX) : NULL;
}

/* PyYAML, Psych and js-yaml write these for plain values. None makes a reader import or call anything. */
static bool is_data_tag(const char *name)
{
    return gb_word_index(WORDS("python/none", "python/bool", "python/int", "python/long", "python/float",
                               "python/complex", "python/str", "python/unicode", "python/bytes",
                               "python/list", "python/tuple", "python/dict", "ruby/regexp", "ruby/symbol",
                               "ruby/sym", "ruby/range", "js/regexp", "js/undefined"),
                         gb_bytes_of(name)) >= 0;
}

gb_yaml_type gb_yaml_tag_type(const char *tag)
{
    gb_bytes name = gb_bytes_of(standard_name(tag) ? standard_name(tag) : "");
    int index =
        GB_MAX(gb_word_index(WORDS("null", "bool", "int", "float"), name),
               gb_word_index(WORDS("python/none", "python/bool", "python/int", "python/float"), name));
    if (gb_bytes_is(name, "python/long"))
        return GB_YAML_INT;
    return index >= 0 ? GB_YAML_NULL + index : GB_YAML_TEXT;
}

bool gb_yaml_tag_is_scalar(const char *tag)
{
    const char *name = standard_name(tag);
    return name && gb_word_index(WORDS("null", "bool", "int", "float", "str", "timestamp", "binary"),
                                 gb_bytes_of(name)) >= 0;
}

static bool starts_with_any(const char *name, const char *const *prefixes)
{
    for (; *prefixes; prefixes++) {
        if (strncasecmp(name, *prefixes, strlen(*prefixes)) == 0)
            return true;
    }
    return false;
}

/* SnakeYAML reads !!a.b.C as a class, and YamlDotNet reads !A.B,Assembly as one. */
static bool names_class(const char *tag)
{
    if (standard_name(tag))
        return strchr(standard_name(tag), '.') != NULL;
    return tag[0] == '!' && (strncmp(tag, "!System.", strlen("!System.")) == 0 || strchr(tag, ','));
}

const gb_code *gb_yaml_tag_code(const char *tag)
{
    static const char *const known[] = {"null",  "bool",  "int",       "float",  "str",
                                        "seq",   "map",   "set",       "omap",   "pairs",
                                        "merge", "value", "timestamp", "binary", NULL};
    /* PyYAML, Psych, SnakeYAML, js-yaml, Perl, Symfony, HyperPyYAML and Pylearn2 construct with these. */
    static const char *const constructing[] = {
        "python/", "python:", "ruby/",  "java/", "javax",   "js/",       "perl/", "perl:", "php/", "new:",
        "name:",   "module:", "apply:", "obj:",  "import:", "applyref:", "map:",  "seq:",  "str:", NULL};
    static const char *const calling[] = {"function", "java", "eval", "exec", "expr", "lambda", NULL};
    static const char *const loading[] = {"inc", "import", "file", "env", "ENV", "env_var", NULL};
    const char *standard = standard_name(tag);
    const char *name = standard ? standard : tag + strspn(tag, "!");
    if (!*name || (standard && gb_word_index(known, gb_bytes_of(name)) >= 0))
        return NULL;
    if (is_data_tag(name))
        return GB_NOTE_YAML_TAG;
    /* Psych's patterns match at the start of any line, and a tag can spell a line feed as %0A. */
    if (strchr(tag, '\n') || starts_with_any(name, constructing) ||
        gb_word_index(calling, gb_bytes_of(name)) >= 0 || names_class(tag))
        return GB_CODE_EXEC_YAML_TAG;
    if (starts_with_any(name, WORDS("include", "pkl:")) || gb_word_index(loading, gb_bytes_of(name)) >= 0)
        return GB_EXTERNAL_REF_YAML_INCLUDE;
    return GB_NOTE_YAML_TAG;
}

void gb_yaml_tag_spell(const char *tag, gb_buffer *out)
{
    gb_buffer_add_string(out, standard_name(tag) ? "!!" : "");
    gb_buffer_add_string(out, standard_name(tag) ? standard_name(tag) : tag);
}

/* Takes up to `most` bytes that are in `set` off the front of `text`, and returns how many. */
static size_t take(gb_bytes *text, const char *set, size_t most)
{
    size_t count = 0;
    while (count < GB_MIN(most, text->size) && text->data[count] && strchr(set, text->data[count]))
        count++;
    *text = gb_bytes_slice(*text, count, SIZE_MAX);
    return count;
}

static size_t take_digits(gb_bytes *text)
{
    return take(text, "0123456789", SIZE_MAX);
}

static bool write_null(gb_bytes text, gb_tape *out)
{
    if (text.size > 4 || gb_word_index(WORDS("", "~", "null", "Null", "NULL"), text) < 0)
        return false;
    gb_tape_null(out);
    return true;
}

static bool write_bool(gb_bytes text, gb_tape *out)
{
    int index =
        text.size > 5 ? -1 : gb_word_index(WORDS("true", "True", "TRUE", "false", "False", "FALSE"), text);
    if (index >= 0)
        gb_tape_bool(out, index < 3);
    return index >= 0;
}

static void write_based(gb_bytes digits, unsigned base, gb_tape *out)
{
    uint8_t decimal[2 * MAX_BASED_DIGITS];
    size_t size = 2 * digits.size;
    memset(decimal, '0', size);
    for (size_t i = 0; i < digits.size; i++) {
        unsigned carry = digits.data[i] <= '9' ? digits.data[i] - '0' : (digits.data[i] | 0x20) - 'a' + 10;
        for (size_t at = size; at-- > 0; carry /= 10) {
            carry += (decimal[at] - '0') * base;
            decimal[at] = '0' + carry % 10;
        }
    }
    gb_decimal_to_integer(gb_bytes_at(decimal, size), out);
}

static bool write_int(gb_bytes text, gb_tape *out)
{
    gb_bytes rest = text;
    bool is_hex = gb_bytes_starts(text, GB_LITERAL("0x"));
    if (is_hex || gb_bytes_starts(text, GB_LITERAL("0o"))) {
        rest = gb_bytes_slice(text, 2, SIZE_MAX);
        if (!take(&rest, is_hex ? "0123456789abcdefABCDEF" : "01234567", MAX_BASED_DIGITS) || rest.size > 0)
            return false;
        write_based(gb_bytes_slice(text, 2, SIZE_MAX), is_hex ? 16 : 8, out);
        return true;
    }
    take(&rest, "+-", 1);
    if (!take_digits(&rest) || rest.size > 0)
        return false;
    gb_decimal_to_integer(text, out);
    return true;
}

static bool is_decimal(gb_bytes unsigned_text)
{
    gb_bytes rest = unsigned_text;
    size_t digits = take_digits(&rest);
    if (take(&rest, ".", 1))
        digits += take_digits(&rest);
    if (take(&rest, "eE", 1)) {
        take(&rest, "+-", 1);
        if (!take_digits(&rest))
            return false;
    }
    return digits > 0 && rest.size == 0;
}

static bool write_float(gb_bytes text, gb_tape *out)
{
    gb_bytes rest = text;
    take(&rest, "+-", 1);
    if (is_decimal(rest))
        gb_tape_float(out, gb_decimal_to_double(text));
    else if (rest.size == 4 && gb_word_index(WORDS(".inf", ".Inf", ".INF"), rest) >= 0)
        gb_tape_float(out, text.data[0] == '-' ? -INFINITY : INFINITY);
    else if (text.size == 4 && gb_word_index(WORDS(".nan", ".NaN", ".NAN"), text) >= 0)
        gb_tape_float(out, NAN);
    else
        return false;
    return true;
}

bool gb_yaml_scalar_write(gb_bytes text, gb_yaml_type type, gb_tape *out)
{
    switch (type) {
    case GB_YAML_NULL:
        return write_null(text, out);
    case GB_YAML_BOOL:
        return write_bool(text, out);
    case GB_YAML_INT:
        return write_int(text, out);
    case GB_YAML_FLOAT:
        return write_float(text, out);
    case GB_YAML_PLAIN:
        if (write_null(text, out) || write_bool(text, out) || write_int(text, out) || write_float(text, out))
            return true;
        break;
    case GB_YAML_TEXT:
        break;
    }
    gb_tape_text(out, text);
    return true;
}

const char *gb_yaml_number_doubt(gb_bytes text, bool is_version, bool *ret_is_text)
{
    gb_bytes digits = text;
    gb_decimal number;
    *ret_is_text = true;
    take(&digits, "+-", 1);
    if (digits.size < 2 || digits.data[0] > '9')
        return NULL;
    gb_bytes rest = digits;
    if (digits.data[0] == '0' && take_digits(&rest) == digits.size)
        return "is octal in YAML 1.1 and decimal in 1.2, so it was kept as text";
    if (gb_number_is_code(text))
        return "looks more like a code than a number, so it was kept as text";
    if (is_version && gb_number_is_padded(text))
        return "is a version, so it was kept as text";
    if (!gb_decimal_read(text, &number) || number.is_integer || number.significant == 0)
        return NULL;
    double value = gb_decimal_nearest(&number, text);
    if (value == 0 || isinf(value))
        return "is beyond the range of a double, so it was kept as text";
    *ret_is_text = false;
    return gb_decimal_loses_digits(&number, text) ? "has more digits than a double keeps" : NULL;
}

/* A number with an exponent may be zero whatever its digits. */
bool gb_yaml_may_be_false(gb_bytes text)
{
    gb_bytes zero = text;
    gb_bytes power = text;
    if (gb_word_index(WORDS("no", "No", "NO", "off", "Off", "OFF", "false", "False", "FALSE"), text) >= 0)
        return true;
    take(&zero, "+-0._:xb", SIZE_MAX);
    take(&power, "+-0123456789._", SIZE_MAX);
    if (zero.size == 0)
        return gb_text_has(text, "0");
    return gb_text_has(text, ".") && take(&power, "eE", 1) && take(&power, "+-", 1);
}

static void spell_container(gb_value container, gb_buffer *out)
{
    bool is_map = gb_value_kind(container) == GB_MAP;
    gb_iter items = gb_value_iter(container);
    gb_buffer_add_string(out, is_map ? "{" : "[");
    while (items.left > 0) {
        gb_yaml_value_spell(gb_iter_next(&items), out);
        if (items.left > 0)
            gb_buffer_add_string(out, is_map && items.left % 2 == 1 ? ": " : ", ");
    }
    gb_buffer_add_string(out, is_map ? "}" : "]");
}

void gb_yaml_value_spell(gb_value value, gb_buffer *out)
{
    switch (gb_value_kind(value)) {
    case GB_NULL:
        gb_buffer_add_string(out, "null");
        break;
    case GB_BOOL:
        gb_buffer_add_string(out, gb_value_bool(value) ? "true" : "false");
        break;
    case GB_INT:
        gb_digits_int(out, gb_value_int(value));
        break;
    case GB_UINT:
        gb_digits_uint(out, gb_value_uint(value));
        break;
    case GB_FLOAT:
        gb_digits_double(out, gb_value_float(value));
        break;
    case GB_LIST:
    case GB_MAP:
        spell_container(value, out);
        break;
    default:
        gb_buffer_add_bytes(out, gb_value_bytes(value));
    }
}
