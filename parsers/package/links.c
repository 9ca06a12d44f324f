/* Links in a package whose installer makes them, and then writes through whatever it finds at a path. */
#include "parsers/archive/tree.h"
#include "parsers/package/ecosystem.h"

/* Installers spell a target in their own ways, and give the link's mode to whatever a symlink there leads to.
 */
void gb_refuse_odd_hard_links(const gb_listing *part)
{
    GB_EACH_RECORD (record, part) {
        if (record->entry.type == GB_ENTRY_HARDLINK && !gb_names_file_exactly(record))
            gb_add_finding(part->parse, GB_UNSAFE_PATH_LINK,
                           GB_AT(.member = record->entry.path, .target = record->entry.target),
                           "this hard link does not give the path of an earlier file, as packers do");
    }
}

/* Writing through a link to an ordinary file changes that file alone. Any other link may lead to a manifest,
 * or to a place where a file would be a hook. */
static bool is_unsafe_to_write(const gb_listing *part, gb_record *record)
{
    const gb_record *file = gb_record_origin(record);
    if (file->entry.type != GB_ENTRY_SYMLINK)
        return file != record && file->is_manifest;
    file = gb_listing_open(part, record->entry.path);
    return !file || file->is_manifest;
}

/* Takes the next part of a name, as Windows has it. */
static gb_bytes next_part(gb_bytes *name)
{
    gb_bytes part = GB_NO_TEXT;
    while (part.size == 0 && name->size > 0)
        part = gb_name_on_windows(gb_path_next(name, true));
    return part;
}

static void add_link(gb_nodes *links, gb_record *link)
{
    gb_node *node = links->root;
    gb_bytes rest = link->name;
    for (gb_bytes part; (part = next_part(&rest)).size > 0;)
        node = gb_node_make(links, node, part, link)->twin;
    node->record = link;
}

static bool meets_another_link(const gb_nodes *links, const gb_record *record)
{
    gb_node *node = links->root;
    gb_bytes rest = record->name;
    for (gb_bytes part; (part = next_part(&rest)).size > 0;) {
        node = gb_node_find(node, part, true);
        if (!node)
            return false;
        node = node->twin;
        if (node->record && node->record->node != record->node)
            return true;
    }
    return false;
}

void gb_refuse_writes_through_links(const gb_listing *part)
{
    gb_nodes links = {0};
    gb_nodes_start(&links);
    GB_EACH_RECORD (record, part) {
        if (is_unsafe_to_write(part, record))
            add_link(&links, record);
    }
    GB_EACH_RECORD (record, part) {
        if (meets_another_link(&links, record))
            gb_add_finding(part->parse, GB_UNSAFE_PATH_LINK, GB_AT(.member = record->entry.path),
                           "some installers would write this member through a link, to another place");
    }
    gb_nodes_clear(&links);
}
