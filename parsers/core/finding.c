/* Turns what a parser found into frames. */
#include <stdarg.h>
#include <stdio.h>

#include "parsers/core/parse.h"
#include "worker/base/utf8.h"
#include "worker/wire/families/array.h"
#include "worker/wire/families/model.h"

typedef struct {
    const gb_code *code;
    bool contained;
    size_t count;
} tally;

typedef struct {
    const gb_code *code;
    gb_where where;
    bool stops;
    char detail[GB_MAX_DETAIL_BYTES + 4];
} finding;

static void write_bounded(gb_tape *tape, gb_bytes text, size_t max_bytes)
{
    GB_AUTO(gb_buffer) repaired = {0};
    gb_utf8_repair(&repaired, gb_utf8_cut(text, max_bytes));
    gb_tape_text(tape, gb_utf8_cut(gb_buffer_bytes(&repaired), max_bytes));
}

static void put_bounded(gb_tape *tape, const char *key, gb_bytes text, size_t max_bytes)
{
    if (text.size == 0)
        return;
    gb_tape_string(tape, key);
    write_bounded(tape, text, max_bytes);
}

static void write_enclosing_paths(gb_tape *tape, const gb_parse *parse)
{
    if (!parse->parent)
        return;
    write_enclosing_paths(tape, parse->parent);
    if (!parse->is_second)
        write_bounded(tape, parse->member, GB_MAX_NAME_BYTES);
}

void gb_write_member_path(gb_tape *out, const gb_parse *parse, gb_bytes member)
{
    gb_tape_list(out);
    write_enclosing_paths(out, parse);
    if (member.size > 0)
        write_bounded(out, member, GB_MAX_NAME_BYTES);
    gb_tape_end(out);
}

static void put_where(gb_tape *tape, const gb_parse *parse, const gb_where *where)
{
    const gb_parse *file = parse->is_second ? parse->parent : parse;
    gb_put_map(tape, "where");
    if (file->parent || where->member.size > 0) {
        gb_tape_string(tape, "member");
        gb_write_member_path(tape, parse, where->member);
    }
    put_bounded(tape, "object", where->object, GB_MAX_NAME_BYTES);
    if (where->line > 0)
        gb_put_uint(tape, "line", where->line);
    if (where->row > 0)
        gb_put_uint(tape, "row", where->row);
    if (where->column > 0)
        gb_put_uint(tape, "column", where->column);
    if (where->has_offset)
        gb_put_uint(tape, "offset", where->offset);
    gb_tape_end(tape);
}

static bool is_contained(const gb_parse *parse, const gb_code *code)
{
    return parse->contained && !gb_code_escalates(code);
}

/* A member's fault stops the whole job only if it is not contained, or if a shared budget ran out. */
static bool is_fatal(const gb_parse *parse, const finding *found)
{
    if (!found->stops || !parse->contained)
        return found->stops;
    return gb_code_in_class(found->code, "limit") && gb_code_escalates(found->code);
}

static void write_finding(gb_tape *tape, const gb_parse *parse, const finding *found)
{
    gb_tape_map(tape);
    gb_put_string(tape, "code", found->code->name);
    put_where(tape, parse, &found->where);
    put_bounded(tape, "target", found->where.target, GB_MAX_NAME_BYTES);
    put_bounded(tape, "detail", gb_bytes_of(found->detail), GB_MAX_DETAIL_BYTES);
    gb_put_bool(tape, "fatal", is_fatal(parse, found));
    gb_put_bool(tape, "contained", is_contained(parse, found->code));
    gb_tape_end(tape);
}

/* One more than a report keeps is sent, which tells the supervisor that some were left out. */
static bool within_cap(gb_session *session, const gb_code *code, bool contained)
{
    tally *tallies = (tally *)session->sent.data;
    for (size_t i = 0; i < session->sent.size / sizeof(tally); i++) {
        if (tallies[i].code == code && tallies[i].contained == contained)
            return tallies[i].count++ <= GB_MAX_FINDINGS_PER_CODE;
    }
    tally first = {code, contained, 1};
    gb_buffer_add(&session->sent, &first, sizeof first);
    return true;
}

/* The caller allowed such code on the condition that the report names it, under whichever reading it runs. */
static bool names_code_that_runs(const gb_code *code)
{
    return code == GB_NOTE_PICKLE_IMPORT || code == GB_NOTE_KERAS_LAMBDA || code == GB_NOTE_KERAS_MODULE;
}

static void report(gb_parse *parse, const finding *found)
{
    bool fatal = is_fatal(parse, found);
    bool rejects = !gb_code_in_class(found->code, "note");
    if (rejects && parse->rejection.buffer.size == 0)
        write_finding(&parse->rejection, parse, found);
    bool escalates = gb_code_escalates(found->code);
    parse->has_own_fault |= rejects && !escalates;
    parse->session->has_stopped |= fatal;
    bool is_reported = escalates || !parse->is_second || names_code_that_runs(found->code);
    if (is_reported && (within_cap(parse->session, found->code, is_contained(parse, found->code)) || fatal)) {
        GB_AUTO(gb_tape) tape = {0};
        write_finding(&tape, parse, found);
        gb_send_value(parse->session, GB_FRAME_FINDING, gb_tape_root(&tape));
    }
    parse->failed |= found->stops;
    for (gb_parse *outer = parse; fatal && outer; outer = outer->parent)
        outer->failed = true;
}

static void add_to_detail(finding *found, const char *words, const char *more_words)
{
    size_t size = strlen(found->detail);
    snprintf(found->detail + size, sizeof found->detail - size, "%s%s%s", size > 0 ? "; " : "", words,
             more_words);
}

GB_PRINTF(4, 0)
static void describe(finding *found, const gb_parse *parse, const gb_where *where, const char *detail,
                     va_list arguments)
{
    if (where)
        found->where = *where;
    if (detail)
        vsnprintf(found->detail, sizeof found->detail, detail, arguments);
    if (parse->session->config && !gb_code_in_class(found->code, "note"))
        add_to_detail(found, "in the config ", parse->session->config);
    if (!gb_code_escalates(found->code))
        return;
    if (parse->is_second)
        add_to_detail(found, "a program can also read the file as ", parse->format);
    if (parse->session->advice)
        add_to_detail(found, parse->session->advice, "");
}

void gb_add_finding(gb_parse *parse, const gb_code *code, const gb_where *where, const char *detail, ...)
{
    finding found = {.code = code};
    va_list arguments;
    va_start(arguments, detail);
    describe(&found, parse, where, detail, arguments);
    va_end(arguments);
    report(parse, &found);
}

bool gb_fail(gb_parse *parse, const gb_code *code, const gb_where *where, const char *detail, ...)
{
    if (parse->failed)
        return false;
    finding found = {.code = code, .stops = true};
    va_list arguments;
    va_start(arguments, detail);
    describe(&found, parse, where, detail, arguments);
    va_end(arguments);
    /* A volume looks cut short, or like nothing at all. */
    if (parse->is_volume && (gb_code_in_class(code, "malformed") || code == GB_UNSUPPORTED_FORMAT))
        found = (finding){GB_UNSUPPORTED_FORMAT, .stops = true,
                          .detail = "it is named as one volume of a split archive; join the volumes, or pack "
                                    "it again as one file"};
    report(parse, &found);
    return false;
}
