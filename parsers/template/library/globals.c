/* The functions that every template can call, and those that transformers adds. */
#include "parsers/template/library/builtin.h"
#include "parsers/template/values/dict.h"
#include "parsers/template/values/iterate.h"
#include "parsers/template/values/print.h"
#include "parsers/template/values/text.h"

static tpl_value make_range(tpl_run *run, const tpl_call *call)
{
    bool has_start = call->at[1].kind != TPL_MISSING;
    int64_t start = has_start ? tpl_need_range_bound(run, call->at[0]) : 0;
    int64_t stop = tpl_need_range_bound(run, call->at[has_start]);
    int64_t step = tpl_need_range_bound(run, tpl_or(call->at[2], tpl_int(1)));
    if (step == 0)
        tpl_fail(run, "a range's step cannot be zero");
    return tpl_new_range(run, start, stop, step);
}

static tpl_value make_dict(tpl_run *run, const tpl_call *call)
{
    tpl_value dict = tpl_new(run, TPL_DICT, 2 * tpl_keyword_count(call->all));
    if (call->all.count > 1)
        tpl_fail(run, "dict and namespace take at most one argument without a keyword");
    if (call->all.count == 1)
        tpl_dict_update(run, dict, call->all.items[0]);
    for (size_t i = 0; i < tpl_keyword_count(call->all); i++)
        tpl_dict_set(run, dict, tpl_key_at(call->all.keywords, i), tpl_value_at(call->all.keywords, i));
    return tpl_as((tpl_kind)call->variant, dict);
}

static tpl_value make_cycler(tpl_run *run, const tpl_call *call)
{
    if (call->all.count == 0 || tpl_keyword_count(call->all) > 0)
        tpl_fail(run, "cycler takes one or more values, and no keyword");
    return tpl_as(TPL_CYCLER,
                  tpl_pair(run, tpl_array(run, TPL_TUPLE, call->all.items, call->all.count), tpl_int(0)));
}

static tpl_value make_joiner(tpl_run *run, const tpl_call *call)
{
    return tpl_as(TPL_JOINER, tpl_pair(run, tpl_or(call->at[0], tpl_string(run, ", ")), tpl_bool(false)));
}

const tpl_builtin tpl_globals[] = {
    {"range", make_range, "start stop? step? /"},
    {"dict", make_dict, "*", TPL_DICT},
    {"namespace", make_dict, "*", TPL_NAMESPACE},
    {"cycler", make_cycler, "*"},
    {"joiner", make_joiner, "sep?"},
    {"lipsum"},
    {0},
};

static tpl_value raise_exception(tpl_run *run, const tpl_call *call)
{
    gb_bytes message = tpl_bytes(tpl_to_text(run, call->at[0]));
    tpl_fail(run, "raise_exception: %.*s", TPL_SHOWN(message));
}

/* `directive` is a percent sign, its flags and width, and a letter. */
static void add_time_field(tpl_run *run, tpl_value out, gb_bytes directive)
{
    char field[256];
    /* The time has no zone and no fraction, and Python fills these in itself. */
    if (gb_bytes_is(directive, "%z") || gb_bytes_is(directive, "%Z"))
        return;
    if (gb_bytes_is(directive, "%f")) {
        tpl_add_string(run, out, "000000");
        return;
    }
    tpl_spend(run, 4, TPL_STEP_COST);
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wformat-nonliteral"
    size_t size = strftime(field, sizeof field, tpl_c_string(run, directive), &run->now);
#pragma GCC diagnostic pop
    tpl_add(run, out, gb_bytes_at(field, size));
}

static bool is_time_flag(uint32_t c)
{
    return tpl_is_one_of(c, "_-^#EO") || tpl_is_ascii_digit(c);
}

static tpl_value strftime_now(tpl_run *run, const tpl_call *call)
{
    gb_bytes format = tpl_scan(run, tpl_need_text(run, call->at[0]));
    tpl_value out = tpl_new_text(run);
    size_t done = 0;
    for (size_t sign; (sign = tpl_find(run, format, GB_LITERAL("%"), done)) != TPL_NOT_FOUND;) {
        tpl_add(run, out, tpl_between(format, done, sign));
        done = tpl_skip(format, sign + 1, is_time_flag);
        done += tpl_is_ascii_letter(tpl_byte_at(format, done)) || tpl_byte_at(format, done) == '%';
        add_time_field(run, out, tpl_between(format, sign, done));
    }
    tpl_add(run, out, tpl_from(format, done));
    return out;
}

const tpl_builtin tpl_chat_globals[] = {
    {"raise_exception", raise_exception, "message"},
    {"strftime_now", strftime_now, "format"},
    {0},
};
