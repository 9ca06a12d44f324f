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
