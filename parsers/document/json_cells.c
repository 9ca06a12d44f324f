#include "parsers/document/json_cells.h"

#include "parsers/core/format.h"
#include "parsers/text/text.h"

static const gb_format *table_format(void)
{
    const gb_format *const *format = gb_formats();
    while (strcmp((*format)->name, "json") != 0 || !((*format)->gives & GB_GIVES_TABLE))
        format++;
    return *format;
}

/* Most documents are spared a second pass. An escape can spell a letter of the key. */
static bool may_have_file_cells(gb_bytes text)
{
    return gb_text_has(text, "\\u006") || gb_text_has(text, "\\u007") ||
           (gb_text_has(text, "path") && gb_text_has(text, "bytes"));
}

bool gb_json_cells_check(gb_parse *parse, gb_bytes text)
{
    if (parse->is_second || !may_have_file_cells(text))
        return true;
    const gb_format *table = table_format();
    GB_AUTO(gb_parse)
    second = {
        .session = parse->session,
        .limits = parse->limits,
        .parent = parse,
        .name = parse->name,
        .nesting = parse->nesting,
        .format = "a table",
        .contained = true,
        .is_second = true,
    };
    GB_AUTO(gb_source) source = gb_source_of_bytes(&second, text);
    gb_sample sample;
    if (!gb_sample_take(&second, &source, &sample))
        return false;
    if (table->detect(&sample) == GB_MATCH_NONE || table->parse(&second, &source))
        return true;
    if (parse->session->has_stopped)
        return false;
    gb_add_finding(parse, GB_NOTE_SECOND_READING, NULL, "as a table, which could not be checked in full");
    parse->session->incomplete = true;
    return true;
}
