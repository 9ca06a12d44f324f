/* Turns what a parser found into frames. */
#include <stdarg.h>
#include <stdio.h>

#include "parsers/core/parse.h"
#include "worker/wire/utf8.h"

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

static void write_member_paths(gb_tape *tape, const gb_parse *parse)
{
    if (!parse->parent)
        return;
    write_member_paths(tape, parse->parent);
    write_bounded(tape, parse->member, GB_MAX_NAME_BYTES);
}

static void put_where(gb_tape *tape, const gb_parse *parse, const gb_where *where)
{
    gb_put_map(tape, "where");
    if (parse->parent || where->member.size > 0) {
        gb_put_list(tape, "member");
        write_member_paths(tape, parse);
        if (where->member.size > 0)
            write_bounded(tape, where->member, GB_MAX_NAME_BYTES);
        gb_tape_end(tape);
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

static void report(gb_parse *parse, const finding *found)
{
    bool fatal = is_fatal(parse, found);
    bool rejects = !gb_code_in_class(found->code, "note");
    if (rejects && parse->rejection.buffer.size == 0)
        write_finding(&parse->rejection, parse, found);
    if (within_cap(parse->session, found->code, is_contained(parse, found->code)) || fatal) {
        GB_AUTO(gb_tape) tape = {0};
        write_finding(&tape, parse, found);
        gb_send_value(parse->session, GB_FRAME_FINDING, gb_tape_root(&tape));
    }
    parse->failed |= found->stops;
    for (gb_parse *outer = parse; fatal && outer; outer = outer->parent)
        outer->failed = true;
}

GB_PRINTF(3, 0)
static void describe(finding *found, const gb_where *where, const char *detail, va_list arguments)
{
    if (where)
        found->where = *where;
    if (detail)
        vsnprintf(found->detail, sizeof found->detail, detail, arguments);
}

void gb_find(gb_parse *parse, const gb_code *code, const gb_where *where, const char *detail, ...)
{
    finding found = {.code = code};
    va_list arguments;
    va_start(arguments, detail);
    describe(&found, where, detail, arguments);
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
    describe(&found, where, detail, arguments);
    va_end(arguments);
    report(parse, &found);
    return false;
}
