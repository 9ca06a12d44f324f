/* The calls of library.h whose form differs between versions of libhdf5. */
#include "parsers/array/hdf5/library.h"

typedef struct {
    bool (*visit)(void *context, const gb_hdf5_link *link);
    void *context;
} link_visitor;

#if H5_VERSION_GE(1, 12, 0)

static herr_t pass_link(hid_t group, const char *name, const H5L_info2_t *info, void *context)
{
    const link_visitor *visitor = context;
    gb_hdf5_link link = {.name = name, .type = info->type};
    if (info->type != H5L_TYPE_HARD)
        link.value_size = info->u.val_size;
    else if (H5VLnative_token_to_addr(group, info->u.token, &link.address) < 0)
        return H5_ITER_ERROR;
    return visitor->visit(visitor->context, &link) ? H5_ITER_CONT : H5_ITER_STOP;
}

static herr_t iterate(hid_t group, link_visitor *visitor)
{
    return H5Literate2(group, H5_INDEX_NAME, H5_ITER_NATIVE, NULL, pass_link, visitor);
}

bool gb_hdf5_identify(hid_t group, const char *name, H5O_type_t *ret_type, haddr_t *ret_address)
{
    H5O_info2_t info;
    if (H5Oget_info_by_name3(group, name, &info, H5O_INFO_BASIC, H5P_DEFAULT) < 0)
        return false;
    *ret_type = info.type;
    return H5VLnative_token_to_addr(group, info.token, ret_address) >= 0;
}

hid_t gb_hdf5_open_address(hid_t file, haddr_t address)
{
    H5O_token_t token;
    return H5VLnative_addr_to_token(file, address, &token) < 0 ? H5I_INVALID_HID
                                                               : H5Oopen_by_token(file, token);
}

static void reclaim(hid_t type, hid_t space, hid_t transfer, void *values)
{
    H5Treclaim(type, space, transfer, values);
}

#else

static herr_t pass_link(hid_t group, const char *name, const H5L_info_t *info, void *context)
{
    (void)group;
    const link_visitor *visitor = context;
    gb_hdf5_link link = {.name = name, .type = info->type};
    if (info->type != H5L_TYPE_HARD)
        link.value_size = info->u.val_size;
    else
        link.address = info->u.address;
    return visitor->visit(visitor->context, &link) ? H5_ITER_CONT : H5_ITER_STOP;
}

static herr_t iterate(hid_t group, link_visitor *visitor)
{
    return H5Literate(group, H5_INDEX_NAME, H5_ITER_NATIVE, NULL, pass_link, visitor);
}

bool gb_hdf5_identify(hid_t group, const char *name, H5O_type_t *ret_type, haddr_t *ret_address)
{
    H5O_info_t info;
    if (H5Oget_info_by_name2(group, name, &info, H5O_INFO_BASIC, H5P_DEFAULT) < 0)
        return false;
    *ret_type = info.type;
    *ret_address = info.addr;
    return true;
}

hid_t gb_hdf5_open_address(hid_t file, haddr_t address)
{
    return H5Oopen_by_addr(file, address);
}

static void reclaim(hid_t type, hid_t space, hid_t transfer, void *values)
{
    H5Dvlen_reclaim(type, space, transfer, values);
}

#endif

bool gb_hdf5_each_link(hid_t group, bool (*visit)(void *context, const gb_hdf5_link *link), void *context)
{
    return iterate(group, &(link_visitor){visit, context}) == 0;
}

bool gb_hdf5_read_chunk(hid_t dataset, const hsize_t *origin, uint8_t *to, size_t size,
                        uint32_t *ret_skipped_filters)
{
#if H5_VERSION_GE(2, 0, 0)
    size_t needed = size;
    return H5Dread_chunk2(dataset, H5P_DEFAULT, origin, ret_skipped_filters, to, &needed) >= 0 &&
           needed == size;
#else
    (void)size;
    return H5Dread_chunk(dataset, H5P_DEFAULT, origin, ret_skipped_filters, to) >= 0;
#endif
}

void gb_hdf5_reclaim(hid_t type, hid_t transfer, void *values, size_t count)
{
    GB_AUTO(gb_hid) space = H5Screate_simple(1, &(hsize_t){count}, NULL);
    reclaim(type, space, transfer, values);
}
