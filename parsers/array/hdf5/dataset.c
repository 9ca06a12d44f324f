#include "parsers/array/hdf5/dataset.h"

#include <inttypes.h>
#include <stdio.h>

#include "parsers/array/hdf5/values.h"

/* No compression of real values comes near this ratio. */
#define HOLLOW_RATIO 4096
#define HOLLOW_BYTES GB_GIB

/* The first cause stands. */
static void refuse(gb_hdf5_dataset *dataset, const gb_code *code, const char *reason)
{
    if (dataset->array.refusal)
        return;
    dataset->array.refusal = code;
    dataset->array.reason = reason;
}

bool gb_hdf5_read_shape(hid_t space, gb_array *array, uint64_t *shape)
{
    hsize_t dimensions[H5S_MAX_RANK];
    int rank = space < 0 ? -1 : H5Sget_simple_extent_ndims(space);
    if (rank < 0 || rank > H5S_MAX_RANK || H5Sget_simple_extent_dims(space, dimensions, NULL) < 0)
        return false;
    array->is_null = H5Sget_simple_extent_type(space) == H5S_NULL;
    array->rank = array->is_null ? 0 : (unsigned)rank;
    array->shape = shape;
    for (int axis = 0; axis < rank; axis++)
        shape[axis] = dimensions[axis];
    return true;
}

static bool read_chunking(gb_hdf5_dataset *dataset)
{
    hsize_t chunk[H5S_MAX_RANK] = {0};
    int rank = H5Pget_chunk(dataset->creation, H5S_MAX_RANK, chunk);
    int filter_count = rank < 0 ? -1 : H5Pget_nfilters(dataset->creation);
    if (filter_count < 0 || filter_count > H5Z_MAX_NFILTERS)
        return false;
    if (rank == 0 || (unsigned)rank != dataset->array.rank)
        refuse(dataset, GB_MALFORMED_HDF5, "its chunks have another rank than it has");
    for (unsigned axis = 0; axis < dataset->array.rank; axis++) {
        dataset->chunk[axis] = chunk[axis];
        if (chunk[axis] == 0)
            refuse(dataset, GB_MALFORMED_HDF5, "its chunks are empty");
    }
    dataset->array.packed_rows = filter_count > 0 ? chunk[0] : 0;
    for (unsigned i = 0; i < (unsigned)filter_count; i++) {
        gb_hdf5_filter *filter = &dataset->filters[dataset->filter_count++];
        filter->id = H5Pget_filter2(dataset->creation, i, NULL, &(size_t){GB_COUNT(filter->parameters)},
                                    filter->parameters, 0, NULL, NULL);
        if (filter->id < 0)
            return false;
        if (!gb_hdf5_filter_is_built_in(filter) && !dataset->array.refusal) {
            snprintf(dataset->reason, sizeof dataset->reason, "filter %d is not built in", filter->id);
            refuse(dataset, GB_UNSUPPORTED_METHOD, dataset->reason);
        }
    }
    return true;
}

static size_t mapping_count(const gb_hdf5_dataset *dataset)
{
    size_t count = 0;
    if (dataset->layout == H5D_VIRTUAL)
        H5Pget_virtual_count(dataset->creation, &count);
    return count;
}

/* `get` is H5Pget_virtual_filename or H5Pget_virtual_dsetname. */
static const char *mapping_name(const gb_hdf5_dataset *dataset, size_t index,
                                ssize_t (*get)(hid_t, size_t, char *, size_t), gb_buffer *out)
{
    ssize_t size = get(dataset->creation, index, NULL, 0);
    out->size = 0;
    gb_buffer_add_zeros(out, (size_t)GB_MAX(size, 0) + 1);
    get(dataset->creation, index, (char *)out->data, out->size);
    return (const char *)out->data;
}

static bool maps_other_file(const gb_hdf5_dataset *dataset, size_t index, gb_buffer *file_name)
{
    return strcmp(mapping_name(dataset, index, H5Pget_virtual_filename, file_name), ".") != 0;
}

static bool open_dataset(gb_hdf5_dataset *dataset, gb_hdf5_file *file, const gb_hdf5_node *node,
                         bool is_source);

/* The library will read it on a virtual dataset's behalf, with none of our checks between. */
static bool is_safe_source(gb_hdf5_file *file, const char *path)
{
    /* A percent sign makes the name a pattern, which stands for any number of datasets. */
    gb_hdf5_node *node = strchr(path, '%') ? NULL : gb_hdf5_resolve(file, path, false);
    if (!node || node->kind != GB_HDF5_DATASET)
        return false;
    node = node->first;
    if (!node->is_judged) {
        GB_AUTO(gb_hdf5_dataset) source = {0};
        node->is_safe_source = open_dataset(&source, file, node, true) && !source.array.refusal;
        node->is_judged = true;
    }
    return node->is_safe_source;
}

static void judge_mappings(gb_hdf5_dataset *dataset)
{
    GB_AUTO(gb_buffer) name = {0};
    size_t count = mapping_count(dataset);
    for (size_t i = 0; i < count && !dataset->array.refusal; i++) {
        if (maps_other_file(dataset, i, &name))
            refuse(dataset, GB_EXTERNAL_HDF5_VIRTUAL, "they are never read");
    }
    for (size_t i = 0; i < count && !dataset->array.refusal; i++) {
        if (!is_safe_source(dataset->file, mapping_name(dataset, i, H5Pget_virtual_dsetname, &name)))
            refuse(dataset, GB_UNSUPPORTED_ARRAY,
                   "it is virtual, and one source is not a plain, readable dataset");
    }
}

static void judge_storage(gb_hdf5_dataset *dataset)
{
    static const char *const layouts[] = {
        [H5D_COMPACT] = "compact",
        [H5D_CONTIGUOUS] = "contiguous",
        [H5D_CHUNKED] = "chunked",
        [H5D_VIRTUAL] = "virtual",
    };
    dataset->array.layout = layouts[dataset->layout];
    if (H5Pget_external_count(dataset->creation) != 0) {
        dataset->array.layout = "external";
        refuse(dataset, GB_EXTERNAL_HDF5_STORAGE, "they are never read");
    }
    judge_mappings(dataset);
}

/* Asking a virtual dataset for its shape opens its sources, but a mapping has the shape as it was stored. */
static bool read_shape(gb_hdf5_dataset *dataset)
{
    bool has_unsafe_sources = dataset->array.refusal && mapping_count(dataset) > 0;
    GB_AUTO(gb_hid)
    space = has_unsafe_sources ? H5Pget_virtual_vspace(dataset->creation, 0) : H5Dget_space(dataset->id);
    return gb_hdf5_read_shape(space, &dataset->array, dataset->shape);
}

static bool open_dataset(gb_hdf5_dataset *dataset, gb_hdf5_file *file, const gb_hdf5_node *node,
                         bool is_source)
{
    *dataset = (gb_hdf5_dataset){
        .array = {.parse = file->parse, .fetch = gb_hdf5_fetch, .state = dataset},
        .file = file,
        .node = node,
        .id = gb_hdf5_open_address(file->id, node->address),
    };
    dataset->creation = dataset->id < 0 ? H5I_INVALID_HID : H5Dget_create_plist(dataset->id);
    dataset->layout = dataset->creation < 0 ? H5D_LAYOUT_ERROR : H5Pget_layout(dataset->creation);
    if (dataset->layout < 0 || dataset->layout > H5D_VIRTUAL || (is_source && dataset->layout == H5D_VIRTUAL))
        return false;
    judge_storage(dataset);
    if (!read_shape(dataset) || (dataset->layout == H5D_CHUNKED && !read_chunking(dataset)))
        return false;
    hid_t type = H5Dget_type(dataset->id);
    if (type < 0)
        return false;
    if (!gb_hdf5_type_init(&dataset->type, file, type, &dataset->array.element))
        refuse(dataset, GB_UNSUPPORTED_ARRAY, "its type is damaged, too large or nested too deeply");
    gb_bytes path = gb_hdf5_path(file, node);
    dataset->array.path = gb_bytes_at(gb_region_copy(&dataset->type.region, path), path.size);
    return true;
}

bool gb_hdf5_dataset_open(gb_hdf5_dataset *dataset, gb_hdf5_file *file, const gb_hdf5_node *node)
{
    return open_dataset(dataset, file, node, false);
}

void gb_hdf5_dataset_clear(gb_hdf5_dataset *dataset)
{
    gb_hdf5_reader_free(dataset);
    gb_hdf5_type_clear(&dataset->type);
    gb_hid_clear(&dataset->creation);
    gb_hid_clear(&dataset->id);
}

static void report_other_files(const gb_hdf5_dataset *dataset)
{
    gb_parse *parse = dataset->file->parse;
    for (int i = 0, count = H5Pget_external_count(dataset->creation); i < count; i++) {
        char name[GB_MAX_NAME_BYTES + 1] = "";
        H5Pget_external(dataset->creation, (unsigned)i, sizeof name - 1, name, NULL, NULL);
        gb_add_finding(parse, GB_EXTERNAL_HDF5_STORAGE,
                       GB_AT(.object = dataset->array.path, .target = gb_bytes_of(name)), NULL);
    }
    GB_AUTO(gb_buffer) file_name = {0};
    GB_AUTO(gb_buffer) source_name = {0};
    for (size_t i = 0, count = mapping_count(dataset); i < count; i++) {
        if (maps_other_file(dataset, i, &file_name))
            gb_add_finding(
                parse, GB_EXTERNAL_HDF5_VIRTUAL,
                GB_AT(.object = dataset->array.path, .target = gb_bytes_of((char *)file_name.data)),
                "from the dataset %s", mapping_name(dataset, i, H5Pget_virtual_dsetname, &source_name));
    }
}

bool gb_hdf5_dataset_inspect(gb_hdf5_dataset *dataset)
{
    gb_array *array = &dataset->array;
    const gb_where *where = GB_AT(.object = array->path);
    const gb_code *refusal = array->refusal;
    report_other_files(dataset);
    if (dataset->type.has_objects)
        gb_add_finding(array->parse, GB_CODE_EXEC_OBJECT_ARRAY, where, "h5py takes its values for addresses");
    if (refusal && !gb_code_in_class(refusal, "external_ref")) {
        /* Values that could name a file and go unread have not been scanned. */
        bool is_harmless = gb_code_in_class(refusal, "unsupported") && !dataset->type.can_name_files;
        gb_add_finding(array->parse, is_harmless ? GB_NOTE_UNREADABLE_ARRAY : refusal, where, "%s",
                       array->reason);
    }
    uint64_t size = gb_times(gb_array_span(array, 0), array->element.size);
    if (!refusal && size > HOLLOW_BYTES && size / HOLLOW_RATIO > dataset->file->bytes.size)
        gb_add_finding(array->parse, GB_NOTE_HOLLOW_ARRAY, where, "%" PRIu64 " bytes", size);
    /* A reference may be the only way to an object. */
    array->parse->session->incomplete |= refusal && dataset->type.has_references;
    if (refusal || !dataset->type.has_references)
        return true;
    array->max_slab_bytes = GB_MIB;
    return gb_array_admit(array, gb_array_rows(array)) && gb_array_survey(array);
}

void gb_hdf5_dataset_describe(const gb_hdf5_dataset *dataset, gb_tape *out)
{
    gb_array_describe(&dataset->array, out);
    gb_hdf5_put_labels(&dataset->type, &dataset->array.element, out);
    if (dataset->layout != H5D_CHUNKED)
        return;
    gb_put_list(out, "chunks");
    for (unsigned axis = 0; axis < dataset->array.rank; axis++)
        gb_tape_uint(out, dataset->chunk[axis]);
    gb_tape_end(out);
    gb_put_list(out, "filters");
    for (size_t i = 0; i < dataset->filter_count; i++)
        gb_tape_uint(out, (uint64_t)dataset->filters[i].id);
    gb_tape_end(out);
}
