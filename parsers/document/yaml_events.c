#include "parsers/document/yaml_events.h"

#include <stdio.h>

#include "parsers/document/yaml_surrogates.h"
#include "parsers/text/encoding.h"
#include "worker/base/utf8.h"
#include "worker/wire/families/document.h"

/* libyaml compares each %TAG of a document with all the others, and with every tag. */
#define MAX_TAG_DIRECTIVES 256

static gb_where place_of(const gb_yaml_events *events, yaml_mark_t mark)
{
    return (gb_where){
        .member = events->options->member,
        .line = events->options->lines_before + mark.line + 1,
        .column = mark.column + 1,
    };
}

gb_where gb_yaml_place(const gb_yaml_events *events)
{
    return place_of(events, events->current.start_mark);
}

static bool fail(gb_yaml_events *events, const gb_code *code, yaml_mark_t mark, const char *detail)
{
    gb_where where = place_of(events, mark);
    if (gb_code_in_class(code, "limit"))
        return gb_fail(events->parse, code, &where, "%s", detail);
    return gb_text_fail(events->parse, events->options->fault, code, &where, detail);
}

bool gb_yaml_fail(gb_yaml_events *events, const gb_code *code, const char *detail)
{
    return fail(events, code, events->current.start_mark, detail);
}

static bool fail_as_libyaml_says(gb_yaml_events *events)
{
    const yaml_parser_t *parser = &events->parser;
    const char *problem = parser->problem ? parser->problem : "libyaml gave up";
    if (parser->error == YAML_READER_ERROR) {
        gb_where at = gb_text_place(events->text, parser->problem_offset);
        const gb_code *code = gb_utf8_valid(events->text) ? GB_MALFORMED_YAML : GB_MALFORMED_ENCODING;
        return fail(events, code, (yaml_mark_t){.line = at.line - 1, .column = at.column - 1}, problem);
    }
    char detail[160];
    snprintf(detail, sizeof detail, "%s%s%s", problem, parser->context ? " " : "",
             parser->context ? parser->context : "");
    return fail(events, GB_MALFORMED_YAML, parser->problem_mark, detail);
}

gb_bytes gb_yaml_scalar_text(const gb_yaml_events *events)
{
    if (events->scalar.size > 0)
        return gb_buffer_bytes(&events->scalar);
    return gb_bytes_at(events->current.data.scalar.value, events->current.data.scalar.length);
}

static void restore_scalar(gb_yaml_events *events)
{
    bool has_escapes = events->current.data.scalar.style == YAML_DOUBLE_QUOTED_SCALAR_STYLE;
    gb_where where = gb_yaml_place(events);
    if (gb_yaml_restore_surrogates(gb_yaml_scalar_text(events), has_escapes, &events->scalar))
        gb_add_finding(events->parse, GB_NOTE_LONE_SURROGATE, &where, NULL);
}

bool gb_yaml_advance(gb_yaml_events *events)
{
    yaml_event_delete(&events->current);
    events->scalar.size = 0;
    if (!yaml_parser_parse(&events->parser, &events->current))
        return !events->parse->failed && fail_as_libyaml_says(events);
    if (events->hides_surrogates && events->current.type == YAML_SCALAR_EVENT)
        restore_scalar(events);
    return true;
}

/* libyaml reads all the directives of a document within one call, so this is the place to stop it. */
static int give_text(void *context, unsigned char *to, size_t capacity, size_t *ret_size)
{
    gb_yaml_events *events = context;
    if (events->parser.tag_directives.top - events->parser.tag_directives.start > MAX_TAG_DIRECTIVES)
        return fail(events, GB_LIMIT_MARKUP, events->parser.mark, "too many %TAG directives");
    gb_bytes piece = gb_bytes_slice(events->text, events->given, capacity);
    if (piece.size > 0)
        memcpy(to, piece.data, piece.size);
    events->given += piece.size;
    *ret_size = piece.size;
    return true;
}

bool gb_yaml_events_start(gb_yaml_events *events, gb_bytes text)
{
    events->text = gb_bytes_slice(text, gb_encoding_mark_size(text, GB_ENCODING_UTF8), SIZE_MAX);
    events->hides_surrogates = gb_yaml_hide_surrogates(events->text, &events->hidden);
    if (events->hides_surrogates)
        events->text = gb_buffer_bytes(&events->hidden);
    if (events->options->fault)
        events->options->fault->code = NULL;
    if (!yaml_parser_initialize(&events->parser))
        return gb_fail(events->parse, GB_LIMIT_MEMORY, NULL, NULL);
    yaml_parser_set_encoding(&events->parser, YAML_UTF8_ENCODING);
    yaml_parser_set_input(&events->parser, give_text, events);
    return true;
}

void gb_yaml_events_clear(gb_yaml_events *events)
{
    gb_buffer_clear(&events->hidden);
    gb_buffer_clear(&events->scalar);
    yaml_event_delete(&events->current);
    yaml_parser_delete(&events->parser);
}
