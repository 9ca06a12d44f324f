#include "parsers/document/reference_probe.h"

#include "parsers/core/quiet.h"
#include "parsers/document/formats.h"
#include "parsers/document/json_loose.h"
#include "parsers/document/reference_spec.h"
#include "parsers/text/encoding.h"
#include "parsers/text/text.h"
#include "worker/wire/families/document.h"

typedef enum {
    NO_SPEC,
    SPEC,
    NO_JSON,
    UNREADABLE,
} outcome;

/* A table of JSON checks a lone object itself. What only looks like lines of JSON may be one object to ujson.
 */
static bool is_taken_for_other_format(const gb_sample *sample)
{
    /* An upload's splits and its card have readers of their own, which take what no format would detect. */
    bool is_taken = sample->parse->context.shard || sample->parse->context.card;
    for (const gb_format *const *format = gb_formats(); *format; format++) {
        if (!(*format)->detect || strcmp((*format)->name, "json") == 0)
            continue;
        gb_match match = (*format)->detect(sample);
        if (match >= GB_MATCH_NAME && strcmp((*format)->name, "jsonl") == 0)
            return false;
        is_taken |= match >= GB_MATCH_NAME;
    }
    return is_taken;
}

bool gb_reference_probe_is_needed(const gb_sample *sample, gb_bytes start)
{
    if (sample->parse->partial || (start.size > 0 && start.data[0] != '{'))
        return false;
    if (gb_text_trim(start).size <= 1)
        return sample->head.size > GB_DOCUMENT_START_BYTES;
    return gb_starts_as_json(start) && is_taken_for_other_format(sample);
}

static outcome read_as_spec(const gb_parse *parse, gb_bytes text)
{
    GB_AUTO(gb_quiet) quiet = {0};
    gb_quiet_start(&quiet, parse);
    GB_AUTO(gb_tape) tape = {0};
    gb_text_fault fault;
    gb_json_options options = {.fault = &fault, .non_finite = true, .keeps = gb_reference_spec_needs};
    if (gb_json_read(&quiet.parse, text, &options, &tape))
        return gb_reference_spec_may_be(gb_tape_root(&tape)) ? SPEC : NO_SPEC;
    bool met_limit = !fault.code;
    return met_limit ? UNREADABLE : NO_JSON;
}

static bool may_be_loose_spec(const gb_parse *parse, gb_bytes text)
{
    GB_AUTO(gb_buffer) tight = {0};
    gb_json_tighten(text, &tight);
    outcome read = read_as_spec(parse, gb_buffer_bytes(&tight));
    return read == SPEC || read == UNREADABLE;
}

static outcome survey(const gb_parse *parse, gb_bytes raw)
{
    GB_AUTO(gb_quiet) quiet = {0};
    gb_quiet_start(&quiet, parse);
    GB_AUTO(gb_source) source = gb_source_of_bytes(&quiet.parse, raw);
    GB_AUTO(gb_buffer) storage = {0};
    gb_bytes text;
    if (!gb_document_text(&quiet.parse, &source, &storage, &text))
        return UNREADABLE;
    if (!gb_bytes_starts(gb_text_skip_space(text), GB_LITERAL("{")))
        return NO_SPEC;
    outcome read = read_as_spec(parse, text);
    if (read == NO_JSON)
        return may_be_loose_spec(parse, text) ? UNREADABLE : NO_SPEC;
    return read == NO_SPEC && gb_json_has_mended_key(text) && may_be_loose_spec(parse, text) ? SPEC : read;
}

/* This spares a large table from being held whole. Cut after a comma or a line,
 * sound JSON is only truncated. */
static bool breaks_early(const gb_parse *parse, gb_bytes head)
{
    GB_AUTO(gb_buffer) storage = {0};
    gb_bytes text =
        gb_text_skip_space(gb_encoding_sample(gb_bytes_slice(head, 0, GB_SAMPLE_BYTES), &storage));
    if (text.size > 0 && text.data[0] != '{')
        return true;
    while (text.size > 0 && text.data[text.size - 1] != ',' && text.data[text.size - 1] != '\n')
        text.size--;
    if (text.size == 0)
        return false;
    GB_AUTO(gb_quiet) quiet = {0};
    gb_quiet_start(&quiet, parse);
    GB_AUTO(gb_tape) tape = {0};
    GB_AUTO(gb_buffer) tight = {0};
    gb_text_fault fault;
    gb_json_options options = {.fault = &fault, .non_finite = true};
    gb_json_tighten(text, &tight);
    return !gb_json_read(&quiet.parse, gb_buffer_bytes(&tight), &options, &tape) &&
           fault.code == GB_MALFORMED_JSON;
}

bool gb_reference_probe(gb_source *source, gb_match *ret_match)
{
    gb_bytes raw;
    *ret_match = GB_MATCH_NONE;
    if (!gb_source_fill(source, GB_SAMPLE_BYTES))
        return false;
    if (breaks_early(source->parse, source->window))
        return true;
    if (!gb_source_view(source, &raw))
        return false;
    if (survey(source->parse, raw) != NO_SPEC)
        *ret_match = GB_MATCH_WEAK_MAGIC;
    return true;
}

static void doubt(gb_parse *parse)
{
    gb_add_finding(parse, GB_NOTE_SECOND_READING, NULL, "as json, which could not be checked in full");
    parse->session->incomplete = true;
}

bool gb_reference_probe_doubt(gb_parse *parse, gb_source *source)
{
    gb_bytes raw;
    if (!gb_source_view(source, &raw))
        return false;
    if (survey(parse, raw) == UNREADABLE)
        doubt(parse);
    return true;
}

bool gb_reference_probe_check(gb_parse *parse, gb_source *source)
{
    GB_AUTO(gb_buffer) storage = {0};
    GB_AUTO(gb_tape) tape = {0};
    gb_match match;
    gb_bytes text;
    gb_text_fault fault;
    if (!gb_source_rewind(source) || !gb_reference_probe(source, &match))
        return false;
    if (match == GB_MATCH_NONE)
        return true;
    if (!gb_document_text(parse, source, &storage, &text))
        return false;
    gb_json_options options = {.fault = &fault, .non_finite = true, .keeps = gb_reference_spec_needs};
    if (!gb_json_read(parse, text, &options, &tape)) {
        doubt(parse);
        return !parse->failed;
    }
    return gb_reference_spec_check(parse, gb_tape_root(&tape));
}
