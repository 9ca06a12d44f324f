#include "worker/wire/policy_rule.h"

#include "worker/wire/digits.h"
#include "worker/wire/frame.h"
#include "worker/wire/limits.h"

static const gb_rule short_text_rule = {.kind = GB_RULE_TEXT, .max_size = GB_MAX_DETAIL_BYTES};
static const gb_rule ruling_rule = {.kind = GB_RULE_WORD,
                                    .words = (const char *const[]){"reject", "note", NULL}};

static const gb_rule_field approval_fields[] = {
    {"code", &short_text_rule, 0, "The one code that is waived"},
    {"sha256", &gb_digest_rule, 0, "The one artifact that it is waived for"},
    {"approver", &short_text_rule, 0, "Who decided"},
    {"reason", &short_text_rule, 0, "Why"},
    {"expires", &short_text_rule, 0, "The last day, in UTC"},
    {0},
};
static const gb_rule approval_rule = GB_RECORD(approval_fields);

static const gb_rule_field policy_fields[] = {
    {"version", GB_WORDS(GB_POLICY_VERSION), 0, "The version of this format"},
    {"mode", GB_WORDS("enforce", "report-only"), GB_OPTIONAL, "Whether a rejection blocks"},
    {"limits", GB_MAP_OF(&short_text_rule), GB_OPTIONAL, "Budgets"},
    {"formats", GB_LIST_OF(&gb_format_rule), GB_OPTIONAL, "The formats that are allowed"},
    {"codes", GB_MAP_OF(&ruling_rule), GB_OPTIONAL, "Rulings by code or class"},
    {"incomplete", &ruling_rule, GB_OPTIONAL, "The ruling on a scan that is not complete"},
    {"install_hooks", &ruling_rule, GB_OPTIONAL, "The ruling on a package that runs code"},
    {"approvals", GB_LIST_OF(&approval_rule), GB_OPTIONAL, "Exceptions"},
    {0},
};
const gb_rule gb_policy_rule = GB_RECORD(policy_fields);

const char *gb_policy_limit_problem(gb_bytes setting, gb_bytes value)
{
    gb_limits limits;
    const gb_limit *limit = gb_limit_find(setting);
    if (!limit)
        return "there is no such limit";
    return gb_limit_set(&limits, limit, value)
               ? NULL
               : "a limit is a positive number in range, perhaps with K, M or G";
}

/* A code, or the first code of a class. */
static const gb_code *code_named(gb_bytes name)
{
    for (const gb_code *const *code = gb_codes; *code; code++) {
        if (gb_bytes_equal(name, gb_bytes_at((*code)->name, strcspn((*code)->name, "."))))
            return *code;
    }
    return gb_code_find(name);
}

static bool always_stops(const gb_code *code)
{
    return gb_code_in_class(code, "limit") ||
           (gb_code_is_reserved(code) && !gb_code_in_class(code, "policy"));
}

#define NOT_WAIVABLE "this means that the file was not scanned, which cannot be waived"

const char *gb_policy_ruling_problem(gb_bytes name, gb_bytes ruling)
{
    const gb_code *code = code_named(name);
    if (!code)
        return "there is no such code or class";
    return always_stops(code) && gb_bytes_is(ruling, "note") ? NOT_WAIVABLE : NULL;
}

static bool is_date(gb_bytes text)
{
    static const uint8_t month_days[] = {31, 29, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
    uint64_t year;
    uint64_t month;
    uint64_t day;
    return text.size == 10 && text.data[4] == '-' && text.data[7] == '-' &&
           gb_digits_parse(gb_bytes_slice(text, 0, 4), &year) &&
           gb_digits_parse(gb_bytes_slice(text, 5, 2), &month) && month >= 1 && month <= 12 &&
           gb_digits_parse(gb_bytes_slice(text, 8, 2), &day) && day >= 1 && day <= month_days[month - 1];
}

const char *gb_policy_approval_problem(gb_bytes key, gb_bytes value)
{
    if (gb_bytes_is(key, "expires"))
        return is_date(value) ? NULL : "a date is written YYYY-MM-DD";
    if (!gb_bytes_is(key, "code"))
        return value.size > 0 ? NULL : "this cannot be empty";
    const gb_code *code = gb_code_find(value);
    if (!code)
        return "there is no such code";
    return always_stops(code) ? NOT_WAIVABLE : NULL;
}
