/* conda packages: one tar.bz2, or a .conda zip of two tar.zst that are unpacked into one folder. */
#include "parsers/package/ecosystem.h"

static bool is_index(gb_bytes name)
{
    return gb_bytes_is_caseless(name, "info/index.json");
}

static bool is_part(gb_bytes name, gb_bytes prefix)
{
    return gb_bytes_starts(name, prefix) && gb_bytes_ends(name, GB_LITERAL(".tar.zst"));
}

static bool is_info_part(gb_bytes name)
{
    return is_part(name, GB_LITERAL("info-"));
}

static bool is_payload_part(gb_bytes name)
{
    return is_part(name, GB_LITERAL("pkg-"));
}

static gb_fit detect(const gb_listing *listing, gb_bytes *ret_root)
{
    (void)ret_root;
    if (listing->container == GB_IN_TAR)
        return gb_find_member(listing, is_index) ? GB_FIT_SURE : GB_FIT_NONE;
    int parts =
        (gb_find_member(listing, is_info_part) != NULL) + (gb_find_member(listing, is_payload_part) != NULL);
    return parts == 2 ? GB_FIT_SURE : parts == 1 ? GB_FIT_IF_CLAIMED : GB_FIT_NONE;
}

/* libmamba unpacks every tar.zst that it finds. */
static gb_layer_kind layer(const gb_package *package, gb_bytes name)
{
    if (package->container != GB_IN_ZIP || !is_part(name, GB_LITERAL("")))
        return GB_LAYER_NONE;
    return is_info_part(name) ? GB_LAYER_MANIFEST : GB_LAYER_PAYLOAD;
}

static bool is_any_payload(gb_bytes name)
{
    return is_part(name, GB_LITERAL("")) && !is_info_part(name);
}

static const char *hook_kind(gb_bytes name)
{
    static const char *const scripts[][2] = {
        {"pre-link", "-pre-link.sh -pre-link.bat"},
        {"post-link", "-post-link.sh -post-link.bat"},
        {"pre-unlink", "-pre-unlink.sh -pre-unlink.bat"},
        {"post-unlink", "-post-unlink.sh -post-unlink.bat"},
    };
    for (size_t i = 0; i < GB_COUNT(scripts); i++) {
        if (gb_name_has_suffix(name, scripts[i][1]) &&
            gb_bytes_starts(gb_path_last_part(name), GB_LITERAL(".")))
            return scripts[i][0];
    }
    if (gb_bytes_starts_caseless(name, "etc/conda/activate.d/"))
        return "activate";
    return gb_bytes_starts_caseless(name, "etc/conda/deactivate.d/") ? "deactivate" : NULL;
}

static bool read_index(gb_package *package, const gb_listing *part, const gb_record *index)
{
    GB_AUTO(gb_tape) tape = {0};
    if (!gb_require_manifest(part, index, "index.json") || !gb_read_json_manifest(part, index, &tape))
        return false;
    if (package->knows_dependencies)
        gb_find(part->parse, GB_AMBIGUOUS_MANIFEST, GB_AT(.member = index->entry.path),
                "two layers have one");
    gb_value root = gb_tape_root(&tape);
    gb_package_identify(package, gb_text_of(root, "name"), gb_text_of(root, "version"));
    package->knows_dependencies = true;
    GB_EACH_ITEM (item, gb_value_get(root, "depends")) {
        gb_bytes text = gb_text_trim(gb_value_bytes(item));
        size_t size = gb_bytes_span_not(text, " <>=!~[");
        gb_package_add_dependency(package, gb_bytes_slice(text, 0, size), gb_bytes_from(text, size),
                                  "runtime");
    }
    return true;
}

/* Either layer may be empty, and any file may lie in either. */
static bool read_conda(gb_package *package, const gb_listing *part, gb_layer_kind kind)
{
    if (kind == GB_LAYER_NONE && part->container == GB_IN_ZIP)
        return gb_require_layer(part, is_info_part, "info-*.tar.zst") &&
               gb_require_layer(part, is_any_payload, "pkg-*.tar.zst");
    GB_EACH_RECORD (record, part) {
        const char *hook = record->entry.type == GB_ENTRY_DIR ? NULL : hook_kind(record->name);
        if (hook)
            gb_package_add_hook(package, hook, record, GB_NO_TEXT);
    }
    const gb_record *index = gb_find_member(part, is_index);
    return !index || read_index(package, part, index);
}

const gb_ecosystem gb_conda_ecosystem = {
    .name = "conda",
    .suffixes = ".conda",
    .containers = GB_IN_TAR | GB_IN_ZIP,
    .rules = {.is_package = true,
              .notes_outside_links = true,
              .allows_twin_links = true,
              .forbids_prefix = true},
    .merges_layers = true,
    .keeps = is_index,
    .detect = detect,
    .layer = layer,
    .read = read_conda,
};
