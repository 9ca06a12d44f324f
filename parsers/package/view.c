/* A package's members under the names that its installer gives them. */
#include "parsers/archive/anomaly.h"
#include "parsers/archive/tree.h"
#include "parsers/package/ecosystem.h"

static gb_bytes installed_path(const void *context, gb_bytes path)
{
    const gb_package *package = context;
    return package->ecosystem->installed_path(package, path);
}

static gb_bytes path_on_windows(gb_region *region, gb_bytes path)
{
    if (!gb_text_has(path, "./") && !gb_text_has(path, " /"))
        return gb_name_on_windows(path);
    GB_AUTO(gb_buffer) kept = {0};
    for (gb_bytes part; (part = gb_path_next(&path, false)).size > 0;) {
        gb_buffer_add_string(&kept, kept.size > 0 ? "/" : "");
        gb_buffer_add_bytes(&kept, gb_name_on_windows(part));
    }
    return gb_bytes_keep(region, gb_buffer_bytes(&kept));
}

gb_bytes gb_name_on_any_system(gb_region *region, gb_bytes path)
{
    return gb_name_fold_to_ascii(region, path_on_windows(region, gb_path_clean(region, path, true)));
}

static void rename_record(const gb_package *package, gb_region *region, gb_record *record, bool moves)
{
    const gb_entry *entry = &record->entry;
    gb_bytes path = moves ? installed_path(package, entry->path) : entry->path;
    gb_bytes dropped = gb_bytes_slice(entry->path, 0, entry->path.size - GB_MIN(path.size, entry->path.size));
    if (package->root_parts > 0 && moves && !entry->uses_backslash && gb_bytes_has(dropped, '\\'))
        record->anomalies |= GB_ANOMALY_BACKSLASH;
    if (package->ecosystem->forbids_backslash && gb_bytes_has(entry->path, '\\'))
        record->anomalies |= GB_ANOMALY_BACKSLASH;
    record->name = gb_name_on_any_system(region, path);
    /* A folder of dots or spaces is no part of that name, but what lies in it is not the package's manifest.
     */
    if (record->is_manifest && gb_path_depth(record->name) < gb_path_depth(gb_path_clean(region, path, true)))
        record->is_manifest = false;
}

/* In a code page, a backslash may be half of a letter. Installers part the name there all the same. */
static bool climbs_by_stored_name(const gb_package *package, const gb_entry *entry, bool moves)
{
    gb_bytes stored = entry->other_path;
    return stored.size > 0 && gb_path_has_parent_part(moves ? installed_path(package, stored) : stored);
}

void gb_resolve_names(const gb_listing *part)
{
    GB_AUTO(gb_buffer) path = {0};
    GB_EACH_RECORD (record, part) {
        if (!(record->anomalies & GB_ANOMALY_BEHIND_LINK) || !record->node)
            continue;
        gb_node_path(record->node, &path);
        record->name = gb_name_on_any_system(&part->parse->region,
                                             gb_bytes_keep(&part->parse->region, gb_buffer_bytes(&path)));
    }
}

void gb_package_mark(const gb_package *package, gb_listing *part, bool is_layer)
{
    const gb_ecosystem *ecosystem = package->ecosystem;
    bool moves = ecosystem->installed_path && !is_layer;
    /* A path that differs from a manifest's only in case replaces it on macOS and Windows. Of two manifests,
     * the registry may read one and the installer the other. */
    GB_EACH_RECORD (record, part) {
        record->is_manifest = ecosystem->keeps && ecosystem->keeps(record->name);
        if (!ecosystem->rules.is_system)
            rename_record(package, &part->parse->region, record, moves);
        if (part->zip && climbs_by_stored_name(package, &record->entry, moves))
            record->anomalies |= GB_ANOMALY_TWO_NAMES;
    }
    if (!moves)
        return;
    GB_AUTO(gb_member_tree) tree = {0};
    gb_member_tree_build(&tree, part, &(gb_member_tree_view){installed_path, package});
    if (ecosystem->rules.follows_links)
        gb_resolve_names(part);
}
