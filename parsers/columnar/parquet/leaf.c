#include "parsers/columnar/parquet/leaf.h"

#include "parsers/columnar/bits.h"

/* The levels of up to GB_PARQUET_STEP entries. */
typedef struct {
    const uint8_t *repetitions;
    const uint8_t *definitions;
    size_t count;
} entries;

/* Fewer items than this in one run are not worth a step of their own. */
#define LONG_RUN 32

static const uint8_t zeros[GB_PARQUET_STEP];

static bool is_first_child(const gb_parquet_node *node)
{
    return node == node->parent->children;
}

static gb_builder *builder_of(const gb_parquet_node *node, gb_builder *column)
{
    if (!node->parent->parent)
        return column;
    return &builder_of(node->parent, column)->children[node - node->parent->children];
}

/* `outermost` is the last node that the leaf builds itself. */
static void find_shared_lists(gb_parquet_leaf *leaf, gb_region *region, const gb_parquet_node *outermost,
                              gb_builder *column)
{
    leaf->shared = gb_region_alloc(region, outermost->levels.repetition, sizeof *leaf->shared);
    for (const gb_parquet_node *above = outermost->parent; above->parent; above = above->parent) {
        if (above->field->type != GB_TYPE_STRUCT)
            leaf->shared[leaf->shared_count++].target = (gb_parquet_target){above, builder_of(above, column)};
    }
}

void gb_parquet_leaf_init(gb_parquet_leaf *leaf, gb_region *region, const gb_parquet_node *node,
                          gb_builder *builder)
{
    *leaf = (gb_parquet_leaf){.own = {node, builder ? builder_of(node, builder) : NULL}};
    leaf->item_levels = gb_region_alloc(region, (size_t)node->levels.repetition + 1, 1);
    for (const gb_parquet_node *above = node; above->parent; above = above->parent)
        leaf->item_levels[above->levels.repetition] = above->levels.slot;
    if (!builder)
        return;
    for (const gb_parquet_node *at = node; at->parent->parent && is_first_child(at); at = at->parent)
        leaf->enclosing_count++;
    leaf->enclosing = gb_region_alloc(region, leaf->enclosing_count, sizeof *leaf->enclosing);
    for (size_t i = 0; i < leaf->enclosing_count; i++) {
        node = node->parent;
        leaf->enclosing[i] = (gb_parquet_target){node, builder_of(node, builder)};
    }
    if (node->bears_on_paths)
        find_shared_lists(leaf, region, node, builder);
}

static void close_at(gb_parquet_leaf *leaf, gb_parquet_mark mark)
{
    leaf->resume = mark;
    leaf->pages.entries = 0;
    leaf->used = 0;
    leaf->ahead_start = 0;
    leaf->ahead_end = 0;
}

bool gb_parquet_leaf_start(gb_parquet_leaf *leaf, gb_parquet_file *file, const gb_parquet_chunk *chunk)
{
    if (!gb_parquet_pages_start(&leaf->pages, file, leaf->own.node, chunk))
        return false;
    close_at(leaf, (gb_parquet_mark){leaf->pages.next});
    leaf->last_definition = 0;
    return true;
}

static gb_parquet_mark mark_of(const gb_parquet_leaf *leaf)
{
    if (leaf->pages.entries == 0)
        return leaf->resume;
    if (leaf->used == leaf->pages.entries)
        return (gb_parquet_mark){leaf->pages.next};
    return (gb_parquet_mark){leaf->pages.current, leaf->used};
}

void gb_parquet_leaf_undo(gb_parquet_leaf *leaf)
{
    close_at(leaf, leaf->batch_start);
}

void gb_parquet_leaf_release(gb_parquet_leaf *leaf)
{
    close_at(leaf, mark_of(leaf));
    gb_parquet_pages_release(&leaf->pages);
    gb_buffer_clear(&leaf->ahead);
}

static bool is_at_end(const gb_parquet_leaf *leaf)
{
    return mark_of(leaf).page.entries_left == 0;
}

bool gb_parquet_leaf_finish(const gb_parquet_leaf *leaf)
{
    return is_at_end(leaf) ||
           gb_parquet_pages_refuse(&leaf->pages, "a column has more rows than its row group");
}

static bool read_levels(gb_parquet_leaf *leaf, gb_runs *runs, uint8_t largest, size_t count, uint8_t *out)
{
    if (largest == 0) {
        memset(out, 0, count);
        return true;
    }
    return gb_runs_read_small(runs, count, largest, out) ||
           gb_parquet_pages_refuse(&leaf->pages, "the levels of a page are damaged or too few");
}

static bool skip_entries(gb_parquet_leaf *leaf, size_t count)
{
    gb_parquet_pages *pages = &leaf->pages;
    const gb_parquet_levels levels = leaf->own.node->levels;
    uint8_t passed[GB_PARQUET_STEP];
    for (size_t step = 0; leaf->used < count; leaf->used += step) {
        size_t present = step = GB_MIN(count - leaf->used, GB_PARQUET_STEP);
        if (levels.repetition > 0 && !read_levels(leaf, &pages->repetitions, levels.repetition, step, passed))
            return false;
        if (levels.defined > 0 && !gb_runs_accept(&pages->definitions, step, levels.defined)) {
            if (!read_levels(leaf, &pages->definitions, levels.defined, step, passed))
                return false;
            for (size_t i = 0; i < step; i++)
                present -= passed[i] != levels.defined;
        }
        if (!gb_parquet_values_skip(&pages->values, present))
            return gb_parquet_pages_refuse(pages, gb_parquet_values_damaged);
    }
    return true;
}

/* Makes sure that a page is open, and has an entry left. */
static bool have_entries(gb_parquet_leaf *leaf)
{
    if (leaf->used < leaf->pages.entries)
        return true;
    if (is_at_end(leaf))
        return gb_parquet_pages_refuse(&leaf->pages, "a column has fewer rows than its row group");
    gb_parquet_mark mark = mark_of(leaf);
    leaf->pages.next = mark.page;
    leaf->used = 0;
    return gb_parquet_pages_open(&leaf->pages) && skip_entries(leaf, mark.entries);
}

/* Gives a flag for each value of a field that starts among the entries, which says whether it is not null. */
static size_t find_values(gb_parquet_levels levels, entries from, uint8_t *flags)
{
    size_t count = 0;
    for (size_t i = 0; i < from.count; i++) {
        flags[count] = from.definitions[i] >= levels.defined;
        count += (from.repetitions[i] <= levels.repetition) & (from.definitions[i] >= levels.slot);
    }
    return count;
}

/* The first items may belong to a list that is already in the builder. */
static void count_items(const gb_parquet_target *list, entries from, size_t count)
{
    const gb_parquet_levels own = list->node->levels;
    const gb_parquet_levels item = list->node->children->levels;
    int32_t *end = gb_extend_offsets(list->builder, count) - 1;
    int32_t items = *end;
    for (size_t i = 0; i < from.count; i++) {
        end += (from.repetitions[i] <= own.repetition) & (from.definitions[i] >= own.slot);
        items += (from.repetitions[i] <= item.repetition) & (from.definitions[i] >= item.slot);
        *end = items;
    }
}

static bool starts_alike(gb_parquet_shared_list *list, entries from)
{
    const gb_parquet_levels own = list->target.node->levels;
    const gb_parquet_levels item = list->target.node->children->levels;
    const gb_builder *built = list->target.builder;
    const int32_t *starts = (const int32_t *)(const void *)built->offsets.data;
    for (size_t i = 0; i < from.count; i++) {
        if (from.repetitions[i] <= own.repetition && from.definitions[i] >= own.slot) {
            if (list->lists == built->length || (size_t)starts[list->lists] != list->items)
                return false;
            list->lists++;
        }
        list->items += from.repetitions[i] <= item.repetition && from.definitions[i] >= item.slot;
    }
    return true;
}

/* Readers pair the items of two leaves afresh in each batch. If the leaves disagree on where lists start,
 * a reader with other batches than ours finds a path beside other bytes, or beside none. */
static void compare_shared_lists(gb_parquet_leaf *leaf, entries from)
{
    for (size_t i = 0; i < leaf->shared_count; i++) {
        if (starts_alike(&leaf->shared[i], from))
            continue;
        gb_parquet_doubt(leaf->pages.file->parse, leaf->own.node,
                         "another column gives its lists other lengths");
        leaf->shared_count = 0;
    }
}

static bool add_entries(gb_parquet_leaf *leaf, entries from)
{
    uint8_t flags[GB_PARQUET_STEP];
    compare_shared_lists(leaf, from);
    size_t count = find_values(leaf->own.node->levels, from, flags);
    if (!gb_parquet_fill(&leaf->pages, leaf->own.builder, flags, count, gb_count_flags(flags, count)))
        return false;
    for (size_t i = 0; i < leaf->enclosing_count; i++) {
        const gb_parquet_target *target = &leaf->enclosing[i];
        bool is_list = target->node->field->type != GB_TYPE_STRUCT;
        count = find_values(target->node->levels, from, flags);
        if (!gb_meter_take(&leaf->pages.file->meter, count, is_list ? sizeof(int32_t) : 1))
            return false;
        if (is_list)
            count_items(target, from, count);
        gb_put_validity(target->builder, target->builder->length, flags, count);
        target->builder->length += count;
    }
    return true;
}

/* With no list above the leaf, each entry is a row. */
static bool read_flat_step(gb_parquet_leaf *leaf, size_t count)
{
    gb_parquet_pages *pages = &leaf->pages;
    uint8_t defined = leaf->own.node->levels.defined;
    uint8_t definitions[GB_PARQUET_STEP];
    if (defined == 0 || gb_runs_accept(&pages->definitions, count, defined)) {
        for (size_t i = 0; i < leaf->enclosing_count; i++)
            leaf->enclosing[i].builder->length += count;
        return gb_meter_take(&pages->file->meter, count, leaf->enclosing_count) &&
               gb_parquet_fill(pages, leaf->own.builder, NULL, count, count);
    }
    if (!read_levels(leaf, &pages->definitions, defined, count, definitions))
        return false;
    if (defined > 1 || leaf->enclosing_count > 0)
        return add_entries(leaf, (entries){zeros, definitions, count});
    return gb_parquet_fill(pages, leaf->own.builder, definitions, count, gb_count_flags(definitions, count));
}

static bool read_flat(gb_parquet_leaf *leaf, size_t rows)
{
    while (rows > 0) {
        if (!have_entries(leaf))
            return false;
        size_t step = GB_MIN(GB_MIN(rows, leaf->pages.entries - leaf->used), GB_PARQUET_STEP);
        if (!read_flat_step(leaf, step))
            return false;
        leaf->used += step;
        rows -= step;
    }
    return true;
}

/* An entry that continues a list must be an item of it, and so must the entry before. */
static bool check_continuations(gb_parquet_leaf *leaf, entries from)
{
    const uint8_t *item_levels = leaf->item_levels;
    uint8_t last = leaf->last_definition;
    bool is_stray = false;
    for (size_t i = 0; i < from.count; i++) {
        is_stray |= GB_MIN(last, from.definitions[i]) < item_levels[from.repetitions[i]];
        last = from.definitions[i];
    }
    leaf->last_definition = last;
    return !is_stray || gb_parquet_pages_refuse(&leaf->pages, "an entry continues a list that has not begun");
}

static entries entries_ahead(const gb_parquet_leaf *leaf)
{
    const uint8_t *repetitions = leaf->ahead.data + leaf->ahead_start;
    return (entries){repetitions, repetitions + leaf->ahead_end, leaf->ahead_end - leaf->ahead_start};
}

static bool look_ahead(gb_parquet_leaf *leaf, size_t most)
{
    gb_parquet_pages *pages = &leaf->pages;
    const gb_parquet_levels levels = leaf->own.node->levels;
    size_t count = GB_MIN(pages->entries - leaf->used, most);
    leaf->ahead.size = 0;
    uint8_t *out = gb_buffer_extend(&leaf->ahead, 2 * count);
    leaf->ahead_start = 0;
    leaf->ahead_end = count;
    return read_levels(leaf, &pages->repetitions, levels.repetition, count, out) &&
           read_levels(leaf, &pages->definitions, levels.defined, count, out + count) &&
           check_continuations(leaf, entries_ahead(leaf));
}

/* How many of the entries come before the start of a row that is not wanted. */
static size_t take_rows(entries from, size_t *rows)
{
    size_t left = *rows;
    size_t count = 0;
    for (; count < from.count && (left > 0 || from.repetitions[count] != 0); count++)
        left -= from.repetitions[count] == 0;
    *rows = left;
    return count;
}

/* Most of a long list, such as tokens or an embedding, is a run of entries that each add a value to the
 * innermost list. This passes their levels without decoding them, and gives their number, or 0. */
static size_t pass_long_run(gb_parquet_leaf *leaf)
{
    gb_parquet_pages *pages = &leaf->pages;
    const gb_parquet_levels levels = leaf->own.node->levels;
    size_t continuing = gb_runs_repeats(&pages->repetitions, levels.repetition);
    size_t defined = gb_runs_repeats(&pages->definitions, levels.defined);
    size_t count = GB_MIN(GB_MIN(continuing, defined), GB_MIN(pages->entries - leaf->used, GB_PARQUET_STEP));
    if (count < LONG_RUN || leaf->last_definition < levels.slot ||
        !gb_runs_accept(&pages->repetitions, count, levels.repetition) ||
        !gb_runs_accept(&pages->definitions, count, levels.defined))
        return 0;
    leaf->last_definition = levels.defined;
    leaf->used += count;
    return count;
}

/* Adds a run of values to the innermost list, with the structs that lie between the two. */
static bool add_items(gb_parquet_leaf *leaf, size_t count)
{
    if (!gb_parquet_fill(&leaf->pages, leaf->own.builder, NULL, count, count))
        return false;
    for (size_t i = 0; i < leaf->enclosing_count; i++) {
        gb_builder *builder = leaf->enclosing[i].builder;
        if (builder->field->type != GB_TYPE_STRUCT) {
            gb_extend_offsets(builder, 0)[-1] += (int32_t)count;
            return true;
        }
        if (!gb_meter_take(&leaf->pages.file->meter, count, 1))
            return false;
        builder->length += count;
    }
    if (leaf->shared_count > 0)
        leaf->shared[0].items += count;
    return true;
}

static bool read_repeated(gb_parquet_leaf *leaf, size_t rows)
{
    size_t step = GB_PARQUET_STEP;
    while (rows > 0 || !is_at_end(leaf)) {
        if (leaf->ahead_start == leaf->ahead_end) {
            if (!have_entries(leaf))
                return false;
            size_t run = pass_long_run(leaf);
            if (run > 0 ? !add_items(leaf, run) : !look_ahead(leaf, step))
                return false;
            /* After one long list comes another, so look only a little past its start. */
            step = run > 0 ? LONG_RUN : GB_PARQUET_STEP;
            continue;
        }
        entries from = entries_ahead(leaf);
        from.count = take_rows(from, &rows);
        if (from.count == 0)
            return true;
        if (!add_entries(leaf, from))
            return false;
        leaf->ahead_start += from.count;
        leaf->used += from.count;
    }
    return true;
}

bool gb_parquet_leaf_read(gb_parquet_leaf *leaf, size_t rows)
{
    leaf->batch_start = mark_of(leaf);
    for (size_t i = 0; i < leaf->shared_count; i++)
        leaf->shared[i] = (gb_parquet_shared_list){leaf->shared[i].target};
    return leaf->own.node->levels.repetition == 0 ? read_flat(leaf, rows) : read_repeated(leaf, rows);
}

/* Only its levels say where a row starts. */
static bool skip_repeated(gb_parquet_leaf *leaf, size_t rows)
{
    uint8_t repetitions[GB_PARQUET_STEP];
    for (size_t count = 0, passed = 0; passed == count; leaf->used += passed) {
        if (!have_entries(leaf))
            return false;
        count = GB_MIN(leaf->pages.entries - leaf->used, GB_PARQUET_STEP);
        if (!read_levels(leaf, &leaf->pages.repetitions, leaf->own.node->levels.repetition, count,
                         repetitions))
            return false;
        passed = take_rows((entries){repetitions, .count = count}, &rows);
    }
    close_at(leaf, mark_of(leaf));
    return true;
}

bool gb_parquet_leaf_skip(gb_parquet_leaf *leaf, uint64_t rows)
{
    if (leaf->own.node->levels.repetition > 0)
        return skip_repeated(leaf, rows);
    if (!gb_parquet_pages_pass(&leaf->pages, &rows))
        return false;
    close_at(leaf, (gb_parquet_mark){leaf->pages.next, rows});
    return true;
}
