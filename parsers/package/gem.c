/* Ruby gems. */
#include "parsers/codec/codec.h"
#include "parsers/document/yaml.h"
#include "parsers/package/ecosystem.h"
#include "worker/wire/utf8.h"

static bool is_specification(gb_bytes name)
{
    return gb_bytes_is(name, "metadata.gz") || gb_bytes_is(name, "metadata");
}

static bool is_data(gb_bytes name)
{
    return gb_bytes_is(name, "data.tar.gz");
}

static gb_fit detect(const gb_listing *listing, gb_bytes *ret_root)
{
    (void)ret_root;
    if (!gb_find_member(listing, is_specification))
        return GB_FIT_NONE;
    return gb_find_member(listing, is_data) ? GB_FIT_SURE : GB_FIT_IF_CLAIMED;
}

static gb_layer_kind layer(const gb_package *package, gb_bytes name)
{
    (void)package;
    return is_data(name) ? GB_LAYER_PAYLOAD : GB_LAYER_NONE;
}

/* A Gem::Version is a map with one key. Some generators write the text alone. */
static gb_bytes version_text(gb_value version)
{
    return gb_value_kind(version) == GB_MAP ? gb_text_of(version, "version") : gb_value_bytes(version);
}

static void add_dependency(gb_package *package, gb_value dependency)
{
    gb_value requirement = gb_value_get(dependency, "requirement");
    if (gb_value_kind(requirement) != GB_MAP)
        requirement = gb_value_get(dependency, "version_requirements");
    GB_AUTO(gb_buffer) text = {0};
    GB_EACH_ITEM (bound, gb_value_get(requirement, "requirements")) {
        gb_buffer_printf(&text, "%s%.*s %.*s", text.size > 0 ? ", " : "",
                         GB_SHOW(gb_value_bytes(gb_value_item(bound, 0))),
                         GB_SHOW(version_text(gb_value_item(bound, 1))));
    }
    bool is_development = gb_value_is(gb_value_get(dependency, "type"), ":development");
    gb_package_add_dependency(package, gb_text_of(dependency, "name"), gb_buffer_bytes(&text),
                              is_development ? "dev" : "runtime");
}

static bool read_specification(gb_package *package, const gb_listing *part, const gb_record *manifest,
                               gb_source *source)
{
    gb_bytes stored;
    if (!gb_source_view(source, &stored))
        return false;
    /* Gems from Ruby 1.8 can have text in any encoding. */
    GB_AUTO(gb_buffer) text = {0};
    gb_utf8_repair(&text, stored);
    GB_AUTO(gb_tape) tape = {0};
    gb_yaml_options options = {manifest->entry.path, .tags_are_data = true, .scalars_are_text = true};
    if (!gb_yaml_read(part->parse, gb_buffer_bytes(&text), &options, &tape))
        return false;
    gb_value root = gb_tape_root(&tape);
    if (gb_value_kind(root) != GB_MAP)
        return gb_fail_manifest(part, manifest, "it is not a specification");
    gb_package_identify(package, gb_text_of(root, "name"), version_text(gb_value_get(root, "version")));
    package->knows_dependencies = true;
    GB_EACH_ITEM (dependency, gb_value_get(root, "dependencies"))
        add_dependency(package, dependency);
    GB_EACH_ITEM (extension, gb_value_get(root, "extensions"))
        gb_package_add_hook(package, "extension", manifest, gb_value_bytes(extension));
    return true;
}

static void add_plugins(gb_package *package, const gb_listing *payload)
{
    GB_EACH_RECORD (record, payload) {
        if (gb_bytes_starts_caseless(gb_path_last_part(record->name), "rubygems_plugin."))
            gb_package_add_hook(package, "plugin", record, GB_NO_TEXT);
    }
}

static bool read_gem(gb_package *package, const gb_listing *part, gb_layer_kind kind)
{
    if (kind == GB_LAYER_PAYLOAD) {
        add_plugins(package, part);
        return true;
    }
    const gb_record *manifest = gb_find_only_member(part, is_specification);
    if (!gb_require_manifest(part, manifest, "metadata.gz") ||
        !gb_require_layer(part, is_data, "data.tar.gz"))
        return false;
    GB_AUTO(gb_source) stored = gb_source_of_bytes(part->parse, manifest->kept);
    if (gb_bytes_is(manifest->name, "metadata"))
        return read_specification(package, part, manifest, &stored);
    if (!gb_gzip_codec.detect(manifest->kept))
        return gb_fail_manifest(part, manifest, "it is not gzip");
    GB_AUTO(gb_source) plain = gb_codec_open(&gb_gzip_codec, part->parse, &stored);
    return read_specification(package, part, manifest, &plain);
}

const gb_ecosystem gb_gem_ecosystem = {
    .name = "gem",
    .suffixes = ".gem",
    .containers = GB_IN_TAR,
    .rules = {.is_package = true, .skips_folder_size = true},
    .keeps = is_specification,
    .detect = detect,
    .layer = layer,
    .read = read_gem,
};
