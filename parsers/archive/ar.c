#include "parsers/archive/ar.h"

#include "parsers/archive/entry.h"
#include "parsers/archive/text.h"
#include "worker/base/digits.h"

#define BSD_NAME_MARK GB_LITERAL("#1/")
#define END_MARK GB_LITERAL("`\n")

enum {
    MAGIC_BYTES = 8,
    NAME_BYTES = 16,
    SIZE_OFFSET = 48,
    SIZE_BYTES = 10,
    END_OFFSET = 58,
    HEADER_BYTES = 60,
    LONGEST_BSD_NAME_FOR_7_ZIP = 4095,
};

static gb_bytes without_padding(gb_bytes field)
{
    while (field.size > 0 && field.data[field.size - 1] == ' ')
        field.size--;
    return field;
}

static bool is_number(gb_bytes text)
{
    return text.size > 0 && gb_bytes_span(text, "0123456789") == text.size;
}

static bool ends_in_slash(gb_bytes name)
{
    return name.size > 0 && name.data[name.size - 1] == '/';
}

/* libarchive takes the digits and ignores what follows them, where 7-Zip takes it all for a plain name. */
static bool starts_as_reference(gb_bytes name)
{
    bool has_prefix = gb_bytes_starts(name, GB_LITERAL("/")) || gb_bytes_starts(name, BSD_NAME_MARK);
    gb_bytes rest = gb_text_after(name, "/");
    return has_prefix && rest.size > 0 && (name.data[0] == '#' || is_number(gb_bytes_slice(rest, 0, 1)));
}

/* GNU ar ends a name at its first slash or, if it has none, at its first space. It takes a leading space for
 * a reference to a table of long names, and has a second name for that table. */
static bool is_usual_name(gb_bytes name)
{
    if (gb_bytes_has(name, 0) || gb_bytes_has(name, '\n') ||
        gb_bytes_starts(name, GB_LITERAL("ARFILENAMES/")))
        return false;
    if (starts_as_reference(name))
        return is_number(gb_text_after(name, "/"));
    if (ends_in_slash(name) || gb_bytes_is(name, "__.SYMDEF SORTED"))
        return true;
    return !gb_bytes_has(name, '/') && !gb_bytes_has(name, ' ');
}

/* `ar P` writes a short path in the header, though it reads back only the first part. */
static bool is_short_path(gb_bytes name)
{
    return ends_in_slash(name) && name.data[0] != '/' && gb_text_after(name, "/").size > 0;
}

static void refuse_form(gb_parse *parse, gb_bytes name)
{
    gb_add_finding(parse, GB_AMBIGUOUS_MEMBER_HEADER, GB_AT(.member = name),
                   "its name or size has a form that no packer writes");
}

static void doubt(gb_parse *parse, uint64_t offset, const char *reason)
{
    gb_add_finding(parse, GB_NOTE_SECOND_READING, GB_AT_OFFSET(offset), "%s", reason);
    parse->session->incomplete = true;
}

/* A BSD name follows its header. If 7-Zip does not take the length, it keeps the name of the member before.
 * It takes a name of two slashes for the table of long names. */
static void check_bsd_name(gb_parse *parse, const gb_source *source)
{
    gb_bytes field = without_padding(gb_bytes_slice(source->window, 0, NAME_BYTES));
    uint64_t length;
    if (!gb_digits_parse(gb_bytes_from(field, BSD_NAME_MARK.size), &length) ||
        length > LONGEST_BSD_NAME_FOR_7_ZIP ||
        gb_bytes_starts(gb_bytes_slice(source->window, HEADER_BYTES, length), GB_LITERAL("//")))
        doubt(parse, source->position, "7-Zip reads this member's name in another way");
}

/* After a BSD name of odd length, 7-Zip takes the byte of padding for the start of a header. */
static void check_rest(gb_parse *parse, const gb_source *source)
{
    if (source->window.size == HEADER_BYTES - 1 && gb_bytes_ends(source->window, END_MARK))
        doubt(parse, source->position, "7-Zip may find a header in the last bytes");
}

/* Returns whether the header is sound enough to lead to the next. */
static bool check_header(gb_parse *parse, gb_bytes header, uint64_t *ret_size)
{
    if (!gb_bytes_equal(gb_bytes_from(header, END_OFFSET), END_MARK))
        return false;
    gb_bytes name = without_padding(gb_bytes_slice(header, 0, NAME_BYTES));
    gb_bytes size = without_padding(gb_bytes_slice(header, SIZE_OFFSET, SIZE_BYTES));
    size = gb_bytes_from(size, gb_bytes_span(size, " "));
    if (!is_usual_name(name) || !is_number(size)) {
        refuse_form(parse, name);
        return false;
    }
    if (is_short_path(name))
        gb_add_finding(parse, GB_NOTE_MEMBER_NAME, GB_AT(.member = gb_bytes_slice(name, 0, name.size - 1)),
                       "GNU ar ends it at the first slash");
    *ret_size = 0;
    for (size_t i = 0; i < size.size; i++)
        *ret_size = *ret_size * 10 + (uint64_t)(size.data[i] - '0');
    return true;
}

static bool ends_long_name(uint8_t byte)
{
    return byte == '/' || byte == '\n' || byte == 0;
}

/* GNU ar and 7-Zip end a long name at any line feed, and libarchive only after a slash. */
static void check_table(gb_parse *parse, gb_bytes names, gb_ar_table *table)
{
    GB_AUTO(gb_buffer) copy = {0};
    size_t end = names.size;
    while (end > 0 && ends_long_name(names.data[end - 1]))
        end--;
    bool has_path = false;
    bool has_line_feed = false;
    for (size_t i = 0; i < names.size; i++) {
        bool is_within = names.data[i] == '/' && i + 1 < names.size && !ends_long_name(names.data[i + 1]);
        has_path |= is_within;
        has_line_feed |= names.data[i] == '\n' && i <= end && (i == 0 || names.data[i - 1] != '/');
        gb_buffer_add_byte(&copy, is_within ? '\n' : names.data[i]);
    }
    /* The mark may pad a table. libarchive lets it end the last name too, and 7-Zip then drops all names. */
    if (gb_bytes_ends(names, GB_LITERAL("`")) && !gb_bytes_ends(names, GB_LITERAL("\n`")))
        doubt(parse, table->offset, "7-Zip unpacks the table of names as a member");
    if (has_line_feed)
        refuse_form(parse, GB_LITERAL("//"));
    else if (has_path)
        table->copy = gb_bytes_keep(&parse->region, gb_buffer_bytes(&copy));
}

static bool read_table(gb_parse *parse, gb_source *source, uint64_t size, gb_ar_table *ret_table)
{
    gb_source_consume(source, HEADER_BYTES);
    *ret_table = (gb_ar_table){.offset = source->position};
    if (!gb_source_fill(source, size))
        return false;
    if (source->window.size >= size)
        check_table(parse, gb_bytes_slice(source->window, 0, size), ret_table);
    return true;
}

void gb_ar_restore_path(const gb_ar_table *table, gb_buffer *name)
{
    for (size_t i = 0; table->copy.size > 0 && i < name->size; i++)
        name->data[i] = name->data[i] == '\n' ? '/' : name->data[i];
}

bool gb_ar_check_headers(gb_parse *parse, gb_source *source, gb_ar_table *ret_table)
{
    uint64_t size = 0;
    bool has_bsd_name = false;
    *ret_table = (gb_ar_table){0};
    for (uint64_t offset = MAGIC_BYTES;; offset += HEADER_BYTES + size + size % 2) {
        if (!gb_source_seek(source, offset) || !gb_source_fill(source, HEADER_BYTES + strlen("//")))
            return false;
        gb_bytes header = gb_bytes_slice(source->window, 0, HEADER_BYTES);
        if (!check_header(parse, header, &size))
            break;
        if (gb_bytes_starts(header, BSD_NAME_MARK)) {
            has_bsd_name = true;
            check_bsd_name(parse, source);
        }
        bool is_table = gb_bytes_is(without_padding(gb_bytes_slice(header, 0, NAME_BYTES)), "//");
        if (is_table && ret_table->offset == 0 && !read_table(parse, source, size, ret_table))
            return false;
    }
    check_rest(parse, source);
    /* No packer mixes the two kinds of long name, and BSD's could hold a line feed of its own. */
    if (has_bsd_name)
        ret_table->copy.size = 0;
    return gb_source_rewind(source);
}
