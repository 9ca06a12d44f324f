#include "parsers/upload/file.h"

#include "parsers/core/decoders.h"
#include "parsers/upload/media/strangers.h"
#include "parsers/upload/round.h"
#include "parsers/upload/shard.h"
#include "worker/wire/families/upload.h"

bool gb_step_open(gb_parse *parse, gb_source *source, gb_member member, gb_tape *nested)
{
    gb_sample sample;
    if (!gb_sample_take(parse, source, &sample))
        return false;
    if (gb_sample_is_lfs_pointer(&sample))
        return gb_fail(parse, GB_UNSUPPORTED_LFS_POINTER, NULL, NULL);
    gb_strangers_check_name(parse, sample.head);
    member.path = parse->name;
    if (!gb_open_member(parse, &member, source, nested))
        return false;
    /* A cell may name a card or a shard too, and no other step looks at those. The planner judges texts. */
    bool tells_planner = member.context.shard && member.context.shard->has_postscript;
    if (member.format && parse->session->has_postscript && !tells_planner)
        gb_doubt_media(parse, NULL);
    return true;
}

/* A package inside a plain archive counts too. */
static uint64_t count_hooks(gb_value nested)
{
    gb_value result = gb_value_get(nested, "result");
    uint64_t count = gb_value_size(gb_value_get(gb_value_get(result, "package"), "hooks"));
    GB_EACH_ITEM (member, gb_value_get(result, "members"))
        count += count_hooks(gb_value_get(member, "nested"));
    return count;
}

bool gb_step_open_nested(gb_parse *parse, gb_source *source, gb_member member, gb_tape *nested)
{
    if (!gb_step_open(parse, source, member, nested))
        return false;
    gb_put_value(&parse->result, "format", gb_value_get(gb_tape_root(nested), "format"));
    gb_put_uint(&parse->result, "hooks", count_hooks(gb_tape_root(nested)));
    return true;
}

bool gb_step_open_file(gb_parse *parse, gb_source *source, gb_member member)
{
    GB_AUTO(gb_tape) nested = {0};
    return gb_step_open_nested(parse, source, member, &nested);
}
