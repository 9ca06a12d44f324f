/* The file says where such writes land, so they could turn a checked attribute into any pickle. But sound
 * files, such as those of an interrupted writer, have the same signs, so the file stays complete. */
#include "parsers/array/hdf5/rewrites.h"

#include "parsers/array/hdf5/attributes.h"
#include "parsers/array/hdf5/dataset.h"
#include "parsers/core/unread.h"

#define INDEXES_PREFIX "_i_"
#define UNDO_LOG GB_LITERAL("_p_transactions")

static bool load_scalar(gb_hdf5_attribute *attribute, gb_hdf5_file *file, const gb_hdf5_node *node,
                        const char *name)
{
    GB_AUTO(gb_hid) object = gb_hdf5_open_address(file->id, node->address);
    return object >= 0 && gb_hdf5_attribute_load(attribute, file, node, object, name) &&
           attribute->is_loaded && attribute->array.rank == 0;
}

static bool has_text(gb_hdf5_file *file, const gb_hdf5_node *node, const char *name, const char *text)
{
    GB_AUTO(gb_hdf5_attribute) attribute = {0};
    const gb_array *array = &attribute.array;
    return load_scalar(&attribute, file, node, name) && array->element.kind == GB_ELEMENT_CHARS &&
           gb_bytes_is(gb_element_text(&array->element, array->state), text);
}

static bool read_count(gb_hdf5_file *file, const gb_hdf5_node *node, const char *name, uint64_t *ret_count)
{
    GB_AUTO(gb_hdf5_attribute) attribute = {0};
    const gb_element *element = &attribute.array.element;
    if (!load_scalar(&attribute, file, node, name) || element->size > sizeof *ret_count)
        return false;
    if (element->kind != GB_ELEMENT_INT && element->kind != GB_ELEMENT_UINT)
        return false;
    *ret_count = 0;
    gb_element_load(element, attribute.array.state, ret_count);
    bool is_negative = element->kind == GB_ELEMENT_INT && *ret_count >> (8 * element->size - 1) != 0;
    return !is_negative;
}

static bool read_shape(gb_hdf5_file *file, const gb_hdf5_node *node, unsigned rank, uint64_t *ret_shape)
{
    GB_AUTO(gb_hdf5_dataset) dataset = {0};
    if (!gb_hdf5_dataset_open(&dataset, file, node) || dataset.array.rank != rank)
        return false;
    memcpy(ret_shape, dataset.shape, rank * sizeof *ret_shape);
    return true;
}

/* PyTables makes no second link to these, and to follow one would examine an object many times. */
static bool is_own(const gb_hdf5_node *node, gb_hdf5_node_kind kind)
{
    return node && node->kind == kind && node->first == node;
}

/* A group within an index could be the index of a nested column. */
static bool is_plain_index(gb_hdf5_file *file, const gb_hdf5_node *index)
{
    if (!is_own(index, GB_HDF5_GROUP))
        return false;
    for (size_t i = 0; i < index->child_count; i++) {
        if (!is_own(&index->children[i], GB_HDF5_DATASET))
            return false;
    }
    return has_text(file, index, "CLASS", "INDEX") && has_text(file, index, "VERSION", "2.1");
}

/* An index has whole slices, and a last one in part. */
static bool count_indexed_rows(gb_hdf5_file *file, const gb_hdf5_node *index, uint64_t *ret_rows)
{
    const gb_hdf5_node *slices = gb_hdf5_child(index, GB_LITERAL("sorted"));
    const gb_hdf5_node *last = gb_hdf5_child(index, GB_LITERAL("indicesLR"));
    uint64_t shape[2];
    uint64_t slice_rows;
    uint64_t last_rows;
    if (!slices || !last || !read_shape(file, slices, GB_COUNT(shape), shape) ||
        !read_count(file, index, "slicesize", &slice_rows) ||
        !read_count(file, last, "nelements", &last_rows))
        return false;
    /* PyTables counts slices along whichever axis can grow. */
    *ret_rows = gb_plus(gb_times(GB_MIN(shape[0], shape[1]), slice_rows), last_rows);
    return true;
}

static bool is_current(gb_hdf5_file *file, const gb_hdf5_node *index, uint64_t table_rows)
{
    uint64_t dirty;
    uint64_t rows;
    return is_plain_index(file, index) && read_count(file, index, "DIRTY", &dirty) && dirty == 0 &&
           count_indexed_rows(file, index, &rows) && rows >= table_rows;
}

/* The indexes of the table NAME are in the group _i_NAME beside it. */
static bool may_be_stale_indexes(gb_hdf5_file *file, const gb_hdf5_node *node)
{
    gb_bytes name = gb_bytes_of(node->name);
    if (!gb_bytes_starts(name, GB_LITERAL(INDEXES_PREFIX)) || node->kind == GB_HDF5_DATASET)
        return false;
    const gb_hdf5_node *table =
        gb_hdf5_child(node->parent, gb_bytes_slice(name, strlen(INDEXES_PREFIX), SIZE_MAX));
    if (!table)
        return false;
    uint64_t rows;
    if (!is_own(node, GB_HDF5_GROUP) || table->kind != GB_HDF5_DATASET || !read_shape(file, table, 1, &rows))
        return true;
    for (size_t i = 0; i < node->child_count; i++) {
        if (!is_current(file, &node->children[i], rows))
            return true;
    }
    return false;
}

static bool holds_stale_indexes(gb_hdf5_file *file, const gb_hdf5_node *group)
{
    for (size_t i = 0; i < group->child_count; i++) {
        if (may_be_stale_indexes(file, &group->children[i]) || holds_stale_indexes(file, &group->children[i]))
            return true;
    }
    return false;
}

/* The library stores these records anew, in space that they themselves call free. */
static bool keeps_free_space(const gb_hdf5_file *file)
{
    GB_AUTO(gb_hid) creation = H5Fget_create_plist(file->id);
    hbool_t persists = false;
    return H5Pget_file_space_strategy(creation, NULL, &persists, NULL) < 0 || persists;
}

/* The library writes each entry of the image to the address that the entry gives. */
static bool has_cache_image(const gb_hdf5_file *file)
{
    haddr_t address;
    hsize_t size = 0;
    return H5Fget_mdc_image_info(file->id, &address, &size) < 0 || size > 0;
}

static const char *cause_of_rewriting(gb_hdf5_file *file)
{
    if (gb_hdf5_child(&file->root, UNDO_LOG))
        return "an undo log";
    if (keeps_free_space(file))
        return "records of free space";
    if (has_cache_image(file))
        return "a cache image";
    return holds_stale_indexes(file, &file->root) ? "an index that could be stale" : NULL;
}

void gb_hdf5_check_rewrites(gb_hdf5_file *file)
{
    const char *cause = cause_of_rewriting(file);
    if (!cause)
        return;
    gb_add_finding(file->parse, GB_NOTE_UNREAD_FORMAT, NULL, "PyTables may rewrite it, since it has %s",
                   cause);
    gb_count_unread(file->parse, GB_LITERAL(""), file->bytes.size, GB_UNREAD_UNSUPPORTED);
}
