#include "parsers/package/helm_plugin.h"

#include "parsers/archive/node.h"
#include "parsers/document/yaml.h"
#include "parsers/package/ecosystem.h"

bool gb_helm_unpacks_plugin(const gb_parse *parse)
{
    return parse->compression_count > 0 &&
           strcmp(parse->compression[parse->compression_count - 1], "gzip") == 0;
}

/* Helm 3 takes a key in any case, even the long s for an "s". */
static gb_bytes folded(gb_region *region, gb_bytes key)
{
    return gb_name_in_lower_case(region, gb_name_fold_to_ascii(region, key));
}

/* Helm loads no plugin without a name. */
static bool names_code(gb_value root)
{
    static const char *const keys[] = {"command",     "platformcommand", "hooks",         "platformhooks",
                                       "downloaders", "runtime",         "runtimeconfig", NULL};
    GB_AUTO(gb_region) region = {0};
    bool has_name = false;
    bool has_code = false;
    if (gb_value_kind(root) != GB_MAP)
        return false;
    GB_EACH_ENTRY (key, value, root) {
        gb_bytes word = folded(&region, gb_value_bytes(key));
        has_name |= gb_bytes_is(word, "name");
        has_code |= gb_word_index(keys, word) >= 0;
    }
    return has_name && has_code;
}

/* For text that we cannot parse, and Helm might. A key can also be escaped, tagged as binary, or in UTF-16.
 * The words stop short of each "k" and "s", which have a second spelling. */
static bool may_spell_code(gb_bytes text)
{
    GB_AUTO(gb_region) region = {0};
    gb_bytes lower = gb_name_in_lower_case(&region, text);
    return gb_bytes_has(text, 0) || gb_bytes_span_not(text, "\\!") < text.size ||
           gb_text_has(lower, "command") || gb_text_has(lower, "hoo") || gb_text_has(lower, "downloader") ||
           gb_text_has(lower, "runtime");
}

typedef struct {
    bool names_code;
    bool is_doubtful;
} reading;

/* Helm decodes a binary key, and merges in a way of its own. */
static gb_bytes watch_scalar(void *context, const char *tag, gb_bytes text)
{
    reading *seen = context;
    seen->is_doubtful |= (tag && strstr(tag, "binary")) || gb_bytes_is(text, "<<");
    return text;
}

static bool read_document(void *context, gb_value root)
{
    reading *seen = context;
    seen->names_code |= names_code(root);
    return true;
}

/* Helm writes a later file over an earlier one without emptying it, which gives a text that neither has. */
static bool shares_its_place(const gb_record *manifest)
{
    return manifest->node && manifest->node->twin->creator != manifest;
}

bool gb_helm_plugin_may_run(const gb_parse *parse, const gb_record *manifest)
{
    if (manifest->entry.type != GB_ENTRY_FILE || shares_its_place(manifest))
        return true;
    if (!manifest->kept.data)
        return manifest->entry.size > 0;
    if (!may_spell_code(manifest->kept))
        return false;
    GB_AUTO(gb_quiet) quiet = {0};
    gb_quiet_start(&quiet, parse);
    reading seen = {0};
    gb_yaml_options options = {
        .tags_are_data = true, .scalars_are_text = true, .scalar_text = watch_scalar, .context = &seen};
    return !gb_yaml_read_each(&quiet.parse, manifest->kept, &options, read_document, &seen) ||
           seen.names_code || seen.is_doubtful;
}
