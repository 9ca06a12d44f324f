#include "parsers/model/program.h"

#include "parsers/archive/zip_records.h"
#include "parsers/text/text.h"
#include "worker/base/suffix.h"
#include "worker/wire/families/model.h"

/* The graph in the archives of torch.export before 2.8, which later versions still load. */
#define OLD_GRAPH "serialized_exported_program.json"

void gb_program_note(gb_parse *parse)
{
    gb_add_finding(parse, GB_NOTE_PROGRAM, NULL, NULL);
    parse->session->incomplete = true;
}

/* torch looks in one folder at the top, without regard to case. */
static bool is_record(gb_bytes path, const char *name)
{
    gb_bytes rest = gb_text_after(path, "/");
    return rest.size == strlen(name) && gb_name_has_suffix(rest, name);
}

/* The archives of torch.export hold expressions and machine code, and those of torch.package their own
 * modules. */
static bool is_program_record(gb_bytes path)
{
    return is_record(path, "archive_format") || is_record(path, ".data/extern_modules") ||
           gb_bytes_starts(path, GB_LITERAL(OLD_GRAPH));
}

/* zipfile ends a member's name at a NUL, and may prefer its Unicode name. */
static bool has_program_record(gb_bytes whole)
{
    gb_zip_end end;
    if (!gb_zip_find_end(whole, &end))
        return false;
    gb_cursor cursor = gb_cursor_over(end.directory);
    gb_zip_header header;
    while (gb_zip_read_central(&cursor, &header)) {
        if (is_program_record(header.name) || is_program_record(header.unicode_name))
            return true;
    }
    return false;
}

void gb_program_check_zip(gb_parse *parse, gb_bytes whole)
{
    if (gb_name_has_suffix(parse->name, ".pt2") || has_program_record(whole))
        gb_program_note(parse);
}

/* TensorFlow's graphs read and write files, and ONNX's text forms name files as its usual form does. */
bool gb_program_check_name(gb_parse *parse, gb_source *source)
{
    gb_bytes whole;
    bool is_program = gb_name_has_suffix(parse->name, GB_PROGRAM_NAMES);
    if (!is_program && gb_name_has_suffix(parse->name, GB_TEXT_PROTO_SUFFIXES)) {
        if (!gb_source_view(source, &whole))
            return false;
        is_program = gb_text_has(whole, "external_data");
    }
    if (is_program)
        gb_program_note(parse);
    return true;
}
