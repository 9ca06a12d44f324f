#include "worker/host/outcome.h"

#include <stdlib.h>

void gb_outcome_clear(gb_outcome *outcome)
{
    for (size_t i = 0; i < outcome->finding_count; i++)
        gb_tape_clear(&outcome->findings[i].said);
    free(outcome->findings);
    gb_tape_clear(&outcome->identity);
    gb_tape_clear(&outcome->result);
    *outcome = (gb_outcome){0};
}

static size_t count_like(const gb_outcome *outcome, const gb_finding *like)
{
    size_t count = 0;
    for (size_t i = 0; i < outcome->finding_count; i++) {
        const gb_finding *other = &outcome->findings[i];
        count +=
            other->code == like->code && other->contained == like->contained && other->fatal == like->fatal;
    }
    return count;
}

/* An approval for one file must not cover the findings of others that were left out. */
static void note_overflow(gb_outcome *outcome, const gb_finding *dropped)
{
    bool noted = dropped->code == GB_NOTE_MORE_FINDINGS;
    gb_finding *last_kept = NULL;
    for (size_t i = 0; i < outcome->finding_count; i++) {
        gb_finding *other = &outcome->findings[i];
        gb_value detail = gb_value_get(gb_tape_root(&other->said), "detail");
        noted |= other->code == GB_NOTE_MORE_FINDINGS && gb_value_is(detail, dropped->code->name);
        if (other->code == dropped->code && other->contained == dropped->contained)
            last_kept = other;
    }
    if (last_kept && strcmp(last_kept->source.hex, dropped->source.hex) != 0)
        last_kept->source = (gb_digest){0};
    if (!noted)
        gb_outcome_find(outcome, GB_NOTE_MORE_FINDINGS, dropped->code->name);
}

const gb_finding *gb_outcome_add(gb_outcome *outcome, gb_finding like, gb_value said)
{
    if (count_like(outcome, &like) >= GB_MAX_FINDINGS_PER_CODE) {
        note_overflow(outcome, &like);
        return NULL;
    }
    gb_finding *findings = reallocarray(outcome->findings, outcome->finding_count + 1, sizeof *findings);
    if (!findings) {
        outcome->out_of_memory = true;
        return NULL;
    }
    outcome->findings = findings;
    gb_finding *added = &findings[outcome->finding_count++];
    *added = like;
    added->said = (gb_tape){0};
    gb_tape_value(&added->said, said);
    outcome->out_of_memory |= added->said.buffer.failed;
    return added;
}

static void add_own(gb_outcome *outcome, gb_finding like, const char *detail)
{
    GB_AUTO(gb_tape) said = {0};
    gb_tape_map(&said);
    gb_put_map(&said, "where");
    gb_tape_end(&said);
    if (detail)
        gb_put_string(&said, "detail", detail);
    gb_tape_end(&said);
    gb_outcome_add(outcome, like, gb_tape_root(&said));
}

void gb_outcome_find(gb_outcome *outcome, const gb_code *code, const char *detail)
{
    add_own(outcome, (gb_finding){.code = code}, detail);
}

void gb_outcome_stop(gb_outcome *outcome, const gb_code *code, const char *detail)
{
    add_own(outcome, (gb_finding){.code = code, .fatal = true}, detail);
}

bool gb_outcome_was_stopped_by(const gb_outcome *outcome, const gb_code *code)
{
    return count_like(outcome, &(gb_finding){.code = code, .fatal = true}) > 0;
}

const gb_finding *gb_outcome_fault(const gb_outcome *outcome)
{
    for (size_t i = 0; i < outcome->finding_count; i++) {
        if (outcome->findings[i].fatal)
            return &outcome->findings[i];
    }
    return NULL;
}

const gb_finding *gb_outcome_worker_fault(const gb_outcome *outcome)
{
    for (size_t i = 0; i < outcome->finding_count; i++) {
        if (gb_code_in_class(outcome->findings[i].code, "worker"))
            return &outcome->findings[i];
    }
    return NULL;
}

gb_value gb_outcome_format(const gb_outcome *outcome)
{
    return gb_value_get(gb_tape_root(&outcome->identity), "format");
}

bool gb_outcome_is_complete(const gb_outcome *outcome)
{
    for (size_t i = 0; i < outcome->finding_count; i++) {
        const gb_finding *finding = &outcome->findings[i];
        bool was_skipped =
            gb_code_in_class(finding->code, "unsupported") || gb_code_in_class(finding->code, "limit");
        if (finding->fatal || was_skipped || (finding->contained && !gb_code_in_class(finding->code, "note")))
            return false;
    }
    return outcome->complete;
}
