#include "parsers/upload/declarations.h"

#include "parsers/table/feature.h"
#include "parsers/upload/misreading.h"

typedef struct {
    const gb_declarer *declarer;
    gb_value own; /* the config's */
    gb_value applied;
    gb_tape with_files; /* an open list */
    gb_name_index seen;
} search;

static void search_clear(search *found)
{
    gb_tape_clear(&found->with_files);
    gb_name_index_clear(&found->seen);
}

/* Those that are offered first count most. */
static void offer(search *found, gb_value declared, bool may_apply)
{
    GB_AUTO(gb_region) region = {0};
    if (gb_value_kind(declared) != GB_MAP)
        return;
    if (may_apply && !gb_value_present(found->applied))
        found->applied = declared;
    if (!gb_name_index_add(&found->seen, gb_value_encoding(declared), 0))
        return;
    gb_feature columns = gb_features_read(&region, declared);
    if (gb_feature_has(&columns, GB_FEATURE_MEDIA))
        gb_tape_value(&found->with_files, declared);
}

/* A loader names, picks and casts the columns by the config's features, and then opens files by those of the
 * info. So both must have the same columns. */
static void compare_with_own(const search *found, gb_value declared)
{
    if (!gb_value_present(found->own))
        return;
    GB_AUTO(gb_region) region = {0};
    gb_feature own = gb_features_read(&region, found->own);
    gb_feature info = gb_features_read(&region, declared);
    GB_AUTO(gb_name_index) names = gb_feature_index(&own);
    bool is_same = own.child_count == info.child_count;
    for (size_t i = 0; is_same && i < info.child_count; i++) {
        const gb_feature *twin = gb_feature_find(&own, &names, info.children[i].field.name);
        is_same = twin && gb_feature_has(twin, GB_FEATURE_MEDIA) ==
                              gb_feature_has(&info.children[i], GB_FEATURE_MEDIA);
    }
    if (!is_same && gb_feature_has(&info, GB_FEATURE_MEDIA))
        gb_misreading_report(found->declarer->descriptions->round->parse, found->declarer->first_path);
}

/* Where the card lists no configs, a loader may be asked for any name, and a lone entry is the default. */
static void offer_infos(search *found, const char *file)
{
    const gb_declarer *declarer = found->declarer;
    gb_value infos = gb_value_get(gb_description_of(declarer->descriptions, GB_LITERAL(""), file), "infos");
    bool is_alone = gb_value_size(infos) == 1 && gb_bytes_is(declarer->name, "default");
    GB_EACH_ENTRY (name, declared, infos) {
        bool is_its_own = is_alone || gb_bytes_equal(gb_value_bytes(name), declarer->name);
        if (is_its_own || !gb_value_present(declarer->entry))
            offer(found, declared, is_its_own);
        if (is_its_own)
            compare_with_own(found, declared);
    }
}

static void offer_surveyed(search *found, gb_value survey)
{
    GB_EACH_ITEM (declared, gb_value_get(survey, "own_files"))
        offer(found, declared, false);
}

bool gb_declarations_write(const gb_declarer *declarer, gb_tape *out)
{
    GB_AUTO(search) found = {.declarer = declarer};
    GB_AUTO(gb_tape) own = {0};
    gb_tape_list(&found.with_files);
    if (gb_value_kind(gb_value_get(declarer->entry, "features")) > GB_NULL)
        gb_card_features_write(gb_value_get(declarer->entry, "features"), &own);
    found.own = gb_tape_root(&own);
    offer(&found, found.own, true);
    offer_infos(&found, ".huggingface.yaml");
    offer_infos(&found, "README.md");
    offer_infos(&found, "dataset_infos.json");
    gb_value beside =
        gb_description_of(declarer->descriptions, gb_path_folder(declarer->first_path), "dataset_info.json");
    offer(&found, gb_value_get(beside, "features"), true);
    offer(&found,
          gb_value_get(gb_description_of(declarer->descriptions, GB_LITERAL(""), "dataset_info.json"),
                       "features"),
          false);
    offer_surveyed(&found, declarer->stored);
    offer_surveyed(&found, declarer->stray);
    gb_tape_end(&found.with_files);
    gb_value stored = gb_value_get(declarer->stored, "features");
    if (declarer->takes_types && gb_value_present(found.applied))
        gb_put_value(out, "features", found.applied);
    else if (declarer->takes_types && gb_value_kind(stored) == GB_MAP)
        gb_put_value(out, "stored", stored);
    gb_put_value(out, "declarations", gb_tape_root(&found.with_files));
    return gb_value_size(gb_tape_root(&found.with_files)) > 0;
}
