#include "parsers/document/reference_probe.h"

#include "parsers/core/quiet.h"
#include "parsers/document/formats.h"
#include "parsers/document/reference_spec.h"
#include "parsers/text/encoding.h"
#include "parsers/text/text.h"
#include "worker/wire/families/document.h"

typedef enum {
    NO_SPEC,
    SPEC,
    UNREADABLE,
} outcome;

/* A table of JSON checks a lone object itself, and fsspec does not load several. */
static bool is_taken_for_other_format(const gb_sample *sample)
{
    /* An upload's splits and its card have readers of their own, which take what no format would detect. */
    bool is_taken = sample->parse->context.shard || sample->parse->context.card;
    for (const gb_format *const *format = gb_formats(); *format; format++) {
        if (!(*format)->detect || strcmp((*format)->name, "json") == 0)
            continue;
        gb_match match = (*format)->detect(sample);
        if (match != GB_MATCH_NONE && strcmp((*format)->name, "jsonl") == 0)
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

/* Python lets these through when it decodes JSON. */
static bool has_encoded_surrogate(gb_bytes text)
{
    for (size_t i = 0; i + 2 < text.size; i++) {
        if (text.data[i] == 0xED && (text.data[i + 1] & 0xE0) == 0xA0 && (text.data[i + 2] & 0xC0) == 0x80)
            return true;
    }
    return false;
}

static outcome survey(const gb_parse *parse, gb_bytes raw)
{
    GB_AUTO(gb_quiet) quiet = {0};
    gb_quiet_start(&quiet, parse);
    GB_AUTO(gb_source) source = gb_source_of_bytes(&quiet.parse, raw);
    GB_AUTO(gb_buffer) storage = {0};
    GB_AUTO(gb_tape) tape = {0};
    gb_bytes text;
    gb_text_fault fault;
    if (!gb_document_text(&quiet.parse, &source, &storage, &text))
        return UNREADABLE;
    if (!gb_bytes_starts(gb_text_skip_space(text), GB_LITERAL("{")))
        return NO_SPEC;
    gb_json_options options = {.fault = &fault, .non_finite = true, .keeps = gb_reference_spec_needs};
    if (gb_json_read(&quiet.parse, text, &options, &tape))
        return gb_reference_spec_may_be(gb_tape_root(&tape)) ? SPEC : NO_SPEC;
    bool met_limit = !fault.code;
    return met_limit || (fault.code == GB_MALFORMED_ENCODING && has_encoded_surrogate(text)) ? UNREADABLE
                                                                                             : NO_SPEC;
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
    GB_AUTO(gb_quiet) quiet = {0};
    gb_quiet_start(&quiet, parse);
    GB_AUTO(gb_tape) tape = {0};
    gb_text_fault fault;
    return !gb_json_read(&quiet.parse, text, &(gb_json_options){.fault = &fault, .non_finite = true},
                         &tape) &&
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

bool gb_reference_probe_doubt(gb_parse *parse, gb_source *source)
{
    gb_bytes raw;
    if (!gb_source_view(source, &raw))
        return false;
    if (survey(parse, raw) == UNREADABLE) {
        gb_add_finding(parse, GB_NOTE_SECOND_READING, NULL, "as json, which could not be checked in full");
        parse->session->incomplete = true;
    }
    return true;
}
