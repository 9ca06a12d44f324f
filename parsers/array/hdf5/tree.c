#include "parsers/array/hdf5/tree.h"

#include <inttypes.h>
#include <search.h>
#include <stdlib.h>

#include "worker/base/utf8.h"
#include "worker/wire/families/array.h"

/* As in the library. */
#define MAX_SOFT_LINKS 16

typedef struct {
    gb_hdf5_file *file;
    gb_buffer links; /* of gb_hdf5_link */
} link_list;

void gb_hdf5_append_path(const gb_hdf5_node *node, gb_buffer *out)
{
    if (node->parent && node->parent->parent)
        gb_hdf5_append_path(node->parent, out);
    if (node->parent || !*node->name)
        gb_buffer_add_byte(out, '/');
    gb_buffer_add_string(out, node->name);
}

gb_bytes gb_hdf5_path(gb_hdf5_file *file, const gb_hdf5_node *node)
{
    file->path.size = 0;
    gb_hdf5_append_path(node, &file->path);
    return gb_buffer_bytes(&file->path);
}

bool gb_hdf5_report_error(gb_hdf5_file *file, const gb_hdf5_node *node)
{
    gb_hdf5_error error = gb_hdf5_last_error();
    file->parse->session->incomplete = true;
    gb_add_finding(file->parse, error.code, GB_AT(.object = gb_hdf5_path(file, node)), "%s", error.detail);
    return false;
}

bool gb_hdf5_fail_error(gb_hdf5_file *file, const gb_hdf5_node *node)
{
    gb_hdf5_error error = gb_hdf5_last_error();
    return gb_fail(file->parse, error.code, GB_AT(.object = gb_hdf5_path(file, node)), "%s", error.detail);
}

static int compare_addresses(const void *a, const void *b)
{
    haddr_t left = ((const gb_hdf5_node *)a)->address;
    haddr_t right = ((const gb_hdf5_node *)b)->address;
    return (left > right) - (left < right);
}

static void find_first_link(gb_hdf5_file *file, gb_hdf5_node *node)
{
    node->first = *(gb_hdf5_node **)tsearch(node, &file->by_address, compare_addresses);
}

static gb_hdf5_node *add_unlinked(gb_hdf5_file *file, haddr_t address)
{
    if (file->parse->failed || !gb_charge_member(file->parse))
        return NULL;
    GB_AUTO(gb_buffer) name = {0};
    gb_buffer_printf(&name, "#%" PRIu64, (uint64_t)address);
    gb_hdf5_node *node = gb_region_alloc(&file->parse->region, 1, sizeof *node);
    node->name = gb_region_copy(&file->parse->region, gb_buffer_bytes(&name));
    node->address = address;
    find_first_link(file, node);
    gb_buffer_add(&file->unlinked, &node, sizeof(gb_hdf5_node *));
    return node;
}

const gb_hdf5_node *gb_hdf5_node_at_address(gb_hdf5_file *file, haddr_t address)
{
    gb_hdf5_node **found = tfind(&(gb_hdf5_node){.address = address}, &file->by_address, compare_addresses);
    return found ? *found : add_unlinked(file, address);
}

static bool collect_link(void *context, const gb_hdf5_link *link)
{
    link_list *list = context;
    gb_hdf5_link copy = *link;
    copy.name = gb_region_copy(&list->file->parse->region, gb_bytes_of(link->name));
    gb_buffer_add(&list->links, &copy, sizeof copy);
    return gb_charge_member(list->file->parse);
}

static int compare_links(const void *a, const void *b)
{
    return strcmp(((const gb_hdf5_link *)a)->name, ((const gb_hdf5_link *)b)->name);
}

static void read_external_link(gb_hdf5_file *file, gb_hdf5_node *node, const char *value, size_t size)
{
    unsigned flags;
    if (H5Lunpack_elink_val(value, size, &flags, &node->target_file, &node->target) < 0) {
        node->target_file = "";
        node->target = "";
    }
    node->kind = GB_HDF5_EXTERNAL_LINK;
    gb_add_finding(file->parse, GB_EXTERNAL_HDF5_LINK,
                   GB_AT(.object = gb_hdf5_path(file, node), .target = gb_bytes_of(node->target_file)),
                   "to the object %s", node->target);
}

static void read_symbolic_link(gb_hdf5_file *file, hid_t group, gb_hdf5_node *node, const gb_hdf5_link *link)
{
    if (link->type != H5L_TYPE_SOFT && link->type != H5L_TYPE_EXTERNAL) {
        node->kind = GB_HDF5_USER_LINK;
        gb_add_finding(file->parse, GB_UNSUPPORTED_HDF5_LINK, GB_AT(.object = gb_hdf5_path(file, node)),
                       "link class %d", link->type);
        return;
    }
    size_t size = GB_MIN(link->value_size, file->bytes.size);
    char *value = gb_region_alloc(&file->parse->region, size + 1, 1);
    if (H5Lget_val(group, node->name, value, size, H5P_DEFAULT) < 0) {
        gb_hdf5_report_error(file, node);
    } else if (link->type == H5L_TYPE_EXTERNAL) {
        read_external_link(file, node, value, size);
    } else {
        node->kind = GB_HDF5_SOFT_LINK;
        node->target = value;
        gb_add_finding(file->parse, GB_NOTE_SOFT_LINK,
                       GB_AT(.object = gb_hdf5_path(file, node), .target = gb_bytes_of(value)), NULL);
    }
}

static void read_hard_link(gb_hdf5_file *file, hid_t group, gb_hdf5_node *node, const gb_hdf5_link *link)
{
    H5O_type_t type;
    if (!gb_hdf5_identify(group, node->name, &type, &node->address)) {
        gb_hdf5_report_error(file, node);
    } else if (node->address != link->address) {
        gb_add_finding(file->parse, GB_AMBIGUOUS_ARRAY_NAME, GB_AT(.object = gb_hdf5_path(file, node)),
                       "listing the group and looking up the name give different objects");
    } else if (type != H5O_TYPE_GROUP && type != H5O_TYPE_DATASET && type != H5O_TYPE_NAMED_DATATYPE) {
        gb_add_finding(file->parse, GB_MALFORMED_HDF5, GB_AT(.object = gb_hdf5_path(file, node)),
                       "an object of no known kind");
    } else {
        node->kind = type == H5O_TYPE_GROUP     ? GB_HDF5_GROUP
                     : type == H5O_TYPE_DATASET ? GB_HDF5_DATASET
                                                : GB_HDF5_TYPE;
        find_first_link(file, node);
    }
}

/* The library looks a link up by its name, so the name must mean that link alone. */
static bool check_name(gb_hdf5_file *file, const gb_hdf5_node *node, const gb_hdf5_link *links, size_t index)
{
    const char *name = node->name;
    if (!*name || strchr(name, '/') || strcmp(name, ".") == 0) {
        gb_add_finding(file->parse, GB_MALFORMED_HDF5, GB_AT(.object = gb_hdf5_path(file, node)),
                       "a link's name is empty or is a path");
        return false;
    }
    if ((index > 0 && strcmp(links[index - 1].name, name) == 0) ||
        (index + 1 < node->parent->child_count && strcmp(links[index + 1].name, name) == 0)) {
        gb_add_finding(file->parse, GB_AMBIGUOUS_ARRAY_NAME, GB_AT(.object = gb_hdf5_path(file, node)),
                       "the group has two links of this name");
        return false;
    }
    return true;
}

static bool enter_group(gb_hdf5_file *file, gb_hdf5_node *group, size_t depth);

static bool read_link(gb_hdf5_file *file, hid_t group, gb_hdf5_node *node, const gb_hdf5_link *link,
                      size_t depth)
{
    if (link->type == H5L_TYPE_HARD)
        read_hard_link(file, group, node, link);
    else
        read_symbolic_link(file, group, node, link);
    if (node->kind != GB_HDF5_GROUP)
        return true;
    if (node->first == node)
        return enter_group(file, node, depth + 1);
    GB_AUTO(gb_buffer) first = {0};
    gb_hdf5_append_path(node->first, &first);
    gb_add_finding(file->parse, GB_NOTE_GROUP_LINK,
                   GB_AT(.object = gb_hdf5_path(file, node), .target = gb_buffer_bytes(&first)), NULL);
    return true;
}

static bool read_links(gb_hdf5_file *file, hid_t id, gb_hdf5_node *group, gb_buffer *list, size_t depth)
{
    gb_hdf5_link *links = (gb_hdf5_link *)list->data;
    group->child_count = list->size / sizeof *links;
    if (group->child_count == 0)
        return true;
    qsort(links, group->child_count, sizeof *links, compare_links);
    group->children = gb_region_alloc(&file->parse->region, group->child_count, sizeof *group->children);
    for (size_t i = 0; i < group->child_count; i++) {
        gb_hdf5_node *node = &group->children[i];
        *node = (gb_hdf5_node){.name = links[i].name, .parent = group};
        if (check_name(file, node, links, i) && !read_link(file, id, node, &links[i], depth))
            return false;
    }
    return true;
}

static bool enter_group(gb_hdf5_file *file, gb_hdf5_node *group, size_t depth)
{
    if (depth > file->parse->limits->max_depth)
        return gb_check_depth(file->parse, depth, GB_AT(.object = gb_hdf5_path(file, group)));
    link_list list = {.file = file};
    GB_AUTO(gb_hid) id = gb_hdf5_open_address(file->id, group->address);
    if ((id < 0 || !gb_hdf5_each_link(id, collect_link, &list)) && !file->parse->failed)
        gb_hdf5_report_error(file, group);
    bool is_read = !file->parse->failed && read_links(file, id, group, &list.links, depth);
    gb_buffer_clear(&list.links);
    return is_read;
}

bool gb_hdf5_file_open(gb_hdf5_file *file, gb_parse *parse, gb_bytes bytes)
{
    *file = (gb_hdf5_file){
        .parse = parse,
        .bytes = bytes,
        .id = gb_hdf5_open(parse, bytes),
        .root = {.kind = GB_HDF5_GROUP, .name = ""},
    };
    H5O_type_t type;
    if (file->id < 0)
        return false;
    if (!gb_hdf5_identify(file->id, ".", &type, &file->root.address))
        return gb_hdf5_fail_error(file, &file->root);
    if (type != H5O_TYPE_GROUP)
        return gb_fail(parse, GB_MALFORMED_HDF5, NULL, "the root is not a group");
    find_first_link(file, &file->root);
    return enter_group(file, &file->root, 0);
}

static void leave_node(void *node)
{
    (void)node;
}

void gb_hdf5_file_clear(gb_hdf5_file *file)
{
    tdestroy(file->by_address, leave_node);
    gb_buffer_clear(&file->path);
    gb_buffer_clear(&file->reference);
    gb_buffer_clear(&file->unlinked);
    gb_hid_clear(&file->id);
}

static int compare_name(const void *key, const void *node)
{
    const gb_bytes *name = key;
    const char *other = ((const gb_hdf5_node *)node)->name;
    int order = strncmp((const char *)name->data, other, name->size);
    return order != 0 ? order : -(other[name->size] != 0);
}

/* A name that is not UTF-8 is known to users only as the report shows it. */
static gb_hdf5_node *child_shown_as(const gb_hdf5_node *group, gb_bytes name)
{
    GB_AUTO(gb_buffer) shown = {0};
    for (size_t i = 0; i < group->child_count; i++) {
        shown.size = 0;
        gb_utf8_repair(&shown, gb_bytes_of(group->children[i].name));
        if (gb_bytes_equal(gb_buffer_bytes(&shown), name))
            return &group->children[i];
    }
    return NULL;
}

typedef struct {
    gb_hdf5_file *file;
    bool as_shown;
    unsigned links_left;
} lookup;

gb_hdf5_node *gb_hdf5_child(const gb_hdf5_node *group, gb_bytes name)
{
    if (group->child_count == 0)
        return NULL;
    return bsearch(&name, group->children, group->child_count, sizeof *group->children, compare_name);
}

static gb_hdf5_node *child_named(const lookup *how, const gb_hdf5_node *group, gb_bytes name)
{
    gb_hdf5_node *child = gb_hdf5_child(group, name);
    return child || !how->as_shown ? child : child_shown_as(group, name);
}

static gb_hdf5_node *resolve(lookup *how, gb_hdf5_node *node, const char *path)
{
    if (*path == '/')
        node = &how->file->root;
    for (path += strspn(path, "/"); *path && node; path += strspn(path, "/")) {
        gb_bytes name = gb_bytes_at(path, strcspn(path, "/"));
        path += name.size;
        if (gb_bytes_is(name, "."))
            continue;
        if (node->kind != GB_HDF5_GROUP)
            return node->first ? NULL : node;
        node = child_named(how, node->first, name);
        if (node && node->kind == GB_HDF5_SOFT_LINK) {
            if (how->links_left == 0)
                return NULL;
            how->links_left--;
            node = resolve(how, node->parent, node->target);
        }
    }
    return node;
}

gb_hdf5_node *gb_hdf5_resolve(gb_hdf5_file *file, const char *path, bool as_shown)
{
    return resolve(&(lookup){file, as_shown, MAX_SOFT_LINKS}, &file->root, path);
}
