#include "parsers/array/hdf5/inventory.h"

#include "parsers/array/hdf5/attributes.h"
#include "parsers/array/hdf5/blosc2.h"
#include "parsers/array/hdf5/dataset.h"
#include "parsers/array/hdf5/pickles.h"
#include "parsers/array/hdf5/rewrites.h"

/* The lists of the result, filled in one walk so that findings come in the order of paths. */
typedef struct {
    gb_hdf5_file *file;
    gb_tape *arrays; /* parse->result itself, since it is the long one */
    gb_tape groups;
    gb_tape links;
    gb_tape types;
} inventory;

static void inventory_clear(inventory *lists)
{
    gb_tape_clear(&lists->groups);
    gb_tape_clear(&lists->links);
    gb_tape_clear(&lists->types);
}

static void start_entry(gb_hdf5_file *file, gb_hdf5_node *node, gb_tape *out)
{
    node->has_entry = true;
    node->entry_offset = out->buffer.size;
    gb_tape_map(out);
    gb_put_text(out, "path", gb_hdf5_path(file, node));
}

static bool end_entry(gb_hdf5_file *file, const gb_hdf5_node *node, hid_t object, gb_hdf5_meaning *meaning,
                      gb_tape *out)
{
    bool is_written = gb_hdf5_put_attributes(file, node, object, meaning, out);
    gb_tape_end(out);
    return is_written;
}

/* A further hard link costs no more than the bytes that it adds to the report. */
static void repeat_entry(gb_hdf5_file *file, gb_hdf5_node *node, gb_tape *out)
{
    if (!node->first->has_entry)
        return;
    GB_AUTO(gb_tape) first = {0};
    gb_tape_value(&first, (gb_value){out->buffer.data + node->first->entry_offset});
    start_entry(file, node, out);
    GB_EACH_ENTRY (key, item, gb_tape_root(&first)) {
        if (!gb_value_is(key, "path"))
            gb_put_value(out, gb_value_text(key), item);
    }
    gb_tape_end(out);
}

static bool list_dataset(gb_hdf5_file *file, gb_hdf5_node *node, gb_tape *out)
{
    GB_AUTO(gb_hdf5_dataset) dataset = {0};
    if (!gb_hdf5_dataset_open(&dataset, file, node)) {
        gb_hdf5_report_error(file, node);
        return true;
    }
    if (!gb_hdf5_dataset_inspect(&dataset))
        return false;
    gb_hdf5_check_blosc2(&dataset);
    start_entry(file, node, out);
    gb_hdf5_dataset_describe(&dataset, out);
    gb_hdf5_meaning meaning = {0};
    if (!end_entry(file, node, dataset.id, &meaning, out))
        return false;
    const gb_cf *cf = &meaning.cf;
    if (cf->is_present) {
        node->cf = memcpy(gb_region_alloc(&file->parse->region, 1, sizeof *cf), cf, sizeof *cf);
        gb_cf_report(cf, &dataset.array);
    }
    return !meaning.pickled_by || gb_hdf5_check_pickled_rows(&dataset, meaning.pickled_by);
}

static bool list_object(gb_hdf5_file *file, gb_hdf5_node *node, gb_tape *out)
{
    GB_AUTO(gb_hid) object = gb_hdf5_open_address(file->id, node->address);
    if (object < 0) {
        gb_hdf5_report_error(file, node);
        return true;
    }
    if (node->kind == GB_HDF5_GROUP)
        gb_hdf5_check_blosc2_links(file, node, object);
    start_entry(file, node, out);
    if (node->kind == GB_HDF5_TYPE) {
        GB_AUTO(gb_hdf5_type) type = {0};
        gb_element element;
        gb_hdf5_type_init(&type, file, H5Tcopy(object), &element);
        gb_put_dtype(out, &element);
        gb_hdf5_put_labels(&type, &element, out);
    }
    return end_entry(file, node, object, NULL, out);
}

static void list_link(gb_hdf5_file *file, gb_hdf5_node *node, const char *type, gb_tape *out)
{
    start_entry(file, node, out);
    gb_put_string(out, "type", type);
    if (node->kind == GB_HDF5_GROUP)
        gb_put_text(out, "target", gb_hdf5_path(file, node->first));
    else
        gb_put_string(out, "target", node->target);
    if (node->target_file)
        gb_put_string(out, "file", node->target_file);
    gb_tape_end(out);
}

static bool list_node(inventory *lists, gb_hdf5_node *node)
{
    static const char *const link_types[] = {
        [GB_HDF5_GROUP] = "hard",
        [GB_HDF5_SOFT_LINK] = "soft",
        [GB_HDF5_EXTERNAL_LINK] = "external",
        [GB_HDF5_USER_LINK] = "user",
    };
    gb_tape *out = node->kind == GB_HDF5_DATASET ? lists->arrays
                   : node->kind == GB_HDF5_TYPE  ? &lists->types
                                                 : &lists->groups;
    if (node->first == node)
        return node->kind == GB_HDF5_DATASET ? list_dataset(lists->file, node, out)
                                             : list_object(lists->file, node, out);
    if (link_types[node->kind])
        list_link(lists->file, node, link_types[node->kind], &lists->links);
    else if (node->kind == GB_HDF5_BROKEN)
        lists->file->parse->session->incomplete = true;
    else
        repeat_entry(lists->file, node, out);
    return true;
}

static bool list_tree(inventory *lists, gb_hdf5_node *node)
{
    gb_parse *parse = lists->file->parse;
    if (!list_node(lists, node) || !gb_check_report_size(parse, lists->arrays) ||
        !gb_check_report_size(parse, &lists->groups) || !gb_check_report_size(parse, &lists->links) ||
        !gb_check_report_size(parse, &lists->types))
        return false;
    for (size_t i = 0; i < node->child_count; i++) {
        if (!list_tree(lists, &node->children[i]))
            return false;
    }
    return true;
}

static void note_unchecked(gb_hdf5_file *file, gb_bytes path)
{
    gb_add_finding(file->parse, GB_NOTE_UNREADABLE_ARRAY, GB_AT(.object = path),
                   "a reference leads to an object that could not be checked");
    file->parse->session->incomplete = true;
}

/* Another version of the library may open what this one does not. */
static bool may_open_elsewhere(const gb_hdf5_file *file, haddr_t address)
{
    H5O_type_t type;
    return gb_hdf5_last_error().code == GB_UNSUPPORTED_HDF5_VERSION ||
           H5Rget_obj_type2(file->id, H5R_OBJECT, &address, &type) >= 0;
}

/* A deleted object leaves references that lead to nothing, or to a group whose links are overwritten. */
static bool check_unlinked_node(gb_hdf5_file *file, gb_hdf5_node *node)
{
    GB_AUTO(gb_hid) object = gb_hdf5_open_address(file->id, node->address);
    GB_AUTO(gb_tape) unlisted = {0};
    if (object >= 0 && H5Iget_type(object) == H5I_DATASET)
        return list_dataset(file, node, &unlisted);
    if (object >= 0 || may_open_elsewhere(file, node->address))
        note_unchecked(file, gb_hdf5_path(file, node));
    return true;
}

/* The list grows while it is checked. */
static bool check_unlinked(gb_hdf5_file *file)
{
    for (size_t i = 0; i < file->unlinked.size / sizeof(gb_hdf5_node *); i++) {
        if (!check_unlinked_node(file, ((gb_hdf5_node **)file->unlinked.data)[i]))
            return false;
    }
    if (file->has_lost_reference)
        note_unchecked(file, GB_LITERAL("#"));
    return !file->parse->failed;
}

static void put_list(gb_tape *out, const char *key, gb_tape *list)
{
    gb_tape_end(list);
    gb_put_value(out, key, gb_tape_root(list));
}

bool gb_hdf5_take_inventory(gb_hdf5_file *file)
{
    gb_tape *out = &file->parse->result;
    GB_AUTO(inventory) lists = {.file = file, .arrays = out};
    gb_tape_map(out);
    gb_put_string(out, "kind", "arrays");
    gb_put_list(out, "arrays");
    gb_tape_list(&lists.groups);
    gb_tape_list(&lists.links);
    gb_tape_list(&lists.types);
    if (!list_tree(&lists, &file->root) || !check_unlinked(file))
        return false;
    gb_hdf5_check_blosc2_heaps(file);
    gb_hdf5_check_rewrites(file);
    gb_tape_end(out);
    put_list(out, "groups", &lists.groups);
    put_list(out, "links", &lists.links);
    put_list(out, "types", &lists.types);
    gb_tape_end(out);
    return true;
}
