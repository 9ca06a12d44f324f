/* The registry of ecosystems, and the choice among them. */
#include "parsers/archive/outline.h"
#include "parsers/package/python.h"
#include "worker/wire/purl.h"

/* A Python release may carry a Cargo.toml or a package.json, and almost anything may carry a jar's manifest.
 */
static const gb_ecosystem *const ecosystems[] = {
    &gb_deb_ecosystem, &gb_rpm_ecosystem,   &gb_conda_ecosystem, &gb_gem_ecosystem,   &gb_oci_ecosystem,
    &gb_apk_ecosystem, &gb_wheel_ecosystem, &gb_vsix_ecosystem,  &gb_nupkg_ecosystem, &gb_go_ecosystem,
    &gb_npm_ecosystem, &gb_sdist_ecosystem, &gb_crate_ecosystem, &gb_helm_ecosystem,  &gb_jar_ecosystem,
};

static bool is_called(const gb_ecosystem *ecosystem, gb_bytes word, gb_container container)
{
    return (gb_bytes_is(word, ecosystem->name) || gb_bytes_is_caseless(word, ecosystem->purl_type)) &&
           (container == 0 || ecosystem->containers & container);
}

/* "pypi" names two ecosystems. Of those that a word names, the first that comes in `container` is meant. */
static const gb_ecosystem *ecosystem_called(gb_bytes word, gb_container container)
{
    for (size_t i = 0; i < GB_COUNT(ecosystems); i++) {
        if (is_called(ecosystems[i], word, container))
            return ecosystems[i];
    }
    return container != 0 ? ecosystem_called(word, 0) : NULL;
}

/* The word by which the caller names an ecosystem, or no text. */
static gb_bytes asked_word(const gb_parse *parse)
{
    const char *option = parse->parent ? NULL : gb_parse_option(parse, "ecosystem");
    const char *expected = parse->parent ? NULL : gb_parse_option(parse, "expect");
    gb_purl purl;
    if (option)
        return gb_bytes_of(option);
    return expected && gb_purl_split(gb_bytes_of(expected), &purl) ? purl.type : GB_NO_TEXT;
}

static const gb_ecosystem *claim_of(const gb_parse *parse, gb_container container)
{
    if (asked_word(parse).size > 0)
        return ecosystem_called(asked_word(parse), container);
    gb_bytes file_name = parse->parent ? parse->member : gb_bytes_of(parse->session->task->name);
    for (size_t i = 0; i < GB_COUNT(ecosystems); i++) {
        if (gb_name_has_suffix(file_name, ecosystems[i]->suffixes))
            return ecosystems[i];
    }
    return NULL;
}

/* An expectation that cannot be checked must not pass for one that was met. */
static void check_expectation(gb_parse *parse)
{
    const char *expected = parse->parent ? NULL : gb_parse_option(parse, "expect");
    gb_purl purl;
    if (!expected)
        return;
    const gb_ecosystem *implied =
        gb_purl_split(gb_bytes_of(expected), &purl) ? ecosystem_called(purl.type, 0) : NULL;
    const gb_ecosystem *claimed = claim_of(parse, 0);
    if (!implied || !gb_bytes_is_caseless(purl.type, implied->purl_type))
        gb_fail(parse, GB_UNSUPPORTED_REQUEST, NULL,
                "--expect takes a purl of a known type, such as pkg:npm/ms@2.1.3");
    else if (!claimed || strcmp(claimed->purl_type, implied->purl_type) != 0)
        gb_fail(parse, GB_UNSUPPORTED_REQUEST, NULL, "--expect and --ecosystem name different ecosystems");
}

void gb_package_start(gb_package *package, const gb_listing *listing)
{
    gb_parse *parse = listing->parse;
    *package = (gb_package){parse, listing->container, .merged.parse = parse};
    package->claimed = claim_of(parse, listing->container);
    package->expected = parse->parent ? NULL : gb_parse_option(parse, "expect");
    package->is_asked = asked_word(parse).size > 0 && package->claimed;
    package->is_unwanted = asked_word(parse).size > 0 && !package->claimed;
    check_expectation(parse);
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

bool gb_package_may_read(gb_parse *parse, const gb_record *record)
{
    gb_package any = {parse, GB_IN_ZIP};
    return gb_conda_ecosystem.layer(&any, record->name) != GB_LAYER_NONE ||
           (gb_listing_could_keep(parse, record->entry.size) && gb_package_keeps(&any, record->name));
}

static void refute(gb_parse *parse, const gb_ecosystem *claimed, const char *found)
{
    gb_bytes word = asked_word(parse).size > 0 ? asked_word(parse) : gb_bytes_of(claimed->name);
    gb_add_finding(parse, GB_AMBIGUOUS_ECOSYSTEM, NULL, "expected %.*s, found %s", GB_SHOW(word), found);
}

void gb_package_refute_claim(gb_parse *parse)
{
    const gb_ecosystem *claimed = claim_of(parse, 0);
    check_expectation(parse);
    if (claimed)
        refute(parse, claimed, parse->format);
}

/* pip goes by the file's name, and takes a zip for a wheel only if that says so. */
static void settle_python_claim(gb_package *package, const gb_listing *listing)
{
    gb_bytes root = GB_NO_TEXT;
    if (package->claimed != &gb_wheel_ecosystem ||
        !gb_bytes_is_caseless(asked_word(package->parse), "pypi") ||
        gb_name_has_suffix(package->parse->name, ".whl"))
        return;
    if (gb_name_has_suffix(package->parse->name, ".zip") ||
        gb_wheel_ecosystem.detect(listing, &root) == GB_FIT_NONE)
        package->claimed = &gb_sdist_ecosystem;
}

/* A manifest that only some readers see, or that they read differently, hides hooks from us in any archive.
 */
static void check_manifest_headers(const gb_package *package, const gb_listing *listing, bool is_package)
{
    /* Java and NuGet go by a zip's stored names, so a Unicode Path may not move a manifest out of sight. */
    bool must_stay_manifest = is_package || listing->zip;
    GB_EACH_RECORD (record, listing) {
        const gb_entry *entry = &record->entry;
        if (entry->other_path.size == 0 && !(entry->forms & GB_FORM_SPARSE))
            continue;
        gb_bytes other = gb_path_clean(&package->parse->region, entry->other_path, true);
        bool is_alike = gb_bytes_equal(gb_path_last_part(other), gb_path_last_part(record->name)) &&
                        (!must_stay_manifest || gb_package_keeps(package, record->name));
        if (entry->forms & GB_FORM_SPARSE
                ? gb_package_keeps(package, other) || gb_package_keeps(package, record->name)
                : !is_alike && gb_package_keeps(package, other))
            gb_add_finding(package->parse, GB_AMBIGUOUS_MEMBER_NAME,
                           GB_AT(.member = entry->path, .target = other),
                           "some readers find a manifest here that others do not");
    }
}

static bool would_install(const gb_ecosystem *ecosystem, gb_fit fit)
{
    return fit >= (ecosystem->takes_any_archive ? GB_FIT_INSTALLABLE : GB_FIT_LIKELY);
}

/* `listing` is an outline. */
static bool would_take(const gb_listing *listing, const gb_ecosystem *ecosystem)
{
    gb_bytes root = GB_NO_TEXT;
    gb_fit fit = ecosystem->detect(listing, &root);
    if (!would_install(ecosystem, fit) || fit >= GB_FIT_LIKELY)
        return fit >= GB_FIT_LIKELY;
    GB_AUTO(gb_package) package = {listing->parse, listing->container};
    gb_package_add_rival(&package, listing, ecosystem, root);
    return package.ecosystem != NULL;
}

void gb_package_check_disguise(gb_parse *parse, gb_bytes whole)
{
    GB_AUTO(gb_outline) outline = {0};
    if (!gb_outline_read(&outline, parse, whole)) {
        parse->session->incomplete = true;
        return;
    }
    for (size_t i = 0; i < GB_COUNT(ecosystems); i++) {
        const gb_ecosystem *ecosystem = ecosystems[i];
        /* A Go module has no hooks, and is known only by its folder, which torch names after the file. */
        if (ecosystem->containers & GB_IN_ZIP && ecosystem != &gb_go_ecosystem &&
            would_take(&outline.listing, ecosystem))
            gb_add_finding(parse, GB_AMBIGUOUS_POLYGLOT, NULL, "%s and %s", parse->format, ecosystem->name);
    }
}

bool gb_pip_would_build_zip(const gb_parse *parse, gb_bytes whole)
{
    GB_AUTO(gb_outline) outline = {0};
    return gb_outline_read(&outline, parse, whole) ? would_take(&outline.listing, &gb_sdist_ecosystem)
                                                   : gb_zip_any_name(whole, gb_python_may_be_build_file);
}

static void consider_rival(gb_package *package, const gb_listing *listing, const gb_ecosystem *rival,
                           gb_fit fit, gb_bytes root)
{
    if (fit >= GB_FIT_LIKELY && !package->claimed)
        gb_add_finding(package->parse, GB_NOTE_OTHER_ECOSYSTEM, NULL, "%s", rival->name);
    if (!would_install(rival, fit))
        return;
    if (gb_ecosystem_opens_layers(rival, listing))
        gb_add_finding(package->parse, GB_AMBIGUOUS_ECOSYSTEM, NULL,
                       "it is also a %s package; say which is meant with --ecosystem", rival->name);
    else
        gb_package_add_rival(package, listing, rival, root);
}

static int rank_when_claimed(gb_fit fit)
{
    if (fit >= GB_FIT_LIKELY || fit == GB_FIT_IF_ASKED || fit == GB_FIT_INSTALLABLE_OR_ASKED)
        return GB_FIT_SURE + 1;
    return fit == GB_FIT_IF_CLAIMED;
}

bool gb_package_detect(gb_package *package, const gb_listing *listing)
{
    settle_python_claim(package, listing);
    gb_fit fits[GB_COUNT(ecosystems)] = {0};
    gb_bytes roots[GB_COUNT(ecosystems)] = {0};
    size_t best = 0;
    int best_rank = 0;
    for (size_t i = 0; i < GB_COUNT(ecosystems); i++) {
        if (is_possible(package, ecosystems[i]))
            fits[i] = ecosystems[i]->detect(listing, &roots[i]);
        int rank = fits[i] >= GB_FIT_LIKELY ? (int)fits[i] : 0;
        if (ecosystems[i] == package->claimed)
            rank = rank_when_claimed(fits[i]);
        if (rank > best_rank) {
            best = i;
            best_rank = rank;
        }
    }
    const gb_ecosystem *chosen = best_rank > 0 ? ecosystems[best] : NULL;
    if (package->claimed && package->claimed != chosen)
        refute(package->parse, package->claimed, chosen ? chosen->name : "a plain archive");
    check_manifest_headers(package, listing, chosen != NULL);
    if (chosen && chosen == package->claimed)
        gb_check_claimed_compression(package->parse, chosen);
    gb_check_compression_for_npm(package->parse);
    if (chosen)
        gb_package_choose(package, chosen, roots[best]);
    bool wants_rivals = !package->is_asked && (chosen || !package->parse->parent);
    for (size_t i = 0; i < GB_COUNT(ecosystems) && wants_rivals; i++) {
        if (ecosystems[i] != chosen)
            consider_rival(package, listing, ecosystems[i], fits[i], roots[i]);
    }
    return chosen != NULL;
}
