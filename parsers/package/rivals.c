/* One file can suit several installers. Unless the caller names one, the hooks of them all are listed. */
#include "parsers/archive/tree.h"
#include "parsers/package/ecosystem.h"

static void forget_view(const gb_listing *listing)
{
    GB_EACH_RECORD (record, listing) {
        record->name =
            gb_path_clean(&listing->parse->region, record->entry.path, record->entry.uses_backslash);
        record->anomalies = 0;
        record->is_manifest = false;
        record->node = NULL;
        record->origin = NULL;
    }
}

static bool read_in_view(gb_package *rival, gb_listing *view)
{
    GB_AUTO(gb_member_tree) tree = {0};
    gb_package_mark(rival, view, false);
    gb_member_tree_build(&tree, view, NULL);
    return rival->ecosystem->read(rival, view, GB_LAYER_NONE);
}

void gb_package_add_rival(gb_package *package, const gb_listing *listing, const gb_ecosystem *ecosystem,
                          gb_bytes root)
{
    GB_AUTO(gb_quiet) quiet = {0};
    gb_quiet_start(&quiet, listing->parse);
    gb_listing view = *listing;
    view.parse = &quiet.parse;
    GB_AUTO(gb_package) rival = {&quiet.parse, listing->container, .is_rival = true, .host = listing->parse};
    gb_package_choose(&rival, ecosystem, root);
    /* What would reject the package could hide a hook. */
    if (!read_in_view(&rival, &view) || quiet.parse.rejection.buffer.size > 0)
        gb_package_add_hook(&rival, "unknown", NULL, GB_NO_TEXT);
    forget_view(listing);
    GB_EACH_ITEM (hook, gb_package_finish_list(&rival.hooks)) {
        if (!package->ecosystem)
            gb_package_choose(package, ecosystem, root);
        gb_tape_value(gb_package_list(&package->rival_hooks), hook);
    }
}

static bool has_symlink_and_file(const gb_listing *listing, const char *file)
{
    bool has_symlink = false;
    bool has_file = false;
    GB_EACH_RECORD (record, listing) {
        GB_AUTO(gb_region) region = {0};
        has_symlink |= record->entry.type == GB_ENTRY_SYMLINK;
        has_file |=
            gb_bytes_is_caseless(gb_name_fold_to_ascii(&region, gb_path_last_part(record->name)), file);
    }
    return has_symlink && has_file;
}

bool gb_links_lead_to(const gb_listing *listing, gb_bytes folder, const char *file)
{
    if (!has_symlink_and_file(listing, file))
        return false;
    GB_AUTO(gb_buffer) path = {0};
    gb_buffer_add_bytes(&path, folder);
    gb_buffer_add_string(&path, "/");
    gb_buffer_add_string(&path, file);
    gb_listing view = *listing;
    GB_AUTO(gb_member_tree) tree = {0};
    gb_member_tree_build(&tree, &view, NULL);
    bool is_found = gb_member_tree_open_case_blind(&tree, gb_buffer_bytes(&path)) != NULL;
    forget_view(listing);
    return is_found;
}

bool gb_package_is_sound(const gb_package *package, const gb_listing *listing)
{
    GB_AUTO(gb_quiet) quiet = {0};
    gb_quiet_start(&quiet, listing->parse);
    gb_listing view = *listing;
    view.parse = &quiet.parse;
    GB_AUTO(gb_package) trial = {&quiet.parse, listing->container};
    gb_package_choose(&trial, package->ecosystem, package->root);
    bool is_read = read_in_view(&trial, &view);
    forget_view(listing);
    return is_read && quiet.parse.rejection.buffer.size == 0;
}

bool gb_ecosystem_opens_layers(const gb_ecosystem *ecosystem, const gb_listing *listing)
{
    gb_package trial = {listing->parse, listing->container, .ecosystem = ecosystem};
    GB_EACH_RECORD (record, listing) {
        if (gb_package_layer(&trial, record) != GB_LAYER_NONE)
            return true;
    }
    return false;
}
