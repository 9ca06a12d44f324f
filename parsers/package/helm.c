/* Helm charts. Helm drops the first part of every path, whatever it is. */
#include "parsers/archive/node.h"
#include "parsers/document/yaml.h"
#include "parsers/package/ecosystem.h"
#include "parsers/package/helm_plugin.h"
#include "parsers/package/helm_sources.h"
#include "parsers/text/json.h"

#define MANIFEST "Chart.yaml"
#define PLUGIN_MANIFEST "plugin.yaml"
#define HOOK_ANNOTATION "helm.sh/hook"

static bool is_manifest(gb_bytes name)
{
    return gb_is_in_top_folder(name, MANIFEST);
}

/* Of the chart itself, or of one beneath charts/. */
static bool is_template(gb_bytes name)
{
    return gb_bytes_starts(name, GB_LITERAL("templates/")) ||
           (gb_bytes_starts(name, GB_LITERAL("charts/")) && gb_text_has(name, "/templates/"));
}

static bool is_file_of_a_chart(gb_bytes name, const char *file)
{
    return gb_bytes_is(gb_path_last_part(name), file) &&
           (gb_path_depth(name) == 0 || gb_bytes_starts(name, GB_LITERAL("charts/")));
}

/* Many templates take their annotations from the values. */
static bool may_hold_a_hook(gb_bytes name)
{
    return is_template(name) || is_file_of_a_chart(name, "values.yaml");
}

static bool is_schema(gb_bytes name)
{
    return is_file_of_a_chart(name, "values.schema.json");
}

static bool is_searched(gb_bytes name)
{
    return is_schema(name) ||
           (may_hold_a_hook(name) && gb_name_has_suffix(name, ".yaml .yml .tpl .txt .json"));
}

/* A name has lost its first part already if that is a dot. */
static bool keeps(gb_bytes name)
{
    gb_bytes beneath = gb_text_after(name, "/");
    return gb_helm_lists_sources(beneath) || gb_helm_lists_sources(name) || is_searched(beneath) ||
           is_searched(name) || gb_bytes_is(name, PLUGIN_MANIFEST) || gb_bytes_is(beneath, PLUGIN_MANIFEST);
}

/* Helm also takes a backslash for a slash. */
static bool is_near_top(gb_bytes path, const char *file)
{
    GB_AUTO(gb_region) region = {0};
    gb_bytes name = gb_path_clean(&region, path, true);
    return gb_path_depth(name) <= 1 &&
           gb_bytes_is_caseless(gb_name_on_windows(gb_path_last_part(name)), file);
}

static const gb_record *find_near_top(const gb_listing *listing, const char *file)
{
    GB_EACH_RECORD (record, listing) {
        if (is_near_top(record->entry.path, file) || is_near_top(record->entry.other_path, file))
            return record;
    }
    return NULL;
}

/* Helm installs a plugin, which needs no chart, and a chart that its packer would not write. */
static gb_fit detect_other_forms(const gb_listing *listing, gb_bytes *ret_root)
{
    if (!find_near_top(listing, PLUGIN_MANIFEST) && !find_near_top(listing, MANIFEST))
        return GB_FIT_NONE;
    *ret_root = GB_LITERAL("folder/");
    return GB_FIT_INSTALLABLE;
}

static gb_fit detect(const gb_listing *listing, gb_bytes *ret_root)
{
    const gb_record *manifest = gb_find_member(listing, is_manifest);
    if (!manifest || gb_bytes_starts(manifest->entry.path, GB_LITERAL("./")))
        return detect_other_forms(listing, ret_root);
    *ret_root = gb_bytes_slice(manifest->name, 0, gb_bytes_index(manifest->name, '/') + 1);
    bool is_finished = gb_text_has(manifest->kept, "name:") && gb_text_has(manifest->kept, "version:") &&
                       !gb_text_has(manifest->kept, "{{");
    return is_finished && gb_only_folder(listing).size > 0 ? GB_FIT_LIKELY : GB_FIT_IF_CLAIMED;
}

typedef struct {
    bool has_binary;
    bool has_merge;
} oddities;

static gb_bytes watch_scalar(void *context, const char *tag, gb_bytes text)
{
    oddities *seen = context;
    seen->has_binary |= tag && strstr(tag, "binary");
    seen->has_merge |= gb_bytes_is(text, "<<");
    return text;
}

/* Helm decodes a binary text, and lets a merge replace the name before it. Its packer writes the manifest
 * anew, with neither, but copies the requirements, in which any name is a finding already. */
static bool read_yaml(const gb_listing *part, const gb_record *file, gb_tape *out)
{
    if (!gb_require_manifest(part, file, MANIFEST))
        return false;
    oddities seen = {0};
    gb_yaml_options options = {file->entry.path,
                               .tags_are_data = true,
                               .scalars_are_text = true,
                               .duplicate_code = GB_AMBIGUOUS_MANIFEST,
                               .scalar_text = watch_scalar,
                               .context = &seen};
    if (!gb_yaml_read(part->parse, file->kept, &options, out))
        return false;
    if (seen.has_binary || (seen.has_merge && gb_bytes_is(file->name, MANIFEST)))
        gb_add_finding(part->parse, GB_AMBIGUOUS_MANIFEST, GB_AT(.member = file->entry.path),
                       "it has a merge key or a binary text, which Helm reads in its own way");
    return true;
}

static void add_dependencies(gb_package *package, const gb_listing *part, const gb_record *file,
                             gb_value root)
{
    GB_EACH_ITEM (dependency, gb_go_field(part, file, root, "dependencies")) {
        bool is_optional = gb_value_present(gb_value_get(dependency, "condition")) ||
                           gb_value_present(gb_value_get(dependency, "tags"));
        gb_package_add_dependency(package, gb_text_of(dependency, "name"), gb_text_of(dependency, "version"),
                                  is_optional ? "optional" : "runtime");
    }
}

/* The events as the template writes them, if a line plainly sets the annotation. */
static gb_bytes events_of(gb_bytes text)
{
    for (gb_bytes rest = text; gb_text_has(rest, HOOK_ANNOTATION);) {
        rest = gb_text_after(rest, HOOK_ANNOTATION);
        gb_bytes after = gb_bytes_from(rest, gb_bytes_span(rest, "\"' "));
        if (gb_bytes_starts(after, GB_LITERAL(":")))
            return gb_text_trim(gb_bytes_before(gb_bytes_from(after, 1), '\n'));
    }
    return GB_NO_TEXT;
}

/* Helm has these built in. */
static bool is_known_dialect(gb_bytes url)
{
    static const char *const dialects[] = {"schema",
                                           "draft-04/schema",
                                           "draft-06/schema",
                                           "draft-07/schema",
                                           "draft/2019-09/schema",
                                           "draft/2020-12/schema",
                                           NULL};
    bool is_official = gb_bytes_starts(url, GB_LITERAL("http://json-schema.org/")) ||
                       gb_bytes_starts(url, GB_LITERAL("https://json-schema.org/"));
    return is_official && gb_word_index(dialects, gb_bytes_before(gb_text_after(url, ".org/"), '#')) >= 0;
}

static void note_own_references(const gb_package *package, const gb_record *schema, gb_value map)
{
    static const char *const keys[] = {"$ref", "$dynamicRef", "$recursiveRef"};
    for (size_t i = 0; i < GB_COUNT(keys); i++) {
        gb_bytes url = gb_text_of(map, keys[i]);
        if (url.size > 0 && url.data[0] != '#')
            gb_package_note_url(package, schema, gb_bytes_of(keys[i]), url);
    }
    gb_bytes dialect = gb_text_of(map, "$schema");
    if (dialect.size > 0 && !is_known_dialect(dialect))
        gb_package_note_url(package, schema, GB_LITERAL("$schema"), dialect);
}

/* Helm fetches what a schema refers to, from a file or from the web. */
static void note_references(const gb_package *package, const gb_record *schema, gb_value value)
{
    if (gb_value_kind(value) == GB_LIST) {
        GB_EACH_ITEM (item, value)
            note_references(package, schema, item);
    } else if (gb_value_kind(value) == GB_MAP) {
        note_own_references(package, schema, value);
        GB_EACH_ENTRY (key, item, value)
            note_references(package, schema, item);
    }
}

static bool read_schema(const gb_package *package, const gb_record *schema)
{
    GB_AUTO(gb_quiet) quiet = {0};
    GB_AUTO(gb_tape) tape = {0};
    gb_quiet_start(&quiet, package->parse);
    if (!schema->kept.data || !gb_json_read(&quiet.parse, schema->kept, NULL, &tape))
        return false;
    note_references(package, schema, gb_tape_root(&tape));
    return true;
}

static void add_hooks(gb_package *package, const gb_listing *part)
{
    GB_EACH_RECORD (record, part) {
        bool is_packed_chart =
            gb_bytes_starts(record->name, GB_LITERAL("charts/")) && gb_name_has_suffix(record->name, ".tgz");
        if (record->entry.size == 0)
            continue;
        if (is_packed_chart || (may_hold_a_hook(record->name) && !record->kept.data) ||
            (is_schema(record->name) && !read_schema(package, record)))
            gb_package_add_hook(package, "unknown", record, GB_NO_TEXT);
        else if (may_hold_a_hook(record->name) && gb_text_has(record->kept, HOOK_ANNOTATION))
            gb_package_add_hook(package, "hook", record, events_of(record->kept));
    }
}

static void add_plugins(gb_package *package, const gb_listing *part)
{
    if (!gb_helm_unpacks_plugin(gb_package_host(package)))
        return;
    bool can_complete = find_near_top(part, "plugin.complete") != NULL;
    GB_EACH_RECORD (record, part) {
        bool is_renamed = is_near_top(record->entry.other_path, PLUGIN_MANIFEST);
        if (record->entry.type == GB_ENTRY_DIR ||
            !(is_renamed || is_near_top(record->entry.path, PLUGIN_MANIFEST)))
            continue;
        if (is_renamed || can_complete || gb_helm_plugin_may_run(part->parse, record))
            gb_package_add_hook(package, "unknown", record, GB_NO_TEXT);
    }
}

/* Nothing rejects a rival's odd names, under which Helm may find a template where we do not. */
static void add_hooks_of_rival(gb_package *package, const gb_listing *part)
{
    if (!find_near_top(part, MANIFEST))
        return;
    add_hooks(package, part);
    gb_helm_note_paths(package, part);
    GB_EACH_RECORD (record, part) {
        if (gb_bytes_has(record->entry.path, '\\') || gb_text_has(record->entry.other_path, "templates"))
            gb_package_add_hook(package, "unknown", record, GB_NO_TEXT);
    }
}

static bool read_chart(gb_package *package, const gb_listing *part, gb_layer_kind kind)
{
    (void)kind;
    add_plugins(package, part);
    if (package->is_rival) {
        add_hooks_of_rival(package, part);
        return true;
    }
    const gb_record *manifest = gb_listing_find(part, GB_LITERAL(MANIFEST));
    const gb_record *requirements = gb_listing_find(part, GB_LITERAL("requirements.yaml"));
    GB_AUTO(gb_tape) chart = {0};
    GB_AUTO(gb_tape) more = {0};
    if (!read_yaml(part, manifest, &chart) || (requirements && !read_yaml(part, requirements, &more)))
        return false;
    gb_value root = gb_tape_root(&chart);
    if (gb_value_kind(root) != GB_MAP)
        return gb_fail_manifest(part, manifest, "it is not a map");
    gb_package_identify(package, gb_value_bytes(gb_go_field(part, manifest, root, "name")),
                        gb_value_bytes(gb_go_field(part, manifest, root, "version")));
    gb_package_add_license(package, gb_text_of(gb_value_get(root, "annotations"), "artifacthub.io/license"));
    gb_package_add_license(package, gb_text_of(gb_value_get(root, "annotations"), "licenses"));
    package->knows_dependencies = true;
    add_dependencies(package, part, manifest, root);
    /* Helm reads this file into the same record as the manifest. */
    if (requirements && (gb_value_present(gb_go_field(part, requirements, gb_tape_root(&more), "name")) ||
                         gb_value_present(gb_go_field(part, requirements, gb_tape_root(&more), "version"))))
        gb_add_finding(part->parse, GB_AMBIGUOUS_MANIFEST, GB_AT(.member = requirements->entry.path),
                       "it gives the chart another name or version");
    if (requirements)
        add_dependencies(package, part, requirements, gb_tape_root(&more));
    gb_helm_note_paths(package, part);
    add_hooks(package, part);
    return true;
}

const gb_ecosystem gb_helm_ecosystem = {
    .name = "helm",
    .suffixes = "",
    .usual_suffixes = ".tgz",
    .purl_type = "helm",
    .containers = GB_IN_TAR,
    .rules = {.is_package = true, .forms = GB_FORMS_OF_PAX},
    .takes_any_archive = true,
    .forbids_backslash = true,
    .keeps = keeps,
    .detect = detect,
    .installed_path = gb_path_without_top,
    .read = read_chart,
};
