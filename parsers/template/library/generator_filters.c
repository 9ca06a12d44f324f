/* The filters that give generators. As in Jinja2, one does nothing, and so cannot fail, until its first item
 * is wanted: it starts by putting its real `advance` in place. */
#include "parsers/template/library/access.h"
#include "parsers/template/library/builtin.h"
#include "parsers/template/values/compare.h"
#include "parsers/template/values/dict.h"
#include "parsers/template/values/iterate.h"
#include "parsers/template/values/number.h"

/* The state of a generator. Its source is the filter's subject, and later an iterator over that. */
enum {
    ARGUMENTS,
    KEYWORDS,
    PATH,
    SEEN = KEYWORDS
};
/* The variants of the filters that take any arguments, and of the others. */
enum {
    MAPS = 1,
    REJECTS = 2,
    BY_ATTRIBUTE = 4
};
enum {
    ITEMS,
    UNIQUE,
    BATCH,
    SLICE
};

static bool go_on(tpl_run *run, tpl_iterator *generator, tpl_advance_function advance, tpl_value *ret_item)
{
    generator->source = tpl_iterate(run, generator->source);
    generator->advance = advance;
    return advance(run, generator, ret_item);
}

static tpl_value argument(const tpl_iterator *generator, size_t position)
{
    tpl_value arguments = generator->state[ARGUMENTS];
    return position < tpl_count(arguments) ? tpl_at(arguments, position) : tpl_missing();
}

/* Applies the filter or test that the argument at `position` names, with the arguments after it. */
static tpl_value apply_named(tpl_run *run, tpl_iterator *generator, size_t position, bool is_filter,
                             tpl_value item)
{
    if (!generator->context)
        generator->context = tpl_need_builtin(run, argument(generator, position), is_filter);
    tpl_value all = generator->state[ARGUMENTS];
    tpl_arguments rest = {all.object->items + position + 1, tpl_count(all) - position - 1,
                          generator->state[KEYWORDS]};
    return tpl_apply(run, generator->context, item, rest);
}

static bool next_unchanged(tpl_run *run, tpl_iterator *generator, tpl_value *ret_item)
{
    return tpl_next(run, generator->source, ret_item);
}

static bool next_mapped(tpl_run *run, tpl_iterator *generator, tpl_value *ret_item)
{
    if (!tpl_next(run, generator->source, ret_item))
        return false;
    if (generator->state[PATH].kind == TPL_MISSING) {
        *ret_item = apply_named(run, generator, 0, true, *ret_item);
    } else {
        tpl_value fallback = tpl_dict_find(run, generator->state[KEYWORDS], GB_LITERAL("default"));
        *ret_item = tpl_follow_path(run, *ret_item, generator->state[PATH], fallback);
    }
    return true;
}

static bool start_map(tpl_run *run, tpl_iterator *generator, tpl_value *ret_item)
{
    if (!tpl_is_true(run, generator->source))
        return false;
    if (argument(generator, 0).kind == TPL_MISSING) {
        tpl_call call = {.all.keywords = generator->state[KEYWORDS]};
        tpl_bind_arguments(run, "map", "attribute default?", &call);
        generator->state[PATH] = tpl_read_path(run, call.at[0]);
    }
    return go_on(run, generator, next_mapped, ret_item);
}

static bool next_selected(tpl_run *run, tpl_iterator *generator, tpl_value *ret_item)
{
    bool rejects = generator->position & REJECTS;
    size_t test_position = generator->position & BY_ATTRIBUTE ? 1 : 0;
    for (size_t mark = tpl_mark(run); tpl_next(run, generator->source, ret_item); tpl_release(run, mark)) {
        tpl_value tested = tpl_follow_path(run, *ret_item, generator->state[PATH], tpl_none());
        if (argument(generator, test_position).kind != TPL_MISSING)
            tested = apply_named(run, generator, test_position, false, tested);
        if (tpl_is_true(run, tested) != rejects)
            return true;
    }
    return false;
}

static bool start_select(tpl_run *run, tpl_iterator *generator, tpl_value *ret_item)
{
    if (!tpl_is_true(run, generator->source))
        return false;
    tpl_value attribute = generator->position & BY_ATTRIBUTE ? argument(generator, 0) : tpl_none();
    if (attribute.kind == TPL_MISSING)
        tpl_fail(run, "selectattr and rejectattr need the name of an attribute");
    generator->state[PATH] = tpl_read_path(run, attribute);
    return go_on(run, generator, next_selected, ret_item);
}

static bool next_unique(tpl_run *run, tpl_iterator *generator, tpl_value *ret_item)
{
    for (size_t mark = tpl_mark(run); tpl_next(run, generator->source, ret_item); tpl_release(run, mark)) {
        tpl_value key = tpl_follow_path(run, *ret_item, generator->state[PATH], tpl_none());
        if (!tpl_is_true(run, argument(generator, 0)))
            key = tpl_without_case(run, key);
        if (tpl_dict_set(run, generator->state[SEEN], key, tpl_none()))
            return true;
    }
    return false;
}

static bool start_unique(tpl_run *run, tpl_iterator *generator, tpl_value *ret_item)
{
    generator->state[PATH] = tpl_read_path(run, argument(generator, 1));
    generator->state[SEEN] = tpl_new(run, TPL_DICT, 0);
    return go_on(run, generator, next_unique, ret_item);
}

static bool start_items(tpl_run *run, tpl_iterator *generator, tpl_value *ret_item)
{
    if (generator->source.kind == TPL_UNDEFINED)
        return false;
    if (generator->source.kind != TPL_DICT)
        tpl_wrong_type(run, "a dict", generator->source);
    generator->source = tpl_as(TPL_ITEMS, generator->source);
    return go_on(run, generator, next_unchanged, ret_item);
}

static bool start_batch(tpl_run *run, tpl_iterator *generator, tpl_value *ret_item)
{
    tpl_value size = argument(generator, 0);
    tpl_value fill = argument(generator, 1);
    tpl_value items = tpl_to_array(run, generator->source);
    tpl_value batches = tpl_new(run, TPL_LIST, 0);
    tpl_value batch = tpl_new(run, TPL_LIST, 0);
    for (size_t i = 0; i < tpl_count(items); i++) {
        if (tpl_equal(run, tpl_int((int64_t)tpl_count(batch)), size)) {
            tpl_push(run, batches, batch);
            batch = tpl_new(run, TPL_LIST, tpl_count(batch));
        }
        tpl_push(run, batch, tpl_at(items, i));
    }
    if (tpl_count(batch) > 0) {
        while (tpl_is_given(fill) && (int64_t)tpl_count(batch) < tpl_need_int(run, size))
            tpl_push(run, batch, fill);
        tpl_push(run, batches, batch);
    }
    generator->source = batches;
    return go_on(run, generator, next_unchanged, ret_item);
}

/* The first slices get one item more, and the others the fill in its place. */
static bool next_slice(tpl_run *run, tpl_iterator *generator, tpl_value *ret_item)
{
    tpl_value items = generator->source;
    int64_t wanted = tpl_need_int(run, argument(generator, 0));
    if (wanted == 0)
        tpl_fail(run, "slice needs at least one slice");
    if ((int64_t)generator->position >= wanted)
        return false;
    size_t number = generator->position++;
    size_t size = tpl_count(items) / (size_t)wanted;
    size_t longer = tpl_count(items) % (size_t)wanted;
    *ret_item = tpl_array(run, TPL_LIST, items.object->items + number * size + GB_MIN(number, longer),
                          size + (number < longer));
    if (number >= longer && tpl_is_given(argument(generator, 1)))
        tpl_push(run, *ret_item, argument(generator, 1));
    return true;
}

static bool start_slice(tpl_run *run, tpl_iterator *generator, tpl_value *ret_item)
{
    generator->source = tpl_to_array(run, generator->source);
    generator->advance = next_slice;
    return next_slice(run, generator, ret_item);
}

/* The variant's flags go into the generator's position. */
static tpl_value filter_variadic(tpl_run *run, const tpl_call *call)
{
    tpl_iterator generator = {
        .source = call->self,
        .state = {tpl_array(run, TPL_TUPLE, call->all.items, call->all.count), call->all.keywords},
        .advance = call->variant & MAPS ? start_map : start_select,
        .position = (size_t)call->variant,
    };
    return tpl_new_iterator(run, generator);
}

static tpl_value filter_fixed(tpl_run *run, const tpl_call *call)
{
    static const tpl_advance_function starts[] = {
        [ITEMS] = start_items,
        [UNIQUE] = start_unique,
        [BATCH] = start_batch,
        [SLICE] = start_slice,
    };
    tpl_value arguments = tpl_pair(run, call->at[0], call->at[1]);
    return tpl_new_iterator(run, (tpl_iterator){call->self, {arguments}, starts[call->variant]});
}

const tpl_builtin tpl_generator_filters[] = {
    {"map", filter_variadic, "*", MAPS},
    {"select", filter_variadic, "*"},
    {"reject", filter_variadic, "*", REJECTS},
    {"selectattr", filter_variadic, "*", BY_ATTRIBUTE},
    {"rejectattr", filter_variadic, "*", BY_ATTRIBUTE | REJECTS},
    {"items", filter_fixed, "", ITEMS},
    {"unique", filter_fixed, "case_sensitive? attribute?", UNIQUE},
    {"batch", filter_fixed, "linecount fill_with?", BATCH},
    {"slice", filter_fixed, "slices fill_with?", SLICE},
    {0},
};
