/* The steps for cards, for files that are not data, and for merging shapes. */
#include "parsers/upload/steps.h"

#include "parsers/document/card.h"
#include "parsers/document/fault.h"
#include "parsers/document/text.h"
#include "parsers/upload/shard.h"
#include "worker/wire/families/table.h"
#include "worker/wire/families/upload.h"

static bool open_file(gb_parse *parse, gb_source *source, gb_member member, gb_tape *nested)
{
    gb_sample sample;
    if (!gb_sample_take(parse, source, &sample))
        return false;
    if (gb_sample_is_lfs_pointer(&sample))
        return gb_fail(parse, GB_UNSUPPORTED_LFS_POINTER, NULL, NULL);
    member.path = parse->name;
    return gb_open_member(parse, &member, source, nested);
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

bool gb_step_open_file(gb_parse *parse, gb_source *source, gb_member member)
{
    GB_AUTO(gb_tape) nested = {0};
    if (!open_file(parse, source, member, &nested))
        return false;
    gb_put_value(&parse->result, "format", gb_value_get(gb_tape_root(&nested), "format"));
    gb_put_uint(&parse->result, "hooks", count_hooks(gb_tape_root(&nested)));
    return true;
}

static bool read_card(gb_parse *parse, gb_source *source)
{
    return gb_card_read(parse, source, gb_value_bool(gb_value_get(parse->session->task->extra, "bare")),
                        parse->context);
}

bool gb_card_step(gb_parse *parse, gb_source *source)
{
    static const gb_format card = {.name = "card", .parse = read_card};
    GB_AUTO(gb_tape) metadata = {0};
    GB_AUTO(gb_tape) nested = {0};
    if (!open_file(parse, source, (gb_member){.essential = true, .format = &card, .context = &metadata},
                   &nested))
        return false;
    gb_value configs = gb_value_get(gb_tape_root(&metadata), "configs");
    gb_tape_map(&parse->result);
    if (gb_value_present(configs))
        gb_put_value(&parse->result, "configs", configs);
    gb_tape_end(&parse->result);
    return true;
}

/* A host may store an upload under any name, so a script is known by the builder that it defines too. */
static bool check_script(gb_parse *parse, gb_source *source)
{
    static const char *const builders[] = {"GeneratorBasedBuilder", "ArrowBasedBuilder", "BeamBasedBuilder",
                                           "FolderBasedBuilder", "DatasetBuilder"};
    gb_bytes text;
    if (!gb_source_view(source, &text))
        return false;
    for (size_t i = 0; i < GB_COUNT(builders); i++) {
        size_t at = gb_text_find(text, builders[i]);
        if (at != SIZE_MAX) {
            gb_find(parse, GB_CODE_EXEC_LOADER_SCRIPT, GB_AT(.line = gb_text_place(text, at).line),
                    "it uses %s", builders[i]);
            return true;
        }
    }
    gb_find(parse, GB_NOTE_SCRIPT, NULL, NULL);
    return true;
}

/* As with a member of an archive, a way out rejects the upload, and any other fault stays with the file. */
bool gb_inspect_step(gb_parse *parse, gb_source *source)
{
    GB_AUTO(gb_shard) shard = {0};
    gb_member member = {.essential = gb_value_bool(gb_value_get(parse->session->task->extra, "essential"))};
    if (gb_name_has_suffix(parse->name, ".py") && !check_script(parse, source))
        return false;
    if (gb_path_is_metadata(parse->name)) {
        gb_shard_init(&shard, (gb_value){0});
        member = (gb_member){.format = &gb_table_reader, .context = &shard};
    }
    gb_tape_map(&parse->result);
    if (!gb_step_open_file(parse, source, member))
        return false;
    gb_tape_end(&parse->result);
    return true;
}

static void drop_frames(void *context, gb_bytes piece)
{
    (void)context;
    (void)piece;
}

/* Merges the first `count` shapes and reports nothing. After a failure, `rejection` says why. */
static bool can_merge(const gb_parse *parse, gb_value shapes, size_t count, gb_tape *rejection)
{
    GB_AUTO(gb_tape) first = {0};
    GB_AUTO(gb_tape) merged = {0};
    gb_session session = {.task = parse->session->task, .sink.write = drop_frames};
    gb_parse trial = {.session = &session, .limits = parse->limits};
    gb_tape_list(&first);
    for (gb_iter items = gb_value_iter(shapes); count > 0; count--)
        gb_tape_value(&first, gb_iter_next(&items));
    gb_tape_end(&first);
    bool merges = gb_shapes_merge(&trial, gb_tape_root(&first), &merged);
    if (!merges) {
        gb_tape_reset(rejection);
        gb_tape_value(rejection, gb_tape_root(&trial.rejection));
    }
    gb_tape_clear(&trial.rejection);
    gb_region_clear(&trial.region);
    gb_buffer_clear(&session.sent);
    return merges;
}

/* Among thousands of shards, the useful answer is the first that does not go with those before it. */
static bool check_shapes(gb_parse *parse, gb_value shapes, gb_value files)
{
    GB_AUTO(gb_tape) rejection = {0};
    size_t bad = gb_value_size(shapes);
    if (can_merge(parse, shapes, bad, &rejection))
        return true;
    for (size_t good = 0; bad - good > 1;) {
        size_t middle = good + (bad - good) / 2;
        if (can_merge(parse, shapes, middle, &rejection))
            good = middle;
        else
            bad = middle;
    }
    gb_value found = gb_tape_root(&rejection);
    gb_where where = {
        .member = gb_value_bytes(gb_value_item(files, bad - 1)),
        .object = gb_value_bytes(gb_value_get(gb_value_get(found, "where"), "object")),
    };
    return gb_fail(parse, GB_UNSUPPORTED_SCHEMA_MISMATCH, &where, "%s",
                   gb_value_text(gb_value_get(found, "detail")));
}

bool gb_merge_step(gb_parse *parse, gb_source *source)
{
    (void)source;
    gb_value request = parse->session->task->extra;
    gb_value shapes = gb_value_get(request, "shapes");
    gb_tape_map(&parse->result);
    gb_tape_string(&parse->result, "shape");
    if (!check_shapes(parse, shapes, gb_value_get(request, "files")) ||
        !gb_shapes_merge(parse, shapes, &parse->result))
        return false;
    gb_tape_end(&parse->result);
    return true;
}
