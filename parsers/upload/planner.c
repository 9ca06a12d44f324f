/* The planner's first rounds: the files that describe the upload are read, and then it is laid out. */
#include "parsers/upload/planner.h"

#include "parsers/upload/media/split.h"
#include "parsers/upload/saved.h"
#include "parsers/upload/steps.h"
#include "worker/wire/families/upload.h"

static void take_descriptions(const gb_round *round, gb_value *contents)
{
    static const uint8_t null[] = {GB_NULL};
    for (gb_iter earlier = gb_value_iter(gb_value_get(round->state, "descriptions")); earlier.left > 0;) {
        size_t file = gb_value_uint(gb_iter_next(&earlier));
        contents[file] = gb_iter_next(&earlier);
    }
    GB_EACH_ITEM (answer, round->answers) {
        gb_value content = gb_value_get(gb_value_get(answer, "result"), "content");
        contents[gb_value_uint(gb_value_get(answer, "tag"))] =
            gb_value_present(content) ? content : (gb_value){null};
    }
}

static void write_state(const gb_round *round, const gb_value *contents, gb_tape *out)
{
    gb_tape_map(out);
    gb_put_list(out, "descriptions");
    for (size_t i = 0; i < round->listing.count; i++) {
        if (!gb_value_present(contents[i]))
            continue;
        gb_tape_uint(out, i);
        gb_tape_value(out, contents[i]);
    }
    gb_tape_end(out);
    gb_tape_end(out);
}

static void ask_for_descriptions(gb_round *round, const gb_value *contents)
{
    for (size_t i = 0; i < round->listing.count; i++) {
        if (gb_value_present(contents[i]) || !gb_path_describes(round->listing.paths[i]))
            continue;
        gb_tape *out = gb_round_add_step(round, GB_STEP_DESCRIPTION, i);
        gb_put_uint(out, "tag", i);
        gb_tape_end(out);
    }
}

static bool follow_layout(gb_round *round, gb_value layout, gb_value saved)
{
    if (gb_round_option(round, "split"))
        return gb_page_round(round, layout);
    return gb_dataset_round(round, layout, saved);
}

static bool begin_reading(const gb_descriptions *descriptions, gb_value layout)
{
    GB_AUTO(gb_tape) saved = {0};
    gb_round *round = descriptions->round;
    if (!gb_round_option(round, "split"))
        gb_saved_write(descriptions, layout, &saved);
    round->answers = (gb_value){0};
    return follow_layout(round, layout, gb_tape_root(&saved));
}

static bool describe(gb_round *round)
{
    GB_AUTO(gb_tape) out = {0};
    gb_value *contents = gb_region_alloc(&round->parse->region, round->listing.count, sizeof *contents);
    take_descriptions(round, contents);
    ask_for_descriptions(round, contents);
    if (!gb_round_has_steps(round) && !gb_layout_write(&(gb_descriptions){round, contents}, &out))
        return false;
    if (!gb_round_has_steps(round))
        return begin_reading(&(gb_descriptions){round, contents}, gb_tape_root(&out));
    gb_tape_reset(&out);
    write_state(round, contents, &out);
    gb_round_go_on(round, &out);
    return true;
}

bool gb_planner_step(gb_parse *parse, gb_source *source)
{
    (void)source;
    GB_AUTO(gb_round) round;
    gb_round_init(&round, parse);
    gb_value layout = gb_value_get(round.state, "layout");
    if (!gb_round_can_give_media(&round))
        return false;
    if (!gb_value_present(layout))
        return describe(&round);
    return follow_layout(&round, layout, gb_value_get(round.state, "saved"));
}
