/* The registry of ecosystems, and the choice among them. */
#include "parsers/archive/tree.h"
#include "parsers/package/ecosystem.h"

/* A Python release may carry a Cargo.toml or a package.json, and almost anything may carry a jar's manifest.
 */
static const gb_ecosystem *const ecosystems[] = {
    &gb_deb_ecosystem,   &gb_rpm_ecosystem,   &gb_conda_ecosystem, &gb_gem_ecosystem,
    &gb_wheel_ecosystem, &gb_nupkg_ecosystem, &gb_go_ecosystem,    &gb_npm_ecosystem,
    &gb_sdist_ecosystem, &gb_crate_ecosystem, &gb_jar_ecosystem,
};

static const gb_ecosystem *claim_of(const gb_parse *parse, const char *option)
{
    gb_bytes file_name = parse->parent ? parse->member : gb_bytes_of(parse->session->task->name);
    for (size_t i = 0; i < GB_COUNT(ecosystems); i++) {
        if (option ? strcmp(option, ecosystems[i]->name) == 0
                   : gb_name_has_suffix(file_name, ecosystems[i]->suffixes))
            return ecosystems[i];
    }
    return NULL;
}

void gb_package_start(gb_package *package, const gb_listing *listing)
{
    gb_parse *parse = listing->parse;
    const char *option = parse->parent ? NULL : gb_parse_option(parse, "ecosystem");
    *package =
        (gb_package){parse, listing->container, .claimed = claim_of(parse, option), .merged.parse = parse};
    package->is_unwanted = option && !package->claimed;
}

void gb_package_clear(gb_package *package)
{
    gb_tape_clear(&package->dependencies);
    gb_tape_clear(&package->hooks);
    gb_listing_clear(&package->merged);
}

static bool is_possible(const gb_package *package, const gb_ecosystem *ecosystem)
{
    if (package->ecosystem)
        return ecosystem == package->ecosystem;
    return !package->is_unwanted && ecosystem->containers & package->container;
}

bool gb_package_keeps(const void *package, gb_bytes name)
{
    for (size_t i = 0; i < GB_COUNT(ecosystems); i++) {
        if (is_possible(package, ecosystems[i]) && ecosystems[i]->keeps && ecosystems[i]->keeps(name))
            return true;
    }
    return false;
}

static void refute(gb_parse *parse, const gb_ecosystem *claimed, const char *found)
{
    gb_find(parse, GB_AMBIGUOUS_ECOSYSTEM, NULL, "expected %s, found %s", claimed->name, found);
}

void gb_package_refute_claim(gb_parse *parse)
{
    const gb_ecosystem *claimed = claim_of(parse, gb_parse_option(parse, "ecosystem"));
    if (claimed)
        refute(parse, claimed, parse->format);
}

bool gb_package_detect(gb_package *package, const gb_listing *listing)
{
    gb_fit fits[GB_COUNT(ecosystems)] = {0};
    gb_bytes roots[GB_COUNT(ecosystems)] = {0};
    size_t best = 0;
    int best_rank = 0;
    for (size_t i = 0; i < GB_COUNT(ecosystems); i++) {
        if (is_possible(package, ecosystems[i]))
            fits[i] = ecosystems[i]->detect(listing, &roots[i]);
        int rank = fits[i] >= GB_FIT_LIKELY ? (int)fits[i] : 0;
        if (ecosystems[i] == package->claimed)
            rank = fits[i] >= GB_FIT_LIKELY ? GB_FIT_SURE + 1 : (int)fits[i];
        if (rank > best_rank) {
            best = i;
            best_rank = rank;
        }
    }
    const gb_ecosystem *chosen = best_rank > 0 ? ecosystems[best] : NULL;
    if (package->claimed && package->claimed != chosen)
        refute(package->parse, package->claimed, chosen ? chosen->name : "a plain archive");
    for (size_t i = 0; i < GB_COUNT(ecosystems) && !package->claimed; i++) {
        if (fits[i] >= GB_FIT_LIKELY && i != best)
            gb_find(package->parse, GB_NOTE_OTHER_ECOSYSTEM, NULL, "%s", ecosystems[i]->name);
    }
    if (!chosen)
        return false;
    package->ecosystem = chosen;
    package->root = roots[best];
    package->root_parts = gb_path_depth(package->root);
    gb_tape_list(&package->dependencies);
    gb_tape_list(&package->hooks);
    return true;
}

static gb_bytes installed_path(const void *context, gb_bytes path)
{
    const gb_package *package = context;
    return package->ecosystem->installed_path(package, path);
}

void gb_package_mark(const gb_package *package, gb_listing *part, bool is_layer)
{
    const gb_ecosystem *ecosystem = package->ecosystem;
    bool moves = ecosystem->installed_path && !is_layer;
    GB_EACH_RECORD (record, part) {
        record->is_manifest = ecosystem->keeps && ecosystem->keeps(record->name);
        if (moves)
            record->name = gb_path_clean(&part->parse->region, installed_path(package, record->entry.path),
                                         record->entry.uses_backslash);
    }
    if (moves) {
        GB_AUTO(gb_member_tree) tree = {0};
        gb_member_tree_build(&tree, part, &(gb_member_tree_view){installed_path, package});
    }
}

gb_layer_kind gb_package_layer(const gb_package *package, const gb_record *record)
{
    const gb_ecosystem *ecosystem = package->ecosystem;
    return ecosystem->layer ? ecosystem->layer(package, record->name) : GB_LAYER_NONE;
}

static void put_text_or_null(gb_tape *out, const char *key, gb_bytes text)
{
    if (text.size > 0)
        gb_put_text(out, key, text);
    else
        gb_put_null(out, key);
}

void gb_package_identify(gb_package *package, gb_bytes name, gb_bytes version)
{
    package->name = gb_bytes_keep(&package->parse->region, name);
    package->version = gb_bytes_keep(&package->parse->region, version);
}

void gb_package_add_dependency(gb_package *package, gb_bytes name, gb_bytes requirement, const char *scope)
{
    gb_tape *out = &package->dependencies;
    if (name.size == 0)
        return;
    gb_tape_map(out);
    gb_put_text(out, "name", name);
    put_text_or_null(out, "requirement", gb_text_trim(requirement));
    gb_put_string(out, "scope", scope);
    gb_tape_end(out);
}

void gb_package_add_hook(gb_package *package, const char *kind, const gb_record *member, gb_bytes command)
{
    gb_tape *out = &package->hooks;
    gb_tape_map(out);
    gb_put_string(out, "kind", kind);
    put_text_or_null(out, "member", member ? member->entry.path : GB_NO_TEXT);
    put_text_or_null(out, "command", command);
    gb_tape_end(out);
}

void gb_package_write(gb_package *package, gb_tape *out)
{
    gb_tape_end(&package->dependencies);
    gb_tape_end(&package->hooks);
    gb_put_map(out, "package");
    gb_put_string(out, "ecosystem", package->ecosystem->name);
    put_text_or_null(out, "name", package->name);
    put_text_or_null(out, "version", package->version);
    gb_put_value(out, "dependencies",
                 package->knows_dependencies ? gb_tape_root(&package->dependencies) : (gb_value){0});
    gb_put_value(out, "hooks", gb_tape_root(&package->hooks));
    gb_tape_end(out);
}
