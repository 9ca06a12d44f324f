#include "worker/host/exchange.h"

#include "worker/host/conform.h"

/* What a report adds around the artifact's own values: levels for each member, and a column's type. */
#define LEVELS_PER_MEMBER 8
#define SPARE_LEVELS 256

typedef struct {
    const char *name;
    unsigned legal_in;
    uint64_t max_bytes;        /* 0 if a limit sets it */
    const gb_code *over_limit; /* that limit's code */
    const gb_rule *rule;       /* NULL if the body is not a value */
    bool (*take)(gb_exchange *exchange, gb_value value);
} frame_rule;

void gb_exchange_clear(gb_exchange *exchange)
{
    gb_buffer_clear(&exchange->body);
    gb_output_clear(&exchange->output);
}

static bool take_sealed(gb_exchange *exchange, gb_value unused)
{
    (void)unused;
    exchange->sealed = true;
    exchange->state = GB_STATE_PARSING;
    return true;
}

/* The frame's buffer becomes the tape. */
static bool keep_body(gb_exchange *exchange, gb_tape *tape)
{
    gb_tape_clear(tape);
    tape->buffer = exchange->body;
    exchange->body = (gb_buffer){0};
    return true;
}

static bool take_identity(gb_exchange *exchange, gb_value unused)
{
    (void)unused;
    return keep_body(exchange, &exchange->output.outcome->identity);
}

static bool take_finding(gb_exchange *exchange, gb_value said)
{
    gb_output *output = &exchange->output;
    gb_finding like = {
        .code = gb_code_find(gb_value_bytes(gb_value_get(said, "code"))),
        .fatal = gb_value_bool(gb_value_get(said, "fatal")),
    };
    if (like.fatal && gb_code_in_class(like.code, "note"))
        return gb_output_refuse(output, "a note cannot stop the parse");
    like.contained =
        gb_value_bool(gb_value_get(said, "contained")) && !like.fatal && !gb_code_escalates(like.code);
    const gb_finding *added = gb_outcome_add(output->outcome, like, said);
    if (like.fatal || (added && output->dooms && output->dooms(output->context, added)))
        output->muted = true;
    if (like.fatal)
        exchange->state = GB_STATE_FAILED;
    /* Under any limit there is room to say what is wrong. */
    exchange->finding_bytes += added ? exchange->body.size : 0;
    return exchange->finding_bytes <= GB_MAX(output->task->limits.max_report_bytes, GB_MAX_FINDING_FRAME) ||
           gb_output_stop(output, GB_LIMIT_REPORT);
}

static bool take_data(gb_exchange *exchange, gb_value value)
{
    return gb_output_take(&exchange->output, (gb_frame_kind)exchange->header.kind, &exchange->body, value);
}

static bool take_result(gb_exchange *exchange, gb_value result)
{
    const char *key = "kind";
    if (!gb_conforms(result, exchange->result_rule ? exchange->result_rule : &gb_result_rule, &key))
        return gb_output_refuse(&exchange->output, "the result is off the schema at \"%s\"", key);
    if (!exchange->result_rule && gb_value_kind(gb_outcome_format(exchange->output.outcome)) != GB_TEXT)
        return gb_output_refuse(&exchange->output, "a result came with no format");
    exchange->state = GB_STATE_ANSWERED;
    return keep_body(exchange, &exchange->output.outcome->result);
}

static bool take_end(gb_exchange *exchange, gb_value unused)
{
    (void)unused;
    gb_frame_end end;
    gb_output *output = &exchange->output;
    if (exchange->body.size != sizeof end)
        return gb_output_refuse(output, "the last frame is too short");
    memcpy(&end, exchange->body.data, sizeof end);
    output->outcome->complete = end.complete == 1;
    output->outcome->peak_bytes = GB_MIN(end.peak_bytes, output->task->limits.max_memory_bytes);
    exchange->state = GB_STATE_ENDED;
    return true;
}

/* A library that has swallowed a failure may still call back with data; it goes nowhere. */
#define WORKING (GB_STATE_PARSING | GB_STATE_FAILED)

static const frame_rule frame_rules[GB_FRAME_KINDS] = {
    [GB_FRAME_SEALED] = {"sealed", GB_STATE_LAUNCHING, 0, NULL, NULL, take_sealed},
    [GB_FRAME_IDENTITY] = {"identity", WORKING, 4 * GB_KIB, NULL, &gb_identity_rule, take_identity},
    [GB_FRAME_FINDING] = {"finding", WORKING, GB_MAX_FINDING_FRAME, NULL, &gb_rejection_rule, take_finding},
    [GB_FRAME_DOCUMENT] = {"document", WORKING, 0, GB_LIMIT_MEMORY, &gb_any_rule, take_data},
    [GB_FRAME_SCHEMA] = {"schema", WORKING, 0, GB_LIMIT_REPORT, &gb_any_rule, take_data},
    [GB_FRAME_BATCH] = {"batch", WORKING, 0, GB_LIMIT_MEMORY, NULL, take_data},
    [GB_FRAME_ARRAY] = {"array", WORKING, GB_MIB, NULL, &gb_array_header_rule, take_data},
    [GB_FRAME_ENTRY] = {"entry", WORKING, 256 * GB_KIB, NULL, &gb_entry_rule, take_data},
    [GB_FRAME_BYTES] = {"bytes", WORKING, GB_MAX_BYTES_FRAME, NULL, NULL, take_data},
    [GB_FRAME_RESULT] = {"result", GB_STATE_PARSING, 0, GB_LIMIT_REPORT, &gb_any_rule, take_result},
    [GB_FRAME_END] = {"end", GB_STATE_FAILED | GB_STATE_ANSWERED, sizeof(gb_frame_end), NULL, NULL, take_end},
};

/* Nothing is allocated for a frame until it is known to be legal and within its cap. */
static bool open_frame(gb_exchange *exchange)
{
    gb_output *output = &exchange->output;
    gb_frame_header header = exchange->header;
    if (header.kind >= GB_FRAME_KINDS || !frame_rules[header.kind].take)
        return gb_output_refuse(output, "there is no frame of kind %u", header.kind);
    const frame_rule *rule = &frame_rules[header.kind];
    if (!(rule->legal_in & (exchange->sealed ? exchange->state : GB_STATE_LAUNCHING)) ||
        (rule->take == take_data && !gb_output_expects(output, (gb_frame_kind)header.kind)))
        return gb_output_refuse(output, "a frame of kind \"%s\" is out of place", rule->name);
    if (!rule->over_limit && header.size > rule->max_bytes)
        return gb_output_refuse(output, "a frame of kind \"%s\" is too long", rule->name);
    if (rule->over_limit &&
        header.size > gb_limit_get(&output->task->limits, gb_limit_of_code(rule->over_limit)))
        return gb_output_stop(output, rule->over_limit);
    exchange->body.size = 0;
    return gb_buffer_reserve(&exchange->body, header.size) || gb_output_fail(output, gb_no_memory());
}

static bool close_frame(gb_exchange *exchange)
{
    const frame_rule *rule = &frame_rules[exchange->header.kind];
    const gb_limits *limits = &exchange->output.task->limits;
    size_t max_depth = limits->max_depth + LEVELS_PER_MEMBER * limits->max_nesting + SPARE_LEVELS;
    gb_value value = {0};
    const char *key = rule->name;
    exchange->header_bytes = 0;
    if (rule->rule && !gb_value_check(gb_buffer_bytes(&exchange->body), max_depth, &value))
        return gb_output_refuse(&exchange->output, "a frame of kind \"%s\" is not a value", rule->name);
    if (rule->rule && !gb_conforms(value, rule->rule, &key))
        return gb_output_refuse(&exchange->output, "the %s is off the schema at \"%s\"", rule->name, key);
    return rule->take(exchange, value);
}

size_t gb_exchange_room(gb_exchange *exchange, uint8_t **ret_room)
{
    if (exchange->header_bytes < sizeof exchange->header)
        return 0;
    *ret_room = exchange->body.data + exchange->body.size;
    return exchange->header.size - exchange->body.size;
}

bool gb_exchange_advance(gb_exchange *exchange, size_t size)
{
    exchange->body.size += size;
    return exchange->body.size < exchange->header.size || close_frame(exchange);
}

static bool feed_header(gb_exchange *exchange, gb_bytes piece)
{
    memcpy((uint8_t *)&exchange->header + exchange->header_bytes, piece.data, piece.size);
    exchange->header_bytes += piece.size;
    if (exchange->header_bytes < sizeof exchange->header)
        return true;
    return open_frame(exchange) && gb_exchange_advance(exchange, 0);
}

bool gb_exchange_feed(gb_exchange *exchange, gb_bytes bytes)
{
    while (bytes.size > 0) {
        uint8_t *room = NULL;
        size_t lacking = gb_exchange_room(exchange, &room);
        gb_bytes piece =
            gb_bytes_slice(bytes, 0, room ? lacking : sizeof exchange->header - exchange->header_bytes);
        if (room)
            memcpy(room, piece.data, piece.size);
        if (!(room ? gb_exchange_advance(exchange, piece.size) : feed_header(exchange, piece)))
            return false;
        bytes = gb_bytes_slice(bytes, piece.size, SIZE_MAX);
    }
    return true;
}

bool gb_exchange_has_ended(const gb_exchange *exchange)
{
    return exchange->state == GB_STATE_ENDED && exchange->header_bytes == 0;
}
