/* The HDF5 format: detection, the scan, and the choice of what `read` gives. */
#include "parsers/array/formats.h"
#include "parsers/array/hdf5/attributes.h"
#include "parsers/array/hdf5/dataset.h"
#include "parsers/array/hdf5/inventory.h"
#include "parsers/array/hdf5/zstd_watch.h"
#include "parsers/array/read.h"
#include "parsers/array/rows.h"
#include "parsers/core/ranges.h"

#define SUFFIXES ".h5 .hdf5 .he5 .h5ad .nc .nc4 .nxs .nwb .loom"
#define SMALLEST_USER_BLOCK 512

/* The datasets of a table, open all at once. */
typedef struct {
    gb_hdf5_file *file;
    gb_buffer datasets; /* of pointers */
} column_set;

static size_t find(gb_bytes place, uint64_t offset)
{
    (void)offset;
    return gb_bytes_starts(place, GB_LITERAL("\x89HDF\r\n\x1A\n")) ? 0 : SIZE_MAX;
}

/* The signature is at the start, or after a user block whose size is a power of two. */
static bool find_signature(const gb_parse *parse, gb_bytes bytes, size_t *ret_offset)
{
    for (size_t offset = 0; offset < bytes.size; offset = GB_MAX(2 * offset, SMALLEST_USER_BLOCK)) {
        *ret_offset = offset;
        gb_fetch(parse, gb_bytes_slice(bytes, offset, 1));
        if (find(gb_bytes_slice(bytes, offset, SIZE_MAX), offset) == 0)
            return true;
    }
    return false;
}

static gb_match detect(const gb_sample *sample)
{
    size_t offset;
    if (!find_signature(sample->parse, sample->head, &offset))
        return GB_MATCH_NONE;
    /* A user block can be made to look like any other format, and whoever goes by the name will not see it.
     */
    if (gb_name_has_suffix(sample->parse->name, SUFFIXES " .hdf .mat"))
        return GB_MATCH_SPECIFIC;
    return offset == 0 ? GB_MATCH_MAGIC : GB_MATCH_WEAK_MAGIC;
}

static void column_set_clear(column_set *columns)
{
    gb_hdf5_dataset **datasets = (gb_hdf5_dataset **)columns->datasets.data;
    for (size_t i = 0; i < columns->datasets.size / sizeof(gb_hdf5_dataset *); i++)
        gb_hdf5_dataset_clear(datasets[i]);
    gb_buffer_clear(&columns->datasets);
}

static gb_array *values_of(gb_hdf5_dataset *dataset)
{
    static const gb_cf plain;
    const gb_cf *cf = dataset->node->first->cf;
    return gb_cf_apply(cf ? cf : &plain, &dataset->array);
}

static bool has_values(const gb_hdf5_node *node)
{
    return node->kind == GB_HDF5_DATASET && !(node->first->cf && node->first->cf->is_bare_dimension);
}

static bool open_column(column_set *columns, const gb_hdf5_node *node, gb_rows_node *ret_column)
{
    gb_hdf5_dataset *dataset = gb_region_alloc(&columns->file->parse->region, 1, sizeof *dataset);
    gb_buffer_add(&columns->datasets, &dataset, sizeof(gb_hdf5_dataset *));
    if (!gb_hdf5_dataset_open(dataset, columns->file, node))
        return gb_hdf5_fail_error(columns->file, node);
    if (gb_rows_accepts(&dataset->array))
        ret_column->array = values_of(dataset);
    return true;
}

/* Links that are not followed, netCDF's bare dimensions and groups with no column, are left out. */
static bool open_columns(column_set *columns, const gb_hdf5_node *group, gb_rows_node *ret_group)
{
    ret_group->children =
        gb_region_alloc(&columns->file->parse->region, group->child_count, sizeof *ret_group);
    for (const gb_hdf5_node *node = group->children; node < group->children + group->child_count; node++) {
        gb_rows_node column = {.name = gb_bytes_of(node->name)};
        if (has_values(node) && !open_column(columns, node, &column))
            return false;
        if (node->child_count > 0 && !open_columns(columns, node, &column))
            return false;
        if (column.array || column.child_count > 0)
            ret_group->children[ret_group->child_count++] = column;
    }
    return true;
}

/* A loader reads what open_columns leaves out, if a feature has its name. */
static bool has_all_files(const void *group, const gb_feature *feature, bool is_alone)
{
    const gb_hdf5_node *node = gb_hdf5_child(group, gb_bytes_of(feature->field.name));
    if (!node || has_values(node) || !gb_feature_has(feature, GB_FEATURE_MEDIA))
        return true;
    if (node->kind != GB_HDF5_GROUP || node->first != node)
        return false;
    for (size_t i = 0; i < feature->child_count; i++) {
        if (!has_all_files(node, &feature->children[i], is_alone))
            return false;
    }
    return true;
}

static bool send_group(gb_hdf5_file *file, gb_source *source, const gb_hdf5_node *group)
{
    GB_AUTO(column_set) columns = {.file = file};
    gb_rows_node root = {.has_all = has_all_files, .context = group};
    return (group->child_count == 0 || open_columns(&columns, group, &root)) &&
           gb_rows_of_tree(file->parse, source, &root);
}

static bool send_dataset(gb_hdf5_file *file, gb_source *source, const gb_hdf5_node *node)
{
    GB_AUTO(gb_hdf5_dataset) dataset = {0};
    if (!gb_hdf5_dataset_open(&dataset, file, node))
        return gb_hdf5_fail_error(file, node);
    return gb_array_send(values_of(&dataset), source);
}

static bool send_attribute(gb_hdf5_file *file, gb_source *source, const gb_hdf5_node *node, const char *name)
{
    GB_AUTO(gb_hid) object = gb_hdf5_open_address(file->id, node->address);
    htri_t exists = object < 0 ? -1 : *name && H5Aexists(object, name) > 0;
    if (exists == 0)
        return gb_fail(file->parse, GB_UNSUPPORTED_SELECTION,
                       GB_AT(.object = gb_hdf5_path(file, node), .target = gb_bytes_of(name)),
                       "it has no such attribute");
    GB_AUTO(gb_hdf5_attribute) attribute = {0};
    if (exists < 0 || !gb_hdf5_attribute_load(&attribute, file, node, object, name))
        return gb_hdf5_fail_error(file, node);
    return gb_array_send(&attribute.array, source);
}

static size_t count_datasets(const gb_hdf5_node *node, const gb_hdf5_node **ret_last)
{
    size_t count = has_values(node);
    if (count > 0)
        *ret_last = node;
    for (size_t i = 0; i < node->child_count; i++)
        count += count_datasets(&node->children[i], ret_last);
    return count;
}

static bool send_only_dataset(gb_hdf5_file *file, gb_source *source)
{
    const gb_hdf5_node *only = NULL;
    size_t count = count_datasets(&file->root, &only);
    return count == 1 ? send_dataset(file, source, only) : gb_arrays_need_object(file->parse, count);
}

static const gb_code *refusal_of(const gb_hdf5_node *node)
{
    switch (node->kind) {
    case GB_HDF5_EXTERNAL_LINK:
        return GB_EXTERNAL_HDF5_LINK;
    case GB_HDF5_USER_LINK:
        return GB_UNSUPPORTED_HDF5_LINK;
    case GB_HDF5_BROKEN:
        return GB_MALFORMED_HDF5;
    default:
        return NULL;
    }
}

static bool send_request(gb_hdf5_file *file, gb_source *source)
{
    gb_parse *parse = file->parse;
    const char *path = gb_parse_option(parse, "object");
    const char *attribute = gb_parse_option(parse, "attribute");
    const gb_hdf5_node *node = path ? gb_hdf5_resolve(file, path, true) : &file->root;
    const gb_where *where = GB_AT(.object = gb_bytes_of(path ? path : "/"));
    if (!node || refusal_of(node))
        return gb_fail(parse, node ? refusal_of(node) : GB_UNSUPPORTED_SELECTION, where, NULL);
    if (attribute)
        return send_attribute(file, source, node, attribute);
    if (node->kind == GB_HDF5_DATASET)
        return send_dataset(file, source, node);
    if (node->kind == GB_HDF5_TYPE)
        return gb_fail(parse, GB_UNSUPPORTED_REQUEST, where, "it is a named type, which has no values");
    if (gb_arrays_wanted_as_table(parse))
        return send_group(file, source, node->first);
    if (!path)
        return send_only_dataset(file, source);
    return gb_fail(parse, GB_UNSUPPORTED_REQUEST, where,
                   "it is a group: read it as a table, with --to arrow or jsonl");
}

static bool parse_hdf5(gb_parse *parse, gb_source *source)
{
    gb_bytes bytes;
    size_t user_block;
    parse->partial = gb_source_is_ranged(source);
    if (!gb_source_sparse_view(source, &bytes))
        return false;
    if (!find_signature(parse, bytes, &user_block))
        return gb_fail(parse, GB_MALFORMED_HDF5, NULL, "it has no HDF5 signature");
    if (user_block > 0)
        gb_add_finding(parse, GB_NOTE_USER_BLOCK, GB_AT_OFFSET(0), "%zu bytes", user_block);
    GB_AUTO(gb_hdf5_file) file = {0};
    bool is_read = gb_hdf5_file_open(&file, parse, bytes) && gb_hdf5_take_inventory(&file) &&
                   (!gb_arrays_wanted(parse) || send_request(&file, source));
    gb_hdf5_report_watch(parse);
    return is_read;
}

const gb_format gb_hdf5_format = {
    .name = "hdf5",
    .suffixes = SUFFIXES,
    .gives = GB_GIVES_ARRAYS | GB_GIVES_TABLE,
    .abilities = GB_CAN_READ,
    .lies = GB_LIES_AT_POWERS,
    .detect = detect,
    .find = find,
    .parse = parse_hdf5,
};
